"""The effects of a higher order: unseen n-grams, model size, overfitting and copying.

Each text is counted and looked up once, at the highest order. All models share those counts and
thus one vocabulary, which makes their perplexities comparable. One model is in memory at a time.
"""

import math
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from playground.arrays import Ints
from playground.decoding import Strategy, generate
from playground.experiments.held_out import (
    TRAINING_FRACTION,
    TrainTestPair,
    can_split,
    split_corpus,
)
from playground.experiments.tuning import fit_interpolation_steps, minimize_loss
from playground.metrics.measure import measure
from playground.ngram import MAX_MODEL_ORDER, Interpolation, Smoother
from playground.ngram.costs import estimate_ngram_count
from playground.ngram.counts import CountsCache
from playground.ngram.lexicon import VocabularyOptions
from playground.ngram.scoring import compute_surprisals
from playground.ngram.table import BackoffTable
from playground.ngram.trie import NODES_PER_BATCH, UNSEEN
from playground.perplexity import compute_perplexity
from playground.progress import scope_progress, track_progress
from playground.text import Corpus

SAMPLE_COUNT = 200
MAX_SAMPLE_LENGTH = 60
_PLOTTED_EM_STEP_COUNT = 12
_NGRAMS_PER_RUN = 4_000_000
_MAX_SAMPLING_BYTES = 220e6


class SparsityStudy:
    """The training, tuning and test corpora of one comparison of orders.

    Attributes:
        test_pair: A split of `corpus` or, if `test` is given, the whole corpus and `test`.
        tuning_pair: The training and tuning splits, or `None` if `corpus` is too small to split.
    """

    def __init__(
        self,
        corpus: Corpus,
        test: Corpus | None = None,
        options: VocabularyOptions = VocabularyOptions(),  # noqa: B008 (it is frozen)
        seed: int = 0,
        max_order: int = MAX_MODEL_ORDER,
    ) -> None:
        self.seed, self.orders = seed, range(1, max_order + 1)
        self.tuning_pair: TrainTestPair | None = None
        if test is None or can_split(corpus):
            split = split_corpus(corpus, seed)
            self.tuning_pair = TrainTestPair(split.training, split.tuning, options, max_order)
        texts = (split.training, split.test) if test is None else (corpus, test)
        self.test_pair = TrainTestPair(*texts, options, max_order)

    @property
    def nbytes(self) -> int:
        """The approximate memory use of the corpora and the lookup, in bytes."""
        pairs = filter(None, (self.tuning_pair, self.test_pair))
        texts = {text for pair in pairs for text in (pair.training, pair.test)}
        lookup_bytes = 9 * (len(self.orders) + 1) * len(self.test_pair.test.ids)
        return lookup_bytes + sum(text.nbytes for text in texts)

    def estimate_peak_bytes(self) -> float:
        """Estimate the peak for coverage, all perplexities, two copying rows and one tuning."""
        corpus, max_order = self.test_pair.training, self.test_pair.max_order
        ngram_counts = [estimate_ngram_count(corpus, order) for order in self.orders]
        sampling_bytes = min(250 * len(corpus.ids), _MAX_SAMPLING_BYTES)
        # The counts stay cached, whereas each table and its samples are freed after use.
        is_counted = corpus.get_or_build(CountsCache).has_counts(self.test_pair.options, max_order)
        retained_bytes = 0 if is_counted else 20 * ngram_counts[-1]
        if self.tuning_pair and self.tuning_pair.training is not corpus:
            retained_bytes *= 1 + TRAINING_FRACTION / 2
        # The index for copy detection is built while no table is in memory.
        return retained_bytes + max(12 * ngram_counts[-1] + sampling_bytes, 70 * len(corpus.ids))


class StudySizes(NamedTuple):
    """The sizes of a study's corpora, in tokens without `</s>`."""

    training: int
    test: int
    tuning: int | None
    """`None` unless all three are splits of one corpus."""
    vocabulary: int
    unknown_rate: float
    """The fraction of the test tokens that are not in the vocabulary."""


@dataclass(frozen=True, eq=False)
class TuningResult:
    """The result of tuning one smoother's knob."""

    curve: pd.DataFrame
    """Columns `value` (knob value or EM step), `tuning`, `held_out` (perplexities) and `best`."""
    smoother: Smoother
    perplexities: tuple[float, float]
    """The perplexities at the best value, on the tuning sentences and on the test text."""


