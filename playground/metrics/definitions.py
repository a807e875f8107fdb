"""Metric definitions: preferred direction, bounds and required arguments."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Metric:
    """The definition of one metric.

    Its texts are `metrics.NAME.name`, `.about` and `.caveat` in the catalogue.
    """

    name: str
    preferred_direction: Literal["higher", "lower"] | None
    """`None` if the best value is that of real text."""
    bounds: tuple[float, float] = (0, 1)
    decimal_digits: int = 3
    """The number of decimals to display."""
    required_argument: Literal["corpus", "model", "judge"] | None = None
    """The argument of `measure` without which the metric is undefined."""


METRICS = {
    metric.name: metric
    for metric in (
        Metric("likeness", "higher", required_argument="corpus"),
        Metric("familiarity", None, required_argument="corpus"),
        Metric("distinct_2", "higher"),
        Metric("repetition", "lower"),
        Metric("naturalness", "higher", required_argument="corpus"),
        Metric("copy_rate", "lower", required_argument="corpus"),
        Metric("distinct_1", "higher"),
        Metric("distinct_3", "higher"),
        Metric("self_bleu", "lower"),
        Metric("perplexity", "lower", (1, math.inf), decimal_digits=2, required_argument="model"),
        Metric("judge_surprise", None, (0, math.inf), decimal_digits=2, required_argument="judge"),
        Metric(
            "longest_copy", "lower", (0, math.inf), decimal_digits=2, required_argument="corpus"
        ),
        Metric("mean_length", None, (0, math.inf), decimal_digits=2),
        Metric("cut_off_share", "lower"),
        Metric("zipf_slope", None, (-math.inf, 0), decimal_digits=2),
    )
}
CLASSIC_METRICS = ("distinct_2", "repetition", "naturalness", "copy_rate")


class Estimate(NamedTuple):
    """The value of a metric and its 95% confidence interval.

    With too few samples, the interval spans the metric's whole range.

    Attributes:
        value: The value measured on the samples.
        low: The lower end of the interval, at most `value`.
        high: The upper end of the interval, at least `value`.
    """

    value: float
    low: float
    high: float


Estimates = dict[str, Estimate | None]
"""Estimates by metric name; `None` for an undefined metric."""
