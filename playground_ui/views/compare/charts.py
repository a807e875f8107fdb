"""The Compare page's charts: a scatter plot of quality against diversity, and bar charts.

Labels, colours and shapes are in the data, so editing a strategy does not rebuild the charts.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from playground.metrics.definitions import METRICS, Estimate
from playground_ui import t
from playground_ui.views.compare.data import DIVERSITY_METRIC, Comparison, ModelResults
from playground_ui.widgets import estimates, metric_guide, palette, plot
from playground_ui.widgets.label_layout import (
    MAX_LABEL_WIDTH,
    compute_label_offsets,
    elide_common_prefixes,
    estimate_label_width,
    wrap_label,
)

SCATTER_HEIGHT = 460
_PLOT_HEIGHT = SCATTER_HEIGHT - 110
"""The minimum height of the plot area in pixels, after the axes and a title."""
_SYMLOG_CONSTANT = 0.02
_LINE_HEIGHT, _BAR_PITCH, _BAR_CHART_PADDING = 13, 18, 70
"""In pixels: a line of a bar's label, a bar with its gap, and the title with the axis."""
_MAX_LINE_LENGTH = 30
"""The number of Latin characters that fit above the narrowest bar."""

_LOG_TICKS = [0, 0.01, 0.03, 0.1, 0.3, 1]

_COLOUR_ENCODING = alt.Color("colour:N", scale=None)


def build_scatter_data(comparison: Comparison, results: ModelResults) -> dict[str, pd.DataFrame]:
    """Return the points of `results` with label offsets, and the extent of all models' points."""
    quality_metric = comparison.plan.quality_metric

    def build_points(model_results: ModelResults | None) -> pd.DataFrame:
        y_rows = _build_metric_rows(comparison, quality_metric, model_results).add_suffix("_up")
        return _build_metric_rows(comparison, DIVERSITY_METRIC, model_results).join(y_rows)

    points = build_points(results)
    all_points = build_points(None) if len(comparison.models) > 1 else points
    points = points.dropna(subset=["value", "value_up"])
    bottom, top = _compute_y_domain(all_points, quality_metric)
    right = max(math.ceil(np.nan_to_num(all_points["high"].max()) * 10), 1) / 10
    scale_y = np.log if metric_guide.get_scale_type(quality_metric) == "log" else np.asarray

    def scale_x(values: Any) -> Any:
        return (
            np.log1p(values / _SYMLOG_CONSTANT)
            if _needs_log_diversity_axis(quality_metric)
            else values
        )

    ys, *whiskers = (
        (scale_y(top) - scale_y(points[column].fillna(points["value_up"])))
        / (scale_y(top) - scale_y(bottom))
        for column in ("value_up", "high_up", "low_up")
    )
    names = elide_common_prefixes(points["name"].tolist())
    dx, dy = compute_label_offsets(
        scale_x(points["value"].to_numpy()) / scale_x(right),
        _PLOT_HEIGHT * np.asarray(ys),
        _PLOT_HEIGHT * np.array(whiskers),
        np.array(list(map(estimate_label_width, names))),
        _PLOT_HEIGHT,
    )
    corners = pd.DataFrame({"value": [0, right], "value_up": [bottom, top]}, dtype=float)
    return {"rows": points.assign(label=names, dx=dx, dy=dy), "extent": corners}


