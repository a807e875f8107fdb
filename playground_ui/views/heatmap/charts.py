"""The heatmap's chart specification. Its data comes from `datasets`.

The chart is redrawn while a knob is dragged. The browser skips unchanged tables, so labels and
tooltips have separate tables.
"""

from typing import Any, NamedTuple

import altair as alt

from playground.ngram.window import WindowValues
from playground_ui import t
from playground_ui.views.heatmap import colours
from playground_ui.widgets import palette, plot

MASS_FIELD_NAMES = WindowValues._fields[1:]
MAX_SVG_CELL_COUNT = 600
"""Above this number of cells, a canvas renders faster than SVG."""
CORNER_DOT_SIZE = 7
"""The size in pixels of a filled cell's disc where the cell also holds a number."""


class Geometry(NamedTuple):
    """All the parameters of the chart's specification. Lengths are in pixels."""

    row_count: int
    column_count: int
    is_tabular: bool
    """Whether filled cells hold numbers."""
    max_token_width: int
    """The widest token label at the largest font size.

    Labels are horizontal if this one fits a column at the smallest font size.
    """
    totals_width: int
    """0 if the rows' totals are not shown."""


def build_heatmap(geometry: Geometry) -> alt.LayerChart:
    """Build the chart: cells, axis labels, and a bar per row that divides up its mass."""

    def build_scale(length: int, **options: Any) -> alt.Scale:
        return alt.Scale(domain=[-0.5, length - 0.5], nice=False, zero=False, **options)

    x = alt.X("column:Q", scale=build_scale(geometry.column_count), axis=None)
    y = alt.Y("row:Q", scale=build_scale(geometry.row_count, reverse=True), axis=None)
    cells = (
        _build_hit_targets(),
        _build_seen_cells(),
        _build_filled_cells(geometry.is_tabular),
        _build_value_labels(),
        _build_selection_outline(),
    )
    sizes = {
        "across": f"width / {geometry.column_count}",
        "down": f"height / {geometry.row_count}",
        "room": "min(across, down)",
        "bar": "containerSize()[0] < 500 ? 30 : 55",
        "bar_left": f"width + 10 + {geometry.totals_width}",
    }
    layers = alt.layer(
        *_build_grid_lines(),
        *(layer.encode(x, y) for layer in cells),
        _build_context_labels().encode(y),
        _build_token_labels(geometry.max_token_width).encode(x),
        *(_build_total_labels(y) if geometry.totals_width else ()),
        _build_mass_bars().encode(y),
        _build_annotation(t("heatmap.axes"), "0", "height + 11", "left").transform_filter(
            "width > 220"
        ),
        _build_annotation(t("heatmap.row_mass"), "bar_left + bar", "height + 11", "right"),
    )
    renderer = (
        "canvas" if geometry.row_count * geometry.column_count > MAX_SVG_CELL_COUNT else "svg"
    )
    return (
        layers.add_params(*(alt.param(name, expr=size) for name, size in sizes.items()))
        .configure_mark(invalid=None)
        .properties(
            autosize=alt.AutoSizeParams(type="fit", contains="padding"),
            padding={"top": 2, "bottom": 2},
            usermeta={"embedOptions": {"renderer": renderer}},
        )
    )


def _build_hit_targets() -> alt.Chart:
    """Build an invisible rectangle per cell, which receives its clicks and hovers."""
    return _build_rectangles(
        "targets", 0, opacity=0, tooltip=alt.expr("datum.note"), cursor="pointer"
    )


def _build_grid_lines() -> list[alt.Chart]:
    """Build a line after each row and each column, and one before the first of each."""

    def build_rules(table: alt.Chart, **expressions: str) -> alt.Chart:
        style: dict[str, Any] = {
            "color": palette.get_role_colour("faint"),
            "strokeWidth": 0.5,
            "aria": False,
        }
        encodings: dict[str, Any] = {
            channel: alt.value(alt.expr(expression)) for channel, expression in expressions.items()
        }
        return table.mark_rule(**style).encode(**encodings)

    return [
        build_rules(_build_single_row_chart(), x="0", x2="width", y="0"),
        build_rules(
            plot.create_base_chart("contexts"), x="0", x2="width", y="down * (datum.row + 1)"
        ),
        build_rules(_build_single_row_chart(), y="0", y2="height", x="0"),
        build_rules(
            plot.create_base_chart("tokens"), y="0", y2="height", x="across * (datum.column + 1)"
        ),
    ]


def _build_seen_cells() -> alt.Chart:
    return _encode_shade(_build_rectangles("cells", -1).transform_filter("datum.shade > 0"))


