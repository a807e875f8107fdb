"""The sections of the Compare page, each rendered from a `Comparison`."""

import math
from contextlib import AbstractContextManager
from functools import partial

import streamlit as st

from playground.experiments.comparison import build_combined_sample_table, build_metric_table
from playground.experiments.snippets import build_comparison_program
from playground.metrics.measure import get_training_corpus
from playground.settings import Settings
from playground_ui import t
from playground_ui.figure.frames import trim_settings
from playground_ui.figure.model import Frame, FrameSource, encode_chart
from playground_ui.runtime import state
from playground_ui.views.compare import charts, data, tables, text
from playground_ui.views.compare.data import Comparison
from playground_ui.widgets import downloads, editor, figures, markup, metric_guide, plot

_MAX_CHARTS_PER_ROW = 4


def render_overview(comparison: Comparison) -> None:
    """Render the verdicts, the scatter plot, the table and their captions."""
    plan, runner = comparison.plan, comparison.models[0].runner
    title = t("compare.figure", metric=metric_guide.get_metric_title(plan.quality_metric))
    with _render_savable_figure("compare", title, comparison):
        markup.render_clickable(tables.build_verdicts(comparison), None, key="compare-verdicts")
        render_chart_and_table(comparison)
    legends = t("compare.table.key"), t("compare.table.intervals") if plan.has_details else ""
    markup.render_caption(
        " ".join(
            [*legends, _get_exact_legend(comparison), *text.explain_missing_values(comparison)]
        )
    )
    if comparison.real_text and plan.has_details:
        markup.render_caption(
            metric_guide.describe_real_text(comparison.real_text, runner.count, plan.metrics)
        )


def render_chart_and_table(comparison: Comparison, partial_key: str = "") -> None:
    """Render the scatter plots and the metrics table.

    A non-empty `partial_key` marks partial results, which are not clickable.
    """
    plan = comparison.plan
    if len(comparison.models) > 1:
        chart_containers, table_container = list(st.columns(2, gap="medium")), st.container()
    else:
        is_horizontal = len(plan.metrics) <= 4
        with st.container(horizontal=is_horizontal, key=f"compare-overview{partial_key}"):
            chart_container, table_container = st.container(), st.container()
        chart_containers = [chart_container]
    for index, (container, results) in enumerate(
        zip(chart_containers, comparison.models, strict=True)
    ):
        with container:
            plot.render_chart(
                charts.build_scatter_chart,
                plan.quality_metric,
                comparison.get_model_name(results),
                data=charts.build_scatter_data(comparison, results),
                alt=t(
                    "compare.chart.alt", metric=metric_guide.get_metric_title(plan.quality_metric)
                ),
                key=f"compare-scatter-{index}{partial_key}",
                height=charts.SCATTER_HEIGHT,
            )
    with table_container:
        table = tables.build_metrics_table(comparison)
        if partial_key:
            markup.render_html(table)
        else:
            markup.render_clickable(
                table, lambda slot: editor.open_editor(int(slot)), key="compare-table"
            )


def render_bar_charts(comparison: Comparison) -> None:
    """Render a bar chart for each metric, in rows of equal length."""
    names = comparison.plan.metrics
    column_count = math.ceil(len(names) / math.ceil(len(names) / _MAX_CHARTS_PER_ROW))
    with _render_savable_figure("metrics", t("compare.bars.title"), comparison):
        for start in range(0, len(names), column_count):
            for name, column in zip(
                names[start:], st.columns(column_count, gap="medium"), strict=False
            ):
                rows, height = charts.build_bar_data(comparison, name)
                with column:
                    plot.render_chart(
                        charts.build_bar_chart,
                        *(name, comparison.get_better_direction(name), height),
                        data=rows,
                        alt=t("compare.bars.alt", metric=metric_guide.get_metric_title(name)),
                        key=f"compare-bars-{name}",
                        height=height,
                    )
        markup.render_caption(t("compare.bars.key"), " ", _get_exact_legend(comparison))


def create_frame_source() -> FrameSource | None:
    """Return the frame source of the editor's sliders, or None if the runs are too large."""
    fields = "strategies", "prompt", "max_new_tokens", "seed", "samples"
    settings = trim_settings(state.get_settings(), "compare", *fields)
    return FrameSource(build_frame, settings) if data.is_previewable() else None


def build_frame(settings: Settings) -> Frame:
    """Return the verdicts, table and chart data for one slider value.

    The caller makes `settings` the current settings.
    """
    comparison = data.run_comparison(data.build_plan())
    [results], plan = comparison.models, comparison.plan
    frame: Frame = {
        "compare-verdicts": tables.build_verdicts(comparison),
        "compare-table": tables.build_metrics_table(comparison),
        "compare-scatter-0": encode_chart(charts.build_scatter_data(comparison, results)),
    }
    for name in plan.metrics if plan.has_details else ():
        frame[f"compare-bars-{name}"] = encode_chart(charts.build_bar_data(comparison, name)[0])
    return frame


def render_exports(comparison: Comparison) -> None:
    """Render the downloads of the metrics, the samples and the equivalent Python program."""
    metrics, real_text, rows = (
        comparison.plan.metrics,
        comparison.real_text,
        list(comparison.iterate_rows()),
    )
    results, corpus = (
        {row.full_label: row.result for row in rows},
        get_training_corpus(comparison.plan.models[0]),
    )
    downloads.render_csv_download(
        t("compare.export.table"),
        "metrics.csv",
        lambda: build_metric_table(results, metrics, real_text),
    )
    downloads.render_csv_download(
        t("compare.export.samples"),
        "samples.csv",
        lambda: build_combined_sample_table(results, corpus),
    )
    program = build_comparison_program(
        [model_results.runner for model_results in comparison.models],
        state.get_settings().source.example,
        {row.label: row.result.method for row in rows},
        metrics,
        [row.label for row in rows if row.result.exact_values],
        with_real_text=real_text is not None,
    )
    downloads.render_program_download(program, "compare.py")


def _render_savable_figure(
    name: str, title: str, comparison: Comparison
) -> AbstractContextManager[None]:
    runner = comparison.models[0].runner
    has_both_models = len(comparison.models) > 1 or runner.judge not in (None, runner.model)
    list_details = partial(figures.list_decoding_details, runner.count)
    return figures.render_savable_figure(name, title, list_details, has_both_models=has_both_models)


def _get_exact_legend(comparison: Comparison) -> str:
    return t("compare.exact_key") if comparison.has_exact else ""
