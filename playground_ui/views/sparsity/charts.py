"""The charts of the Sparsity page."""

import math
from typing import Any

import altair as alt
import pandas as pd

from playground.experiments.sparsity import TuningResult
from playground.ngram import Smoother
from playground_ui import t
from playground_ui.views.sparsity.data import SparsityReport
from playground_ui.widgets import formats, labels, palette, plot

SMOOTHER_SLOTS = {name: slot for slot, name in enumerate(Smoother.get_subclasses())}
"""The palette slot of each smoother, by class name."""

_SMALL_CHART_HEIGHT = 230
_LOG_AXIS_TICKS = [digit * 10**power for power in range(12) for digit in (1, 3)]


def render_unseen_chart(report: SparsityReport) -> None:
    """Render the fraction of test n-grams that are unseen in training, by order."""
    rows = report.coverage.dropna()
    rows = rows.assign(
        text=[formats.format_percent(fraction, 0) for fraction in rows.unseen],
        exact=rows.unseen.map(formats.format_percent),
    )
    plot.render_chart(
        _build_unseen_chart,
        data=rows,
        alt=t("sparsity.unseen.alt"),
        key="unseen-share",
        height=_SMALL_CHART_HEIGHT,
    )


def render_size_chart(report: SparsityReport) -> None:
    """Render the numbers of possible and of observed n-grams by order, on a log scale."""
    rows = report.coverage.melt("order", ["possible", "seen"], "line").query("value > 0")
    rows = rows.assign(
        line=[t(f"sparsity.size.{line}") for line in rows.line],
        power=rows.value.map(math.log10),
        text=[formats.format_count(int(value)) for value in rows.value],
    )
    plot.render_chart(
        _build_size_chart,
        data=rows,
        alt=t("sparsity.size.alt"),
        key="size",
        height=_SMALL_CHART_HEIGHT,
    )


def render_copying_chart(report: SparsityReport) -> None:
    """Render the fraction of samples that copy the corpus, by order and smoother."""
    rows = _add_smoother_names(report.copying)
    rows = rows.assign(
        text=rows.copy_rate.map(formats.format_percent),
        span=rows.longest_copy.map(formats.format_number),
        length=rows.mean_length.map(formats.format_number),
    )
    smoother_names, alt_text = tuple(rows.smoother.unique()), t("sparsity.copying.alt")
    plot.render_chart(
        _build_copying_chart,
        smoother_names,
        data=rows,
        alt=alt_text,
        key="copying",
        height=_SMALL_CHART_HEIGHT,
    )


def render_perplexity_chart(report: SparsityReport, split_name: str) -> None:
    """Render perplexity by order for `split_name`, "training" or "held_out", on a shared scale."""
    table = _add_smoother_names(report.perplexities.dropna())
    rows = table[["name", "order"]].assign(
        text=table[split_name].map(formats.format_number),
        **_mask_infinite_values(table[split_name]),
    )
    all_values = _mask_infinite_values(pd.concat([table.training, table.held_out]))["y"]
    data = {"rows": rows, "range": pd.DataFrame({"y": [all_values.min(), all_values.max()]})}
    smoother_names, alt_text = (
        tuple(table.smoother.unique()),
        t(f"sparsity.perplexity.{split_name}_alt"),
    )
    plot.render_chart(
        _build_perplexity_chart,
        smoother_names,
        data=data,
        alt=alt_text,
        key=f"perplexity-{split_name}",
        height=320,
    )


