import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import playground as pg
from playground.experiments import sparsity
from playground.experiments.held_out import can_split, split_corpus
from playground.experiments.sparsity import (
    SparsityStudy,
    compute_coverage,
    compute_perplexities,
    compute_sizes,
    measure_copying,
    tune_smoother,
)
from playground.experiments.tuning import get_tunable_smoother_classes, minimize_loss
from playground.ngram import counts
from playground.ngram.costs import estimate_ngram_count
from playground.ngram.lexicon import VocabularyOptions
from playground.progress import listen_to_progress
from playground.text import EXAMPLES
from tests import arbitrary

TOWN_CORPUS = EXAMPLES["town_en"].corpus()


def list_ngrams(corpus, order):
    start_tokens = ["<s>"] if order > 1 else []
    padded = [[*start_tokens, *sentence, "</s>"] for sentence in corpus]
    return [tuple(s[i : i + order]) for s in padded for i in range(len(s) - order + 1)]


@pytest.fixture(scope="module")
def town_study():
    return SparsityStudy(TOWN_CORPUS)


def test_a_split_partitions_the_sentences():
    parts = split_corpus(TOWN_CORPUS, seed=1)
    assert [len(part) for part in parts] == [256, 32, 32]
    assert Counter(tuple(s) for part in parts for s in part) == Counter(map(tuple, TOWN_CORPUS))
    assert (
        list(split_corpus(TOWN_CORPUS, seed=1).test)
        == list(parts.test)
        != list(split_corpus(TOWN_CORPUS, seed=2).test)
    )


def test_a_small_corpus_needs_a_test_text_and_cannot_be_tuned():
    corpus = TOWN_CORPUS.select_sentences(range(9))
    assert not can_split(corpus)
    with pytest.raises(pg.PlaygroundError, match="too small to split"):
        SparsityStudy(corpus)
    assert SparsityStudy(corpus, TOWN_CORPUS).tuning_pair is None


def test_coverage_matches_direct_counting(town_study):
    training, _, test = split_corpus(TOWN_CORPUS)
    for row in compute_coverage(town_study).itertuples():
        training_ngrams, test_ngrams = (
            set(list_ngrams(training, row.order)),
            list_ngrams(test, row.order),
        )
        test_ngrams = [ngram for ngram in test_ngrams if ngram != ("</s>",)]
        assert row.unseen == sum(ngram not in training_ngrams for ngram in test_ngrams) / len(
            test_ngrams
        )
        assert row.seen == len(training_ngrams)
        assert row.possible == pytest.approx(len(training.vocabulary) ** row.order)


def test_unseen_fraction_is_nan_for_orders_longer_than_any_test_sentence():
    study = SparsityStudy(
        TOWN_CORPUS, pg.Corpus.from_text("zzz"), VocabularyOptions(open_vocabulary=True)
    )
    unseen = compute_coverage(study).unseen
    assert list(unseen) == pytest.approx([1, 1, 1, math.nan, math.nan, math.nan], nan_ok=True)
    assert compute_sizes(study).unknown_rate == 1


@pytest.mark.parametrize("smoother_class", pg.Smoother.get_subclasses().values())
@settings(max_examples=12)
@given(arbitrary.sentences, arbitrary.sentences, st.data())
def test_perplexities_are_those_of_evaluate(smoother_class, sentences, test_sentences, data):
    corpus, test = arbitrary.build_corpus(sentences[:9]), arbitrary.build_corpus(test_sentences)
    _, *options = data.draw(
        arbitrary.build_model_options(
            arbitrary.build_smoothers(smoother_class), arbitrary.boundaries
        )
    )
    models = [pg.NgramModel(corpus, order, *options) for order in range(1, 7)]
    table = compute_perplexities(SparsityStudy(corpus, test, models[0].options), options[0])
    for model, row in zip(models, table.itertuples(), strict=True):
        expected = [math.nan] * 2
        if smoother_class.is_normalized:
            expected = [model.evaluate(text).perplexity for text in (corpus, test)]
        assert [row.training, row.held_out] == pytest.approx(expected, rel=1e-10, nan_ok=True)


def test_unknown_rate_is_a_fraction_of_the_reported_test_tokens():
    sizes = compute_sizes(SparsityStudy(TOWN_CORPUS, pg.Corpus.from_text("zzz yyy")))
    assert (sizes.test, sizes.unknown_rate) == (2, 1)


def test_copying_is_measured_against_the_training_sentences(town_study):
    training = split_corpus(TOWN_CORPUS).training
    samples = pg.generate(pg.NgramModel(training, 4, pg.Mle()), pg.Strategy(), "", 200, 60)
    copy_count = sum(sample in training[:] for sample in samples)
    assert measure_copying(town_study, pg.Mle()).set_index("order").copy_rate[4] == copy_count / 200


