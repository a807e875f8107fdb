"""The Compare page's controls."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from playground import neural
from playground.metrics.sample_annotations import SampleFilter
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.compare.data import ComparisonPlan
from playground_ui.widgets import inputs, run_controls
from playground_ui.widgets.buttons import render_button

VIEW_PATH = "views.compare"


def render_both_models_toggle() -> None:
    """Render the toggle that compares the n-gram and the neural model.

    It is always rendered while on, so that a link's value can be undone without neural support.
    """
    if neural.is_available() or state.get_value(f"{VIEW_PATH}.both_models"):
        inputs.render_toggle(f"{VIEW_PATH}.both_models", t("compare.both"), t("compare.both_help"))


def render_metric_select(plan: ComparisonPlan) -> None:
    """Render the multiselect of the metrics to compare."""
    run_controls.render_metric_select(
        f"{VIEW_PATH}.metrics",
        plan.metric_choice.available_metrics,
        plan.metrics,
        t("compare.metrics_help"),
    )


def render_details_toggle(plan: ComparisonPlan) -> None:
    """Render the toggle for confidence intervals, exact values and bar charts."""
    binding = inputs.bind_widget(
        f"{VIEW_PATH}.details", plan.has_details, partial(state.set_value, f"{VIEW_PATH}.details")
    )
    st.toggle(t("compare.details"), plan.has_details, help=t("compare.details_help"), **binding)


def render_slow_exact_toggle() -> None:
    """Render the toggle that computes exact values even if that is slow."""
    inputs.render_toggle(f"{VIEW_PATH}.slow_exact", t("compare.exact"), t("compare.exact_help"))


def render_sample_filters(
    labels: dict[int, str],
    slot: int,
    filters: Sequence[SampleFilter],
    selected_filter: SampleFilter,
) -> None:
    """Render the menus that select the strategy and the filter of the sample list."""
    inputs.render_select(
        t("compare.table.strategy"),
        labels,
        slot,
        lambda slot: state.update_fields(VIEW_PATH, listed=slot, page=0),
        key="compare listed",
        help=t("compare.samples.strategy_help"),
        width=240,
    )
    inputs.render_select(
        t("compare.samples.only"),
        {name: t(f"compare.samples.kinds.{name}") for name in filters},
        selected_filter,
        lambda sample_filter: state.update_fields(VIEW_PATH, only=sample_filter, page=0),
        key="compare only",
        help=t("compare.samples.only_help"),
        width=240,
    )


def render_page_button(direction: str, page: int, page_count: int) -> None:
    """Render the "previous" or "next" button to `page`, disabled if that is out of range."""

    def set_page() -> None:
        state.set_value(f"{VIEW_PATH}.page", page)

    label, help = t(f"compare.samples.{direction}"), t("compare.samples.turn_help")
    render_button(label, help=help, on_click=set_page, disabled=page not in range(page_count))