def render_tuning_chart(tuning: TuningResult, current_smoother: Smoother) -> None:
    """Render perplexity against the knob or the EM iteration, with a rule at the current value."""
    points, smoother_class = tuning.curve, type(tuning.smoother)
    long_table = points.melt(
        ["value", "best"], ["held_out", "tuning"], var_name="part", value_name="perplexity"
    )
    rows = long_table[["value"]].assign(
        line=[t(f"sparsity.tuning.{split_name}") for split_name in long_table.part],
        text=[formats.format_number(value, 4) for value in long_table.perplexity],
        best=long_table.best & (long_table.part == "tuning"),
        **_mask_infinite_values(long_table.perplexity.round(6)),
    )
    has_rule = (
        type(current_smoother) is smoother_class
        and next(iter(smoother_class.get_knobs().values())).is_scalar
    )
    rule_values = list(current_smoother.get_knob_values().values())[:1] if has_rule else []
    rule = pd.DataFrame({"value": rule_values}, dtype=float)
    data = {"rows": rows, "now": rule[rule.value.between(*points.value.iloc[[0, -1]])]}
    plot.render_chart(
        _build_tuning_chart,
        smoother_class,
        data=data,
        alt=t("sparsity.tuning.alt"),
        key="curve",
        height=320,
    )


def format_smoother_name(class_name: str) -> str:
    """Return the localized name of the smoother class called `class_name`."""
    return labels.format_method_name(Smoother.get_subclasses()[class_name])