def compute_sizes(study: SparsityStudy) -> StudySizes:
    """Return the token counts, vocabulary size and unknown rate of `study`."""
    texts, tuning = study.test_pair, study.tuning_pair
    return StudySizes(
        texts.training.token_count,
        texts.test.token_count,
        tuning.test.token_count if tuning and tuning.training is texts.training else None,
        len(texts.counts.lexicon.tokens),
        int(texts.lookup.is_unknown.sum()) / texts.test.token_count,
    )


def compute_coverage(study: SparsityStudy) -> pd.DataFrame:
    """Return a row per `order`: the `unseen` test fraction, and `seen` and `possible` counts."""
    counts, lookup, rows = study.test_pair.counts, study.test_pair.lookup, []
    for order in study.orders:
        ngrams = lookup.ngram_nodes[order - 1, lookup.max_orders >= order]
        if order == 1 and counts.lexicon.end_tokens:  # Exclude `</s>`, as `unknown_rate` does.
            ngrams = ngrams[ngrams != 1 + counts.lexicon.end_id]
        unseen_mask = (ngrams == UNSEEN) | (counts.counts[ngrams] == 0)
        seen_count = np.count_nonzero(counts.counts[counts.get_node_slice(order)])
        possible_count = float(len(counts.lexicon.tokens) ** order)
        rows.append(
            (order, unseen_mask.mean() if len(ngrams) else math.nan, seen_count, possible_count)
        )
    return pd.DataFrame(rows, columns=["order", "unseen", "seen", "possible"])


def compute_perplexities(study: SparsityStudy, smoother: Smoother) -> pd.DataFrame:
    """Return a row per `order` with the `training` and `held_out` perplexity, NaN if undefined.

    The column `smoother` holds the smoother's class name.
    """
    values, prefix_counts = (
        np.full((len(study.orders), 2), math.nan),
        _count_sentence_prefixes(study),
    )
    for table in study.test_pair.iterate_tables(smoother) if smoother.is_normalized else ():
        training = _compute_training_perplexity(study, prefix_counts, table)
        values[table.order - 1] = training, study.test_pair.evaluate_perplexity(table)
        del table  # Free it before the next table is built.
    labels = {"smoother": type(smoother).__name__, "order": study.orders}
    return pd.DataFrame(labels | {"training": values[:, 0], "held_out": values[:, 1]})


def measure_copying(study: SparsityStudy, smoother: Smoother) -> pd.DataFrame:
    """Return a row per `smoother` and `order`: `copy_rate`, `longest_copy` and `mean_length`."""
    # Generate all samples first, so that no model is in memory while the corpus is indexed.
    with scope_progress(0, 0.7):
        samples_by_order = [
            _generate_samples(study, order, smoother) for order in track_progress(study.orders)
        ]
    metrics_by_order = [
        measure(samples, corpus=study.test_pair.training) for samples in samples_by_order
    ]
    names = "copy_rate", "longest_copy", "mean_length"
    values = {name: [metrics.get_value(name) for metrics in metrics_by_order] for name in names}
    return pd.DataFrame({"smoother": type(smoother).__name__, "order": study.orders, **values})


def compute_tuning_perplexities(
    study: SparsityStudy, order: int, smoother: Smoother
) -> tuple[float, float]:
    """Return one model's perplexity on the tuning sentences and on the test text."""
    return _compute_perplexity_pair(study, _get_tuning_pair(study, order), smoother)


def tune_smoother(study: SparsityStudy, order: int, smoother_class: type[Smoother]) -> TuningResult:
    """Find the knob value that minimizes the tuning perplexity; for `Interpolation`, run EM."""
    texts, best_value = _get_tuning_pair(study, order), 0.0
    smoother: Smoother
    if smoother_class is Interpolation:
        steps = fit_interpolation_steps(texts)
        plotted_steps = sorted(
            {0, *np.geomspace(1, len(steps), _PLOTTED_EM_STEP_COUNT).round().astype(int) - 1}
        )
        losses_by_value: dict[Any, Any] = {
            step: _compute_perplexity_pair(study, texts, steps[step])
            for step in track_progress(plotted_steps)
        }
        best_value, smoother = plotted_steps[-1], steps[-1]
    else:
        name, knob = next(iter(smoother_class.get_knobs().items()))
        best_value, losses_by_value = minimize_loss(
            knob,
            lambda value: _compute_perplexity_pair(study, texts, smoother_class(**{name: value})),
        )
        smoother = smoother_class(**{name: best_value})
    points = [(value, *losses, value == best_value) for value, losses in losses_by_value.items()]
    curve = pd.DataFrame(points, columns=["value", "tuning", "held_out", "best"])
    return TuningResult(curve, smoother, losses_by_value[best_value])


