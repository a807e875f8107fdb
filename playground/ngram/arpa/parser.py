"""ARPA parsing. The input is a file's bytes; the output is its words and one table per order."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from playground.arrays import Bools, Floats, Ints
from playground.errors import PlaygroundError
from playground.ngram.arpa.fields import Fields, WordIndex
from playground.ngram.arpa.metadata import SIGNATURE, Metadata, parse_metadata
from playground.progress import report_checkpoint
from playground.size_checks import check_size
from playground.text import START

MAX_ORDER = 32
"""One pruned n-gram can add n² / 2 shorter ones, so the order is bounded to keep parsing linear."""

_GZIP_MAGIC = b"\x1f\x8b"
_HEADER_PATTERN = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t\r]*\n(?=\s*ngram\s)", re.MULTILINE
)
_NGRAM_COUNT_PATTERN = re.compile(rb"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,18})[ \t\r]*$", re.MULTILINE)
_SECTION_MARKER_PATTERN = re.compile(rb"[ \t]*\\(?:(\d{1,9})-grams:|end\\)[ \t\r]*$", re.MULTILINE)
_WHITESPACE_PATTERN = re.compile(rb"\s*")
_BYTES_PER_CHUNK = 1 << 20
_BYTES_PER_WORD = 350
_LOG_PROBABILITY_TOLERANCE = 1e-4
"""The rounding error above 0 that is accepted, since some tools write log 1 that way."""


class Section(NamedTuple):
    """The n-grams of one order."""

    words: Any
    """One row per n-gram, of indices into the file's unigrams. For the unigrams, their bytes."""
    probabilities: Floats
    weights: Floats
    """Like `probabilities`, in log10. A weight that the line omits is 0."""
    offsets: Ints
    """The byte offset of each line in the file."""


def decode_content(data: bytes) -> bytes:
    """Decompress `data` if it is gzipped, and convert it to UTF-8 if it has a UTF-16 BOM."""
    try:
        data = gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data
    except (OSError, EOFError, zlib.error):
        raise PlaygroundError("arpa.gzip") from None
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16", "replace").encode() if is_utf16 else data


def parse_arpa(data: bytes) -> tuple[Metadata | None, list[str], list[Section]]:
    """Return the file's metadata, its words with `<s>`, and its sections from the unigrams up."""
    if not (header := _HEADER_PATTERN.search(data)):
        if data.startswith((SIGNATURE, b"\\data\\")) and b"\\end\\" not in data:
            raise build_parse_error(data, len(data.rstrip()) - 1, "cut_off")
        raise PlaygroundError("arpa.no_header")
    metadata = parse_metadata(data[: header.start()])
    sections: list[Section] = []
    words, word_index = list[str](), WordIndex([])
    for order, (ngram_count, span) in enumerate(_parse_layout(data, header), 1):
        sections.append(section := _read_section(data, order, word_index, span, ngram_count))
        if order == 1:
            words = _decode_words(data, section)
            word_index = WordIndex([word.encode() for word in words])
    return metadata, words, sections


def build_parse_error(data: bytes, offset: int, cause: str, **values: object) -> PlaygroundError:
    """Return the error `arpa.<cause>` for the line that contains the byte `offset`."""
    start = data.rfind(b"\n", 0, offset) + 1
    line = data[start : start + 200].partition(b"\n")[0].decode(errors="replace")
    excerpt = " ".join(line.split())[:60]
    return PlaygroundError(
        f"arpa.{cause}", line=data.count(b"\n", 0, start) + 1, text=excerpt, **values
    )


def _parse_layout(data: bytes, header: re.Match[bytes]) -> list[tuple[int, range]]:
    """Return the declared n-gram count and the byte range of each order's section."""
    offset, ngram_counts = header.end(), list[int]()
    while (line := _NGRAM_COUNT_PATTERN.match(data, offset)) and int(line[1]) == len(
        ngram_counts
    ) + 1:
        offset = line.end()
        ngram_counts.append(int(line[2]))
        if len(ngram_counts) > MAX_ORDER:
            raise build_parse_error(data, offset - 1, "order", limit=MAX_ORDER)
    markers, spans = _iterate_section_markers(data, offset), []
    marker, content_start = next(markers, None), _WHITESPACE_PATTERN.match(data, offset).end()  # type: ignore[union-attr]
    if marker is None and ngram_counts[:1] != [0]:
        raise build_parse_error(data, len(data.rstrip()) - 1, "cut_off")
    if (
        not ngram_counts
        or not ngram_counts[0]
        or (content_start < len(data) and not (marker and marker.start() <= content_start))
    ):
        raise build_parse_error(
            data, content_start if ngram_counts[:1] != [0] else header.end(), "header"
        )
    for order, ngram_count in enumerate([*ngram_counts, None], 1):
        if marker is None:
            raise build_parse_error(data, len(data.rstrip()) - 1, "cut_off")
        if ngram_count is not None and int(marker[1] or 0) == order:
            start, marker = marker.end() + 1, next(markers, None)
            spans.append((ngram_count, range(start, marker.start() if marker else start)))
        elif ngram_count == 0:  # An empty order may have no heading.
            spans.append((ngram_count, range(0)))
        elif ngram_count or marker[1]:
            raise build_parse_error(
                data,
                marker.start(),
                "heading",
                expected=f"\\{order}-grams:" if ngram_count else "\\end\\",
            )
    return spans


