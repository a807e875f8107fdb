"""The matched comparison: tune each strategy to a level of one metric, and rank by another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from playground import progress
from playground.decoding import Beam
from playground.experiments.dials import round_within_tolerance
from playground.experiments.ranking import ROUNDING_TOLERANCE, Goal
from playground.experiments.sweeps import Sweep, SweepPoint, SweepRunner
from playground.knobs import validate_float
from playground.metrics.definitions import Estimate

MAX_BISECTION_COUNT = 7
_MAX_EXPANSION_COUNT = 16
_MAX_BRACKET_COUNT = 3
_RELATIVE_TOLERANCE = 0.05
"""Bisection stops at this fraction of the interval's width, below which residuals are noise."""


@dataclass(frozen=True)
class MatchResult:
    """The result of tuning one strategy to the level."""

    status: Literal["reached", "skipped", "never"]
    """Is "skipped" if the metric jumps over the level between adjacent knob values."""
    points: tuple[SweepPoint, ...]
    """The point at the level, the two points around the jump, or the nearest point, if any."""
    goal_estimate: Estimate | None = None
    """The goal metric at the level. Its interval also covers the error due to the residual."""
    has_multiple_crossings: bool = False
    """Whether the curve crosses the level more than once. The best crossing is reported."""


class _Trial(NamedTuple):
    """A run in the search for the level."""

    point: SweepPoint
    matched_estimate: Estimate
    goal_estimate: Estimate
    residual: float
    """The matched metric's value minus the level."""

    @property
    def is_at_level(self) -> bool:
        level = self.matched_estimate.value - self.residual
        return (
            self.matched_estimate.low - ROUNDING_TOLERANCE
            <= level
            <= self.matched_estimate.high + ROUNDING_TOLERANCE
        )

    @property
    def is_converged(self) -> bool:
        width = self.matched_estimate.high - self.matched_estimate.low
        return math.isfinite(width) and abs(self.residual) <= _RELATIVE_TOLERANCE * width


_Bracket = tuple[_Trial, _Trial]


def match_sweep(
    runner: SweepRunner, sweep: Sweep, matched_metric: str, level: float, goal: Goal
) -> MatchResult:
    """Find the knob value at which `matched_metric` equals `level`, by bisection on real runs.

    If the sweep stays on one side of `level`, the search continues beyond its range.
    """
    search = _LevelSearch(
        runner, sweep, matched_metric, validate_float("level", level), goal.metric
    )
    trials = list(
        filter(
            None,
            map(search.create_trial, runner.measure_curve(sweep, (matched_metric, goal.metric))),
        )
    )
    if trials and not _find_brackets(trials):
        trials = search.expand_range(trials)
    if not (crossings := _find_brackets(trials)):
        return _match_nearest_trial(trials)

    def compute_sort_key(bracket: _Bracket) -> float:
        return -goal.compute_objective(_interpolate_goal_value(bracket))

    brackets = sorted(
        map(search.bisect_bracket, sorted(crossings, key=compute_sort_key)[:_MAX_BRACKET_COUNT]),
        key=compute_sort_key,
    )
    for bracket in brackets:
        if (nearest_trial := _find_nearest_trial(bracket)).is_at_level:
            shift = _interpolate_goal_value(bracket) - nearest_trial.goal_estimate.value
            value, low, high = nearest_trial.goal_estimate
            goal_estimate = Estimate(value, low + min(shift, 0), high + max(shift, 0))
            return MatchResult("reached", (nearest_trial.point,), goal_estimate, len(crossings) > 1)
    return MatchResult(
        "skipped", tuple(trial.point for trial in brackets[0]), None, len(crossings) > 1
    )


def match_sweeps(
    runner: SweepRunner,
    sweeps: Sequence[Sweep],
    matched_metric: str,
    goal: Goal,
    level: float | None = None,
    preferred_level: float | None = None,
) -> tuple[float, list[MatchResult]]:
    """Return a level and the result of `match_sweep` at it for each of `sweeps`.

    `level` defaults to the result of `find_common_level`. If fewer than two sweeps reach that, it
    is the nearest value of a measured point that two of them reach.
    """

    def match_at_level(value: float) -> tuple[float, list[MatchResult]]:
        return value, [
            match_sweep(runner, sweep, matched_metric, value, goal)
            for sweep in progress.track_progress(sweeps)
        ]

    if level is not None:
        return match_at_level(level)
    curves = [runner.measure_curve(sweep, [matched_metric]) for sweep in sweeps]
    common_level = find_common_level(curves, matched_metric, preferred_level)
    default_match = match_at_level(common_level)

    def compute_distance(value: float) -> float:
        return abs(value - common_level)

    stochastic_values = (
        [x.value for point in curve if (x := point.estimates[matched_metric]) and x.low < x.high]
        for curve in curves
    )
    nearest_values = {min(values, key=compute_distance) for values in stochastic_values if values}
    fallback_matches = (
        match_at_level(float(f"{value:.2g}"))
        for value in sorted(nearest_values, key=compute_distance)
    )
    for match_level, results in chain([default_match], fallback_matches):
        if sum(result.goal_estimate is not None for result in results) >= min(len(sweeps), 2):
            return match_level, results
    return default_match


