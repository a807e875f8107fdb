"""Handles unexpected exceptions: logs the traceback, and shows a generic message.

This is independent of `client.showErrorDetails`, since a host may override that setting.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from playground.errors import PlaygroundError
from playground_ui.locale.language import t
from playground_ui.runtime import state, streamlit_internals
from playground_ui.widgets import markup

_logger = logging.getLogger(__name__)


@contextmanager
def catch_errors() -> Iterator[None]:
    """Catch any exception of the block, and render an error notice at its position."""
    try:
        yield
    except PlaygroundError as error:
        markup.render_error(error)
    except streamlit_internals.FragmentHandledException:
        pass  # `_handle_uncaught_error` has rendered it.
    except Exception:
        _logger.exception("The page failed")
        _render_failure_notice()


def install_error_handler() -> None:
    """Handle this session's uncaught exceptions from callbacks, fragments and the router."""
    streamlit_internals.set_error_handler(_handle_uncaught_error)


def _handle_uncaught_error(error: Exception) -> bool:
    """Report `error`, which Streamlit has logged. Return True to suppress Streamlit's display."""
    if streamlit_internals.has_script_started():
        if isinstance(error, PlaygroundError):
            markup.render_error(error)
        else:
            _render_failure_notice()
        return True
    # A callback failed, after which Streamlit would leave the page empty.
    state.report_error(
        error if isinstance(error, PlaygroundError) else PlaygroundError("session.failed")
    )
    streamlit_internals.request_rerun()
    return True


def _render_failure_notice() -> None:
    notice = markup.Markup('<div class="pg-notice error" role="alert" data-failure>{}</div>')
    st.html(notice.format(t("session.failed")))
