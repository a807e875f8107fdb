"""Persists the session in the visitor's browser, which holds the only durable copy.

Each run sends the browser the record, the changes to the list of texts, and each new text once.
The browser sends one report at a time, and repeats it until its `id` is acknowledged:

| Field | Content |
|---|---|
| `greeting` | The handshake of a new session: the stored record, its deleted texts, and the URL |
| `revision`, `listed`, `unstored` | The list of texts, as of the last revision applied |
| `piece` | The next chunk of a text that the session requested |
| `draft` | Unsubmitted input whose text box no longer exists, which becomes a saved text |
| `needs` | The texts that the browser must store but never received |
| `failure` | The reason why storage is unavailable, if it is |
| `deleted`, `cleared` | The visitor's deletions in another tab |
"""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st

from playground.errors import PlaygroundError
from playground.settings import Source, Text
from playground.settings.serialization import deserialize_value, serialize_value
from playground.text import Reading
from playground.text.formats import detect_syntax, read_text
from playground_ui.locale.language import t
from playground_ui.runtime import assets, binding, embedding, messages, records, saved_texts, state
from playground_ui.runtime.saved_texts import SavedText

StorageFailure = Literal["blocked", "silent", "full"]

_COMPONENT_KEY = "browser-storage"

_mount_component = assets.register_component(
    "runtime/browser_storage.js",
    *(f"runtime/{name}.js" for name in ("database", "draft_storage", "drafts")),
)


@dataclass
class _BrowserState:
    """The session's state in the storage protocol."""

    session_id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_clear_requested: bool = False
    """Whether the browser must clear its storage before the handshake."""
    last_report_id: float | None = None
    url_fragment: str | None = None
    """The part of the URL after "#", or None until the handshake."""
    url: str = ""
    is_record_late: bool = False
    """Whether the record arrived after the visitor had already changed the session."""
    restore_count: int = 0
    pending_record: records.Record | None = None
    """The handshake's record, while its texts are being fetched."""
    deleted_fingerprints: list[str] = field(default_factory=list)
    """The texts that `pending_record` references and that were deleted after it was stored."""
    restored_version: object = field(default_factory=records.get_record_version)
    """The record version after the restore. Nothing is stored until the version changes."""
    has_changes: bool = False
    sent_fingerprints: set[str] = field(default_factory=set)
    sent_history_version: int = -1
    failure: StorageFailure | None = None
    is_awaiting_confirmation: bool = False
    """Whether the page shows something that the next confirmation will change."""
    is_rerun_needed: bool = False


def is_restored() -> bool:
    """Return True if the stored record has been restored, or if there is no browser."""
    browser = _get_browser_state()
    return not _has_browser() or (
        browser.url_fragment is not None and browser.pending_record is None
    )


def skip_restore() -> None:
    """Stop waiting for the stored record, and cancel the pending text fetches."""
    browser = _get_browser_state()
    browser.url_fragment, browser.pending_record = get_url_fragment(), None
    saved_texts.get_saved_texts().pending_fetches.clear()


def get_restore_count() -> int:
    """Return how many times a stored record has replaced the session's settings."""
    return _get_browser_state().restore_count


def get_app_url() -> str:
    """Return the URL that the browser reported. In an iframe, Streamlit's may be the parent's."""
    return _get_browser_state().url or st.context.url or ""


def get_url_fragment() -> str:
    """Return the part of the URL after "#", which only the browser can report."""
    return _get_browser_state().url_fragment or ""


def is_write_finished(text: Text) -> bool:
    """Return True if the write of `text` has succeeded or failed; else rerun when it has."""
    is_pending = (
        _has_browser() and text.fingerprint in saved_texts.get_saved_texts().pending_changes
    )
    _get_browser_state().is_awaiting_confirmation |= is_pending
    return not is_pending


def get_storage_warning() -> str | None:
    """Return a warning if a storage failure means that a reload would lose data, else None."""
    browser = _get_browser_state()
    if browser.failure == "blocked" and not browser.has_changes:
        return None
    return browser.failure and t(f"session.storage.{browser.failure}")


def clear_storage() -> None:
    """Delete the texts and settings in this session, in the browser and in its other tabs."""
    _reset_session().is_clear_requested = True


def synchronize_storage() -> None:
    """Exchange changes with the browser. Call it in a fragment, which each report then reruns."""
    browser, texts, history = (
        _get_browser_state(),
        saved_texts.get_saved_texts(),
        state.get_history(),
    )
    texts.save_source(state.get_settings().source)
    if not _has_browser():
        browser.is_rerun_needed = bool(texts.pending_fetches)
        texts.lost_fingerprints.update(texts.pending_fetches)
        texts.pending_fetches.clear()
    browser.has_changes |= browser.restored_version != records.get_record_version()
    unsent_contents = {
        key: text.content
        for key, text in texts.contents.items()
        if key not in browser.sent_fingerprints
    }
    data = {
        "session": browser.session_id,
        "wipe": browser.is_clear_requested,
        "embedded": embedding.is_embedded(),
        "restored": is_restored(),
        "received": browser.last_report_id,
        "record": records.serialize_session() if browser.has_changes else None,
        "history": records.serialize_history()
        if browser.sent_history_version != history.version
        else None,
        "revision": texts.revision,
        "changes": {
            key: serialize_value(entry, {}) for key, entry in texts.pending_changes.items()
        },
        "contents": unsent_contents,
        "held": list(texts.contents),
        "wanted": {key: len(pieces) for key, pieces in texts.pending_fetches.items()},
    }
    _mount_component(key=_COMPONENT_KEY, data=data, on_report_change=_handle_report)
    browser.sent_fingerprints, browser.sent_history_version = set(texts.contents), history.version
    if browser.is_rerun_needed:
        browser.is_rerun_needed = False
        messages.requeue_messages()
        st.rerun()


