"""The shell's interface for page scripts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from playground.errors import PlaygroundError
from playground_ui.runtime import navigation
from playground_ui.runtime.navigation import render_page_link, request_page_switch
from playground_ui.shell import model_summary, router
from playground_ui.shell.model_requirements import require_model_features
from playground_ui.widgets import markup

__all__ = [
    "begin_page",
    "catch_playground_errors",
    "render_page_link",
    "request_page_switch",
    "require_model_features",
    "stop_page",
]

_HEADER_TEMPLATE = markup.Markup(
    '<header class="pg-head"><h1>{}</h1><small>{}</small><p>{}</p></header>'
)


def begin_page(title: str, introduction: str) -> None:
    """Render the page's `title` and `introduction`. Every page calls this first.

    A deep link to a cold server runs only the page's script, so this then runs the router.
    """
    if navigation.current_page.get() is None:
        router.run_app()
        st.stop()
    markup.render_html(
        _HEADER_TEMPLATE.format(title, model_summary.format_model_summary(), introduction)
    )


def stop_page() -> NoReturn:
    """End the page here. Unlike `st.stop`, this lets the router finish."""
    raise navigation.StopPage


@contextmanager
def catch_playground_errors() -> Iterator[None]:
    """Render a `PlaygroundError` of the block at its position, and continue with the page."""
    try:
        yield
    except PlaygroundError as error:
        markup.render_error(error)
