"""The editor's session state (its page and selected strategy), which links do not include."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from playground.settings import Entry, Settings, editing
from playground.settings.paths import replace_path_value
from playground_ui.runtime import navigation, state


def open_editor(slot: int | None = None) -> None:
    """Open the editor on the strategy in `slot`, or on the list if `slot` is None."""
    st.session_state["editor"] = {"slot": slot}


def open_import_panel() -> None:
    """Open the editor on the form that imports an engine's settings."""
    st.session_state["editor"] = {"slot": None, "pasting": True}


def is_import_open() -> bool:
    """Return True if the editor, which must be open, shows the import form."""
    return "pasting" in st.session_state["editor"]


def close_editor() -> None:
    """Close the editor if it is open."""
    st.session_state.pop("editor", None)


def is_editor_open() -> bool:
    """Return True if the editor is open on the current page.

    The first call after opening records the page, because a callback cannot determine it.
    """
    editor_state, current_page = st.session_state.get("editor"), navigation.current_page.get()
    return (
        editor_state is not None and editor_state.setdefault("page", current_page) == current_page
    )


def get_selected_entry() -> Entry | None:
    """Return the entry that the open editor shows, or None if there is none."""
    return state.get_settings().find_entry(st.session_state["editor"]["slot"])


def add_strategy(edit: Callable[[Settings], Settings]) -> None:
    """Apply `edit`, which appends a strategy, and select that in the editor and the Step page."""
    previous_count = len(state.get_settings().strategies)
    is_step_page = st.session_state.get("editor", {}).get("page") == "step"

    def append_strategy(settings: Settings) -> Settings:
        settings = edit(settings)
        for entry in settings.strategies[previous_count:] if is_step_page else ():
            settings = replace_path_value(
                settings, "views.step", settings.views.step.focus_slot(entry.slot)
            )
        return settings

    state.edit_settings(append_strategy)
    for entry in state.get_settings().strategies[previous_count:]:
        open_editor(entry.slot)


def update_entry(slot: int, **values: Any) -> None:
    """Set fields of the entry in `slot`."""
    state.edit_settings(lambda settings: editing.update_entry(settings, slot, **values))


def remove_strategy(slot: int) -> None:
    """Remove the strategy in `slot` from the settings."""
    state.edit_settings(lambda settings: settings.remove_strategy(slot))
