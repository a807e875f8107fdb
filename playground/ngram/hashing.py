"""A vectorised hash table of integers, for batches too large for binary search."""

import numpy as np

from playground.arrays import Ints

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 divided by the golden ratio.
_MAX_PROBE_COUNT = 8


class HashIndex:
    """A map from distinct 64-bit keys to their indices, with linear probing over whole batches."""

    def __init__(self, keys: Ints) -> None:
        bits = (4 * len(keys) + 1).bit_length()
        self._keys, self._shift = np.append(keys, [0]), np.uint64(64 - bits)
        self._key_indices = np.full((1 << bits) + _MAX_PROBE_COUNT, -1, np.int32)
        slots, pending = self._hash_keys(keys), np.arange(len(keys), dtype=np.int32)
        self._key_indices[slots] = pending
        for _ in range(1, _MAX_PROBE_COUNT):
            collisions = (self._key_indices.take(slots) != pending).nonzero()[0]
            slots, pending = slots.take(collisions) + 1, pending.take(collisions)
            is_free = self._key_indices.take(slots) < 0
            self._key_indices[slots[is_free]] = pending[is_free]
        # Keys that exhaust their probes use binary search, which bounds the worst case.
        overflow = pending[self._key_indices.take(slots) != pending]
        self._overflow = np.append(overflow[keys[overflow].argsort()], [-1])

    def find_indices(self, query_keys: Ints) -> Ints:
        """Return the index of each of `query_keys`, or -1 if it is absent."""
        slots = self._hash_keys(query_keys)
        indices = self._key_indices.take(slots)
        pending = ((self._keys.take(indices) != query_keys) & (indices >= 0)).nonzero()[0]
        for probe in range(1, _MAX_PROBE_COUNT):
            candidates = indices[pending] = self._key_indices.take(slots.take(pending) + probe)
            pending = pending[
                (self._keys.take(candidates) != query_keys.take(pending)) & (candidates >= 0)
            ]
        query_keys = query_keys.take(pending)
        candidates = self._overflow[self._keys[self._overflow[:-1]].searchsorted(query_keys)]
        indices[pending] = np.where(self._keys[candidates] == query_keys, candidates, -1)
        return indices

    def _hash_keys(self, keys: Ints) -> Ints:
        slots = keys.view(np.uint64) * _MULTIPLIER
        slots >>= self._shift
        return slots.view(np.int64)
