"""Corpus sentences measured like a run of samples, as the reference for decoding strategies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from playground.arrays import Ints, Ragged
from playground.decoding import Samples
from playground.decoding.protocol import LanguageModel
from playground.errors import PlaygroundError
from playground.knobs import validate_int
from playground.metrics.definitions import METRICS, Estimates
from playground.metrics.likeness import MIN_HELD_OUT_CORPUS_SIZE
from playground.metrics.measure import get_training_corpus, measure
from playground.metrics.sample_annotations import AnnotatedSample, annotate_samples
from playground.ngram import NgramModel
from playground.text import START, Corpus

HELD_OUT_METRICS = ("naturalness", "copy_rate", "perplexity", "longest_copy")
"""The metrics that are measured against the rest of the corpus. They do not depend on the size of
a run, so a subset of the sentences is enough.
"""
_MAX_HELD_OUT_FRACTION = 1 / 5
_EXAMPLE_COUNT = 20


@dataclass(frozen=True)
class RealText:
    """The metrics of corpus sentences, as returned by `real_text`.

    Attributes:
        estimates: `(value, low, high)` by metric name, or `None` for an undefined metric.
        sentence_count: The number of sentences measured. It is less than `count` if the corpus
            has no more.
        held_out_count: The number of those that were compared with a corpus and a model that
            exclude them. It is 0 for a corpus of under 50 sentences, whose sentences are instead
            repeated up to `count`.
        has_prompt_prefix: Whether all measured sentences start with the prompt.
        examples: Up to 20 of the sentences, with unseen pairs and copies marked.
    """

    estimates: Estimates
    sentence_count: int
    held_out_count: int
    has_prompt_prefix: bool
    examples: list[AnnotatedSample]


def real_text(
    model: LanguageModel,
    prompt: str = "",
    count: int = 200,
    max_new_tokens: int = 11,
    metrics: Iterable[str] = tuple(METRICS),
    *,
    corpus: Corpus | None = None,
    judge: LanguageModel | None = None,
) -> RealText:
    """Measure sentences of the corpus as if they were samples, to get reference values.

    Naturalness, copying and perplexity are measured on at most a fifth of the eligible sentences,
    against a corpus and a model that exclude them. A corpus of under 50 sentences holds none out.

    Args:
        model: The model that gives the sentences their perplexity.
        prompt: The text that the sentences should start with. It is ignored if too few of them
            do. Defaults to "".
        count: The number of sentences, at least 1. Defaults to 200.
        max_new_tokens: Sentences are truncated this many tokens after the prompt's length. At
            least 0. Defaults to 11.
        metrics: The names of the metrics to compute. Defaults to all.
        corpus: The source of the sentences. Defaults to the training corpus of `model`.
        judge: A model that scores the sentences as text, for `judge_surprise`. Defaults to None.

    Returns:
        A `RealText`, whose `estimates` maps each metric name to `(value, low, high)` or `None`.

    Raises:
        PlaygroundError: If there is no corpus, a metric name is unknown, or `count` or
            `max_new_tokens` is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.EXAMPLES["town_en"].corpus())
        >>> result = pg.real_text(model, count=100, max_new_tokens=2, metrics=["mean_length"])
        >>> result.sentence_count, result.estimates["mean_length"].value
        (100, 2.0)
    """
    count, metrics = validate_int("count", count, 1), list(metrics)
    corpus = corpus or get_training_corpus(model)
    if corpus is None:
        raise PlaygroundError("metrics.no_corpus")
    prompt_tokens = corpus.reading.tokens(prompt)
    max_length = len(prompt_tokens) + validate_int("max_new_tokens", max_new_tokens)
    can_hold_out = len(corpus) >= MIN_HELD_OUT_CORPUS_SIZE
    prompt_matches = corpus.find_sentences([START, *prompt_tokens])
    has_prompt_prefix = len(prompt_matches) >= (
        max(count, MIN_HELD_OUT_CORPUS_SIZE) if can_hold_out else 1
    )
    eligible_indices = np.random.default_rng(0).permutation(
        prompt_matches if has_prompt_prefix else len(corpus)
    )

    sentence_indices = (
        eligible_indices[:count] if can_hold_out else np.resize(eligible_indices, count)
    )
    held_out_indices = sentence_indices[
        : int(len(eligible_indices) * _MAX_HELD_OUT_FRACTION) if can_hold_out else 0
    ]
    samples = _build_samples(
        corpus, sentence_indices, prompt_tokens if has_prompt_prefix else [], max_length
    )
    held_out_samples, remaining_corpus = samples, corpus
    if can_hold_out:
        held_out_samples = samples[: len(held_out_indices)]
        remaining_corpus = corpus.select_sentences(
            np.delete(np.arange(len(corpus)), held_out_indices)
        )

    full_metrics = measure(samples, model, not can_hold_out, corpus=corpus, judge=judge)
    scorer = (
        _build_scoring_model(model, corpus, remaining_corpus) if "perplexity" in metrics else None
    )
    held_out_metrics = measure(held_out_samples, scorer, not can_hold_out, corpus=remaining_corpus)
    return RealText(
        {
            name: (held_out_metrics if name in HELD_OUT_METRICS else full_metrics).estimate(name)
            for name in metrics
        },
        len(sentence_indices),
        len(held_out_indices),
        has_prompt_prefix,
        annotate_samples(
            held_out_samples,
            remaining_corpus,
            np.arange(min(len(held_out_samples), len(eligible_indices), _EXAMPLE_COUNT)),
        ),
    )


def _build_scoring_model(
    model: LanguageModel, corpus: Corpus, remaining_corpus: Corpus
) -> LanguageModel:
    """Return `model`, retrained on `remaining_corpus` if it was trained on `corpus`."""
    if isinstance(model, NgramModel) and model.corpus is corpus and remaining_corpus is not corpus:
        return model.replace_arguments(corpus=remaining_corpus)
    return model


def _build_samples(
    corpus: Corpus, sentence_indices: Ints, prompt: list[str], max_length: int
) -> Samples:
    """Convert corpus sentences to `Samples` of at most `max_length` tokens.

    A sentence of exactly `max_length` counts as truncated, since `</s>` would need one more step.
    """
    lengths = np.diff(corpus.bounds)[sentence_indices] - 1
    max_length = min(max_length, len(corpus.ids))
    rows = Ragged.from_lengths(np.minimum(lengths, max_length) - len(prompt))
    ids = corpus.ids[rows.build_ranges(corpus.bounds[sentence_indices] + len(prompt))]
    is_banned = np.zeros(len(sentence_indices), bool)
    return Samples(
        corpus.vocabulary,
        corpus.reading,
        tuple(prompt),
        ids,
        rows,
        lengths >= max_length,
        is_banned,
    )
