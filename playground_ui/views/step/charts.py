"""The Step page's charts and their data: ranked candidates, and values along the sentence.

Everything that a slider changes is in the data, so the browser updates a chart in place.
"""

import math
from collections.abc import Callable
from typing import Any, Literal

import altair as alt

from playground.decoding import Beam, Strategy
from playground.decoding.traces.decision import Decision
from playground.decoding.traces.summary import SummaryRow
from playground.decoding.traces.trace import DrawRecord, Trace
from playground.text import format_token
from playground_ui import t
from playground_ui.figure.model import Columns
from playground_ui.views.step.text import format_precise_percent, format_short_percent
from playground_ui.widgets import formats, palette, plot

Density = Literal["panel", "column"]
"""A "panel" row shows two probabilities, and a funnel's "column" row shows one."""
Scale = Literal["linear", "sqrt"]

_ROW_HEIGHT, _AXIS_HEIGHT = 17, 15
_BAR_START_EXPRESSIONS: dict[Density, str] = {
    "panel": "clamp(0.3 * width, 92, 150)",
    "column": "(width > 345 ? 130 : 84)",
}
"""Vega expressions for the x coordinate at which the bars start, in pixels."""
_TICKS = {"linear": [0, 0.5, 1], "sqrt": [0, 0.1, 0.5, 1]}
_SELECTED_MARKER, _FORCED_MARKER, _APPENDED_MARKER = "►", "✎", "▷"
_TOOLTIP_FIELDS = ("name", "rank", "given", "left")

_LINE_SERIES: dict[str, dict[str, Callable[[DrawRecord], float | None]]] = {
    "entropy": {
        "after": lambda draw_record: draw_record.output_entropy,
        "before": lambda draw_record: draw_record.input_entropy,
    },
    "survivors": {"survivors": lambda draw_record: draw_record.survivor_count or None},
    "Mirostat": {
        "threshold": lambda draw_record: draw_record.feedback_state,
        "surprise": lambda draw_record: draw_record.surprisal,
    },
    "AdaptiveP": {"average": lambda draw_record: draw_record.feedback_state},
}
"""Each chart's series, the first drawn solid. A chart named after a stage requires that stage."""


def build_candidate_chart(
    colour_slot: int, row_count: int, density: Density, scale: Scale
) -> plot.Layers:
    """Build the bar chart: pale input and solid output probabilities, on a 0 to 100% axis."""
    colour, text_colour, muted_colour = (
        palette.get_slot_colour(colour_slot),
        palette.get_role_colour("ink"),
        palette.get_role_colour("muted"),
    )
    left, right = _BAR_START_EXPRESSIONS[density], f"width - {88 if density == 'panel' else 52}"
    x_scale = alt.Scale(type=scale, domain=[0, 1], range=[alt.expr(left), alt.expr(right)])
    y_scale = alt.Scale(
        domain=[-0.5, row_count - 0.5], range=[0, row_count * _ROW_HEIGHT], nice=False
    )
    base = plot.create_base_chart().encode(y=alt.Y("index:Q", scale=y_scale, axis=None))
    start, end, axis = alt.value(alt.expr(left)), alt.value("width"), _build_percent_axis(scale)

    def encode_x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=x_scale, axis=axis)

    def build_bar_layer(field: str, **style: Any) -> alt.Chart:
        return base.mark_rect(aria=False, **style).encode(x=encode_x(field), x2=start)

    def build_text_layer(field: str, x: Any, **style: Any) -> alt.Chart:
        default_style = {
            "color": plot.build_conditional_expression("datum.kept", text_colour, muted_colour),
            "fontSize": 11,
            "align": "right",
        }
        return base.mark_text(aria=False, **default_style | style).encode(x=x, text=f"{field}:N")

    labels = build_text_layer(
        "label",
        start,
        dx=-5,
        limit=alt.expr(f"{left} - 6"),
        fontSize=plot.build_conditional_expression("datum.token", 12, 11),
        fontWeight=plot.build_conditional_expression("datum.picked", 700, 400),
        fontStyle=plot.build_conditional_expression("datum.token", "normal", "italic"),
        opacity=plot.build_conditional_expression("datum.alive", 1, 0.4),
    )
    cutoff_rule = base.mark_rule(
        color=text_colour, strokeDash=[4, 3], yOffset=-_ROW_HEIGHT / 2, aria=False
    )
    # Striped rows are easier to follow across the funnel's columns.
    stripe_opacity = 0 if density == "panel" else 0.04
    row_opacity = alt.expr(f"datum.picked ? 0.14 : datum.index % 2 * {stripe_opacity}")
    hit_target = base.mark_rect(
        height=_ROW_HEIGHT, color=colour, opacity=row_opacity, cursor="pointer"
    )
    tooltip = plot.build_tooltips(**{field: t(f"step.tips.{field}") for field in _TOOLTIP_FIELDS})
    hit_target = hit_target.encode(
        x=alt.value(0), x2=end, tooltip=tooltip, description="description:N"
    )
    return alt.layer(
        build_bar_layer(
            "before",
            height=13,
            color=plot.build_conditional_expression("datum.kept", colour, muted_colour),
            opacity=0.3,
        ),
        build_bar_layer("after", height=7, color=colour),
        labels,
        build_text_layer("note", encode_x("longer"), dx=3, align="left", color=muted_colour),
        build_text_layer("value", end, dx=-2),
        cutoff_rule.transform_filter("datum.cut").encode(x=alt.value(0), x2=end),
        hit_target,
        autosize=alt.AutoSizeParams(type="none"),
        padding={"left": 0, "right": 0, "top": 0, "bottom": 0},
        background="transparent",
    )


