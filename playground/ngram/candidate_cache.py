"""A lazily filled cache of a back-off model's candidates after each state.

Candidates do not depend on sampler settings, so all strategies and runs on a model share one cache.
"""

import threading
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from playground.arrays import (
    DynamicArray,
    Floats,
    Ints,
    Ragged,
    is_all_nonzero,
    sort_unique,
    split_by_cost,
)
from playground.decoding.candidates.ranking import DenseRanking, PatchedRanking, Ranking, RankMoves
from playground.decoding.candidates.rerank import rerank_tokens
from playground.decoding.candidates.runs import Candidates
from playground.ngram.states import BackoffStates
from playground.ngram.trie import ROOT

NO_STATE = -1

MAX_CACHE_BYTES = 192 << 20
"""The limit for the caches of all models together. Above it, the largest cache is evicted."""

RUNS_PER_BATCH = 1 << 16
"""The approximate number of runs per batch, chosen to fit the CPU cache."""

_MAX_RUNS_PER_FILL = 1 << 20
"""The approximate maximum of runs filled at once, which bounds the excess over the byte limit."""

_MAX_DENSE_CELL_COUNT = 1 << 12
"""The largest state count × vocabulary size for which a `DenseRanking` is used."""

_EMPTY_SLOT = 0
"""The slot with no candidates, which is the base of a state with no fallback."""

_caches: WeakKeyDictionary[BackoffStates, "CandidateCache"] = WeakKeyDictionary()
_caches_lock = threading.Lock()


def get_cache(model: BackoffStates) -> "CandidateCache":
    """Return the cache of `model`, creating it on first use or after an eviction."""
    if (cache := _caches.get(model)) is None:
        with _caches_lock:
            cache = _caches.setdefault(
                model, CandidateCache(model.state_count, len(model.vocabulary))
            )
    return cache


def get_cached_bytes(model: BackoffStates) -> int:
    """Return the size in bytes of the cache of `model`, or 0 if it has none."""
    return 0 if (cache := _caches.get(model)) is None else cache.nbytes


def _evict_caches() -> None:
    """Evict the largest caches until `MAX_CACHE_BYTES` is met. Readers keep their references."""
    with _caches_lock:
        entries = sorted(_caches.items(), key=lambda entry: entry[1].nbytes)
        while sum(cache.nbytes for _, cache in entries) > MAX_CACHE_BYTES:
            del _caches[entries.pop()[0]]


