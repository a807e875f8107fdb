"""The page menu, links between pages, and page switches."""

from contextvars import ContextVar

import streamlit as st
from streamlit.navigation.page import Page

from playground.settings import PAGES
from playground_ui.locale.language import t

PAGE_ICONS = {
    "corpus": ":material/article:",
    "lessons": ":material/school:",
    "heatmap": ":material/grid_on:",
    "score": ":material/calculate:",
    "sparsity": ":material/blur_on:",
    "markov": ":material/hub:",
    "step": ":material/step:",
    "beam": ":material/account_tree:",
    "compare": ":material/bar_chart:",
    "tradeoffs": ":material/show_chart:",
}
"""The icon of a link to each page."""
HOME_PAGE = "corpus"

current_page: ContextVar[str | None] = ContextVar("showing", default=None)
"""The page that the router is running."""


class StopPage(Exception):
    """Ends the page's script, and lets the router finish the run."""


def render_menu() -> Page:
    """Render the top menu with all pages, and return the selected page."""
    # The home page is at "/". This hidden entry serves it under its name too.
    home_alias = st.Page(
        f"pages/{HOME_PAGE}.py", title=t(f"frame.pages.{HOME_PAGE}"), visibility="hidden"
    )
    return st.navigation([*map(_create_page, PAGES), home_alias], position="top")


def render_next_page_link(page_name: str) -> None:
    """Render a link to the page after `page_name`. Lessons is last and has none."""
    page_order = [*(name for name in PAGES if name != "lessons"), "lessons"]
    if page_name == page_order[-1]:
        return
    name = page_order[page_order.index(page_name) + 1]
    label = t("session.next_step", page=t(f"frame.pages.{name}"), about=t(f"frame.about.{name}"))
    with st.container(key="next-step", horizontal_alignment="right"):
        st.page_link(
            _create_page(name), label=label, icon=":material/arrow_forward:", icon_position="right"
        )


def render_page_link(page_name: str, label: str | None = None) -> None:
    """Render a link to the page `page_name`, with its icon."""
    st.page_link(_create_page(page_name), label=label, icon=PAGE_ICONS.get(page_name))


def request_page_switch(page_name: str) -> None:
    """Request a switch to `page_name`, from a callback or for after the current page renders."""
    st.session_state["destination"] = page_name


def apply_page_switch(page_name: str) -> None:
    """Switch to the requested page, unless it is the current page, `page_name`."""
    destination = st.session_state.pop("destination", page_name)
    if destination != page_name:
        st.switch_page(_create_page(destination))


def _create_page(name: str) -> Page:
    title = t(f"frame.pages.{name}")
    path, is_default = ("home", True) if name == HOME_PAGE else (name, False)
    return st.Page(f"pages/{name}.py", title=title, url_path=path, default=is_default)
