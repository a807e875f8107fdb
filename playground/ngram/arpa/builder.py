"""Trie construction. The input is ARPA sections as token ids, and the output is a back-off table.

A pruned file can list an n-gram without its prefix or its suffix. The trie needs both, so they are
added with their back-off probability, which changes no score.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.arrays import Bools, Floats, Ints, sort_with_order
from playground.ngram.arpa.parser import Section, build_parse_error
from playground.ngram.arpa.writer import LOG_ZERO
from playground.ngram.hashing import HashIndex
from playground.ngram.lexicon import Lexicon
from playground.ngram.table import BackoffTable
from playground.ngram.trie import NODES_PER_BATCH, ROOT, UNSEEN, Trie, count_token_bits
from playground.progress import report_checkpoint
from playground.size_checks import check_size

_MISSING_NGRAM_OFFSET = -1
"""The placeholder file offset of an n-gram that is not in the file."""


@dataclass(frozen=True, eq=False)
class _TrieLevel:
    """The trie nodes of one order."""

    first_node: int
    keys: Ints
    suffixes: Ints
    section_rows: Ints
    """The section row of each node."""
    token_bits: int

    def find_children(self, contexts: Ints, tokens: Ints) -> Ints:
        """Return the same nodes as `Trie.find_children`, using a hash index."""
        nodes = np.empty(len(tokens), np.int32)
        for start in range(0, len(tokens), NODES_PER_BATCH):
            batch = slice(start, start + NODES_PER_BATCH)
            keys = np.left_shift(contexts[batch], self.token_bits, dtype=np.int64) | tokens[batch]
            indices = self._index.find_indices(keys)
            nodes[batch] = np.where(indices < 0, UNSEEN, indices + self.first_node)
        return nodes

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.keys)


def build_table(
    data: bytes, lexicon: Lexicon, sections: list[Section]
) -> tuple[BackoffTable, Bools]:
    """Return the table and a mask of the nodes that the file lists. `data` is used for errors."""
    vocabulary_size, levels = len(lexicon.tokens), _build_levels(data, lexicon, sections)
    keys = np.concatenate([np.arange(-1, vocabulary_size + 1), *(level.keys for level in levels)])
    suffixes = np.concatenate(
        [[UNSEEN], np.full(vocabulary_size + 1, ROOT), *(level.suffixes for level in levels)],
        dtype=np.int32,
    )
    trie = Trie(lexicon, keys, suffixes, [0, 1, *(level.first_node for level in levels), len(keys)])

    probabilities, weights = np.full(len(keys), -np.inf), np.zeros(trie.offsets[-2])
    is_listed = np.ones(len(keys), bool)
    probabilities[sections[0].words[:, 0] + 1] = sections[0].probabilities
    if lexicon.start_id >= 0:  # The token `<s>` and the context `<s>` share one line.
        probabilities[lexicon.start_id + 1] = probabilities[trie.start_node]
    probabilities[trie.start_node], is_listed[[ROOT, trie.start_node]] = -np.inf, False
    if levels:
        weights[sections[0].words[:, 0] + 1] = sections[0].weights
    for n, (section, level) in enumerate(zip(sections[1:], levels, strict=True), 2):
        section.probabilities.take(
            level.section_rows, out=probabilities[trie.get_node_slice(n)], mode="clip"
        )
        if n < trie.order:
            section.weights.take(
                level.section_rows, out=weights[trie.get_node_slice(n)], mode="clip"
            )
        if section.offsets.min(initial=0) == _MISSING_NGRAM_OFFSET:
            is_added = (section.offsets == _MISSING_NGRAM_OFFSET).take(level.section_rows)
            added_nodes = is_added.nonzero()[0] + level.first_node
            probabilities[added_nodes] = (
                weights[trie.get_context_nodes(added_nodes)] + probabilities[suffixes[added_nodes]]
            )
            is_listed[added_nodes] = False
    probabilities, weights = _exponentiate_log10(probabilities), _exponentiate_log10(weights)
    return BackoffTable(trie, trie.order, probabilities, weights), is_listed


def _build_levels(data: bytes, lexicon: Lexicon, sections: list[Section]) -> list[_TrieLevel]:
    """Build the levels from the bigrams up.

    Missing prefixes and suffixes are added to `sections`, and their level is then rebuilt.
    """
    token_bits, levels = count_token_bits(lexicon), list[_TrieLevel]()
    listed_count = sum(len(section.words) for section in sections)
    while (level_count := len(levels)) < len(sections) - 1:
        report_checkpoint(level_count / len(sections))
        section = sections[level_count + 1]
        keys = np.left_shift(_find_nodes(levels, section.words[:, :-1]), token_bits, dtype=np.int64)
        keys |= section.words[:, -1]
        keys, rows = sort_with_order(keys, overwrite=True)
        first_node, suffixes = (
            len(lexicon.tokens) + 2,
            (keys & ((1 << token_bits) - 1)).astype(np.int32),
        )
        if levels:
            lower_level = levels[-1]
            first_node = lower_level.first_node + len(lower_level.keys)
            context_suffixes = np.append(lower_level.suffixes, [UNSEEN]).take(
                (keys >> token_bits) - lower_level.first_node, mode="clip"
            )
            suffixes = lower_level.find_children(context_suffixes, suffixes)
        else:
            suffixes += 1
        if len(incomplete_rows := rows[(keys < 0) | (suffixes == UNSEEN)]):
            sections[level_count] = _add_missing_ngrams(
                sections[level_count], section.words[incomplete_rows], levels
            )
            added_count = sum(len(section.words) for section in sections) - listed_count
            check_size("arpa_missing_ngrams", added_count, 5 * len(data) + 500 * added_count)
            levels.pop()
        elif (is_duplicate := keys[1:] == keys[:-1]).any():
            raise build_parse_error(
                data, int(section.offsets[rows[1:][is_duplicate]].min()), "repeated"
            )
        else:
            levels.append(_TrieLevel(first_node, keys, suffixes, rows, token_bits))
    return levels


def _find_nodes(levels: list[_TrieLevel], ngrams: Ints) -> Ints:
    """Return the node of each row of token ids in `ngrams`, or `UNSEEN`."""
    nodes = ngrams[:, 0] + 1
    for level, tokens in zip(levels, ngrams.T[1:], strict=True):
        nodes = level.find_children(nodes, tokens)
    return nodes


def _add_missing_ngrams(section: Section, longer_ngrams: Ints, levels: list[_TrieLevel]) -> Section:
    """Return `section` extended with the missing prefixes and suffixes of `longer_ngrams`."""
    ngrams = np.concatenate([longer_ngrams[:, :-1], longer_ngrams[:, 1:]])
    ngrams = np.unique(ngrams[_find_nodes(levels, ngrams) == UNSEEN], axis=0)
    added_columns = (
        ngrams,
        np.zeros(len(ngrams)),
        np.zeros(len(ngrams)),
        np.full(len(ngrams), _MISSING_NGRAM_OFFSET),
    )
    return Section._make(map(np.concatenate, zip(section, added_columns, strict=True)))


def _exponentiate_log10(logarithms: Floats) -> Floats:
    """Compute 10 ** `logarithms` in place, mapping values up to `LOG_ZERO` to 0."""
    logarithms[logarithms <= LOG_ZERO] = -np.inf
    logarithms *= math.log(10)
    return np.exp(logarithms, out=logarithms)
