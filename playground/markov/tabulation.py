"""Construction of a model's transitions, unmodified or under a history-independent strategy.

Every state must back off to state 0 or to no state, as those of a unigram or bigram model do.
"""

from collections.abc import Iterator

import numpy as np

from playground.arrays import Floats, Ints, Ragged, mark_changes, split_by_cost
from playground.decoding.candidates.ranking import ROW_STRIDE
from playground.decoding.candidates.runs import Candidates
from playground.decoding.stages.samplers import Temperature
from playground.decoding.strategy import Strategy
from playground.markov.transitions import TailRanking, TailSegments, Transitions, sum_by_group
from playground.ngram.backoff import BackoffModel
from playground.ngram.candidate_cache import NO_STATE
from playground.progress import report_checkpoint

_BASE_STATE = np.array([0])
_RUN_BATCH_SIZE = 1 << 18


def build_model_transitions(model: BackoffModel) -> Transitions:
    """Return the model's unmodified transitions, including `<unk>`, with scores normalised."""
    states = np.arange(model.state_count)
    rows, tokens, scores = model.get_listed_tokens(states)
    fallbacks, weights = model.get_fallbacks(states)
    weights = np.where(fallbacks == NO_STATE, 0, weights)
    base_scores = sum_by_group(*model.get_listed_tokens(_BASE_STATE)[1:], len(model.vocabulary))
    backoff_scores = rows.repeat_per_item(weights) * base_scores[tokens]
    totals = rows.sum_rows(scores - backoff_scores) + weights * base_scores.sum()
    weights /= totals
    scores, backoff_scores = (
        scores / rows.repeat_per_item(totals),
        backoff_scores / rows.repeat_per_item(totals),
    )

    ranked_ids = (-base_scores).argsort(kind="stable")[: np.count_nonzero(base_scores)]
    tail_ranking = TailRanking.from_logits(
        ranked_ids, np.log(base_scores[ranked_ids]), len(base_scores)
    )
    tails = TailSegments(
        states,
        np.zeros_like(states),
        np.full_like(states, len(ranked_ids)),
        weights * base_scores.max(),
    )
    end_probabilities = weights * base_scores[list(model.end_ids)].sum()
    end_probabilities[rows.row_indices[tokens == model.end_id]] = scores[tokens == model.end_id]
    return Transitions(
        rows,
        tokens,
        scores,
        scores - backoff_scores,
        tail_ranking,
        tails,
        model.end_id,
        end_probabilities,
    )


def build_strategy_transitions(
    model: BackoffModel, strategy: Strategy
) -> tuple[Transitions, Floats]:
    """Return the transitions under `strategy`, and the entropy of each state's distribution."""
    rows, tokens, _ = model.get_listed_tokens(np.arange(model.state_count))
    tail_ranking = _build_tail_ranking(model, strategy)
    probabilities, tail_probabilities = np.zeros((2, len(tokens)))
    end_probabilities, entropies = np.zeros((2, model.state_count))
    tails = []
    for states, candidates in _iterate_batches(
        model, rows, 2 ** len(strategy.activation_probabilities)
    ):
        listed_slice = slice(rows.starts[states[0]], rows.ends[states[-1]])
        batch_rows, listed_rows = np.arange(len(states)), rows.row_indices[listed_slice] - states[0]
        ranks = candidates.lookup_ranks(listed_rows, tokens[listed_slice])
        end_token_ranks = [
            candidates.lookup_ranks(batch_rows, np.full_like(batch_rows, end_id))
            for end_id in model.end_ids
        ]
        listed_keys = np.sort(listed_rows * ROW_STRIDE + ranks)
        outcomes = strategy.iterate_branches(len(states))
        branches = [
            (weight, strategy.compute_funnel(candidates, active_mask)[-1])
            for weight, active_mask in outcomes
        ]
        for weight, survivors in branches:
            tail = _build_tail_segments(survivors, listed_keys, tail_ranking)
            tail = tail._replace(
                states=states[tail.states], start_probabilities=weight * tail.start_probabilities
            )
            tails.append(tail)
            tail_probabilities[listed_slice] += tail.compute_probabilities(
                tail_ranking, rows.row_indices[listed_slice], tokens[listed_slice]
            )
            probabilities[listed_slice] += weight * _compute_rank_probabilities(
                survivors, listed_rows, ranks
            )
            for end_ranks in end_token_ranks:
                end_probabilities[states] += weight * _compute_rank_probabilities(
                    survivors, batch_rows, end_ranks
                )
        end_probabilities[states[candidates.counts == 0]] = 1
        entropies[states] = _compute_mixture_entropy(candidates, branches)
        report_checkpoint((states[-1] + 1) / model.state_count)
    all_tails = TailSegments(*map(np.concatenate, zip(*tails, strict=True)))
    transitions = Transitions(
        rows,
        tokens,
        probabilities,
        probabilities - tail_probabilities,
        tail_ranking,
        all_tails,
        model.end_id,
        end_probabilities,
    )
    return transitions, entropies


