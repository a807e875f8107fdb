"""The settings of the Heatmap page."""

from dataclasses import dataclass
from typing import Literal

from playground.knobs import knob
from playground.ngram.window import Quantity

MAX_AXIS_TOKEN_COUNT = 60
"""The maximum number of tokens on one axis of the heatmap."""


@dataclass(frozen=True)
class HeatmapView:
    """The quantity, colour scale, axis tokens and selected cell of the heatmap."""

    values: Quantity = "smoothed"
    scale: Literal["linear", "log"] = "log"
    size: int | None = knob(None, valid=(2, MAX_AXIS_TOKEN_COUNT))
    """The number of most frequent tokens shown; `None` for all tokens of a small vocabulary."""
    picked: tuple[str, ...] = knob((), longest=MAX_AXIS_TOKEN_COUNT, of_corpus=True)
    """The tokens to show instead of the most frequent ones."""
    sort: Literal["frequency", "alphabet"] = "frequency"
    context: tuple[str, ...] = knob((), longest=8, of_corpus=True)
    token: str = knob("", of_corpus=True)
    """With `context`, the selected cell. If empty, a frequent n-gram is selected."""
