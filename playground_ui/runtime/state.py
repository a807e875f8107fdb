"""The session's `Settings`: the single source of truth, of which every control is a view."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st

from playground.context_variables import override_variable
from playground.errors import PlaygroundError
from playground.neural import NeuralModel
from playground.ngram import ArpaModel, NgramModel
from playground.settings import Settings, Source
from playground.settings.paths import get_path_value, replace_path_value
from playground.settings.serialization import validate_settings
from playground.text import Corpus
from playground_ui.locale import language
from playground_ui.runtime import (
    jobs,
    messages,
    models,
    neural_models,
    saved_texts,
)
from playground_ui.runtime.history import Edit, UndoHistory

_USER_SETTINGS_KEY, _DEFERRED_EDIT_KEY = "own settings", "deferred edit"
_settings_override: ContextVar[Settings | None] = ContextVar("supposed settings", default=None)
_is_dragging = ContextVar("is dragging", default=False)


def get_settings() -> Settings:
    """Return the session's settings, or those of an active `override_settings`."""
    if override := _settings_override.get():
        return override
    if "settings" not in st.session_state:
        st.session_state["settings"] = _get_default_settings()
    settings: Settings = st.session_state["settings"]
    return settings


def override_settings(settings: Settings) -> AbstractContextManager[None]:
    """Make `get_settings` return `settings` inside a block, which must not edit them."""
    return override_variable(_settings_override, settings)


def mark_dragging(is_held: bool) -> AbstractContextManager[None]:
    """Mark the block's edits as a slider drag if `is_held`, so that they share one undo entry."""
    return override_variable(_is_dragging, is_held)


def get_value(path: str) -> Any:
    """Return the setting at the dotted `path`."""
    return get_path_value(get_settings(), path)


def set_value(path: str, value: Any) -> bool:
    """Set the setting at `path` through `edit_settings`. Return True if it was applied."""
    return edit_settings(lambda settings: replace_path_value(settings, path, value))


def update_fields(path: str, **values: Any) -> bool:
    """Set several fields of the value at `path` at once."""

    def replace_fields(settings: Settings) -> Settings:
        for name, value in values.items():
            settings = replace_path_value(settings, f"{path}.{name}", value)
        return settings

    return edit_settings(replace_fields)


def edit_settings(edit: Callable[[Settings], Settings], *, is_undoable: bool = False) -> bool:
    """Apply `edit` to the settings. Return True if it was applied.

    Invalid settings are rejected with an error message. The visitor's text is accepted even if it
    cannot be tokenized, so that it is not lost. An edit that needs a text from the browser is
    deferred until that arrives. A view-only edit enters the undo history only if `is_undoable`.
    """
    before, history = get_settings(), get_history()
    jobs.reset_cpu_budget()
    retry = partial(edit_settings, edit, is_undoable=is_undoable)
    if not _apply_edit(lambda settings: edit(settings).sync_lesson_with_draft(settings), retry):
        return False
    if history.record_edit(
        _create_history_entry(before), is_dragging=_is_dragging.get(), is_forced=is_undoable
    ):
        st.session_state.pop(_DEFERRED_EDIT_KEY, None)
        jobs.confirm_jobs()
    return True


def replace_settings(edit: Callable[[Settings], Settings], notice_key: str) -> bool:
    """Call `edit_settings` for an edit that overwrites the visitor's choices.

    The catalogue entry `notice_key` is shown beside an Undo button. A text that the edit removes
    from a view is added to the saved texts.
    """
    before = get_settings()
    if not edit_settings(edit, is_undoable=True):
        return False
    if before != get_settings() and before != _get_default_settings():
        st.session_state["replaced"] = notice_key
    if not (_is_in_lesson(before) or _is_in_lesson(get_settings())):
        remaining_texts = saved_texts.collect_texts(get_settings())
        for text in saved_texts.collect_texts(before.views).values():
            if text.fingerprint not in remaining_texts:
                saved_texts.get_saved_texts().save_source(Source(None, text, before.source.reading))
    return True


def amend_settings(edit: Callable[[Settings], Settings]) -> None:
    """Apply an edit that the app itself initiates, without an entry in the undo history."""
    st.session_state["settings"] = validate_settings(edit(get_settings()))


def restore_settings(
    stored_settings: Settings,
    user_settings: Settings | None,
    edits: list[Edit],
    deleted_fingerprints: Sequence[str],
    *,
    is_late: bool,
) -> None:
    """Restore the browser's stored state, without the texts in `deleted_fingerprints`.

    If `is_late`, the session's settings are kept, and the stored ones are prepended to its history.
    """
    history = get_history()
    for fingerprint in deleted_fingerprints:
        stored_settings, user_settings, edits = _remove_text(
            fingerprint, stored_settings, user_settings, edits
        )
    if is_late:
        initial_settings = history.undo_stack[0].before if history.undo_stack else get_settings()
        history.replace_entries(
            [*edits, Edit(stored_settings, initial_settings), *history.undo_stack]
        )
    elif _apply_edit(lambda _: stored_settings):
        st.session_state[_USER_SETTINGS_KEY] = (
            user_settings if _is_in_lesson(stored_settings) else None
        )
        history.replace_entries(edits)
        st.session_state.pop("replaced", None)


def resume_deferred_edit() -> None:
    """Apply the deferred edit, if the texts that it needs have arrived."""
    texts = saved_texts.get_saved_texts()
    if not texts.pending_fetches and (retry := st.session_state.get(_DEFERRED_EDIT_KEY)):
        retry()
        if not texts.pending_fetches:
            st.session_state.pop(_DEFERRED_EDIT_KEY, None)


