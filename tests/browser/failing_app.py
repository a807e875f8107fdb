"""The app with an exception in a page, a fragment and a callback, for test_failures.py."""

import streamlit as st

from playground_ui.shell import lesson_banner, router


def raise_error():
    raise RuntimeError("a private detail")


@st.fragment
def render_failing_fragment():
    if st.button("Fail in a fragment"):
        raise_error()


def render_fault_buttons(page):
    st.button("Fail in a callback", on_click=raise_error)
    render_failing_fragment()
    if st.button("Fail in the page"):
        raise_error()


lesson_banner.render_banner = render_fault_buttons
router.run_app()
