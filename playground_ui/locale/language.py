"""The visitor's language: their browser's, until they choose one."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

import streamlit as st

from playground.catalogue import Language, format_message
from playground.context_variables import override_variable
from playground.errors import PlaygroundError

LANGUAGE_NAMES: dict[Language, str] = {"en": "English", "ko": "한국어"}


_current_language: ContextVar[Language | None] = ContextVar("language", default=None)
"""Caches the language, to avoid a session lookup per message. A thread serves one visitor."""


def get_language() -> Language:
    """Return the selected language, else Korean for a Korean browser locale, else English."""
    if cached_language := _current_language.get():
        return cached_language
    is_korean = (st.context.locale or "").lower().split("-")[0] == "ko"
    language: Language = st.session_state.get("language") or ("ko" if is_korean else "en")
    _current_language.set(language)
    return language


def set_language(language: Language) -> None:
    """Select `language` for this session."""
    st.session_state["language"] = language
    _current_language.set(language)


def override_language(language: Language) -> AbstractContextManager[None]:
    """Use `language` in a block that has no visitor, as in a notebook."""
    if language not in LANGUAGE_NAMES:
        choices = ", ".join(map(repr, LANGUAGE_NAMES))
        raise PlaygroundError("text.choice", name="language", value=repr(language), choices=choices)
    return override_variable(_current_language, language)


def t(key: str, /, **values: object) -> str:
    """Translate the catalogue entry `key` into the visitor's language, formatted with `values`."""
    return format_message(key, get_language(), **values)
