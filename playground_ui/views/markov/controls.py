"""Controls for the chain's start token, strategy and step count."""

import streamlit as st

from playground.decoding import Strategy
from playground.markov.chain import MAX_STEP_COUNT
from playground_ui import t
from playground_ui.figure.frames import trim_settings
from playground_ui.figure.model import FrameSource
from playground_ui.runtime import state
from playground_ui.views.markov.sections import build_frame
from playground_ui.widgets import inputs, labels


def render_controls() -> None:
    """Render the start token input, the strategy selector and the step slider."""
    start_column, strategy_column, step_column = st.columns([1, 1.3, 2], gap="medium")
    with start_column:
        label, help = t("markov.start.label"), t("markov.start.help")
        inputs.render_text_input(
            "views.markov.start", label, help, placeholder=t("markov.start.empty")
        )
    with strategy_column:
        _render_strategy_select()
    with step_column:
        label, help = t("markov.steps.label"), t("markov.steps.help")
        settings = state.get_settings()
        fields = () if settings.views.markov.strategy is None else ("strategies",)
        source = FrameSource(build_frame, trim_settings(settings, "markov", *fields))
        inputs.render_setting_slider(
            "views.markov.steps", label, help, source=source, prefetch_count=MAX_STEP_COUNT
        )


def _render_strategy_select() -> None:
    """Render a selector of the unmodified model and each listed strategy but beam searches."""
    settings = state.get_settings()
    names, selected_slot = (
        labels.build_strategy_labels(settings.strategies),
        settings.views.markov.strategy,
    )
    slots = [entry.slot for entry in settings.strategies if isinstance(entry.method, Strategy)]
    inputs.render_select(
        t("markov.strategy.label"),
        {None: t("markov.strategy.none"), **{slot: names[slot] for slot in slots}},
        selected_slot if selected_slot in slots else None,
        lambda slot: state.set_value("views.markov.strategy", slot),
        key="views.markov.strategy",
        help=t("markov.strategy.help"),
    )
