"""The Compare page: the samples and metrics of every strategy, side by side."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.compare import controls, data, samples, sections
from playground_ui.widgets import editor, markup, metric_guide, run_controls
from playground_ui.widgets.partial_results import PartialResults

page.begin_page(t("compare.title"), t("compare.lead"))

with st.container(horizontal=True, vertical_alignment="bottom", key="compare-run"):
    run_controls.render_run_controls(data.uses_neural_model())
    editor.render_editor_button(source=sections.create_frame_source())
    controls.render_both_models_toggle()
if not state.get_settings().strategies:
    markup.render_notice(t("compare.no_strategies"))
    page.stop_page()

plan, comparison, results_area = data.build_plan(), None, PartialResults()
with page.catch_playground_errors():
    comparison = data.run_comparison(
        plan, lambda results: results_area.render_if_due(sections.render_chart_and_table, results)
    )
if comparison is None:
    controls.render_metric_select(plan)
    page.stop_page()
with results_area.create_final_container():
    sections.render_overview(comparison)

with st.container(horizontal=True, vertical_alignment="bottom", key="compare-metrics"):
    controls.render_metric_select(plan)
    controls.render_details_toggle(plan)
    if comparison.is_exact_slow:
        controls.render_slow_exact_toggle()
if plan.has_details:
    sections.render_bar_charts(comparison)
with st.expander(t("compare.guide")):
    metric_guide.render_metric_guide(plan.metric_choice.available_metrics)

st.subheader(t("compare.samples.title"), anchor=False)
samples.render_samples(comparison)

export_expander = st.expander(t("compare.export.title"), key="compare export", on_change="rerun")
if export_expander.open:
    with export_expander, st.container(horizontal=True):
        sections.render_exports(comparison)