def _iterate_section_markers(data: bytes, offset: int) -> Iterator[re.Match[bytes]]:
    """Yield the section headings and end markers from `offset` on."""
    while (offset := data.find(b"\\", offset)) >= 0:
        if marker := _SECTION_MARKER_PATTERN.match(data, data.rfind(b"\n", 0, offset) + 1):
            yield marker
        if (offset := data.find(b"\n", offset)) < 0:
            return


def _split_chunks(data: bytes, span: range) -> Iterator[range]:
    """Split `span` into one or more chunks of complete lines."""
    start = span.start
    while stop := data.find(b"\n", start + _BYTES_PER_CHUNK, span.stop) + 1:
        yield range(start, stop)
        start = stop
    yield range(start, max(start, span.stop))


def _read_section(
    data: bytes, order: int, word_index: WordIndex, span: range, declared_count: int
) -> Section:
    """Parse one section. Allocation is bounded by `span`, since `declared_count` is untrusted."""
    capacity, line_count, long_words = min(declared_count, len(span) // (2 * order + 2)), 0, []
    if order == 1:
        check_size("vocabulary", capacity, 5 * len(data) + _BYTES_PER_WORD * capacity)
    words: Any = np.empty((capacity, order), object if order == 1 else np.int32)
    section = Section(words, np.empty(capacity), np.empty(capacity), np.empty(capacity, np.int64))
    for chunk in _split_chunks(data, span):
        report_checkpoint(chunk.start / len(data))
        fields = Fields(data, chunk)
        numbers, rows = (
            _parse_numbers(data, order, fields),
            slice(line_count, line_count + len(fields.first_fields)),
        )
        if (line_count := rows.stop) > capacity:
            continue
        section.probabilities[rows], section.weights[rows] = numbers
        section.offsets[rows] = fields.line_offsets
        if order == 1:
            words[rows, 0] = fields.read_strings(fields.first_fields + 1).to_pylist()
        else:
            word_fields = np.column_stack([fields.first_fields + n for n in range(1, order + 1)])
            words[rows].ravel()[:], chunk_long_words = fields.find_word_indices(
                word_fields.ravel(), word_index
            )
            long_words.append(chunk_long_words)
    if line_count != declared_count:
        raise build_parse_error(
            data, span.start - 1, "count", order=order, size=declared_count, found=line_count
        )
    if order > 1:
        word_index.resolve_long_words(words, long_words)
        if words.min(initial=0) < 0:
            raise build_parse_error(
                data, int(section.offsets[words.argmin() // order]), "word", order=order
            )
    return section


def _parse_numbers(data: bytes, order: int, fields: Fields) -> tuple[Floats, Floats]:
    """Return the log probability and the log weight of each line."""
    first_fields, field_counts = fields.first_fields, fields.field_counts

    def reject_lines(is_invalid: Bools, cause: str) -> None:
        if is_invalid.any():
            raise build_parse_error(
                data, int(fields.line_offsets[is_invalid.argmax()]), cause, order=order
            )

    reject_lines((field_counts <= order) | (field_counts > order + 2), "fields")
    probabilities, weights = fields.parse_numbers(first_fields), np.zeros(len(first_fields))
    weighted_lines = (field_counts > order + 1).nonzero()[0]
    weights[weighted_lines] = fields.parse_numbers(first_fields[weighted_lines] + order + 1)
    reject_lines(~(probabilities <= _LOG_PROBABILITY_TOLERANCE), "probability")
    reject_lines(~(weights < 100), "weight")
    return np.minimum(probabilities, 0), weights


def _decode_words(data: bytes, unigrams: Section) -> list[str]:
    """Return the words of `unigrams`, with `<s>` appended if it is missing."""
    words: list[str] = []
    try:
        words.extend(map(bytes.decode, unigrams.words.ravel()))
    except UnicodeDecodeError:
        raise build_parse_error(data, int(unigrams.offsets[len(words)]), "encoding") from None
    if len(unique_words := set(words)) < len(words):
        first_index_by_word: dict[str, int] = {}
        duplicate_index = next(
            n for n, word in enumerate(words) if first_index_by_word.setdefault(word, n) < n
        )
        raise build_parse_error(data, int(unigrams.offsets[duplicate_index]), "repeated")
    return words if START in unique_words else [*words, START]
