"""The similarity of a run to the corpus's sentences in phrases, diversity and length.

A phrase is an n-gram of generated tokens, with n fitted to the corpus. It is familiar if it occurs
in the corpus apart from the occurrence that it may have been copied from. For a model trained on
the corpus that means at least twice, and for a sentence of the corpus it is leave-one-out.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playground import progress
from playground.arrays import Bools, Ints, Ragged, mark_changes
from playground.metrics.corpus_index import build_sorted_ngram_hashes, hash_ngrams, is_in_corpus
from playground.metrics.intervals import Interval
from playground.metrics.sample_pool import SamplePool
from playground.metrics.statistics import Mean, Ratio, Statistic
from playground.text import Corpus

MIN_HELD_OUT_CORPUS_SIZE = 50
"""The minimum number of sentences for a corpus to have some held out."""

_MAX_PHRASE_LENGTH = 6
_MIN_RECURRING_COUNT = 10
_REFERENCE_SENTENCE_COUNT = 2_000
_MAX_REFERENCE_LENGTH = 1_000
"""Reference sentences are truncated to this many tokens."""
_MAX_SEGMENT_SIZE = 1_000
"""Diversity is measured per segment of up to this many phrases, so run size does not affect it."""
_MAX_SEGMENT_COUNT = 8


def get_phrase_length(corpus: Corpus) -> int | None:
    """Return the smallest n at which at most half of the corpus's n-grams recur in it.

    The result is `None` if `corpus` has too few sentences or too few recurring pairs.
    """
    return int(corpus.get_or_build(_compute_phrase_length)) or None


class Phrases(NamedTuple):
    """The phrases of a run, in order."""

    n: int
    keys: Ints
    familiar_mask: Bools
    sample_rows: Ragged

    @classmethod
    def from_pool(
        cls, pool: SamplePool, corpus: Corpus, n: int, is_training_corpus: bool
    ) -> "Phrases":
        """Extract the phrases after the prompt, and look them up in `corpus`.

        If `is_training_corpus` is true, a phrase must occur twice to be familiar.
        """
        first_position = pool.prompt_length + n - 1
        keys = [
            hash_ngrams(batch.ids, n)[batch.positions >= first_position]
            for batch in pool.iterate_batches()
        ]
        familiar_masks = [
            is_in_corpus(batch_keys, corpus, n, at_least_twice=is_training_corpus)
            for batch_keys in keys
        ]
        sample_rows = Ragged.from_lengths(np.maximum(pool.rows.lengths - first_position, 0))
        return cls(n, np.concatenate(keys), np.concatenate(familiar_masks), sample_rows)

    def compute_familiarity(self) -> Ratio:
        """Return the fraction of phrases that are familiar."""
        return Ratio(
            self.sample_rows.sum_rows(self.familiar_mask.astype(np.int32)), self.sample_rows.lengths
        )


class Likeness:
    """The product of three agreements with real text, each from 0 to 1.

    Real text is a fixed random subset of the corpus's sentences, truncated to the length of the
    longest sample.
    """

    def __init__(self, pool: SamplePool, phrases: Phrases, corpus: Corpus) -> None:
        n, lengths = phrases.n, np.maximum(pool.rows.lengths - pool.prompt_length, 0)
        reference = corpus.get_or_build(_ReferenceSentences, n).extract_phrases(
            pool.prompt_length, int(lengths.max()), n
        )
        self._factors: list[_Agreement] = []
        self.value = 0.0
        if segment_size := min(_MAX_SEGMENT_SIZE, len(reference.keys), len(phrases.keys)):
            segment_size = len(phrases.keys) // math.ceil(len(phrases.keys) / segment_size)
            reference_diversity = _find_first_occurrences(
                reference.keys[: _MAX_SEGMENT_COUNT * segment_size], segment_size
            ).mean()
            self._factors = [
                _Agreement(
                    phrases.compute_familiarity(), reference.familiar_mask.mean(), upper_bound=1
                ),
                _Agreement(_PhraseDiversity(phrases, segment_size), reference_diversity),
                _Agreement(Mean(lengths), reference.mean_length),
            ]
            self.value = math.prod(factor.value for factor in self._factors)

    def compute_interval(self) -> Interval:
        """Return the interval that combines the factors' errors in quadrature."""
        lower_margins, upper_margins = [], []
        for factor in self._factors:
            other_product = math.prod(other.value for other in self._factors if other is not factor)
            low, high = factor.compute_interval()
            lower_margins.append(other_product * (factor.value - low))
            upper_margins.append(other_product * (high - factor.value))
        return self.value - math.hypot(*lower_margins), self.value + math.hypot(*upper_margins)