def test_a_large_model_generates_the_same_sample_count_in_several_runs(town_study, monkeypatch):
    expected = measure_copying(town_study, pg.Mle())
    monkeypatch.setattr(sparsity, "_NGRAMS_PER_RUN", 2_000)
    assert len(sparsity._generate_samples(town_study, 6, pg.Mle())) == 200
    assert list(measure_copying(town_study, pg.Mle()).copy_rate) == pytest.approx(
        list(expected.copy_rate), abs=0.12
    )


@pytest.mark.parametrize("tokenizer", ["words", "characters"])
def test_the_ngram_count_estimate_is_an_upper_bound(tokenizer):
    corpus = pg.Corpus.from_text(EXAMPLES["town_en"].text(), tokenizer=tokenizer)
    assert 1 <= estimate_ngram_count(corpus, 6) / len(counts.get_counts(corpus, 6).keys) < 4


@pytest.mark.parametrize("test_corpus", [None, pg.Corpus.from_text("The bus is late.")])
def test_the_knob_is_tuned_on_one_text_and_reported_on_another(test_corpus):
    training, tuning, test = split_corpus(TOWN_CORPUS)
    curve = tune_smoother(SparsityStudy(TOWN_CORPUS, test_corpus), 3, pg.KneserNey).curve
    (best,) = curve[curve.best].itertuples()

    def compute_perplexity(corpus, text, discount):
        return pg.NgramModel(corpus, 3, pg.KneserNey(discount)).evaluate(text).perplexity

    assert (
        best.value
        == min(range(101), key=lambda d: compute_perplexity(training, tuning, d / 100)) / 100
    )
    corpora = (TOWN_CORPUS, test_corpus) if test_corpus else (training, test)
    assert best.held_out == pytest.approx(compute_perplexity(*corpora, best.value))


@pytest.mark.parametrize(
    "smoother_class", [pg.AddK, pg.JelinekMercer, pg.AbsoluteDiscounting, pg.KneserNey]
)
@given(st.floats(1e-5, 1))
def test_the_search_converges_to_the_minimum(smoother_class, optimum):
    (knob,) = smoother_class.get_knobs().values()
    best, losses_by_value = minimize_loss(knob, lambda value: (abs(value - optimum),))
    assert best == pytest.approx(optimum, abs=0.0051) if knob.step else 0.9 < best / optimum < 1.1
    assert len(losses_by_value) <= 21


def test_a_knob_without_effect_keeps_its_default():
    assert (
        minimize_loss(pg.KneserNey.get_knobs()["discount"], lambda value: (5 + 1e-15 * value,))[0]
        == 0.75
    )


@pytest.mark.parametrize("smoother_class", get_tunable_smoother_classes().values())
def test_every_smoother_with_a_knob_can_be_tuned(town_study, smoother_class):
    tuning, (training, held_out, _) = (
        tune_smoother(town_study, 3, smoother_class),
        split_corpus(TOWN_CORPUS),
    )
    tuned_result, default_result = (
        pg.NgramModel(training, 3, smoother).evaluate(held_out)
        for smoother in (tuning.smoother, smoother_class())
    )
    assert tuning.perplexities[0] == pytest.approx(tuned_result.perplexity)
    assert tuned_result.perplexity <= default_result.perplexity


def test_em_matches_a_hand_calculation():
    # P(b | a) = P(a | b) = 1 and each unigram is 1/2, so two seen pairs and an unseen one have the
    # likelihood (1/2 + w/2)² (1 − w)/2, which is highest at w = 1/3.
    corpus = pg.Corpus.from_text("a b a b")
    fitted = pg.fit_interpolation(corpus, 2, boundaries="none", held_out="a b a a zebra")
    assert fitted.weights == (0.667, 0.333)
    assert pg.fit_interpolation(corpus, 2, boundaries="none", held_out="zebra").weights == (
        0.5,
        0.5,
    )


@pytest.mark.parametrize("boundaries", ["standard", "counted", "none"])
def test_em_matches_a_general_optimiser(boundaries):
    training, held_out, _ = split_corpus(TOWN_CORPUS)

    def compute_perplexity(weights):
        model = pg.NgramModel(training, 4, pg.Interpolation(weights), boundaries=boundaries)
        return model.evaluate(held_out).perplexity

    best = minimize(lambda logs: compute_perplexity(np.exp(logs)), np.zeros(4), tol=1e-4)
    fitted = pg.fit_interpolation(TOWN_CORPUS, 4, boundaries=boundaries)
    assert compute_perplexity(fitted.weights) == pytest.approx(best.fun, rel=2e-3)


def test_a_study_counts_once_and_reports_progress(monkeypatch):
    counted_orders, fractions, count_ngrams = [], [], counts._count_ngrams
    monkeypatch.setattr(
        counts, "_count_ngrams", lambda *args: counted_orders.append(args[2]) or count_ngrams(*args)
    )
    study = SparsityStudy(TOWN_CORPUS)
    with listen_to_progress(fractions.append):
        compute_perplexities(study, pg.KneserNey())
    measure_copying(study, pg.AddK())
    tune_smoother(study, 2, pg.AddK)
    assert 0.9 < fractions[-1] <= 1
    assert counted_orders == [6]
