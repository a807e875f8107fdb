"""Long computations, with a memory reservation, a progress bar and cancellation.

    with jobs.declare_job(t("compare.working"), nbytes, remedy=t("compare.lower")):
        runs = [call_cached(run, model, method) for method in methods]

A job starts at the block's first cache miss, so a block whose results are all cached costs nothing.
"""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from playground import progress
from playground.context_variables import override_variable
from playground.errors import PlaygroundError
from playground.settings.limits import LIMITS, MEGABYTE
from playground.size_checks import enforce_limits
from playground_ui.locale.language import t
from playground_ui.runtime import assets, memory, priority, streamlit_internals

PROGRESS_BAR_DELAY = 0.4
"""Seconds of work before the progress bar appears."""
MAX_UNCONFIRMED_CPU_SECONDS = 5
"""The CPU time after which a job needs confirmation, unless the visitor's edit started it."""
_REDRAW_INTERVAL = 0.1
_RESIZE_TIMEOUT = 20
"""Seconds that a running job waits for more memory, whose holder may be waiting for its result."""

_CONFIRMATION_REQUIRED_KEY, _STOPPED_JOBS_KEY = "jobs held", "job stopped"
_current_job: ContextVar["_Job | None"] = ContextVar("job", default=None)
_progress_slot: ContextVar[DeltaGenerator | None] = ContextVar("progress slot", default=None)
_cpu_deadline: ContextVar[float | None] = ContextVar("CPU deadline", default=None)
_run_button_count = ContextVar("run buttons", default=0)


class JobPostponedError(PlaygroundError):
    """A job needs confirmation. `markup.render_error` shows it beside `render_run_button`."""


class _CpuBudgetExceededError(Exception):
    """Aborts a job. It is not a `PlaygroundError`, which a cached function may catch and cache."""


def require_confirmation() -> None:
    """Make long jobs wait for a click, because the settings came from a link or a restore."""
    st.session_state[_CONFIRMATION_REQUIRED_KEY] = True
    st.session_state.pop(_STOPPED_JOBS_KEY, None)


def confirm_jobs() -> None:
    """Let all jobs run, because the visitor has requested them by an edit or a click."""
    st.session_state.pop(_CONFIRMATION_REQUIRED_KEY, None)
    st.session_state.pop(_STOPPED_JOBS_KEY, None)


def reset_cpu_budget() -> None:
    """Allow jobs that exceeded the CPU budget to be retried, after a setting has changed."""
    stopped_jobs = st.session_state.get(_STOPPED_JOBS_KEY, {})
    st.session_state[_STOPPED_JOBS_KEY] = {
        label: key for label, key in stopped_jobs.items() if key != "jobs.long"
    }


def require_click(message_key: str, **values: object) -> None:
    """Raise `JobPostponedError` unless the visitor has confirmed the job, such as a download."""
    if streamlit_internals.get_interrupt_check() and st.session_state.get(
        _CONFIRMATION_REQUIRED_KEY
    ):
        raise JobPostponedError(message_key, **values)


def render_run_button(retry: Callable[[], object] | None = None) -> None:
    """Render the button that confirms a postponed job. A page may have several.

    Pass `retry` for a job that a callback started, since a rerun of the page does not repeat it.
    """

    def handle_click() -> None:
        confirm_jobs()
        if retry:
            retry()

    _run_button_count.set(number := _run_button_count.get() + 1)
    st.button(t("jobs.run"), f"run-job-{number}", on_click=handle_click, type="primary")


def reserve_progress_slot() -> None:
    """Reserve a placeholder for the progress bar, so that showing it moves no other element."""
    _progress_slot.set(st.empty())
    _run_button_count.set(0)


@contextmanager
def declare_job(label: str, nbytes: float = 0, remedy: str = "") -> Iterator[None]:
    """Run the block as one job that reserves `nbytes`. `remedy` names the setting to lower.

    Raises `JobPostponedError` if it needs confirmation, and `PlaygroundError` if memory is short.
    """
    with _Job(label, nbytes, remedy).enter_scope():
        yield


def limit_duration(cpu_seconds: float) -> AbstractContextManager[None]:
    """Make the block's jobs show no progress, and raise `TimeoutError` after `cpu_seconds`."""
    return override_variable(_cpu_deadline, time.thread_time() + cpu_seconds)


@contextmanager
def start_job() -> Iterator[None]:
    """Start the enclosing declared job, or without one run the block as a job of no estimate."""
    with ExitStack() as stack:
        if (job := _current_job.get()) is None:
            job = stack.enter_context(_Job(None, 0, "").enter_scope())
        job.start_once()
        yield


