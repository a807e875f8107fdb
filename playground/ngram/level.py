"""The counts of one order, and the blocks of them that are passed to a smoother."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Floats, Ints, compute_offsets


@dataclass(frozen=True, eq=False)
class Level:
    """All n-grams of one order, with raw or continuation counts."""

    order: int
    counts: Ints
    """The count c of each n-gram, in node order."""
    vocabulary_size: int
    _counts_of_counts: dict[int, int] = field(default_factory=dict, init=False)

    def get_count_of_count(self, count: int) -> int:
        """Return the number of n-grams whose count is `count`."""
        if count not in self._counts_of_counts:
            self._counts_of_counts[count] = int(np.count_nonzero(self.counts == count))
        return self._counts_of_counts[count]


@dataclass(frozen=True, eq=False)
class CountRows:
    """Consecutive contexts of one level, each with the tokens that were seen after it.

    Attributes:
        level: All n-grams of this order, with `order` and `vocabulary_size`.
        highest_order: The level's order, or the model's if a sentence start shortens the contexts.
        counts: The count c of each n-gram. A unigram count or a continuation count can be 0.
        lower_probabilities: The probability of each n-gram's last token at the next lower order.
        contexts: The context index of each n-gram, ascending from 0.
        bounds: The n-grams of context i are those from `bounds[i]` to `bounds[i + 1]`.
    """

    level: Level
    highest_order: int
    counts: Ints
    lower_probabilities: Floats
    contexts: Ints
    bounds: Ints

    @property
    def context_count(self) -> int:
        """The number of contexts."""
        return len(self.bounds) - 1

    @cached_property
    def totals(self) -> Floats:
        """The total count C of the tokens after each context."""
        return _compute_differences(compute_offsets(self.counts).take(self.bounds))

    @cached_property
    def distinct_counts(self) -> Floats:
        """The number T of distinct tokens after each context."""
        return (
            _compute_differences(self.bounds)
            if self.counts.all()
            else self.sum_by_context(self.counts > 0)
        )

    def sum_by_context(self, values: NDArray[Any]) -> Floats:
        """Sum `values`, which has one entry per n-gram, over each context."""
        return np.bincount(self.contexts, values, self.context_count).astype(float, copy=False)


def _compute_differences(offsets: Ints) -> Floats:
    return (offsets[1:] - offsets[:-1]).astype(float)
