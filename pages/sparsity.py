"""The Sparsity page: unseen n-grams, perplexity by order, and smoother tuning."""

import streamlit as st

from playground.experiments.held_out import MIN_SPLIT_SENTENCE_COUNT, can_split
from playground.experiments.sparsity import SAMPLE_COUNT
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.sparsity import charts, controls, data, tables
from playground_ui.widgets import figures, formats, markup

page.begin_page(t("frame.pages.sparsity"), t("sparsity.lead"))
page.require_model_features("ngram", "corpus")
settings, corpus = state.get_settings(), state.get_corpus()

with st.container(horizontal=True, vertical_alignment="bottom"):
    controls.render_test_source_select()
    st.space("stretch")
    is_search_requested = can_split(corpus) and controls.render_search_button()
with st.container():
    if is_search_requested:
        with page.catch_playground_errors():
            controls.render_model_ranking(data.load_model_ranking(settings))
with st.container(gap="xsmall"):
    if settings.views.sparsity.test_on == "text":
        controls.render_test_text_input()
    if not data.can_run_study(settings):
        markup.render_notice(
            t("sparsity.too_small", count=len(corpus), fewest=MIN_SPLIT_SENTENCE_COUNT)
        )
        page.stop_page()

report = data.SparsityReport(settings)
with report.create_job():
    with st.container(gap="xsmall"):
        markup.render_html(tables.build_size_statistics(report.sizes))
        controls.render_warnings(report.sizes)

    with figures.render_savable_figure("sparsity", t("frame.pages.sparsity")):
        unseen_column, size_column, copying_column = st.columns(3, gap="medium")
    with unseen_column:
        markup.render_heading(t("sparsity.unseen.title"), t("sparsity.unseen.about"))
        charts.render_unseen_chart(report)
    with size_column:
        markup.render_heading(t("sparsity.size.title"), t("sparsity.size.about"))
        charts.render_size_chart(report)
    with copying_column:
        markup.render_heading(
            t("sparsity.copying.title"), t("sparsity.copying.about", count=SAMPLE_COUNT)
        )

    with figures.render_savable_figure("perplexity", t("score.known_perplexity")):
        markup.render_html(tables.build_legend(report))
        columns = st.columns(2, gap="large")
    unknown_rate = formats.format_percent(report.sizes.unknown_rate)
    for column, split_name in zip(columns, ("training", "held_out"), strict=True):
        with column:
            description = t(f"sparsity.perplexity.{split_name}_about", rate=unknown_rate)
            markup.render_heading(t(f"sparsity.perplexity.{split_name}"), description)
            charts.render_perplexity_chart(report, split_name)
    controls.render_perplexity_table(report)

    title = t("sparsity.tuning.title", order=settings.model.order)
    markup.render_heading(title, t("sparsity.tuning.about"))
    if report.tuning:
        chart_column, side_column = st.columns([2, 1], gap="large")
        with chart_column, figures.render_savable_figure("tuning", title):
            charts.render_tuning_chart(report.tuning, settings.model.smoother)
        with side_column:
            controls.render_tuning_controls(report, report.tuning)
    else:
        markup.render_notice(t("sparsity.tuning.too_small"))
    with copying_column:  # Rendered last, because it is the slowest.
        charts.render_copying_chart(report)

with st.expander(t("sparsity.numbers")):
    markup.render_html(tables.build_chart_data_table(report))