class _Job:
    def __init__(self, label: str | None, nbytes: float, remedy: str) -> None:
        self._label, self._nbytes, self._remedy = label, nbytes, remedy
        self._parent = _current_job.get()
        self._check_interrupt = streamlit_internals.get_interrupt_check()
        self._start_cpu_time = time.thread_time()
        self._exit_stack = ExitStack()
        self._is_started = self._is_queued = False
        self._next_redraw_time = self._next_pause_time = time.monotonic() + PROGRESS_BAR_DELAY
        self._progress_bar: DeltaGenerator | None = None
        self._placeholder: DeltaGenerator | None = None

    @contextmanager
    def enter_scope(self) -> Iterator["_Job"]:
        try:
            with (
                override_variable(_current_job, self),
                progress.listen_to_progress(self._handle_progress),
                enforce_limits(self._check_size),
                self._exit_stack,
            ):
                yield self
        except memory.InsufficientMemoryError as error:
            # Raised by `_check_size`, and converted only here so that it is never cached.
            raise self._build_memory_error(error) from None
        except _CpuBudgetExceededError:
            if self._parent:
                raise
            raise JobPostponedError("jobs.long", seconds=MAX_UNCONFIRMED_CPU_SECONDS) from None
        except MemoryError:
            raise PlaygroundError("jobs.ran_out", remedy=self._remedy) from None
        finally:
            if self._placeholder:
                self._placeholder.empty()
                for ancestor in self._list_ancestors():  # Two bars must not be sent in one batch.
                    ancestor._next_redraw_time = time.monotonic() + PROGRESS_BAR_DELAY

    def start_once(self) -> None:
        if self._is_started:
            return
        if self._check_interrupt and (
            reason := st.session_state.get(_STOPPED_JOBS_KEY, {}).get(self._label)
        ):
            raise JobPostponedError(reason, seconds=MAX_UNCONFIRMED_CPU_SECONDS)
        try:
            self._reserve_memory(math.inf)
        except memory.InsufficientMemoryError as error:
            raise self._build_memory_error(error) from None
        self._is_started = True

    def _check_size(self, limit_name: str, size: int, nbytes: float) -> None:
        """Raise if `size` exceeds its limit, and increase the reservation to `nbytes` if lower."""
        LIMITS.check_limit(limit_name, size)
        if nbytes > self._nbytes:
            self._nbytes = nbytes
            self._exit_stack.close()
            self._reserve_memory(_RESIZE_TIMEOUT)

    def _reserve_memory(self, timeout: float) -> None:
        # A job that holds memory must not wait for more, or two could wait for each other.
        if self._parent is not None and self._parent._is_started:
            timeout = 0
        self._is_queued = True
        self._exit_stack.enter_context(memory.BUDGET.reserve_bytes(self._nbytes, timeout=timeout))
        self._is_queued = False

    def _build_memory_error(self, error: memory.InsufficientMemoryError) -> PlaygroundError:
        sizes = {"needed": self._nbytes / MEGABYTE, "free": error.free_bytes / MEGABYTE}
        return PlaygroundError("jobs.too_large", **sizes, remedy=self._remedy)

    def _list_ancestors(self) -> list["_Job"]:
        return [self._parent, *self._parent._list_ancestors()] if self._parent else []

    def _postpone_if_over_budget(self) -> None:
        for job in (self, *self._list_ancestors()):
            is_over_budget = time.thread_time() - job._start_cpu_time > MAX_UNCONFIRMED_CPU_SECONDS
            if job._label and is_over_budget and st.session_state.get(_CONFIRMATION_REQUIRED_KEY):
                st.session_state.setdefault(_STOPPED_JOBS_KEY, {})[job._label] = "jobs.long"
                raise _CpuBudgetExceededError

    def _handle_progress(self, fraction: float) -> None:
        if self._check_interrupt is None:
            return
        self._check_interrupt()
        if (deadline := _cpu_deadline.get()) is not None:
            if time.thread_time() > deadline:
                raise TimeoutError("the job passed the deadline of limit_duration")
            return
        self._postpone_if_over_budget()
        if (now := time.monotonic()) >= self._next_pause_time:
            # After a pause, work for half its duration: a third of the total time.
            self._next_pause_time = now + 1.5 * priority.yield_to_interactive_work()
        if now >= self._next_redraw_time:
            self._next_redraw_time = now + _REDRAW_INTERVAL
            self._render_progress(fraction)

    def _render_progress(self, fraction: float) -> None:
        self._progress_bar = next(
            (
                ancestor._progress_bar
                for ancestor in self._list_ancestors()
                if ancestor._progress_bar
            ),
            self._progress_bar,
        )
        if self._progress_bar is None:
            self._placeholder = _progress_slot.get() or st.empty()
            key = f"job-{secrets.token_hex(4)}"
            with self._placeholder.container(horizontal=True, vertical_alignment="center", key=key):
                st.html(assets.build_style_element("runtime/jobs.css"))
                self._progress_bar = st.empty()
                if self._label:
                    st.button(t("jobs.stop"), key=f"stop-{key}", on_click=self._mark_stopped)
        label = t("jobs.queued") if self._is_queued else self._label or t("jobs.working")
        self._progress_bar.progress(fraction, label)

    def _mark_stopped(self) -> None:
        st.session_state[_STOPPED_JOBS_KEY] = {self._label: "jobs.stopped"}
