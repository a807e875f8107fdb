"""Run a blocking call in a thread, so that the caller can report progress and cancel it."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import TypeVar

from playground.progress import report_checkpoint

Result = TypeVar("Result")
ProgressCallback = Callable[[float], None]

_POLL_INTERVAL_SECONDS = 0.1


def run_in_background(task: Callable[[ProgressCallback], Result]) -> Result:
    """Return `task(report_progress)`, run in a thread while this one calls `report_checkpoint`.

    Any thread may call `report_progress` with the completed fraction. After a checkpoint has
    raised, that call raises `CancelledError`, which ends the abandoned task.
    """
    future: Future[Result] = Future()
    completed_fraction, is_cancelled = 0.0, False

    def report_progress(fraction: float) -> None:
        nonlocal completed_fraction
        if is_cancelled:
            raise CancelledError
        completed_fraction = fraction

    def run_task() -> None:
        try:
            future.set_result(task(report_progress))
        except BaseException as error:
            future.set_exception(error)

    report_checkpoint()
    # An executor's thread would block the exit of the process.
    threading.Thread(target=run_task, daemon=True).start()
    try:
        while not wait([future], _POLL_INTERVAL_SECONDS).done:
            report_checkpoint(completed_fraction)
    finally:
        is_cancelled = True
    report_checkpoint(completed_fraction)
    return future.result()
