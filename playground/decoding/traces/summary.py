"""Summarize a vocabulary in a few rows: the top tokens individually, and the rest in groups.

Stages preserve the order of all tokens except the few that a penalty moves. The others therefore
form three contiguous segments of any ranking in the funnel, which are summed over runs without
listing their tokens.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from playground.arrays import Floats, Ints
from playground.decoding.candidates.runs import Candidates

Group = Literal["above", "kept", "cut"]
""""above": removed, and ranked above the survivors. "kept": a survivor. "cut": any other token."""
_GROUPS: tuple[Group, ...] = ("above", "kept", "cut")
_ABOVE, _KEPT, _CUT = range(3)


@dataclass(frozen=True)
class SummaryRow:
    """One token or group. Each tuple has an entry for the model, then one per stage."""

    token: str | None
    """`None` for the remainder of a group."""
    group: Group
    counts: tuple[int, ...]
    """The number of its tokens that are still candidates."""
    masses: tuple[float, ...]
    ranks: tuple[int | None, ...] = ()
    """The 1-based ranks of a single token."""


def summarize_funnel(
    funnel: Sequence[Candidates],
    vocabulary: Sequence[str],
    max_row_count: int,
    pinned_ids: Collection[int] = (),
    moved_ids: Collection[int] = (),
    is_reordered: bool = False,
) -> list[SummaryRow]:
    """Return up to `max_row_count` rows, in the model's order, that partition the candidates.

    `pinned_ids` have priority for individual rows. `moved_ids` are the tokens that a penalty may
    have reranked. `is_reordered` means that the last stage reranked all tokens and removed none.
    """
    survivors = funnel[-1]
    top_ids = [_get_token_ids(source, range(max_row_count)) for source in (survivors, funnel[0])]
    rank_id_pairs = sorted((rank, token) for ids in top_ids for rank, token in enumerate(ids))
    priority_ids = [*pinned_ids, *(token for _, token in rank_id_pairs), *moved_ids]
    tokens = np.array(list(dict.fromkeys(priority_ids)), np.int64)
    ranks = np.array([_get_ranks(candidates, tokens) for candidates in funnel])
    tokens, ranks = tokens[ranks[0] >= 0], ranks[:, ranks[0] >= 0]
    masses = np.array([_get_probabilities(*pair) for pair in zip(funnel, ranks, strict=True)])

    bounds = _compute_group_bounds(funnel[:-1] if is_reordered else funnel, moved_ids)
    if is_reordered:
        bounds = np.vstack([bounds, [0, 0, survivors.counts[0], survivors.counts[0]]])
    segments = (ranks[:, :, np.newaxis] >= bounds[:, np.newaxis, 1:3]).sum(axis=2)
    groups = np.where(ranks[-1] >= 0, _KEPT, np.where(segments[0] == _ABOVE, _ABOVE, _CUT))
    # Subtract `tokens` from each segment. Those that get no row are added to their group below.
    is_in_segment = (segments[:, :, np.newaxis] == range(3)) & (ranks >= 0)[:, :, np.newaxis]
    remainder_counts = np.diff(bounds) - is_in_segment.sum(axis=1)
    remainder_masses = np.diff(
        [_compute_cumulative_mass(*pair) for pair in zip(funnel, bounds, strict=True)]
    )
    remainder_masses -= (is_in_segment * masses[:, :, np.newaxis]).sum(axis=1)
    remainder_masses = np.where(remainder_counts > 0, remainder_masses.clip(0), 0)

    listed_count = _count_listable_tokens(
        groups.tolist(), remainder_counts[0].nonzero()[0].tolist(), max_row_count
    )
    is_in_group = groups[listed_count:, np.newaxis] == range(3)
    remainder_counts += (ranks[:, listed_count:] >= 0).astype(np.int64) @ is_in_group
    remainder_masses += masses[:, listed_count:] @ is_in_group

    token_rows = [
        SummaryRow(
            vocabulary[tokens[index]],
            _GROUPS[groups[index]],
            tuple(int(rank >= 0) for rank in ranks[:, index].tolist()),
            tuple(masses[:, index].tolist()),
            tuple(rank + 1 if rank >= 0 else None for rank in ranks[:, index].tolist()),
        )
        for index in ranks[0, :listed_count].argsort().tolist()
    ]
    remainders = zip(_GROUPS, remainder_counts.T.tolist(), remainder_masses.T.tolist(), strict=True)
    return _insert_remainder_rows(
        token_rows,
        [SummaryRow(None, group, tuple(n), tuple(p)) for group, n, p in remainders if n[0]],
    )


def _count_listable_tokens(
    groups: list[int], remainder_groups: list[int], max_row_count: int
) -> int:
    """Return how many tokens get a row, given that each non-empty remainder also needs one."""
    counts = range(min(max_row_count, len(groups)) + 1)
    return max(
        n for n in counts if n == 0 or n + len({*remainder_groups, *groups[n:]}) <= max_row_count
    )


def _insert_remainder_rows(
    token_rows: list[SummaryRow], remainder_rows: list[SummaryRow]
) -> list[SummaryRow]:
    """Insert each group's remainder after its last listed token, so that the tail comes last."""
    rows = list(token_rows)
    for remainder in remainder_rows:
        preceding_groups = _GROUPS[: _GROUPS.index(remainder.group) + 1]
        indices = (index for index, row in enumerate(rows, 1) if row.group in preceding_groups)
        rows.insert(max(indices, default=0), remainder)
    return rows


def _compute_group_bounds(funnel: Sequence[Candidates], moved_ids: Collection[int]) -> Ints:
    """Return, for each item of `funnel`, the four ranks that bound head, survivors and tail."""
    survivors, margin = funnel[-1], len(moved_ids) + 1
    count = int(survivors.counts[0])
    outer_ids = _get_token_ids(
        survivors, [*range(margin), *range(max(count - margin, margin), count)]
    )
    unmoved_ids = [token for token in outer_ids if token not in moved_ids]
    if not unmoved_ids:
        return np.array([[0, 0, 0, candidates.counts[0]] for candidates in funnel])
    boundary_ids = np.array([unmoved_ids[0], unmoved_ids[-1]])
    return np.array(
        [
            [0, *(_get_ranks(candidates, boundary_ids) + np.arange(2)), candidates.counts[0]]
            for candidates in funnel
        ]
    )


def _get_token_ids(candidates: Candidates, ranks: Sequence[int]) -> list[int]:
    valid_ranks = np.array([rank for rank in ranks if rank < candidates.counts[0]], np.int64)
    return candidates.lookup_tokens(np.zeros_like(valid_ranks), valid_ranks).tolist()


def _get_ranks(candidates: Candidates, tokens: Ints) -> Ints:
    """Return the 0-based ranks of `tokens`, with -1 for a token that is not a candidate."""
    rows = np.zeros_like(tokens)
    ranks = candidates.lookup_ranks(rows, tokens)
    return np.where(candidates.has_rank(rows, ranks), ranks, -1)


def _get_probabilities(candidates: Candidates, ranks: Ints) -> Floats:
    masses, valid_ranks = np.zeros(len(ranks)), ranks[ranks >= 0]
    masses[ranks >= 0] = np.exp(
        candidates.log_p[candidates.find_runs(np.zeros_like(valid_ranks), valid_ranks)]
    )
    return masses


def _compute_cumulative_mass(candidates: Candidates, ranks: Ints) -> Floats:
    return np.interp(ranks, candidates.run_offsets, np.append([0], candidates.mass.cumsum()))
