"""The paginated list of one strategy's samples."""

import math
from typing import get_args

import streamlit as st

from playground.metrics.measure import get_training_corpus
from playground.metrics.sample_annotations import (
    CORPUS_FILTERS,
    SampleFilter,
    count_distinct_samples,
)
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.runtime.cache import call_cached
from playground_ui.views import sample_list
from playground_ui.views.compare import controls, text
from playground_ui.views.compare.data import DIVERSITY_METRIC, Comparison
from playground_ui.widgets import markup

_ROWS_PER_PAGE = 10


def render_samples(comparison: Comparison) -> None:
    """Render the filters and one page of distinct samples for each model."""
    view = state.get_settings().views.compare
    slot = view.listed if view.listed in comparison.labels else _find_default_slot(comparison)
    corpora = [get_training_corpus(model) for model in comparison.plan.models]
    filters = [
        name for name in get_args(SampleFilter) if all(corpora) or name not in CORPUS_FILTERS
    ]
    sample_filter = view.only if view.only in filters else "all"
    distinct_samples = [
        call_cached(count_distinct_samples, results.by_slot[slot].samples, corpus, sample_filter)
        for results, corpus in zip(comparison.models, corpora, strict=True)
    ]
    page_count = max(
        math.ceil(max(len(indices) for indices, _ in distinct_samples) / _ROWS_PER_PAGE), 1
    )
    page = min(view.page, page_count - 1)
    page_slice = slice(page * _ROWS_PER_PAGE, (page + 1) * _ROWS_PER_PAGE)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.render_sample_filters(comparison.labels, slot, filters, sample_filter)
        with st.container(horizontal=True, width="content"):
            controls.render_page_button("previous", page - 1, page_count)
            controls.render_page_button("next", page + 1, page_count)
    for index, column in enumerate(st.columns(len(distinct_samples), gap="medium")):
        results, (first_indices, occurrence_counts) = (
            comparison.models[index],
            distinct_samples[index],
        )
        runner, method = results.runner, results.by_slot[slot].method
        counts = {
            "different": len(first_indices),
            "matching": int(occurrence_counts.sum()),
            "all": runner.count,
        }
        summary = t("compare.samples.summary", **counts, page=page + 1, pages=page_count)
        name = comparison.get_model_name(results)
        with column:
            markup.render_caption(
                name and f"{name}: ", summary if len(first_indices) else t("compare.samples.none")
            )
            sample_list.render_sample_list(
                runner,
                method,
                first_indices[page_slice],
                occurrence_counts[page_slice],
                key=f"sample list {index}",
            )
    markup.render_caption(
        t("compare.samples.dashed") + " " if any(corpora) else "", t("compare.samples.key")
    )


def _find_default_slot(comparison: Comparison) -> int:
    """Return the slot nearest to real text, else that with the top diversity × naturalness."""
    results = comparison.models[-1]

    def compute_score(slot: int) -> float:
        estimates = map(results.by_slot[slot].estimates.get, (DIVERSITY_METRIC, "naturalness"))
        return math.prod(estimate.high for estimate in estimates if estimate)

    nearest_slots = text.find_nearest_strategies(comparison, results)
    return nearest_slots[0] if nearest_slots else max(results.by_slot, key=compute_score)
