"""Advance estimates of the peak memory of model operations, in bytes."""

import numpy as np

from playground.ngram.arpa.writer import estimate_arpa_size
from playground.ngram.backoff import BackoffModel
from playground.ngram.counts import CountsCache
from playground.ngram.lexicon import VocabularyOptions
from playground.text import Corpus


def estimate_ngram_count(corpus: Corpus, order: int, fraction: float = 1) -> float:
    """Estimate the number of distinct n-grams up to `order` in a `fraction` of `corpus`.

    The count grows with each order by a power of the unigram perplexity, until nearly every
    position in the text has a distinct n-gram.
    """
    probabilities, lengths = corpus.frequencies / len(corpus.ids), np.diff(corpus.bounds)
    branching_factor = np.exp(-0.65 * probabilities @ np.log(probabilities))
    possible_counts = len(corpus.vocabulary) * branching_factor ** np.arange(order)
    position_counts = fraction * np.array(
        [(lengths - max(n - 1, 0)).clip(0).sum() for n in range(order)]
    )
    return float(
        (0.9 * position_counts * possible_counts / (position_counts + possible_counts)).sum()
    )


def estimate_counting_bytes(corpus: Corpus, order: int, fraction: float = 1) -> float:
    """Estimate the peak memory of counting n-grams up to `order` in a `fraction` of `corpus`."""
    return 16 * estimate_ngram_count(corpus, order, fraction) + 48 * fraction * len(corpus.ids)


def estimate_smoothing_bytes(ngram_count: float) -> float:
    """Estimate the memory of one back-off table, including its lazily built indexes."""
    return 22 * ngram_count


def estimate_training_bytes(corpus: Corpus, order: int, options: VocabularyOptions) -> float:
    """Estimate the peak memory of building an `NgramModel`, excluding counts already cached."""
    if (counts := corpus.get_or_build(CountsCache).get_counts(options)) and counts.order >= order:
        return estimate_smoothing_bytes(counts.offsets[order + 1])
    ngram_count = estimate_ngram_count(corpus, order)
    return max(
        estimate_counting_bytes(corpus, order),
        estimate_smoothing_bytes(ngram_count) + 16 * ngram_count,
    )


def estimate_arpa_reading_bytes(nbytes: int) -> float:
    """Estimate the peak memory of `read_arpa` on a file of `nbytes` after decompression."""
    return 5 * nbytes + 5e7


def estimate_arpa_writing_bytes(model: BackoffModel, is_compressed: bool = False) -> float:
    """Estimate the peak memory of `model.iterate_arpa_chunks`, plus one copy of the file."""
    return estimate_arpa_size(model.table, is_compressed) + 2e7
