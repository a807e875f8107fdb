"""NumPy utilities that the n-gram counts, the decoders and the metrics share."""

from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])

_LONG_ROW_LENGTH = 1024


def compute_offsets(lengths: Ints | Bools) -> Ints:
    """Return the start offsets of consecutive segments of `lengths`, followed by their total."""
    offsets = np.empty(len(lengths) + 1, np.int64)
    offsets[0] = 0
    lengths.cumsum(out=offsets[1:])
    return offsets


def mark_changes(values: NDArray[Any]) -> Bools:
    """Return a mask of the `values` that differ from their predecessor. The first is True."""
    change_mask = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=change_mask[1:])
    return change_mask


def is_all_nonzero(values: NDArray[Any]) -> bool:
    """Return `values.all()`, in a third of the time for a few hundred values."""
    return bool(np.count_nonzero(values) == len(values))


def sort_unique(values: Ints) -> Ints:
    """Return `np.unique(values)`, several times faster because it does not hash first."""
    values = np.sort(values)
    return values[mark_changes(values)]


def search_sorted(keys: Ints, query_keys: Ints, side: Literal["left", "right"] = "left") -> Ints:
    """Return `keys.searchsorted(query_keys, side)` for integers.

    A large batch of queries is searched in approximately sorted order, for CPU cache locality.
    """
    if len(query_keys) < 256 or len(keys) < 1 << 15:
        return keys.searchsorted(query_keys, side)
    _, order = sort_with_order(query_keys >> len(query_keys).bit_length() + 1)
    indices = np.empty_like(order)
    indices[order] = keys.searchsorted(query_keys[order], side)
    return indices


def find_keys(keys: Ints, query_keys: Ints, index_hints: Ints | None = None) -> tuple[Ints, Bools]:
    """Return the insertion indices of `query_keys` in sorted `keys`, and a mask of those present.

    `index_hints` has a predicted index for each query. A correct hint avoids that search.
    """
    if not len(keys):
        return np.zeros(len(query_keys), np.int64), np.zeros(len(query_keys), bool)
    if index_hints is None:
        indices = search_sorted(keys, query_keys)
        return indices, keys.take(indices, mode="clip") == query_keys
    indices = np.minimum(index_hints, len(keys) - 1)
    is_present = keys[indices] == query_keys
    if len(miss_indices := (~is_present).nonzero()[0]):
        indices[miss_indices], is_present[miss_indices] = find_keys(keys, query_keys[miss_indices])
    return indices, is_present


def sort_with_order(keys: Ints, overwrite: bool = False) -> tuple[Ints, Ints]:
    """Return the sorted `keys` and their stable `argsort`. `overwrite` allows modifying `keys`.

    Sorting 64-bit words that pack a key and its index is several times faster than `argsort`.
    """
    index_bits = len(keys).bit_length()
    if not len(keys) or not -(limit := 1 << 63 - index_bits) <= keys.min() <= keys.max() < limit:
        order = keys.argsort(kind="stable")
        return keys[order], order
    packed = np.left_shift(keys, index_bits, dtype=np.int64, out=keys if overwrite else None)
    order = np.arange(len(keys))
    packed |= order
    packed.sort()
    np.bitwise_and(packed, (1 << index_bits) - 1, out=order)
    packed >>= index_bits
    return packed, order