def count_tail_runs(model: BackoffModel) -> Ints:
    """Return the approximate number of runs that each state gets from its back-off state."""
    fallbacks, _ = model.get_fallbacks(np.arange(model.state_count))
    return np.where(fallbacks == NO_STATE, 0, len(next(model.candidates(_BASE_STATE)).run_sizes))


def _iterate_batches(
    model: BackoffModel, listed_rows: Ragged, branch_count: int
) -> Iterator[tuple[Ints, Candidates]]:
    """Yield consecutive states and their candidates, in batches that bound the memory use."""
    states = np.arange(model.state_count)
    for batch in split_by_cost(
        count_tail_runs(model) + listed_rows.lengths, max(_RUN_BATCH_SIZE // branch_count, 1)
    ):
        pending_states = states[batch]
        for candidates in model.candidates(pending_states):
            yield pending_states[: len(candidates)], candidates
            pending_states = pending_states[len(candidates) :]


def _build_tail_ranking(model: BackoffModel, strategy: Strategy) -> TailRanking:
    """Return the back-off state's ranking, with logits scaled by the strategy's temperatures."""
    temperatures = Strategy(
        *(stage for stage in strategy.stages if isinstance(stage, Temperature) and stage.t)
    )
    base = temperatures.compute_funnel(next(model.candidates(_BASE_STATE)), np.empty((0, 1), bool))[
        -1
    ]
    return TailRanking.from_logits(
        base.list_tokens()[1], base.logits.repeat(base.run_sizes), len(model.vocabulary)
    )


def _compute_rank_probabilities(survivors: Candidates, rows: Ints, ranks: Ints) -> Floats:
    """Return the probabilities at `ranks`, which refer to the ranking before the first stage."""
    ranks = ranks - survivors.first_ranks[rows]
    survivor_mask, probabilities = survivors.has_rank(rows, ranks), np.zeros(len(rows))
    logits = survivors.logits[survivors.find_runs(rows[survivor_mask], ranks[survivor_mask])]
    probabilities[survivor_mask] = np.exp(logits + survivors.best_log_p[rows[survivor_mask]])
    return probabilities


def _build_tail_segments(
    survivors: Candidates, listed_keys: Ints, tail_ranking: TailRanking
) -> TailSegments:
    """Return the segments of unlisted survivors.

    `listed_keys` holds `row * ROW_STRIDE + rank` of the listed tokens, in ascending order.
    Most stages keep a contiguous range of ranks and raise it to a power, so a row's tail is one
    segment. If a stage reweights it in another way, each run becomes a separate segment.
    """
    gaps = listed_keys - np.arange(len(listed_keys))

    def build_segments(starts: Ints, sizes: Ints) -> tuple[TailSegments, Floats]:
        first, stop = (keys - listed_keys.searchsorted(keys) for keys in (starts, starts + sizes))
        ends = np.stack([first, stop - 1])[:, first < stop].ravel()
        rows, ranks = np.divmod(ends + gaps.searchsorted(ends, "right"), ROW_STRIDE)
        tokens = survivors.ranking.lookup_tokens(survivors.ranking_rows[rows], ranks)
        first_ranks, last_ranks = tail_ranking.ranks[tokens].reshape(2, -1)
        first_probabilities, last_probabilities = _compute_rank_probabilities(
            survivors, rows, ranks
        ).reshape(2, -1)
        return TailSegments(
            rows[: len(first_ranks)], first_ranks, last_ranks + 1, first_probabilities
        ), last_probabilities

    row_keys = np.arange(len(survivors)) * ROW_STRIDE + survivors.first_ranks
    segments, last_probabilities = build_segments(row_keys, survivors.counts)
    if np.allclose(
        segments.start_probabilities
        * tail_ranking.compute_decay(segments.starts, segments.stops - 1),
        last_probabilities,
        1e-9,
        1e-300,
    ):
        return segments
    starts = (
        survivors.runs.repeat_per_item(row_keys - survivors.row_offsets)
        + survivors.run_offsets[:-1]
    )
    return build_segments(starts, survivors.run_sizes)[0]


def _compute_mixture_entropy(
    candidates: Candidates, branches: list[tuple[float, Candidates]]
) -> Floats:
    """Return the entropy of the mixture of `branches`, which is at least their mean entropy."""
    if len(branches) == 1:
        return branches[0][1].entropy
    boundaries = [
        candidates.row_offsets + survivors.first_ranks + offset
        for _, survivors in branches
        for offset in (0, survivors.counts)
    ]
    edges = np.sort(np.concatenate([candidates.run_offsets, *boundaries]), kind="stable")
    edges = edges[mark_changes(edges)]
    rows = candidates.row_offsets.searchsorted(edges[:-1], "right") - 1
    ranks = edges[:-1] - candidates.row_offsets[rows]
    p = sum(
        weight * _compute_rank_probabilities(survivors, rows, ranks)
        for weight, survivors in branches
    )
    return sum_by_group(rows, -np.diff(edges) * p * np.log(np.where(p, p, 1)), len(candidates))
