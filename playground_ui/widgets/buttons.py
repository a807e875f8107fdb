"""Buttons whose callback sees a value that was typed just before the click.

A busy server receives both in one request, and Streamlit calls buttons' callbacks before the
script applies figures' events. A callback must also read the settings when it runs: arguments that
were bound when the button was rendered lack that value.
"""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from playground_ui.figure.streamlit_host import apply_events
from playground_ui.runtime import pending_callbacks


def render_button(
    label: str,
    key: str | None = None,
    help: str | None = None,
    *,
    on_click: Callable[..., object] | None,
    args: Sequence[Any] = (),
    **options: Any,
) -> None:
    """Render `st.button`, whose `on_click(*args)` runs after the callbacks of all inputs."""

    def handle_click() -> None:
        pending_callbacks.mark_page_stale()
        pending_callbacks.retry_pending_callbacks()
        apply_events()
        if on_click:
            on_click(*args)

    st.button(label, key, help, handle_click, **options)
