"""Detects and overrides the visitor's light or dark theme."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

import streamlit as st

from playground.context_variables import override_variable

_dark_override: ContextVar[bool | None] = ContextVar("dark theme", default=None)


def is_dark() -> bool:
    """Return True if the theme, or an active `override_theme`, is dark."""
    override = _dark_override.get()
    return st.context.theme.type == "dark" if override is None else override


def override_theme(is_dark: bool) -> AbstractContextManager[None]:
    """Use the dark or the light theme in a block that has no session, as in a notebook."""
    return override_variable(_dark_override, bool(is_dark))
