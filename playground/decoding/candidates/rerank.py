"""Assign new logits to some tokens and merge them back into the ranking.

This operation builds a context's candidates from those of its back-off context, applies a penalty
or a ban, and converts a dense vector to runs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.arrays import Floats, Ints, Ragged, compute_offsets
from playground.decoding.candidates.ranking import (
    ROUNDING_TOLERANCE,
    PatchedRanking,
    RankMoves,
    build_row_sort_keys,
    rank_scores,
)
from playground.decoding.candidates.runs import Candidates


def from_vector(probabilities: Floats) -> Candidates:
    """Return one row of candidates from non-negative weights, omitting tokens of weight 0."""
    tokens, base = probabilities.nonzero()[0], Candidates.create_empty(1)
    logits = np.log(probabilities[tokens])
    return rerank_tokens(base, np.zeros_like(tokens), tokens, logits)[0].shift_logits()


def rerank_tokens(
    base: Candidates, rows: Ints, tokens: Ints, logits: Floats
) -> tuple[Candidates, RankMoves]:
    """Return `base` with new `logits` for `tokens`, and the resulting rank moves.

    `tokens` must be sorted by row and then by id. A logit of minus infinity removes a token. The
    result's logits are on the scale of `base` until `shift_logits` is called.
    """
    ranks = base.lookup_ranks(rows, tokens)
    is_candidate = base.has_rank(rows, ranks)
    source_runs = base.find_runs(rows[is_candidate], ranks[is_candidate])
    is_unchanged = np.abs(logits[is_candidate] - base.logits[source_runs]) <= ROUNDING_TOLERANCE
    if is_unchanged.any():
        is_moved = ~is_candidate
        is_moved[is_candidate] = ~is_unchanged
        rows, tokens, logits, ranks = (
            rows[is_moved],
            tokens[is_moved],
            logits[is_moved],
            ranks[is_moved],
        )
        source_runs = source_runs[~is_unchanged]
    sizes = base.run_sizes.copy()
    np.subtract.at(sizes, source_runs, 1)

    # The moved tokens form new runs. Each is inserted before a run of `base` or merged into it.
    order, is_run_start = rank_scores(rows, logits)
    moved_runs = Ragged.from_start_mask(is_run_start)
    run_rows, run_logits = rows[moved_runs.starts], logits[order[moved_runs.starts]]
    old_run_keys = build_row_sort_keys(base.runs.row_indices, -base.logits)
    target_runs = old_run_keys.searchsorted(
        build_row_sort_keys(run_rows, -ROUNDING_TOLERANCE - run_logits)
    )
    is_merged = target_runs < base.runs.ends[run_rows]
    is_merged[is_merged] = (
        base.logits[target_runs[is_merged]] >= run_logits[is_merged] - ROUNDING_TOLERANCE
    )

    insertion_ranks = moved_runs.repeat_per_item(
        base.run_offsets[target_runs] - base.row_offsets[run_rows]
    )
    if is_merged.any():
        np.add.at(sizes, target_runs[is_merged], moved_runs.lengths[is_merged])
        is_tied = moved_runs.repeat_per_item(is_merged)
        stops = (
            insertion_ranks[is_tied]
            + base.run_sizes[moved_runs.repeat_per_item(target_runs)[is_tied]]
        )
        insertion_ranks[is_tied] = _bisect_ranks(
            base, rows[is_tied], tokens[order[is_tied]], insertion_ranks[is_tied], stops
        )
        # Two moved runs can be within the rounding tolerance of the same old run.
        permutation = np.lexsort((insertion_ranks, rows))
        order, insertion_ranks = order[permutation], insertion_ranks[permutation]
    moves = RankMoves.from_insertions(len(base), rows, tokens, ranks, order, insertion_ranks)

    is_new_run = ~is_merged & (run_logits > -np.inf)
    runs, all_logits, all_sizes = _splice_runs(
        base,
        sizes,
        run_rows[is_new_run],
        target_runs[is_new_run],
        run_logits[is_new_run],
        moved_runs.lengths[is_new_run],
    )
    ranking_rows = np.arange(len(base))
    ranking = PatchedRanking(base, moves)
    return Candidates(
        runs, all_logits, all_sizes, ranking, ranking_rows, 0 * ranking_rows, base.best_logits
    ), moves


def _bisect_ranks(base: Candidates, rows: Ints, tokens: Ints, low: Ints, high: Ints) -> Ints:
    """Return the insertion rank of each of `tokens` in [`low`, `high`), a range within one run."""
    while len(active_indices := (low < high).nonzero()[0]):
        middle = (low[active_indices] + high[active_indices]) // 2
        is_smaller = base.lookup_tokens(rows[active_indices], middle) < tokens[active_indices]
        low[active_indices[is_smaller]] = middle[is_smaller] + 1
        high[active_indices[~is_smaller]] = middle[~is_smaller]
    return low


def _splice_runs(
    base: Candidates, old_sizes: Ints, rows: Ints, run_indices: Ints, logits: Floats, sizes: Ints
) -> tuple[Ragged, Floats, Ints]:
    """Return the row bounds, logits and sizes of the non-empty old runs plus the new runs.

    Each new run is inserted before the old run at its index of `run_indices`.
    """
    empty_runs = (old_sizes == 0).nonzero()[0]
    bounds = base.runs.bounds - empty_runs.searchsorted(base.runs.bounds)
    bounds += rows.searchsorted(np.arange(len(bounds)))
    run_indices = run_indices - empty_runs.searchsorted(run_indices) + np.arange(len(run_indices))
    is_old_run = np.ones(bounds[-1], bool)
    is_old_run[run_indices] = False
    is_nonempty = old_sizes > 0
    all_logits, all_sizes = np.empty(len(is_old_run)), np.empty(len(is_old_run), np.int64)
    all_logits[is_old_run], all_sizes[is_old_run] = base.logits[is_nonempty], old_sizes[is_nonempty]
    all_logits[run_indices], all_sizes[run_indices] = logits, sizes
    return Ragged(bounds), all_logits, all_sizes


def reorder_runs(base: Candidates, logits: Floats) -> Candidates:
    """Return `base` sorted by new `logits`, one per run. Runs that now tie keep their order."""
    order = build_row_sort_keys(base.runs.row_indices, -logits).argsort(kind="stable")
    rows, ranking = np.arange(len(base)), _PermutedRunRanking(base, order)
    return Candidates(
        base.runs, logits[order], base.run_sizes[order], ranking, rows, 0 * rows
    ).shift_logits()


@dataclass(frozen=True, eq=False)
class _PermutedRunRanking:
    """The ranking of `base` with its runs permuted by `order`."""

    base: Candidates
    order: Ints

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        runs = self._run_offsets.searchsorted(self.base.row_offsets[rows] + ranks, "right") - 1
        return self.base.lookup_tokens(rows, ranks - self._rank_shifts[self.order[runs]])

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        ranks = self.base.lookup_ranks(rows, tokens)
        is_candidate = self.base.has_rank(rows, ranks)
        ranks[is_candidate] += self._rank_shifts[
            self.base.find_runs(rows[is_candidate], ranks[is_candidate])
        ]
        return ranks

    @cached_property
    def _run_offsets(self) -> Ints:
        return compute_offsets(self.base.run_sizes[self.order])

    @cached_property
    def _rank_shifts(self) -> Ints:
        """For each run of `base`, its new first rank minus its old one."""
        shifts = np.empty_like(self.order)
        shifts[self.order] = self._run_offsets[:-1] - self.base.run_offsets[self.order]
        return shifts
