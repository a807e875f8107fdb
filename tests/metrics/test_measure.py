import gc
import math
import weakref
from collections import Counter
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

import playground
from playground import (
    AddK,
    Beam,
    Corpus,
    Greedy,
    Mle,
    NgramModel,
    NoRepeatNgram,
    PlaygroundError,
    Strategy,
    StupidBackoff,
    Temperature,
    TopP,
    Xtc,
    generate,
)
from playground.catalogue import format_message
from playground.experiments.runs import run, samples_of
from playground.metrics.definitions import CLASSIC_METRICS, METRICS
from playground.metrics.measure import measure
from tests.reference_table import compute_reference_cases

TEXT = "a b c\na b d\nb c\nc a b c a"


def build_model(text=TEXT, **options):
    return NgramModel(Corpus.from_text(text, "lines", "whitespace"), **options)


def build_token_lists(tokens, min_length=0, min_count=1):
    sentence = st.lists(st.sampled_from(tokens), min_size=min_length, max_size=9)
    return st.lists(sentence, min_size=min_count, max_size=7)


def list_ngrams(tokens, n):
    return [tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)]


def compute_reference_metrics(samples, corpus):
    """Compute the metrics directly from their definitions, one token at a time."""
    pairs = {pair for sentence in corpus for pair in pairwise(sentence)}
    corpus_spans = {
        span
        for sentence in corpus
        for n in range(len(sentence) + 1)
        for span in list_ngrams(sentence, n)
    }
    sample_metrics = {
        "repetition": lambda s: 1 - len(set(s)) / len(s) if s else 0,
        "naturalness": lambda s: pairs >= set(pairwise(s)),
        "copy_rate": lambda s: s in corpus,
        "longest_copy": lambda s: max(
            n for n in range(len(s) + 1) if corpus_spans & set(list_ngrams(s, n))
        ),
        "mean_length": len,
    }
    expected = {
        name: np.mean(list(map(function, samples))) for name, function in sample_metrics.items()
    }
    for n in (1, 2, 3):
        ngrams = [span for sample in samples for span in list_ngrams(sample, n)]
        expected[f"distinct_{n}"] = len(set(ngrams)) / len(ngrams) if ngrams else 0
    frequencies = sorted(Counter(chain(*samples)).values(), reverse=True)
    if len(frequencies) > 1:
        ranks = np.arange(len(frequencies)) + 1
        expected["zipf_slope"] = np.polyfit(np.log(ranks), np.log(frequencies), 1)[0]
    return expected


def get_values(metrics, names):
    return {name: getattr(metrics, name) for name in names}


@pytest.fixture(scope="module")
def office_model(read_corpus_text):
    return NgramModel(Corpus.from_text(read_corpus_text("office_ko.txt")), 2, AddK(0.01))


def build_strategy(case):
    return Strategy(getattr(playground, case["sampler"])(case["value"]))


def generate_tutorial_sample(model, strategy, rng):
    tokens = model.corpus[0][:1]
    for _ in range(11):
        vector = strategy.apply(model.distribution(tokens))
        if (token := model.vocabulary[rng.choice(len(vector), p=vector)]) == "</s>":
            break
        tokens.append(token)
    return tokens


@pytest.mark.parametrize("row", range(6))
def test_metrics_match_the_reference_table_exactly(reference_cases, office_model, row):
    case, rng = reference_cases[row], np.random.default_rng(0)
    samples = [
        generate_tutorial_sample(office_model, build_strategy(case), rng) for _ in range(200)
    ]
    assert " ".join(samples[0]) == case["first_sample"]
    actual = get_values(measure(samples, office_model), CLASSIC_METRICS)
    assert {name: round(value, 6) for name, value in actual.items()} == case["sampled"]


@pytest.mark.parametrize("method", [Strategy(Greedy()), Beam(3)])
def test_greedy_and_beam_match_the_reference_table(outside, office_model, method):
    samples, metrics = run(office_model, method, "오늘")
    expected_text = outside.read_cases("office_table.json")[0]["first_sample"]
    assert samples.texts() == [expected_text] * 200
    # One corpus sentence of six words, 200 times: 5 of 1,000 pairs differ.
    assert [metrics.estimate(name) for name in CLASSIC_METRICS] == [
        (v, v, v) for v in (0.005, 0, 1, 1)
    ]


