"""Text encoded as an array of ids into its vocabulary.

No Python object is created per token occurrence. Arrow dictionary-encodes the space-delimited
chunks in place, each distinct chunk is tokenised once, and the resulting ids are gathered.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any, Self, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playground.arrays import Bools, Ints
from playground.errors import PlaygroundError
from playground.progress import report_checkpoint
from playground.size_checks import check_size
from playground.text.special_tokens import END

SEPARATOR = "\n"
"""The terminator of each token's parts in `EncodedText.subdivide_tokens`. No token contains it."""

Item = TypeVar("Item")

_GATHER_BATCH_SIZE = 1 << 13
_IDS_PER_CHECK = 1 << 16
_BYTES_PER_DISTINCT_TOKEN = 350
"""The peak memory during tokenisation, for strings, dictionary entries and sort keys."""


@dataclass(frozen=True, eq=False)
class EncodedText:
    """Sentences as ids into `tokens`. Each ends with `</s>`, and none is empty."""

    tokens: tuple[str, ...]
    ids: Ints
    character_counts: Ints
    """The number of code points in each normalised sentence."""
    is_sorted: bool
    """Whether `tokens` is kept in code point order, which takes time."""
    space_mask: Bools | None = None
    """Whether a space precedes each token of `ids`, or None if that was not recorded."""

    @classmethod
    def from_lines(cls, lines: str, *, is_sorted: bool) -> Self:
        """Encode the space-delimited chunks of normalised text with one sentence per line."""
        dictionary_array = pc.dictionary_encode(_split_chunks(lines))
        _check_vocabulary(len(dictionary_array.dictionary))
        distinct_chunks = pc.ascii_rtrim(dictionary_array.dictionary, " ")
        widths = _from_arrow(pc.utf8_length(distinct_chunks)).astype(np.int32) + 1
        # UTF-8's byte order is code point order.
        order = (
            _from_arrow(pc.sort_indices(distinct_chunks))
            if is_sorted
            else np.arange(len(distinct_chunks))
        )
        order = order[widths[order] > 1]  # Spaces in a row leave an empty chunk.
        rank = np.full(len(distinct_chunks), -1, np.int32)
        rank[order] = np.arange(len(order))
        chunks, ids = (
            distinct_chunks.take(_to_arrow(order)).to_pylist(),
            _take_values(rank, dictionary_array.indices),
        )
        if len(order) < len(distinct_chunks):
            ids = ids[ids >= 0]
        bounds = find_bounds(ids, chunks.index(END))
        sentence_widths = np.add.reduceat(
            _take_values(widths[order], _to_arrow(ids)), bounds[:-1], dtype=np.int32
        )
        character_counts = sentence_widths - len(f" {END} ")
        is_nonempty = character_counts > 0
        if not is_nonempty.any():
            raise PlaygroundError("text.empty")
        if not is_nonempty.all():
            ids, character_counts = (
                np.delete(ids, bounds[:-1][~is_nonempty]),
                character_counts[is_nonempty],
            )
        return cls(tuple(chunks), ids, character_counts, is_sorted)

    @property
    def bounds(self) -> Ints:
        """The sentence offsets: sentence i and its `</s>` are `ids[bounds[i] : bounds[i + 1]]`."""
        return find_bounds(self.ids, self.tokens.index(END))

    def iterate_sentences(self) -> Iterator[list[str]]:
        """Yield the tokens of each sentence, without `</s>`."""
        for start, stop in pairwise(self.bounds.tolist()):
            yield [self.tokens[token_id] for token_id in self.ids[start : stop - 1].tolist()]

    def add_leading_spaces(self) -> Self:
        """Return a copy with a space prefixed to each chunk except the first of its sentence."""
        needs_space = self.ids != self.tokens.index(END)
        needs_space &= np.roll(needs_space, 1)
        variants = self.ids * 2 + needs_space
        used_ids, new_ids = _compact_ids(variants, 2 * len(self.tokens))
        tokens = tuple(
            [(" " if variant & 1 else "") + self.tokens[variant >> 1] for variant in used_ids]
        )
        return replace(self, tokens=tokens, ids=new_ids[variants])

    def subdivide_tokens(self, parts: Iterable[str], *, record_spaces: bool = False) -> Self:
        """Return a copy in which every token is replaced by its parts.

        `parts` lists the parts of each of `tokens` in order, with `SEPARATOR` after each token's
        last. If `record_spaces` is True, `space_mask` marks the first part of each original token.
        """
        token_to_id: dict[str, int] = defaultdict(_generate_ids().__next__, {SEPARATOR: -1})
        part_ids = np.fromiter(map(token_to_id.__getitem__, parts), np.int32)
        _check_vocabulary(len(token_to_id) - 1)
        bounds = find_bounds(part_ids, -1) - np.arange(len(self.tokens) + 1)
        tokens, part_ids = tuple(token_to_id)[1:], part_ids[part_ids >= 0]
        if self.is_sorted:
            tokens, part_ids = compact_vocabulary(tokens, part_ids)
        if not record_spaces:
            return replace(self, tokens=tokens, ids=gather_rows(part_ids, bounds, self.ids))
        part_ids *= 2  # The lowest bit carries the space through the gather.
        part_ids[bounds[:-1]] += 1
        ids = gather_rows(part_ids, bounds, self.ids)
        space_mask = (ids & 1).astype(np.bool_)
        ids >>= 1
        return replace(self, tokens=tokens, ids=ids, space_mask=space_mask)


