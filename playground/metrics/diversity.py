"""Metrics that compare the samples of a run with each other, and their intervals."""

from functools import cached_property

import numpy as np

from playground import progress
from playground.arrays import Floats, Ints
from playground.metrics.intervals import (
    RARE_EVENT_COUNT,
    UNBOUNDED_INTERVAL,
    Interval,
    compute_jackknife_interval,
    group_by_pair,
)
from playground.metrics.sample_pool import PoolNgrams, SamplePool

_BLEU_ORDERS = (1, 2, 3, 4)
_BLEU_EPSILON = 0.1
"""The match count that BLEU smoothing method 1 substitutes for 0."""


class DistinctN:
    """The number of distinct n-grams divided by the number of n-grams; 0 if there are none."""

    def __init__(self, ngrams: PoolNgrams) -> None:
        self._ngrams = ngrams
        self.value = ngrams.type_count / max(len(ngrams.start_indices), 1)

    def compute_interval(self) -> Interval:
        """Return the jackknife interval. A sample's influence comes from its exclusive types.

        Below 0.5, the rare event allowed for is an unusual token, which adds n types. Otherwise it
        is a repeated n-gram.
        """
        ngrams, total = self._ngrams, max(len(self._ngrams.start_indices), 1)
        influences = (
            ngrams.overlap.exclusive_type_counts - self.value * ngrams.counts_per_sample
        ) / total
        overlaps = _sum_pair_overlaps(
            ngrams, np.full(ngrams.overlap.top_samples.shape[1], 1 / total)
        )
        allowance = (
            (0, RARE_EVENT_COUNT * ngrams.n / total)
            if self.value < 0.5
            else (RARE_EVENT_COUNT / total, 0)
        )
        return compute_jackknife_interval(self.value, influences, allowance, overlaps)


class SelfBleu:
    """The mean BLEU-4 of each sample, with all other samples as references.

    BLEU clips an n-gram's count to its maximum in any reference. That affects only the sample with
    the highest count, which is clipped to the second highest, so no pairwise comparison is needed.
    """

    def __init__(self, pool: SamplePool) -> None:
        self._lengths = pool.rows.lengths
        self._ngrams = [pool.get_ngrams(n) for n in _BLEU_ORDERS]
        self._ngram_counts = np.array([ngrams.counts_per_sample for ngrams in self._ngrams])
        self._match_counts = self._ngram_counts - np.array(
            list(map(self._count_clipped_ngrams, self._ngrams))
        )
        self.scores = self._compute_bleu(self._match_counts, np.arange(len(pool)))
        self.value = float(self.scores.mean())

    def compute_interval(self) -> Interval:
        """Return the jackknife interval.

        Removing one of the two samples with the highest counts of a type clips the other one to
        the third highest count.
        """
        count = len(self.scores)
        parts = []
        for order, ngrams in enumerate(self._ngrams):
            samples, counts = ngrams.overlap.top_samples, ngrams.overlap.top_counts
            count_gaps = counts[1] - counts[2]
            parts.append(
                np.array([*samples[:2], count_gaps, np.full_like(count_gaps, order)])[
                    :, count_gaps > 0
                ]
            )
        top_samples, second_samples, count_gaps, orders = np.hstack(parts)
        first, second, pair_indices = group_by_pair(top_samples, second_samples, count)
        lost_matches = np.zeros((len(self._ngrams), len(first)), np.int64)
        np.add.at(lost_matches, (orders, pair_indices), count_gaps)

        influences, joint_gains = self.scores.copy(), np.zeros(len(first))
        for reference, hypothesis in ((first, second), (second, first)):
            progress.report_checkpoint()
            gain = self.scores[hypothesis] - self._compute_bleu(
                self._match_counts[:, hypothesis] - lost_matches, hypothesis
            )
            influences += np.bincount(reference, gain, count)
            joint_gains += gain
        allowance = self.value / count, 0  # Allows for one sample that matches no other.
        return compute_jackknife_interval(
            self.value, influences / count, allowance, joint_gains / count
        )

    def _count_clipped_ngrams(self, ngrams: PoolNgrams) -> Ints:
        _, exclusive_counts, samples, counts = ngrams.overlap
        return exclusive_counts + np.bincount(samples[0], counts[0] - counts[1], len(self._lengths))

    def _compute_bleu(self, matches: Floats, samples: Ints) -> Floats:
        precisions = np.maximum(matches, _BLEU_EPSILON) / np.maximum(
            self._ngram_counts[:, samples], 1
        )
        scores = self._brevity_penalties[samples] * np.exp(np.log(precisions).mean(axis=0))
        return np.where(matches[0] > 0, scores, 0)

    @cached_property
    def _brevity_penalties(self) -> Floats:
        """Each sample's brevity penalty against the closest other length, the shorter on a tie."""
        order = self._lengths.argsort()
        lengths = self._lengths[order]
        gaps = np.diff(lengths, prepend=-np.inf, append=np.inf)
        shortfall = np.where(gaps[1:] < gaps[:-1], gaps[1:], 0)
        penalties = np.empty(len(order))
        penalties[order] = np.exp(-shortfall / np.maximum(lengths, 1))
        return penalties


