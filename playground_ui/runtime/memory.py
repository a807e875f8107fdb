"""One memory budget for all visitors: the cache gets a fraction, and jobs reserve from the rest."""

import ctypes
import gc
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyarrow as pa

from playground import progress
from playground.settings.limits import LIMITS, MEGABYTE
from playground_ui.runtime.byte_cache import ByteCache

_USABLE_FRACTION = 0.9
"""The fraction of the process's limit that is budgeted. The rest is for unreserved small jobs."""
_MIN_RESERVATION_BYTES = 20 * MEGABYTE
"""A job that needs less runs without a reservation."""
_CGROUP_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
"""The limit's file name by controller, for cgroups version 2 and version 1."""


class InsufficientMemoryError(Exception):
    """The work would not fit even with the cache empty and no other job running."""

    def __init__(self, free_bytes: float) -> None:
        self.free_bytes = max(free_bytes, 0)


def get_process_memory_limit(root_directory: Path = Path("/")) -> int:
    """Return the minimum in bytes of physical memory, the resource limits and the cgroup limits."""
    byte_limits = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # Not every system has these.
        resource_limits = map(psutil.Process().rlimit, (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        byte_limits += [
            soft_limit for soft_limit, _ in resource_limits if soft_limit != psutil.RLIM_INFINITY
        ]
    cgroup_file = root_directory / "proc/self/cgroup"
    for line in cgroup_file.read_text().splitlines() if cgroup_file.exists() else ():
        _, controller, group = line.split(":", 2)
        for group_path in (Path(group), *Path(group).parents):
            with suppress(KeyError, OSError, ValueError):  # No such file, or "max".
                directory = (
                    root_directory / "sys/fs/cgroup" / controller / group_path.relative_to("/")
                )
                byte_limits.append(int((directory / _CGROUP_FILES[controller]).read_text()))
    return min(byte_limits)


class MemoryBudget:
    """Admits jobs by the process's resident memory plus the outstanding reservations."""

    def __init__(self, nbytes: int, cache_bytes: int) -> None:
        self.nbytes = nbytes
        self.cache = ByteCache(min(cache_bytes, nbytes // 4))
        self._reserved_bytes = 0.0
        self._release_condition = threading.Condition()
        self._idle_bytes = 0
        self.resident_pid: int | None = None
        """A child process that no job reserves for, and whose memory counts as the server's."""

    @contextmanager
    def reserve_bytes(self, nbytes: float, *, timeout: float = math.inf) -> Iterator[None]:
        """Hold `nbytes` for the block, after waiting up to `timeout` seconds for other jobs."""
        if nbytes < _MIN_RESERVATION_BYTES:
            yield
            return
        deadline = time.monotonic() + timeout
        while not self._try_reserve_bytes(nbytes, can_wait=time.monotonic() < deadline):
            progress.report_checkpoint()
        try:
            yield
        finally:
            with self._release_condition:
                self._reserved_bytes -= nbytes
                self._release_condition.notify_all()

    def measure_used_bytes(self) -> int:
        """Return the resident set size of this process plus that of `resident_pid`."""
        nbytes = psutil.Process().memory_info().rss
        if self.resident_pid:
            with suppress(psutil.Error):
                nbytes += psutil.Process(self.resident_pid).memory_info().rss
        return nbytes

    def clamp_to_capacity(self, nbytes: float) -> int:
        """Return `nbytes`, or less if it could not be reserved even with the cache empty."""
        with self._release_condition:
            if not self._reserved_bytes:
                self._measure_idle_memory(nbytes)
            return int(max(min(nbytes, self.nbytes - self._idle_bytes - _MIN_RESERVATION_BYTES), 0))

    def _try_reserve_bytes(self, nbytes: float, can_wait: bool) -> bool:
        with self._release_condition:
            if self._reserved_bytes and nbytes > self._measure_free_bytes():
                if not can_wait or nbytes > self.nbytes - self._idle_bytes:
                    raise InsufficientMemoryError(
                        self.nbytes - self._idle_bytes if can_wait else self._measure_free_bytes()
                    )
                self._release_condition.wait(0.1)
                return False
            if not self._reserved_bytes:
                self._evict_for_reservation(nbytes)
            self._reserved_bytes += nbytes
            return True

    def _evict_for_reservation(self, nbytes: float) -> None:
        """Evict no more than is needed, and nothing for work that cannot fit anyway."""
        self._measure_idle_memory(nbytes)
        while (missing_bytes := nbytes - self._measure_free_bytes()) > 0:
            if missing_bytes > self.cache.nbytes:
                raise InsufficientMemoryError(self._measure_free_bytes() + self.cache.nbytes)
            self.cache.evict_to_size(self.cache.nbytes - missing_bytes)
            _return_free_memory()

    def _measure_idle_memory(self, requested_bytes: float) -> None:
        if requested_bytes > self._measure_free_bytes():
            _return_free_memory()
        self.cache.refresh_sizes()
        self._idle_bytes = self.measure_used_bytes() - self.cache.nbytes

    def _measure_free_bytes(self) -> float:
        return self.nbytes - self.measure_used_bytes() - self._reserved_bytes


def _return_free_memory() -> None:
    """Return freed memory to the system. Allocators retain it, and it counts against the limit."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    with suppress(OSError, AttributeError):  # Only glibc has this.
        ctypes.CDLL("libc.so.6").malloc_trim(0)


BUDGET = MemoryBudget(
    int(_USABLE_FRACTION * min(LIMITS.memory_bytes, get_process_memory_limit())), LIMITS.cache_bytes
)
