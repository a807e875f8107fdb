"""Scoring of user-entered sentences: totals, and the causes of zero probabilities."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from playground.arrays import Bools, Floats
from playground.errors import PlaygroundError
from playground.ngram import AddK, BackoffModel, NgramModel, Score, Smoother
from playground.perplexity import compute_perplexity
from playground.progress import track_progress
from playground.text import Corpus, Reading

MAX_CHARACTER_COUNT = 100_000
MAX_TOKEN_COUNT = 10_000
MAX_SENTENCE_COUNT = 200


class SentenceScore(Protocol):
    """The interface shared by the scores of all model types. Arrays have one entry per token."""

    @property
    def tokens(self) -> list[str]:
        """The scored tokens."""

    @property
    def probabilities(self) -> Floats:
        """The probability of each token, given the preceding tokens."""

    @property
    def surprisals(self) -> Floats:
        """The value of −ln p for each token, in nats."""

    @property
    def bits(self) -> Floats:
        """The cost of each token in bits, including the spelling of an unknown token."""

    @property
    def unknown(self) -> Bools:
        """A mask of the out-of-vocabulary tokens."""

    @property
    def characters(self) -> int:
        """The character count that bits per character is divided by."""

    @property
    def is_probability(self) -> bool:
        """Whether the scores are normalised probabilities."""


class ScoreTotals(NamedTuple):
    """Totals over one or more sentences. Logarithms are natural.

    The last four fields are None if the scores are not probabilities.
    """

    token_count: int
    """The number of scored tokens, including any `</s>`."""
    unknown_token_count: int
    zero_probability_count: int
    log_probability: float
    cross_entropy: float | None = None
    """The mean surprisal per token."""
    perplexity: float | None = None
    known_perplexity: float | None = None
    """The perplexity excluding unknown tokens."""
    bits_per_character: float | None = None

    @classmethod
    def from_scores(cls, *scores: SentenceScore) -> Self:
        """Compute the totals over one or more `scores`."""
        surprisals = np.concatenate([score.surprisals for score in scores])
        is_unknown = np.concatenate([score.unknown for score in scores])
        totals = cls(
            token_count=len(surprisals),
            unknown_token_count=int(is_unknown.sum()),
            zero_probability_count=int(np.isinf(surprisals).sum()),
            log_probability=0.0 - float(surprisals.sum()),
        )
        if not scores[0].is_probability:
            return totals
        bits = sum(float(score.bits.sum()) for score in scores)
        return totals._replace(
            cross_entropy=float(surprisals.mean()),
            perplexity=compute_perplexity(surprisals),
            known_perplexity=compute_perplexity(surprisals[~is_unknown]),
            bits_per_character=bits / sum(score.characters for score in scores),
        )


class ZeroProbabilityIndices(NamedTuple):
    """The indices of a sentence's tokens that have probability 0, grouped by cause."""

    unknown: list[int]
    """Tokens outside a closed vocabulary."""
    unseen: list[int]
    """N-grams that are not in the corpus and get no probability from the smoother."""

    @classmethod
    def from_score(cls, model: BackoffModel, score: Score) -> Self:
        """Classify the zero probabilities in `score`, which `model` produced."""
        is_unknown = score.unknown & (model.unknown_id < 0)
        is_unseen = (score.probabilities == 0) & ~is_unknown
        return cls(is_unknown.nonzero()[0].tolist(), is_unseen.nonzero()[0].tolist())


class SuggestedFix(NamedTuple):
    """The model changes that remove all zero probabilities. A `smoother` of None is no change."""

    open_vocabulary: bool
    smoother: Smoother | None


def split_input_sentences(text: str, reading: Reading) -> list[str]:
    """Split `text` into sentences, preserving case. A line break always ends a sentence."""
    _check_limit("characters", len(text), MAX_CHARACTER_COUNT)
    lines = (
        Reading("lines" if reading.split == "lines" else "sentences")
        .to_sentence_lines(text)
        .split("\n")
    )
    if not (sentences := [" ".join(words) for words in map(str.split, lines) if words]):
        raise PlaygroundError("text.empty")
    _check_limit("sentences", len(sentences), MAX_SENTENCE_COUNT)
    _check_limit(
        "tokens",
        sum(len(reading.tokenize_sentence(sentence)) for sentence in sentences),
        MAX_TOKEN_COUNT,
    )
    return sentences


def convert_log_base(nats: Any, base: float) -> Any:
    """Convert `nats`, a natural logarithm or an array of them, to `base`. None stays None."""
    return None if nats is None else nats / math.log(base)


def suggest_fix(model: NgramModel, *scores: Score) -> SuggestedFix:
    """Return the smallest change to `model` that removes the zero probabilities in `scores`.

    It tries the current smoother, then that smoother's default parameters, then add-k.
    """
    zeros = [ZeroProbabilityIndices.from_score(model, score) for score in scores]
    smoother = model.smoother
    failed_smoother = smoother if any(indices.unseen for indices in zeros) else None
    all_tokens_seen = all(score.matched_orders.all() for score in scores)
    test_sentence = ["a", "a"] if all_tokens_seen else ["a", "a", "never seen"]
    valid_smoothers = (
        candidate
        for candidate in (smoother, type(smoother)(), AddK())
        if candidate != failed_smoother and _has_nonzero_probability(candidate, test_sentence)
    )
    new_smoother = next(valid_smoothers, AddK(1))
    return SuggestedFix(
        any(indices.unknown for indices in zeros),
        None if new_smoother == smoother else new_smoother,
    )


def score_sentences(corpus: Corpus, sentences: Sequence[str], **options: Any) -> list[Score]:
    """Score `sentences` with a temporary `NgramModel(corpus, **options)`."""
    model = NgramModel(corpus, **options)
    return [model.score(sentence) for sentence in track_progress(sentences)]


def _has_nonzero_probability(smoother: Smoother, sentence: list[str]) -> bool:
    """Test `smoother` on the one-word corpus "a", so that no per-smoother rule is needed."""
    model = NgramModel(Corpus.from_sentences([["a"]]), 2, smoother, open_vocabulary=True)
    return bool(model.score(sentence).probabilities.all())


def _check_limit(unit: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise PlaygroundError(f"score.too_many.{unit}", amount=amount, limit=limit)
