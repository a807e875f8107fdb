"""Binds a Streamlit widget to an external value, and reports only the user's changes.

Every browser request carries the values of all widgets at the time it was sent, and Streamlit
reports any that differs from the server's as user input. A widget whose value changes externally
is therefore replaced under a new key instead of assigned to, and a repeated value is ignored.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import streamlit as st

from playground_ui.runtime import pending_callbacks

Value = TypeVar("Value")


def bind_widget(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Return the `key` and `on_change` arguments for a widget whose default is `value`.

    The widget is replaced if it shows another value. `on_change` receives the user's input.
    """
    # A page switch clears a widget's state, while the browser still shows the rendered value.
    rendered_values = st.session_state.setdefault("drawn", {})
    if st.session_state.get(_get_widget_key(key), rendered_values.get(key, value)) != value:
        reset_widget(key)
    rendered_values[key] = value
    return build_widget_arguments(key, value, on_change)


def build_widget_arguments(
    key: str, default: Any, on_change: Callable[[Any], object]
) -> dict[str, Any]:
    """Return the arguments of `bind_widget`, but keep a widget that differs from `default`."""
    widget_key = _get_widget_key(key)

    def report_change(value: Any) -> None:
        if widget_key == _get_widget_key(key):
            on_change(value)

    read_value = partial(st.session_state.get, widget_key, default)
    return {
        "key": widget_key,
        "on_change": create_change_callback(read_value(), read_value, report_change),
    }


def create_change_callback(
    last_value: Value, read_value: Callable[[], Value], on_change: Callable[[Value], object]
) -> Callable[[], None]:
    """Return a callback that passes `read_value()` to `on_change` if it differs from `last_value`.

    Streamlit also calls back for a widget that is no longer rendered, if a late request has it.
    """
    run_callback = pending_callbacks.create_callback_runner()

    def forward_change(previous_value: Value, read_input: Callable[[], Value]) -> None:
        nonlocal last_value
        last_value = read_input()
        if last_value != previous_value:
            on_change(last_value)

    return lambda: run_callback(partial(forward_change, last_value, cache(read_value)))


def reset_widget(key: str) -> None:
    """Replace the widget `key` by one that shows its default."""
    _get_generations()[key] = _get_generations().get(key, 0) + 1


def clear_session(*preserved_keys: str) -> None:
    """Clear the session state except for `preserved_keys`, and replace every bound widget."""
    next_generations = {key: generation + 1 for key, generation in _get_generations().items()}
    for key in set(st.session_state) - set(preserved_keys):
        del st.session_state[key]
    _get_generations().update(next_generations)


def _get_widget_key(key: str) -> str:
    generation = _get_generations().setdefault(key, 0)
    return f"{key}~{generation}" if generation else key


def _get_generations() -> dict[str, int]:
    return st.session_state.setdefault("generations", {})
