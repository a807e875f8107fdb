"""A back-off table as the finite-state machine that decoders use."""

from collections.abc import Sequence

import numpy as np

from playground.arrays import Bools, Floats, Ints, Ragged
from playground.ngram.lookup import Lookup
from playground.ngram.scoring import compute_surprisals
from playground.ngram.table import BackoffTable
from playground.ngram.trie import ROOT, UNSEEN
from playground.text import Reading


class BackoffStates:
    """The states of a `FiniteStateModel`. `BackoffModel` adds their candidates.

    A state lists explicit probabilities for some tokens. Every other token has its probability in
    the fallback state, times the back-off weight. A state's id is the node of the longest context
    in the model. Near the start of a sentence without `<s>`, `table.context_count` is added to it
    if `table.has_start_values`.
    """

    def __init__(self, table: BackoffTable, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.order, self.trie, self.lexicon = table.order, table.trie, table.trie.lexicon
        self.vocabulary = self.lexicon.tokens
        """The tokens that can be predicted, in code point order."""
        self.boundaries = self.lexicon.boundaries
        self.end_id, self.unknown_id = self.lexicon.end_id, self.lexicon.unknown_id
        self.state_count = len(table.weights)

    @property
    def end_ids(self) -> tuple[int, ...]:
        """The id of `</s>`, or an empty tuple if sentences have no end token."""
        return () if self.end_id < 0 else (self.end_id,)

    @property
    def excluded_ids(self) -> tuple[int, ...]:
        """The ids that are never generated: `<s>` and `<unk>`, if they are in the vocabulary."""
        return tuple(
            token_id for token_id in (self.lexicon.start_id, self.unknown_id) if token_id >= 0
        )

    def ids_of(self, tokens: Sequence[str]) -> Ints:
        """Return the id of each token, or -1 for an unknown token."""
        return self.lexicon.get_token_ids(tokens)

    def start(self, ids: Ints) -> Ints:
        """Return a one-element array with the state after the prompt `ids`."""
        return np.array([self.find_state(ids)])

    def advance(self, states: Ints, ids: Ints) -> Ints:
        """Return the next state for each of `states` after the corresponding token in `ids`."""
        if self.order <= 2:
            return (ids + 1) * (self.order - 1)
        trie, first_full_context = self.trie, self.trie.offsets[self.order - 1]
        nodes, is_sentence_start = self._decode_states(states)
        nodes = np.where(nodes >= first_full_context, trie.suffixes[nodes], nodes)
        next_nodes = trie.find_children(nodes, ids)
        is_sentence_start &= (next_nodes != UNSEEN) & (next_nodes < first_full_context)
        while len(unmatched := (next_nodes == UNSEEN).nonzero()[0]):
            nodes[unmatched] = trie.suffixes[nodes[unmatched]]
            next_nodes[unmatched] = trie.find_children(nodes[unmatched], ids[unmatched])
        return next_nodes + is_sentence_start * self.table.context_count

    def batch_size(self, length: int) -> int:
        """Return the number of samples to advance together, which is independent of `length`."""
        return 256

    def log_probabilities(self, ids: Ints, rows: Ragged) -> Floats:
        """Return ln p of each of `ids`, given the preceding tokens in its row."""
        lookup = Lookup.from_ids(self.trie, self.order, ids, rows)
        return -compute_surprisals(lookup.compute_probabilities(self.table))

    # The back-off structure, from which the candidate cache is built.

    def find_state(self, ids: Ints) -> int:
        """Return the state after the sentence prefix `ids`."""
        context = [len(self.vocabulary)] * len(self.lexicon.start_tokens)
        context += self.lexicon.replace_unknown_ids(ids[-self.order :]).tolist()
        length, node = min(self.order - 1, len(context)) + 1, UNSEEN
        while node == UNSEEN:
            length -= 1
            node = self.trie.find_node(context[len(context) - length :])
        is_sentence_start = self.table.has_start_values and length == len(context) < self.order - 1
        return node + self.table.context_count if is_sentence_start else node

    def get_listed_tokens(self, states: Ints) -> tuple[Ragged, Ints, Floats]:
        """Return a row per state, with its listed token ids, ascending, and their probabilities."""
        contexts, is_sentence_start = self._decode_states(states)
        rows, nodes = self.trie.get_followers(contexts)
        indices = (
            nodes + rows.repeat_per_item(is_sentence_start * self.table.node_count)
            if is_sentence_start.any()
            else nodes
        )
        return rows, self.trie.get_last_tokens(nodes), self.table.probabilities[indices]

    def get_fallbacks(self, states: Ints) -> tuple[Ints, Floats]:
        """Return each state's fallback state and back-off weight; -1 and 1 if it has none."""
        (nodes, _), weights = self._decode_states(states), self.table.weights[states]
        is_terminal = (weights == 0) | (nodes == ROOT)
        return np.where(is_terminal, UNSEEN, self.trie.suffixes[nodes]), np.where(
            is_terminal, 1, weights
        )

    def compute_row(self, state: int) -> Floats:
        """Return the probabilities after `state` as a dense vector over the vocabulary."""
        table, node = self.table, state % self.table.context_count
        unigram = table.probabilities[self.trie.get_node_slice(1)]
        if state == ROOT:
            return unigram.copy()
        suffix = int(self.trie.suffixes[node])
        row: Floats = (self.compute_row(suffix) if suffix > ROOT else unigram) * table.weights[
            state
        ]
        # One state's n-grams form a slice, which indexes faster than `get_listed_tokens`' arrays.
        nodes = slice(*self.trie.get_follower_bounds(slice(node, node + 1)))
        probabilities = table.probabilities if state == node else table.start_values[0]
        row[self.trie.get_last_tokens(nodes)] = probabilities[nodes]
        return row

    def _decode_states(self, states: Ints) -> tuple[Ints, Bools]:
        """Return each state's node, and whether it is near a sentence start that has no `<s>`."""
        is_sentence_start = states >= self.table.context_count
        return states - is_sentence_start * self.table.context_count, is_sentence_start
