"""Undo and Redo in the top bar, and the notice that something has replaced the settings."""

import streamlit as st

from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.widgets import markup
from playground_ui.widgets.buttons import render_button


def render_undo_controls() -> None:
    """Render the Undo and Redo buttons, and the notice of any `state.replace_settings`."""
    with st.container(key="undo-controls"):
        with st.container(key="history", horizontal=True, gap=None, width="content"):
            for name, action, is_enabled in (
                ("undo", state.undo_edit, state.can_undo()),
                ("redo", state.redo_edit, state.can_redo()),
            ):
                render_button(
                    t(f"session.{name}"),
                    key=name,
                    icon=f":material/{name}:",
                    type="tertiary",
                    disabled=not is_enabled,
                    on_click=action,
                )
        if notice := st.session_state.get("replaced"):
            with st.container(key="replaced", horizontal=True, vertical_alignment="center"):
                markup.render_html(markup.Markup('<span role="status">{}</span>').format(t(notice)))
                render_button(t("session.undo"), "undo-replaced", on_click=state.undo_edit)
