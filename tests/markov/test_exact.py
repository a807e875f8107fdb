import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.markov.exact import exact_metrics, find_exact_unavailable_reason
from playground.markov.tabulation import build_model_transitions, build_strategy_transitions
from playground.text import EXAMPLES
from tests import arbitrary
from tests.dense_model import HistoryModel

history_independent_strategies = st.lists(
    arbitrary.stages.filter(lambda stage: pg.Strategy(stage).is_history_independent), max_size=3
).map(lambda stages: pg.Strategy(*stages))
models = st.builds(
    lambda sentences, order, *options: pg.NgramModel(
        arbitrary.build_corpus(sentences), order, *options
    ),
    arbitrary.sentences,
    arbitrary.sample_from(2, 2, 1),
    arbitrary.smoothers,
    st.booleans(),
    arbitrary.boundaries,
    arbitrary.sample_from(1, 1, 2, 3),
)


def compute_sampling_distribution(model, strategy, vector):
    """Return the distribution that a decoder samples from; without candidates, all on `</s>`."""
    vector[[token in ("<s>", "<unk>") for token in model.vocabulary]] = 0
    return strategy.apply(vector) if vector.any() else 1.0 * (np.array(model.vocabulary) == "</s>")


def enumerate_metrics(model, strategy, prompt, max_new_tokens):
    """Compute the metrics by enumerating every possible sample."""
    outcomes, active_samples = defaultdict(float), {tuple(prompt): 1.0}
    for _ in range(max_new_tokens):
        extended_samples = {}
        for sample, probability in active_samples.items():
            vector = compute_sampling_distribution(
                model, strategy, model.distribution(list(sample))
            )
            if not vector.any():  # No candidate, in a model without `</s>`.
                outcomes[sample] = probability
            for token, p in zip(model.vocabulary, vector, strict=True):
                if p:
                    target, key = (
                        (outcomes, sample)
                        if token == "</s>"
                        else (extended_samples, (*sample, token))
                    )
                    target[key] = probability * p
        active_samples = extended_samples
    outcomes |= active_samples
    sentences = set(map(tuple, model.corpus))
    pairs = {pair for sentence in sentences for pair in pairwise(sentence)}
    length = sum(p * len(sample) for sample, p in outcomes.items())
    return {
        "naturalness": sum(p for sample, p in outcomes.items() if set(pairwise(sample)) <= pairs),
        "copy_rate": sum(p for sample, p in outcomes.items() if sample in sentences),
        "new_tokens": length - len(prompt),
        "entropy": -sum(p * math.log(p) for p in outcomes.values() if p),
        "length": length,
        "cut_off": sum(active_samples.values()),
    }


@pytest.fixture(scope="module")
def office_model(read_corpus_text):
    return pg.NgramModel(pg.Corpus.from_text(read_corpus_text("office_ko.txt")), 2, pg.AddK(0.01))


@pytest.fixture(scope="module")
def town_corpus():
    return pg.Corpus.from_text("\n".join(EXAMPLES["town_en"].text().splitlines()[:100]))


def test_exact_metrics_match_the_reference_table(office_model, reference_cases):
    for case in reference_cases:
        strategy = pg.Strategy(getattr(pg, case["sampler"])(case["value"]))
        result = exact_metrics(
            office_model, strategy, prompt=office_model.corpus[0][0], max_new_tokens=11
        )
        for name, value in case["exact"].items():
            assert getattr(result, name) == pytest.approx(value, abs=1e-7)


@settings(max_examples=150)
@given(models, history_independent_strategies, st.data(), st.integers(0, 3))
def test_exact_metrics_match_exhaustive_enumeration(model, strategy, data, max_new_tokens):
    prefixes = [sentence[:n] for sentence in model.corpus for n in range(len(sentence) + 1)]
    prompt = data.draw(st.sampled_from(prefixes) | arbitrary.prompts)
    result = exact_metrics(model, strategy, prompt, max_new_tokens)
    assert asdict(result) == pytest.approx(
        enumerate_metrics(model, strategy, prompt, max_new_tokens), abs=1e-10
    )


@pytest.mark.parametrize(
    ("order", "min_count", "sentence_index"), [(2, 1, 0), (2, 2, 2), (1, 1, None)]
)
def test_a_large_run_converges_to_the_exact_metrics(office_model, order, min_count, sentence_index):
    prompt = "" if sentence_index is None else office_model.corpus[sentence_index][0]
    model = pg.NgramModel(office_model.corpus, order, pg.KneserNey(), min_count=min_count)
    strategy = pg.Strategy(pg.Xtc(0.1, 0.5), pg.Temperature(0.7), pg.TopP(0.95))
    exact = exact_metrics(model, strategy, prompt, 6)
    sampled = pg.measure(pg.generate(model, strategy, prompt, 40_000, 6), model)
    proportions = sampled.naturalness, sampled.copy_rate, sampled.cut_off_share
    four_standard_errors = 0.01
    expected = exact.naturalness, exact.copy_rate, exact.cut_off
    assert proportions == pytest.approx(expected, abs=four_standard_errors)
    assert sampled.mean_length == pytest.approx(exact.length, abs=6 * four_standard_errors)


