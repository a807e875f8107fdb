"""The Trade-offs page's charts, and the tables that they read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, Self

import altair as alt
import numpy as np
import pandas as pd

from playground.experiments.dials import Decoder
from playground.experiments.export import flatten_estimates
from playground.experiments.pareto import compute_pareto_mask
from playground.experiments.ranking import Goal
from playground.experiments.sweeps import SweepPoint
from playground.metrics.definitions import METRICS, Estimates
from playground_ui import t
from playground_ui.runtime import theme
from playground_ui.views.tradeoffs import text
from playground_ui.widgets import estimates, formats, labels, metric_guide, palette, plot

PointChoice = Decoder | Literal["real"]

_TEXT_CONTRAST_THRESHOLDS = 0.66, 0.54
"""The fraction of the colour ramp above which a cell's text is inverted: (light, dark) theme."""


@dataclass(frozen=True)
class SelectablePoints:
    """The selectable points and the selected one. A chart row's `id` indexes `choices`."""

    choices: tuple[PointChoice, ...] = ()
    selected: PointChoice | None = None

    @classmethod
    def from_points(
        cls,
        points: Iterable[SweepPoint],
        requested_choice: PointChoice | None,
        default_point: SweepPoint,
        has_real_text: bool = False,
    ) -> Self:
        """Select `requested_choice` if it is among `points`, and otherwise `default_point`."""
        choices: list[PointChoice] = [*dict.fromkeys(point.method for point in points)]
        if has_real_text:
            choices.append("real")
        return cls(
            tuple(choices),
            requested_choice if requested_choice in choices else default_point.method,
        )

    def build_rows(
        self, measurements: Iterable[tuple[PointChoice, Estimates]], **metrics: str
    ) -> pd.DataFrame:
        """Return a row per measurement. `metrics` maps axes to metrics, as `y="naturalness"`."""
        ids = {choice: index for index, choice in enumerate(self.choices)}
        rows = pd.DataFrame(
            {
                "id": ids.get(choice, -1),
                "selected": choice == self.selected,
                "setting": format_choice_label(choice),
                **flatten_estimates({axis: values[name] for axis, name in metrics.items()}),
                **{
                    f"{axis}_text": estimates.format_inline_estimate(values[name], name)
                    for axis, name in metrics.items()
                },
            }
            for choice, values in measurements
        )
        return rows.replace([np.inf, -np.inf], np.nan)  # An axis cannot show infinity.


def format_choice_label(choice: PointChoice) -> str:
    """Return the stage chain of `choice`, or the label of real text."""
    return t("metrics.real.name") if isinstance(choice, str) else labels.format_stage_chain(choice)


def has_frontier(x: str, y: str) -> bool:
    """Return True if a Pareto frontier of the metrics `x` and `y` is meaningful.

    Both need a preferred direction. Likeness is excluded because it already includes diversity, so
    random text would be on its frontier.
    """
    return bool(
        METRICS[x].preferred_direction and METRICS[y].preferred_direction
    ) and "likeness" not in (x, y)


def build_curve_data(
    curves: dict[str, Sequence[SweepPoint]],
    x: str,
    y: str,
    selection: SelectablePoints = SelectablePoints(),
    *,
    real: Estimates | None = None,
    exact: Sequence[pd.DataFrame] = (),
    level: float | None = None,
    at_level: Sequence[Decoder] = (),
    is_zoomed: bool = False,
) -> dict[str, pd.DataFrame]:
    """Return the tables for `build_curves_chart`.

    If `level` is given, the points of `at_level` are emphasized, and otherwise the Pareto-optimal
    points are.
    """
    points = list(chain(*curves.values()))
    rows = selection.build_rows(((point.method, point.estimates) for point in points), x=x, y=y)
    names = [
        plot.escape_category(label) for label, curve_points in curves.items() for _ in curve_points
    ]
    rows = rows.assign(strategy=names, order=rows.index, sampled=True, edge=False, strong=True)
    if level is not None:
        rows["strong"] = [point.method in at_level for point in points]
    elif has_frontier(x, y):
        objectives = (
            rows[axis].map(Goal(name).compute_objective) for axis, name in (("x", x), ("y", y))
        )
        rows["strong"] = rows["edge"] = compute_pareto_mask(*objectives)
    lines = rows
    if exact:
        lines = pd.concat(
            table.assign(
                x=table[x], y=table[y], strategy=plot.escape_category(label), order=table.index
            )
            for label, table in zip(curves, exact, strict=True)
        ).reset_index(drop=True)
    if is_zoomed:
        start, stop = _compute_overlap_range(rows, level)
        rows, lines = (_mask_outside_range(frame, start, stop) for frame in (rows, lines))
    if real is not None:
        row = selection.build_rows([("real", real)], x=x, y=y)
        rows = pd.concat([rows, row.assign(sampled=False, strong=False, edge=False)])
    return {
        "rows": rows,
        "lines": lines[["x", "y", "strategy", "order"]],
        "level": pd.DataFrame({"x": [level]}, dtype=float),
    }