def find_common_level(
    curves: Sequence[Sequence[SweepPoint]],
    matched_metric: str,
    preferred_level: float | None = None,
) -> float:
    """Return a rounded level that the most curves cross, as near to `preferred_level` as can be."""
    curve_values = (
        [x.value for point in curve if (x := point.estimates[matched_metric])] for curve in curves
    )
    ranges = [(min(values), max(values)) for values in curve_values if values]
    endpoints = sorted({end for pair in ranges for end in pair})
    if len(endpoints) < 2:
        return endpoints[0] if endpoints else 0.0

    def score_interval(interval: tuple[float, float]) -> tuple[int, float]:
        start, stop = interval
        return sum(low <= start and stop <= high for low, high in ranges), stop - start

    start, stop = max(pairwise(endpoints), key=score_interval)
    if preferred_level is not None:
        margin = (stop - start) / 10
        return round_within_tolerance(
            min(max(preferred_level, start + margin), stop - margin), margin / 5
        )
    return round_within_tolerance((start + stop) / 2, (stop - start) / 8)


@dataclass(frozen=True)
class _LevelSearch:
    runner: SweepRunner
    sweep: Sweep
    matched_metric: str
    level: float
    goal_metric: str

    def create_trial(self, point: SweepPoint) -> _Trial | None:
        x, y = point.estimates[self.matched_metric], point.estimates[self.goal_metric]
        return _Trial(point, x, y, x.value - self.level) if x and y else None

    def expand_range(self, trials: list[_Trial]) -> list[_Trial]:
        """Add trials beyond each end until one crosses the level or two in a row do not improve."""
        for upwards in (True, False):
            last_trial, stall_count = trials[-1 if upwards else 0], 0
            for value in self._iterate_expansion_values(upwards):
                if (
                    stall_count == 2
                    or _find_brackets(trials)
                    or not (trial := self._evaluate_value(value))
                ):
                    break
                stall_count = (
                    stall_count + 1
                    if abs(trial.residual) >= abs(last_trial.residual) - ROUNDING_TOLERANCE
                    else 0
                )
                trials, last_trial = [*trials, trial] if upwards else [trial, *trials], trial
        return trials

    def bisect_bracket(self, bracket: _Bracket) -> _Bracket:
        for _ in range(MAX_BISECTION_COUNT):
            left, right = bracket
            if _find_nearest_trial(bracket).is_converged or not (
                middle := self._evaluate_midpoint(left, right)
            ):
                break
            bracket = (
                (middle, right) if (middle.residual < 0) == (left.residual < 0) else (left, middle)
            )
        return bracket

    def _iterate_expansion_values(self, upwards: bool) -> Iterator[float]:
        """Yield values in doubling steps within the knob's range; none for a costly beam search."""
        span = self.sweep.span
        if span is None or isinstance(self.sweep.method, Beam):
            return
        minimum, maximum = span.dial.knob_spec.valid_range
        if isinstance(span.dial.knob_spec.default, bool):
            minimum, maximum = 0, 1
        value = span.high if upwards else span.low
        step = max(span.high - span.low, abs(value) if upwards else 0) or 1
        for _ in range(_MAX_EXPANSION_COUNT):
            next_value = round_within_tolerance(
                value + step if upwards else value - step, step / 100
            )
            next_value = min(max(next_value, minimum), maximum)
            if next_value == value:
                return
            yield (value := next_value)
            step *= 2

    def _evaluate_midpoint(self, left: _Trial, right: _Trial) -> _Trial | None:
        low, high = left.point.value, right.point.value
        if self.sweep.span is None or low is None or high is None:
            return None
        midpoint = round_within_tolerance(low / 2 + high / 2, high / 8 - low / 8)
        value = (low + high) // 2 if self.sweep.span.dial.is_integer else midpoint
        return None if value in (low, high) else self._evaluate_value(value)

    def _evaluate_value(self, value: float) -> _Trial | None:
        assert self.sweep.span is not None
        dial = self.sweep.span.dial
        method, metrics = (
            dial.apply_value(self.sweep.method, value),
            (self.matched_metric, self.goal_metric),
        )
        return self.create_trial(
            self.runner.measure_point(dial.validate_value(value), method, metrics)
        )


def _find_brackets(trials: list[_Trial]) -> list[_Bracket]:
    """Return each trial at the level paired with itself, and each adjacent pair around it."""
    exact_brackets = [
        (trial, trial) for trial in trials if abs(trial.residual) <= ROUNDING_TOLERANCE
    ]
    return exact_brackets + [
        (left, right)
        for left, right in pairwise(trials)
        if min(left.residual, right.residual) < -ROUNDING_TOLERANCE
        and max(left.residual, right.residual) > ROUNDING_TOLERANCE
    ]


def _match_nearest_trial(trials: list[_Trial]) -> MatchResult:
    """Return the result for a curve that does not cross the level, perhaps due to noise."""
    if not trials:
        return MatchResult("never", ())
    nearest = _find_nearest_trial(trials)
    if nearest.is_at_level:
        return MatchResult("reached", (nearest.point,), nearest.goal_estimate)
    return MatchResult("never", (nearest.point,))


def _find_nearest_trial(trials: Sequence[_Trial]) -> _Trial:
    return min(trials, key=lambda trial: abs(trial.residual))


def _interpolate_goal_value(bracket: _Bracket) -> float:
    left, right = bracket
    fraction = 0 if left is right else left.residual / (left.residual - right.residual)
    return left.goal_estimate.value + fraction * (
        right.goal_estimate.value - left.goal_estimate.value
    )
