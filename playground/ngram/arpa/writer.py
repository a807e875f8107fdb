"""A back-off table as an ARPA file: log10 probability, n-gram and log10 weight on each line."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playground.arrays import Floats, Ints
from playground.ngram.arpa.escaping import escape_token, needs_escaping
from playground.ngram.arpa.metadata import SPECIAL_TOKENS, Metadata, format_metadata
from playground.ngram.table import BackoffTable
from playground.progress import report_checkpoint
from playground.text import END, START, UNKNOWN, Reading

LOG_ZERO = -99
"""The value that represents the logarithm of 0 in the ARPA format."""
_LINES_PER_CHUNK = 1 << 15


class _LineRange(NamedTuple):
    """Consecutive nodes of one order, written with a `<s>` prefix if `is_sentence_start`."""

    order: int
    nodes: range
    is_sentence_start: bool = False


def serialize_arpa(table: BackoffTable, reading: Reading, unknown_rate: float) -> Iterator[bytes]:
    """Yield the ARPA file of `table` in chunks of 1 to 2 MB."""
    words, sections, placeholder_lines = (
        _encode_words(table),
        _list_sections(table),
        _format_placeholder_unigrams(table),
    )
    ngram_counts = [sum(len(lines.nodes) for lines in section) for section in sections]
    ngram_counts[0] += len(placeholder_lines)
    tokens = table.trie.lexicon.tokens
    special_tokens = tuple(token for token in SPECIAL_TOKENS if token in tokens)
    yield format_metadata(Metadata(reading, special_tokens, unknown_rate, needs_escaping(tokens)))
    yield b"\\data\\\n"
    yield from (f"ngram {order}={count}\n".encode() for order, count in enumerate(ngram_counts, 1))
    written_count = 0
    for order, section in enumerate(sections, 1):
        yield f"\n\\{order}-grams:\n".encode()
        yield from placeholder_lines if order == 1 else ()
        for lines in section:
            for start in range(0, len(lines.nodes), _LINES_PER_CHUNK):
                report_checkpoint(written_count / sum(ngram_counts))
                chunk = lines._replace(nodes=lines.nodes[start : start + _LINES_PER_CHUNK])
                written_count += len(chunk.nodes)
                yield _format_lines(table, words, chunk)
    yield b"\n\\end\\\n"


def estimate_arpa_size(table: BackoffTable, is_compressed: bool = False) -> int:
    """Estimate the file's size in bytes from a sample of its lines."""
    words, size = _encode_words(table), 0.0
    for lines in (lines for section in _list_sections(table) for lines in section if lines.nodes):
        # Adjacent lines compress together, so sample contiguous ranges instead of single lines.
        stride = max(len(lines.nodes) // 16, 256)
        starts = range(0, len(lines.nodes), stride)
        sampled_ranges = [
            lines._replace(nodes=lines.nodes[start : start + 256]) for start in starts
        ]
        sample = [_format_lines(table, words, line_range) for line_range in sampled_ranges]
        sample_bytes = sum(map(len, compress_chunks(sample) if is_compressed else sample))
        size += (
            sample_bytes
            * len(lines.nodes)
            / sum(len(line_range.nodes) for line_range in sampled_ranges)
        )
    return round(size)


def compress_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Gzip `chunks` at the fastest level, whose output is within 20% of the default level's."""
    compressor = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _list_sections(table: BackoffTable) -> list[list[_LineRange]]:
    """Return each order's line ranges. ARPA can express sentence-start values only after `<s>`."""
    trie = table.trie
    sections = [[_LineRange(n, range(*trie.offsets[n : n + 2]))] for n in range(1, table.order + 1)]
    if trie.lexicon.start_id >= 0:  # The token `<s>` and the context `<s>` share one line.
        sections[0] = [_LineRange(1, range(1, trie.start_node))]
    if table.has_start_values:
        for n in range(1, table.order):
            sections[n].append(
                _LineRange(
                    n, range(trie.offsets[n], trie.get_node_slice(n).stop), is_sentence_start=True
                )
            )
    return sections


def _format_placeholder_unigrams(table: BackoffTable) -> list[bytes]:
    """Return zero-probability lines for a missing `<unk>` or `</s>`, which readers expect."""
    ids = {UNKNOWN: table.trie.lexicon.unknown_id, END: table.trie.lexicon.end_id}
    return [f"{LOG_ZERO}\t{token}\n".encode() for token, token_id in ids.items() if token_id < 0]


def _format_lines(table: BackoffTable, words: pa.Array, lines: _LineRange) -> bytes:
    trie, nodes = table.trie, np.arange(lines.nodes.start, lines.nodes.stop)
    ids = trie.get_ngram_ids(nodes, lines.order)
    if lines.is_sentence_start:
        ids = np.insert(ids, 0, len(words) - 1, axis=1)
    probabilities = (table.start_values[0] if lines.is_sentence_start else table.probabilities)[
        nodes
    ]
    columns = [
        _format_logarithms(np.minimum(probabilities, 1)),
        _join_columns(map(words.take, ids.T), " "),
    ]
    if ids.shape[1] < table.order:
        columns.append(_format_logarithms(_compute_weights(table, nodes, lines.is_sentence_start)))
    terminated_lines = _join_columns(
        [_join_columns(columns, "\t"), pa.scalar("", pa.large_string())], "\n"
    )
    _, offsets, data = terminated_lines.buffers()
    return bytes(data[: np.frombuffer(offsets, np.int64)[len(terminated_lines)]])


def _compute_weights(table: BackoffTable, nodes: Ints, is_sentence_start: bool) -> Floats:
    trie = table.trie
    weights = table.weights[np.where(nodes == trie.lexicon.start_id + 1, trie.start_node, nodes)]
    if not is_sentence_start:
        return weights
    # A reader backs off from `<s>` + context to the context, and applies that weight as well.
    return np.divide(table.start_values[1][nodes], weights, out=weights, where=weights > 0)


def _encode_words(table: BackoffTable) -> pa.Array:
    """Return the spelling of each token id in the file, with the context `<s>` last."""
    tokens = table.trie.lexicon.tokens
    words = map(escape_token, tokens) if needs_escaping(tokens) else tokens
    return pa.array([*words, START], pa.large_string())


def _format_logarithms(values: Floats) -> pa.Array:
    logarithms = np.log10(values, out=np.full_like(values, LOG_ZERO), where=values > 0)
    return pa.array(logarithms.round(8)).cast(pa.large_string())


def _join_columns(columns: Iterable[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))
