"""The controls that Compare and Trade-offs share."""

from collections.abc import Sequence

import streamlit as st

from playground.settings.limits import LIMITS
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.widgets import inputs, metric_guide


def render_run_controls(uses_neural_model: bool) -> None:
    """Render the controls for the prompt, the sample count, the length and the seed."""
    inputs.render_prompt_input()
    if uses_neural_model:
        label, help = t("frame.samples.label"), t("compare.neural_samples_help")
        span = min(4, LIMITS.samples), min(200, LIMITS.samples)
        inputs.render_setting_slider(
            "neural_samples", label, help, span=span, step="log", live=False
        )
    else:
        inputs.render_sample_count_slider()
    inputs.render_length_slider()
    inputs.render_seed_input()


def render_metric_select(
    path: str, available_metrics: Sequence[str], selected_metrics: Sequence[str], help: str
) -> None:
    """Render a multiselect of metrics for `path`. Clearing it restores the default metrics."""
    metrics_by_title = {metric_guide.get_metric_title(name): name for name in available_metrics}
    titles = list(map(metric_guide.get_metric_title, selected_metrics))
    binding = inputs.bind_widget(
        f"{path}:{hash(tuple(metrics_by_title))}",
        titles,
        lambda selected_titles: state.set_value(
            path, [metrics_by_title[title] for title in selected_titles] or None
        ),
    )
    st.multiselect(
        t("compare.metrics"),
        metrics_by_title,
        titles,
        help=help,
        placeholder=t("frame.choose"),
        wrap=True,
        **binding,
    )
