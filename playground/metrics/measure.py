"""Metrics of a run of samples: diversity, similarity to real text, and copying."""

import math
import reprlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Bools, Ints
from playground.decoding import Samples
from playground.decoding.protocol import LanguageModel, TextCodec, tokenize_prompt
from playground.display import Tabular
from playground.errors import PlaygroundError
from playground.knobs import build_type_error, validate_bool, validate_type
from playground.metrics import copying, surprisal
from playground.metrics.definitions import CLASSIC_METRICS, METRICS, Estimate
from playground.metrics.diversity import DistinctN, SelfBleu, ZipfSlope
from playground.metrics.likeness import Likeness, Phrases, get_phrase_length
from playground.metrics.sample_pool import SamplePool
from playground.metrics.statistics import Mean, Proportion, Statistic
from playground.text import Corpus
from playground.text.reading import validate_tokens


def _create_metric_property(name: str) -> Any:
    return property(lambda metrics: metrics.get_value(name))


class Metrics(Tabular):
    """The metrics of one run, as returned by `measure`.

    Each metric is computed on first access, and is `None` if it is undefined for the run.
    `estimate(name)` adds its 95% interval, and `to_frame()` lists all defined metrics.

    Attributes:
        likeness: The agreement with real text in familiarity, diversity and length, from 0 to 1.
        familiarity: The fraction of the generated phrases that the corpus also has.
        distinct_1: The number of distinct tokens divided by the number of tokens.
        distinct_2: The same ratio for bigrams.
        distinct_3: The same ratio for trigrams.
        repetition: The mean fraction of a sample's tokens that repeat an earlier one.
        naturalness: The fraction of samples whose adjacent token pairs all occur in the corpus.
        copy_rate: The fraction of samples that equal a sentence of the corpus.
        self_bleu: The mean BLEU-4 of each sample against all the others.
        perplexity: The model's perplexity on the generated tokens, without unknown tokens.
        judge_surprise: The judge's surprisal of the samples, in bits per character.
        longest_copy: The mean length in tokens of a sample's longest span from the corpus.
        mean_length: The mean number of tokens in a sample, including the prompt.
        cut_off_share: The fraction of samples that `max_new_tokens` truncated.
        zipf_slope: The least-squares slope of ln frequency on ln rank.
        is_deterministic: Whether the run involved no randomness, so intervals have zero width.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_text("the cat sat")
        >>> metrics = pg.measure([["the", "cat", "sat"], ["cat", "the"]], corpus=corpus)
        >>> metrics.copy_rate, metrics.perplexity
        (0.5, None)
    """

    likeness: float | None = _create_metric_property("likeness")
    familiarity: float | None = _create_metric_property("familiarity")
    distinct_1: float = _create_metric_property("distinct_1")
    distinct_2: float = _create_metric_property("distinct_2")
    distinct_3: float = _create_metric_property("distinct_3")
    repetition: float = _create_metric_property("repetition")
    naturalness: float | None = _create_metric_property("naturalness")
    copy_rate: float | None = _create_metric_property("copy_rate")
    self_bleu: float | None = _create_metric_property("self_bleu")
    perplexity: float | None = _create_metric_property("perplexity")
    judge_surprise: float | None = _create_metric_property("judge_surprise")
    longest_copy: float | None = _create_metric_property("longest_copy")
    mean_length: float = _create_metric_property("mean_length")
    cut_off_share: float | None = _create_metric_property("cut_off_share")
    zipf_slope: float | None = _create_metric_property("zipf_slope")

    def __init__(
        self,
        samples: Samples | list[list[str]],
        reading: TextCodec,
        model: LanguageModel | None,
        corpus: Corpus | None,
        judge: LanguageModel | None,
        is_deterministic: bool,
    ) -> None:
        self._samples, self._reading, self.is_deterministic = samples, reading, is_deterministic
        self._model, self._corpus, self._judge = model, corpus, judge
        self._statistics: dict[str, Statistic | None] = {}

    def __repr__(self) -> str:
        values = {name: self.get_value(name) for name in CLASSIC_METRICS}
        defined = (f"{name}={value:.3f}" for name, value in values.items() if value is not None)
        return f"Metrics({', '.join(defined)})"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        """Return the columns of a table with one row per defined metric and its interval."""
        estimates = {name: estimate for name in METRICS if (estimate := self.estimate(name))}
        return {
            "metric": list(estimates),
            **dict(zip(Estimate._fields, zip(*estimates.values(), strict=True), strict=True)),
        }

    def get_value(self, name: str) -> float | None:
        """Return the value of the metric `name`, or `None` if it is undefined.

        Raises:
            PlaygroundError: If `name` is not a metric.
        """
        statistic = self._get_statistic(name)
        return None if statistic is None else statistic.value

    def estimate(self, name: str) -> Estimate | None:
        """Compute a metric together with its 95% confidence interval.

        Args:
            name: The name of a metric, such as "copy_rate". The class docstring lists them.

        Returns:
            The named tuple `(value, low, high)`, or `None` if the metric is undefined or infinite.

        Raises:
            PlaygroundError: If `name` is not a metric.

        Examples:
            >>> import playground as pg
            >>> corpus = pg.Corpus.from_text("the cat sat")
            >>> metrics = pg.measure([["the", "cat", "sat"], ["cat", "the"]], corpus=corpus)
            >>> [round(number, 2) for number in metrics.estimate("copy_rate")]
            [0.5, 0.09, 0.91]
        """
        statistic = self._get_statistic(name)
        if statistic is None or math.isinf(value := statistic.value):
            return None
        low, high = (value, value) if self.is_deterministic else statistic.compute_interval()
        minimum, maximum = METRICS[name].bounds
        return Estimate(
            value, float(min(max(low, minimum), value)), float(max(min(high, maximum), value))
        )

    @cached_property
    def pool(self) -> SamplePool:
        """The samples as one array of token ids, in the corpus's vocabulary if there is one."""
        if isinstance(self._samples, Samples):
            return SamplePool.from_samples(self._samples, self._corpus)
        return SamplePool.from_tokens(self._samples, self._corpus)

    @cached_property
    def unseen_pair_mask(self) -> Bools:
        """A mask of the pool's tokens whose pair with the previous token is not in the corpus."""
        return self._compare_with_corpus(copying.find_unseen_pairs)

    @cached_property
    def natural_mask(self) -> Bools:
        """A mask of the samples that have no unseen pair."""
        return self.pool.rows.sum_rows(self.unseen_pair_mask) == 0

    @cached_property
    def copied_mask(self) -> Bools:
        """A mask of the samples that equal a sentence of the corpus."""
        return self._compare_with_corpus(copying.find_copied_sentences)

    def _compare_with_corpus(
        self, compare: Callable[[SamplePool, Corpus], NDArray[Any]]
    ) -> NDArray[Any]:
        if self._corpus is None:
            raise PlaygroundError("metrics.no_corpus")
        return np.concatenate(
            [compare(batch, self._corpus) for batch in self.pool.iterate_batches()]
        )

    def _get_statistic(self, name: str) -> Statistic | None:
        if name not in METRICS:
            raise PlaygroundError(
                "text.choice", name="metric", value=reprlib.repr(name), choices=", ".join(METRICS)
            )
        if name not in self._statistics:
            lacks_corpus = METRICS[name].required_argument == "corpus" and self._corpus is None
            self._statistics[name] = None if lacks_corpus else self._compute_statistic(name)
        return self._statistics[name]

    def _compute_statistic(self, name: str) -> Statistic | None:
        samples, pool = self._samples, self.pool
        match name:
            case "likeness":
                return self._compute_likeness()
            case "familiarity" if self._phrases and len(self._phrases.keys):
                return self._phrases.compute_familiarity()
            case "distinct_1" | "distinct_2" | "distinct_3":
                return DistinctN(pool.get_ngrams(int(name[-1])))
            case "repetition":
                repeat_counts = np.concatenate(
                    list(map(_count_repeated_tokens, pool.iterate_batches()))
                )
                fractions = repeat_counts / np.maximum(pool.rows.lengths, 1)
                return Mean(fractions, len(pool) / max(len(pool.ids), 1))
            case "naturalness":
                return Proportion(self.natural_mask)
            case "copy_rate":
                return Proportion(self.copied_mask)
            case "self_bleu" if len(pool) > 1:
                return SelfBleu(pool)
            case "perplexity" if self._model is not None:
                return surprisal.measure_perplexity(samples, self._model)
            case "judge_surprise" if self._judge is not None:
                return surprisal.measure_bits_per_character(self._list_texts(), self._judge)
            case "longest_copy":
                return Mean(self._compare_with_corpus(copying.compute_longest_copy_lengths))
            case "mean_length":
                return Mean(pool.rows.lengths)
            case "cut_off_share" if isinstance(samples, Samples):
                return Proportion(samples.is_truncated)
            case "zipf_slope" if pool.get_ngrams(1).type_count > 1:
                return ZipfSlope(pool.get_ngrams(1))
        return None

    @cached_property
    def _phrases(self) -> Phrases | None:
        corpus = self._corpus
        if corpus is None or (n := get_phrase_length(corpus)) is None:
            return None
        return Phrases.from_pool(self.pool, corpus, n, self._is_training_corpus(corpus))

    def _is_training_corpus(self, corpus: Corpus) -> bool:
        """Return True if the samples come from `corpus` itself or from a model trained on it."""
        if isinstance(self._samples, Samples) and self._samples.vocabulary is corpus.vocabulary:
            return True
        training_corpus = get_training_corpus(self._model)
        return training_corpus is corpus or (
            training_corpus is not None and np.array_equal(training_corpus.ids, corpus.ids)
        )

    def _compute_likeness(self) -> Likeness | None:
        """Return the likeness, or `None` if truncation left no phrase.

        Samples that end by themselves before their first phrase score 0.
        """
        if self._phrases is None or self._corpus is None:
            return None
        is_truncated = isinstance(self._samples, Samples) and self._samples.is_truncated.any()
        if is_truncated and not len(self._phrases.keys):
            return None
        return Likeness(self.pool, self._phrases, self._corpus)

    def _list_texts(self) -> list[str]:
        if isinstance(self._samples, Samples):
            return self._samples.texts()
        return list(map(self._reading.join, self._samples))


