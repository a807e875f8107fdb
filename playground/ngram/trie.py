"""N-grams of any order, as a trie in sorted arrays.

Every n-gram is a numbered node. Node 0 is the empty context; then come the unigrams in vocabulary
order, the context `<s>`, the bigrams, and so on. A node's key packs its context's node and its last
token into one integer. Keys ascend, so an n-gram is found by binary search, and the followers of a
context (the n-grams that extend it by one token) form a slice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.arrays import Bools, Ints, Ragged, compute_offsets
from playground.ngram.lexicon import Lexicon
from playground.text import START

ROOT = 0
UNSEEN = -1

NODES_PER_BATCH = 1 << 15
"""The batch size of passes over the nodes, chosen to fit the CPU cache."""
_MIN_BATCH_SEARCH_KEY_COUNT = 1 << 12
"""The number of query keys from which `Trie._search_keys` is faster than `searchsorted`."""


def count_token_bits(lexicon: Lexicon) -> int:
    """Return the number of low bits that the last token occupies in a key."""
    return len(lexicon.tokens).bit_length()


@dataclass(frozen=True, eq=False)
class Trie:
    """The n-grams of all orders, as arrays indexed by node."""

    lexicon: Lexicon
    keys: Ints
    suffixes: Ints
    """The node of each n-gram without its first token."""
    offsets: list[int]
    """The nodes of order n run from `offsets[n]` to `offsets[n + 1]`."""

    @property
    def order(self) -> int:
        """The highest n-gram order."""
        return len(self.offsets) - 2

    @property
    def start_node(self) -> int:
        """The node of the context `<s>`, whose token id is the vocabulary size."""
        return self.offsets[2] - 1

    @property
    def nbytes(self) -> int:
        """The size in bytes, including the lazily built follower offsets."""
        return self.keys.nbytes + self.suffixes.nbytes + 4 * self.offsets[-2]

    @cached_property
    def token_bits(self) -> int:
        """The number of low bits that the last token occupies in a key."""
        return count_token_bits(self.lexicon)

    def get_node_slice(self, order: int) -> slice:
        """Return the nodes of `order`. The unigrams exclude the context `<s>`."""
        return slice(
            self.offsets[order], self.start_node if order == 1 else self.offsets[order + 1]
        )

    def find_first_anchored_node(self, order: int) -> int:
        """Return the first node of `order` that starts with `<s>`, as all its later nodes do."""
        node = self.start_node if order else 1
        for _ in range(order - 1):
            node = int(self.keys.searchsorted(node << self.token_bits))
        return node

    def get_last_tokens(self, nodes: Ints | slice) -> Ints:
        """Return the id of the last token of each of `nodes`."""
        return self.keys[nodes] & ((1 << self.token_bits) - 1)

    def get_context_nodes(self, nodes: Ints | slice) -> Ints:
        """Return the node of each n-gram without its last token."""
        return self.keys[nodes] >> self.token_bits

    def find_children(self, contexts: Ints, tokens: Ints) -> Ints:
        """Return the node of each context followed by its token, or `UNSEEN` if there is none."""
        query_keys = np.left_shift(contexts, self.token_bits, dtype=int) | tokens
        nodes = (
            self.keys.searchsorted(query_keys)
            if len(query_keys) < _MIN_BATCH_SEARCH_KEY_COUNT
            else self._search_keys(query_keys)
        )
        is_match = self.keys.take(nodes, mode="clip") == query_keys
        return np.where(is_match & (nodes != ROOT), nodes, UNSEEN)

    def find_node(self, ids: Sequence[int]) -> int:
        """Return the node of the n-gram `ids`, or `UNSEEN`."""
        node = ROOT
        for token in ids:
            node = int(self.keys.searchsorted(key := node << self.token_bits | token))
            if node in (ROOT, len(self.keys)) or self.keys[node] != key:
                return UNSEEN
        return node

    def get_ngram_ids(self, nodes: Ints, order: int) -> Ints:
        """Return the token ids of `nodes`, which are all of `order`, with one row per n-gram."""
        ids = np.empty((len(nodes), order), np.int64)
        for column in reversed(range(order)):
            ids[:, column], nodes = self.get_last_tokens(nodes), self.get_context_nodes(nodes)
        return ids

    def get_ngram_tokens(self, node: int) -> tuple[str, ...]:
        """Return the tokens of the n-gram at `node`."""
        order, tokens = int(np.searchsorted(self.offsets, node, "right")) - 1, self.lexicon.tokens
        ids = self.get_ngram_ids(np.array([node]), order)[0].tolist()
        return tuple(tokens[token_id] if token_id < len(tokens) else START for token_id in ids)

    def get_followers(self, contexts: Ints) -> tuple[Ragged, Ints]:
        """Return one row per context, and the nodes that extend each context by one token."""
        starts = self._follower_offsets[contexts]
        rows = Ragged.from_lengths(
            self._follower_offsets[contexts + 1] - starts - (contexts == ROOT)
        )
        return rows, rows.build_ranges(starts)

    def has_followers(self, contexts: Ints) -> Bools:
        """Return a mask of the `contexts` that some n-gram extends; False for `UNSEEN`."""
        return self._follower_offsets[contexts + 1] > self._follower_offsets[contexts]

    def get_follower_bounds(self, contexts: slice) -> Ints:
        """Return the first follower node of each of `contexts`, then the end of the last range."""
        if contexts.start == ROOT:
            return np.array([1, self.start_node])
        return self._follower_offsets[contexts.start : contexts.stop + 1]

    def _search_keys(self, query_keys: Ints) -> Ints:
        """Return the node of each key that is present, bisecting only its context's followers.

        Keys that need the same number of steps are processed together, without branches.
        """
        contexts = query_keys >> self.token_bits
        nodes = self._follower_offsets.take(contexts, mode="clip").astype(np.int64)
        lengths = self._follower_offsets.take(contexts + 1, mode="clip") - nodes
        step_counts = np.frexp(np.maximum(lengths - 1, 0))[1].astype(np.uint8)
        sort_order = step_counts.argsort(kind="stable")
        lower_bounds, query_keys = nodes.take(sort_order), query_keys.take(sort_order)
        group_starts = compute_offsets(np.bincount(step_counts))
        for step in range(len(group_starts) - 3, -1, -1):
            active = slice(group_starts[step + 1], None)
            can_advance = (
                self.keys[1 << step :].take(lower_bounds[active], mode="clip") <= query_keys[active]
            )
            lower_bounds[active] += can_advance * (1 << step)
        nodes[sort_order] = np.minimum(lower_bounds, len(self.keys) - 1)
        return nodes

    @cached_property
    def _follower_offsets(self) -> Ints:
        """The first follower of each node. The root's range ends with the context `<s>`."""
        offsets = np.zeros(self.offsets[-2] + 1, np.int32)
        offsets[0] = 1
        for start in range(1, len(self.keys), NODES_PER_BATCH):
            contexts = self.get_context_nodes(slice(start, start + NODES_PER_BATCH))
            offsets[contexts[0] + 1 : contexts[-1] + 2] += np.bincount(contexts - contexts[0])
        return offsets.cumsum(out=offsets)
