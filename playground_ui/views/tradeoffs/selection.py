"""The panel that shows the selected point's metrics and samples."""

from collections.abc import Sequence

import streamlit as st

from playground.experiments.dials import Decoder
from playground.metrics.definitions import Estimates
from playground.metrics.measure import get_training_corpus
from playground.metrics.real_text import RealText
from playground.metrics.sample_annotations import count_distinct_samples
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.runtime.cache import call_cached
from playground_ui.views import sample_list
from playground_ui.views.tradeoffs.charts import format_choice_label
from playground_ui.views.tradeoffs.data import VIEW_PATH
from playground_ui.views.tradeoffs.sweeping import SweepResults
from playground_ui.widgets import estimates, inputs, markup, metric_guide
from playground_ui.widgets.markup import Markup

_MAX_LISTED_SAMPLES = 30


def render_selection_panel(results: SweepResults) -> None:
    """Render the selected point's details, with a menu that selects a point by keyboard."""
    selected = results.selection.selected or results.selection.choices[0]
    inputs.render_select(
        t("tradeoffs.selected.label"),
        {choice: format_choice_label(choice) for choice in results.selection.choices},
        selected,
        lambda choice: state.set_value(f"{VIEW_PATH}.selected", choice),
        help=t("tradeoffs.selected.help"),
        key="tradeoffs.selected",
    )
    if isinstance(selected, Decoder):
        _render_samples(selected, results)
    elif results.real_text:
        _render_real_sentences(results.real_text, results.metrics)


def _render_samples(method: Decoder, results: SweepResults) -> None:
    runner, corpus = results.runner, get_training_corpus(results.runner.model)
    _render_estimates(runner.estimate_metrics(method, results.metrics), results.metrics)
    first_indices, occurrence_counts = call_cached(
        count_distinct_samples, runner.get_run(method).samples, corpus
    )
    summary = t("tradeoffs.selected.count", different=len(first_indices), count=runner.count)
    corpus_legend = [t("compare.samples.dashed")] if corpus else []
    markup.render_caption(" ".join([summary, *corpus_legend, t("compare.samples.key")]))
    with st.container(key="sweep-samples"):
        sample_list.render_sample_list(
            runner,
            method,
            first_indices[:_MAX_LISTED_SAMPLES],
            occurrence_counts[:_MAX_LISTED_SAMPLES],
            key="tradeoffs.samples",
        )


def _render_real_sentences(real_text: RealText, metrics: Sequence[str]) -> None:
    _render_estimates(real_text.estimates, metrics)
    markup.render_caption(t("tradeoffs.real.examples"))
    rows = (
        markup.create_chip_row(
            markup.create_chip(token, "unseen") if is_unseen else token
            for token, is_unseen in zip(example.tokens, example.unseen_pair_mask, strict=True)
        )
        for example in real_text.examples
    )
    with st.container(key="sweep-samples"):
        markup.render_html(*map(Markup('<p class="pg-real">{}</p>').format, rows))


def _render_estimates(metric_estimates: Estimates, metrics: Sequence[str]) -> None:
    values = {
        metric_guide.get_metric_title(name): estimates.build_stacked_estimate(
            metric_estimates[name], name
        )
        for name in metrics
    }
    markup.render_html(markup.create_statistics_row(values))
