"""N-gram counting. The input is a corpus, and the output is a trie with a count per node."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from playground.arrays import Bools, Ints, mark_changes, sort_with_order
from playground.ngram.level import Level
from playground.ngram.lexicon import Boundaries, CorpusLexicon, VocabularyOptions
from playground.ngram.trie import ROOT, UNSEEN, Trie, count_token_bits
from playground.progress import report_checkpoint
from playground.text import Corpus

_MAX_CACHED_VOCABULARY_COUNT = 3
_SORT_BLOCK_SIZE = 1 << 16
"""The number of n-grams sorted at once, chosen to fit the CPU cache."""


def get_counts(
    corpus: Corpus,
    order: int,
    open_vocabulary: bool = False,
    min_count: int = 1,
    boundaries: Boundaries = "standard",
) -> "Counts":
    """Return counts of at least `order`, cached on `corpus` so that all smoothers share them."""
    cache = corpus.get_or_build(CountsCache)
    options = VocabularyOptions(open_vocabulary, min_count, boundaries)
    if (counts := cache.get_counts(options)) is None or counts.order < order:
        lexicon = counts.lexicon if counts else CorpusLexicon(corpus, *options)
        counts = _count_ngrams(corpus, lexicon, order)
    cache.store_counts(options, counts)
    return counts


class CountsCache:
    """An LRU cache of one corpus's counts, keyed by vocabulary options."""

    def __init__(self, corpus: Corpus) -> None:
        self._counts: dict[VocabularyOptions, Counts] = {}
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        """The total size of the cached counts, in bytes."""
        with self._lock:
            return sum(counts.nbytes for counts in self._counts.values())

    def get_counts(self, options: VocabularyOptions) -> "Counts | None":
        """Return the cached counts for `options`, or None."""
        return self._counts.get(options)

    def has_counts(self, options: VocabularyOptions, order: int) -> bool:
        """Return True if counts of at least `order` are cached for `options`."""
        return (counts := self.get_counts(options)) is not None and counts.order >= order

    def store_counts(self, options: VocabularyOptions, counts: "Counts") -> None:
        """Store `counts` as the most recent entry, evicting the oldest if the cache is full."""
        with self._lock:
            self._counts.pop(options, None)
            self._counts[options] = counts
            if len(self._counts) > _MAX_CACHED_VOCABULARY_COUNT:
                del self._counts[next(iter(self._counts))]


@dataclass(frozen=True, eq=False)
class Counts(Trie):
    """A trie of a corpus's n-grams, with their occurrence counts."""

    lexicon: CorpusLexicon
    counts: Ints
    """The count of each n-gram, indexed by node."""
    _levels: dict[tuple[int, bool], Level] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        """The size in bytes, including the lazily computed continuation counts."""
        return super().nbytes + self.counts.nbytes + 4 * self.offsets[-2]

    def compute_totals(self, contexts: Ints) -> Ints:
        """Return C, the number of tokens seen after each of `contexts`; 0 for `UNSEEN`."""
        unique_contexts, inverse = np.unique(contexts, return_inverse=True)
        is_seen, totals = unique_contexts != UNSEEN, np.zeros(len(unique_contexts), np.int64)
        rows, nodes = self.get_followers(unique_contexts[is_seen])
        totals[is_seen] = rows.sum_rows(self.counts[nodes])
        return totals[inverse]

    def get_level(self, order: int, is_continuation: bool = False) -> Level:
        """Return the n-grams of `order`, with raw counts or, if requested, continuation counts."""
        if (order, is_continuation) not in self._levels:
            level = Level(order, self.counts[self.get_node_slice(order)], len(self.lexicon.tokens))
            if is_continuation:
                level = replace(level, counts=self._count_continuations(order))
            self._levels[order, is_continuation] = level
        return self._levels[order, is_continuation]

    def _count_continuations(self, order: int) -> Ints:
        """Return each n-gram's distinct predecessor count, or raw count if it starts with `<s>`."""
        nodes, first_anchored = self.get_node_slice(order), self.find_first_anchored_node(order)
        counts = np.zeros(nodes.stop - nodes.start, np.int32)
        np.add.at(counts, self.suffixes[self.get_node_slice(order + 1)] - nodes.start, np.int32(1))
        counts[first_anchored - nodes.start :] = self.counts[first_anchored : nodes.stop]
        if order == 1 and self.lexicon.start_id >= 0:
            counts[self.lexicon.start_id] = self.counts[self.start_node]
        return counts