def split_by_cost(costs: Ints, budget: int) -> list[slice]:
    """Return consecutive slices of `costs` that each sum to approximately `budget`."""
    cumulative_costs = costs.cumsum()
    if not len(costs) or cumulative_costs[-1] <= budget:
        return [slice(None)]
    return list(
        starmap(
            slice, pairwise([*mark_changes(cumulative_costs // budget).nonzero()[0], len(costs)])
        )
    )


class Ragged:
    """The partition of a flat array into rows of any length, including 0, at offsets `bounds`."""

    def __init__(self, bounds: Ints) -> None:
        self.bounds = bounds
        self.starts = bounds[:-1]
        self.ends = bounds[1:]
        self.lengths = self.ends - self.starts

    @classmethod
    def from_lengths(cls, lengths: Ints) -> "Ragged":
        """Return the partition into rows of `lengths`."""
        return cls(compute_offsets(lengths))

    @classmethod
    def from_start_mask(cls, start_mask: Bools) -> "Ragged":
        """Return the partition in which a row starts wherever `start_mask` is True."""
        return cls(np.append(start_mask, True).nonzero()[0])

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def row_indices(self) -> Ints:
        """The row index of each item."""
        return self.repeat_per_item(np.arange(len(self)))

    def repeat_per_item(self, row_values: Array) -> Array:
        """Return each of `row_values` repeated once for each item of its row."""
        return row_values.repeat(self.lengths)  # type: ignore[return-value]

    def broadcast_to_items(self, row_values: Array) -> Array:
        """Return `repeat_per_item(row_values)`, or a single row's value for NumPy to broadcast."""
        return row_values if len(row_values) == 1 else self.repeat_per_item(row_values)

    def build_ranges(self, start_values: Ints) -> Ints:
        """Return consecutive integers for each row, starting at its entry of `start_values`."""
        ranges = self.repeat_per_item(start_values - self.starts)
        ranges += np.arange(len(ranges))
        return ranges

    def sum_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the sum of `values` in each row, which is 0 for an empty row."""
        if is_all_nonzero(self.lengths):
            return np.add.reduceat(values, self.starts)
        nonempty_rows = self.lengths.nonzero()[0]
        totals = np.zeros(len(self), np.result_type(values, np.int64))
        totals[nonempty_rows] = np.add.reduceat(values, self.starts[nonempty_rows])
        return totals

    def take_items(
        self, values: NDArray[Any], indices: Ints | int, fill_value: float
    ) -> NDArray[Any]:
        """Return each row's item at its entry of `indices`, or `fill_value` if out of range."""
        if not len(values):
            return np.full(len(self), fill_value, values.dtype)
        items = values.take(self.starts + indices, mode="clip")
        return np.where(indices < self.lengths, items, fill_value)

    def count_within_budget(self, amounts: Floats, budgets: Floats | float) -> tuple[Ints, Floats]:
        """Return how many leading `amounts` of each row fit its budget, and the remaining budget.

        The cumulative sum uses fixed point, where overflow cancels out, so that a row's result
        does not depend on the rounding of earlier rows. Each row must sum to less than 8.
        """
        if len(self) == 1 and len(amounts) > _LONG_ROW_LENGTH:  # A prefix often suffices.
            prefix_length = _LONG_ROW_LENGTH // 2
            while (
                prefix_length < len(amounts)
                and amounts[:prefix_length].sum() <= np.max(budgets) + 1e-9
            ):
                prefix_length *= 4
            if prefix_length < len(amounts):
                return Ragged(np.array([0, prefix_length]))._count_within_budget(
                    amounts[:prefix_length], budgets
                )
        return self._count_within_budget(amounts, budgets)

    def _count_within_budget(self, amounts: Floats, budgets: Floats | float) -> tuple[Ints, Floats]:
        scale = 2.0**60
        cumulative_amounts = compute_offsets((amounts * scale).astype(np.int64))
        limits = cumulative_amounts[self.starts] + np.multiply(budgets, scale).astype(np.int64)
        counts = self.sum_rows(self.broadcast_to_items(limits) - cumulative_amounts[1:] >= 0)
        return counts, (limits - cumulative_amounts[self.starts + counts]) / scale


class DynamicArray:
    """An appendable array. Appending does not invalidate earlier references to `values`.

    Once large, it reserves `expected_max_length` values, so that no later reallocation holds two
    copies of it. Reserved pages use no memory until they are written.
    """

    def __init__(self, dtype: type, *initial_values: float, expected_max_length: int = 0) -> None:
        self.values: NDArray[Any] = np.array(initial_values, dtype)
        self._buffer, self._expected_max_length = self.values, expected_max_length

    def append_values(self, new_values: NDArray[Any]) -> None:
        """Append `new_values`, reallocating the buffer if it is full."""
        self._allocate_tail(len(new_values))[:] = new_values

    def _allocate_tail(self, count: int) -> NDArray[Any]:
        """Extend `values` by `count` uninitialized items, and return a view of them."""
        old_length, new_length = len(self.values), len(self.values) + count
        if new_length > len(self._buffer):
            capacity = (
                4 * new_length
                if new_length < 1 << 19
                else max(new_length * 3 // 2, self._expected_max_length)
            )
            self._buffer = np.empty(capacity, self._buffer.dtype)
            self._buffer[:old_length] = self.values
        self.values = self._buffer[:new_length]
        return self._buffer[old_length:new_length]

    def truncate_values(self, length: int) -> None:
        """Keep the first `length` values. Later appends overwrite the rest in earlier views too."""
        self.values = self.values[:length]

    def append_offsets(self, offsets: Ints) -> None:
        """Append `offsets[1:]`, which are relative to 0, shifted by the last stored offset."""
        np.add(self.values[-1], offsets[1:], out=self._allocate_tail(len(offsets) - 1))


def find_top_indices(values: Floats | Ints, count: int) -> Ints:
    """Return the indices of the `count` largest `values`, in stable descending order.

    It uses a partition to avoid a full sort.
    """
    if len(values) > count:
        threshold = np.partition(values, -count)[-count]
        indices = np.append(
            (values > threshold).nonzero()[0], (values == threshold).nonzero()[0][:count]
        )
    else:
        indices = np.arange(len(values))
    return indices[np.argsort(-values[indices], kind="stable")[:count]]
