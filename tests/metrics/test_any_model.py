"""Metrics and sweeps need only the model protocol, and accept a separate corpus."""

import math
from itertools import pairwise

import numpy as np
import pytest

from playground import (
    EXAMPLES,
    AddK,
    Beam,
    Corpus,
    NgramModel,
    PlaygroundError,
    Strategy,
    TopP,
    generate,
    measure,
    real_text,
    run,
    sweep,
)
from playground.metrics import sample_pool, surprisal
from playground.metrics.definitions import METRICS
from tests.dense_model import HistoryModel


def test_a_model_without_a_corpus_has_only_corpus_independent_metrics():
    model = HistoryModel(8)
    samples, metrics = run(model, Strategy(), "w1", 30, 5)
    surprisals = [
        -math.log(model.distribution(tokens[:index])[model.vocabulary.index(token)])
        for sample, ending in zip(samples, samples.endings, strict=True)
        for tokens in [[*sample, "</s>"] if ending == "end" else sample]
        for index, token in enumerate(tokens[1:], 1)
    ]
    assert metrics.perplexity == pytest.approx(math.exp(np.mean(surprisals)))
    pairs = [pair for sample in samples for pair in pairwise(sample)]
    assert metrics.distinct_2 == len(set(pairs)) / len(pairs)
    undefined = {name for name in METRICS if metrics.get_value(name) is None}
    assert undefined == {
        name for name, metric in METRICS.items() if metric.required_argument in ("corpus", "judge")
    }
    assert set(metrics.to_frame().index) == METRICS.keys() - undefined
    with pytest.raises(PlaygroundError, match="corpus"):
        real_text(model)


def test_sweep_accepts_a_separate_corpus():
    model, corpus = HistoryModel(3), Corpus.from_text("w1 w2\nw2 w2 w1", "lines", "whitespace")
    rows = sweep(model, [Strategy(TopP()), Beam()], ["naturalness"], count=9, corpus=corpus)
    samples = generate(model, Strategy(TopP(1)), count=9)
    expected_naturalness = np.mean([("w1", "w1") not in pairwise(sample) for sample in samples])
    assert rows.query("curve == 1 and value == 1")["naturalness"].item() == expected_naturalness


@pytest.mark.parametrize("boundaries", ["standard", "counted", "none"])
def test_perplexity_follows_the_boundaries(boundaries):
    model = NgramModel(EXAMPLES["town_en"].corpus(), 3, AddK(0.001), boundaries=boundaries)
    samples, metrics = run(model, Strategy(), count=40, max_new_tokens=8)
    token_lists = [sample for sample in samples if sample]
    assert measure(token_lists, model).perplexity == pytest.approx(
        model.evaluate(token_lists).perplexity
    )
    surprisals = [
        model.score(sample).surprisals[: len(sample) + 1 if ending == "end" else len(sample)]
        for sample, ending in zip(samples, samples.endings, strict=True)
    ]
    assert metrics.perplexity == pytest.approx(math.exp(np.concatenate(surprisals).mean()))
    assert (metrics.cut_off_share == 1) == (boundaries == "none")
    assert real_text(model).estimates["perplexity"].value > 1


def test_metrics_are_independent_of_the_batch_size(monkeypatch):
    model = NgramModel(EXAMPLES["town_en"].corpus())
    samples = generate(model, Strategy(TopP(0.8)), "The old")
    expected = measure(samples, model).to_frame()
    for module in (sample_pool, surprisal):
        monkeypatch.setattr(module, "TOKEN_BATCH_SIZE", 100)
    assert measure(samples, model).to_frame().to_numpy() == pytest.approx(expected.to_numpy())


def test_judge_surprise_equals_bits_per_character(neural_model):
    model = NgramModel(EXAMPLES["tiny_ko"].corpus())
    samples, metrics = run(model, Strategy(), count=12, judge=neural_model)
    expected = neural_model.evaluate(samples.texts()).bits_per_character
    assert metrics.judge_surprise == pytest.approx(expected, rel=1e-5)


def test_neural_samples_are_retokenized_like_the_corpus(neural_model):
    corpus = EXAMPLES["tiny_en"].corpus()
    samples, metrics = run(neural_model, Strategy(), "the cat", 10, 6, corpus=corpus)
    words = [corpus.reading.tokenize_sentence(text) for text in samples.texts()]
    assert metrics.mean_length == np.mean(list(map(len, words)))
    assert metrics.distinct_2 == measure(words, corpus=corpus).distinct_2
    baseline = real_text(neural_model, count=len(corpus), max_new_tokens=99, corpus=corpus)
    expected = neural_model.evaluate(corpus.texts()).perplexity
    assert baseline.estimates["perplexity"].value == pytest.approx(expected, rel=1e-4)


def test_boundary_tokens_in_neural_text_are_ignored(neural_model):
    corpus = EXAMPLES["tiny_en"].corpus()
    metrics = run(neural_model, Strategy(), "the <s>cat</s> sat", 1, 0, corpus=corpus)[1]
    assert metrics.mean_length == 3
