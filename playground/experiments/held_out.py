"""Corpus splits for evaluating a model on held-out text."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from playground.arrays import Ints
from playground.errors import PlaygroundError
from playground.ngram import NgramModel, Smoother
from playground.ngram.counts import Counts, get_counts
from playground.ngram.lexicon import VocabularyOptions
from playground.ngram.lookup import Lookup
from playground.ngram.scoring import compute_surprisals
from playground.ngram.table import BackoffTable
from playground.perplexity import compute_perplexity
from playground.progress import track_progress
from playground.text import Corpus

MIN_SPLIT_SENTENCE_COUNT = 10
TRAINING_FRACTION = 0.8


class CorpusSplit(NamedTuple):
    """Three disjoint subsets of a corpus's sentences."""

    training: Corpus
    tuning: Corpus
    """The sentences on which hyperparameters are selected."""
    test: Corpus
    """The sentences on which the reported result is measured."""


def can_split(corpus: Corpus) -> bool:
    """Return True if `corpus` has enough sentences for `split_corpus`."""
    return len(corpus) >= MIN_SPLIT_SENTENCE_COUNT


def split_corpus(corpus: Corpus, seed: int = 0) -> CorpusSplit:
    """Split at random, with a tenth of the sentences (at least two) each for tuning and test."""
    return CorpusSplit(*map(corpus.select_sentences, split_indices(corpus, seed)))


def split_indices(corpus: Corpus, seed: int = 0) -> tuple[Ints, Ints, Ints]:
    """Return the sorted training, tuning and test sentence indices of `split_corpus`."""
    if not can_split(corpus):
        raise PlaygroundError(
            "sparsity.too_small", count=len(corpus), fewest=MIN_SPLIT_SENTENCE_COUNT
        )
    size = max(len(corpus) // 10, 2)
    permutation = np.random.default_rng(seed).permutation(len(corpus))
    test, tuning, training = map(np.sort, np.split(permutation, [size, 2 * size]))
    return training, tuning, test


@dataclass(eq=False)
class TrainTestPair:
    """A training corpus and a test corpus, whose n-grams are looked up once for all models."""

    training: Corpus
    test: Corpus
    options: VocabularyOptions
    max_order: int
    """The highest order of those models."""
    _lookup: Lookup | None = field(default=None, init=False, repr=False)

    @property
    def counts(self) -> Counts:
        """The n-gram counts of the training corpus, up to `max_order`."""
        return get_counts(self.training, self.max_order, *self.options)

    @property
    def lookup(self) -> Lookup:
        """The n-grams of the test corpus, located in `counts`."""
        # Not a `cached_property`, whose shared lock would block other sessions during counting.
        if self._lookup is None:
            lexicon, test = self.counts.lexicon, self.test
            ids, sentences = lexicon.select_scored_ids(test.ids, test.bounds)
            lexicon_ids = lexicon.id_by_corpus_id[self.training.get_token_ids(test.vocabulary)]
            self._lookup = Lookup.from_ids(
                self.counts, self.max_order, lexicon_ids.take(ids), sentences
            )
        return self._lookup

    def train_model(self, order: int, smoother: Smoother) -> NgramModel:
        """Return a model of the training corpus."""
        # Count once at `max_order`, so that all lower orders reuse the counts.
        get_counts(self.training, self.max_order, *self.options)
        return NgramModel(self.training, order, smoother, **self.options._asdict())

    def limit_order(self, order: int) -> "TrainTestPair":
        """Return a pair of the same corpora with `max_order` set to `order`."""
        return replace(self, max_order=order)

    def iterate_tables(self, smoother: Smoother) -> Iterator[BackoffTable]:
        """Iterate over a table per order, truncating the highest one if `smoother` allows that."""
        orders = range(1, self.max_order + 1)
        if smoother.is_max_order_dependent or smoother.has_continuation_counts:
            return (self.train_model(order, smoother).table for order in track_progress(orders))
        return map(self.train_model(self.max_order, smoother).table.truncate_order, orders)

    def evaluate_perplexity(self, table: BackoffTable) -> float:
        """Return the perplexity of `table` on the test corpus, excluding unknown tokens."""
        return compute_perplexity(
            compute_surprisals(self.lookup.compute_probabilities(table)[~self.lookup.is_unknown])
        )
