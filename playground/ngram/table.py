"""Smoothing. The inputs are counts and a smoother, and the output is a back-off table.

The table holds a probability for each seen n-gram and a weight for each context. The probability
of any other n-gram is its context's weight times its probability at the next lower order. Scoring,
decoding and the ARPA writer read only this table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np

from playground.arrays import Floats
from playground.ngram.counts import Counts
from playground.ngram.level import CountRows, Level
from playground.ngram.smoothers import Smoother
from playground.ngram.trie import NODES_PER_BATCH, ROOT, Trie
from playground.progress import report_checkpoint


@dataclass(frozen=True, eq=False)
class BackoffTable:
    """The probabilities and back-off weights of a model, indexed by trie node.

    If sentences have no `<s>`, a short context has two roles: the back-off target of a longer
    context, and the full context near a sentence start. If the smoother distinguishes them, the
    values for the second role follow those for the first in each array.
    """

    trie: Trie
    order: int
    probabilities: Floats
    """The conditional probability of each n-gram, indexed by node."""
    weights: Floats
    """The back-off weight of each node below the highest order; 1 if it has no followers."""
    unseen_context_weight: float = 1

    @property
    def node_count(self) -> int:
        """The number of nodes up to and including `order`."""
        return self.trie.offsets[self.order + 1]

    @property
    def context_count(self) -> int:
        """The number of nodes below `order`, which can be contexts."""
        return self.trie.offsets[self.order]

    @property
    def nbytes(self) -> int:
        """The size of the probabilities and weights, in bytes."""
        return self.probabilities.nbytes + self.weights.nbytes

    @property
    def has_start_values(self) -> bool:
        """Whether the table has separate values for the start of a sentence without `<s>`."""
        return len(self.weights) > self.context_count

    @property
    def start_values(self) -> tuple[Floats, Floats]:
        """The probabilities and weights, by node, near the start of a sentence without `<s>`."""
        return self.probabilities[self.node_count :], self.weights[self.context_count :]

    def truncate_order(self, order: int) -> "BackoffTable":
        """Return a view of the table that is limited to orders up to `order`."""
        return replace(
            self,
            order=order,
            probabilities=self.probabilities[: self.trie.offsets[order + 1]],
            weights=self.weights[: self.trie.offsets[order]],
        )


def build_backoff_table(counts: Counts, smoother: Smoother, max_order: int) -> BackoffTable:
    """Build the table of a model of `max_order`, one block of contexts at a time."""
    offsets = counts.offsets
    has_start_values = smoother.is_max_order_dependent and not counts.lexicon.start_tokens
    probabilities = np.zeros(
        offsets[max_order + 1] + (offsets[max_order] if has_start_values else 0)
    )
    weights = np.ones(offsets[max_order] + (offsets[max_order - 1] if has_start_values else 0))
    table = BackoffTable(counts, max_order, probabilities, weights, smoother.unseen_context_weight)
    probabilities[ROOT] = 1 / len(counts.lexicon.tokens)  # The uniform base distribution.
    for order in range(1, max_order + 1):
        level = select_level(counts, smoother, order, max_order)
        first_anchored = counts.find_first_anchored_node(order - 1)
        for contexts in _split_context_blocks(counts, order, first_anchored):
            bounds = counts.get_follower_bounds(contexts)
            nodes = slice(bounds[0], bounds[-1])
            is_full = order == max_order or contexts.start >= first_anchored
            report_checkpoint(nodes.start / table.node_count)
            if is_full or smoother.has_lower_orders:
                rows = build_count_rows(table, level, contexts, is_full)
                _fill_block(probabilities[nodes], weights[contexts], smoother, rows)
            else:
                probabilities[nodes] = probabilities[ROOT]
            if has_start_values and not is_full:
                rows = build_count_rows(table, level, contexts, is_full=True)
                _fill_block(
                    table.start_values[0][nodes], table.start_values[1][contexts], smoother, rows
                )
    return table


def select_level(counts: Counts, smoother: Smoother, order: int, max_order: int) -> Level:
    """Return the counts that `smoother` uses at `order` in a model of `max_order`."""
    return counts.get_level(order, smoother.has_continuation_counts and order < max_order)


def build_count_rows(
    table: BackoffTable, level: Level, contexts: slice, is_full: bool
) -> CountRows:
    """Return a smoother's input for `contexts`. `is_full` means no longer context exists."""
    trie, bounds = table.trie, table.trie.get_follower_bounds(contexts)
    nodes, first_node = slice(bounds[0], bounds[-1]), trie.offsets[level.order]
    context_indices = trie.get_context_nodes(nodes)
    context_indices -= contexts.start
    return CountRows(
        level,
        highest_order=table.order if is_full else level.order,
        counts=level.counts[nodes.start - first_node : nodes.stop - first_node],
        lower_probabilities=table.probabilities.take(trie.suffixes[nodes]),
        contexts=context_indices,
        bounds=bounds - bounds[0],
    )


def _split_context_blocks(trie: Trie, order: int, first_anchored: int) -> Iterator[slice]:
    """Return the contexts of the n-grams of `order` in blocks. `first_anchored` starts a block."""
    nodes, context_bounds = trie.get_node_slice(order), trie.offsets[order - 1 : order + 1]
    block_starts = trie.get_context_nodes(
        slice(nodes.start + NODES_PER_BATCH, nodes.stop, NODES_PER_BATCH)
    ).tolist()
    return starmap(slice, pairwise(sorted({*block_starts, *context_bounds, first_anchored})))


def _fill_block(
    probabilities: Floats, weights: Floats, smoother: Smoother, rows: CountRows
) -> None:
    kept, reserved, denominator = smoother.allocate(rows)
    if len(unseen_contexts := (rows.totals == 0).nonzero()[0]):
        reserved, denominator = reserved.copy(), denominator.copy()
        reserved[unseen_contexts] = denominator[unseen_contexts] = 1
    np.divide(reserved, denominator, out=weights)
    np.divide(kept, denominator.take(rows.contexts), out=probabilities)
    backoff_probabilities = weights.take(rows.contexts)
    backoff_probabilities *= rows.lower_probabilities
    if smoother.backs_off:
        backoff_probabilities *= rows.counts == 0
    probabilities += backoff_probabilities