def release_texts() -> None:
    """Free the contents of texts that are unused and that the browser can resend."""
    history, user_settings = get_history(), get_user_settings()
    edits = (*history.undo_stack, *history.redo_stack)
    history_settings = (settings for edit in edits for settings in (edit.before, edit.after))
    saved_texts.get_saved_texts().prune_contents(
        get_settings(), chain(history_settings, [user_settings] if user_settings else [])
    )


def can_undo() -> bool:
    """Return True if the undo stack is not empty."""
    return bool(get_history().undo_stack)


def can_redo() -> bool:
    """Return True if the redo stack is not empty."""
    return bool(get_history().redo_stack)


def undo_edit() -> None:
    """Revert the latest edit, if any, and push its inverse on the redo stack."""
    _revert_last_edit(get_history().undo_stack, get_history().redo_stack, undo_edit)


def redo_edit() -> None:
    """Reapply the latest undone edit, if any, and push it on the undo stack."""
    _revert_last_edit(get_history().redo_stack, get_history().undo_stack, redo_edit)


def get_history() -> UndoHistory:
    """Return the session's undo history, creating it on first use."""
    return st.session_state.setdefault("history", UndoHistory())


def get_user_settings() -> Settings | None:
    """Return the settings to restore when the visitor leaves the current lesson, or None."""
    return st.session_state.get(_USER_SETTINGS_KEY)


def discard_text(fingerprint: str) -> None:
    """Remove a deleted text from everything in the session that can hold one."""
    st.session_state["settings"], st.session_state[_USER_SETTINGS_KEY], edits = _remove_text(
        fingerprint, get_settings(), get_user_settings(), get_history().undo_stack
    )
    get_history().replace_entries(edits)
    saved_texts.get_saved_texts().discard_text(fingerprint)


def report_error(error: PlaygroundError) -> None:
    """Show `error` above the page until the visitor's next action."""
    messages.add_message(error.in_language(language.get_language()), "error")


def get_corpus() -> Corpus:
    """Return the tokenized corpus of the current settings."""
    return models.load_corpus(get_settings().source)


def get_ngram_model() -> NgramModel:
    """Return the n-gram model of the corpus, even while a neural model is selected."""
    settings = get_settings()
    return models.train_ngram_model(settings.source, settings.model)


def get_backoff_model() -> NgramModel | ArpaModel:
    """Return the trained n-gram or the ARPA model, for callers that need no counts."""
    settings = get_settings()
    return models.load_backoff_model(settings.source, settings.model)


def get_neural_model() -> NeuralModel:
    """Return the last selected neural model, even while the n-gram is selected."""
    return neural_models.get_model(get_settings().neural_model)


def get_selected_model() -> NgramModel | ArpaModel | NeuralModel:
    """Return the model that is selected in the sidebar."""
    return get_neural_model() if get_settings().model_kind == "neural" else get_backoff_model()


def _remove_text(
    fingerprint: str, settings: Settings, user_settings: Settings | None, edits: list[Edit]
) -> tuple[Settings, Settings | None, list[Edit]]:
    """Return the other arguments without this text. Report it if the visitor's lesson had it."""
    remove_text = partial(
        Settings.remove_text, fingerprint=fingerprint, fallback=_get_default_settings().source
    )
    if fingerprint in saved_texts.collect_texts(settings.draft):
        messages.add_message(language.t("session.deleted_from_lesson"))
    remaining_edits = (
        Edit(remove_text(edit.before), remove_text(edit.after))
        for edit in edits
        if edit.before.source.text.fingerprint != fingerprint
    )
    edits = [edit for edit in remaining_edits if edit.before != edit.after]
    return remove_text(settings), user_settings and remove_text(user_settings), edits


def _revert_last_edit(
    source_stack: list[Edit], target_stack: list[Edit], retry: Callable[[], None]
) -> None:
    before, history = get_settings(), get_history()
    if source_stack and _apply_edit(source_stack[-1].revert_settings, retry):
        history.record_reversal(source_stack, target_stack, _create_history_entry(before))
        jobs.confirm_jobs()


def _create_history_entry(before: Settings) -> Edit:
    return Edit(*map(saved_texts.strip_long_texts, (before, get_settings())))


def _apply_edit(
    edit: Callable[[Settings], Settings], retry: Callable[[], object] | None = None
) -> bool:
    before, texts = get_settings(), saved_texts.get_saved_texts()
    try:
        requested_settings = validate_settings(edit(before))
    except PlaygroundError as error:
        report_error(error)
        return False
    if (after := texts.resolve_texts(requested_settings)) is None:
        st.session_state[_DEFERRED_EDIT_KEY] = retry
        return False
    if after != requested_settings:
        report_error(PlaygroundError("session.text_lost"))
        if after.source != requested_settings.source:
            after = replace(after, source=_get_default_settings().source)
    texts.save_source(after.source)
    st.session_state[_USER_SETTINGS_KEY] = _compute_user_settings(before, after)
    if after != before:
        st.session_state.pop("replaced", None)
    st.session_state["settings"] = after
    return True


def _compute_user_settings(before: Settings, after: Settings) -> Settings | None:
    """Return the settings to restore after a lesson, with edits to the visitor's text applied."""
    if not _is_in_lesson(after):
        return None
    if not _is_in_lesson(before):
        return before
    user_settings = get_user_settings()
    text = before.source.text
    if user_settings and text and user_settings.source.text == text and after.source.text:
        return user_settings.replace_source(after.source)
    return user_settings


def _is_in_lesson(settings: Settings) -> bool:
    return bool(settings.views.lessons.current)


def _get_default_settings() -> Settings:
    return Settings.create_for_first_visit(language.get_language())