@dataclass(frozen=True, eq=False)
class _Agreement:
    """A score that is 1 if `statistic` equals `target`, and 0 if it is 0 or at `upper_bound`."""

    statistic: Statistic
    target: float
    upper_bound: float | None = None

    @property
    def value(self) -> float:
        return self._compute_agreement(self.statistic.value)

    def compute_interval(self) -> Interval:
        low, high = self.statistic.compute_interval()
        return min(
            self._compute_agreement(low), self._compute_agreement(high)
        ), self._compute_agreement(min(max(self.target, low), high))

    def _compute_agreement(self, value: float) -> float:
        value, target = min(max(value, 0), self.upper_bound or math.inf), float(self.target)
        if value <= target:
            return value / target if target else 1.0
        if self.upper_bound is None:
            return target / value
        return (self.upper_bound - value) / (self.upper_bound - target)


class _PhraseDiversity:
    """The fraction of phrases that are distinct within segments of `segment_size`."""

    def __init__(self, phrases: Phrases, segment_size: int) -> None:
        self._phrases, self._segment_size = phrases, segment_size
        self.value = float(_find_first_occurrences(phrases.keys, segment_size).mean())

    def compute_interval(self) -> Interval:
        """Return the interval. A sample's influence comes from its segment-unique phrases."""
        keys, rows = (
            _split_segments(self._phrases.keys, self._segment_size),
            self._phrases.sample_rows,
        )
        order = keys.argsort(axis=1)
        start_mask = np.append(_find_first_occurrences(keys.ravel(), self._segment_size), True)
        unique_mask = np.empty(keys.shape, bool)
        np.put_along_axis(
            unique_mask, order, (start_mask[:-1] & start_mask[1:]).reshape(keys.shape), axis=1
        )
        unique_flags = np.append(
            unique_mask, np.zeros(len(self._phrases.keys) - unique_mask.size, np.int32)
        )
        ratio = Ratio(rows.sum_rows(unique_flags), rows.lengths)
        low, high = ratio.compute_interval()
        return self.value + low - ratio.value, self.value + high - ratio.value


class _ReferencePhrases(NamedTuple):
    keys: Ints
    familiar_mask: Bools
    mean_length: float


class _ReferenceSentences:
    """Random sentences of the corpus, with the hash of the n-gram that ends at each token."""

    def __init__(self, corpus: Corpus, n: int) -> None:
        sentence_indices = np.random.default_rng(1).permutation(len(corpus))[
            :_REFERENCE_SENTENCE_COUNT
        ]
        self.lengths = np.minimum(
            np.diff(corpus.bounds)[sentence_indices] - 1, _MAX_REFERENCE_LENGTH
        )
        rows = Ragged.from_lengths(self.lengths)
        pool = SamplePool(corpus.ids[rows.build_ranges(corpus.bounds[sentence_indices])], rows)
        self.keys, self.positions = hash_ngrams(pool.ids, n), pool.positions
        self.familiar_mask = is_in_corpus(self.keys, corpus, n, at_least_twice=True)
        self.nbytes = self.keys.nbytes + self.positions.nbytes + self.familiar_mask.nbytes

    def extract_phrases(self, prompt_length: int, max_length: int, n: int) -> _ReferencePhrases:
        """Return the phrases in up to `max_length` tokens of each sentence.

        The first `prompt_length` tokens are skipped if at least half of the sentences have a
        phrase after them.
        """
        if 2 * np.count_nonzero(self.lengths >= prompt_length + n) < len(self.lengths):
            prompt_length = 0
        phrase_mask = (self.positions >= prompt_length + n - 1) & (
            self.positions < prompt_length + max_length
        )
        lengths = np.minimum(
            self.lengths[self.lengths >= prompt_length] - prompt_length, max_length
        )
        return _ReferencePhrases(
            self.keys[phrase_mask], self.familiar_mask[phrase_mask], float(lengths.mean())
        )


def _split_segments(keys: Ints, size: int) -> Ints:
    return keys[: len(keys) // size * size].reshape(-1, size)


def _find_first_occurrences(keys: Ints, size: int) -> Bools:
    """Sort each full segment of `size` keys, and mark the first occurrence of each key in it."""
    first_mask = mark_changes(np.sort(_split_segments(keys, size)).ravel())
    first_mask[::size] = True
    return first_mask


def _compute_phrase_length(corpus: Corpus) -> np.int8:
    length = 0
    if len(corpus) < MIN_HELD_OUT_CORPUS_SIZE:
        return np.int8(length)
    for n in range(2, _MAX_PHRASE_LENGTH + 1):
        progress.report_checkpoint()
        keys = build_sorted_ngram_hashes(corpus, n)
        start_mask = np.append(mark_changes(keys), True)
        recurring_count = len(keys) - np.count_nonzero(start_mask[:-1] & start_mask[1:])
        if recurring_count < _MIN_RECURRING_COUNT:
            break
        length = n
        if 2 * recurring_count <= len(keys):
            break
    return np.int8(length)