def build_scatter_chart(quality_metric: str, title: str) -> alt.LayerChart:
    """Build the scatter plot of `quality_metric` against diversity, with intervals and labels."""
    is_log_x = _needs_log_diversity_axis(quality_metric)
    ticks: dict[str, Any] = {"values": _LOG_TICKS} if is_log_x else {"tickCount": 5}
    scale: dict[str, Any] = {"type": "symlog", "constant": _SYMLOG_CONSTANT} if is_log_x else {}
    x = alt.X("value:Q", title=t("compare.chart.x_log" if is_log_x else "compare.chart.x"))
    x = x.scale(nice=False, range=[8, alt.ExprRef("width - 12")], **scale)
    x = x.axis(
        format="~g", labelFlush=False, labelOverlap=True, **ticks, **metric_guide.TITLE_STYLE
    )
    y = alt.Y("value_up:Q", title=metric_guide.build_axis_title(quality_metric))
    y = y.axis(tickCount=5, labelFlush=False, labelOverlap=True, **metric_guide.TITLE_STYLE).scale(
        type=metric_guide.get_scale_type(quality_metric),
        nice=False,
        zero=False,
        range=[alt.ExprRef("height - 8"), 8],
    )
    tooltip = _build_tooltips(shown=DIVERSITY_METRIC, shown_up=quality_metric)

    base = plot.create_base_chart().encode(x, y, _COLOUR_ENCODING)
    interval = base.mark_rule(opacity=0.7, strokeWidth=1.5, aria=False)
    dx, dy = alt.expr("datum.dx"), alt.expr("datum.dy")
    leader = base.transform_filter("datum.dy != 0 || abs(datum.dx) > 15").mark_rule(
        opacity=0.6,
        strokeDash=[2, 2],
        x2Offset=alt.expr("0.85 * datum.dx"),
        y2Offset=dy,
        aria=False,
    )
    point = base.mark_point(filled=True, size=130, opacity=0.85)
    alignment = plot.build_conditional_expression("datum.dx > 0", "left", "right")
    create_label = partial(
        base.mark_text,
        align=alignment,
        dx=dx,
        dy=dy,
        limit=MAX_LABEL_WIDTH,
        fontSize=12,
        fontWeight=600,
    )
    halo = create_label(
        stroke=palette.get_role_colour("paper"), strokeWidth=4, strokeJoin="round", aria=False
    )
    layers = [
        plot.create_base_chart("extent").mark_point(opacity=0, aria=False).encode(x, y),
        leader.encode(x2="value:Q", y2="value_up:Q"),
        interval.encode(x="low:Q", x2="high:Q"),
        interval.encode(y="low_up:Q", y2="high_up:Q"),
        halo.encode(text="label:N"),
        point.encode(shape=alt.Shape("shape:N", scale=None), tooltip=tooltip),
        create_label().encode(text="label:N", tooltip=tooltip),
    ]
    chart = alt.LayerChart(layer=layers)
    return chart.properties(title=alt.Title(title, fontSize=14, offset=6)) if title else chart


def build_bar_data(comparison: Comparison, metric: str) -> tuple[pd.DataFrame, int]:
    """Return the rows of the bar chart, with wrapped labels, and its height in pixels."""
    rows = _build_metric_rows(comparison, metric)
    lines = [wrap_label(label, _MAX_LINE_LENGTH) for label in rows["strategy"]]
    bottoms = np.cumsum([_LINE_HEIGHT * len(label_lines) + _BAR_PITCH for label_lines in lines])
    rows = rows.assign(
        label=list(map("\n".join, lines)),
        top=np.append([0], bottoms[:-1]),
        middle=bottoms - _BAR_PITCH + 5,
    )
    return rows, int(bottoms[-1]) + _BAR_CHART_PADDING