def _count_ngrams(corpus: Corpus, lexicon: CorpusLexicon, order: int) -> Counts:
    vocabulary_size, token_bits = len(lexicon.tokens), count_token_bits(lexicon)
    tokens, has_next = _encode_corpus(corpus, lexicon)
    offsets = [0, 1, vocabulary_size + 2]
    capacity = offsets[-1] + (order - 1) * len(tokens)  # Unwritten pages use no memory.
    keys, (counts, suffixes) = np.empty(capacity, np.int64), np.empty((2, capacity), np.int32)
    keys[: vocabulary_size + 2] = np.arange(-1, vocabulary_size + 1)
    counts[1 : vocabulary_size + 1] = np.bincount(tokens, minlength=vocabulary_size)
    counts[vocabulary_size + 1] = len(corpus) * len(lexicon.start_tokens)
    if lexicon.start_id >= 0:
        counts[1 + lexicon.start_id] = len(corpus)
    counts[ROOT] = counts[1 : vocabulary_size + 1].sum()
    suffixes[ROOT], suffixes[1 : vocabulary_size + 2] = UNSEEN, ROOT

    blocks, mask = (
        [_find_bigram_contexts(corpus, lexicon, tokens + 1, has_next)],
        (1 << token_bits) - 1,
    )
    # For each position, pack the node of the longest n-gram so far that ends there with its token.
    # One integer holds both, so a position costs one cache miss per order.
    packed = np.left_shift(tokens + 1, token_bits, dtype=np.int64)
    packed |= tokens
    del tokens
    for n in range(2, order + 1):
        offsets.append(offsets[-1])
        pending_blocks, blocks = blocks, []
        while pending_blocks:
            report_checkpoint((n - 2) / (order - 1))
            contexts, positions = pending_blocks.pop(0)
            block_packed = packed[positions]
            block_keys: Ints = np.left_shift(contexts, token_bits, dtype=np.int64)
            block_keys |= block_packed & mask
            block_keys, sort_order = sort_with_order(block_keys, overwrite=True)
            starts = (is_new := mark_changes(block_keys)).nonzero()[0]

            nodes = slice(offsets[-1], offsets[-1] + len(starts))
            offsets[-1] = nodes.stop
            keys[nodes] = block_keys.take(starts)
            counts[nodes] = np.diff(starts, append=len(block_keys))
            suffixes[nodes] = block_packed.take(sort_order.take(starts)) >> token_bits
            if n < order:
                positions = (
                    sort_order if isinstance(positions, slice) else positions.take(sort_order)
                )
                contexts = is_new.cumsum(dtype=np.int32)
                contexts += nodes.start - 1
                block_keys &= mask
                is_extendable = (
                    block_keys != lexicon.end_id if lexicon.end_tokens else has_next.take(positions)
                )
                blocks += _split_blocks(contexts, positions, is_extendable)
                block_keys |= np.left_shift(contexts, token_bits, dtype=np.int64)
                packed[positions] = block_keys

    used_nodes = slice(offsets[-1])
    return Counts(lexicon, keys[used_nodes], suffixes[used_nodes], offsets, counts[used_nodes])


def _encode_corpus(corpus: Corpus, lexicon: CorpusLexicon) -> tuple[Ints, Bools]:
    """Return the token ids to count, and a mask of those followed by a token in their sentence."""
    tokens, is_not_end = (
        lexicon.replace_unknown_ids(lexicon.id_by_corpus_id)[corpus.ids],
        corpus.ids != corpus.end_id,
    )
    return (
        (tokens, is_not_end)
        if lexicon.end_tokens
        else (tokens[is_not_end], np.roll(is_not_end, -1)[is_not_end])
    )


def _find_bigram_contexts(
    corpus: Corpus, lexicon: CorpusLexicon, unigrams: Ints, has_next: Bools
) -> tuple[Ints, Ints | slice]:
    """Return the preceding node of each token that has one, and the positions of those tokens."""
    if not lexicon.start_tokens:
        return unigrams[has_next], has_next.nonzero()[0] + 1
    previous_nodes = np.roll(unigrams, 1)
    previous_nodes[corpus.bounds[:-1]] = len(lexicon.tokens) + 1
    return previous_nodes, slice(None)


def _split_blocks(
    contexts: Ints, positions: Ints, is_extendable: Bools
) -> Iterator[tuple[Ints, Ints]]:
    """Yield blocks of extendable contexts with their next positions, never splitting a context.

    `contexts` must be in ascending order.
    """
    block_starts = contexts.searchsorted(contexts[::_SORT_BLOCK_SIZE])
    for start, stop in pairwise([*block_starts, len(contexts)]):
        indices = start + is_extendable[start:stop].nonzero()[0]
        yield contexts.take(indices), positions.take(indices) + 1
