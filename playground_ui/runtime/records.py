"""The record: the session's settings, language and undo history as the browser stores them.

Each field is a string of JSON, in which a text is its fingerprint.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from playground.errors import PlaygroundError
from playground.settings import Settings
from playground.settings.clamping import ClampedValue, format_clamping_notice
from playground.settings.serialization import deserialize_value, serialize_value
from playground_ui.locale import language
from playground_ui.runtime import jobs, messages, saved_texts, state
from playground_ui.runtime.history import Edit

Record = Mapping[str, Any]

_MAX_STORED_EDIT_COUNT = 10


def get_record_version() -> object:
    """Return a value that changes whenever the visitor changes anything in the record."""
    return state.get_history().version, state.get_settings().views, st.session_state.get("language")


def serialize_session() -> Record:
    """Return the record without the history, which is longer and changes less often."""
    fields = {
        "settings": state.get_settings(),
        "aside": state.get_user_settings(),
        "language": st.session_state.get("language"),
    }
    return {name: json.dumps(serialize_value(value, {})) for name, value in fields.items()}


def serialize_history() -> str:
    """Return the last `_MAX_STORED_EDIT_COUNT` entries of the undo stack as a JSON array."""
    edits = state.get_history().undo_stack[-_MAX_STORED_EDIT_COUNT:]
    return f"[{', '.join(edit.serialized_json for edit in edits)}]"


def restore_record(record: Record, deleted_fingerprints: Sequence[str], *, is_late: bool) -> bool:
    """Restore the valid parts of `record`. Return False while its texts are being fetched.

    `deleted_fingerprints` identifies the texts that were deleted after the record was stored.
    `is_late` is True if the visitor has already changed the session.
    """
    stored_language = _parse_field(record, "language")
    if stored_language in tuple(language.LANGUAGE_NAMES) and not is_late:
        language.set_language(stored_language)
    if "settings" not in record:
        return True
    clamped_values: list[ClampedValue] = []
    settings, is_complete = _recover_settings(_parse_field(record, "settings"), clamped_values)
    if not is_late and not saved_texts.get_saved_texts().fetch_texts(
        saved_texts.collect_texts(settings).keys() - deleted_fingerprints
    ):
        return False
    user_settings = _parse_field(record, "aside")
    user_settings = _recover_settings(user_settings, [])[0] if user_settings else None
    state.restore_settings(
        settings, user_settings, _parse_edits(record), deleted_fingerprints, is_late=is_late
    )
    jobs.require_confirmation()
    if not is_complete:
        state.report_error(PlaygroundError("session.not_restored"))
    if clamped_values:
        messages.add_message(
            format_clamping_notice(clamped_values, language.get_language()), "warning"
        )
    return True


def _parse_field(record: Record, name: str) -> Any:
    try:
        return json.loads(record[name])
    except (KeyError, TypeError, ValueError):
        return None


def _recover_settings(serialized: Any, clamped_values: list[ClampedValue]) -> tuple[Settings, bool]:
    """Return the settings and whether all parts were valid. An invalid part gets its default."""
    with suppress(PlaygroundError):
        return deserialize_value(Settings, serialized, {}, clamped_values), True
    parts = serialized if isinstance(serialized, dict) else {}
    valid_parts = {name: part for name, part in parts.items() if _is_deserializable({name: part})}
    if isinstance(views := parts.get("views"), dict):
        pages = (
            page for page, view in views.items() if _is_deserializable({"views": {page: view}})
        )
        valid_parts["views"] = {page: views[page] for page in pages}
    return deserialize_value(Settings, valid_parts, {}, []), False


def _is_deserializable(serialized: dict[str, Any]) -> bool:
    try:
        deserialize_value(Settings, serialized, {}, [])
    except PlaygroundError:
        return False
    return True


def _parse_edits(record: Record) -> list[Edit]:
    try:
        pairs = _parse_field(record, "history") or []
        return [
            Edit(*(deserialize_value(Settings, serialized, {}, []) for serialized in pair))
            for pair in pairs
        ]
    except (TypeError, ValueError):
        return []