def _get_browser_state() -> _BrowserState:
    if "browser" not in st.session_state:
        st.session_state["browser"] = _BrowserState()
    browser: _BrowserState = st.session_state["browser"]
    return browser


def _has_browser() -> bool:
    return st.context.url is not None


def _reset_session() -> _BrowserState:
    binding.clear_session("language")
    return _get_browser_state()


def _handle_report() -> None:
    report, browser = st.session_state[_COMPONENT_KEY].get("report"), _get_browser_state()
    if (
        not report
        or report["session"] != browser.session_id
        or report["id"] == browser.last_report_id
    ):
        return
    if report["cleared"]:
        _reset_session().is_rerun_needed = True
        messages.add_message(t("session.cleared_elsewhere"))
        return
    texts = saved_texts.get_saved_texts()
    displayed_state = browser.failure, dict(texts.entries)
    browser.failure = report["failure"]
    browser.sent_fingerprints -= set(report["needs"])
    texts.confirm_revision(
        report["revision"], map(_parse_saved_text, report["listed"]), report["unstored"]
    )
    for fingerprint in report["deleted"]:
        _handle_deletion(fingerprint)
    if greeting := report.get("greeting"):
        _handle_handshake(greeting)
    if piece := report.get("piece"):
        _handle_text_chunk(**piece)
    if draft := report.get("draft"):
        _save_draft(draft)
    if browser.pending_record is not None:
        _restore_record(browser.pending_record)
    is_confirmed = browser.is_awaiting_confirmation and not texts.pending_changes
    if is_confirmed or displayed_state != (browser.failure, texts.entries):
        browser.is_awaiting_confirmation = False
        browser.is_rerun_needed |= is_restored()
    browser.last_report_id = report["id"]


def _restore_record(record: records.Record) -> None:
    browser = _get_browser_state()
    if not records.restore_record(
        record, browser.deleted_fingerprints, is_late=browser.is_record_late
    ):
        return
    browser.pending_record, browser.is_rerun_needed = None, True
    if "settings" in record and not browser.is_record_late:
        browser.restored_version, browser.has_changes = records.get_record_version(), False
        browser.restore_count += 1


def _parse_saved_text(serialized: dict[str, Any]) -> SavedText:
    try:
        return deserialize_value(SavedText, serialized, {}, [])
    except PlaygroundError:  # A reading that this version does not support must not hide the text.
        source = Source(None, Text.from_fingerprint(serialized["source"]["text"]), Reading())
        return SavedText(source, serialized["name"], serialized["start"], serialized["characters"])


def _handle_handshake(greeting: dict[str, Any]) -> None:
    browser = _get_browser_state()
    browser.pending_record, browser.url_fragment = greeting["record"], greeting["fragment"]
    browser.deleted_fingerprints = greeting["deleted"]
    browser.url, browser.is_record_late = (
        greeting["address"],
        greeting["late"] and browser.has_changes,
    )
    if browser.is_clear_requested and not browser.failure:
        messages.add_message(t("session.cleared"), "success")
    browser.is_clear_requested = False


def _handle_deletion(fingerprint: str) -> None:
    if fingerprint == state.get_settings().source.text.fingerprint:
        messages.add_message(t("session.deleted_elsewhere"))
    state.discard_text(fingerprint)
    _get_browser_state().is_rerun_needed = True


def _save_draft(content: str) -> None:
    """Save unsubmitted input as a text. A chat loses its names and times, as on submission."""
    try:
        text = Text(read_text(content).text if detect_syntax(content) == "chat" else content)
    except PlaygroundError as error:
        state.report_error(error)
    else:
        saved_texts.get_saved_texts().add_text(text)
        messages.add_message(t("session.draft_saved"))
    _get_browser_state().is_rerun_needed |= is_restored()


def _handle_text_chunk(fingerprint: str, number: int, content: str | None, last: bool) -> None:
    browser, texts = _get_browser_state(), saved_texts.get_saved_texts()
    if (chunks := texts.pending_fetches.get(fingerprint)) is None or number != len(chunks):
        return
    chunks.append(content or "")
    if not last:
        return
    try:
        text = Text("".join(texts.pending_fetches.pop(fingerprint)))
    except PlaygroundError as error:  # The operator has lowered the limit since it was stored.
        state.report_error(error)
        text = Text()
    if text:
        texts.contents[fingerprint] = text
        browser.sent_fingerprints.add(fingerprint)
    else:
        texts.lost_fingerprints.add(fingerprint)
    browser.is_rerun_needed |= is_restored() and not texts.pending_fetches
