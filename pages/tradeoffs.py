"""The Trade-offs page: parameter sweeps of the strategies, one tab at a time."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import runs, state
from playground_ui.shell import page
from playground_ui.views.tradeoffs import controls, export, selection, tabs
from playground_ui.views.tradeoffs.data import SweepPlan
from playground_ui.widgets import editor, markup, metric_guide, run_controls

page.begin_page(
    t("frame.pages.tradeoffs"), t(f"tradeoffs.lead.{state.get_value('views.tradeoffs.tab')}")
)
model = state.get_selected_model()
plan = SweepPlan(state.get_settings(), model, runs.select_metrics_for_model([model]))
tab, curves = plan.view.tab, plan.build_curves()
visible_curves, focused_curve = plan.filter_visible_curves(curves), plan.find_focused_curve(curves)

with st.container(horizontal=True, gap="xsmall"):
    controls.render_tab_select()
    st.space("stretch")
    with (menu := controls.render_popover("sweep", ":material/timeline:")):
        if menu.open:
            controls.render_sweep_controls(plan, curves)
    with (menu := controls.render_popover("run", ":material/casino:")):
        if menu.open:
            run_controls.render_run_controls(plan.uses_neural_model)
    editor.render_editor_button()
    export_menu = controls.render_popover("export", ":material/download:")

chart_column, side_column = st.columns([13, 7], gap="medium")
with side_column, st.container(gap="xsmall"):
    controls.render_tab_controls(plan, curves)
    slider_container = st.container()

results = None
with chart_column, st.container(gap="xsmall", key="sweep-picture"), page.catch_playground_errors():
    if tab == "grid":
        results = tabs.render_grid_tab(plan)
    elif tab == "knob" and focused_curve and focused_curve.sweep.span:
        results = tabs.render_knob_tab(plan, focused_curve, focused_curve.sweep.span.dial)
    elif tab == "curves" and visible_curves:
        results = tabs.render_curves_tab(plan, visible_curves)
    elif tab == "matched" and visible_curves:
        results = tabs.render_matched_tab(plan, visible_curves, slider_container)
    else:
        markup.render_notice(t("tradeoffs.no_knob" if tab == "knob" else "tradeoffs.no_curves"))
if results is None:
    page.stop_page()

with side_column, st.container(gap="xsmall", key="sweep-selected"):
    selection.render_selection_panel(results)
with export_menu:
    if export_menu.open:
        export.render_exports(results)
with chart_column, st.expander(t("tradeoffs.guide")):
    metric_guide.render_metric_guide(results.metrics)
