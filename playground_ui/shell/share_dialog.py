"""The Share button and its dialog. The link is built only when the dialog is open."""

import streamlit as st

from playground.settings import PAGES, Settings
from playground.settings.links import build_share_link
from playground_ui.locale.language import t
from playground_ui.runtime import assets, browser_storage, embedding, navigation, state
from playground_ui.widgets import markup

_mount_link = assets.register_component("shell/link.js")
_OPEN_DIALOG_KEY = "sharing"


def render_share_button(page: str) -> None:
    """Render the button and any open dialog, which stays open across automatic reruns."""
    if st.button(t("links.share"), "share", icon=":material/link:", help=t("links.share_help")):
        st.session_state[_OPEN_DIALOG_KEY] = page, False
    open_page, is_for_draft = st.session_state.get(_OPEN_DIALOG_KEY, (None, False))
    if open_page == page:
        dialog = st.dialog(t("links.title"), width="medium", on_dismiss=_close_dialog)
        dialog(_render_dialog)(page, is_for_draft)
    else:
        _close_dialog()


def open_for_draft() -> None:
    """Open the dialog on the Lessons page, with the link to the first part of the draft."""
    st.session_state[_OPEN_DIALOG_KEY] = "lessons", True


def _close_dialog() -> None:
    st.session_state.pop(_OPEN_DIALOG_KEY, None)


def _render_dialog(page: str, is_for_draft: bool) -> None:
    settings = state.get_settings()
    if is_for_draft and (parts := settings.draft.parts):
        link = build_share_link(parts[0].page, Settings.from_lesson_part(settings.draft, 0))
        markup.render_html(t("lessons.own.draft_link_about"))
    else:
        link = build_share_link(page, settings)
        markup.render_html(t("lessons.own.link_about" if settings.lesson.parts else "links.about"))
    address = link.address(_get_base_url())
    labels = {name: t(f"links.{name}") for name in ("label", "copy", "copied")}
    _mount_link(key="link", data={"url": address.url, **labels})
    if address.included_texts:
        markup.render_notice(t("links.holds_text"), "warning")
    else:
        markup.render_caption(t("links.holds_no_text"))
    if not address.is_in_query:
        markup.render_caption(t("links.long", characters=len(address.url)))
    for text in address.omitted_texts:
        short_fingerprint = text.fingerprint[:8]
        markup.render_notice(t("links.left_out", fingerprint=short_fingerprint))
        label, name = t("links.download"), f"text-{short_fingerprint}.txt"
        st.download_button(label, text.content.encode, name, on_click="ignore", key=name)
    if page == "lessons":
        return
    if not settings.lesson.parts:
        with st.expander(t("links.embed.title")):
            markup.render_caption(t("links.embed.about"))
            html = embedding.build_iframe_html(address.url, t(f"frame.pages.{page}"))
            _mount_link(key="embed", data={**labels, "url": html, "label": t("links.embed.label")})
    _render_add_to_lesson_button(page)


def _get_base_url() -> str:
    """Return the app's public URL, without the page or Community Cloud's iframe path `/~/+/`."""
    app_url = browser_storage.get_app_url().replace("/~/+/", "/")
    base_url, _, last_segment = app_url.rpartition("/")
    return base_url if last_segment in PAGES else app_url.rstrip("/")


def _render_add_to_lesson_button(page: str) -> None:
    label, help = t("lessons.own.add"), t("lessons.own.add_help")
    if st.button(label, "add-to-lesson", help, icon=":material/school:"):
        if state.edit_settings(lambda settings: settings.add_view_to_draft(page)):
            navigation.request_page_switch("lessons")
        _close_dialog()
        st.rerun()
