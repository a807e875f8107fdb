"""Execution of the Trade-offs page's sweeps as jobs, within the server's limits."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from playground import progress
from playground.decoding import Beam
from playground.experiments.runner import EXACT_FIELDS
from playground.experiments.sweeps import Sweep, SweepPoint, SweepRunner
from playground.markov.exact import find_exact_unavailable_reason
from playground.metrics.real_text import RealText
from playground.settings.limits import LIMITS
from playground_ui import t
from playground_ui.runtime import runs
from playground_ui.runtime.cache import call_cached
from playground_ui.views.tradeoffs import text
from playground_ui.views.tradeoffs.charts import SelectablePoints

_EXACT_POINT_COUNT = 61


class ExactCurves(NamedTuple):
    """A table of exact values per sweep, or the localized reason why there are none."""

    tables: Sequence[pd.DataFrame] = ()
    point_count: int = 0
    unavailable_reason: str = ""


class MatchedLevel(NamedTuple):
    """The metric and the value at which the Matched tab compares strategies."""

    metric: str
    value: float
    statuses: Sequence[str]
    """The `MatchResult.status` of each curve of the results."""


@dataclass(frozen=True)
class SweepResults:
    """The results of a tab, as input to the selection panel and the exports."""

    runner: SweepRunner
    curves: Sequence[tuple[Sweep, Sequence[SweepPoint]]]
    metrics: Sequence[str]
    selection: SelectablePoints
    real_text: RealText | None = None
    exact: ExactCurves = ExactCurves()
    level: MatchedLevel | None = None


def create_sweep_job(
    runner: SweepRunner, sweeps: Sequence[Sweep], metrics: Sequence[str], search_run_count: int = 0
) -> AbstractContextManager[None]:
    """Check the limits and return the job for `sweeps` plus `search_run_count` runs of each."""
    methods = [method for sweep in sweeps for method in sweep.methods_by_value.values()]
    token_count = runner.count * runner.max_new_tokens
    LIMITS.check_limit("sweep_points", len(methods))
    LIMITS.check_limit("sweep_tokens", len(methods) * token_count)
    for method in methods:
        LIMITS.check_history_tokens([method], token_count)
        if isinstance(method, Beam):
            LIMITS.check_limit("beam_width", method.width)
    methods += [sweep.method for sweep in sweeps if sweep.span] * search_run_count
    return runs.declare_run_job(t("tradeoffs.working"), [runner], methods, metrics)


def run_sweeps(
    runner: SweepRunner,
    sweeps: Sequence[Sweep],
    metrics: Sequence[str],
    on_progress: Callable[[list[list[SweepPoint]]], object],
) -> list[list[SweepPoint]]:
    """Return the points of each sweep, calling `on_progress` with the results after each point."""
    curves: list[list[SweepPoint]] = [[] for _ in sweeps]
    pairs = zip(sweeps, curves, strict=True)
    tasks = [
        (points, setting) for sweep, points in pairs for setting in sweep.methods_by_value.items()
    ]
    for points, setting in progress.track_progress(tasks):
        points.append(runner.measure_point(*setting, metrics))
        on_progress(curves)
    return curves


def compute_exact_curves(
    runner: SweepRunner, sweeps: Sequence[Sweep], metrics: Sequence[str]
) -> ExactCurves:
    """Compute the exact curves, at a higher resolution than `sweeps` if the budget allows."""
    if sentence := text.describe_sampled_only_metrics(metrics):
        return ExactCurves(unavailable_reason=sentence if EXACT_FIELDS.keys() & metrics else "")
    for point_count in (_EXACT_POINT_COUNT, sweeps[0].points):
        methods = tuple(
            method
            for sweep in sweeps
            for method in sweep.build_refined_methods(point_count).values()
        )
        if not (
            reason := call_cached(
                find_exact_unavailable_reason, runner.model, methods, runner.max_new_tokens
            )
        ):
            tables = [
                runner.exact_curve(sweep, point_count) for sweep in progress.track_progress(sweeps)
            ]
            return ExactCurves(tables, point_count)
    return ExactCurves(unavailable_reason=t(str(reason)))
