"""A cache bounded in bytes, which prefers the entries with the highest compute time per byte."""

import dataclasses
import sys
import threading
import time
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary, ref

import pandas as pd
import pyarrow as pa

from playground import progress

MAX_ENTRY_COUNT = 4_000
_PROTECTED_FRACTION = 0.03
"""The fraction of the capacity that no insertion evicts. It keeps small, slow results (charts)."""
_SIZE_REFRESH_INTERVAL = 0.1
"""The minimum number of seconds between two size refreshes by `add_entry`."""


@dataclass(slots=True)
class _Entry:
    value: Any
    nbytes: int
    compute_seconds: float
    dependencies: Collection[ref[Any]]
    priority: float = 0


class ByteCache:
    """A thread-safe cache that evicts by GreedyDual-Size (Cao and Irani, 1997).

    An entry's priority is a clock plus its compute seconds per byte. The lowest is evicted first
    and advances the clock, so unused entries age, and many cheap entries (as from a slider drag)
    evict only other cheap ones.
    """

    def __init__(self, capacity_bytes: int) -> None:
        self.capacity_bytes = capacity_bytes
        self.nbytes = 0
        self._clock = self._size_refresh_time = 0.0
        self._entries: dict[Hashable, _Entry] = {}
        self._growable_entries: dict[Hashable, _Entry] = {}
        self._lock = threading.RLock()
        self._key_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries[key]
            entry.priority = self._clock + entry.compute_seconds / entry.nbytes
            return entry.value

    def add_entry(
        self,
        key: Hashable,
        value: object,
        compute_seconds: float,
        is_growable: bool = False,
        dependencies: Collection[ref[Any]] = (),
    ) -> None:
        """Store `value`, which took `compute_seconds`, even if it alone exceeds the capacity.

        The entry is removed once a weak reference in `dependencies` is dead. If `is_growable`,
        `refresh_sizes` measures it again.
        """
        entry = _Entry(value, self._estimate_entry_bytes(value), compute_seconds, dependencies)
        with self._lock:
            self._remove_entry(key)
            if time.monotonic() - self._size_refresh_time >= _SIZE_REFRESH_INTERVAL:
                self.refresh_sizes()
            self.evict_to_size(
                max(self.capacity_bytes - entry.nbytes, _PROTECTED_FRACTION * self.capacity_bytes)
            )
            self._entries[key] = entry
            self.nbytes += entry.nbytes
            entry.priority = self._clock + compute_seconds / entry.nbytes
            if is_growable:
                self._growable_entries[key] = entry

    def refresh_sizes(self) -> None:
        """Measure growable entries again, and remove the entries with a dead dependency."""
        with self._lock:
            self._size_refresh_time = time.monotonic()
            for key, entry in list(self._entries.items()):
                if any(reference() is None for reference in entry.dependencies):
                    self._remove_entry(key)
            for entry in self._growable_entries.values():
                self.nbytes -= entry.nbytes
                entry.nbytes = self._estimate_entry_bytes(entry.value)
                self.nbytes += entry.nbytes

    def evict_to_size(self, nbytes: float) -> None:
        """Evict the entries of lowest priority until the total size is at most `nbytes`."""
        with self._lock:
            while self._entries and self.nbytes > nbytes:
                key = min(self._entries, key=lambda entry_key: self._entries[entry_key].priority)
                self._clock = max(self._clock, self._entries[key].priority)
                self._remove_entry(key)

    @contextmanager
    def lock_key(self, key: Hashable) -> Iterator[None]:
        """Lock `key`, so that one thread at a time computes it. Waiting is cancellable."""
        with self._lock:
            lock = self._key_locks.setdefault(key, threading.RLock())
        with progress.acquire_lock(lock):
            yield

    def _estimate_entry_bytes(self, value: object) -> int:
        """Return the size of `value`. A minimum covers the key and bounds the entry count."""
        return max(estimate_object_bytes(value), self.capacity_bytes // MAX_ENTRY_COUNT, 1)

    def _remove_entry(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self.nbytes -= entry.nbytes
            self._growable_entries.pop(key, None)


def estimate_object_bytes(value: object) -> int:
    """Estimate the bytes reachable from `value`. An `nbytes` attribute replaces the traversal."""
    total_bytes, visited_ids, stack = 0, set(), [value]
    while stack:
        item = stack.pop()
        if id(item) in visited_ids:
            continue
        visited_ids.add(id(item))
        if isinstance(item, str | float | int | type):
            total_bytes += sys.getsizeof(item)
        elif isinstance(item, pd.DataFrame):
            total_bytes += int(item.memory_usage(deep=True).sum())
        elif isinstance(item, pa.Table):
            total_bytes += item.get_total_buffer_size()
        elif hasattr(item, "nbytes"):
            total_bytes += item.nbytes
        else:
            total_bytes += sys.getsizeof(item)
            stack.extend(_list_referents(item))
    return total_bytes


def _list_referents(item: Any) -> list[object]:
    if isinstance(item, Mapping):
        return [*item.keys(), *item.values()]
    if isinstance(item, tuple | list | set | frozenset):
        return list(item)
    if hasattr(item, "__dict__"):
        return list(vars(item).values())
    if dataclasses.is_dataclass(item):
        return [getattr(item, field.name) for field in dataclasses.fields(item)]
    return []
