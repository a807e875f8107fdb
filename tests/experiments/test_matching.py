from itertools import pairwise

import pytest

from playground.decoding import Greedy, Strategy
from playground.experiments.dials import Dial, Span
from playground.experiments.matching import find_common_level, match_sweep
from playground.experiments.ranking import Goal
from playground.experiments.sweeps import Sweep, SweepPoint, SweepRunner
from playground.metrics.definitions import Estimate
from playground.ngram import AddK, NgramModel
from playground.text import EXAMPLES

MATCHED_METRIC, GOAL_METRIC = "distinct_2", "naturalness"
TEMPERATURE_SWEEP = Sweep(Strategy(), Span(Dial("Temperature", "t"), 0, 4), 5)
TOP_K_SWEEP = Sweep(Strategy(), Span(Dial("TopK", "k"), 1, 21), 3)


class FakeRunner:
    """A runner whose metrics are known functions of the knob, with intervals of ±0.01."""

    measure_curve = SweepRunner.measure_curve

    def __init__(self, matched_function, goal_function=lambda value: 1 / (1 + value)):
        self.functions = {
            MATCHED_METRIC: matched_function,
            GOAL_METRIC: goal_function,
            "copy_rate": goal_function,
        }

    def measure_point(self, value, method, metrics):
        values = {name: self.functions[name](value) for name in metrics}
        estimates = {
            name: None if x is None else Estimate(x, x - 0.01, x + 0.01)
            for name, x in values.items()
        }
        return SweepPoint(value, method, estimates)


def run_match(matched_function, sweep, level, goal_metric=GOAL_METRIC):
    runner = FakeRunner(matched_function)
    result = match_sweep(runner, sweep, MATCHED_METRIC, level, Goal(goal_metric))
    return result.status, [point.value for point in result.points], result.has_multiple_crossings


def test_a_smooth_curve_is_tuned_between_its_points():
    assert run_match(lambda t: t * t / 16, TEMPERATURE_SWEEP, 0.125) == (
        "reached",
        [pytest.approx(2**0.5, abs=0.01)],
        False,
    )


def test_the_best_of_several_crossings_is_selected():
    def compute_triangle(t):
        return 1 - abs(t - 2) / 2

    assert run_match(compute_triangle, TEMPERATURE_SWEEP, 0.25) == ("reached", [0.5], True)
    assert run_match(compute_triangle, TEMPERATURE_SWEEP, 0.25, "copy_rate") == (
        "reached",
        [3.5],
        True,
    )  # Lower is better.


def test_the_best_point_of_a_plateau_is_selected():
    assert run_match(lambda t: min(t, 2), TEMPERATURE_SWEEP, 2, "copy_rate") == (
        "reached",
        [4],
        True,
    )


def test_an_integer_knob_is_bisected_down_to_adjacent_values():
    assert run_match(lambda k: k / 10, TOP_K_SWEEP, 0.7) == ("reached", [7], False)
    assert run_match(lambda k: k / 10, TOP_K_SWEEP, 0.75) == ("skipped", [7, 8], False)


def test_a_discontinuity_in_a_float_knob_is_not_a_match():
    status, (before, after), _ = run_match(lambda t: float(t > 1.3), TEMPERATURE_SWEEP, 0.5)
    assert status == "skipped"
    assert 1.25 < before <= 1.3 < after < 1.35


def test_a_residual_widens_the_goal_interval():
    result = match_sweep(
        FakeRunner(lambda k: k / 10, lambda k: -k),
        TOP_K_SWEEP,
        MATCHED_METRIC,
        0.705,
        Goal(GOAL_METRIC),
    )
    # Linear interpolation at 0.705 gives -7.05.
    assert result.goal_estimate == pytest.approx((-7, -7.06, -6.99))


def test_the_search_extends_beyond_either_end_of_the_sweep():
    assert run_match(lambda k: k / 10, TOP_K_SWEEP, 13.1) == ("reached", [131], False)
    narrow_sweep = Sweep(Strategy(), Span(Dial("TopP", "p"), 0.5, 0.6), 3)
    assert run_match(lambda p: p, narrow_sweep, 0.2) == ("reached", [0.2], False)
    assert run_match(lambda p: p, narrow_sweep, 1.5) == ("never", [1], False)


def test_an_unreachable_level_returns_the_nearest_point():
    assert run_match(lambda t: min(t, 4) / 10, TEMPERATURE_SWEEP, 0.5) == ("never", [4], False)
    assert run_match(lambda t: min(t, 4) / 10, TEMPERATURE_SWEEP, 0.405) == ("reached", [4], False)
    assert run_match(lambda t: None, TEMPERATURE_SWEEP, 0.5) == ("never", [], False)


@pytest.mark.parametrize(
    ("values", "goal_metric", "expected_indices"),
    [  # With half-intervals of 0.03, a gap is significant above 0.03 √2 = 0.0424.
        ([0.5, 0.543, None], GOAL_METRIC, [1]),
        ([0.5, 0.542, 0.4], GOAL_METRIC, [1, 0]),
        ([0.5, 0.542, 0.4], "copy_rate", [2]),
        ([0.9, 0.5, 0.41, 0.3], "familiarity", [2, 1]),  # Nearest to the target, on either side.
        ([None], GOAL_METRIC, []),
    ],
)
def test_best_indices_include_ties_within_noise(values, goal_metric, expected_indices):
    estimates = [x and Estimate(x, x - 0.03, x + 0.03) for x in values]
    assert Goal(goal_metric, target=0.45).find_best_indices(estimates) == expected_indices


def test_the_common_level_is_crossed_by_the_most_curves():
    curves = [
        FakeRunner(lambda t, low=low, extent=extent: low + extent * t / 4).measure_curve(
            TEMPERATURE_SWEEP, [MATCHED_METRIC]
        )
        for low, extent in [(0, 1), (0.1, 0.2), (0.2, 0.3)]
    ]
    assert find_common_level(curves, MATCHED_METRIC) == 0.25
    assert find_common_level(curves, MATCHED_METRIC, preferred_level=0.2204) == 0.22
    assert find_common_level(curves, MATCHED_METRIC, preferred_level=0.9) == 0.29


def test_real_runs_reach_the_level():
    runner = SweepRunner(NgramModel(EXAMPLES["tiny_en"].corpus(), 2, AddK(0.01)), "the")
    [point] = match_sweep(runner, TEMPERATURE_SWEEP, MATCHED_METRIC, 0.15, Goal(GOAL_METRIC)).points
    pairs = [pair for sample in runner.get_run(point.method).samples for pair in pairwise(sample)]
    assert len(set(pairs)) / len(pairs) == pytest.approx(0.15, abs=0.005)
    assert (
        match_sweep(
            runner, Sweep(Strategy(Greedy())), MATCHED_METRIC, 0.15, Goal(GOAL_METRIC)
        ).status
        == "never"
    )
