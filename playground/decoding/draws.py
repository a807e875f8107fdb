"""Reproducible uniform random numbers, and inverse-CDF sampling of tokens from them."""

from typing import NamedTuple

import numpy as np

from playground.arrays import (
    DynamicArray,
    Floats,
    Ints,
    compute_offsets,
    is_all_nonzero,
    search_sorted,
)
from playground.decoding.candidates.ranking import Ranking
from playground.decoding.candidates.runs import Candidates
from playground.decoding.protocol import NO_TOKEN

FIXED_POINT_SCALE = 2.0**40
"""The integer that represents probability 1. Cumulative probabilities are fixed-point, so that a
row's draws are identical in any batch.
"""

MAX_RUN_COUNT = 1 << 22
"""The number of runs above which a `CdfTable` is full."""

_LARGE_BATCH_DRAW_COUNT = 256


class UniformStream:
    """Uniform random numbers that depend only on the seed, sample index, step and stream.

    Philox is a counter-based generator, so it supports random access, and NumPy guarantees its raw
    output across releases.
    """

    def __init__(self, seed: int) -> None:
        self._generator = np.random.Philox(seed)
        self._state = self._generator.state

    def draw_uniforms(self, sample_indices: Ints, step: int, stream: int = 0) -> Floats:
        """Return a number in [0, 1) for each of `sample_indices`, which must be ascending."""
        block = int(sample_indices[0]) // 4  # Each counter value yields four 64-bit words.
        self._state["state"]["counter"][:3] = block, step, stream
        self._generator.state = self._state
        word_indices = sample_indices - 4 * block
        words = self._generator.random_raw(int(word_indices[-1]) + 1)[word_indices]
        return (words >> 11) * 2.0**-53


def draw_token_ids(survivors: Candidates, rows: Ints, uniforms: Floats) -> Ints:
    """Return the token id that each of `uniforms` selects in its row; `NO_TOKEN` if empty."""
    return InverseCdf.from_candidates(survivors).draw_token_ids(rows, uniforms, survivors.ranking)


class InverseCdf(NamedTuple):
    """The concatenated cumulative distributions of rows of survivors, in rank order."""

    mass_offsets: Ints
    """The fixed-point probability mass before each run, followed by the total."""
    token_offsets: Ints
    """The number of tokens before each run, followed by the total."""
    row_run_offsets: Ints
    """The number of runs before each row, followed by the total."""
    row_token_offsets: Ints
    """For each row, the value to subtract from `token_offsets` to get ranks in its ranking."""
    ranking_rows: Ints

    @classmethod
    def from_candidates(cls, survivors: Candidates) -> "InverseCdf":
        """Build the cumulative distribution of each row of `survivors`."""
        mass_offsets = compute_offsets(survivors.quantize_mass(FIXED_POINT_SCALE))
        row_token_offsets = survivors.row_offsets - survivors.first_ranks
        return cls(
            mass_offsets,
            survivors.run_offsets,
            survivors.runs.bounds,
            row_token_offsets,
            survivors.ranking_rows,
        )

    def draw_token_ids(self, rows: Ints, uniforms: Floats, ranking: Ranking) -> Ints:
        """Return the token id that each of `uniforms` selects in its row; `NO_TOKEN` if empty.

        `ranking` is the ranking that all rows share.
        """
        run_indices = self.row_run_offsets.take(rows)
        row_start_mass = self.mass_offsets.take(run_indices)
        totals = self.mass_offsets.take(self.row_run_offsets[1:].take(rows)) - row_start_mass
        if not is_all_nonzero(totals):
            token_ids, is_nonempty = np.full(len(rows), NO_TOKEN), totals > 0
            token_ids[is_nonempty] = self.draw_token_ids(
                rows[is_nonempty], uniforms[is_nonempty], ranking
            )
            return token_ids
        target_mass = row_start_mass + (uniforms * totals).astype(np.int64)
        if len(rows) < _LARGE_BATCH_DRAW_COUNT:
            run_indices = self.mass_offsets.searchsorted(target_mass, "right") - 1
        else:  # Many draws fall in the first run of their row and need no binary search.
            search_indices = (self.mass_offsets[1:].take(run_indices) <= target_mass).nonzero()[0]
            run_indices[search_indices] = (
                search_sorted(self.mass_offsets, target_mass.take(search_indices), "right") - 1
            )
        run_start_mass, run_start = (
            self.mass_offsets.take(run_indices),
            self.token_offsets.take(run_indices),
        )
        fraction = (target_mass - run_start_mass) / (
            self.mass_offsets[1:].take(run_indices) - run_start_mass
        )
        offset_in_run = fraction * (self.token_offsets[1:].take(run_indices) - run_start)
        ranks = run_start - self.row_token_offsets.take(rows) + offset_in_run.astype(np.int64)
        return ranking.lookup_tokens(self.ranking_rows.take(rows), ranks)


class CdfTable:
    """A growable `InverseCdf`, whose current value is `cdf`."""

    def __init__(self) -> None:
        capacity = MAX_RUN_COUNT * 9 // 8
        self._offset_arrays = [
            DynamicArray(np.int64, 0, expected_max_length=length)
            for length in (capacity, capacity, 0)
        ]
        self._row_token_offsets = DynamicArray(np.int64)
        self._ranking_rows = DynamicArray(np.int64)
        self._rebuild_cdf()

    @property
    def is_full(self) -> bool:
        """Whether the table has reached `MAX_RUN_COUNT` runs."""
        return len(self.cdf.mass_offsets) > MAX_RUN_COUNT

    def append_rows(self, survivors: Candidates) -> Ints:
        """Append the rows of `survivors`, and return their row indices in the table."""
        first_row, new_cdf = len(self.cdf.row_token_offsets), InverseCdf.from_candidates(survivors)
        self._row_token_offsets.append_values(
            self.cdf.token_offsets[-1] + new_cdf.row_token_offsets
        )
        self._ranking_rows.append_values(new_cdf.ranking_rows)
        for column, offsets in zip(self._offset_arrays, new_cdf, strict=False):
            column.append_offsets(offsets)
        self._rebuild_cdf()
        return np.arange(first_row, first_row + len(survivors))

    def clear_rows(self) -> None:
        """Remove all rows but retain their buffers, which are faster to write than new pages."""
        for column in self._offset_arrays:
            column.truncate_values(1)
        self._row_token_offsets.truncate_values(0)
        self._ranking_rows.truncate_values(0)
        self._rebuild_cdf()

    def _rebuild_cdf(self) -> None:
        columns = *self._offset_arrays, self._row_token_offsets, self._ranking_rows
        self.cdf = InverseCdf(*(column.values for column in columns))