def build_bar_chart(metric: str, direction_name: str | None, height: int) -> alt.LayerChart:
    """Build the bar chart of `metric`, with intervals and a diamond at each exact value."""
    ink, paper, muted = (
        palette.get_role_colour("ink"),
        palette.get_role_colour("paper"),
        palette.get_role_colour("muted"),
    )
    lower_bound, upper_bound = METRICS[metric].bounds
    range_end = alt.ExprRef(f"width - {44 if upper_bound <= 1 else 50}")
    x = alt.X("value:Q", title=None).scale(nice=False, range=[0, range_end])
    x = x.axis(tickCount=2, format=",.4~r", grid=False, labelOverlap=True)
    y = alt.Y("middle:Q", axis=None).scale(domain=[height - _BAR_CHART_PADDING, 0], nice=False)

    base = plot.create_base_chart().encode(y, tooltip=_build_tooltips(shown=metric))
    bar = base.mark_bar(orient="horizontal", height=9, cornerRadiusEnd=2, opacity=0.85)
    exact = base.mark_point(shape="diamond", size=45, fill=paper, stroke=ink, strokeWidth=1.2)
    label = base.mark_text(
        align="left", baseline="top", x=0, fontSize=11.5, lineBreak="\n", lineHeight=_LINE_HEIGHT
    )
    layers = [
        # An invisible point: if all values were 0, the axis would be centred on 0.
        base.mark_point(opacity=0, aria=False).encode(
            x=alt.datum(-0.01 if lower_bound < 0 else 0.01)
        ),
        bar.encode(x, _COLOUR_ENCODING),
        base.mark_rule(color=ink, strokeWidth=1.3).encode(x="low:Q", x2="high:Q"),
        exact.encode(x="exact:Q", opacity=alt.value(1)),
        label.encode(alt.Y("top:Q", axis=None), text="label:N"),
        base.mark_text(align="right", x="width", fontSize=11.5, color=ink).encode(text="figure:N"),
    ]
    direction = metric_guide.describe_direction(direction_name)
    title = alt.Title(
        metric_guide.get_metric_title(metric),
        subtitle=direction,
        fontSize=14,
        subtitleColor=muted,
        offset=6,
    )
    return alt.LayerChart(layer=layers, title=title)


def _build_metric_rows(
    comparison: Comparison, metric: str, model_results: ModelResults | None = None
) -> pd.DataFrame:
    """Return a row of `metric` for real text, if it was measured, and one for each run."""

    def build_row(
        texts: Iterable[str], estimate: Estimate | None, exact: float = np.nan
    ) -> list[object]:
        numbers = np.array([*(estimate or [np.nan] * 3), exact])
        numbers[np.isinf(numbers)] = np.nan
        value_text, estimate_text = (
            estimates.format_value_and_interval(estimate, metric)[0],
            estimates.format_inline_estimate(estimate, metric),
        )
        return [*texts, value_text, estimate_text, *numbers]

    rows = [
        build_row(
            (
                row.full_label,
                row.label,
                palette.get_slot_colour(row.slot),
                palette.get_slot_shape(row.slot),
            ),
            row.result.estimates[metric],
            row.result.exact_values.get(metric, np.nan),
        )
        for row in comparison.iterate_rows(model_results)
    ]
    if real_text := comparison.real_text:
        name, style = (
            t("metrics.real.name"),
            (palette.get_role_colour("ink"), metric_guide.REAL_TEXT_SHAPE),
        )
        rows.insert(0, build_row((name, name, *style), real_text.estimates[metric]))
    text_columns = ["strategy", "name", "colour", "shape", "figure", "shown"]
    return pd.DataFrame(rows, columns=[*text_columns, "value", "low", "high", "exact"])


def _compute_y_domain(points: pd.DataFrame, metric: str) -> tuple[float, float]:
    """Return the y domain: the full range for a fraction, else the range of the intervals."""
    lower_bound, upper_bound = METRICS[metric].bounds
    values = points[["low_up", "value_up", "high_up"]].stack().dropna().to_numpy()
    if upper_bound == 1 or not len(values):
        return lower_bound, lower_bound + 1
    return max(values.min() * 0.9, lower_bound), values.max() * 1.05 or 1


def _needs_log_diversity_axis(quality_metric: str) -> bool:
    """Return True for naturalness, whose best strategies cluster at low diversity."""
    return quality_metric == "naturalness"


def _build_tooltips(**metrics_by_field: str) -> list[alt.Tooltip]:
    titles = {
        field: metric_guide.get_metric_title(name) for field, name in metrics_by_field.items()
    }
    return plot.build_tooltips(strategy=t("compare.table.strategy"), **titles)