class CandidateCache:
    """Rows of candidates in numbered slots. It is append-only, so reads need no lock."""

    def __init__(self, state_count: int, vocabulary_size: int) -> None:
        self.nbytes = 0
        self._vocabulary_size = vocabulary_size
        self._max_run_count = 0  # The maximum over all slots.
        self._total_run_count: int | None = None
        self._is_dense = state_count * vocabulary_size <= _MAX_DENSE_CELL_COUNT
        self._lock = threading.RLock()
        self._slot_by_state = np.zeros(state_count, np.int32)
        self._bounds = DynamicArray(np.int64, 0, 0)
        max_run_count = MAX_CACHE_BYTES // 12 + 2 * _MAX_RUNS_PER_FILL
        self._logits = DynamicArray(np.float64, expected_max_length=max_run_count)
        self._sizes = DynamicArray(np.int32, expected_max_length=max_run_count)
        # The model's ln p for the first run of each slot.
        self._best_log_probabilities = DynamicArray(np.float64, 0)
        self._fallback_slots = DynamicArray(np.int64, _EMPTY_SLOT)
        self._moves = {name: DynamicArray(np.int64) for name in RankMoves._fields}
        self._moves["row_offsets"] = DynamicArray(np.int64, 0)  # The empty slot also has a row.
        self.ranking = self._build_ranking()

    def iterate_candidates(self, model: BackoffStates, states: Ints) -> Iterator[Candidates]:
        """Yield one row per state, in consecutive batches that share `ranking`."""
        while len(states):
            group_size = max(
                _MAX_RUNS_PER_FILL // (self._max_run_count or self._vocabulary_size), 1
            )
            if len(states) > group_size and is_all_nonzero(
                self._slot_by_state[states[: 32 * group_size]]
            ):
                group_size *= (
                    32  # All of these states are cached, so the fill limit does not apply.
                )
            previous_nbytes = self.nbytes
            slots, states = self._resolve_slots(model, states[:group_size]), states[group_size:]
            if self.nbytes > previous_nbytes:
                _evict_caches()
            for batch in self._split_batches(slots):
                yield self._read_candidates(slots[batch])

    def __len__(self) -> int:
        """Return the number of cached states."""
        return len(self._best_log_probabilities.values) - 1

    def estimate_run_count(self, model: BackoffStates) -> int:
        """Return an approximate upper bound on the number of runs in the rows of all states."""
        if self._total_run_count is None:
            fallbacks, _ = model.get_fallbacks(np.arange(model.state_count))
            root_run_count = len(next(self.iterate_candidates(model, np.array([ROOT]))).run_sizes)
            backoff_count = int(np.count_nonzero(fallbacks != NO_STATE))
            self._total_run_count = len(model.table.probabilities) + root_run_count * backoff_count
        return self._total_run_count

    def _resolve_slots(self, model: BackoffStates, states: Ints) -> Ints:
        """Return the slot of each state, first filling the slots of uncached states."""
        slots = self._slot_by_state[states]
        if not is_all_nonzero(slots):
            with self._lock:
                self._fill_slots(model, sort_unique(states[slots == _EMPTY_SLOT]))
            slots = self._slot_by_state[states]
        return slots

    def _read_candidates(self, slots: Ints) -> Candidates:
        starts = self._bounds.values[slots]
        runs = Ragged.from_lengths(self._bounds.values[slots + 1] - starts)
        indices = runs.build_ranges(starts)
        logits, sizes = self._logits.values.take(indices), self._sizes.values.take(indices)
        return Candidates(runs, logits, sizes, self.ranking, slots, np.zeros(len(slots), np.int64))

    def _split_batches(self, slots: Ints) -> list[slice]:
        return split_by_cost(
            self._bounds.values[slots + 1] - self._bounds.values[slots], RUNS_PER_BATCH
        )

    def _fill_slots(self, model: BackoffStates, states: Ints) -> None:
        fallbacks, weights = model.get_fallbacks(states)
        fallback_slots = np.full(len(states), _EMPTY_SLOT)
        fallback_slots[fallbacks != NO_STATE] = self._resolve_slots(
            model, fallbacks[fallbacks != NO_STATE]
        )
        # A state that is another's fallback has just been filled.
        is_new = self._slot_by_state[states] == _EMPTY_SLOT
        states, fallback_slots, weights = states[is_new], fallback_slots[is_new], weights[is_new]
        for batch in self._split_batches(fallback_slots):
            self._build_candidates(model, states[batch], fallback_slots[batch], weights[batch])

    def _build_candidates(
        self, model: BackoffStates, states: Ints, fallback_slots: Ints, weights: Floats
    ) -> None:
        rows, tokens, probabilities = model.get_listed_tokens(states)
        log_scales = np.log(weights) + self._best_log_probabilities.values[fallback_slots]
        with np.errstate(divide="ignore"):
            logits = np.log(probabilities) - rows.repeat_per_item(log_scales)
        for excluded_id in model.excluded_ids:
            logits[tokens == excluded_id] = -np.inf
        candidates, moves = rerank_tokens(
            self._read_candidates(fallback_slots), rows.row_indices, tokens, logits
        )

        first_slot = len(self._best_log_probabilities.values)
        self._best_log_probabilities.append_values(
            log_scales + candidates.runs.take_items(candidates.logits, 0, 0)
        )
        self._fallback_slots.append_values(fallback_slots)
        self._store_candidates(
            candidates.shift_logits(),
            moves.shift_offsets(first_slot, len(self._moves["keys"].values)),
        )
        self._slot_by_state[states] = np.arange(first_slot, first_slot + len(states))

    def _store_candidates(self, candidates: Candidates, moves: RankMoves) -> None:
        self._bounds.append_offsets(candidates.runs.bounds)
        self._logits.append_values(candidates.logits)
        self._sizes.append_values(candidates.run_sizes)
        for column, values in zip(self._moves.values(), moves, strict=True):
            column.append_values(values)
        arrays = self._logits, self._sizes, *self._moves.values()
        self.nbytes = sum(array.values.nbytes for array in arrays)
        self._max_run_count = max(self._max_run_count, int(candidates.runs.lengths.max(initial=0)))
        self.ranking = self._build_ranking()

    def _build_ranking(self) -> Ranking:
        moves = RankMoves(*(column.values for column in self._moves.values()))
        ranking = PatchedRanking(_FallbackRanking(self._fallback_slots.values, moves), moves)
        row_count = len(self._best_log_probabilities.values)
        return (
            DenseRanking(ranking, row_count, self._vocabulary_size) if self._is_dense else ranking
        )


class _FallbackRanking:
    """A ranking that maps each slot to the ranking of its fallback slot."""

    def __init__(self, fallback_slots: Ints, moves: RankMoves) -> None:
        self._fallback_slots = fallback_slots
        self._moves = moves

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        if not rows.any():  # The empty slot is in vocabulary order.
            return ranks
        return PatchedRanking(self, self._moves).lookup_tokens(self._fallback_slots[rows], ranks)

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        if not rows.any():
            return tokens
        return PatchedRanking(self, self._moves).lookup_ranks(self._fallback_slots[rows], tokens)
