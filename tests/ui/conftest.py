import sys

import pytest

from playground_ui.locale import language
from playground_ui.runtime import cache, jobs, state, theme


def find_cached_function():
    """Return the innermost function that `call_cached` is computing, or None.

    Session reads by a job, for its label or progress bar, are not inputs of that function.
    """
    frame = sys._getframe(2)
    while frame and frame.f_globals is not vars(jobs):
        if frame.f_code is cache.call_cached.__code__:
            return frame.f_locals["function"]
        if frame.f_globals.get("__name__") == "playground_ui.runtime.models":
            return None
        frame = frame.f_back
    return None


@pytest.fixture(autouse=True)
def _forbid_hidden_cache_inputs(monkeypatch):
    """Fail a test in which a cached function reads session state that is not in its key."""
    violations = set()

    def guard_reader(module, name, allowed_callers):
        original_reader = getattr(module, name)

        def read_and_check():
            if (function := find_cached_function()) not in allowed_callers:
                violations.add(f"{function} calls {module.__name__}.{name}")
            return original_reader()

        monkeypatch.setattr(module, name, read_and_check)

    guard_reader(language, "get_language", (None, cache._call_for_display))
    guard_reader(theme, "is_dark", (None, cache._call_for_display))
    guard_reader(state, "get_settings", (None,))
    yield
    assert not violations
