"""The default sentences of the Score page, derived from the current corpus."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import regex

from playground.arrays import Ragged
from playground.decoding import Strategy, TopK, generate
from playground.ngram import BackoffModel
from playground.ngram.chain_rule import split_input_sentences
from playground.text import UNKNOWN, Corpus

IDEAL_LENGTH = {"word": 7, "subword": 11, "character": 18}
"""By granularity. In characters for "character", and otherwise in tokens."""
MAX_SENTENCE_LENGTH = 50
"""In tokens."""
CANDIDATE_COUNT = 200
"""The number of sentences searched for one that survives joining and retokenizing."""


def build_example_sentences(corpus: Corpus) -> list[str]:
    """Return a corpus sentence, a copy with two words swapped, and one with an unknown word."""
    reading = corpus.reading
    candidates = [corpus[index][:MAX_SENTENCE_LENGTH] for index in _rank_simple_sentences(corpus)]
    has_words = reading.tokenizer.granularity == "word"
    # Prefer sentences with no repeated word.
    candidates.sort(key=lambda sentence: has_words and len(set(sentence)) < len(sentence))
    tokens = next(
        (sentence for sentence in candidates if _is_round_trip_safe(corpus, sentence)),
        candidates[0],
    )
    examples = [reading.join(tokens).strip()]

    join: Callable[[Sequence[str]], str] = reading.join
    if not has_words and " " in examples[0]:
        tokens, join, has_words = examples[0].split(), " ".join, True
    for variants in (
        _iterate_swap_variants(corpus, tokens),
        _iterate_unknown_variants(corpus, tokens, has_words),
    ):
        texts = map(join, variants)
        examples += next(
            ([text] for text in texts if split_input_sentences(text, reading) == [text]), []
        )
    return examples


def generate_sample_corpus(model: BackoffModel) -> Corpus:
    """Sample a corpus of high-probability sentences for a `model` that has no corpus."""
    samples = generate(model, Strategy(TopK(4)), count=CANDIDATE_COUNT, max_new_tokens=20, seed=0)
    lines = "\n".join(samples.texts()).strip() or UNKNOWN
    return Corpus.from_text(lines, **vars(model.reading))


def _rank_simple_sentences(corpus: Corpus) -> list[int]:
    """Rank sentence indices by closeness to `IDEAL_LENGTH`, few symbols and no rare token."""
    sentences = Ragged(corpus.bounds)
    is_symbol = np.array([not token.replace(" ", "a").isalpha() for token in corpus.vocabulary])
    symbol_counts = sentences.sum_rows(is_symbol[corpus.ids] * 1)
    min_frequencies = np.minimum.reduceat(corpus.frequencies[corpus.ids], sentences.starts)
    granularity = corpus.reading.tokenizer.granularity
    lengths = corpus.character_counts if granularity == "character" else sentences.lengths - 1
    length_errors = np.abs(lengths - IDEAL_LENGTH[granularity]) // (IDEAL_LENGTH[granularity] // 3)
    return np.lexsort((-min_frequencies, symbol_counts.clip(min=2), length_errors))[
        :CANDIDATE_COUNT
    ].tolist()


def _iterate_swap_variants(corpus: Corpus, sentence: list[str]) -> Iterator[list[str]]:
    """Yield `sentence` with two adjacent tokens swapped, rarest resulting pair first."""
    pairs = {
        index: sentence[index : index + 2][::-1]
        for index in _list_indices_from_middle(len(sentence) - 1)
    }
    for index in sorted(pairs, key=lambda index: len(corpus.find_sentences(pairs[index]))):
        if sentence[index] != sentence[index + 1]:
            yield [*sentence[:index], *pairs[index], *sentence[index + 2 :]]


def _iterate_unknown_variants(
    corpus: Corpus, sentence: list[str], has_words: bool
) -> Iterator[list[str]]:
    """Yield `sentence` with one token replaced by an unknown one of the same script."""
    is_korean = regex.search(r"\p{Hangul}", "".join(sentence))
    words, letters = (["얼룩말"], ["뷁"]) if is_korean else (["zebra", "quokka"], ["é", "§"])
    replacements = words + letters if has_words else letters
    for token, is_known in zip(replacements, corpus.get_token_ids(replacements) >= 0, strict=True):
        for index in () if is_known else _list_indices_from_middle(len(sentence)):
            yield [*sentence[:index], token, *sentence[index + 1 :]]


def _list_indices_from_middle(length: int) -> list[int]:
    return sorted(range(length), key=lambda index: abs(index - length // 2))


def _is_round_trip_safe(corpus: Corpus, tokens: list[str]) -> bool:
    text = corpus.reading.join(tokens)
    return (
        split_input_sentences(text, corpus.reading) == [text]
        and corpus.reading.tokenize_sentence(text) == tokens
    )