def compute_chart_height(row_count: int) -> int:
    """Return the height in pixels of a candidate chart with `row_count` rows."""
    return row_count * _ROW_HEIGHT + _AXIS_HEIGHT


def build_candidate_rows(decision: Decision, column: int | None = None) -> Columns:
    """Build the candidate chart's data for the whole strategy, or for the stage in `column`.

    Column 0 is the model's distribution.
    """
    input_column, output_column = (
        (0, decision.last_column) if column is None else (max(column - 1, 0), column)
    )
    is_renormalized = input_column != output_column and decision.draw_record is not None
    markers = (
        {decision.token: _APPENDED_MARKER, decision.selected_token: _SELECTED_MARKER}
        if output_column == decision.last_column
        else {}
    )
    if markers and decision.is_forced and decision.token != decision.selected_token:
        markers[decision.token] = _FORCED_MARKER
    rows: list[dict[str, Any]] = []
    next_rank = 1
    for row in decision.rows:
        is_present, is_kept = row.counts[input_column] > 0, row.counts[output_column] > 0
        input_mass = row.masses[input_column]
        output_mass = row.masses[output_column] if is_renormalized else input_mass * is_kept
        rank = row.ranks[0] if row.token else None
        has_rank_gap = (
            rank is not None
            and rank > next_rank
            and not column
            and max(input_mass, output_mass) < 0.3
        )
        next_rank = (rank or next_rank) + row.counts[0]
        marker = markers.get(row.token, "") if row.token else ""
        name = _format_row_name(row, output_column if column and is_kept else input_column)
        value = (
            _format_probability_change(
                input_mass, output_mass, is_kept, column is None and is_renormalized
            )
            if is_present
            else ""
        )
        rows.append(
            {
                "index": len(rows),
                "position": decision.position,
                "token": row.token or "",
                "label": f"{marker} {name}".strip(),
                "note": t("step.rank", rank=rank) if has_rank_gap else "",
                "value": _format_shift_arrow(decision, row, input_column, output_column) + value,
                "description": f"{name} · {value or t('step.tips.removed')}",
                "name": name,
                "rank": formats.format_count(rank) if rank else formats.MISSING_VALUE,
                "given": format_precise_percent(input_mass)
                if is_present
                else t("step.tips.removed"),
                "left": format_precise_percent(output_mass) if is_kept else t("step.tips.removed"),
                "before": float(input_mass),
                "after": float(output_mass),
                "longer": float(max(input_mass, output_mass)),
                "alive": is_present,
                "kept": is_kept,
                "picked": marker in (_SELECTED_MARKER, _FORCED_MARKER),
                "cut": bool(rows)
                and is_present
                and rows[-1]["alive"]
                and is_kept != rows[-1]["kept"],
            }
        )
    return _transpose_rows(rows)


def list_line_charts(method: Strategy | Beam) -> list[str]:
    """Return the names of the line charts that apply to `method`."""
    if isinstance(method, Beam):
        return []
    names = "entropy", "survivors", type(method.feedback_stage).__name__
    return [name for name in names if name in _LINE_SERIES]


