"""Search for the tokeniser, order and smoother that best predict held-out text.

Perplexities of different tokenisers are not comparable, so models are ranked by bits per character.
Every tokeniser gets the same split, and is fitted on the training sentences only.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from playground.decoding import Strategy, TopP, generate
from playground.display import Tabular
from playground.experiments.held_out import TRAINING_FRACTION, TrainTestPair, split_indices
from playground.experiments.tuning import find_best_smoother
from playground.knobs import validate_int, validate_type
from playground.ngram import MAX_MODEL_ORDER, NgramModel, Smoother, suggest_length
from playground.ngram.lexicon import VocabularyOptions
from playground.progress import scope_progress, track_progress
from playground.text import Corpus, Tokenizer

MAX_TEXT_BYTES = 6_500_000
"""A longer text is randomly subsampled to this size."""
SAMPLING_STRATEGY = Strategy(TopP(0.9))

_MODELS_PER_TOKENIZER = 2
_TUNED_SMOOTHER_COUNT = 3
_ORDER_MARGIN = 0.003
_MAX_TOKENIZATION_SECONDS = 20
"""A tokeniser whose estimated time exceeds this is skipped."""


class ScoredModel(NamedTuple):
    """One model configuration and its result on the test sentences.

    Attributes:
        tokenizer: The tokeniser of the model's corpus.
        order: The n-gram order.
        smoother: The smoother, with tuned parameters.
        bits_per_character: The cross-entropy of the test sentences; lower is better.
        unknown_rate: The fraction of the test tokens that are not in the vocabulary.
        sample: A text generated with `TopP(0.9)`, of median length among nine.
    """

    tokenizer: Tokenizer
    order: int
    smoother: Smoother
    bits_per_character: float
    unknown_rate: float
    sample: str


@dataclass(frozen=True, repr=False)
class ModelRanking(Tabular):
    """The result of `find_best_models`. `to_frame()` returns it as a table.

    Attributes:
        candidates: The two best smoothers of each tokeniser, each at its best order, sorted by
            ascending bits per character.
        text_fraction: The fraction of the text that was used; below 1 if it exceeds 6.5 MB.
    """

    candidates: tuple[ScoredModel, ...]
    text_fraction: float

    @property
    def best(self) -> ScoredModel:
        """The candidate with the fewest bits per character."""
        return self.candidates[0]

    def __repr__(self) -> str:
        tokenizer, order, smoother, bits, *_ = self.best
        description = f"{tokenizer.name}, order {order}, {smoother}, {bits:.3f} bits per character"
        return f"<ModelRanking of {len(self.candidates)} models, led by {description}>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        records = ((model.tokenizer.name, *model[1:]) for model in self.candidates)
        columns = zip(ScoredModel._fields, map(list, zip(*records, strict=True)), strict=True)
        return {"rank": range(1, len(self.candidates) + 1), **dict(columns)}


def find_best_models(
    corpus: Corpus,
    seed: int = 0,
    *,
    highest_order: int = MAX_MODEL_ORDER,
    max_token_count: float = math.inf,
    options: VocabularyOptions = VocabularyOptions(),  # noqa: B008 (it is frozen)
) -> ModelRanking:
    """Rank tokenisers, orders and smoothers by bits per character on held-out sentences.

    Orders and smoother parameters are selected on one tenth of the sentences, and the reported
    results are measured on another tenth. A tokeniser is skipped if it yields the same token count
    and vocabulary size as an earlier one.

    Args:
        corpus: The text to model, with at least 10 sentences.
        seed: The seed of the split and of the samples, at least 0. Defaults to 0.
        highest_order: The highest order to try, from 1 to 6. Defaults to 6.
        max_token_count: A tokeniser other than the first is skipped if it would split the whole
            text into more tokens than this. Defaults to no limit.
        options: The `open_vocabulary`, `min_count` and `boundaries` of all models. Defaults to
            those of `NgramModel`.

    Returns:
        A `ModelRanking`, whose `best` and `candidates` have the fields `tokenizer`, `order`,
        `smoother`, `bits_per_character`, `unknown_rate` and `sample`.

    Raises:
        PlaygroundError: If `corpus` is not a `Corpus` of at least 10 sentences, or another
            argument is out of range.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_sentences([["the", "cat", "sat"]] * 10)
        >>> pg.find_best_models(corpus, highest_order=2).best.order
        2
    """
    validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    seed = validate_int("seed", seed)
    highest_order = validate_int("highest_order", highest_order, 1, MAX_MODEL_ORDER)
    texts, text_fraction = _split_texts(corpus, seed)
    candidates, seen_signatures = list[ScoredModel](), set[tuple[int, int]]()
    for tokenizer_class in track_progress(list_applicable_tokenizers(texts[0])):
        with scope_progress(0, 0.25):
            training = Corpus.from_text(
                texts[0], "lines", tokenizer_class(), corpus.reading.lowercase
            )
        signature = len(training.ids), len(training.vocabulary)
        if signature not in seen_signatures and (
            not candidates or signature[0] <= max_token_count * text_fraction * TRAINING_FRACTION
        ):
            tuning, test = (Corpus.from_text(text, **vars(training.reading)) for text in texts[1:])
            with scope_progress(0.25, 1):
                models = _search_models(
                    TrainTestPair(training, tuning, options.validate_options(), highest_order)
                )
                candidates += [_evaluate_model(model, test, seed) for model in models]
        seen_signatures.add(signature)
    return ModelRanking(
        tuple(sorted(candidates, key=attrgetter("bits_per_character"))), text_fraction
    )


def list_applicable_tokenizers(text: str) -> list[type[Tokenizer]]:
    """Return the tokeniser classes that are installed, apply to `text` and are fast enough."""
    return [
        tokenizer_class
        for tokenizer_class in Tokenizer.get_subclasses().values()
        if not tokenizer_class.get_dependency_error()
        and len(text) / tokenizer_class.characters_per_second <= _MAX_TOKENIZATION_SECONDS
        and tokenizer_class.is_applicable(text)
    ]


def estimate_search_bytes(text: str) -> float:
    """Estimate the peak memory of `find_best_models` on a corpus of `text`."""
    size = len(text.encode(errors="replace"))
    prefix = text[: len(text) * MAX_TEXT_BYTES // max(size, MAX_TEXT_BYTES)]
    reading_bytes = (
        tokenizer_class.estimate_reading_bytes(len(prefix))
        for tokenizer_class in list_applicable_tokenizers(prefix)
    )
    return max(*reading_bytes, 70 * min(size, MAX_TEXT_BYTES), 15 * size)


def _split_texts(corpus: Corpus, seed: int) -> tuple[list[str], float]:
    """Return the training, tuning and test texts, one sentence a line, and the fraction used."""
    sentences, splits = np.array(corpus.texts(), object), split_indices(corpus, seed)
    fraction = min(MAX_TEXT_BYTES / sum(len(sentence.encode()) + 1 for sentence in sentences), 1)
    rng = np.random.default_rng(seed)
    subsets = (rng.permutation(indices)[: math.ceil(fraction * len(indices))] for indices in splits)
    return ["\n".join(sentences[np.sort(indices)]) for indices in subsets], fraction


def _search_models(texts: TrainTestPair) -> Iterator[NgramModel]:
    """Try every smoother at every order, tune the top few, and yield the best models."""
    smoother_classes = [
        smoother_class
        for smoother_class in Smoother.get_subclasses().values()
        if smoother_class.is_normalized
    ]
    with scope_progress(0, 0.5):
        default_results = sorted(
            (
                _find_best_order(texts, smoother_class())
                for smoother_class in track_progress(smoother_classes)
            ),
            key=itemgetter(0),
        )
    with scope_progress(0.5, 1):
        tuned_results = [
            _tune_smoother(texts, *result)
            for result in track_progress(default_results[:_TUNED_SMOOTHER_COUNT])
        ]
    for _, order, smoother in sorted(tuned_results, key=itemgetter(0))[:_MODELS_PER_TOKENIZER]:
        yield texts.train_model(order, smoother)


def _find_best_order(texts: TrainTestPair, smoother: Smoother) -> tuple[float, int, Smoother]:
    """Return the best perplexity, its order and `smoother`. A higher order must win by a margin."""
    losses = np.nan_to_num(
        list(map(texts.evaluate_perplexity, texts.iterate_tables(smoother))), nan=math.inf
    )
    best_index = int(np.argmax(losses <= losses.min() * (1 + _ORDER_MARGIN)))
    return losses[best_index], best_index + 1, smoother


def _tune_smoother(
    texts: TrainTestPair, loss: float, order: int, default_smoother: Smoother
) -> tuple[float, int, Smoother]:
    smoother = find_best_smoother(texts.limit_order(order), type(default_smoother))
    tuned_loss = texts.evaluate_perplexity(texts.train_model(order, smoother).table)
    return (tuned_loss, order, smoother) if tuned_loss < loss else (loss, order, default_smoother)


def _evaluate_model(model: NgramModel, test: Corpus, seed: int) -> ScoredModel:
    result, tokenizer = model.evaluate(test), model.reading.tokenizer.replace_knobs()
    samples = generate(model, SAMPLING_STRATEGY, "", 9, suggest_length(model.corpus), seed).texts()
    median_sample = sorted(samples, key=len)[len(samples) // 2]
    scores = result.bits_per_character, result.unknown_tokens / test.token_count
    return ScoredModel(tokenizer, model.order, model.smoother, *scores, median_sample)
