"""The Trade-offs page's controls."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from playground.errors import PlaygroundError
from playground.experiments.dials import Dial, Spacing, Span, list_applicable_dials, list_dials
from playground.knobs import Knob
from playground.settings.views.tradeoffs import SweptKnob, Tab
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.tradeoffs import text
from playground_ui.views.tradeoffs.data import VIEW_PATH, Curve, SweepPlan
from playground_ui.widgets import inputs, labels, metric_guide, run_controls
from playground_ui.widgets.slider import create_control, render_slider

SpanSetter = Callable[[Span], object]


def render_tab_select() -> None:
    """Render the segmented control that selects the tab."""
    names = {tab: t(f"tradeoffs.tabs.{tab}") for tab in get_args(Tab)}
    label, help = t("tradeoffs.tabs.label"), t("tradeoffs.tabs.help")
    inputs.render_setting_select(
        f"{VIEW_PATH}.tab", label, names, help, buttons=True, label_visibility="collapsed"
    )


def render_popover(name: str, icon: str) -> Any:
    """Render a popover that reruns the page on opening, so that closed contents can be skipped."""
    label, help = t(f"tradeoffs.menus.{name}.label"), t(f"tradeoffs.menus.{name}.help")
    return st.popover(label, help=help, icon=icon, key=f"tradeoffs.{name}", on_change="rerun")


def render_tab_controls(plan: SweepPlan, curves: list[Curve]) -> None:
    """Render the current tab's controls, which appear beside the chart."""
    if plan.view.tab == "knob":
        _render_focus_controls(plan, curves)
        run_controls.render_metric_select(
            f"{VIEW_PATH}.metrics",
            plan.metric_choice.available_metrics,
            plan.metrics,
            t("tradeoffs.metrics_help"),
        )
    elif plan.view.tab == "grid":
        _render_grid_controls(plan)
    else:
        _render_axis_selects(plan)
        inputs.render_toggle(
            f"{VIEW_PATH}.zoomed", t("tradeoffs.zoomed.label"), t("tradeoffs.zoomed.help")
        )


def render_sweep_controls(plan: SweepPlan, curves: list[Curve]) -> None:
    """Render the controls for the visible curves, their ranges and their point count."""
    if plan.view.tab == "grid":
        _, column_span, row_span = plan.resolve_grid()
        st.text(text.format_knob_label(column_span.dial))
        _render_span_inputs(
            column_span, lambda span: state.set_value(f"{VIEW_PATH}.grid_across", span), "across"
        )
        st.text(text.format_knob_label(row_span.dial))
        _render_span_inputs(
            row_span, lambda span: state.set_value(f"{VIEW_PATH}.grid_down", span), "down"
        )
        label, help, max_count = (
            t("tradeoffs.grid.points.label"),
            t("tradeoffs.grid.points.help"),
            20,
        )
    else:
        if plan.view.tab != "knob":
            _render_curve_select(plan, curves)
            _render_focus_controls(plan, curves)
        if (curve := plan.find_focused_curve(curves)) and curve.sweep.span:
            _render_span_inputs(curve.sweep.span, _create_span_setter(curve), "curve")
        label, help, max_count = t("tradeoffs.points.label"), t("tradeoffs.points.help"), 50
    inputs.render_setting_slider(
        f"{VIEW_PATH}.{plan.point_count_field}", label, help, live=False, span=(2, max_count)
    )


def render_level_slider(value: float, reached_values: Sequence[float], is_live: bool) -> None:
    """Render the matched comparison's level slider over the range of `reached_values`."""
    low, high = min(reached_values, default=0), max(reached_values, default=1)
    digits = 2 - math.floor(math.log10((high - low) or 1))
    step = 10.0**-digits
    slider_range = round(low, digits), round(max(high, low + step), digits)
    control = create_control(
        t("tradeoffs.matched.level.label"),
        value,
        Knob(float(value), (-math.inf, math.inf), slider_range, step),
        lambda value: state.set_value(f"{VIEW_PATH}.level", value),
        help=t("tradeoffs.matched.level.help"),
        is_live=is_live,
    )
    render_slider(control, "tradeoffs.level")


def _render_axis_selects(plan: SweepPlan) -> None:
    """Render the menus of both axes. Selecting the other axis's metric swaps the two."""
    view, names, (x, y) = plan.view, _build_metric_titles(plan), plan.metrics

    def set_axes(new_x: str, new_y: str) -> None:
        new_x, new_y = (y, x) if new_x == new_y else (new_x, new_y)
        level = view.level if new_x == x else None
        state.update_fields(VIEW_PATH, x=new_x, y=view.y if new_y == y else new_y, level=level)

    with _create_row_container():
        _render_select(f"{view.tab}.x", names, x, lambda new_x: set_axes(new_x, y))
        _render_select(f"{view.tab}.y", names, y, lambda new_y: set_axes(x, new_y))


