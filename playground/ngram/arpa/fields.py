"""Vectorised parsing of fields separated by ASCII white space, with no Python object per field."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playground.arrays import Floats, Ints
from playground.ngram.hashing import HashIndex

_MAX_SHORT_WORD_BYTES = 7
"""The longest word, in bytes, that fits in one 64-bit integer together with its length."""
_LONG_WORD_INDEX = -2
"""The placeholder index of a longer word, until `WordIndex.resolve_long_words` replaces it."""
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_MAX_SHORT_WORD_BYTES + 1)] + [0])


class Fields:
    """The fields of a range of complete lines, numbered consecutively across lines."""

    def __init__(self, data: bytes, span: range) -> None:
        """Split `span` of `data`. The byte before `span` and its last byte must be newlines."""
        self._buffer = np.frombuffer(data, np.uint8)[max(span.start - 1, 0) :]
        if len(self._buffer) < len(span) + 9:  # Words are read eight bytes at a time.
            self._buffer = np.append(self._buffer, np.zeros(8, np.uint8))
        separators = (self._buffer[: len(span) + 1] <= ord(" ")).nonzero()[0]
        separator_bytes = self._buffer.take(separators)
        if (
            is_control := (separator_bytes != ord(" ")) & (separator_bytes - np.uint8(9) > 4)
        ).any():
            separators, separator_bytes = separators[~is_control], separator_bytes[~is_control]
        starts, stops, is_line_start = (
            separators[:-1] + 1,
            separators[1:],
            separator_bytes[:-1] == ord("\n"),
        )
        if not (
            is_nonempty := stops > starts
        ).all():  # Repeated separators, as in blank lines and CRLF.
            line_numbers = is_line_start.cumsum(dtype=np.int32)[is_nonempty]
            starts, stops, is_line_start = (
                starts[is_nonempty],
                stops[is_nonempty],
                np.diff(line_numbers, prepend=0) > 0,
            )
        self.starts, self.stops = starts, stops
        self.first_fields = is_line_start.nonzero()[0]
        """The index of the first field of each non-blank line."""
        self.field_counts = np.diff(self.first_fields, append=len(starts))
        self.line_offsets = starts.take(self.first_fields) + (span.start - 1)
        """The byte offset in `data` of each non-blank line."""

    def read_strings(self, fields: Ints) -> pa.Array:
        """Return `fields`, whose indices must ascend, as an Arrow binary array."""
        offsets = np.zeros(2 * len(fields) + 1, np.int64)
        offsets[1::2], offsets[2::2] = self.starts.take(fields), self.stops.take(fields)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self._buffer)]
        gaps_and_fields = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
        return pc.take(gaps_and_fields, np.arange(1, len(offsets), 2), boundscheck=False)

    def parse_numbers(self, fields: Ints) -> Floats:
        """Parse `fields` as floats. All values from the first invalid field on are NaN."""
        try:
            return np.asarray(self.read_strings(fields).cast(pa.float64()))
        except pa.ArrowInvalid:
            if len(fields) == 1:
                return np.array([np.nan])
        head, tail = np.array_split(fields, 2)
        numbers = self.parse_numbers(head)
        return np.append(
            numbers, tail * np.nan if np.isnan(numbers[-1]) else self.parse_numbers(tail)
        )

    def find_word_indices(self, fields: Ints, word_index: "WordIndex") -> tuple[Ints, pa.Array]:
        """Return the index of each field in `word_index` or -1, and the unresolved long words.

        A long word has the index `_LONG_WORD_INDEX`.
        """
        starts = self.starts.take(fields)
        lengths = self.stops.take(fields) - starts
        indices = word_index.find_short_words(_pack_words(self._buffer, starts, lengths))
        long_positions = (lengths > _MAX_SHORT_WORD_BYTES).nonzero()[0]
        indices[long_positions] = _LONG_WORD_INDEX
        return indices, self.read_strings(fields.take(long_positions))


class WordIndex:
    """An index of words. Short words are hashed as integers, and long ones by Arrow."""

    def __init__(self, words: list[bytes]) -> None:
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        buffer = np.frombuffer(b"".join([*words, bytes(8)]), np.uint8)
        short_indices, long_indices = (
            (lengths <= _MAX_SHORT_WORD_BYTES).nonzero()[0],
            (lengths > _MAX_SHORT_WORD_BYTES).nonzero()[0],
        )
        self._short_word_index = HashIndex(
            _pack_words(buffer, (lengths.cumsum() - lengths)[short_indices], lengths[short_indices])
        )
        self._long_words = pa.array(words, pa.large_binary()).take(long_indices)
        self._word_indices = [
            np.append(indices, [-1]).astype(np.int32) for indices in (short_indices, long_indices)
        ]

    def find_short_words(self, packed_words: Ints) -> Ints:
        """Return the index of each of `packed_words`, or -1 if it is absent."""
        return self._word_indices[0].take(self._short_word_index.find_indices(packed_words))

    def resolve_long_words(self, indices: Ints, words: list[pa.Array]) -> None:
        """Replace each `_LONG_WORD_INDEX` in `indices` with the index of its word in `words`.

        It handles many results of `Fields.find_word_indices` at once, because Arrow rebuilds its
        hash table on every call.
        """
        matches = pc.index_in(
            pa.chunked_array(words, self._long_words.type), self._long_words
        ).fill_null(-1)
        indices.put(
            np.flatnonzero(indices == _LONG_WORD_INDEX),
            self._word_indices[1].take(matches.to_numpy()),
        )


def _pack_words(buffer: NDArray[np.uint8], starts: Ints, lengths: Ints) -> Ints:
    """Pack the bytes and the length of each short word into one integer."""
    int64_view: Ints = np.ndarray(max(len(buffer) - 7, 0), "<i8", buffer, strides=(1,))
    keys = int64_view[starts]
    keys &= _MASKS.take(lengths, mode="clip")
    keys |= lengths << 56
    return keys
