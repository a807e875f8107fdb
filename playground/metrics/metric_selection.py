"""Selection of the metrics that apply to a corpus and a model."""

from collections.abc import Iterable
from typing import NamedTuple

from playground.metrics.definitions import CLASSIC_METRICS, METRICS
from playground.metrics.likeness import get_phrase_length
from playground.text import Corpus

JUDGE_METRIC = "judge_surprise"


class MetricSelection(NamedTuple):
    """The metrics that are defined, and those that are displayed by default."""

    available_metrics: tuple[str, ...]
    default_metrics: tuple[str, ...]
    quality_metric: str
    """The default metric that is plotted against diversity."""

    def resolve_metric(self, requested_metric: str | None) -> str:
        """Return `requested_metric` if it is available, and otherwise `quality_metric`."""
        return (
            requested_metric if requested_metric in self.available_metrics else self.quality_metric
        )

    def resolve_metrics(self, requested_metrics: Iterable[str] | None) -> tuple[str, ...]:
        """Return the available ones of `requested_metrics`, or the defaults if there are none.

        `None` requests `default_metrics`, and an empty collection requests `CLASSIC_METRICS`.
        """
        names = (
            self.default_metrics
            if requested_metrics is None
            else requested_metrics or CLASSIC_METRICS
        )
        return (
            tuple(dict.fromkeys(name for name in names if name in self.available_metrics))
            or self.default_metrics
        )


def can_hold_out(corpus: Corpus | None) -> bool:
    """Return True if `corpus` is large enough for its sentences to serve as the reference."""
    return corpus is not None and get_phrase_length(corpus) is not None


def select_metrics(
    corpus: Corpus | None, has_judge: bool, is_judge_primary: bool
) -> MetricSelection:
    """Return the available and default metrics for `corpus`.

    `is_judge_primary` is for neural models, whose text the corpus says little about.
    """
    unavailable_metrics = set() if has_judge else {JUDGE_METRIC}
    if corpus is None:
        unavailable_metrics |= {
            name for name, metric in METRICS.items() if metric.required_argument == "corpus"
        }
    elif not can_hold_out(corpus):
        unavailable_metrics |= {"likeness", "familiarity"}
    available_metrics = tuple(name for name in METRICS if name not in unavailable_metrics)
    if corpus is None or is_judge_primary:
        quality_metric = JUDGE_METRIC if has_judge and is_judge_primary else "perplexity"
        return MetricSelection(
            available_metrics,
            (quality_metric, "distinct_2", "repetition", "self_bleu"),
            quality_metric,
        )
    if can_hold_out(corpus):
        return MetricSelection(
            available_metrics, ("likeness", "familiarity", "distinct_2", "copy_rate"), "likeness"
        )
    return MetricSelection(available_metrics, CLASSIC_METRICS, "naturalness")