def _build_filled_cells(is_in_corner: bool) -> alt.Chart:
    """Build a disc per unseen cell: fixed in a corner, or growing steeply with its shade."""
    style: dict[str, Any] = {"size": alt.expr("pow(1.5 + room * 0.8 * pow(-datum.shade, 3), 2)")}
    if is_in_corner:
        offsets = {
            "xOffset": f"across / 2 - {CORNER_DOT_SIZE}",
            "yOffset": f"{CORNER_DOT_SIZE} - down / 2",
        }
        style = {"size": CORNER_DOT_SIZE**2} | {
            name: alt.expr(expression) for name, expression in offsets.items()
        }
    filled = plot.create_base_chart("cells").transform_filter("datum.shade < 0")
    return _encode_shade(filled.mark_circle(opacity=1, aria=False, **style))


def _encode_shade(cells: alt.Chart) -> alt.Chart:
    fill = alt.Fill("shade:Q", scale=colours.build_shade_scale(), legend=None)
    return cells.encode(fill)


def _build_selection_outline() -> alt.Chart:
    return _build_rectangles(
        "selected", 2, filled=False, stroke=palette.get_role_colour("ink"), strokeWidth=2
    )


def _build_rectangles(name: str, size_offset: int, **style: Any) -> alt.Chart:
    width, height = (alt.expr(f"{side} + {size_offset}") for side in ("across", "down"))
    return plot.create_base_chart(name).mark_rect(width=width, height=height, aria=False, **style)


def _build_value_labels() -> alt.Chart:
    numbers = plot.create_base_chart("numbers").mark_text(
        baseline="middle",
        fontSize=alt.expr("clamp(min(down - 2, 1.9 * (across - 3) / datum.longest), 9, 13)"),
        color=alt.expr("datum.ink"),
        aria=False,
    )
    return numbers.encode(text="label:N")


def _build_context_labels() -> alt.Chart:
    limit = plot.build_conditional_expression("containerSize()[0] < 500", 110, 220)
    labels = plot.create_base_chart("contexts").mark_text(
        align="right", limit=limit, **_build_label_style("down - 1")
    )
    return labels.encode(x=alt.value(-6), text="label:N")


def _build_token_labels(max_token_width: int) -> alt.Chart:
    """Build the column labels. Punctuation is never rotated, as rotated marks all look alike."""
    is_horizontal = f"(datum.is_mark || across >= 0.72 * max({max_token_width}, datum.width))"
    fitted_font_size = f"13 * across / max({max_token_width}, datum.width)"
    labels = plot.create_base_chart("tokens").mark_text(
        align=plot.build_conditional_expression(is_horizontal, "center", "left"),
        angle=alt.expr(f"{is_horizontal} ? 0 : across < 15 ? 285 : 300"),
        dy=plot.build_conditional_expression(is_horizontal, -4, 0),
        limit=80,
        **_build_label_style(
            f"datum.is_mark ? 13 : {is_horizontal} ? {fitted_font_size} : across - 1"
        ),
    )
    return labels.encode(y=alt.value(-6), text="label:N")


def _build_total_labels(y: alt.Y) -> list[alt.Chart]:
    style = _build_label_style("down - 1")
    style["color"] = palette.get_role_colour("muted")
    totals = plot.create_base_chart("contexts").mark_text(
        x=alt.expr("bar_left - 7"), align="right", **style
    )
    heading = _build_annotation(t("heatmap.total"), "bar_left - 7", "-10", "right")
    return [totals.encode(y, text="total:N"), heading]


def _build_mass_bars() -> alt.Chart:
    scale = alt.Scale(domain=list(range(len(MASS_FIELD_NAMES))), range=colours.get_mass_colours())
    bars = plot.create_base_chart("masses").mark_rect(
        x=alt.expr("bar_left + bar * datum.start"),
        x2=alt.expr("bar_left + bar * datum.stop"),
        height=alt.expr("min(down - 4, 12)"),
        tooltip=alt.expr("datum.note"),
        aria=False,
    )
    return bars.encode(alt.Color("part:N", scale=scale, legend=None))


def _build_annotation(text: str, x: str, y: str, align: Any) -> alt.Chart:
    style: dict[str, Any] = {
        "fontSize": 11,
        "color": palette.get_role_colour("muted"),
        "baseline": "middle",
    }
    return _build_single_row_chart().mark_text(
        text=text, x=alt.expr(x), y=alt.expr(y), align=align, **style
    )


def _build_single_row_chart() -> alt.Chart:
    """Return a base chart with exactly one data row, for a mark that needs no data."""
    return plot.create_base_chart("contexts").transform_filter("datum.row == 0")


def _build_label_style(size_expression: str) -> dict[str, Any]:
    return {
        "baseline": "middle",
        "fontSize": alt.expr(f"clamp(floor({size_expression}), 10, 13)"),
        "fontWeight": plot.build_conditional_expression("datum.selected", 700, 400),
        "color": plot.build_conditional_expression(
            "datum.selected", palette.get_role_colour("accent"), palette.get_role_colour("ink")
        ),
        "aria": False,
    }
