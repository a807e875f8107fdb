import math

import numpy as np
import pytest

from playground import Corpus, MinP, NgramModel, Strategy, Temperature, TopP, generate
from playground.metrics.definitions import METRICS
from playground.metrics.intervals import (
    compute_jackknife_interval,
    compute_t_quantile,
    compute_wilson_interval,
)
from playground.metrics.measure import measure
from playground.text import EXAMPLES

SEED_COUNT = 300


def test_wilson_interval_matches_published_values():
    # Newcombe (1998), table II.
    assert compute_wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert compute_wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)


@pytest.mark.parametrize(
    ("degrees_of_freedom", "expected"),
    [(1, 12.706), (2, 4.303), (3, 3.182), (9, 2.262), (199, 1.972)],
)
def test_t_quantile_matches_published_values(degrees_of_freedom, expected):
    assert compute_t_quantile(degrees_of_freedom) == pytest.approx(expected, abs=5e-4)


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.arange(10.0)  # The variance is 55 / 6.
    margin = 2.262 * math.sqrt(55 / 6 / 10)
    assert compute_jackknife_interval(4.5, values / 10, (0, 0)) == pytest.approx(
        (4.5 - margin, 4.5 + margin), abs=1e-3
    )


def test_interval_of_identical_samples_allows_for_rare_events():
    # One distinct pair in 100; three rare tokens would add six more.
    metrics = measure([["a", "b"]] * 100, NgramModel(Corpus.from_text("a b")))
    assert metrics.estimate("distinct_2") == pytest.approx((0.01, 0.01, 0.07))


def measure_coverage(model, stage, prompt):
    """Return how often each metric's interval contains its mean, for means away from the bounds."""
    runs = (generate(model, Strategy(stage), prompt, seed=seed) for seed in range(SEED_COUNT))
    run_metrics = [measure(samples, model) for samples in runs]
    defined_names = [name for name in METRICS if run_metrics[0].estimate(name)]
    estimates = np.array([list(map(metrics.estimate, defined_names)) for metrics in run_metrics])
    coverages = {}
    for metric, (value, low, high) in zip(
        map(METRICS.get, defined_names), estimates.transpose(1, 2, 0), strict=True
    ):
        true_mean = value.mean()
        if min(abs(true_mean - bound) for bound in metric.bounds) > 0.025:
            coverages[metric.name] = np.mean((low <= true_mean) & (true_mean <= high))
    return coverages


def assert_nominal_coverage(coverages):
    assert len(coverages) >= 8
    assert {
        name: coverage for name, coverage in coverages.items() if not 0.9 <= coverage <= 0.99
    } == {}


@pytest.mark.parametrize(
    "stage", [Temperature(0.7), Temperature(1), Temperature(2), TopP(0.9)], ids=str
)
def test_coverage_on_the_reference_corpus(outside, stage):
    model = NgramModel(Corpus.from_text(outside.read_text("office_ko.txt")))
    assert_nominal_coverage(measure_coverage(model, stage, "오늘"))


@pytest.mark.parametrize("stage", [Temperature(1), MinP(0.1)], ids=str)
def test_coverage_on_a_larger_corpus(stage):
    assert_nominal_coverage(
        measure_coverage(NgramModel(EXAMPLES["town_en"].corpus()), stage, "The")
    )