def measure(
    samples: Samples | Iterable[Iterable[str]],
    model: LanguageModel | None = None,
    certain: bool = False,
    *,
    corpus: Corpus | None = None,
    judge: LanguageModel | None = None,
) -> Metrics:
    """Measure the diversity, quality and copying of a run of samples.

    At least one of `model` and `corpus` is required.

    Args:
        samples: The result of `generate`, or an iterable of token lists. It must not be empty.
        model: The model that generated the samples, which `perplexity` needs. Defaults to None.
        certain: Whether the run involved no randomness. If true, intervals have zero width.
            Defaults to False.
        corpus: The real text to compare with. Defaults to the training corpus of `model`. Neural
            and ARPA models have none, and the metrics that need one are then `None`.
        judge: A model that scores the samples as text, for `judge_surprise`. Defaults to None.

    Returns:
        A `Metrics` object, which computes each metric on first access.

    Raises:
        PlaygroundError: If `samples` is empty, both `model` and `corpus` are None, or an argument
            has the wrong type.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("the cat sat"))
        >>> metrics = pg.measure([["the", "cat", "sat"], ["the", "cat", "cat"]], model)
        >>> metrics.distinct_2, metrics.naturalness
        (0.75, 0.5)
    """
    for language_model in filter(None, (model, judge)):
        tokenize_prompt(language_model, "")  # Validates the model's type.
    corpus = get_training_corpus(model) if corpus is None else corpus
    if corpus is not None:
        validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    if (reading_source := model or corpus) is None:
        raise build_type_error("model", model, "NgramModel(corpus)", "LanguageModel")
    if not isinstance(samples, Samples):
        validate_type(Iterable, "samples", samples, '[["I", "am", "Sam"]]')
        samples = [reading_source.reading.tokens(validate_tokens(sample)) for sample in samples]
    if not len(samples):
        raise PlaygroundError("metrics.no_samples")
    return Metrics(
        samples, reading_source.reading, model, corpus, judge, validate_bool("certain", certain)
    )


def get_training_corpus(model: LanguageModel | None) -> Corpus | None:
    """Return the corpus that `model` was trained on, or `None` if it does not store one."""
    return getattr(model, "corpus", None)


def _count_repeated_tokens(pool: SamplePool) -> Ints:
    """Count the tokens of each sample that already occurred earlier in that sample."""
    return pool.rows.lengths - np.bincount(pool.get_ngrams(1).count_terms()[1], minlength=len(pool))
