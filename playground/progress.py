"""Progress reporting and cancellation of long computations.

A long loop calls `report_checkpoint`, or iterates over `track_progress(items)`. Both are no-ops
outside `listen_to_progress`. The listener receives the completed fraction, and cancels the
computation by raising an exception.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from playground.context_variables import override_variable

Item = TypeVar("Item")


@dataclass
class _ProgressState:
    listener: Callable[[float], object]
    start_fraction: float = 0
    span_fraction: float = 1
    """With `start_fraction`, the interval of the total progress that the current scope covers."""
    completed_fraction: float = 0


_progress_state: ContextVar[_ProgressState | None] = ContextVar("progress state", default=None)


def listen_to_progress(listener: Callable[[float], object]) -> AbstractContextManager[None]:
    """Call `listener` at each checkpoint of the block, with a non-decreasing fraction in [0, 1]."""
    return override_variable(_progress_state, _ProgressState(listener))


def report_checkpoint(fraction: float = 0) -> None:
    """Report `fraction` of the current scope as complete. The listener may raise to cancel."""
    if state := _progress_state.get():
        state.completed_fraction = max(
            state.completed_fraction, state.start_fraction + state.span_fraction * min(fraction, 1)
        )
        state.listener(min(state.completed_fraction, 1))


@contextmanager
def scope_progress(start: float, stop: float) -> Iterator[None]:
    """Map the block's progress to the interval from `start` to `stop` of the enclosing scope."""
    if (state := _progress_state.get()) is None:
        yield
        return
    report_checkpoint(start)
    outer_start, outer_span = state.start_fraction, state.span_fraction
    state.start_fraction, state.span_fraction = (
        outer_start + outer_span * start,
        outer_span * (stop - start),
    )
    try:
        yield
    finally:
        state.start_fraction, state.span_fraction = outer_start, outer_span


def track_progress(items: Collection[Item]) -> Iterator[Item]:
    """Yield each of `items` inside a progress scope of equal size."""
    for index, item in enumerate(items):
        with scope_progress(index / len(items), (index + 1) / len(items)):
            yield item


@contextmanager
def acquire_lock(lock: Any) -> Iterator[None]:
    """Hold a `threading` lock for the block, with checkpoints that can cancel the wait for it."""
    while not lock.acquire(timeout=0.1):
        report_checkpoint()
    try:
        yield
    finally:
        lock.release()
