"""The beam tree's chart. The layout supplies all coordinates, so one data unit is one pixel."""

from typing import Any

import altair as alt

from playground_ui.locale.language import t
from playground_ui.views.beam.layout import NUMBER_FONT_SIZE, TOKEN_FONT_SIZE, TOOLTIP_FIELDS
from playground_ui.widgets import markup, palette, plot

_DASH = [4, 3]
_ARIA_HIDDEN: dict[str, Any] = {"aria": False}
"""Hides a mark from screen readers, which read the page's tables instead."""
_PIXEL_SCALE = alt.Scale(domain=[0, 1], range=[0, 1], nice=False)


def format_legend(colour: str, greedy_colour: str, is_start_aligned: bool) -> markup.Markup:
    """Format the legend, whose class also tells the stylesheet which end of a wide tree to show."""
    markers = {"winning": "★", "kept": "", "finished": "✓", "pruned": "abc", "greedy": ""}
    item_template = markup.Markup('<li><span class="{}" aria-hidden="true">{}</span>{}</li>')
    items = (
        item_template.format(style, marker, t(f"beam.legend.{style}"))
        for style, marker in markers.items()
    )
    template = markup.Markup('<ul class="pg-beam-legend {}" style="--beam:{};--greedy:{}">{}</ul>')
    return template.format(
        "from-start" if is_start_aligned else "", colour, greedy_colour, markup.join_html(items)
    )


def build_tree_chart(colour: str, greedy_colour: str) -> Any:
    """Build the chart that draws the tables of a `TreeLayout`."""
    layers = (
        *_build_heading_layers(),
        *_build_edge_layers(colour, greedy_colour),
        *_build_box_layers(colour, greedy_colour),
        *_build_label_layers(),
    )
    padding = dict.fromkeys(("left", "top", "right", "bottom"), 0)
    chart = alt.layer(
        *layers, _build_tooltip_layer(), padding=padding, autosize=alt.AutoSizeParams(type="none")
    )
    return chart.properties(background="transparent").configure_view(stroke=None)


def _build_heading_layers() -> list[alt.Chart]:
    steps = plot.create_base_chart("steps")
    band = steps.transform_filter("datum.current").mark_rect(
        color=palette.get_role_colour("faint"), opacity=0.3, cornerRadius=6, **_ARIA_HIDDEN
    )
    numbers = steps.mark_text(
        align="left", fontSize=11, color=palette.get_role_colour("muted"), **_ARIA_HIDDEN
    )
    return [
        band.encode(_encode_x("left"), x2="right:Q", y=_encode_y("bottom"), y2=alt.value(0)),
        numbers.encode(_encode_x("x"), y=alt.value(10), text="label:N"),
    ]


def _build_edge_layers(colour: str, greedy_colour: str) -> list[alt.Chart]:
    styles: dict[str, dict[str, Any]] = {
        "pruned": {"color": palette.get_role_colour("faint"), "strokeWidth": 1},
        "kept": {"color": colour, "strokeWidth": 1.3, "opacity": 0.6},
        "finished": {"color": palette.get_role_colour("ink"), "strokeWidth": 1.3},
        "winning": {"color": colour, "strokeWidth": 5, "opacity": 0.6},
        "greedy": {"color": greedy_colour, "strokeWidth": 2, "strokeDash": _DASH},
    }
    line_options: dict[str, Any] = {"interpolate": "basis", "invalid": "break-paths-filter-domains"}
    return [
        _filter_table("branches", style_name)
        .mark_line(**_ARIA_HIDDEN, **line_options, **style)
        .encode(_encode_x("x"), _encode_y("y"), order="order:Q")
        for style_name, style in styles.items()
    ]


def _build_box_layers(colour: str, greedy_colour: str) -> list[alt.Chart]:
    styles: dict[str, dict[str, Any]] = {
        "root": {"fillOpacity": 0, "stroke": palette.get_role_colour("muted")},
        "kept": {"fillOpacity": 0.13, "stroke": colour, "strokeOpacity": 0.45},
        "finished": {
            "fillOpacity": 0,
            "stroke": palette.get_role_colour("ink"),
            "strokeWidth": 1.6,
        },
        "winning": {},
        "greedy": {"fillOpacity": 0, "stroke": greedy_colour, "strokeDash": _DASH},
    }
    return [
        _filter_table("boxes", style_name)
        .mark_rect(fill=colour, cornerRadius=6, **_ARIA_HIDDEN, **style)
        .encode(*_encode_corners())
        for style_name, style in styles.items()
    ]


def _build_tooltip_layer() -> alt.Chart:
    """Build a transparent rectangle over each extension, which shows its tooltip on hover."""
    tooltips = plot.build_tooltips(**{name: t(f"beam.{name}") for name in TOOLTIP_FIELDS})
    boxes = plot.create_base_chart("extensions")
    return boxes.mark_rect(fillOpacity=0, aria=False).encode(*_encode_corners(), tooltip=tooltips)


def _encode_corners() -> tuple[Any, ...]:
    return _encode_x("left"), alt.X2("right"), _encode_y("top"), alt.Y2("bottom")


def _build_label_layers() -> list[alt.Chart]:
    def encode_colour(default_role: palette.ColourRole) -> Any:
        return (
            alt.when(alt.datum.kind == "winning")
            .then(alt.value(palette.get_role_colour("paper")))
            .when(alt.datum.kind == "pruned")
            .then(alt.value(palette.get_role_colour("muted")))
            .otherwise(alt.value(palette.get_role_colour(default_role)))
        )

    text_style: dict[str, Any] = {
        "align": "left",
        "limit": alt.ExprRef("datum.right - datum.x"),
        **_ARIA_HIDDEN,
    }
    tokens = plot.create_base_chart("boxes").mark_text(fontSize=TOKEN_FONT_SIZE, **text_style)
    numbers = plot.create_base_chart("boxes").mark_text(fontSize=NUMBER_FONT_SIZE, **text_style)
    return [
        tokens.encode(
            _encode_x("x"), _encode_y("label_y"), text="label:N", color=encode_colour("ink")
        ),
        numbers.encode(
            _encode_x("x"), _encode_y("number_y"), text="number:N", color=encode_colour("muted")
        ),
    ]


def _filter_table(table: str, style_name: str) -> alt.Chart:
    return plot.create_base_chart(table).transform_filter(alt.datum.kind == style_name)


def _encode_x(field: str) -> alt.X:
    return alt.X(f"{field}:Q", scale=_PIXEL_SCALE, axis=None)


def _encode_y(field: str) -> alt.Y:
    return alt.Y(f"{field}:Q", scale=_PIXEL_SCALE, axis=None)
