"""Attention keys and values of recent prefixes, with each position stored once.

Prefixes form a trie. Each node has a slot in per-layer tensors, so samples share their common
positions, and a batch can continue any combination of earlier prefixes.
"""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import count, takewhile
from operator import eq
from typing import Any, NamedTuple

import torch
from transformers.cache_utils import Cache, DynamicLayer

from playground.decoding.dense import Prefix

MAX_CACHE_BYTES = 192 << 20

_MAX_GATHERED_BYTES = 48 << 20
"""The limit on the per-row copies of one layer's keys and values that attention reads."""

_ROOT = -1


class _Node(NamedTuple):
    serial: int
    """Unlike a slot, a serial is never reused, so an evicted node's children are unreachable."""
    slot: int


class KeyValueCache:
    """An LRU cache of keys and values by position. The caller must hold a lock."""

    def __init__(self, probe_cache: Cache, min_slot_count: int) -> None:
        """Allocate the slots, with shapes taken from the network's own `probe_cache`."""
        states = [(layer.keys[0, :, 0], layer.values[0, :, 0]) for layer in probe_cache.layers]
        self.bytes_per_token: int = sum(keys.nbytes + values.nbytes for keys, values in states)
        self.slot_count = min(max(MAX_CACHE_BYTES // self.bytes_per_token, min_slot_count), 1 << 16)
        self._stores = [
            [tensor.new_empty(self.slot_count, *tensor.shape) for tensor in pair] for pair in states
        ]
        self._nodes: OrderedDict[tuple[int, int], _Node] = OrderedDict()
        """Keyed by (parent serial, token id), least recently used first."""
        self._serials = count()

    def match_prefix(self, prefix: Prefix) -> int:
        """Return the number of cached leading tokens of `prefix`, marking them recently used."""
        parent = _ROOT
        for length, token in enumerate(prefix):
            if (node := self._nodes.get((parent, token))) is None:
                return length
            self._nodes.move_to_end((parent, token))
            parent = node.serial
        return len(prefix)

    def compute_max_batch_size(self, prefixes: Sequence[Prefix]) -> int:
        """Return how many of the equal-length `prefixes` fit in one forward pass."""
        length = len(prefixes[0])
        shared_length = sum(takewhile(bool, map(eq, min(prefixes), max(prefixes))))
        slot_limit = (self.slot_count - shared_length) // max(length - shared_length, 1)
        gather_limit = _MAX_GATHERED_BYTES * len(self._stores) // (self.bytes_per_token * length)
        return max(min(slot_limit, gather_limit), 1)

    def build_forward_cache(self, prefixes: Sequence[Prefix], cached_length: int) -> Cache:
        """Return a cache for one forward pass over each prefix's tokens after `cached_length`.

        There may be at most `compute_max_batch_size` prefixes. If the pass fails, call `clear`.
        """
        for prefix in prefixes:
            self.match_prefix(prefix)
        device = self._stores[0][0].device
        slots = torch.tensor([self._allocate_slots(prefix) for prefix in prefixes], device=device)
        return Cache(layers=[_CacheLayer(stores, slots, cached_length) for stores in self._stores])

    def clear(self) -> None:
        """Evict all positions."""
        self._nodes.clear()

    def _allocate_slots(self, prefix: Prefix) -> list[int]:
        """Return the slot of each position of `prefix`, allocating those that are missing."""
        parent, slots = _ROOT, []
        for token in prefix:
            if (node := self._nodes.get((parent, token))) is None:
                is_full = len(self._nodes) == self.slot_count
                slot = self._nodes.popitem(last=False)[1].slot if is_full else len(self._nodes)
                node = self._nodes[parent, token] = _Node(next(self._serials), slot)
            parent = node.serial
            slots.append(node.slot)
        return slots


class _CacheLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's view of the stores, for one forward pass."""

    def __init__(self, stores: list[torch.Tensor], slots: torch.Tensor, cached_length: int) -> None:
        super().__init__()
        self._stores, self._slots, self._length = stores, slots, cached_length

    def get_seq_length(self) -> int:
        return self._length

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> Any:
        """Store the new positions, and return the keys and the values of all positions."""
        outputs = []
        for store, new_states in zip(self._stores, (keys, values), strict=True):
            store[self._slots[:, self._length :]] = new_states.transpose(1, 2)
            gathered = store.index_select(0, self._slots.flatten())
            outputs.append(gathered.unflatten(0, self._slots.shape).transpose(1, 2))
        self._length = self._slots.shape[1]
        return tuple(outputs)
