"""The default model, sample length and prompt for a corpus.

The model with the lowest perplexity reserves so much probability for unseen n-grams that its
samples are incoherent. The suggested model trades a little perplexity for readable samples.
"""

from collections import Counter
from itertools import takewhile

import numpy as np

from playground.arrays import Floats, Ragged
from playground.knobs import validate_int, validate_type
from playground.ngram.counts import get_counts
from playground.ngram.lookup import Lookup
from playground.ngram.model import MAX_MODEL_ORDER, NgramModel
from playground.ngram.smoothers import AddK, KneserNey, Smoother
from playground.ngram.trie import UNSEEN
from playground.text import END, Corpus

MAX_TINY_TOKEN_COUNT, MAX_TINY_CHARACTER_COUNT = 250, 1_000
"""A text within either limit is small enough to verify by hand."""
MIN_SAMPLE_LENGTH = 11

_MAX_TYPE_COUNT_FOR_DEFAULT_K = 50
_ROUND_K_VALUES = [1.0, *(digit / 10**power for power in range(1, 6) for digit in (5, 2, 1))]
_MIN_SEEN_PAIR_FRACTION = 0.85

_MAX_SAMPLE_LENGTH = {"word": 40, "subword": 60, "character": 100}
_MAX_SINGLETON_FRACTION = 0.4
"""An order is too high if a larger fraction of the text consists of n-grams that occur once."""
_TOP_P, _MAX_UNSEEN_PAIR_FRACTION = 0.9, {2: 0.09, 3: 0.07, 4: 0.04, 5: 0.03, 6: 0.03}
"""The allowed fraction of unseen pairs at `_TOP_P`, by order.

An unseen pair shortens the context, which causes further unseen pairs.
"""
_QUOTATIVES = {"하고", "하며", "라고"}  # These continue a quotation on the previous line.
_MAX_SAMPLED_SENTENCE_COUNT = 2_000
_MAX_PROMPT_WORD_COUNT = 6


def suggest_model(corpus: Corpus) -> NgramModel:
    """Return the app's default model for a corpus, which favours readable samples.

    A tiny text gets an add-k bigram. Any other gets Kneser-Ney with a small discount, of order 2
    for words and 3 to 6 for subwords or characters.

    Args:
        corpus: The training text.

    Returns:
        An `NgramModel` trained on `corpus`.

    Raises:
        PlaygroundError: If `corpus` is not a `Corpus`.

    Examples:
        >>> import playground as pg
        >>> pg.suggest_model(pg.Corpus.from_text("a b a c"))
        <NgramModel of order 2, AddK(k=0.01), V = 4>
    """
    order = suggest_order(corpus)
    return NgramModel(corpus, order, suggest_smoother(corpus, order))


def suggest_order(corpus: Corpus) -> int:
    """Return 2 for words or a tiny text, else the highest order from 3 whose n-grams recur."""
    if _is_tiny(corpus) or corpus.reading.tokenizer.granularity == "word":
        return 2
    # A context that spans most of a sentence, or of a name, can only reproduce it.
    max_order = min(MAX_MODEL_ORDER, int(0.6 * len(corpus.ids) / len(corpus)))
    counts, max_singleton_count = (
        get_counts(corpus, max(max_order, 3)),
        _MAX_SINGLETON_FRACTION * len(corpus.ids),
    )
    is_recurrent = (
        counts.get_level(n).get_count_of_count(1) <= max_singleton_count
        for n in range(4, max_order + 1)
    )
    return 3 + sum(takewhile(bool, is_recurrent))


def suggest_smoother(corpus: Corpus, order: int) -> Smoother:
    """Return add-k for a tiny text, else Kneser-Ney with a discount that limits unseen pairs."""
    order = validate_int("order", order, 1, MAX_MODEL_ORDER)
    if _is_tiny(corpus):
        return AddK(_suggest_k(corpus))
    if order == 1:
        return KneserNey()
    unseen_mass, backoff_counts = _compute_unseen_mass(NgramModel(corpus, order, KneserNey(1)))
    # Larger discounts barely improve perplexity, and admit many more rare words.
    for discount in np.arange(40 if order == 2 else 60, 10, -1) / 100:
        nucleus_mass = np.maximum(unseen_mass * discount**backoff_counts - (1 - _TOP_P), 0) / _TOP_P
        if nucleus_mass.mean() <= _MAX_UNSEEN_PAIR_FRACTION[order]:
            break
    return KneserNey(discount)


def suggest_length(corpus: Corpus) -> int:
    """Return the 90th percentile of the sentence lengths in tokens, clamped to a usable range."""
    validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    length = int(np.quantile(np.diff(corpus.bounds), 0.9, method="higher"))
    return min(
        max(length, MIN_SAMPLE_LENGTH), _MAX_SAMPLE_LENGTH[corpus.reading.tokenizer.granularity]
    )