@pytest.mark.parametrize("row", range(6))
def test_generate_agrees_with_the_reference_table(reference_cases, office_model, row):
    case = reference_cases[row]
    samples = generate(
        office_model, build_strategy(case), office_model.corpus[0][0], count=200 * 100
    )
    runs = [
        measure(samples[start : start + 200], office_model) for start in range(0, len(samples), 200)
    ]
    for name, published in case["sampled"].items():
        actual_values = np.array([metrics.get_value(name) for metrics in runs])
        assert abs(published - actual_values.mean()) <= 3 * actual_values.std() + 1e-3, name
    for name in ("naturalness", "copy_rate"):
        proportion = case["exact"][name]
        error = math.sqrt(proportion * (1 - proportion) / len(samples))
        assert measure(samples, office_model).get_value(name) == pytest.approx(
            proportion, abs=4 * error + 1e-9
        )


@given(
    build_token_lists(["a", "b", "c", "d", "<unk>"], min_length=1),
    build_token_lists(["a", "b", "c", "x", "y", "<unk>"]),
    st.integers(1, 3),
    st.booleans(),
    st.integers(1, 3),
)
def test_metrics_of_token_lists_match_the_definitions(
    corpus, other_samples, order, open_vocabulary, min_count
):
    model = NgramModel(
        Corpus.from_sentences(corpus), order, AddK(), open_vocabulary, min_count=min_count
    )
    samples = [*other_samples, corpus[0], corpus[-1][1:]]
    expected = compute_reference_metrics(samples, corpus)
    assert get_values(measure(samples, model), expected) == pytest.approx(expected, abs=1e-9)


@given(
    build_token_lists("abcde", min_length=1),
    st.lists(st.sampled_from(["a", "e", "x", "y", "<unk>"]), max_size=4),
    st.integers(1, 3),
    st.booleans(),
    st.integers(1, 3),
)
def test_metrics_of_generated_samples_match_the_definitions(
    corpus, prompt, order, open_vocabulary, min_count
):
    model = NgramModel(
        Corpus.from_sentences(corpus), order, AddK(), open_vocabulary, min_count=min_count
    )
    samples = generate(model, Strategy(), prompt, count=12, max_new_tokens=6)
    expected = compute_reference_metrics(list(samples), corpus)
    metrics = measure(samples, model)
    assert get_values(metrics, expected) == pytest.approx(expected, abs=1e-9)
    for name, metric in METRICS.items():
        if estimate := metrics.estimate(name):
            low, high = metric.bounds
            assert low <= estimate.low <= estimate.value <= estimate.high <= high, name


@given(build_token_lists("abx", min_count=2))
def test_self_bleu_equals_nltk(samples):
    method = SmoothingFunction().method1
    scores = [
        sentence_bleu(samples[:i] + samples[i + 1 :], sample, smoothing_function=method)
        for i, sample in enumerate(samples)
    ]
    assert measure(samples, build_model()).self_bleu == pytest.approx(np.mean(scores), abs=1e-12)


@pytest.mark.parametrize("vocabulary_size", [2, 254, 255, 300])
def test_longest_copy_handles_long_spans(vocabulary_size):
    rng = np.random.default_rng(vocabulary_size)
    corpus = [list(map(str, rng.integers(vocabulary_size, size=size))) for size in (70, 45, 20)]
    corpus += [[str(token_id)] for token_id in range(vocabulary_size)] + [["0"] * 40]
    samples = [
        corpus[0][5:60],
        corpus[1] + corpus[2],
        ["0"] * 90,
        [*corpus[0][:30], "?", *corpus[1]],
    ]
    model = NgramModel(Corpus.from_sentences(corpus))
    for sample in samples:
        assert (
            measure([sample], model).longest_copy
            == compute_reference_metrics([sample], corpus)["longest_copy"]
        )


def test_perplexity_of_token_lists_is_that_of_evaluate():
    model, samples = build_model(order=3), [["a", "b", "x", "c"], ["d"], ["c", "a", "a"]]
    assert measure(samples, model).perplexity == pytest.approx(model.evaluate(samples).perplexity)


