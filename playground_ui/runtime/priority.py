"""Pauses long jobs while another visitor's interactive request is handled.

NumPy releases the GIL at nearly every call, and reacquiring it takes milliseconds. A request that
competed with a long job would be several times slower.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_PAUSE_SECONDS = 0.2
"""The longest pause of a job, and the longest that one request has priority."""
_GRACE_PERIOD_SECONDS = 0.02
"""How long priority lasts after a request, since the same visitor may send another."""

_priority_deadline = 0.0
_interactive_thread_ids: list[int] = []


@contextmanager
def mark_interactive_work() -> Iterator[None]:
    """Give the block priority over long jobs, for at most `MAX_PAUSE_SECONDS`."""
    global _priority_deadline
    _priority_deadline = time.monotonic() + MAX_PAUSE_SECONDS
    _interactive_thread_ids.append(threading.get_ident())
    try:
        yield
    finally:
        _interactive_thread_ids.remove(threading.get_ident())
        _priority_deadline = time.monotonic() + _GRACE_PERIOD_SECONDS


def is_contended() -> bool:
    """Return True if another thread is inside `mark_interactive_work`."""
    return any(thread_id != threading.get_ident() for thread_id in _interactive_thread_ids[:])


def yield_to_interactive_work() -> float:
    """Sleep during interactive work, up to `MAX_PAUSE_SECONDS`. Return the seconds slept."""
    start_time = now = time.monotonic()
    while now < min(_priority_deadline, start_time + MAX_PAUSE_SECONDS):
        time.sleep(_GRACE_PERIOD_SECONDS / 2)
        now = time.monotonic()
    return now - start_time