def iterate_with_checkpoints(items: Collection[Item]) -> Iterator[Item]:
    """Yield `items` with a checkpoint every 256, for loops that take microseconds per item."""
    for index, item in enumerate(items):
        if not index % 256:
            report_checkpoint(index / len(items))
        yield item


def build_vocabulary(tokens: Iterable[str]) -> tuple[tuple[str, ...], Ints]:
    """Return the distinct tokens in code point order, and `tokens` as indices into them."""
    token_to_id: dict[str, int] = defaultdict(_generate_ids().__next__)
    ids = np.fromiter(map(token_to_id.__getitem__, tokens), np.int32)
    _check_vocabulary(len(token_to_id))
    return compact_vocabulary(list(token_to_id), ids)


def compact_vocabulary(tokens: Sequence[str], ids: Ints) -> tuple[tuple[str, ...], Ints]:
    """Return the `tokens` that occur in `ids`, in code point order, and the remapped `ids`."""
    used_ids, new_ids = _compact_ids(ids, len(tokens))
    used_ids.sort(key=tokens.__getitem__)
    new_ids[used_ids] = np.arange(len(used_ids))
    return tuple(map(tokens.__getitem__, used_ids)), new_ids[ids]


def find_bounds(ids: Ints, end_id: int) -> Ints:
    """Return the offsets of the segments of `ids` that end with `end_id`, starting with 0."""
    return np.append([0], np.flatnonzero(ids == end_id) + 1)


def gather_rows(values: Ints, bounds: Ints, row_indices: Ints) -> Ints:
    """Concatenate `values[bounds[i] : bounds[i + 1]]` for each i in `row_indices`."""
    rows = pa.LargeListArray.from_arrays(_to_arrow(bounds), _to_arrow(values))
    # Arrow allocates a 64-bit index for each value that it takes, so gather in batches.
    batches = np.array_split(row_indices, 1 + len(row_indices) // _GATHER_BATCH_SIZE)
    return np.concatenate([_from_arrow(rows.take(_to_arrow(batch)).values) for batch in batches])


def _generate_ids() -> Iterator[int]:
    """Yield 0, 1, 2, … for new tokens, checking the vocabulary's size as it grows."""
    for token_id in count():
        if token_id % _IDS_PER_CHECK == 0:
            _check_vocabulary(token_id)
        yield token_id


def _check_vocabulary(token_count: int) -> None:
    check_size("vocabulary", token_count, _BYTES_PER_DISTINCT_TOKEN * token_count)


def _compact_ids(ids: Ints, size: int) -> tuple[list[int], Ints]:
    """Return the sorted distinct `ids`, and an array that maps each id to its index among them."""
    is_used = np.zeros(size, np.bool_)
    is_used[ids] = True
    return np.flatnonzero(is_used).tolist(), np.cumsum(is_used, dtype=np.int32) - 1


def _split_chunks(lines: str) -> Any:
    """Return an Arrow array of the chunks, each with its trailing space to avoid a copy."""
    data = f"{lines}\n".encode().replace(b"\n", f" {END} ".encode())
    is_chunk_start = np.ones(len(data) + 1, np.bool_)
    np.equal(np.frombuffer(data, np.uint8), ord(" "), out=is_chunk_start[1:])
    offsets = np.flatnonzero(is_chunk_start)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _take_values(values: Ints, indices: Any) -> Ints:
    """Return `values[indices]`, without widening `indices` to 64 bits as NumPy would."""
    return _from_arrow(_to_arrow(values).take(indices))


def _to_arrow(array: Ints) -> Any:
    """Wrap `array` as an Arrow array. `pa.array` would import pandas."""
    arrow_type = pa.from_numpy_dtype(array.dtype)
    return pa.Array.from_buffers(arrow_type, len(array), [None, pa.py_buffer(array)])


def _from_arrow(array: Any) -> Ints:
    """Wrap `array` as a NumPy array. `to_numpy` would import pandas."""
    return cast(Ints, np.from_dlpack(array))
