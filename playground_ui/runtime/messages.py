"""Messages shown above the page until the visitor's next action."""

from typing import Literal

import streamlit as st

Severity = Literal["info", "success", "warning", "error"]

_PENDING_KEY, _DISPLAYED_KEY = "messages waiting", "messages shown"


def add_message(text: str, severity: Severity = "info") -> None:
    """Queue `text` for display. Identical texts are shown once."""
    st.session_state.setdefault(_PENDING_KEY, {})[text] = severity


def pop_messages() -> dict[str, Severity]:
    """Remove and return the queued messages, as a severity by text."""
    pending_messages: dict[str, Severity] = st.session_state.pop(_PENDING_KEY, {})
    st.session_state[_DISPLAYED_KEY] = pending_messages
    return pending_messages


def requeue_messages() -> None:
    """Queue the displayed messages again, for a rerun that the visitor did not cause."""
    for text, severity in st.session_state.get(_DISPLAYED_KEY, {}).items():
        add_message(text, severity)
