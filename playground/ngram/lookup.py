"""Lookup of a text's n-grams in a trie, and of their probabilities in a back-off table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playground.arrays import Bools, Floats, Ints, Ragged
from playground.ngram.table import BackoffTable
from playground.ngram.trie import ROOT, UNSEEN, Trie


@dataclass(frozen=True, eq=False)
class Lookup:
    """A text as trie nodes, reusable for any smoother at any order up to its own.

    Each matrix has one column per token of the text, and row n − 1 is for order n.
    """

    ngram_nodes: Ints
    """The node of the n-gram that ends at the token, or `UNSEEN`."""
    context_nodes: Ints
    """The node of the n − 1 tokens before the token, or `UNSEEN`."""
    max_orders: Ints
    """The highest order that fits between the sentence's start and the token."""
    is_unknown: Bools

    @classmethod
    def from_ids(cls, trie: Trie, order: int, ids: Ints, sentences: Ragged) -> Self:
        """Look up the n-grams of `ids` up to `order`. An unknown token has the id -1."""
        ids, has_start_token = (
            trie.lexicon.replace_unknown_ids(ids),
            bool(trie.lexicon.start_tokens),
        )
        starts = sentences.starts[sentences.lengths > 0]
        ngrams, contexts = np.full((2, order, len(ids)), UNSEEN, np.int32)
        contexts[0], ngrams[0] = ROOT, np.where(ids < 0, UNSEEN, ids + 1)
        for row in range(1, order):
            contexts[row, 1:] = ngrams[row - 1, :-1]
            contexts[row, starts] = trie.start_node if row == 1 and has_start_token else UNSEEN
            # An n-gram can be in the trie only if its prefix and its suffix are.
            positions = ((contexts[row] != UNSEEN) & (ngrams[row - 1] != UNSEEN)).nonzero()[0]
            ngrams[row][positions] = trie.find_children(
                contexts[row].take(positions), ids.take(positions)
            )
        max_orders = sentences.build_ranges(np.full(len(sentences), 2 if has_start_token else 1))
        return cls(ngrams, contexts, max_orders, ids == trie.lexicon.unknown_id)

    @property
    def nbytes(self) -> int:
        """The total size of the arrays, in bytes."""
        return sum(array.nbytes for array in vars(self).values())

    def compute_probabilities(self, table: BackoffTable) -> Floats:
        """Return the probability under `table` of each token, given the preceding tokens."""
        ngrams, contexts = self.ngram_nodes[: table.order], self.context_nodes[: table.order]
        if table.has_start_values:
            is_full = self.max_orders == np.arange(1, table.order + 1)[:, np.newaxis]
            is_full[-1] = False
            ngrams = ngrams + (is_full & (ngrams != UNSEEN)) * table.node_count
        # Longer n-grams have larger node ids. Each order above the longest match adds a weight.
        longest_matches = ngrams.max(axis=0)
        probabilities = table.probabilities.take(longest_matches)
        probabilities[longest_matches == UNSEEN] = 0
        for row in range(1, table.order):
            positions = ((ngrams[row] == UNSEEN) & (self.max_orders > row)).nonzero()[0]
            nodes = contexts[row].take(positions)
            is_unseen = nodes == UNSEEN
            if table.unseen_context_weight != 1:
                is_unseen |= ~table.trie.has_followers(nodes)
            if table.has_start_values:
                nodes = nodes + is_full[row].take(positions) * table.context_count
            weights = table.weights.take(nodes)
            weights[is_unseen] = table.unseen_context_weight
            probabilities[positions] *= weights
        return probabilities
