"""The settings of the Trade-offs page."""

from dataclasses import dataclass
from typing import Literal

from playground.decoding import Beam, Strategy
from playground.errors import PlaygroundError
from playground.experiments.dials import Dial, Span
from playground.knobs import knob
from playground.metrics.definitions import METRICS
from playground.settings.fields import SAFE_RANGE

Tab = Literal["curves", "knob", "grid", "matched"]


@dataclass(frozen=True)
class SweptKnob:
    """The span over which the strategy in `slot` is swept, if it is not the default."""

    slot: int
    span: Span


@dataclass(frozen=True)
class TradeoffsView:
    """The sweeps and their charts. For a metric, `None` selects the corpus and model's default."""

    tab: Tab = "curves"
    x: str = "distinct_2"
    y: str | None = None
    shown: tuple[int, ...] | None = knob(
        None, valid=SAFE_RANGE, longest=12, of_strategy=True, takes_new=True
    )
    """The slots whose curves are drawn; `None` for every sampling strategy that has a knob."""
    swept: tuple[SweptKnob, ...] = knob((), longest=12, of_strategy=True)
    points: int = knob(15, valid=(2, 100))
    neural_points: int = knob(5, valid=(2, 100))
    """Used instead of `points` when a neural model generates or scores the samples."""
    zoomed: bool = False
    selected: Strategy | Beam | Literal["real"] | None = None
    """The point whose samples are listed."""

    focus: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot of the strategy whose metrics are plotted against its knob."""
    metrics: tuple[str, ...] | None = knob(None, longest=len(METRICS))

    grid_base: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot of the grid's base strategy; `None` for sampling from the unmodified model."""
    grid_across: Span = Span(Dial("Temperature", "t"), 0.25, 2.0)
    grid_down: Span = Span(Dial("TopP", "p"), 0.3, 1.0)
    grid_points: int = knob(8, valid=(2, 20))
    neural_grid_points: int = knob(4, valid=(2, 20))
    grid_metric: str | None = None

    level: float | None = knob(None, valid=SAFE_RANGE, of_corpus=True)
    """The value of `x` for the matched comparison; `None` for one that most curves reach."""

    def __post_init__(self) -> None:
        if {self.x, self.y, self.grid_metric, *(self.metrics or ())} - {None, *METRICS}:
            raise PlaygroundError("links.newer")
