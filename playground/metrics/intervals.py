"""95% confidence intervals for the expectation of a metric over runs of the same size.

None of them resamples with replacement, which would duplicate samples within a run and so bias
every metric that compares samples with each other.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from playground.arrays import Floats, Ints, mark_changes, sort_with_order

NORMAL_QUANTILE = NormalDist().inv_cdf(0.975)

Interval = tuple[float, float]
UNBOUNDED_INTERVAL = (-math.inf, math.inf)

RARE_EVENT_COUNT = 3
"""The upper bound on the expected count of an event that was not observed (the rule of three)."""

_NO_OVERLAPS = np.empty(0)


def compute_wilson_interval(proportion: float, sample_count: int) -> Interval:
    """Return the Wilson score interval, which has a nonzero width even at proportions 0 and 1."""
    correction = NORMAL_QUANTILE * NORMAL_QUANTILE / sample_count
    margin = math.sqrt(correction * (proportion * (1 - proportion) + correction / 4))
    center = proportion + correction / 2
    return (center - margin) / (1 + correction), (center + margin) / (1 + correction)


def compute_jackknife_interval(
    value: float, influences: Floats, allowance: Interval, overlaps: Floats = _NO_OVERLAPS
) -> Interval:
    """Return a jackknife interval around `value`. For a mean, this is Student's t interval.

    Args:
        value: The metric's value on the whole run.
        influences: The change in the metric that each sample causes by being in the run.
        allowance: How far down and up unobserved rare samples could move the metric.
        overlaps: The joint effects of pairs of samples. Each is part of two influences, which
            inflates the uncorrected variance by a factor of up to 2.
    """
    count = len(influences)
    if count < 2:
        return UNBOUNDED_INTERVAL
    influences = influences - influences.mean()
    square_sum, overlap_square_sum = float(influences @ influences), float(overlaps @ overlaps)
    variance = square_sum and square_sum**2 / (square_sum + overlap_square_sum) * count / (
        count - 1
    )
    margin = compute_t_quantile(count - 1) * math.sqrt(variance)
    return value - math.hypot(margin, allowance[0]), value + math.hypot(margin, allowance[1])


@cache
def compute_t_quantile(degrees_of_freedom: int) -> float:
    """Return the 0.975 quantile of Student's t distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


def group_by_pair(
    first_samples: Ints, second_samples: Ints, sample_count: int
) -> tuple[Ints, Ints, Ints]:
    """Return the smaller and larger sample of each distinct pair, and each input pair's group."""
    keys, order = sort_with_order(
        np.minimum(first_samples, second_samples) * np.int64(sample_count)
        + np.maximum(first_samples, second_samples)
    )
    start_mask = mark_changes(keys)
    group_indices = np.empty(len(keys), np.int64)
    group_indices[order] = start_mask.cumsum() - 1
    return *np.divmod(keys[start_mask], sample_count), group_indices
