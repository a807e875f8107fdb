"""The parser process: pickled `read_document` arguments on stdin, pickled messages on stdout.

It sends its pid once it is ready. For each request it sends progress fractions, and then a
`Document`, a `PlaygroundError` or a `MemoryError`. Any other exception ends it.

It runs as a script, with the modules to preload as its arguments, because importing
`playground_ui` would import Streamlit.
"""

import ctypes
import gc
import importlib.util
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO

_PR_SET_PDEATHSIG = 1
_PROGRESS_INTERVAL = 0.1
_MAX_METADATA_BYTES = 10_000_000
"""The size allowed in a result beyond its text, for the names of columns and speakers."""


def main() -> None:
    """Serve parse requests until stdin is closed."""
    _exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the server.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library that prints must not corrupt the messages.
    gc.set_threshold(100_000)  # Readers make millions of objects and almost no cycles.
    _skip_package_initializers("playground", "playground.text")
    importlib.import_module("playground.text.formats")
    for module_name in sys.argv[1:]:
        with suppress(ImportError):  # Only files of that format are affected.
            importlib.import_module(module_name)
    with suppress(EOFError, BrokenPipeError):
        _send_message(output, pickle.dumps(os.getpid()))
        while True:
            _send_message(output, _parse_request(output, **pickle.load(sys.stdin.buffer)))


def _parse_request(output: BinaryIO, **arguments: Any) -> bytes:
    """Return the pickled result of `read_document(**arguments)`, sending progress meanwhile."""
    from playground import progress
    from playground.errors import PlaygroundError
    from playground.text.formats import read_document

    next_report_time = time.monotonic() + _PROGRESS_INTERVAL

    def report_progress(fraction: float) -> None:
        nonlocal next_report_time
        if (now := time.monotonic()) >= next_report_time:
            next_report_time = now + _PROGRESS_INTERVAL
            _send_message(output, pickle.dumps(float(fraction)))

    try:
        with progress.listen_to_progress(report_progress):
            result = pickle.dumps(read_document(**arguments))
        if len(result) > arguments["limit"] + _MAX_METADATA_BYTES:
            megabytes = arguments["limit"] / 1e6
            raise PlaygroundError("files.inflates", name=arguments["name"], megabytes=megabytes)
    except (PlaygroundError, MemoryError) as error:
        return pickle.dumps(MemoryError() if _is_out_of_memory(error) else error)
    return result


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Return True if `error` is, or was raised while handling, a `MemoryError`."""
    return error is not None and (
        isinstance(error, MemoryError) or _is_out_of_memory(error.__context__)
    )


def _send_message(output: BinaryIO, message: bytes) -> None:
    output.write(message)
    output.flush()


def _skip_package_initializers(*package_names: str) -> None:
    """Register packages without running their `__init__`, which imports pandas and Arrow."""
    for package_name in package_names:
        spec = importlib.util.find_spec(package_name)
        assert spec is not None
        sys.modules[package_name] = importlib.util.module_from_spec(spec)


def _exit_with_parent() -> None:
    """End a busy process if the server is killed. On Windows, its job object does that."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    elif sys.platform != "win32":
        threading.Thread(target=_watch_parent, args=[os.getppid()], daemon=True).start()


def _watch_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(0.1)
    os._exit(1)


if __name__ == "__main__":
    main()
