"""Hash-based lookup of n-grams in a corpus, independent of any model."""

import numpy as np

from playground.arrays import Bools, Ints, search_sorted
from playground.text import Corpus

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15).astype(np.int64)
"""2⁶⁴ divided by the golden ratio. It maps all pairs of 31-bit ids to distinct keys."""


def hash_ngrams(ids: Ints, n: int) -> Ints:
    """Return a 64-bit hash of the n-gram that ends at each token, ignoring sentence boundaries."""
    keys = ids.astype(np.int64)
    for _ in range(n - 1):
        keys[1:] = keys[:-1] * _HASH_MULTIPLIER + ids[1:]
    return keys


def is_in_corpus(keys: Ints, corpus: Corpus, n: int, at_least_twice: bool = False) -> Bools:
    """Return a mask of the n-gram hashes in `keys` that occur inside a sentence of `corpus`."""
    if not len(index := corpus.get_or_build(_build_index, n)):
        return np.zeros(len(keys), bool)
    indices = search_sorted(index, keys) + at_least_twice
    return (indices < len(index)) & (index.take(indices, mode="clip") == keys)


def build_sorted_ngram_hashes(corpus: Corpus, n: int) -> Ints:
    """Return the sorted hashes of all n-grams that lie inside a sentence of `corpus`."""
    inner_mask = corpus.ids != corpus.end_id
    for _ in range(n - 1):
        inner_mask[1:] &= inner_mask[:-1].copy()
    keys = hash_ngrams(corpus.ids, n)[n - 1 :][inner_mask[n - 1 :]]
    keys.sort()
    return keys


def _build_index(corpus: Corpus, n: int) -> Ints:
    """Return the sorted n-gram hashes, keeping at most two copies of each."""
    keys = build_sorted_ngram_hashes(corpus, n)
    return np.append(keys[:2], keys[2:][keys[2:] != keys[:-2]])
