"""The controls that every page shares."""

import streamlit as st

from playground.catalogue import Language
from playground.settings import Settings
from playground_ui.lessons import LESSONS
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.shell import corpus_menu, model_controls, share_dialog
from playground_ui.widgets import inputs


def render_sidebar(page: str) -> None:
    """Render the Share button and the language, corpus and model controls for `page`."""
    with st.container(
        horizontal=True,
        horizontal_alignment="distribute",
        vertical_alignment="center",
        gap=None,
    ):
        share_dialog.render_share_button(page)
        _render_language_menu()
    corpus_menu.render_corpus_menu()
    model_controls.render_model_controls(page)


def _render_language_menu() -> None:
    inputs.render_select(
        t("frame.language"),
        language.LANGUAGE_NAMES,
        language.get_language(),
        _select_language,
        key="language-menu",
        buttons=True,
        size="medium",
        label_visibility="collapsed",
    )


def _select_language(new_language: Language) -> None:
    """Set the language, and translate a lesson's corpus or unmodified first-visit settings."""
    old_language, settings = language.get_language(), state.get_settings()
    language.set_language(new_language)
    if lesson := LESSONS.get(settings.views.lessons.current):
        state.amend_settings(
            lambda current: lesson.translate_settings(current, old_language, new_language)
        )
    elif settings == Settings.create_for_first_visit(old_language):
        state.amend_settings(lambda _: Settings.create_for_first_visit(new_language))
