"""A smoother-independent view of a model's n-grams and their frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from playground.arrays import Floats, Ints
from playground.ngram.backoff import BackoffModel
from playground.ngram.counts import Counts
from playground.ngram.model import NgramModel
from playground.ngram.trie import ROOT, UNSEEN, Trie
from playground.text import START

Context = tuple[str, ...]
"""The order − 1 tokens before a token, or fewer at the start of a sentence."""


@dataclass(frozen=True)
class Ngrams:
    """A model's n-grams. Models with the same counts compare equal, so they can share results."""

    trie: Trie
    order: int
    imported_model: BackoffModel | None
    """The model if it has no counts, else None. Each n-gram that it lists has the count 1."""

    @classmethod
    def from_model(cls, model: BackoffModel) -> Self:
        """Return the n-grams of `model`."""
        return cls(model.trie, model.order, None if isinstance(model, NgramModel) else model)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The model's tokens, in id order."""
        return self.trie.lexicon.tokens

    def get_token_ids(self, tokens: Sequence[str]) -> Ints:
        """Return the ids of `tokens`. An unknown token gets the id of `<unk>`, or else -1."""
        return self.trie.lexicon.replace_unknown_ids(self.trie.lexicon.get_token_ids(tokens))

    def map_to_vocabulary(self, tokens: Sequence[str]) -> tuple[str, ...]:
        """Return the distinct vocabulary tokens that `tokens` map to, dropping unmapped ones."""
        is_start_counted = self.trie.lexicon.start_id >= 0
        ids = self.get_token_ids(
            [token for token in tokens if token != START or is_start_counted]
        ).tolist()
        return tuple(self.vocabulary[token_id] for token_id in dict.fromkeys(ids) if token_id >= 0)

    def find_node(self, context: Context) -> int:
        """Return the node of `context`, or `UNSEEN`. A leading `<s>` means the sentence start."""
        ids = self.get_token_ids(context).tolist()
        if context[:1] == (START,):
            ids[0] = len(self.vocabulary)
        return self.trie.find_node(ids)

    def get_follower_counts(self, context: Context) -> tuple[Ints, Ints]:
        """Return the ids and the counts of the tokens that were seen after `context`."""
        node = self.find_node(context)
        _, nodes = self.trie.get_followers(np.array([] if node == UNSEEN else [node], int))
        counts = (
            self.imported_model.is_listed(nodes).astype(int)
            if self.imported_model
            else self._counts[nodes]
        )
        return self.trie.get_last_tokens(nodes[counts > 0]), counts[counts > 0]

    def compute_frequencies(self) -> Floats | Ints:
        """Return each unigram's and context's count or, without counts, its joint probability."""
        if self.imported_model is None:
            return self._counts
        trie, probabilities = self.trie, self.imported_model.table.probabilities
        joint_probabilities = np.ones(trie.offsets[max(self.order, 2)])
        for order in range(1, max(self.order, 2)):
            nodes = trie.get_node_slice(order)
            joint_probabilities[nodes] = (
                joint_probabilities[trie.get_context_nodes(nodes)] * probabilities[nodes]
            )
            joint_probabilities[trie.start_node] = joint_probabilities[trie.get_node_slice(1)].max()
        return joint_probabilities

    def list_context_nodes(self) -> Ints:
        """Return the nodes of the seen contexts that are full length or start a sentence.

        If there are none, as in very short sentences without `<s>`, return the empty context.
        """
        trie, parts = self.trie, [np.empty(0, int)]
        for length in range(1, self.order):
            is_full = length == self.order - 1
            first_node = trie.offsets[length] if is_full else trie.find_first_anchored_node(length)
            nodes = np.arange(first_node, trie.offsets[length + 1])
            parts.append(nodes[trie.has_followers(nodes)])
        return context_nodes if len(context_nodes := np.concatenate(parts)) else np.array([ROOT])

    @property
    def _counts(self) -> Ints:
        assert isinstance(self.trie, Counts)
        return self.trie.counts
