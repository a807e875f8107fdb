"""The editor's button, and the panel that it opens."""

import streamlit as st

from playground_ui.figure.model import FrameSource
from playground_ui.locale.language import t
from playground_ui.runtime import assets, state
from playground_ui.widgets import inputs, markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.editor import (
    common_widgets,
    engines,
    session,
    strategy_form,
    strategy_list,
)

_mount_panel_script = assets.register_component("widgets/editor/panel.js")


def render_editor_button(*, is_step_page: bool = False, source: FrameSource | None = None) -> None:
    """Render the button that toggles the editor, and the panel if it is open.

    Args:
        is_step_page: Whether the list also selects the strategies that the Step page shows.
        source: Provides the frames that update the page while a slider is dragged.
    """
    is_open = session.is_editor_open()
    with st.container(width="content", gap=None):
        render_button(
            t("editor.button", count=len(state.get_settings().strategies)),
            key="editor-button",
            help=t("editor.button_help"),
            on_click=session.close_editor if is_open else session.open_editor,
            type="primary" if is_open else "secondary",
            icon=":material/tune:",
        )
        if is_open:
            st.html(assets.build_style_element("widgets/editor/style.css"))
            with st.container(key="editor-panel"):
                _render_panel(is_step_page, source)


def _render_panel(is_step_page: bool, source: FrameSource | None) -> None:
    entry, is_importing = session.get_selected_entry(), session.is_import_open()
    with common_widgets.create_row(key="editor-head"):
        with st.container():
            if entry or is_importing:
                render_button(
                    t("editor.back"),
                    key="editor-back",
                    on_click=session.open_editor,
                    type="tertiary",
                    icon=":material/arrow_back:",
                )
            else:
                markup.render_html(markup.Markup("<h2>{}</h2>").format(t("editor.title")))
        common_widgets.render_icon_button(
            "undo", t("editor.undo"), state.undo_edit, key="undo", disabled=not state.can_undo()
        )
        common_widgets.render_icon_button(
            "close", t("editor.close"), session.close_editor, key="close"
        )
        _mount_panel_script(
            key="editor-script", data={"showing": entry.slot if entry else is_importing}
        )
        inputs.suppress_double_clicks(container_key="editor-panel")
    with st.container():
        if entry:
            strategy_form.render_strategy_form(entry, source)
        elif is_importing:
            engines.render_import()
        else:
            strategy_list.render_strategy_list(is_step_page)
