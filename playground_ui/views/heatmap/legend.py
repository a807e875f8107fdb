"""The legend of the heatmap's shapes and colours, and its labels for screen readers."""

import math

import numpy as np

from playground.text import format_token
from playground_ui import t
from playground_ui.views.heatmap import colours
from playground_ui.views.heatmap.colours import MIN_SHADE, ColourScale
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.views.heatmap.datasets import format_context_label
from playground_ui.views.heatmap.descriptions import translate_cell_text
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup


def build_legend(data: HeatmapData) -> Markup:
    """Build the legend of the cell shapes, the colour ramps and the row mass bars."""
    cell_types = ("seen", "filled") if data.has_fills else ("seen",)
    names = {cell_type: translate_cell_text(data, cell_type) for cell_type in cell_types}
    names["zero"] = t("heatmap.key.zero")
    if not data.has_full_vocabulary:
        names["outside"] = t("heatmap.key.outside")
    swatch = Markup('<span><i class="hm-swatch {}"></i>{}</span>')
    shapes = [swatch.format(css_class, label) for css_class, label in names.items()]
    ramps = [
        _build_gradient(colours.get_colour_ramp(cell_type == "seen")) for cell_type in cell_types
    ]
    ticks = [
        Markup("<span>{}</span>").format(tick)
        for tick in _format_ticks(ColourScale.from_data(data))
    ]
    style = Markup("--seen:{};--seen-outside:{};--filled-outside:{};--filled:{}")
    return Markup(
        '<div class="hm-key" style="{}"><div class="hm-shapes">{}</div>'
        '<div class="hm-ramps">{}<div class="hm-ticks">{}</div></div></div>'
    ).format(
        style.format(*colours.get_mass_colours()), *map(markup.join_html, (shapes, ramps, ticks))
    )


def format_title(data: HeatmapData) -> str:
    """Return the figure's title: the page name and the displayed quantity."""
    return f"{t('frame.pages.heatmap')}: {t(f'heatmap.values.{data.quantity}')}"


def format_legend_text(data: HeatmapData) -> str:
    """Return a one-line legend for a chart that is displayed outside the page."""
    shapes = [f"■ {translate_cell_text(data, 'seen')}", f"● {translate_cell_text(data, 'filled')}"]
    return " · ".join(
        [t(f"heatmap.values.{data.quantity}"), *(shapes if data.has_fills else shapes[:1])]
    )


def build_screen_reader_labels(data: HeatmapData) -> Markup:
    """Build the row and column labels as text, because a screen reader cannot read a canvas."""
    contexts = "; ".join(map(format_context_label, data.window.contexts))
    tokens = "; ".join(map(format_token, data.window.tokens))
    description = t("heatmap.labels", contexts=contexts, tokens=tokens)
    return Markup('<p class="pg-spoken">{}</p>').format(description)


def _build_gradient(ramp: list[str]) -> Markup:
    offsets = (np.linspace(0, 1, len(ramp)) - MIN_SHADE) / (1 - MIN_SHADE)
    stops = ",".join(f"{colour} {offset:.1%}" for colour, offset in zip(ramp, offsets, strict=True))
    return Markup(
        '<div class="hm-ramp" style="background:linear-gradient(90deg,{})"></div>'
    ).format(stops)


def _format_ticks(scale: ColourScale) -> list[str]:
    """Return evenly spaced tick labels. A log scale has one per power of ten, some blank."""
    if not scale.low:
        return ["0", f"{scale.high / 2:,g}", f"{scale.high:,g}"]
    powers = range(round(math.log10(scale.low)), round(math.log10(scale.high)) + 1)
    step = math.ceil(len(powers) / 5)
    labels = [
        ""
        if (powers[-1] - power) % step
        else formats.format_number(10.0**power, 1).removeprefix("1 × ")
        for power in powers
    ]
    return [f"≤ {labels[0]}" if labels[0] and scale.low < 1 else labels[0], *labels[1:]]
