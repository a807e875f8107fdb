"""Checks the assumptions about Streamlit's private API. See also tests/browser/test_failures.py."""

import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from playground_ui.runtime import streamlit_internals


def run_script(script):
    return AppTest.from_function(script, default_timeout=60).run()


def request_rerun_once():
    import streamlit as st

    from playground_ui.runtime import streamlit_internals

    st.session_state["run_count"] = st.session_state.get("run_count", 0) + 1
    check_interrupt = streamlit_internals.get_interrupt_check()
    check_interrupt()
    if st.session_state["run_count"] == 1:
        streamlit_internals.request_rerun()
        check_interrupt()
        raise AssertionError("the first run was not interrupted")
    st.text(streamlit_internals.has_script_started())


def raise_with_error_handler():
    import streamlit as st

    from playground_ui.runtime import streamlit_internals

    streamlit_internals.set_error_handler(lambda error: bool(st.text(f"handled {error}")))
    raise ValueError("this")


def upload_and_remove_file():
    import streamlit as st
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    from playground_ui.runtime import streamlit_internals

    if file := st.file_uploader("File"):
        context = get_script_run_ctx()
        st.text(len(context.uploaded_file_mgr.get_files(context.session_id, [file.file_id])))
        streamlit_internals.remove_uploaded_file(file.file_id)
        st.text(len(context.uploaded_file_mgr.get_files(context.session_id, [file.file_id])))


def test_there_is_no_interrupt_outside_a_session():
    assert streamlit_internals.get_interrupt_check() is None


def test_a_requested_rerun_interrupts_the_script_at_its_next_check():
    app = run_script(request_rerun_once)
    assert (app.session_state["run_count"], app.text[0].value, len(app.exception)) == (2, "True", 0)


def test_the_error_handler_replaces_streamlits_display():
    app = run_script(raise_with_error_handler)
    assert (app.text[0].value, len(app.exception)) == ("handled this", 0)


def test_a_removed_upload_is_gone_from_the_session():
    app = run_script(upload_and_remove_file)
    app.file_uploader[0].set_value(("a.txt", b"a", "text/plain")).run()
    assert [element.value for element in app.text] == ["1", "0"]


@pytest.mark.parametrize("directory", ["playground_ui", "pages"])
def test_no_other_module_imports_streamlits_runtime(directory):
    pattern = re.compile(r"streamlit\.(runtime|errors|proto)")
    paths = (Path(__file__).parents[2] / directory).rglob("*.py")
    names = {path.name for path in paths if pattern.search(path.read_text("utf-8"))}
    assert names <= {"streamlit_internals.py"}
