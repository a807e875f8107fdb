"""Overlap between a sample pool and the corpus: token pairs, sentences and longest spans."""

import numpy as np
from numpy.typing import NDArray

from playground import progress
from playground.arrays import Bools, Ints, Ragged, find_keys, mark_changes, sort_with_order
from playground.metrics.corpus_index import hash_ngrams, is_in_corpus
from playground.metrics.sample_pool import SamplePool
from playground.text import Corpus

_SHORT_WINDOW_LENGTH = 16
_TOKEN_BATCH_SIZE = 1 << 20


def find_unseen_pairs(pool: SamplePool, corpus: Corpus) -> Bools:
    """Return a mask of the tokens whose pair with the previous token is not in `corpus`."""
    unseen = ~is_in_corpus(hash_ngrams(pool.ids, 2), corpus, 2)
    unseen[pool.rows.starts[pool.rows.lengths > 0]] = False
    return unseen


def find_copied_sentences(pool: SamplePool, corpus: Corpus) -> Bools:
    """Return a mask of the samples that equal a sentence of `corpus`, by 64-bit hash."""
    hashes = _hash_rows(pool.ids, pool.remaining_lengths, pool.rows, corpus)
    return find_keys(corpus.get_or_build(_build_sentence_hashes), hashes)[1]


def compute_longest_copy_lengths(pool: SamplePool, corpus: Corpus) -> Ints:
    """Return the length of each sample's longest span that occurs in a sentence of `corpus`."""
    start_mask = find_unseen_pairs(pool, corpus)
    start_mask[pool.rows.starts[pool.rows.lengths > 0]] = True
    segments = Ragged.from_start_mask(start_mask)  # No copy crosses an unseen pair.
    upper_bounds = segments.repeat_per_item(segments.ends) - np.arange(len(pool.ids))
    max_lengths = np.zeros(len(pool), np.int64)

    # Most matches are short, so only those that fill a short window are retried at full length.
    for max_width in (_SHORT_WINDOW_LENGTH, len(pool.ids)):
        indices = sort_with_order(upper_bounds)[1][::-1]
        while len(
            indices := indices[upper_bounds[indices] > max_lengths[pool.rows.row_indices[indices]]]
        ):
            progress.report_checkpoint()
            width = min(int(upper_bounds[indices[0]]), max_width)
            batch, indices = np.split(indices, [_TOKEN_BATCH_SIZE // width + 1])
            window_lengths = np.minimum(upper_bounds[batch], width)
            windows = pool.ids.take(batch[:, np.newaxis] + np.arange(width), mode="clip")
            match_lengths = np.minimum(_match_longest_prefixes(windows, corpus), window_lengths)
            np.maximum.at(max_lengths, pool.rows.row_indices[batch], match_lengths)
            upper_bounds[batch[match_lengths < window_lengths]] = 0
    return max_lengths


def _match_longest_prefixes(windows: Ints, corpus: Corpus) -> Ints:
    """Return the length of the longest prefix of each row of `windows` that occurs in `corpus`.

    The best match of a row is adjacent to its insertion point in the suffix array.
    """
    text, suffixes = corpus.get_or_build(_encode_corpus), corpus.get_or_build(_build_suffix_array)
    windows = windows[:, : len(text) - len(corpus.ids)]
    width = windows.shape[1]
    queries = np.minimum(windows + 1, len(corpus.vocabulary) + 1).astype(text.dtype)
    bytes_dtype = f"S{width * text.itemsize}"
    corpus_windows: NDArray[np.bytes_] = np.ndarray(
        len(suffixes), bytes_dtype, text, strides=text.strides
    )
    insertion_indices = corpus_windows.searchsorted(
        queries.view(bytes_dtype).ravel(), sorter=suffixes
    )
    neighbours = suffixes.take([insertion_indices - 1, insertion_indices], mode="clip")
    match_mask = np.lib.stride_tricks.sliding_window_view(text, width)[neighbours] == queries
    return np.where(match_mask.all(axis=2), width, match_mask.argmin(axis=2)).max(axis=0)


def _hash_rows(ids: Ints, remaining_lengths: Ints, rows: Ragged, corpus: Corpus) -> Ints:
    """Hash each row as the sum of its ids, each weighted by its distance from the row's end."""
    terms = corpus.get_or_build(_build_hash_weights).take(remaining_lengths, mode="clip")
    terms *= ids + 1
    return rows.sum_rows(terms)


def _build_hash_weights(corpus: Corpus) -> Ints:
    """Return a random weight for each distance from the end of a sentence.

    `</s>` has weight 0. The last weight covers all distances beyond the longest sentence.
    """
    max_length = np.diff(corpus.bounds).max()
    return np.append([0], np.random.PCG64(0).random_raw(max_length).view(np.int64))


def _build_sentence_hashes(corpus: Corpus) -> Ints:
    rows = Ragged(corpus.bounds)
    remaining_lengths = rows.repeat_per_item(rows.ends - 1)
    remaining_lengths -= np.arange(len(remaining_lengths))
    return np.sort(_hash_rows(corpus.ids, remaining_lengths, rows, corpus))


def _encode_corpus(corpus: Corpus) -> Ints:
    """Encode the ids from 1, with 0 for `</s>`, big-endian so that spans compare as bytes.

    The result is padded with as many zeros as the longest sentence has tokens.
    """
    dtype = np.min_scalar_type(len(corpus.vocabulary) + 1).newbyteorder(">")
    text = np.zeros(len(corpus.ids) + np.diff(corpus.bounds).max(), dtype)
    text[: len(corpus.ids)] = corpus.ids + 1
    text[corpus.bounds[1:] - 1] = 0
    return text


def _build_suffix_array(corpus: Corpus) -> Ints:
    """Return the token indices of `corpus` in suffix order, computed by prefix doubling.

    Each `</s>` counts as a distinct token, so no comparison runs into the next sentence.
    """
    size = len(corpus.ids)
    keys: Ints = corpus.ids + np.int64(len(corpus))
    keys[corpus.bounds[1:] - 1] = np.arange(len(corpus))
    suffixes, ranks, tied_indices = np.arange(size), np.empty(size, np.int64), np.arange(size)
    depth = 1
    while len(tied_indices):
        progress.report_checkpoint()
        keys, order = sort_with_order(keys)
        indices = suffixes[tied_indices] = suffixes[tied_indices[order]]
        tie_groups = Ragged.from_start_mask(mark_changes(keys))
        ranks[indices] = tie_groups.repeat_per_item(tied_indices[tie_groups.starts])
        tied_indices = tied_indices[tie_groups.repeat_per_item(tie_groups.lengths > 1)]
        keys = ranks[suffixes[tied_indices]] * size + ranks[suffixes[tied_indices] + depth]
        depth *= 2
    return suffixes