def suggest_prompt(corpus: Corpus) -> str:
    """Return the sentence-initial word with the most distinct successors, or "" if none has two."""
    validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    sample = _sample_sentences(corpus)
    is_word_level = corpus.reading.tokenizer.granularity == "word"
    sentences = sample if is_word_level else (text.split(maxsplit=2) for text in sample.texts())
    first_pairs = dict.fromkeys((words[0], words[1]) for words in sentences if len(words) > 1)
    successor_counts = Counter(
        first for first, _ in first_pairs if first.isalpha() and first not in _QUOTATIVES
    )
    for word, count in successor_counts.most_common(5):
        if count > 1 and (corpus.get_token_ids(corpus.reading.tokens(word)) >= 0).all():
            return word
    return ""


def extend_prompt(prompt: str, corpus: Corpus) -> str:
    """Return up to six words of the first half of the longest sentence starting with `prompt`.

    Return `prompt` if that is no longer. A neural model is not trained on `corpus`, so one word is
    too little context for it.
    """
    prompt_words = prompt.split()
    sentences = (text.split() for text in _sample_sentences(corpus).texts())
    longest = max(
        (words for words in sentences if words[: len(prompt_words)] == prompt_words),
        key=len,
        default=[],
    )
    prefix = longest[: min(len(longest) // 2, _MAX_PROMPT_WORD_COUNT)]
    return " ".join(prefix) if len(prefix) > len(prompt_words) else prompt


def _is_tiny(corpus: Corpus) -> bool:
    validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    if corpus.token_count > MAX_TINY_CHARACTER_COUNT * 3:  # A character is at most 3 tokens.
        return False
    return (
        corpus.token_count <= MAX_TINY_TOKEN_COUNT
        or corpus.character_counts.sum() <= MAX_TINY_CHARACTER_COUNT
    )


def _suggest_k(corpus: Corpus) -> float:
    """Return the default k for a small vocabulary, else the largest that keeps pairs seen."""
    if len(corpus.vocabulary) - 1 <= _MAX_TYPE_COUNT_FOR_DEFAULT_K:
        return AddK().k
    for k in _ROUND_K_VALUES:
        if _compute_seen_pair_fraction(corpus, k) >= _MIN_SEEN_PAIR_FRACTION:
            break
    return k


def _compute_seen_pair_fraction(corpus: Corpus, k: float) -> float:
    """Return the expected fraction of sampled adjacent pairs that occur in `corpus`.

    Samples come from the add-`k` bigram, up to the suggested length. Pairs with a sentence
    boundary are not counted.
    """
    size, end_id = len(corpus.vocabulary), corpus.vocabulary.index(END)
    counts = np.zeros((size, size))
    np.add.at(counts, (np.roll(corpus.ids, 1), corpus.ids), 1)  # Row `end_id` represents <s>.
    transitions = (counts + k) / (counts + k).sum(axis=1, keepdims=True)
    transitions[:, end_id] = 0
    state, visits = transitions[end_id], np.zeros(size)
    for _ in range(suggest_length(corpus) - 1):
        visits += state
        state = state @ transitions
    pair_counts = visits[:, np.newaxis] * transitions
    return float(pair_counts[counts > 0].sum() / pair_counts.sum())


def _sample_sentences(corpus: Corpus) -> Corpus:
    return corpus.select_sentences(
        np.arange(0, len(corpus), 1 + len(corpus) // _MAX_SAMPLED_SENTENCE_COUNT)
    )


def _compute_unseen_mass(model: NgramModel) -> tuple[Floats, Floats]:
    """Return the mass of unseen pairs at discount 1, and the back-off count, per sampled token."""
    trie, table, sample = model.trie, model.table, _sample_sentences(model.corpus)
    ids = model.ids_of(sample.vocabulary)[sample.ids]
    contexts = Lookup.from_ids(trie, model.order, ids, Ragged(sample.bounds)).context_nodes[1:]
    backoff_mass = np.where(contexts == UNSEEN, 1, table.weights[contexts]).prod(axis=0)
    # Part of the mass that reaches the unigram goes to seen pairs.
    bigram_nodes, unigram_counts = (
        trie.get_node_slice(2),
        model.counts.get_level(1, is_continuation=True).counts,
    )
    seen_fractions = (
        np.bincount(
            trie.get_context_nodes(bigram_nodes), unigram_counts[trie.get_last_tokens(bigram_nodes)]
        )
        / unigram_counts.sum()
    )
    return backoff_mass * (1 - seen_fractions[contexts[0]]), (contexts != UNSEEN).sum(axis=0)
