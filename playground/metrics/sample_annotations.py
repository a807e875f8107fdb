"""Samples prepared for display: filtered, deduplicated, with unseen pairs and copies marked."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from playground.arrays import Bools, Ints
from playground.decoding import Ending, Samples
from playground.metrics.measure import measure
from playground.text import Corpus

SampleFilter = Literal["all", "unseen", "new", "copied", "cut_off"]
"""A filter on samples. "new" selects those that have no unseen pair and are not copies."""

CORPUS_FILTERS: tuple[SampleFilter, ...] = ("unseen", "new", "copied")


class AnnotatedSample(NamedTuple):
    """One sample and the result of comparing it with the corpus."""

    sample_index: int
    tokens: list[str]
    unseen_pair_mask: list[bool]
    """For each token, whether its pair with the previous token is absent from the corpus."""
    ending: Ending
    is_copied: bool


def annotate_samples(
    samples: Samples, corpus: Corpus | None, sample_indices: Ints
) -> list[AnnotatedSample]:
    """Annotate the samples at `sample_indices`. If `corpus` is None, nothing is marked.

    The samples must be tokenized like `corpus`.
    """
    if not len(sample_indices):
        return []
    subset = samples.select_samples(sample_indices)
    unseen_masks, copied_flags = [[False] * len(tokens) for tokens in subset], [False] * len(subset)
    if corpus is not None:
        metrics = measure(subset, corpus=corpus)
        unseen_masks = [
            flags.tolist()
            for flags in np.split(metrics.unseen_pair_mask, metrics.pool.rows.ends[:-1])
        ]
        copied_flags = metrics.copied_mask.tolist()
    return list(
        map(
            AnnotatedSample,
            sample_indices.tolist(),
            subset,
            unseen_masks,
            subset.endings,
            copied_flags,
        )
    )


def count_distinct_samples(
    samples: Samples, corpus: Corpus | None, sample_filter: SampleFilter = "all"
) -> tuple[Ints, Ints]:
    """Return the first index and the count of each distinct sample that passes `sample_filter`."""
    rows, first_indices = samples.rows, dict[tuple[bytes, Ending], int]()
    counts: Counter[int] = Counter()
    for index in _compute_filter_mask(samples, corpus, sample_filter).nonzero()[0].tolist():
        ids = samples.new_ids[rows.starts[index] : rows.ends[index]]
        counts[first_indices.setdefault((ids.tobytes(), samples.endings[index]), index)] += 1
    return np.fromiter(counts, np.int64), np.fromiter(counts.values(), np.int64)


def find_typical_sample(samples: Samples) -> int:
    """Return the index of the first sample whose new tokens have the run's median rarity."""
    _, types, counts = np.unique(samples.new_ids, return_inverse=True, return_counts=True)
    rarity = samples.rows.sum_rows(-np.log(counts)[types]) / np.maximum(samples.rows.lengths, 1)
    return int(np.argmax(rarity == np.sort(rarity)[len(rarity) // 2]))


def _compute_filter_mask(
    samples: Samples, corpus: Corpus | None, sample_filter: SampleFilter
) -> Bools:
    if sample_filter not in CORPUS_FILTERS:
        return samples.is_truncated if sample_filter == "cut_off" else np.ones(len(samples), bool)
    metrics = measure(samples, corpus=corpus)
    if sample_filter == "unseen":
        return ~metrics.natural_mask
    return (
        metrics.copied_mask
        if sample_filter == "copied"
        else metrics.natural_mask & ~metrics.copied_mask
    )
