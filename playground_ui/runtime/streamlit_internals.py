"""Every use of Streamlit's private Python API. requirements.txt pins the minor version for it."""

from collections.abc import Callable

from streamlit.errors import FragmentHandledException as FragmentHandledException
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import RerunData, ScriptRunContext, get_script_run_ctx
from streamlit.runtime.scriptrunner import StopException as StopException


def get_interrupt_check() -> Callable[[], object] | None:
    """Return a function that raises on Stop, a newer request or a closed connection.

    Returns None outside a session's thread.
    """
    context = get_script_run_ctx(suppress_warning=True)
    return context.yield_check if context else None


def remove_uploaded_file(file_id: str) -> None:
    """Drop Streamlit's copy of an upload, which it would keep until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


def set_error_handler(handler: Callable[[Exception], bool]) -> None:
    """Pass `handler` what escapes a callback, a fragment or the script in this session.

    Callbacks run before any script, so the handler must also be on the session itself.
    """
    if (context := get_script_run_ctx()) is None:
        return
    context.on_script_error = handler
    sessions = getattr(Runtime.instance(), "_session_mgr", None)  # AppTest has none.
    if sessions and (session_info := sessions.get_active_session_info(context.session_id)):
        session_info.session._on_script_error = handler


def has_script_started() -> bool:
    """Return False while the callbacks of a run are being called."""
    return _require_context().has_script_started


def request_rerun() -> None:
    """Queue a run of the current page. Unlike `st.rerun`, this returns."""
    context = _require_context()
    assert context.script_requests is not None
    request = RerunData(
        context.query_string,
        page_script_hash=context.page_script_hash,
        context_info=context.context_info,
    )
    context.script_requests.request_rerun(request)


def _require_context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context is not None
    return context
