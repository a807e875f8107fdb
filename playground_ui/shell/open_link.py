"""Opens a shared link. Until that succeeds, its status or error replaces the page."""

import streamlit as st

from playground.errors import PlaygroundError
from playground.settings import Text
from playground.settings.clamping import format_clamping_notice
from playground.settings.links import FRAGMENT_MARKER, QUERY_PARAMETER, Link
from playground.text.formats import Selection
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import (
    browser_storage,
    embedding,
    jobs,
    messages,
    navigation,
    saved_texts,
    state,
)
from playground_ui.widgets import markup, uploads
from playground_ui.widgets.buttons import render_button

_OPENED_LINK_KEY = "opened link"


def handle_link(page: str) -> bool:
    """Open any link in the URL, or show what blocks it. Return True if the page may render.

    The link does not wait for browser storage: it is applied at once, and again after a record is
    restored. Only then is it removed from the URL.
    """
    if QUERY_PARAMETER not in st.query_params:
        return True
    is_restored, is_embedded = browser_storage.is_restored(), embedding.is_embedded()
    link_version = st.query_params[QUERY_PARAMETER], browser_storage.get_restore_count()
    # An embedded view with a restored record opened its link in an earlier session.
    is_resumed = is_embedded and browser_storage.get_restore_count()
    if st.session_state.get(_OPENED_LINK_KEY) != link_version and not is_resumed:
        if not _try_open_link(page, is_restored):
            return False
        st.session_state[_OPENED_LINK_KEY] = link_version
    if is_restored and not is_embedded:
        st.query_params.clear()
        del st.session_state[_OPENED_LINK_KEY]
    return True


def build_unembedded_url(page: str) -> str:
    """Return the current link relative to the app, without the embedding parameters."""
    code, fragment = st.query_params.get(QUERY_PARAMETER), browser_storage.get_url_fragment()
    return (
        page + (f"?{QUERY_PARAMETER}={code}" if code else "") + (f"#{fragment}" if fragment else "")
    )


def _try_open_link(page: str, is_restored: bool) -> bool:
    texts = saved_texts.get_saved_texts()
    if not is_restored and st.query_params[QUERY_PARAMETER] == FRAGMENT_MARKER:
        return False
    try:
        link = Link.from_code(_get_link_code()).resolve_texts(*texts.contents.values())
        if not is_restored and (link.list_missing_texts() or link.page != page):
            return False
        if not link.list_missing_texts():
            _apply_link(link)
            return True
        if texts.fetch_texts(text.fingerprint for text in link.list_missing_texts()):
            _render_missing_text_form(link.list_missing_texts())
        else:
            markup.render_caption(t("links.opening"))
    except PlaygroundError as error:
        markup.render_error(error)
    render_button(t("links.leave"), on_click=st.query_params.clear)
    return False


def _get_link_code() -> str:
    code = st.query_params[QUERY_PARAMETER]
    if code == FRAGMENT_MARKER and not (code := browser_storage.get_url_fragment()):
        raise PlaygroundError("links.no_fragment")
    return code


def _apply_link(link: Link) -> None:
    """Apply the link's settings, even if its corpus fails to load, which the page reports."""
    state.replace_settings(link.merge_settings, "session.replaced.link")
    jobs.require_confirmation()
    if link.clamped_values:
        messages.add_message(
            format_clamping_notice(link.clamped_values, language.get_language()), "warning"
        )
    navigation.request_page_switch(link.page)


def _render_missing_text_form(missing_texts: list[Text]) -> None:
    markup.render_notice(t("links.awaited", fingerprint=missing_texts[0].fingerprint[:8]))
    key = missing_texts[0].fingerprint
    files = uploads.render_file_uploader(key=f"files:{key}")
    encoding = uploads.render_encoding_select(key=f"encoding:{key}")
    pasted_text = st.text_area(t("links.paste"), key=f"pasted:{key}")
    if files or pasted_text:
        uploaded_files = list(map(uploads.File.from_uploaded_file, files))
        selection = Selection(everything=True)  # The sender may have kept markup, names or times.
        text = (
            uploads.parse_files(uploaded_files, encoding, selection).text
            if files
            else Text(pasted_text)
        )
        if files and text not in missing_texts:
            text = uploads.parse_files(uploaded_files, encoding).text
        if text not in missing_texts:
            raise PlaygroundError("links.other_text")
        saved_texts.get_saved_texts().contents[text.fingerprint] = text
        st.rerun()
