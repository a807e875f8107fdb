import secrets

import pytest
from streamlit.testing.v1 import AppTest

from playground.progress import report_checkpoint
from playground_ui.runtime import jobs
from tests.ui.app import get_page_text, list_page_errors, rerun_app

UNCONFIRMED_SESSION = {jobs._CONFIRMATION_REQUIRED_KEY: True}
STOPPED_SESSION = {jobs._STOPPED_JOBS_KEY: {"Thinking": "jobs.stopped"}}


def compute_answer(name):
    if name == "out of memory":
        raise MemoryError
    report_checkpoint()
    return "the answer"


def render_job_page(name, nbytes):
    from playground_ui.runtime import jobs
    from playground_ui.runtime.cache import call_cached
    from playground_ui.shell import page
    from playground_ui.widgets import markup
    from tests.runtime.test_jobs import compute_answer

    with page.catch_playground_errors(), jobs.declare_job("Thinking", nbytes, remedy="Think less."):
        markup.render_html(call_cached(compute_answer, name))


def open_job_page(nbytes, name=None, session=()):
    app = AppTest.from_function(
        render_job_page, args=(name or secrets.token_hex(), nbytes), default_timeout=60
    )
    for key, value in dict(session).items():
        app.session_state[key] = value
    return rerun_app(app)


@pytest.mark.parametrize(
    ("session", "expected_text"),
    [(UNCONFIRMED_SESSION, "takes more than 0 seconds"), (STOPPED_SESSION, "Stopped.")],
)
def test_unconfirmed_long_jobs_and_stopped_jobs_wait_for_a_click(
    session, expected_text, monkeypatch
):
    monkeypatch.setattr(jobs, "MAX_UNCONFIRMED_CPU_SECONDS", 0)
    app = open_job_page(0, session=session)
    assert expected_text in get_page_text(app)
    monkeypatch.undo()
    assert "the answer" not in get_page_text(rerun_app(app)), (
        "a rerun must not spend the budget again"
    )
    app.button[0].click()
    assert get_page_text(rerun_app(app)) == "the answer"


def test_short_and_cached_jobs_need_no_confirmation():
    assert get_page_text(open_job_page(0, session=UNCONFIRMED_SESSION)) == "the answer"
    assert get_page_text(open_job_page(0, "known")) == "the answer"
    assert get_page_text(open_job_page(1e15, "known", session=UNCONFIRMED_SESSION)) == "the answer"


def test_a_memory_error_includes_the_remedy():
    (message,) = list_page_errors(open_job_page(1e15))
    assert message.startswith("This needs about 1,000,000,000 MB")
    assert message.endswith("Think less.")
    assert list_page_errors(open_job_page(0, "out of memory")) == [
        "The server ran out of memory for this. Think less."
    ]
