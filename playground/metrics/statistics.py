"""Proportions, means and ratios over the samples of a run, each with its 95% interval."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Bools, Floats, Ints
from playground.metrics.intervals import (
    RARE_EVENT_COUNT,
    Interval,
    compute_jackknife_interval,
    compute_wilson_interval,
)
from playground.perplexity import compute_perplexity


class Statistic(Protocol):
    """A measured value that can compute its confidence interval."""

    value: float

    def compute_interval(self) -> Interval:
        """Return the 95% confidence interval of `value`."""


class Proportion:
    """The fraction of samples whose entry in `outcomes` is true."""

    def __init__(self, outcomes: Bools) -> None:
        self._sample_count = len(outcomes)
        self.value = int(np.count_nonzero(outcomes)) / self._sample_count

    def compute_interval(self) -> Interval:
        """Return the Wilson score interval."""
        return compute_wilson_interval(self.value, self._sample_count)


class Mean:
    """The mean of per-sample `values`. `step` is the change in a value that one token causes."""

    def __init__(self, values: NDArray[Any], step: float = 1) -> None:
        self._values, self._step = values, step
        self.value = float(values.mean())

    def compute_interval(self) -> Interval:
        """Return Student's t interval, widened to allow for unobserved rare samples."""
        count = len(self._values)
        allowance = RARE_EVENT_COUNT * self._step / count
        return compute_jackknife_interval(self.value, self._values / count, (allowance, allowance))


class Ratio:
    """The sum of per-sample `numerators` over the sum of `denominators`, which must not be 0.

    `has_lower_allowance` says whether an unobserved rare sample can also lower the ratio.
    """

    def __init__(
        self, numerators: NDArray[Any], denominators: NDArray[Any], has_lower_allowance: bool = True
    ) -> None:
        self._numerators, self._denominators, self._has_lower_allowance = (
            numerators,
            denominators,
            has_lower_allowance,
        )
        self.value = float(numerators.sum() / denominators.sum())

    def compute_interval(self) -> Interval:
        """Return the delta-method interval, with samples as the independent units."""
        total = float(self._denominators.sum())
        influences = (self._numerators - self.value * self._denominators) / total
        allowance = RARE_EVENT_COUNT / total
        return compute_jackknife_interval(
            self.value, influences, (allowance if self._has_lower_allowance else 0, allowance)
        )


class Perplexity:
    """The perplexity of samples, from the total surprisal and the token count of each."""

    def __init__(self, surprisals: Floats, token_counts: Ints) -> None:
        self._cross_entropy = Ratio(surprisals, token_counts, has_lower_allowance=False)
        self.value = compute_perplexity(self._cross_entropy.value)

    def compute_interval(self) -> Interval:
        """Return the cross-entropy's interval, converted to perplexity."""
        low, high = self._cross_entropy.compute_interval()
        return compute_perplexity(low), compute_perplexity(high)
