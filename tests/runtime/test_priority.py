from concurrent.futures import ThreadPoolExecutor

import pytest

from playground_ui.runtime import priority


def test_a_long_job_pauses_during_interactive_work(monkeypatch):
    monkeypatch.setattr(priority, "MAX_PAUSE_SECONDS", 60)
    with ThreadPoolExecutor(1) as pool:
        with priority.mark_interactive_work():
            pause_future = pool.submit(priority.yield_to_interactive_work)
            with pytest.raises(TimeoutError):
                pause_future.result(0.1)
        assert pause_future.exception(30) is None


def test_interactive_priority_expires_after_the_maximum_pause():
    with priority.mark_interactive_work():
        priority.yield_to_interactive_work()
        assert priority.yield_to_interactive_work() == 0


def test_only_another_threads_work_is_contention():
    with ThreadPoolExecutor(1) as pool:
        with priority.mark_interactive_work():
            assert (priority.is_contended(), pool.submit(priority.is_contended).result()) == (
                False,
                True,
            )
        assert not pool.submit(priority.is_contended).result()
