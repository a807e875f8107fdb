"""The heatmap's colours: blue for seen n-grams, and amber for values that smoothing adds."""

import math
from typing import NamedTuple, Self

import altair as alt
import numpy as np

from playground.arrays import Floats
from playground_ui.runtime import theme
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.widgets import palette

MIN_SHADE = 0.1
"""The ramp position of the smallest non-zero value, which keeps it distinct from zero."""


class ColourScale(NamedTuple):
    """The range of values that the ramps cover.

    It is independent of the smoother, so that a change of colour means a change of value.
    """

    low: float
    """0 for a linear scale; any other value makes the scale logarithmic."""
    high: float

    @classmethod
    def from_data(cls, data: HeatmapData) -> Self:
        """Return the scale for `data`. A log probability scale resolves 0.1 counts in any row."""
        window, is_log = data.window, data.view.scale == "log"
        if data.quantity in ("counts", "reconstituted"):
            max_count, log_minimum = (
                int(window.counts.max()),
                1 if data.quantity == "counts" else 0.01,
            )
            log_maximum = 10 ** math.ceil(math.log10(max(max_count, 2)))
            return cls(log_minimum, log_maximum) if is_log else cls(0, max(max_count, 1))
        if is_log:
            max_total = max(1_000, len(data.model.vocabulary), window.totals.max())
            return cls(10.0 ** -math.ceil(math.log10(10 * max_total)), 1)
        unsmoothed = window.counts.max(axis=1) / window.totals.clip(1)
        max_probability = unsmoothed.max() if data.has_counts else data.displayed_values.cells.max()
        return cls(0, math.ceil(10 * max_probability) / 10 or 1)

    def normalize_values(self, values: Floats) -> Floats:
        """Map `values` to the range 0 to 1, clipping those outside the scale."""
        values = values.clip(self.low, self.high)
        if self.low:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return values / self.high


def compute_shades(data: HeatmapData) -> Floats:
    """Return each cell's shade: in (0, 1] if seen, in [-1, 0) if unseen, and 0 for a value of 0."""
    values = data.displayed_values.cells
    intensities = MIN_SHADE + (1 - MIN_SHADE) * ColourScale.from_data(data).normalize_values(values)
    return np.where(data.window.counts > 0, intensities, -intensities) * (values > 0)


def get_colour_ramp(is_seen: bool) -> list[str]:
    """Return the seen or unseen ramp, from the background colour up. Both darken equally."""
    if is_seen:
        return [palette.get_role_colour("paper"), *palette.get_sequential_ramp()[1:]]
    light = ["#f7d9a8", "#e8a545", "#b86a0c", "#6b3800"]
    dark = ["#503510", "#9a6412", "#e0a341", "#fff0d2"]
    return [palette.get_role_colour("paper"), *(dark if theme.is_dark() else light)]


def build_shade_scale() -> alt.Scale:
    """Build the scale that maps the results of `compute_shades` to colours."""
    colours = [*get_colour_ramp(is_seen=False)[:0:-1], *get_colour_ramp(is_seen=True)]
    domain = np.linspace(-1, 1, len(colours)).tolist()
    return alt.Scale(domain=domain, range=colours, interpolate="rgb")


def get_mass_colours() -> list[str]:
    """Return the colours of the mass fields of `WindowValues`, in field order."""
    seen_ramp, unseen_ramp = get_colour_ramp(is_seen=True), get_colour_ramp(is_seen=False)
    return [seen_ramp[2 if theme.is_dark() else 3], seen_ramp[1], unseen_ramp[1], unseen_ramp[2]]
