"""Fitting the weights of `Interpolation` to held-out text, by expectation maximisation."""

from collections.abc import Iterator

import numpy as np

from playground.arrays import Floats
from playground.ngram.counts import Counts
from playground.ngram.lookup import Lookup
from playground.ngram.smoothers import Interpolation
from playground.ngram.trie import UNSEEN
from playground.progress import report_checkpoint

MAX_ITERATION_COUNT = 200
_CONVERGENCE_TOLERANCE = 1e-5
"""The iteration stops when every weight changes by less than this."""


def iterate_em_steps(counts: Counts, held_out: Lookup) -> Iterator[Interpolation]:
    """Yield uniform weights for the orders of `held_out`, then the weights after each EM step.

    A step sets an order's weight to its expected number of tokens divided by its exposure, to which
    a token contributes only if its context was seen at that order. No step lowers the likelihood.
    """
    frequencies, is_context_seen = _compute_relative_frequencies(counts, held_out)
    weights = np.full(len(frequencies), 1 / len(frequencies))
    yield Interpolation(tuple(weights))
    for step in range(MAX_ITERATION_COUNT if frequencies.size else 0):
        report_checkpoint(step / MAX_ITERATION_COUNT)
        expected_counts = weights * (frequencies @ (1 / (weights @ frequencies)))
        exposures = is_context_seen @ (1 / (weights @ is_context_seen))
        previous_weights, weights = (
            weights,
            np.divide(expected_counts, exposures, out=expected_counts, where=exposures > 0),
        )
        weights /= weights.sum()
        yield Interpolation(tuple(weights))
        if abs(weights - previous_weights).max() < _CONVERGENCE_TOLERANCE:
            return


def _compute_relative_frequencies(counts: Counts, lookup: Lookup) -> tuple[Floats, Floats]:
    """Return c / C and the indicator of C > 0, each of shape (order, known token count)."""
    is_known = ~lookup.is_unknown
    # Near the start of a sentence, the higher orders use the longest available context.
    rows = np.minimum(
        np.arange(len(lookup.ngram_nodes))[:, np.newaxis], lookup.max_orders[is_known] - 1
    )
    ngrams, contexts = (
        np.take_along_axis(nodes[:, is_known], rows, 0)
        for nodes in (lookup.ngram_nodes, lookup.context_nodes)
    )
    totals = counts.compute_totals(contexts.ravel()).reshape(contexts.shape)
    ngram_counts = np.where(ngrams == UNSEEN, 0, counts.counts[ngrams])
    return ngram_counts / np.maximum(totals, 1), (totals > 0).astype(float)