def build_line_chart(name: str, colour_slot: int) -> plot.Layers:
    """Build the line chart `name`, with a highlight at the current position."""
    titles = [t(f"step.along.lines.{line}") for line in _LINE_SERIES[name]]
    series_legend = alt.Legend(
        orient="top", title=None, offset=4, symbolType="stroke", symbolStrokeWidth=2
    )
    legend = series_legend if len(titles) > 1 else None
    colours = alt.Scale(
        domain=titles,
        range=[palette.get_slot_colour(colour_slot), palette.get_role_colour("muted")],
    )
    dashes = alt.Scale(domain=titles, range=[[1, 0], [4, 3]])
    label_expression = "slice(datum.value, indexof(datum.value, ' ') + 1)"
    axis = alt.Axis(
        labelExpr=label_expression, labelAngle=-45, labelLimit=60, labelOverlap=True, title=None
    )
    base = plot.create_base_chart().encode(
        alt.X("numbered:O", sort=alt.EncodingSortField("step", "min"), axis=axis)
    )
    scale = alt.Scale(type="log", domainMin=1) if name == "survivors" else alt.Scale()
    y_axis = alt.Axis(tickCount=4, grid=name != "survivors")
    values = base.encode(
        alt.Y("value:Q", scale=scale, title=None, axis=y_axis),
        alt.Color("line:N", scale=colours, legend=legend),
    )
    cursor = base.transform_filter("datum.now").mark_rule(
        color=palette.get_role_colour("faint"), strokeWidth=12, opacity=0.4, aria=False
    )
    tooltip_titles = {field: t(f"step.tips.{field}") for field in ("step", "name", "line")}
    tooltip = plot.build_tooltips(**tooltip_titles, shown=t(f"step.along.{name}.title"))
    return alt.layer(
        cursor,
        values.mark_line(aria=False).encode(alt.StrokeDash("line:N", scale=dashes, legend=legend)),
        values.mark_circle(size=45, opacity=1).encode(tooltip=tooltip, description="description:N"),
    )


def build_line_rows(sample_trace: Trace, current_position: int, name: str) -> Columns:
    """Build the data of the line chart `name`: one row per position and series."""
    rows = []
    tokens = [*map(format_token, sample_trace.tokens), formats.MISSING_VALUE]
    for step, (token, draw_record) in enumerate(zip(tokens, sample_trace.draws, strict=False), 1):
        position_fields = {"step": step, "name": token, "numbered": f"{step} {token}"}
        for series_name, get_value in _LINE_SERIES[name].items():
            title, value = t(f"step.along.lines.{series_name}"), get_value(draw_record)
            value_text = (
                formats.format_count(value)
                if isinstance(value, int)
                else formats.format_number(value)
            )
            point_fields = {"line": title, "value": None if value is None else float(value)}
            text_fields = {"shown": value_text, "description": f"{token} · {title}: {value_text}"}
            rows.append(
                position_fields | point_fields | text_fields | {"now": step == current_position + 1}
            )
    return _transpose_rows(rows)


def _transpose_rows(rows: list[dict[str, Any]]) -> Columns:
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def _build_percent_axis(scale: Scale) -> alt.Axis:
    """Build the percentage axis, inside the chart's height and without overlapping labels."""
    return alt.Axis(
        title=None,
        values=_TICKS[scale],
        labelExpr="datum.value ? format(datum.value, '.0%') : '0'",
        labelColor=palette.get_role_colour("muted"),
        labelFontSize=10,
        labelPadding=1,
        labelFlush=False,
        labelOverlap="parity",
        labelSeparation=3,
        offset=-_AXIS_HEIGHT + 1,
        grid=False,
        domain=True,
        ticks=True,
        tickSize=3,
        domainColor=palette.get_role_colour("faint"),
        tickColor=palette.get_role_colour("faint"),
    )


def _format_row_name(row: SummaryRow, column: int) -> str:
    """Return a token's label, or a group's label with its token count in `column`."""
    if row.token:
        return format_token(row.token)
    return t(f"step.groups.{row.group}", count=row.counts[column] or row.counts[0])


def _format_shift_arrow(
    decision: Decision, row: SummaryRow, input_column: int, output_column: int
) -> str:
    """Return an up or down arrow if a penalty between the two columns shifted the row's token."""
    for column, effect in enumerate(decision.effects[input_column:output_column], input_column):
        if effect.outcome == "shift" and row.token in effect.targets:
            return "↓ " if row.masses[column + 1] < row.masses[column] else "↑ "
    return ""


def _format_probability_change(
    input_mass: float, output_mass: float, is_kept: bool, has_both_values: bool
) -> str:
    """Format a row's probabilities. A mass that underflowed to 0 is not displayed as 0%."""
    input_text, output_text = (
        format_short_percent(mass or math.ulp(0)) for mass in (input_mass, output_mass)
    )
    if not is_kept:
        return f"{input_text} ✕"
    return f"{input_text} → {output_text}" if has_both_values else output_text