def test_a_truncated_sample_can_be_a_copy():
    model = pg.NgramModel(arbitrary.build_corpus([["a", "b"], ["a", "b", "c"]]), 2, pg.Mle())
    result = exact_metrics(model, pg.Strategy(), "", 2)
    assert (result.copy_rate, result.cut_off, result.entropy) == (1, 1, 0)


def test_a_state_without_candidates_ends_the_sample():
    corpus = arbitrary.build_corpus([["a", "x"], ["a", "y"]])  # Only <unk> follows a.
    result = exact_metrics(
        pg.NgramModel(corpus, 2, pg.Mle(), min_count=2), pg.Strategy(), "", 10**9
    )
    assert (result.new_tokens, result.naturalness, result.copy_rate, result.cut_off) == (1, 1, 0, 0)


@dataclass(frozen=True)
class NonlinearStage:
    """A stage that is nonlinear in the logits. It is no `Stage` subclass, so is not registered."""

    def __call__(self, candidates, context):
        return replace(candidates, logits=-(candidates.logits**2))


def build_nonlinear_strategy():
    strategy = pg.Strategy()
    object.__setattr__(strategy, "stages", (NonlinearStage(),))
    return strategy


EDGE_CASE_STRATEGIES = [
    build_nonlinear_strategy(),
    pg.Strategy(pg.Typical(0.3), pg.Temperature(0.001)),
    pg.Strategy(pg.Temperature(1e-300)),
    pg.Strategy(pg.Xtc(0.01, 0.3), pg.Temperature(3), pg.Xtc(0.002, 0.6), pg.TopP(0.7)),
    *(pg.Strategy(stage_class()) for stage_class in pg.Stage.get_subclasses().values()),
]


@pytest.mark.parametrize(
    "strategy", [s for s in EDGE_CASE_STRATEGIES if s.is_history_independent], ids=repr
)
@pytest.mark.parametrize(
    ("smoother", "boundaries"),
    [(pg.KneserNey(), "standard"), (pg.StupidBackoff(1), "counted"), (pg.KneserNey(), "none")],
    ids=repr,
)
def test_the_operator_is_the_dense_matrix(town_corpus, smoother, boundaries, strategy):
    model = pg.NgramModel(town_corpus, 2, smoother, boundaries=boundaries, min_count=2)
    dense = np.array(
        [
            compute_sampling_distribution(model, strategy, model.compute_row(s))
            for s in range(model.state_count)
        ]
    )
    transitions, entropies = build_strategy_transitions(model, strategy)
    assert_matches_dense(transitions, dense)
    np.testing.assert_allclose(entropies, -(dense * np.log(dense + 1e-300)).sum(1), atol=1e-10)


@given(models)
def test_model_transitions_keep_the_unknown_token(model):
    dense = np.array([model.compute_row(state) for state in range(model.state_count)])
    assert_matches_dense(build_model_transitions(model), dense / dense.sum(axis=1, keepdims=True))


def assert_matches_dense(transitions, dense):
    rows = [transitions.compute_row(state) for state in range(len(dense))]
    np.testing.assert_allclose(rows, dense, rtol=1e-9, atol=1e-290)
    mass = np.random.default_rng(0).normal(size=len(dense))
    np.testing.assert_allclose(transitions.propagate_mass(mass), mass @ dense, atol=1e-10)


def test_unsupported_inputs_report_their_reason(town_corpus):
    strategy, bigram, trigram = (
        pg.Strategy(),
        pg.NgramModel(town_corpus),
        pg.NgramModel(town_corpus, 3),
    )
    assert find_exact_unavailable_reason(HistoryModel(), [strategy], 11) == "exact.model"
    assert find_exact_unavailable_reason(bigram, [strategy] * 60, 11) is None
    assert find_exact_unavailable_reason(trigram, [strategy], 11) == "exact.order"
    assert (
        find_exact_unavailable_reason(bigram, [strategy, pg.Strategy(pg.Mirostat())], 11)
        == "exact.history"
    )
    assert find_exact_unavailable_reason(bigram, [pg.Beam()], 11) == "exact.beam"
    assert (
        find_exact_unavailable_reason(bigram, [pg.Strategy(*[pg.Xtc()] * 12)], 11) == "exact.costly"
    )
    with pytest.raises(pg.PlaygroundError, match="order 1 or 2"):
        exact_metrics(trigram, strategy)
    with pytest.raises(pg.PlaygroundError, match="history"):
        exact_metrics(bigram, pg.Strategy(pg.NoRepeatNgram()))