def test_perplexity_of_a_run_covers_only_generated_tokens():
    # No sentence starts with d or ends after "d a b", but neither event was sampled.
    model = build_model(smoother=Mle())
    samples, metrics = run(model, Strategy(Greedy()), "d a", max_new_tokens=2)
    assert samples[0] == ["d", "a", "b", "c"]
    assert metrics.perplexity == pytest.approx((3 / 4 * 3 / 4) ** -0.5)
    assert metrics.cut_off_share == 1
    ended_metrics = run(model, Strategy(Greedy()), "d a", max_new_tokens=3)[1]
    assert ended_metrics.perplexity == pytest.approx((3 / 4 * 3 / 4 * 2 / 4) ** (-1 / 3))
    assert ended_metrics.cut_off_share == 0


def test_undefined_values_are_none_and_have_a_reason():
    metrics = measure([["a"]], build_model(smoother=StupidBackoff()))
    undefined = [name for name in METRICS if metrics.get_value(name) is None]
    assert undefined == [
        *("likeness", "familiarity", "self_bleu", "perplexity"),
        *("judge_surprise", "cut_off_share", "zipf_slope"),
    ]
    assert all(format_message(f"metrics.{name}.undefined") for name in undefined)
    assert metrics.distinct_2 == 0
    assert metrics.estimate("mean_length") == (1, 0, math.inf)


def test_an_impossible_sample_has_infinite_perplexity_and_no_estimate():
    metrics = measure([["d", "d"], ["b", "c"]], build_model(smoother=Mle()))
    assert (metrics.perplexity, metrics.estimate("perplexity")) == (math.inf, None)


@pytest.mark.parametrize("samples", [[], "a b", ["a b"], [[1]], 3])
def test_invalid_samples_raise_an_error(samples):
    with pytest.raises(PlaygroundError):
        measure(samples, build_model())


def test_an_unknown_metric_raises_an_error():
    with pytest.raises(PlaygroundError, match="distinct_2"):
        measure([["a"]], build_model()).get_value("bleu")


def test_samples_of_another_model_are_measured_by_their_tokens():
    samples = generate(build_model("z a b\nz b c"), Strategy(), count=20)
    expected = compute_reference_metrics(list(samples), list(build_model().corpus))
    assert get_values(measure(samples, build_model()), expected) == pytest.approx(expected)


@pytest.mark.parametrize("max_new_tokens", [0, 2, 9])
def test_a_beam_repeats_its_best_sentence(max_new_tokens):
    best = Beam(2).run_search(build_model(), "x a", max_new_tokens).best
    samples = samples_of(build_model(), Beam(2), "x a", 3, max_new_tokens)
    assert (list(samples), samples.endings) == ([best.tokens] * 3, [best.ending] * 3)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        (Strategy(Temperature(0)), True),
        (Strategy(TopP(0.1)), True),
        (Strategy(NoRepeatNgram(1), Greedy()), True),
        (Strategy(Temperature(0.05)), False),
        (Strategy(Xtc(0.1, 0.001), Greedy()), False),
    ],
)
def test_a_run_is_deterministic_only_if_every_step_has_one_candidate(strategy, expected):
    samples, metrics = run(build_model("a b c\na b c\na d"), strategy, "a", count=3)
    assert len(set(samples.texts())) == 1
    assert metrics.is_deterministic == expected


def test_indexes_are_freed_with_their_corpus():
    model = build_model()
    initial_bytes = model.corpus.nbytes
    assert get_values(measure([["b", "c"]], model), METRICS)["longest_copy"] == 2
    assert model.corpus.nbytes > initial_bytes
    corpus = weakref.ref(model.corpus)
    del model
    gc.collect()
    assert corpus() is None


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_is_explained_in_both_languages(name):
    for suffix in ("counts", "about", "caveat"):
        assert format_message(f"metrics.{name}.{suffix}", "en") != format_message(
            f"metrics.{name}.{suffix}", "ko"
        )


def test_the_oracle_reproduces_the_published_table(outside):
    computed_cases = compute_reference_cases(outside.read_text("office_ko.txt"), "오늘")
    for computed, published in zip(
        computed_cases, outside.read_cases("office_table.json"), strict=True
    ):
        exact = {name: published["exact"][name] for name in computed["exact"]}
        assert computed == published | {"exact": pytest.approx(exact, abs=1e-7)}
