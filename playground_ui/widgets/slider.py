"""A slider that updates figures while it is dragged, unlike `st.slider`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from playground.knobs import Knob
from playground_ui.figure.model import Control, Figure, create_slot
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.widgets.number_parsing import submit_number


def create_control(
    label: str,
    value: float,
    knob: Knob,
    on_change: Callable[[Any], object],
    *,
    help: str,
    **options: Any,
) -> Control:
    """Create a `Control` that passes `on_change` a number valid for `knob`.

    An invalid value is reported under `label`. `options` are further fields of `Control`.
    """
    submit = partial(submit_number, label=label, knob=knob, on_change=on_change)
    return Control(label, help, value, knob, submit, **options)


def render_slider(control: Control, key: str) -> None:
    """Render `control` as a standalone slider."""
    render_figure(Figure(create_slot(key), controls={key: control}), key)
