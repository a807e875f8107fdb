"""The server's handle on one parser process.

It uses `subprocess`, since `multiprocessing` would run Streamlit's main script again in the child.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats import Document
from playground_ui.runtime.parsing.memory_cap import MemoryCap, PolledCap

WORKER_SCRIPT = Path(__file__).with_name("worker.py")

_POLL_INTERVAL = 0.02
_STARTUP_TIMEOUT = 60
_WALL_SECONDS_PER_CPU_SECOND = 10
"""A timeout counts CPU time, so that load refuses no file. This bounds a blocked process."""
_EXHAUSTED_FRACTION = 0.9
"""Past this fraction of its cap, a library may have dropped content after a failed allocation."""
_SUSPECT_FRACTION = 0.5
"""Past this fraction, a crash or a `files.damaged` error is attributed to a failed allocation."""
_OUT_OF_MEMORY_EXIT_CODES = (-signal.SIGABRT, -9, 0xC0000409)
"""Rust's and C++'s abort on a failed allocation, the OOM killer's SIGKILL, and Windows's abort."""
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "RUST_BACKTRACE": "0"}
"""Threads and arenas would reserve address space under the cap; a backtrace delays the abort."""


class ParserMemoryError(Exception):
    """The process reached its memory cap."""


class ParserCrashError(Exception):
    """The process ended, or could not start, for a reason other than its memory cap."""


class ParserProcess:
    """A child process that parses one file at a time. It starts in the background.

    Args:
        growth_bytes: How much memory it may take beyond what it holds once it has started.
        preloaded_modules: Libraries to import before the first request.
    """

    def __init__(self, growth_bytes: int, preloaded_modules: Sequence[str] = ()) -> None:
        self._growth_bytes = growth_bytes
        self._messages = SimpleQueue[Any]()
        self._cap: PolledCap | None = None
        self._peak_fraction = 0.0
        startup_queue = SimpleQueue[subprocess.Popen[bytes] | OSError]()
        self._reader_thread = threading.Thread(
            target=self._run_child,
            args=[preloaded_modules, startup_queue],
            name="parser",
            daemon=True,
        )
        self._reader_thread.start()
        if isinstance(child := startup_queue.get(), OSError):
            raise ParserCrashError from child
        self._child, self.pid = child, child.pid

    def is_alive(self) -> bool:
        """Return True until the process has exited."""
        return self._reader_thread.is_alive()

    def parse_document(self, arguments: Mapping[str, Any], timeout: float) -> Document:
        """Return `read_document(**arguments)`, reporting progress checkpoints while it waits.

        Raises `ParserMemoryError`, `ParserCrashError`, or `TimeoutError` after `timeout` seconds of
        CPU time. These and a cancellation kill the process; a `PlaygroundError` does not.
        """
        try:
            result = self._send_request(arguments, timeout)
        except BaseException:
            self.close()
            raise
        if isinstance(result, PlaygroundError):
            raise result
        return result

    def close(self) -> None:
        """Kill the process, and return once its memory is free."""
        self._child.kill()
        if self._cap:
            self._cap.close()
            self._cap = None
        self._reader_thread.join()
        with suppress(OSError):  # Closing flushes what a dead process did not read.
            self._child.stdin.close()  # type: ignore[union-attr]

    def _run_child(self, preloaded_modules: Sequence[str], startup_queue: SimpleQueue[Any]) -> None:
        """Start the child and queue its messages. Linux kills it if this thread ends."""
        command = [sys.executable, "-P", "-Wignore", str(WORKER_SCRIPT), *preloaded_modules]
        environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            startup_queue.put(error)
            return
        startup_queue.put(child)
        assert child.stdout is not None
        with child.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(child.stdout))
        child.wait()
        self._messages.put(None)

    def _send_request(
        self, arguments: Mapping[str, Any], timeout: float
    ) -> Document | PlaygroundError:
        result = None
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if self._cap is None:
                self._apply_cap()
            cpu_deadline = self._get_cpu_seconds() + timeout
            with suppress(OSError):  # A dead process is reported by its last message.
                pickle.dump(arguments, self._child.stdin)  # type: ignore[arg-type]
                self._child.stdin.flush()  # type: ignore[union-attr]
            wall_timeout = timeout * _WALL_SECONDS_PER_CPU_SECOND
            result = self._receive_message(wall_timeout, lambda: self._check_usage(cpu_deadline))
        self._check_usage(float("inf"))
        is_damaged = isinstance(result, PlaygroundError) and result.key == "files.damaged"
        if (
            isinstance(result, MemoryError)
            or (result is None and self._child.wait() in _OUT_OF_MEMORY_EXIT_CODES)
            or ((result is None or is_damaged) and self._peak_fraction > _SUSPECT_FRACTION)
        ):
            raise ParserMemoryError
        if result is None:
            raise ParserCrashError
        return result

    def _apply_cap(self) -> None:
        # In a virtual environment on Windows, `_child` is only a launcher of this pid.
        if (pid := self._receive_message(_STARTUP_TIMEOUT, lambda: None)) is None:
            raise ParserCrashError
        self._process = psutil.Process(pid)
        self._cap = MemoryCap(self._process, self._growth_bytes)

    def _receive_message(self, timeout: float, check_usage: Callable[[], None]) -> Any:
        """Return the next message that is not progress, or None if the process has ended."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            try:
                message = self._messages.get(timeout=_POLL_INTERVAL)
            except Empty:
                message = 0.0
            if not isinstance(message, float):
                return message
            check_usage()
            progress.report_checkpoint(message)
        raise TimeoutError

    def _check_usage(self, cpu_deadline: float) -> None:
        cpu_seconds = 0.0
        with suppress(psutil.Error, OSError):  # It may have just ended.
            self._peak_fraction = self._cap.poll_peak_fraction() if self._cap else 0
            cpu_seconds = self._get_cpu_seconds()
        if self._peak_fraction > _EXHAUSTED_FRACTION:
            raise ParserMemoryError
        if cpu_seconds > cpu_deadline:
            raise TimeoutError

    def _get_cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system
