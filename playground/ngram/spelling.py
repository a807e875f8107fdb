"""The cost of unknown tokens, which makes bits per character finite and comparable."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from playground.arrays import Floats, Ints, Ragged


class SpellingModel:
    """A Witten-Bell unigram model of the characters of a vocabulary, over all of Unicode."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        counts = np.bincount(_to_code_points(vocabulary))
        escape_count = np.count_nonzero(counts) + 1
        denominator = counts.sum() + len(vocabulary) + escape_count
        self._end_bits = math.log2(denominator / len(vocabulary))
        smoothed_counts = np.append(counts, [0]).clip(escape_count / (sys.maxunicode + 1))
        self._character_bits = np.log2(denominator / smoothed_counts)
        """Indexed by code point. The last entry also applies to all higher code points."""

    def compute_bits(self, tokens: Sequence[str]) -> Floats:
        """Return −log2 p of each token's characters and end marker."""
        rows = Ragged.from_lengths(np.fromiter(map(len, tokens), np.int64, len(tokens)))
        return self._end_bits + rows.sum_rows(
            self._character_bits.take(_to_code_points(tokens), mode="clip")
        )


def _to_code_points(tokens: Sequence[str]) -> Ints:
    return np.frombuffer("".join(tokens).encode("utf-32-le", "surrogatepass"), "<i4")


def compute_escape_bits(unknown_rate: float) -> float:
    """Return the bits that mark a token as unknown, if the model gives `<unk>` probability 0.

    A known/unknown flag on every token costs the binary entropy of `unknown_rate`. That whole cost
    is charged to the unknown tokens, so a text without any costs exactly its −log2 p.
    """
    return -math.log2(unknown_rate) - (1 - unknown_rate) / unknown_rate * math.log2(
        1 - unknown_rate
    )