class ZipfSlope:
    """The least-squares slope of ln frequency on ln rank. It needs two distinct tokens."""

    def __init__(self, unigrams: PoolNgrams) -> None:
        self._unigrams = unigrams
        self._frequencies = np.bincount(unigrams.type_ids)
        self._sorted_frequencies = np.sort(self._frequencies)[::-1]
        self.value = _fit_slope(self._sorted_frequencies)

    def compute_interval(self) -> Interval:
        """Return the jackknife interval.

        A token's influence is the change in slope when its frequency is decremented.
        """
        sorted_frequencies = self._sorted_frequencies
        if len(sorted_frequencies) < 3:
            return UNBOUNDED_INTERVAL
        levels = np.arange(2, sorted_frequencies[0] + 1)
        last_ranks = (-sorted_frequencies).searchsorted(-levels, "right") - 1
        steps = _compute_slope_weights(len(sorted_frequencies))[last_ranks] * np.log(
            levels / (levels - 1)
        )
        last_type_effect = self.value - _fit_slope(sorted_frequencies[:-1])
        effects_by_frequency = np.append([0, last_type_effect], steps).cumsum()

        types, samples, counts = self._unigrams.count_terms()
        frequencies = self._frequencies[types]
        losses = effects_by_frequency[frequencies] - effects_by_frequency[frequencies - counts]
        influences = np.bincount(samples, losses, len(self._unigrams.rows)).astype(float)
        first, second, _ = self._unigrams.overlap.top_counts
        joint_effects = (
            effects_by_frequency[first + second]
            - effects_by_frequency[first]
            - effects_by_frequency[second]
        )
        # Allows for one more token of frequency 1.
        allowance = self.value - _fit_slope(np.append(sorted_frequencies, [1])), 0
        return compute_jackknife_interval(
            self.value, influences, allowance, _sum_pair_overlaps(self._unigrams, joint_effects)
        )


def _sum_pair_overlaps(ngrams: PoolNgrams, weights: Floats) -> Floats:
    """Sum `weights` over the types that occur in exactly two samples, by pair of samples."""
    first, second, third = ngrams.overlap.top_samples
    pair_mask = third < 0
    pairs = group_by_pair(first[pair_mask], second[pair_mask], len(ngrams.rows))[2]
    return np.bincount(pairs, weights[pair_mask]).astype(float)


def _fit_slope(sorted_frequencies: Ints) -> float:
    return min(
        float(
            _compute_slope_weights(len(sorted_frequencies))
            @ np.log(sorted_frequencies / sorted_frequencies[0])
        ),
        0.0,
    )


def _compute_slope_weights(rank_count: int) -> Floats:
    """Return the weights whose dot product with y is the least-squares slope of y on ln rank."""
    x = np.log(np.arange(1, rank_count + 1))
    x -= x.mean()
    return x / (x @ x)
