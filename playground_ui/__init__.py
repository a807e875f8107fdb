"""The Streamlit side: routing, state, controls, charts and messages."""

from playground_ui.locale.language import t

__all__ = ["t"]
