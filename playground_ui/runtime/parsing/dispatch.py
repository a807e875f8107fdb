"""Chooses the process that parses an upload, and its memory and time limits.

A small file goes to the resident process, which has its libraries loaded and needs no reservation.
Any other gets a new process, whose entire cap is reserved from the memory budget. A file that
exceeds its first cap is parsed once more with the largest.
"""

import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

from playground.errors import PlaygroundError
from playground.settings.limits import LIMITS, MEGABYTE
from playground.text.formats import Document, Selection
from playground_ui.locale.language import t
from playground_ui.runtime import jobs, memory
from playground_ui.runtime.parsing.process import ParserCrashError, ParserMemoryError, ParserProcess

_SMALL_FILE_BYTES = 2 * MEGABYTE
_RESIDENT_GROWTH_BYTES = 80 * MEGABYTE
"""The resident process's memory allowance, of which chardet's models take 30 MB on first use."""
_RESIDENT_WAIT_SECONDS = 0.5
"""The timeout for the resident process's lock: about the startup time of a new process."""
_STARTUP_BYTES = 45 * MEGABYTE
"""The memory of a process before it imports a format's library."""
_LARGEST_CAP_BASE_BYTES = 250 * MEGABYTE
_BUDGET_FRACTION = 1 / 3
"""Any file may use this much of the budget, so two such processes fit beside the server."""
_USUAL_BYTES_PER_FILE_BYTE, _MAX_BYTES_PER_FILE_BYTE = 10, 35
"""The first suffices for text and PDF, and the second for a workbook that is full of numbers."""
_PRELOADED_MODULES = "chardet", "docx", "pypdfium2", "pyromark", "python_calamine", "trafilatura"

_resident_lock = threading.Lock()
_resident_process: ParserProcess | None = None


def start_resident_process() -> None:
    """Start the resident process unless it runs, so that an upload need not wait for imports."""
    if _resident_lock.acquire(blocking=False):
        try:
            with suppress(ParserCrashError):  # An upload would report it.
                _get_resident_process()
        finally:
            _resident_lock.release()


def parse_file(data: bytes, name: str, selection: Selection, encoding: str | None) -> Document:
    """Return `read_document`'s result from a child process, or raise a `PlaygroundError`."""
    arguments = {
        "data": data,
        "name": name,
        "selection": selection,
        "encoding": encoding,
        "limit": LIMITS.text_bytes,
    }
    timeout = LIMITS.parser_seconds * max(1, 2 * len(data) / MEGABYTE - 1)
    try:
        with suppress(ParserMemoryError):
            return _parse_with_first_cap(arguments, timeout)
        cap_bytes = _get_largest_cap(len(data))
        with suppress(ParserMemoryError):
            return _parse_in_new_process(arguments, timeout, cap_bytes)
        raise PlaygroundError("limits.parser_bytes", name=name, megabytes=cap_bytes / MEGABYTE)
    except TimeoutError:
        raise PlaygroundError("limits.parser_seconds", name=name, seconds=timeout) from None
    except ParserCrashError:
        raise PlaygroundError("jobs.parser_crashed", name=name) from None


def _parse_with_first_cap(arguments: Mapping[str, Any], timeout: float) -> Document:
    file_bytes = len(arguments["data"])
    if file_bytes <= _SMALL_FILE_BYTES and _resident_lock.acquire(timeout=_RESIDENT_WAIT_SECONDS):
        try:
            with jobs.declare_job(t("jobs.reading")), jobs.start_job():
                return _get_resident_process().parse_document(arguments, timeout)
        finally:
            _resident_lock.release()
    usual_bytes = _STARTUP_BYTES + _RESIDENT_GROWTH_BYTES + _USUAL_BYTES_PER_FILE_BYTE * file_bytes
    cap_bytes = memory.BUDGET.clamp_to_capacity(min(usual_bytes, LIMITS.parser_bytes))
    return _parse_in_new_process(arguments, timeout, cap_bytes)


def _parse_in_new_process(arguments: Mapping[str, Any], timeout: float, cap_bytes: int) -> Document:
    with (
        jobs.declare_job(t("jobs.reading"), cap_bytes, t("jobs.lower_text")),
        jobs.start_job(),
        closing(ParserProcess(max(cap_bytes - _STARTUP_BYTES, 1))) as process,
    ):
        return process.parse_document(arguments, timeout)


def _get_resident_process() -> ParserProcess:
    """Return the resident process, starting it if needed. The caller holds `_resident_lock`."""
    global _resident_process
    if _resident_process is None or not _resident_process.is_alive():
        if _resident_process:
            _resident_process.close()
        growth_bytes = min(_RESIDENT_GROWTH_BYTES, LIMITS.parser_bytes)
        _resident_process = ParserProcess(growth_bytes, _PRELOADED_MODULES)
        memory.BUDGET.resident_pid = _resident_process.pid
    return _resident_process


def _get_largest_cap(file_bytes: int) -> int:
    budget = memory.BUDGET
    cap_bytes = _LARGEST_CAP_BASE_BYTES + _MAX_BYTES_PER_FILE_BYTE * file_bytes
    cap_bytes = max(cap_bytes, int(_BUDGET_FRACTION * budget.nbytes))
    return budget.clamp_to_capacity(min(cap_bytes, LIMITS.parser_bytes))
