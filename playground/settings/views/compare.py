"""The settings of the Compare page."""

from dataclasses import dataclass

from playground.knobs import knob
from playground.metrics.sample_annotations import SampleFilter
from playground.settings.fields import MAX_SAFE_INTEGER, SAFE_RANGE


@dataclass(frozen=True)
class CompareView:
    """The metrics in the comparison table, and the filter and page of the sample list."""

    metrics: tuple[str, ...] | None = knob(None, longest=50)
    """The names of the metrics; `None` for the defaults for the corpus and the model."""
    both_models: bool = False
    """Whether every strategy runs on the n-gram and on the neural model."""
    details: bool | None = None
    """Whether to show intervals, exact values and bars; `None` to do so if `metrics` is set."""
    slow_exact: bool = False
    """Whether to compute exact values even when that takes a noticeable time."""
    listed: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot of the strategy whose samples are listed; `None` for the page's default."""
    only: SampleFilter = "all"
    page: int = knob(0, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
