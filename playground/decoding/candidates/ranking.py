"""Mappings between token ids and ranks.

A ranking represents one permutation of the vocabulary per row without materializing it: it starts
from vocabulary order and stores only the tokens that have moved. A token id is looked up only when
the token is drawn or displayed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Bools, Floats, Ints, find_keys, is_all_nonzero, mark_changes

ROUNDING_TOLERANCE = 1e-12
"""The largest difference at which values count as equal, in ties and against thresholds."""

ROW_STRIDE = np.int64(1 << 32)
"""The multiplier in keys of the form row · ROW_STRIDE + value, so one search covers all rows."""


class Ranking(Protocol):
    """One permutation of the vocabulary per row. Ranks start at 0."""

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the token id at each pair of `rows` and `ranks`."""

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return the rank of each token id of `tokens` in its row of `rows`."""


class IdentityRanking:
    """The ranking in vocabulary order, where a token's rank is its id."""

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return `ranks` unchanged."""
        return ranks

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return `tokens` unchanged."""
        return tokens


class RankMoves(NamedTuple):
    """Tokens that are removed from a ranking and reinserted; the others keep their order.

    A position is row · ROW_STRIDE + rank. An unmoved count is a position minus the number of moved
    tokens before it. An unmoved token has the same count in the old and the new ranking.
    """

    keys: Ints
    """row · ROW_STRIDE + token id of each moved token, ascending."""
    ranks: Ints
    """The new rank of each of `keys`."""
    new_positions: Ints
    tokens: Ints
    """The token id at each of `new_positions`."""
    new_unmoved_counts: Ints
    old_positions: Ints
    old_unmoved_counts: Ints
    row_offsets: Ints
    """For each row, the number of moves in earlier rows."""

    @classmethod
    def from_insertions(
        cls,
        row_count: int,
        rows: Ints,
        tokens: Ints,
        old_ranks: Ints,
        order: Ints,
        insertion_ranks: Ints,
    ) -> "RankMoves":
        """Build the moves of `tokens`, which are sorted by row and then by id.

        `order` sorts them by new rank. `insertion_ranks` holds, in that order, the old rank before
        which each token is inserted.
        """
        row_starts = rows * ROW_STRIDE
        move_indices = np.arange(len(tokens))
        old_positions = np.sort(row_starts + old_ranks)
        insertion_positions = row_starts + insertion_ranks
        new_unmoved_counts = insertion_positions - old_positions.searchsorted(insertion_positions)
        new_positions = new_unmoved_counts + move_indices
        ranks = np.empty_like(new_positions)
        ranks[order] = new_positions - row_starts
        return cls(
            keys=row_starts + tokens,
            ranks=ranks,
            new_positions=new_positions,
            tokens=tokens[order],
            new_unmoved_counts=new_unmoved_counts,
            old_positions=old_positions,
            old_unmoved_counts=old_positions - move_indices,
            row_offsets=rows.searchsorted(np.arange(row_count)),
        )

    def shift_offsets(self, row_offset: int, move_offset: int) -> "RankMoves":
        """Return the moves renumbered to follow `row_offset` rows and `move_offset` moves."""
        shift = row_offset * ROW_STRIDE
        return self._replace(
            keys=self.keys + shift,
            new_positions=self.new_positions + shift,
            old_positions=self.old_positions + shift,
            new_unmoved_counts=self.new_unmoved_counts + (shift - move_offset),
            old_unmoved_counts=self.old_unmoved_counts + (shift - move_offset),
            row_offsets=self.row_offsets + move_offset,
        )


@dataclass(frozen=True)
class PatchedRanking:
    """The ranking `base` with `moves` applied."""

    base: Ranking
    moves: RankMoves

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the token id at each pair of `rows` and `ranks`."""
        positions = rows * ROW_STRIDE + ranks
        # A hint is exact if all earlier tokens of the row have moved.
        index_hints = self.moves.row_offsets[rows] + ranks
        move_indices, is_moved = find_keys(
            self.moves.new_positions, positions, index_hints=index_hints
        )
        if is_all_nonzero(is_moved):
            return self.moves.tokens[move_indices]
        tokens, is_unmoved = np.empty_like(positions), ~is_moved
        tokens[is_moved] = self.moves.tokens[move_indices[is_moved]]
        old_positions = _locate_unmoved_tokens(
            self.moves.old_unmoved_counts, (positions - move_indices)[is_unmoved]
        )
        tokens[is_unmoved] = self.base.lookup_tokens(
            rows[is_unmoved], old_positions - rows[is_unmoved] * ROW_STRIDE
        )
        return tokens

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return the rank of each token id of `tokens` in its row of `rows`."""
        move_indices, is_moved = find_keys(self.moves.keys, rows * ROW_STRIDE + tokens)
        if is_all_nonzero(is_moved):
            return self.moves.ranks[move_indices]
        ranks, is_unmoved = np.empty_like(move_indices), ~is_moved
        ranks[is_moved] = self.moves.ranks[move_indices[is_moved]]
        row_starts = rows[is_unmoved] * ROW_STRIDE
        old_positions = row_starts + self.base.lookup_ranks(rows[is_unmoved], tokens[is_unmoved])
        unmoved_counts = old_positions - self.moves.old_positions.searchsorted(old_positions)
        ranks[is_unmoved] = (
            _locate_unmoved_tokens(self.moves.new_unmoved_counts, unmoved_counts) - row_starts
        )
        return ranks


@dataclass(frozen=True)
class DenseRanking:
    """A small ranking `base`, materialized as a table so that a token lookup needs no search."""

    base: Ranking
    row_count: int
    vocabulary_size: int

    @cached_property
    def _table(self) -> Ints:
        rows, ranks = np.divmod(
            np.arange(self.row_count * self.vocabulary_size), self.vocabulary_size
        )
        return self.base.lookup_tokens(rows, ranks).reshape(self.row_count, -1)

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the token id at each pair of `rows` and `ranks`, from the table."""
        return self._table[rows, ranks]

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return the rank of each token id of `tokens` in its row, from `base`."""
        return self.base.lookup_ranks(rows, tokens)


def _locate_unmoved_tokens(counts_at_moves: Ints, unmoved_counts: Ints) -> Ints:
    """Return the positions of the unmoved tokens that have `unmoved_counts`."""
    return unmoved_counts + counts_at_moves.searchsorted(unmoved_counts, "right")


def build_row_sort_keys(rows: Ints, values: Floats) -> NDArray[np.complex128]:
    """Return complex keys that sort by `rows` (real part) and then `values` (imaginary part)."""
    keys = np.empty(len(values), np.complex128)
    keys.real, keys.imag = rows, values
    return keys


def rank_scores(rows: Ints, scores: Floats) -> tuple[Ints, Bools]:
    """Return the indices that sort each row's `scores` descending, and a mask of run starts.

    `rows` must be ascending. A run is a group of tied scores, which keep their input order.
    """
    order = build_row_sort_keys(rows, -scores).argsort(kind="stable")
    sorted_scores = scores[order]
    is_run_start = mark_changes(rows)
    is_run_start[1:] |= sorted_scores[1:] < sorted_scores[:-1] - ROUNDING_TOLERANCE
    if (mark_changes(sorted_scores) & ~is_run_start).any():  # Rounding errors have reordered a tie.
        order = order[np.lexsort((order, is_run_start.cumsum()))]
    return order, is_run_start