def build_curves_chart(
    x: str,
    y: str,
    slot_labels: tuple[tuple[int, str], ...],
    is_dimmed: bool,
    with_legend: bool = False,
) -> plot.Layers:
    """Build the chart of `y` against `x`. If `is_dimmed`, fade all but the emphasized points."""
    labels_by_slot, legend = dict(slot_labels), alt.Legend(orient="top") if with_legend else None
    axes = alt.X("x:Q", **_build_axis_options(x, y)), alt.Y("y:Q", **_build_axis_options(y, x))
    colour = plot.encode_strategy_colour(labels_by_slot, legend=legend)
    rows = (
        plot.create_base_chart()
        .transform_filter("isValid(datum.x) && isValid(datum.y)")
        .encode(*axes)
    )
    sampled, real = map(rows.transform_filter, ("datum.sampled", "!datum.sampled"))
    ink, diamond = palette.get_role_colour("ink"), metric_guide.REAL_TEXT_SHAPE

    def encode_emphasis(emphasized_value: float, default_value: float) -> Any:
        return (
            alt.when("datum.strong")
            .then(alt.value(emphasized_value))
            .otherwise(alt.value(default_value))
        )

    frontier = rows.transform_filter("datum.edge").mark_line(
        color=palette.get_role_colour("faint"),
        strokeWidth=16,
        opacity=0.55,
        strokeCap="round",
        strokeJoin="round",
    )
    level = plot.create_base_chart("level").mark_rule(color=ink, strokeDash=[5, 4]).encode(axes[0])
    lines = plot.create_base_chart("lines").mark_line(
        strokeWidth=1.8, opacity=0.4 if is_dimmed else 0.9
    )
    whiskers = sampled.mark_rule(strokeWidth=1.2).encode(
        colour, opacity=encode_emphasis(0.9, 0) if is_dimmed else alt.value(0.28)
    )
    points = sampled.mark_point(strokeWidth=1.5, opacity=1).encode(
        colour,
        plot.encode_strategy_shape(labels_by_slot, legend=legend),
        alt.Fill("strategy:N", scale=colour["scale"], legend=None),
        fillOpacity=encode_emphasis(1, 0),
        size=encode_emphasis(130 if is_dimmed else 75, 20 if is_dimmed else 38),
    )
    return alt.layer(
        frontier,
        level,
        lines.encode(*axes, colour, order="order:Q"),
        *_build_error_bars(whiskers),
        *_build_error_bars(real.mark_rule(color=ink, opacity=0.6)),
        points,
        real.mark_point(shape=diamond, size=190, color=ink, filled=True, opacity=1),
        real.mark_text(align="right", dx=-12, dy=-9, fontWeight=600).encode(text="setting:N"),
        *_build_selection_layers(rows, {"x_text": x, "y_text": y}),
    )


