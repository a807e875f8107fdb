"""Titles, preferred directions, descriptions and caveats of the metrics."""

from collections.abc import Collection, Iterable
from typing import Any, Literal

import streamlit as st

from playground.metrics.definitions import METRICS
from playground.metrics.real_text import HELD_OUT_METRICS, RealText
from playground_ui import t
from playground_ui.runtime import assets
from playground_ui.widgets import markup
from playground_ui.widgets.markup import Markup

DIRECTION_ARROWS = {"higher": "↑", "lower": "↓", None: ""}
TITLE_STYLE: dict[str, Any] = {"titleFontSize": 12, "titleLineHeight": 16}
"""Options for an axis whose title comes from `build_axis_title`."""
REAL_TEXT_SHAPE = "M0-1.3 1.3 0 0 1.3-1.3 0ZM0-.45-.45 0 0 .45.45 0Z"

_CARD_TEMPLATE = Markup(
    "<section><h4>{}<small>{} {}</small></h4><p>{}</p><p><b>{}</b> {}</p></section>"
)


def get_metric_title(name: str) -> str:
    """Return the localized title of the metric `name`."""
    return t(f"metrics.{name}.name")


def build_axis_title(name: str, with_direction: bool = True) -> list[str]:
    """Return two lines: the metric's title with its preferred direction, and what it counts."""
    first_line = (
        f"{get_metric_title(name)}  ·  {describe_direction(METRICS[name].preferred_direction)}"
        if with_direction
        else get_metric_title(name)
    )
    return [first_line, t(f"metrics.{name}.counts")]


def get_scale_type(name: str) -> Literal["log", "linear"]:
    """Return the Vega-Lite scale type for an axis of the metric `name`."""
    return "log" if name == "perplexity" else "linear"


def describe_direction(direction: str | None) -> str:
    """Return the localized phrase for the preferred `direction`: "higher", "lower" or None."""
    return t(f"metrics.better.{direction or 'neither'}")


def describe_real_text(real_text: RealText, sample_count: int, metrics: Collection[str]) -> str:
    """Describe how `real_text` was measured and how it differs from a run of `sample_count`."""
    if not real_text.held_out_count:
        sentences = [t("metrics.real.repeated")]
    else:
        sentences = [t("metrics.real.drawn", count=real_text.sentence_count)]
        if held_out_titles := [
            get_metric_title(name) for name in metrics if name in HELD_OUT_METRICS
        ]:
            names = ", ".join(held_out_titles)
            sentences.append(
                t("metrics.real.held_out", metrics=names, held_out=real_text.held_out_count)
            )
    if real_text.sentence_count < sample_count:
        sentences.append(t("metrics.real.fewer", count=real_text.sentence_count))
    if not real_text.has_prompt_prefix:
        sentences.append(t("metrics.real.any_start"))
    return " ".join(sentences)


def render_metric_guide(names: Iterable[str]) -> None:
    """Render a card with the direction, description and caveat of each metric in `names`."""
    cards = (
        _CARD_TEMPLATE.format(
            get_metric_title(name),
            DIRECTION_ARROWS[METRICS[name].preferred_direction],
            describe_direction(METRICS[name].preferred_direction),
            t(f"metrics.{name}.about"),
            t("metrics.beware"),
            t(f"metrics.{name}.caveat"),
        )
        for name in names
    )
    st.html(assets.build_style_element("widgets/metric_guide.css"))
    markup.render_html(Markup('<div class="pg-guide">{}</div>').format(markup.join_html(cards)))
