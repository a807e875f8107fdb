"""Candidates from a row of raw logits, in which nearly all values are distinct."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Ints, Ragged, mark_changes
from playground.decoding.candidates.runs import Candidates

Logits = NDArray[np.floating[Any]]

_MAX_SCAN_COUNT = 64
"""The number of lookups above which one argsort is faster than a linear scan per lookup."""


def from_logits(logits: Logits) -> Candidates:
    """Return one row of candidates, omitting tokens whose logit is minus infinity."""
    ranking = SortedLogits(logits)
    negated_logits = ranking.negated_logits[: ranking.negated_logits.searchsorted(np.inf)]
    runs = Ragged.from_start_mask(mark_changes(negated_logits))
    best_logits = -negated_logits[:1].astype(np.float64) if len(negated_logits) else np.zeros(1)
    relative_logits = np.subtract(-best_logits, negated_logits.take(runs.starts))
    zero = np.zeros(1, np.int64)
    return Candidates(
        Ragged(np.array([0, len(runs)])),
        relative_logits,
        runs.lengths,
        ranking,
        zero,
        zero,
        best_logits,
    )


class SortedLogits:
    """The `Ranking` of one row of logits.

    Only the values are sorted, which is many times faster than an argsort. A token id is found by
    a linear scan of the row for its value.
    """

    def __init__(self, logits: Logits) -> None:
        self._logits = logits
        self.negated_logits = -logits
        """The negated logits, ascending."""
        self.negated_logits.sort()

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the token id at each of `ranks`. There is one row, so `rows` is ignored."""
        if len(ranks) > _MAX_SCAN_COUNT:
            return self._sorted_token_ids[ranks]
        values = self.negated_logits[ranks]
        pairs = zip(values, ranks - self.negated_logits.searchsorted(values), strict=True)
        return np.array([self._find_tied_tokens(value)[index] for value, index in pairs], np.int64)

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return the rank of each of `tokens`. There is one row, so `rows` is ignored."""
        values = -self._logits[tokens]
        ranks = self.negated_logits.searchsorted(values)
        tied_indices = (self.negated_logits.searchsorted(values, "right") - ranks > 1).nonzero()[0]
        if len(tied_indices) > _MAX_SCAN_COUNT:
            return self._sorted_token_ids.argsort()[tokens]
        for index in tied_indices:
            ranks[index] += self._find_tied_tokens(values[index]).searchsorted(tokens[index])
        return ranks

    def _find_tied_tokens(self, negated_logit: float) -> Ints:
        """Return the ascending ids of the tokens whose logit is `-negated_logit`."""
        return (self._logits == -negated_logit).nonzero()[0]

    @cached_property
    def _sorted_token_ids(self) -> Ints:
        return (-self._logits).argsort(kind="stable")
