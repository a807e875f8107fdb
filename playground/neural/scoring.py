"""Scoring results of a neural model: per-token values and totals."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playground.arrays import Bools, Floats, Ints
from playground.display import Tabular
from playground.perplexity import compute_perplexity


@dataclass(frozen=True, eq=False, repr=False)
class NeuralScore(Tabular):
    """The result of `NeuralModel.score`, with one entry per token. No end token is added.

    Attributes:
        text: The scored text.
        tokens: Its tokens.
        surprisals: −ln p of each token, in nats.
        offsets: Each token's start and end in `text`. Tokens that share a character all span it.
        is_probability: Always True.
    """

    text: str
    tokens: list[str]
    surprisals: Floats
    offsets: Ints

    is_probability = True

    def __repr__(self) -> str:
        return f"<NeuralScore of {reprlib.repr(self.text)}: ln p = {self.log_probability:.4g}>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        return {
            "token": self.tokens,
            "probability": self.probabilities,
            "bits": self.bits,
            "start": self.offsets[:, 0],
            "end": self.offsets[:, 1],
        }

    @property
    def probabilities(self) -> Floats:
        """The probability of each token, given the preceding tokens."""
        return np.exp(-self.surprisals)

    @property
    def bits(self) -> Floats:
        """The value of −log2 p for each token."""
        return self.surprisals / math.log(2)

    @property
    def unknown(self) -> Bools:
        """An all-False mask, since the tokenizer can encode any text."""
        return np.zeros(len(self.tokens), bool)

    @property
    def characters(self) -> int:
        """The number of characters in `text`."""
        return len(self.text)

    @property
    def log_probability(self) -> float:
        """The natural logarithm of the text's probability."""
        return 0.0 - float(self.surprisals.sum())

    @property
    def perplexity(self) -> float:
        """The exponential of the mean surprisal per token."""
        return NeuralEvaluation.from_scores([self]).perplexity

    @property
    def bits_per_character(self) -> float:
        """The sum of `bits` divided by `characters`."""
        return NeuralEvaluation.from_scores([self]).bits_per_character


@dataclass(frozen=True)
class NeuralEvaluation:
    """The result of `NeuralModel.evaluate`: totals over one or more texts.

    Attributes:
        perplexity: The perplexity per token, which is not comparable across tokenizers.
        bits_per_character: The total −log2 p divided by the number of characters.
        tokens: The number of tokens.
        unknown_tokens: Always 0, since the tokenizer can encode any text.
    """

    perplexity: float
    bits_per_character: float
    tokens: int
    unknown_tokens: int = 0

    @property
    def perplexity_with_unknown(self) -> float:
        """The same value as `perplexity`, since no token is unknown."""
        return self.perplexity

    @classmethod
    def from_scores(cls, scores: Sequence[NeuralScore]) -> "NeuralEvaluation":
        """Compute the totals over `scores`."""
        nats = sum(float(score.surprisals.sum()) for score in scores)
        token_count = sum(len(score.tokens) for score in scores)
        character_count = sum(len(score.text) for score in scores)
        return cls(
            perplexity=compute_perplexity(nats, max(token_count, 1)),
            bits_per_character=nats / math.log(2) / max(character_count, 1),
            tokens=token_count,
        )
