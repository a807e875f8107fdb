"""Ranking of runs by one metric, with differences within sampling noise counted as ties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from playground.metrics.definitions import METRICS, Estimate

ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Goal:
    """A metric to optimize. Without a preferred direction, it nears `target` or is maximized."""

    metric: str
    target: float | None = None
    """The metric's value on real text."""

    @property
    def direction(self) -> str:
        """One of "higher", "lower" and "nearer" (to `target`)."""
        return METRICS[self.metric].preferred_direction or (
            "higher" if self.target is None else "nearer"
        )

    def compute_objective(self, value: float) -> float:
        """Convert a metric's `value` to an objective for which higher is better."""
        if self.direction == "nearer":
            return -abs(value - (self.target or 0))
        return value if self.direction == "higher" else -value

    def find_best_indices(self, estimates: Sequence[Estimate | None]) -> list[int]:
        """Return the index of the best estimate, followed by those within noise of it."""
        objectives = {
            index: self._compute_objective_estimate(estimate)
            for index, estimate in enumerate(estimates)
            if estimate
        }
        ranked_indices = sorted(objectives, key=lambda index: -objectives[index].value)
        return [
            index
            for index in ranked_indices
            if is_within_noise(objectives[ranked_indices[0]], objectives[index])
        ]

    def _compute_objective_estimate(self, estimate: Estimate) -> Estimate:
        value, low, high = estimate
        nearest = min(max(value if self.target is None else self.target, low), high)
        extremes = list(map(self.compute_objective, (low, high, nearest)))
        return Estimate(self.compute_objective(value), min(extremes), max(extremes))


def is_within_noise(first: Estimate, second: Estimate) -> bool:
    """Return True if the gap is at most the facing half-intervals, added in quadrature.

    This treats the runs as independent. As they share their random numbers, it errs towards a tie.
    """
    lower, upper = sorted((first, second))
    noise = math.hypot(lower.high - lower.value, upper.value - upper.low)
    return upper.value - lower.value <= noise + ROUNDING_TOLERANCE