def build_knob_data(
    points: Sequence[SweepPoint],
    metric: str,
    selection: SelectablePoints,
    exact_tables: Sequence[pd.DataFrame],
) -> dict[str, pd.DataFrame]:
    """Return the tables for `build_knob_chart`. `exact_tables` has at most one exact curve."""
    exact_curve = pd.DataFrame({"x": [], "y": []}, dtype=float)
    if exact_tables and metric in exact_tables[0]:
        exact_curve = pd.DataFrame(
            {"x": exact_tables[0]["value"], "y": exact_tables[0][metric]}, dtype=float
        )
    rows = selection.build_rows(((point.method, point.estimates) for point in points), y=metric)
    rows["x"] = pd.Series([point.value for point in points], dtype=float)
    rows["exact"] = rows["x"].map(exact_curve.set_index("x")["y"])
    return {"rows": rows, "exact": exact_curve}


def build_knob_chart(
    metric: str, slot: int, knob_label: str, is_integer: bool, with_exact: bool
) -> plot.Layers:
    """Build the chart of `metric` against a knob: sampled intervals over any exact curve."""
    axis = alt.Axis(
        tickMinStep=1 if is_integer else alt.Undefined, tickCount=6, format="~g", titlePadding=6
    )
    x = alt.X(
        "x:Q", title=knob_label, scale=alt.Scale(zero=False, nice=False, padding=10), axis=axis
    )
    y = alt.Y("y:Q", **_build_axis_options(metric)).title(None)
    rows, colour = plot.create_base_chart().encode(x, y), palette.get_slot_colour(slot)
    exact_tooltip = alt.Tooltip("exact:Q", title=t("tradeoffs.exact_value"), format=".4f")
    subtitle, muted = t(f"metrics.{metric}.counts"), palette.get_role_colour("muted")
    title = alt.Title(
        metric_guide.get_metric_title(metric),
        subtitle=subtitle,
        anchor="start",
        fontSize=14,
        subtitleColor=muted,
    )
    return alt.layer(
        plot.create_base_chart("exact")
        .mark_line(color=colour, strokeWidth=6, opacity=0.3)
        .encode(x, y),
        rows.mark_rule(color=colour, opacity=0.7).encode(y="y_low:Q", y2="y_high:Q"),
        rows.mark_point(
            color=colour, shape=palette.get_slot_shape(slot), filled=True, size=45, opacity=1
        ),
        *_build_selection_layers(rows, {"y_text": metric}, [exact_tooltip] if with_exact else []),
        title=title,
    )


def build_grid_data(
    lines: dict[float, list[SweepPoint]], metric: str, selection: SelectablePoints
) -> pd.DataFrame:
    """Return the table for `build_grid_chart`. `lines` maps each row's value to its points."""
    cells = [
        (row, column, row_value, point)
        for row, (row_value, line) in enumerate(lines.items())
        for column, point in enumerate(line)
    ]
    rows = selection.build_rows(((point.method, point.estimates) for *_, point in cells), y=metric)
    rows["row"], rows["column"] = [cell[0] for cell in cells], [cell[1] for cell in cells]
    rows["down"] = [text.format_value_label(row_value) for _, _, row_value, _ in cells]
    rows["across"] = [text.format_value_label(point.value) for *_, point in cells]
    is_fraction = METRICS[metric].bounds == (0, 1)
    rows["figure"] = [
        formats.format_fixed(y, 2) if is_fraction else formats.format_number(y) for y in rows["y"]
    ]
    scaled = np.log(rows["y"]) if metric_guide.get_scale_type(metric) == "log" else rows["y"]
    threshold = _TEXT_CONTRAST_THRESHOLDS[1 if theme.is_dark() else 0]
    rows["deep"] = scaled - scaled.min() > threshold * (scaled.max() - scaled.min())
    return rows


