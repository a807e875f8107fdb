"""An implicit transition matrix from states to tokens.

A row consists of the tokens that its state lists, and a tail. All tails are segments of one
ranking, that of the back-off state, and decay along it in the same proportions. A matrix-vector
product therefore costs one operation per seen pair and a few per token.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.arrays import Floats, Ints, Ragged
from playground.decoding.candidates.ranking import ROW_STRIDE


def sum_by_group(groups: Ints, weights: Floats, group_count: int) -> Floats:
    """Return the sum of `weights` in each of `group_count` groups."""
    return np.bincount(groups, weights, group_count).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class TailRanking:
    """The ranking that all tails share, and the decay of probability along it."""

    tokens: Ints
    """The token id at each rank."""
    ranks: Ints
    """The rank of each token; `len(tokens)` for a token that is in no tail."""
    logits: Floats
    """The non-increasing logit at each rank, with an extra entry for rank `len(tokens)`."""

    @classmethod
    def from_logits(cls, tokens: Ints, logits: Floats, vocabulary_size: int) -> "TailRanking":
        """Build the ranking from `tokens` and their `logits`, both in rank order."""
        ranks = np.full(vocabulary_size, len(tokens))
        ranks[tokens] = np.arange(len(tokens))
        return cls(tokens, ranks, np.append(logits, [logits[-1] if len(logits) else 0]))

    def compute_decay(self, starts: Ints | int, stops: Ints) -> Floats:
        """Return the ratio of the probability at rank `stops` to that at rank `starts`."""
        return np.exp(self.logits[stops] - self.logits[starts])

    def compute_decayed_cumsum(self, values: Floats) -> Floats:
        """Return a cumulative sum in which each of `values` decays from its rank onwards.

        The stride doubles with each pass. Dividing by the decay and summing once would overflow
        at low temperatures.
        """
        if self.logits[-1] == self.logits[0]:
            return values.cumsum()
        sums, decays, stride = values.copy(), self._step_decays, 1
        while stride < len(sums):
            sums[stride:] += sums[:-stride] * decays
            decays, stride = decays[stride:] * decays[:-stride], 2 * stride
        return sums

    @cached_property
    def _step_decays(self) -> Floats:
        return np.exp(np.diff(self.logits))


class TailSegments(NamedTuple):
    """Segments of tails. Each adds the ranks from `starts` to `stops` to its state's row."""

    states: Ints
    starts: Ints
    stops: Ints
    start_probabilities: Floats
    """The probability at the first rank of each segment."""

    def compute_probabilities(
        self, tail_ranking: TailRanking, states: Ints, tokens: Ints
    ) -> Floats:
        """Return the tail probabilities of `tokens`. Segments must be sorted and disjoint."""
        ranks, values = tail_ranking.ranks[tokens], np.zeros(len(tokens))
        keys, row_keys = states * ROW_STRIDE + ranks, self.states * ROW_STRIDE
        indices = (row_keys + self.stops).searchsorted(keys, "right")
        in_segment = np.append(row_keys + self.starts, [np.iinfo(int).max])[indices] <= keys
        indices = indices[in_segment]
        values[in_segment] = self.start_probabilities[indices] * tail_ranking.compute_decay(
            self.starts[indices], ranks[in_segment]
        )
        return values


@dataclass(frozen=True, eq=False)
class Transitions:
    """P(token | state) for every state. A state with no candidate ends the sample."""

    rows: Ragged
    """The range of `tokens` that each state lists."""
    tokens: Ints
    probabilities: Floats
    excess_probabilities: Floats
    """Each listed token's probability minus its probability in the row's tail."""
    tail_ranking: TailRanking
    tails: TailSegments
    end_id: int
    """The id of `</s>`, or -1 if the model has none."""
    end_probabilities: Floats
    """For each state, the probability that the sample ends there."""

    @property
    def nbytes(self) -> int:
        """The approximate memory use in bytes."""
        return 32 * (len(self.tokens) + len(self.tails.states)) + 64 * len(self.tail_ranking.ranks)

    @property
    def end_slice(self) -> slice:
        """The slice for `</s>` in a vector over the vocabulary; empty if there is no `</s>`."""
        return slice(self.end_id, self.end_id + 1) if self.end_id >= 0 else slice(0)

    def propagate_mass(self, mass: Floats) -> Floats:
        """Return the mass on each next token, given the `mass` on each state."""
        tails, rank_count = self.tails, len(self.tail_ranking.logits)
        start_masses = mass[tails.states] * tails.start_probabilities
        increments = sum_by_group(tails.starts, start_masses, rank_count)
        increments -= sum_by_group(tails.stops, start_masses * self._tail_decays, rank_count)
        sums = self.tail_ranking.compute_decayed_cumsum(increments)
        sums[-1] = 0
        token_mass = sums[self.tail_ranking.ranks]
        token_mass += sum_by_group(
            self.tokens,
            self.rows.repeat_per_item(mass) * self.excess_probabilities,
            len(token_mass),
        )
        token_mass[self.end_slice] = (mass * self.end_probabilities).sum()
        return token_mass

    def compute_row(self, state: int) -> Floats:
        """Return the row of `state`. Unlike in `propagate_mass`, its zeros are exact."""
        row, tails = np.zeros(len(self.tail_ranking.ranks)), self.tails
        for tail in (tails.states == state).nonzero()[0]:
            ranks = np.arange(tails.starts[tail], tails.stops[tail])
            decays = self.tail_ranking.compute_decay(int(tails.starts[tail]), ranks)
            row[self.tail_ranking.tokens[ranks]] += tails.start_probabilities[tail] * decays
        listed_slice = slice(self.rows.starts[state], self.rows.ends[state])
        row[self.tokens[listed_slice]] = self.probabilities[listed_slice]
        row[self.end_slice] = self.end_probabilities[state]
        return row

    @cached_property
    def _tail_decays(self) -> Floats:
        return self.tail_ranking.compute_decay(self.tails.starts, self.tails.stops)