def _count_sentence_prefixes(study: SparsityStudy) -> list[tuple[Ints, Ints]]:
    """Return the nodes and counts of sentence-initial n-grams, for each order but the highest."""
    counts, prefix_counts = study.test_pair.counts, []
    for order in study.orders[:-1]:
        nodes, next_order_nodes = counts.get_node_slice(order), counts.get_node_slice(order + 1)
        if counts.lexicon.start_tokens:
            nodes = slice(min(counts.find_first_anchored_node(order), nodes.stop), nodes.stop)
        frequencies = counts.counts[nodes].copy()
        if not counts.lexicon.start_tokens:
            np.subtract.at(
                frequencies,
                counts.suffixes[next_order_nodes] - nodes.start,
                counts.counts[next_order_nodes],
            )
        prefix_counts.append((frequencies.nonzero()[0] + nodes.start, frequencies[frequencies > 0]))
    return prefix_counts


def _compute_training_perplexity(
    study: SparsityStudy, prefix_counts: list[tuple[Ints, Ints]], table: BackoffTable
) -> float:
    """Return the perplexity of `evaluate` on the training text, scoring each n-gram type once.

    A token is scored by an n-gram of the top order, or by a shorter one that starts its sentence.
    """
    counts, total_surprisal, token_count = study.test_pair.counts, 0.0, 0
    top_nodes = counts.get_node_slice(table.order)
    prefix_probabilities = table.start_values[0] if table.has_start_values else table.probabilities
    batches: list[tuple[Any, Ints, Any]] = [
        (nodes, frequencies, prefix_probabilities[nodes])
        for nodes, frequencies in prefix_counts[: table.order - 1]
    ]
    for start in range(top_nodes.start, top_nodes.stop, NODES_PER_BATCH):
        batch = slice(start, min(start + NODES_PER_BATCH, top_nodes.stop))
        batches.append((batch, counts.counts[batch], table.probabilities[batch]))
    for nodes, frequencies, probabilities in batches:
        for excluded_id in {counts.lexicon.unknown_id, counts.lexicon.start_id} - {-1}:
            is_scored = counts.get_last_tokens(nodes) != excluded_id
            frequencies, probabilities = (
                frequencies * is_scored,
                np.where(is_scored, probabilities, 1),
            )
        total_surprisal += float(frequencies @ compute_surprisals(probabilities))
        token_count += int(frequencies.sum())
    return compute_perplexity(total_surprisal, token_count)


def _generate_samples(study: SparsityStudy, order: int, smoother: Smoother) -> list[list[str]]:
    """Generate `SAMPLE_COUNT` samples, in several runs for a large model.

    Each run uses a copy of the model with an empty candidate cache, which bounds the memory use.
    """
    model, samples = study.test_pair.train_model(order, smoother), list[list[str]]()
    run_count = 1 + model.table.node_count // _NGRAMS_PER_RUN
    for run_index in track_progress(range(run_count)):
        count = len(range(run_index, SAMPLE_COUNT, run_count))
        samples += generate(
            copy(model), Strategy(), "", count, MAX_SAMPLE_LENGTH, study.seed + run_index
        )
    return samples


def _get_tuning_pair(study: SparsityStudy, order: int) -> TrainTestPair:
    return (study.tuning_pair or study.test_pair).limit_order(order)


def _compute_perplexity_pair(
    study: SparsityStudy, tuning: TrainTestPair, smoother: Smoother
) -> tuple[float, float]:
    table = tuning.train_model(tuning.max_order, smoother).table
    tuning_perplexity = tuning.evaluate_perplexity(table)
    if study.test_pair.training is not tuning.training:
        del table  # Free it before the next table is built.
        table = study.test_pair.train_model(tuning.max_order, smoother).table
    return tuning_perplexity, study.test_pair.evaluate_perplexity(table)