def _add_smoother_names(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(name=rows.smoother.map(format_smoother_name))


def _mask_infinite_values(values: "pd.Series[float]") -> dict[str, Any]:
    return {"y": values.mask(values == math.inf), "infinite": values == math.inf}


def _build_order_axis() -> alt.X:
    return alt.X("order:O", title=t("sparsity.order"), axis=alt.Axis(labelAngle=0))


def _build_percent_axis(field: str) -> alt.Y:
    axis = alt.Axis(format="%", values=[0, 0.5, 1])
    return alt.Y(f"{field}:Q", title=None, scale=alt.Scale(domain=[0, 1]), axis=axis)


def _build_perplexity_axis(title: str | None, **axis: Any) -> alt.Y:
    scale = alt.Scale(type="log", nice=False, padding=28)
    return alt.Y("y:Q", title=title, scale=scale, axis=alt.Axis(format=",~r", **axis))


def _map_slots_to_names(smoother_names: tuple[str, ...]) -> dict[int, str]:
    return {SMOOTHER_SLOTS[name]: format_smoother_name(name) for name in smoother_names}


def _build_smoother_marks(base: alt.Chart, names: dict[int, str], legend: alt.Legend | None) -> Any:
    coloured_base = base.encode(plot.encode_strategy_colour(names, "name", legend=legend))
    points = coloured_base.mark_point(filled=True, size=60, opacity=1)
    return coloured_base.mark_line() + points.encode(
        plot.encode_strategy_shape(names, "name", legend=legend)
    )


def _build_line_pair(base: alt.Chart, solid_name: str, dashed_name: str) -> Any:
    lines = [solid_name, dashed_name]
    colours = alt.Scale(
        domain=lines, range=[palette.get_role_colour("accent"), palette.get_role_colour("muted")]
    )
    dashes = alt.Scale(domain=lines, range=[[1, 0], [4, 3]])
    legend = _build_top_legend(symbolType="stroke", symbolSize=300)
    line = base.mark_line().encode(
        alt.Stroke("line:N", scale=colours, legend=legend, title=None),
        alt.StrokeDash("line:N", scale=dashes, legend=legend, title=None),
    )
    points = base.mark_circle(size=36, opacity=1).encode(
        alt.Fill("line:N", scale=colours, legend=None)
    )
    return line + points


def _build_top_legend(**options: Any) -> alt.Legend:
    return alt.Legend(orient="top", title=None, offset=12, labelLimit=130, **options)


def _build_infinity_marks(x: alt.X, tooltips: list[alt.Tooltip]) -> alt.Chart:
    marks = plot.create_base_chart().transform_filter("datum.infinite")
    marks = marks.mark_text(text="∞", fontSize=18, color=palette.get_role_colour("muted"))
    return marks.encode(x, y=alt.value(10), tooltip=tooltips)


def _build_unseen_chart() -> Any:
    tooltips = plot.build_tooltips(order=t("sparsity.order"), exact=t("sparsity.unseen.title"))
    base = plot.create_base_chart().encode(
        _build_order_axis(), _build_percent_axis("unseen"), tooltip=tooltips
    )
    bars = base.mark_bar(color=palette.get_role_colour("accent"), cornerRadiusEnd=3)
    return bars + base.mark_text(dy=-8, color=palette.get_role_colour("muted")).encode(
        text="text:N"
    )


def _build_size_chart() -> Any:
    digits = "'⁰¹²³⁴⁵⁶⁷⁸⁹'"
    exponent = (
        f"(datum.value > 9 ? {digits}[floor(datum.value / 10)] : '') + {digits}[datum.value % 10]"
    )
    axis = alt.Axis(labelExpr=f"'10' + {exponent}", tickMinStep=1, tickCount=4)
    base = plot.create_base_chart().encode(
        _build_order_axis(),
        alt.Y("power:Q", title=None, axis=axis),
        tooltip=plot.build_tooltips(
            order=t("sparsity.order"), line=t("sparsity.size.which"), text=t("sparsity.size.number")
        ),
    )
    return _build_line_pair(base, t("sparsity.size.seen"), t("sparsity.size.possible"))


def _build_copying_chart(smoother_names: tuple[str, ...]) -> Any:
    tooltips = plot.build_tooltips(
        name=t("frame.smoother.label"),
        order=t("sparsity.order"),
        text=t("metrics.copy_rate.name"),
        span=t("metrics.longest_copy.name"),
        length=t("metrics.mean_length.name"),
    )
    base = plot.create_base_chart().encode(
        _build_order_axis(), _build_percent_axis("copy_rate"), tooltip=tooltips
    )
    return _build_smoother_marks(base, _map_slots_to_names(smoother_names), _build_top_legend())


def _build_perplexity_chart(smoother_names: tuple[str, ...]) -> Any:
    tooltips = plot.build_tooltips(
        name=t("frame.smoother.label"),
        order=t("sparsity.order"),
        text=t("sparsity.perplexity.title"),
    )
    names, y = (
        _map_slots_to_names(smoother_names),
        _build_perplexity_axis(None, values=_LOG_AXIS_TICKS),
    )
    return alt.layer(
        _build_smoother_marks(
            plot.create_base_chart().encode(_build_order_axis(), y, tooltip=tooltips), names, None
        ),
        _build_infinity_marks(_build_order_axis(), tooltips).encode(
            plot.encode_strategy_colour(names, "name", legend=None)
        ),
        plot.create_base_chart("range").mark_rule(opacity=0, aria=False).encode(y),
    )


def _build_tuning_chart(smoother_class: type[Smoother]) -> Any:
    name, knob = next(iter(smoother_class.get_knobs().items()))
    knob_name, title = labels.format_knob_name(smoother_class, name), t("sparsity.perplexity.title")
    scale = alt.Scale(
        type="linear" if knob.step else "log", domain=list(knob.slider_range), nice=False
    )
    if not knob.is_scalar:
        knob_name, scale = t("sparsity.tuning.step"), alt.Scale(type="sqrt", nice=False)
    axis = alt.Axis(format="~g", tickCount=6, grid=False)
    x = alt.X("value:Q", title=knob_name, scale=scale, axis=axis)
    tooltips = plot.build_tooltips(value=knob_name, line=t("sparsity.tuning.text"), text=title)
    y = _build_perplexity_axis(title, grid=False, tickCount=10, labelOverlap="greedy")
    base = plot.create_base_chart().encode(x, y, tooltip=tooltips)
    best_point, current_value = (
        base.transform_filter("datum.best"),
        plot.create_base_chart("now").encode(x),
    )
    return alt.layer(
        current_value.mark_rule(color=palette.get_role_colour("faint"), size=2),
        current_value.mark_text(
            text=t("sparsity.tuning.now"),
            color=palette.get_role_colour("muted"),
            y=10,
            align="left",
            dx=5,
        ),
        _build_line_pair(base, t("sparsity.tuning.tuning"), t("sparsity.tuning.held_out")),
        best_point.mark_point(size=240, color=palette.get_role_colour("ink"), opacity=1),
        _build_infinity_marks(x, tooltips),
    )