def build_grid_chart(
    metric: str, column_title: str, row_title: str, has_cell_labels: bool
) -> plot.Layers:
    """Build the heatmap of `metric` over two knobs, with values if `has_cell_labels` is true."""
    axis = alt.Axis(labelAngle=0, labelOverlap=True, labelFlush=False)
    cells = plot.create_base_chart().encode(
        alt.X(
            "across:O", title=column_title, sort=alt.EncodingSortField("column", "min"), axis=axis
        ),
        alt.Y(
            "down:O",
            title=row_title,
            sort=alt.EncodingSortField("row", "min", "descending"),
            axis=axis,
        ),
    )
    scale_type = metric_guide.get_scale_type(metric)
    colour = alt.Color(
        "y:Q",
        scale=alt.Scale(
            range=palette.get_sequential_ramp(), type=scale_type, zero=False, nice=False
        ),
        legend=alt.Legend(
            title=metric_guide.get_metric_title(metric), orient="top", titleOrient="left"
        ),
    )
    high_colour, low_colour = map(
        alt.value, ("black", "white") if theme.is_dark() else ("white", "black")
    )
    cell_labels = cells.mark_text(fontSize=alt.expr("min(12, width / 36)"), tooltip=None).encode(
        text="figure:N", color=alt.when("datum.deep").then(high_colour).otherwise(low_colour)
    )
    outline = cells.transform_filter("datum.selected").mark_rect(
        filled=False, stroke=palette.get_role_colour("warning"), strokeWidth=3
    )
    rectangles = cells.mark_rect(
        stroke=palette.get_role_colour("paper"), strokeWidth=2, cursor="pointer"
    )
    target = cells.mark_rect(opacity=0, cursor="pointer").encode(
        tooltip=_build_tooltips({"y_text": metric})
    )
    return alt.layer(
        rectangles.encode(colour), *([cell_labels] if has_cell_labels else []), outline, target
    )


def _build_axis_options(metric: str, other_metric: str = "") -> dict[str, Any]:
    scale = alt.Scale(type=metric_guide.get_scale_type(metric), zero=False, nice=False, padding=14)
    return {
        "title": metric_guide.build_axis_title(metric, with_direction=other_metric != "likeness"),
        "scale": scale,
        "axis": alt.Axis(
            tickCount=6, labelOverlap=True, titlePadding=8, **metric_guide.TITLE_STYLE
        ),
    }


def _build_error_bars(rules: alt.Chart) -> list[alt.Chart]:
    return [rules.encode(x="x_low:Q", x2="x_high:Q"), rules.encode(y="y_low:Q", y2="y_high:Q")]


def _build_selection_layers(
    rows: alt.Chart, metrics_by_field: dict[str, str], extra_tooltips: Sequence[alt.Tooltip] = ()
) -> list[alt.Chart]:
    """Return a ring around the selected point, and large invisible click targets."""
    ring = rows.transform_filter("datum.selected").mark_point(
        size=480, color=palette.get_role_colour("ink"), strokeWidth=1.6, opacity=1
    )
    targets = rows.mark_circle(size=420, opacity=0, cursor="pointer").encode(
        tooltip=[*_build_tooltips(metrics_by_field), *extra_tooltips]
    )
    return [ring, targets]


def _build_tooltips(metrics_by_field: dict[str, str]) -> list[alt.Tooltip]:
    titles = {
        field: metric_guide.get_metric_title(name) for field, name in metrics_by_field.items()
    }
    return plot.build_tooltips(setting=t("tradeoffs.setting"), **titles)


def _compute_overlap_range(rows: pd.DataFrame, level: float | None) -> tuple[float, float]:
    """Return the x range that at least two curves cover, extended to include `level`."""
    x_by_curve = rows.groupby("strategy")["x"]
    bounds = pd.Series(
        [x_by_curve.min().nsmallest(2).max(), x_by_curve.max().nlargest(2).min(), level]
    )
    return bounds.min(), bounds.max()


def _mask_outside_range(frame: pd.DataFrame, start: float, stop: float) -> pd.DataFrame:
    """Set points outside [`start`, `stop`] to NaN, except those whose line enters the range."""
    x_by_curve = frame.groupby("strategy")["x"]
    neighbours = pd.concat([x_by_curve.shift(step) for step in (-1, 0, 1)], axis=1)
    is_outside = (neighbours.max(axis=1) < start) | (neighbours.min(axis=1) > stop)
    columns = frame.columns.intersection(["x", "x_low", "x_high", "y", "y_low", "y_high"])
    return frame.assign(**{name: frame[name].mask(is_outside) for name in columns})
