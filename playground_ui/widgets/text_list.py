"""The user's saved texts: their labels, and the list that renames and deletes them."""

from collections import Counter
from functools import partial

import streamlit as st

from playground_ui.locale.language import t
from playground_ui.runtime import browser_storage, saved_texts, state
from playground_ui.runtime.binding import bind_widget
from playground_ui.runtime.saved_texts import SavedText
from playground_ui.widgets import markup
from playground_ui.widgets.buttons import render_button

_MAX_NAME_LENGTH = 100
_PREVIEW_LENGTH = 24
_VISIBLE_ROW_COUNT = 4


def build_text_labels() -> dict[str, str]:
    """Return a label for each fingerprint. Duplicate labels get the character count as a suffix."""
    entries = saved_texts.get_saved_texts().entries
    names = {fingerprint: _format_label(entry) for fingerprint, entry in entries.items()}
    name_counts = Counter(names.values())
    return {
        fingerprint: name
        if name_counts[name] == 1
        else f"{name} ({entries[fingerprint].characters:,})"
        for fingerprint, name in names.items()
    }


def render_text_list() -> None:
    """Render the list of saved texts and the button that clears the browser storage."""
    entries = saved_texts.get_saved_texts().entries
    lesson_texts = saved_texts.collect_texts(state.get_settings().draft)
    with st.container():
        if entries:
            with st.expander(t("session.texts.title", count=len(entries)), key="saved-texts"):
                is_scrollable = len(entries) > _VISIBLE_ROW_COUNT
                with st.container(height=340 if is_scrollable else "content", border=False):
                    for fingerprint, entry in entries.items():
                        _render_row(fingerprint, entry, fingerprint in lesson_texts)
    with st.popover(t("session.clear.label"), icon=":material/delete:"):
        markup.render_html(t("session.clear.about"))
        render_button(
            t("session.clear.confirm"), on_click=browser_storage.clear_storage, type="primary"
        )


def _format_label(entry: SavedText) -> str:
    return entry.name or t("session.texts.unnamed", start=entry.start[:_PREVIEW_LENGTH])


def _render_row(fingerprint: str, entry: SavedText, is_in_lesson: bool) -> None:
    texts, key = saved_texts.get_saved_texts(), f"saved-{fingerprint}"
    is_in_use = fingerprint == state.get_settings().source.text.fingerprint
    with st.container(gap="xxsmall", key=key):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False):
            st.text_input(
                t("session.texts.name", fingerprint=fingerprint[:8]),
                entry.name,
                placeholder=entry.start,
                max_chars=_MAX_NAME_LENGTH,
                label_visibility="collapsed",
                **bind_widget(f"name-{key}", entry.name, partial(texts.rename_text, fingerprint)),
            )
            render_button(
                t("session.texts.use"),
                f"use-{key}",
                on_click=partial(_select_text, entry),
                disabled=is_in_use,
            )
            with st.popover(t("session.texts.delete"), key=f"ask-{key}"):
                markup.render_html(t("session.texts.delete_about", name=_format_label(entry)))
                if is_in_lesson:
                    markup.render_caption(t("session.texts.delete_from_lesson"))
                render_button(
                    t("session.texts.delete_confirm"),
                    f"delete-{key}",
                    on_click=partial(_delete_text, fingerprint),
                    type="primary",
                )
        details = [t("session.texts.characters", count=entry.characters)]
        if is_in_use:
            details.append(t("session.texts.in_use"))
        if fingerprint in texts.unstored_fingerprints:
            details.append(t("session.texts.unstored"))
        markup.render_caption(" · ".join(details))


def _select_text(entry: SavedText) -> None:
    state.set_value("source", entry.source)


def _delete_text(fingerprint: str) -> None:
    state.discard_text(fingerprint)
    saved_texts.get_saved_texts().delete_text(fingerprint)
