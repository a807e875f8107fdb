"""One run of the app: the menu, any link or message, the sidebar, the page."""

import gc
from contextlib import suppress

import streamlit as st
from streamlit.navigation.page import Page

from playground.context_variables import override_variable
from playground_ui.figure import streamlit_host
from playground_ui.locale.language import t
from playground_ui.runtime import (
    assets,
    browser_storage,
    connection,
    embedding,
    jobs,
    messages,
    navigation,
    pending_callbacks,
    priority,
    state,
    theme,
)
from playground_ui.shell import failures, lesson_banner, model_controls, open_link, sidebar, undo
from playground_ui.widgets import markup, palette
from playground_ui.widgets.buttons import render_button

# Exclude the imported libraries from garbage collection, which would stall a rerun for 0.1 s.
gc.freeze()

_PAGES_WITHOUT_CHARTS = "corpus", "lessons"


@priority.mark_interactive_work()
def run_app() -> None:
    """Render one complete run of the app, with priority over long jobs."""
    with theme.override_theme(theme.is_dark()):  # Asking Streamlit for each colour would be slow.
        _render_app()


def _render_app() -> None:
    failures.install_error_handler()
    pending_callbacks.pop_stale_flag()
    # The icon comes first, or the browser fetches the page's own icon from Google.
    st.set_page_config(
        page_icon=assets.read_asset("shell/icon.svg"), layout="wide", initial_sidebar_state=290
    )
    page = navigation.render_menu()
    page_name = page.url_path or navigation.HOME_PAGE
    st.set_page_config(f"{page.title} · {t('frame.name')}")
    st.html(palette.THEME_STYLE + assets.build_page_stylesheet(page_name))
    st.html(assets.build_css_variables(name=t("frame.name"), sidebar=t("frame.sidebar")))
    notices = st.container(key="messages")
    jobs.reserve_progress_slot()
    can_render_page = False
    _render_restore_status()
    with st.container(), failures.catch_errors():
        pending_callbacks.retry_pending_callbacks()
        streamlit_host.apply_events()
        state.resume_deferred_edit()
        can_render_page = open_link.handle_link(page_name)
    navigation.apply_page_switch(page_name)
    with st.container(key="unseen"):
        connection.watch_connection()
        streamlit_host.render_foreground_channel(
            preloads_vega=page_name not in _PAGES_WITHOUT_CHARTS
        )
        _handle_background_events()
    if can_render_page:
        state.release_texts()
        _render_shell(page_name)
        _run_page(page, page_name)
        if not (embedding.is_embedded() or state.get_value("views.lessons.current")):
            navigation.render_next_page_link(page_name)
        navigation.apply_page_switch(page_name)
    with notices:
        _render_messages()
    streamlit_host.finish_run()


@st.fragment
def _handle_background_events() -> None:
    """Handle the events that need no full rerun: cursor moves, frame requests and storage."""
    if streamlit_host.apply_events() or pending_callbacks.pop_stale_flag():
        st.rerun()
    browser_storage.synchronize_storage()
    streamlit_host.render_background_channel()


def _render_restore_status() -> None:
    """Render the restore indicator, whose stylesheet hides the page until storage is restored."""
    is_restored = browser_storage.is_restored()
    with st.container(key="restored" if is_restored else "restoring"):
        if not is_restored:
            caption = markup.Markup('<p class="pg-caption pg-restoring">{}</p>')
            st.html(
                caption.format(t("session.restoring"))
                + assets.build_style_element("shell/restoring.css")
            )
            render_button(
                t("session.skip_restore"), "skip-restore", on_click=browser_storage.skip_restore
            )


def _render_shell(page_name: str) -> None:
    undo.render_undo_controls()
    model_controls.apply_automatic_settings()
    if embedding.is_embedded():
        link = markup.Markup('<a class="pg-open" href="{}" target="_blank">{} ↗</a>')
        style = assets.build_style_element("shell/embedding.css")
        st.html(style + link.format(open_link.build_unembedded_url(page_name), t("frame.name")))
    elif not browser_storage.is_restored():
        # The sidebar's widgets take some thirty requests to load, so the page's own go first.
        st.sidebar.html("<div></div>")
    else:
        with st.sidebar, failures.catch_errors():
            sidebar.render_sidebar(page_name)


def _run_page(page: Page, page_name: str) -> None:
    with (
        st.container(key=f"page-{page_name}"),
        failures.catch_errors(),
        suppress(navigation.StopPage),
        override_variable(navigation.current_page, page_name),
    ):
        with st.container():
            lesson_banner.render_banner(page_name)
        page.run()


def _render_messages() -> None:
    for text, severity in messages.pop_messages().items():
        markup.render_notice(text, severity)
    if warning := browser_storage.get_storage_warning():
        markup.render_notice(warning, "warning")
