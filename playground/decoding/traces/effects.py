"""The effect of any stage on the candidates, derived by comparing its input and output."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from playground.arrays import Ints
from playground.decoding import AdaptiveP, DynamicTemperature, Stage
from playground.decoding.candidates.runs import Candidates
from playground.decoding.stages.base import Penalty, StageContext

EffectType = Literal["cut", "band", "ban", "shift", "reorder", "reweight", "idle", "inactive"]
""""cut": removed the tail. "band": removed the head, and possibly the tail. "ban", "shift":
removed or penalized tokens from the history. "reorder": reranked all tokens. "reweight": changed
only probabilities. "idle": changed nothing. "inactive": a stochastic stage that was skipped.
"""


class Tie(NamedTuple):
    """A run of `size` equally probable tokens that a truncation splits, keeping `kept` of them."""

    size: int
    kept: int


@dataclass(frozen=True)
class StageEffect:
    """The effect of one stage at one step. Probabilities refer to its input unless named output."""

    stage: Stage
    outcome: EffectType
    input_count: int
    kept_count: int
    removed_head_count: int
    """The number of removed tokens that rank above the survivors."""
    input_max_probability: float
    output_max_probability: float
    entropy: float
    first_removed_probability: float | None
    """The probability of the first token that ranks below the survivors."""
    tie: Tie | None
    targets: tuple[str, ...]
    """The candidates that a penalty selected from the history."""
    adapted_value: float | None
    """An adaptive stage's temperature or favoured probability at this step."""


def compute_effect(
    stage: Stage,
    input_candidates: Candidates,
    output_candidates: Candidates,
    context: StageContext,
    vocabulary: Sequence[str],
) -> StageEffect:
    """Return the effect of `stage`, given its one-row input and output candidates."""
    input_count, kept_count = int(input_candidates.counts[0]), int(output_candidates.counts[0])
    head_count, targets, first_removed_probability, tie = 0, [], None, None
    outcome: EffectType
    if isinstance(stage, Penalty):
        target_ids = stage.find_targets(context.history).tokens
        rows = np.zeros_like(target_ids)
        ranks = input_candidates.lookup_ranks(rows, target_ids)
        targets = [
            vocabulary[token] for token in target_ids[input_candidates.has_rank(rows, ranks)]
        ]
        is_changed = not np.array_equal(
            input_candidates.get_log_probabilities(rows, target_ids),
            output_candidates.get_log_probabilities(rows, target_ids),
        )
        outcome = "ban" if kept_count < input_count else "shift" if is_changed else "idle"
    elif kept_count < input_count:
        zero = np.zeros(1, np.int64)
        best_id = output_candidates.lookup_tokens(zero, zero)
        head_count = int(input_candidates.lookup_ranks(zero, best_id)[0])
        outcome = "band" if head_count else "cut"
        if (stop := head_count + kept_count) < input_count:
            first_removed_probability = _find_run(input_candidates, stop)[2]
        tie = _find_split_tie(input_candidates, head_count, stop)
    elif not context.active_mask[0]:
        outcome = "inactive"
    elif stage.is_reordering:
        outcome = "reorder"
    else:
        is_changed = not np.array_equal(input_candidates.logits, output_candidates.logits)
        outcome = "reweight" if is_changed else "idle"
    return StageEffect(
        stage=stage,
        outcome=outcome,
        input_count=input_count,
        kept_count=kept_count,
        removed_head_count=head_count,
        input_max_probability=math.exp(input_candidates.best_log_p[0]),
        output_max_probability=math.exp(output_candidates.best_log_p[0]),
        entropy=float(input_candidates.entropy[0]),
        first_removed_probability=first_removed_probability,
        tie=tie,
        targets=tuple(targets),
        adapted_value=_compute_adapted_value(stage, input_candidates, context),
    )


def _compute_adapted_value(
    stage: Stage, candidates: Candidates, context: StageContext
) -> float | None:
    if isinstance(stage, DynamicTemperature):
        return float(stage.compute_temperatures(candidates)[0])
    return (
        float(stage.compute_adapted_target(context.feedback_state)[0])
        if isinstance(stage, AdaptiveP)
        else None
    )


def _find_split_tie(candidates: Candidates, start: int, stop: int) -> Tie | None:
    """Return the tie that is split by keeping the ranks in [`start`, `stop`), if any."""
    for rank in (stop - 1, start):
        low, high, _ = _find_run(candidates, rank)
        if low < start or high > stop:
            return Tie(high - low, min(high, stop) - max(low, start))
    return None


def find_last_tie(candidates: Candidates, ranks: Ints) -> Tie:
    """Return the size of the run at the largest of `ranks`, and how many of `ranks` it contains."""
    low, high, _ = _find_run(candidates, int(ranks.max()))
    return Tie(high - low, int((ranks >= low).sum()))


def _find_run(candidates: Candidates, rank: int) -> tuple[int, int, float]:
    """Return the start rank, stop rank and token probability of the run that contains `rank`."""
    run = candidates.find_runs(np.zeros(1, np.int64), np.array([rank]))[0]
    low, high = candidates.run_offsets[run : run + 2].tolist()
    return low, high, math.exp(candidates.log_p[run])
