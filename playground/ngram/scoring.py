"""Scoring results: per-token values for a sentence, and totals for a text."""

import math
import reprlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from playground.arrays import Bools, Floats, Ints
from playground.display import Tabular
from playground.perplexity import compute_perplexity


@dataclass(frozen=True, eq=False, repr=False)
class Score(Tabular):
    """The result of `model.score`. Lists and arrays have one entry per token, including `</s>`.

    Attributes:
        tokens: The scored tokens.
        probabilities: The probability of each token, given its context.
        is_probability: False for stupid backoff, whose scores do not sum to 1.
        unknown: A mask of the out-of-vocabulary tokens.
        bits: −log2 p. An unknown token's entry is finite and includes its spelling cost.
        characters: The number of characters in the normalised sentence, plus one for `</s>`.
        contexts: The tokens that each token is conditioned on.
        matched_orders: The order of the model's longest n-gram that ends at each token; 0 if it
            lacks even the unigram.
        counts: The corpus count of each context followed by its token; None without a corpus.
        context_counts: The corpus count of each context followed by any token; None likewise.

    Examples:
        >>> import playground as pg
        >>> score = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.Mle()).score("a c")
        >>> score.counts.tolist(), score.context_counts.tolist(), round(score.perplexity, 3)
        ([1, 1, 1], [1, 2, 1], 1.26)
    """

    tokens: list[str]
    probabilities: Floats
    is_probability: bool
    unknown: Bools
    bits: Floats
    characters: int
    contexts: list[list[str]]
    matched_orders: Ints
    counts: Ints | None = None
    context_counts: Ints | None = None

    @property
    def is_seen(self) -> Bools:
        """A mask of the tokens whose full n-gram, context plus token, is in the model."""
        return self.matched_orders > np.array(list(map(len, self.contexts)))

    @property
    def surprisals(self) -> Floats:
        """The value of −ln p for each token, in nats."""
        return compute_surprisals(self.probabilities)

    @property
    def log_probability(self) -> float:
        """The sentence's ln p, summed over tokens so that long sentences do not underflow."""
        return 0.0 - float(self.surprisals.sum())

    @property
    def perplexity(self) -> float | None:
        """The perplexity including unknown tokens, or None if `is_probability` is False.

        It corresponds to `Evaluation.perplexity_with_unknown`.
        """
        return compute_perplexity(self.surprisals) if self.is_probability else None

    @property
    def bits_per_character(self) -> float | None:
        """The sum of `bits` divided by `characters`, or None if `is_probability` is False."""
        return (
            _compute_bits_per_character(self.bits, self.characters) if self.is_probability else None
        )

    def __repr__(self) -> str:
        symbol = "p" if self.is_probability else "score"
        return f"<Score of {reprlib.repr(self.tokens)}: ln {symbol} = {self.log_probability:.4g}>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        counts = {"count": self.counts, "context_count": self.context_counts}
        return {
            "token": self.tokens,
            "context": list(map(" ".join, self.contexts)),
            **({} if self.counts is None else counts),
            "matched_order": self.matched_orders,
            "probability" if self.is_probability else "score": self.probabilities,
            "bits": self.bits,
            "unknown": self.unknown,
        }


@dataclass(frozen=True)
class Evaluation:
    """The result of `model.evaluate`: totals over a text.

    Attributes:
        perplexity: The perplexity over known tokens and `</s>`; infinite if one has probability 0.
        perplexity_with_unknown: The perplexity over all tokens.
        tokens: The number of tokens, including one `</s>` per sentence.
        unknown_tokens: The number of out-of-vocabulary tokens.
        bits_per_character: The bits of all tokens, including the spelling cost of unknown ones,
            per character.

    Examples:
        >>> import playground as pg
        >>> result = pg.NgramModel(pg.Corpus.from_text("a b c"), 1, pg.Mle()).evaluate("a zebra")
        >>> round(result.perplexity, 3), result.perplexity_with_unknown, result.unknown_tokens
        (4.0, inf, 1)
    """

    perplexity: float
    perplexity_with_unknown: float
    tokens: int
    unknown_tokens: int
    bits_per_character: float

    @classmethod
    def from_probabilities(
        cls, probabilities: Floats, is_unknown: Bools, bits: Floats, character_count: int
    ) -> Self:
        """Compute the totals from per-token arrays and the text's `character_count`."""
        surprisals = compute_surprisals(probabilities)
        return cls(
            compute_perplexity(surprisals[~is_unknown]),
            compute_perplexity(surprisals),
            len(surprisals),
            int(is_unknown.sum()),
            _compute_bits_per_character(bits, character_count),
        )


def compute_surprisals(probabilities: Floats) -> Floats:
    """Return −ln p for each of `probabilities`, which is infinite for 0."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(probabilities)


def _compute_bits_per_character(bits: Floats, character_count: int) -> float:
    return float(bits.sum()) / character_count if character_count else math.nan
