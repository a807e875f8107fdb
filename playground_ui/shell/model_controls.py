"""The sidebar's model menu and n-gram settings."""

from contextlib import suppress
from typing import get_args

import streamlit as st

from playground.errors import PlaygroundError
from playground.neural import is_available, list_models
from playground.ngram import Boundaries, Interpolation
from playground.settings import Settings
from playground.settings.automatic import AUTOMATIC_PATHS
from playground.settings.paths import replace_path_value
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import jobs, models, neural_models, state
from playground_ui.widgets import inputs, markup
from playground_ui.widgets.buttons import render_button

PAGES_WITH_SMOOTHER_KNOBS = {"heatmap"}
"""The pages that render the smoother's sliders beside their chart instead of in the sidebar."""


def render_model_controls(page: str) -> None:
    """Render the model menu and the n-gram settings, which collapse for a neural model."""
    _render_model_menu()
    if state.get_settings().model_kind == "ngram":
        _render_ngram_controls(page)
        return
    missing_extra_message = PlaygroundError("neural.missing_extra").in_language(
        language.get_language()
    )
    markup.render_caption(t("models.neural_about") if is_available() else missing_extra_message)
    with st.expander(t("models.ngram_beside")):
        _render_ngram_controls(page)


def apply_automatic_settings() -> None:
    """Apply any due suggestions. For an invalid text they stay due, and the page reports it."""
    if (settings := state.get_settings()).automatic.due:
        with suppress(PlaygroundError):
            suggestions = models.suggest_automatic_values(settings)
            state.amend_settings(lambda current: current.apply_suggestions(suggestions))


def _render_model_menu() -> None:
    def select_model(name: str) -> None:
        state.edit_settings(lambda current_settings: current_settings.select_model(name or None))

    settings = state.get_settings()
    options = {name: t("models.neural", name=name) for name in list_models()}
    is_neural = settings.model_kind == "neural"
    inputs.render_select(
        t("models.label"),
        {"": t("models.ngram"), **options},
        neural_models.resolve_model_name(settings.neural_model) if is_neural else "",
        select_model,
        key="model-menu",
        help=t("models.help"),
        placeholder=t("frame.choose"),
    )


def _render_ngram_controls(page: str) -> None:
    if state.get_settings().source.kind == "arpa":
        markup.render_caption(t("models.arpa_about"))
        return
    inputs.render_setting_slider(
        "model.order", t("frame.order.label"), t("frame.order.help"), live=False
    )
    inputs.render_smoother_select()
    with st.container():
        if page not in PAGES_WITH_SMOOTHER_KNOBS:
            inputs.render_knobs("model.smoother", is_live=page not in inputs.COSTLY_PAGES)
        if isinstance(state.get_settings().model.smoother, Interpolation):
            _render_fit_button()
    _render_automatic_status()
    with st.expander(t("frame.advanced")):
        options = {mode: t(f"models.boundaries.{mode}") for mode in get_args(Boundaries)}
        label, help = t("models.boundaries.label"), t("models.boundaries.help")
        inputs.render_setting_select("model.boundaries", label, options, help)
        inputs.render_toggle("model.open_vocabulary", t("frame.open.label"), t("frame.open.help"))
        inputs.render_integer_input(
            "model.min_count", t("frame.min_count.label"), t("frame.min_count.help")
        )


def _render_fit_button() -> None:
    def fit_weights() -> None:
        jobs.confirm_jobs()
        state.edit_settings(
            lambda settings: replace_path_value(
                settings, "model.smoother", models.fit_interpolation_weights(settings)
            )
        )

    has_test_text = state.get_settings().views.sparsity.get_active_test_text()
    label = t("models.fit.label")
    help = t("models.fit.test_text_help" if has_test_text else "models.fit.help")
    render_button(
        label, key="fit-weights", help=help, on_click=fit_weights, icon=":material/auto_fix_high:"
    )


def _render_automatic_status() -> None:
    """List the automatic and the manually set settings, with a button that resets the latter."""

    def format_names(names: list[str]) -> str:
        return ", ".join(t(f"models.automatic.{name}") for name in names)

    settings = state.get_settings()
    automatic_names = settings.automatic.list_active_names()
    manual_names = [name for name in AUTOMATIC_PATHS if name not in automatic_names]
    if settings.views.lessons.current:
        return
    with st.container(gap=None, key="automatic"):
        if automatic_names:
            markup.render_caption(
                t("models.automatic.following", names=format_names(automatic_names))
            )
        if manual_names:
            markup.render_caption(t("models.automatic.chosen", names=format_names(manual_names)))
            render_button(
                t("models.automatic.back"),
                key="back-to-automatic",
                help=t("models.automatic.back_help"),
                on_click=lambda: state.edit_settings(Settings.reset_to_automatic),
                type="tertiary",
                icon=":material/restart_alt:",
            )
