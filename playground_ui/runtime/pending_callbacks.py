"""Widget callbacks that were interrupted, and so must be run again.

A newer request stops a callback at its next use of the session, and Streamlit does not call it
again. An upload would be lost to any click that came while it was being read.
"""

from collections.abc import Callable
from contextvars import ContextVar

import streamlit as st

from playground.context_variables import override_variable
from playground_ui.runtime.streamlit_internals import StopException

Callback = Callable[[], object]

is_retrying = ContextVar("is repeating a callback", default=False)


def create_callback_runner() -> Callable[[Callback], None]:
    """Return a function that retries the interrupted callbacks and then runs a new one.

    If the new one is interrupted too, it stays pending.
    """
    pending = _get_pending_callbacks()

    def run_after_pending(callback: Callback) -> None:
        pending.append(callback)
        mark_page_stale()
        _retry_callbacks(pending, pending[:-1])
        _run_callback(pending, callback)

    return run_after_pending


def mark_page_stale() -> None:
    """Record that a widget's callback has run, after which Streamlit may rerun only a fragment."""
    st.session_state["page is stale"] = True


def pop_stale_flag() -> bool:
    """Return whether `mark_page_stale` was called since the last call of this function."""
    return st.session_state.pop("page is stale", False)


def retry_pending_callbacks() -> None:
    """Run each interrupted callback again, from its start."""
    pending = _get_pending_callbacks()
    _retry_callbacks(pending, pending[:])


def _retry_callbacks(pending: list[Callback], interrupted_callbacks: list[Callback]) -> None:
    with override_variable(is_retrying, True):
        for callback in interrupted_callbacks:
            _run_callback(pending, callback)


def _run_callback(pending: list[Callback], callback: Callback) -> None:
    is_interrupted = False
    try:
        callback()
    except StopException:
        is_interrupted = True
        raise
    finally:
        if not is_interrupted:
            pending[:] = (other for other in pending if other is not callback)


def _get_pending_callbacks() -> list[Callback]:
    return st.session_state.setdefault("pending callbacks", [])
