"""The strategy editor: a panel that covers the sidebar, so that the page stays visible."""

from playground_ui.widgets.editor.common_widgets import render_explanation
from playground_ui.widgets.editor.panel import render_editor_button
from playground_ui.widgets.editor.session import open_editor

__all__ = ["open_editor", "render_editor_button", "render_explanation"]