def _render_curve_select(plan: SweepPlan, curves: list[Curve]) -> None:
    slots = {curve.label: curve.slots for curve in curves}
    visible_labels = [curve.label for curve in plan.filter_visible_curves(curves)]

    def set_visible_curves(names: list[str]) -> None:
        state.set_value(f"{VIEW_PATH}.shown", [slot for name in names for slot in slots[name]])

    binding = inputs.bind_widget(
        f"tradeoffs.shown:{hash(tuple(slots))}", visible_labels, set_visible_curves
    )
    label, help = t("tradeoffs.shown.label"), t("tradeoffs.shown.help")
    st.multiselect(
        label, slots, visible_labels, help=help, placeholder=t("frame.choose"), **binding
    )


def _render_focus_controls(plan: SweepPlan, curves: list[Curve]) -> None:
    """Render the menus that select one curve and its swept knob."""
    curve = plan.find_focused_curve(curves)
    if curve and curve.sweep.span:
        names = {candidate.slot: candidate.label for candidate in curves if candidate.sweep.span}
        with _create_row_container():
            _render_select(
                "focus", names, curve.slot, lambda slot: state.set_value(f"{VIEW_PATH}.focus", slot)
            )
            _render_dial_select(
                "knob", list_dials(curve.sweep.method), curve.sweep.span, _create_span_setter(curve)
            )


def _render_grid_controls(plan: SweepPlan) -> None:
    (base, column_span, row_span), [metric] = plan.resolve_grid(), plan.metrics
    bases = {None: t("frame.plain_sampling")} | labels.build_strategy_labels(
        plan.settings.strategies
    )

    def set_spans(new_column_span: Span, new_row_span: Span) -> None:
        new_column_span, new_row_span = (
            (row_span, column_span)
            if new_column_span.dial == new_row_span.dial
            else (new_column_span, new_row_span)
        )
        state.update_fields(VIEW_PATH, grid_across=new_column_span, grid_down=new_row_span)

    with _create_row_container():
        _render_dial_select(
            "grid.across",
            list_applicable_dials(base),
            column_span,
            lambda span: set_spans(span, row_span),
        )
        _render_dial_select(
            "grid.down",
            list_applicable_dials(base),
            row_span,
            lambda span: set_spans(column_span, span),
        )
    with _create_row_container():
        _render_select(
            "grid.base",
            bases,
            plan.view.grid_base,
            partial(state.set_value, f"{VIEW_PATH}.grid_base"),
        )
        _render_select(
            "grid.metric",
            _build_metric_titles(plan),
            metric,
            partial(state.set_value, f"{VIEW_PATH}.grid_metric"),
        )


def _build_metric_titles(plan: SweepPlan) -> dict[str, str]:
    return {
        name: metric_guide.get_metric_title(name) for name in plan.metric_choice.available_metrics
    }


def _create_row_container() -> Any:
    return st.container(horizontal=True, wrap=False, gap="xsmall")


def _render_select(
    name: str, options: dict[Any, str], value: Any, on_change: Callable[[Any], object]
) -> None:
    label, help = t(f"tradeoffs.{name}.label"), t(f"tradeoffs.{name}.help")
    inputs.render_select(label, options, value, on_change, help=help, key=f"tradeoffs.{name}")


def _render_dial_select(name: str, dials: list[Dial], span: Span, set_span: SpanSetter) -> None:
    options = {dial: text.format_knob_label(dial) for dial in dials}
    _render_select(name, options, span.dial, lambda dial: set_span(Span.from_dial(dial)))


def _render_span_inputs(span: Span, set_span: SpanSetter, key: str) -> None:
    """Render the inputs for a sweep's lower bound, upper bound and spacing."""
    number_type = int if span.dial.is_integer else float
    key = f"tradeoffs.{key}:{span.dial}"

    def update_span(**values: Any) -> None:
        nonlocal span  # Both bounds can arrive before the next render.
        try:
            set_span(span := replace(span, **values))
        except PlaygroundError as error:
            state.report_error(error)

    def render_bound_input(name: str, value: float) -> None:
        inputs.render_number_box(
            t(f"tradeoffs.span.{name}"),
            number_type(value),
            Knob(number_type(0), (-math.inf, math.inf), (0, 1), None),  # `Span` checks the range.
            lambda new_value: update_span(**{name: new_value}),
            key=f"{key}.{name}",
            help=t("tradeoffs.span.help"),
        )

    with _create_row_container():
        render_bound_input("low", span.low)
        render_bound_input("high", span.high)
        inputs.render_select(
            t("tradeoffs.spacing.label"),
            {name: t(f"tradeoffs.spacing.{name}") for name in get_args(Spacing)},
            span.spacing,
            lambda spacing: update_span(spacing=spacing),
            help=t("tradeoffs.spacing.help"),
            key=f"{key}.spacing",
        )


def _create_span_setter(curve: Curve) -> SpanSetter:
    """Return a setter for the span of all strategies of `curve`, so that they stay grouped."""

    def set_span(span: Span) -> None:
        settings = state.get_settings()
        other_slots = {entry.slot for entry in settings.strategies} - set(curve.slots)
        other_knobs = [
            swept for swept in settings.views.tradeoffs.swept if swept.slot in other_slots
        ]
        state.set_value(
            f"{VIEW_PATH}.swept", [*other_knobs, *(SweptKnob(slot, span) for slot in curve.slots)]
        )

    return set_span
