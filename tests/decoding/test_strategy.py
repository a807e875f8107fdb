import itertools
import math
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from tests import arbitrary
from tests.dense_model import HistoryModel
from tests.textbook import get_initial_state, run_chain


def list_survivors(probabilities, *stages, history=()):
    return np.flatnonzero(pg.Strategy(*stages).apply(probabilities, history)).tolist()


def test_apply_matches_recorded_transformers_outputs(outside):
    for case in outside.read_cases("samplers.json"):
        strategy = pg.Strategy(
            *(pg.Stage.get_subclasses()[name](knob) for name, knob in case["chain"])
        )
        actual = strategy.apply(case["input"], case["history"])
        assert actual == pytest.approx(case["output"], abs=1e-7), case["chain"]


@pytest.mark.parametrize(
    ("probabilities", "stages", "expected_ids"),
    [
        ([0.3, 0.1, 0.1, 0.5], [pg.TopP(0.8)], [0, 3]),
        ([0.4, 0.3, 0.2, 0.1], [pg.TopP(0.8)], [0, 1, 2]),
        ([0.7, 0.2, 0.1], [pg.TopP(0.9)], [0, 1]),
        ([0.4, 0.3, 0.2, 0.1], [pg.TopP(1e-8)], [0]),
        ([0.4, 0.3, 0.2, 0.1], [pg.TopP(0)], [0]),
        ([1, 1e-30, 0], [pg.TopP(1)], [0, 1]),
        ([0.4, 0.4, 0.2], [pg.TopK(1)], [0]),
        ([0.4, 0.4, 0.2], [pg.Greedy()], [0]),
        ([0.4, 0.4, 0.2], [pg.Temperature(0)], [0]),
        ([0.4, 0.4, 0.2], [pg.Temperature(1e-6)], [0, 1]),
        ([0.4, 0.4, 0.2], [pg.TopK(1, keep_ties=True)], [0, 1]),
        ([0.4, 0.4, 0.2], [pg.TopK(10**30)], [0, 1, 2]),
        ([0.3, 0.1 + 0.2, 0.1], [pg.Greedy()], [0]),  # They differ by rounding alone.
        ([0.25] * 4, [pg.Typical(0.6)], [0, 1, 2, 3]),
        ([0.4, 0.2, 0.2, 0.1, 0.1], [pg.Typical(0.3)], [1, 2]),  # H = 1.47, and −ln 0.2 = 1.61.
        ([0.5, 0.3, 0.2, 0, 0], [pg.TopNSigma(1.5)], [0, 1]),  # σ = 0.375 over the first three.
        ([0.5, 0.3, 0.15, 0.05], [pg.Temperature(2), pg.MinP(0.2)], [0, 1, 2, 3]),
        ([0.5, 0.3, 0.15, 0.05], [pg.MinP(0.2), pg.Temperature(2)], [0, 1, 2]),
        ([0.3, 0.3, 0.3, 0.1], [pg.Xtc(0.3, 1)], [2, 3]),
        ([0.5, 0.25, 0.125, 0.125], [pg.Mirostat(1)], [0, 1]),  # At most 2 bits.
    ],
)
def test_stages_keep_the_expected_tokens(probabilities, stages, expected_ids):
    assert list_survivors(probabilities, *stages) == expected_ids


def test_apply_mixes_the_final_distributions_of_both_xtc_branches():
    # If XTC is active it leaves (0, .6, .4) and Greedy keeps token 1; otherwise token 0.
    actual = pg.Strategy(pg.Xtc(0.3, 0.25), pg.Greedy()).apply([0.5, 0.3, 0.2])
    assert actual == pytest.approx([0.75, 0.25, 0])


def test_dry_matches_a_worked_example():
    # 0 1 2 came before 3, so 3 would extend a repeat of length 3: 0.8 × 2 ^ (3 − 2) = 1.6.
    actual = pg.Strategy(pg.Dry(0.8, 2, 2)).apply([0.25] * 4, [0, 1, 2, 3, 0, 1, 2])
    assert actual == pytest.approx(np.array([1, 1, 1, math.exp(-1.6)]) / (3 + math.exp(-1.6)))


def compute_penalties(stage, history):
    """Return the decrease in ln p of each penalized token, relative to the unpenalized last one."""
    vocabulary = ["a", "b", "c", "d", ":", "a:", "x"]
    model = HistoryModel(len(vocabulary))
    model.vocabulary = vocabulary
    probabilities = pg.Strategy(stage).apply(
        [1] * len(vocabulary), model.ids_of(history.split()), model
    )
    return {
        token: round(math.log(probabilities[-1] / p), 6)
        for token, p in zip(vocabulary, probabilities, strict=True)
        if p < probabilities[-1]
    }


@pytest.mark.parametrize(
    ("options", "history", "expected_penalties"),
    [
        ({}, "a b c d a b c", {"d": 4}),  # 2 ^ (3 − 1)
        ({"window": 6}, "a b c d a b c", {"d": 2}),  # The first a is outside the window.
        ({"window": 4}, "a b c d a b c", {}),
        ({}, "a : c d a : c", {"d": 4}),
        ({"breakers": [":"]}, "a : c d a : c", {"d": 1}),  # Only c is after the breaker.
        ({"breakers": [":"]}, "b a: c d b a: c", {"d": 1}),  # A token may contain the breaker.
        ({"breakers": [":"]}, "a b : a b", {}),  # The breaker itself is not penalized.
        ({"breakers": ["ab"]}, "a b c d a b c", {"d": 1}),  # A breaker may span tokens.
        ({"breakers": ["ad", ""]}, "a b c d a b c", {"d": 4}),
    ],
)
def test_dry_respects_its_window_and_breakers(options, history, expected_penalties):
    assert compute_penalties(pg.Dry(1, 2, 1, **options), history) == expected_penalties


def test_a_window_excludes_older_tokens():
    assert compute_penalties(pg.FrequencyPenalty(1, window=3), "a b b c b") == {"b": 2, "c": 1}


def test_a_repetition_penalty_divides_a_positive_logit_and_multiplies_a_negative_one():
    actual = pg.Strategy(pg.RepetitionPenalty(2)).apply_logits([4, -1, 0.5, -math.inf], [0, 1, 3])
    weights = np.exp([2, -2, 0.5, -math.inf])
    assert actual == pytest.approx(weights / weights.sum())


def test_raw_logits_are_not_renormalised_between_stages():
    # (4, 2, −2, −8) → (2, 1, −1) → (2 − 1.5, 1, −1) → (0.25, 1, −1)
    stages = pg.Temperature(2), pg.TopK(3), pg.PresencePenalty(1.5), pg.RepetitionPenalty(2)
    weights = np.exp([0.25, 1, -1, -math.inf])
    assert pg.Strategy(*stages).apply_logits([4, 2, -2, -8], [0]) == pytest.approx(
        weights / weights.sum()
    )


@pytest.mark.filterwarnings("error")
def test_apply_warns_for_logits_but_not_for_counts():
    assert list_survivors([3, 2, 0]) == [0, 1]
    assert pg.Strategy().apply_logits([1e308, -1e308]).tolist() == [1, 0]
    with pytest.warns(UserWarning, match="apply_logits"):
        pg.Strategy().apply([2.0, 1.0, 0.1])


def test_an_unknown_word_matches_nothing():
    assert list_survivors([0.5, 0.5], pg.NoRepeatNgram(2), history=[-1, 0, -1]) == [0, 1]
    assert list_survivors([0.5, 0.5], pg.NoRepeatNgram(1), history=[-1, 0, -1]) == [1]


def test_banning_every_token_gives_zeros():
    assert list_survivors([0.5, 0.5], pg.NoRepeatNgram(1), pg.TopP(0.5), history=[0, 1]) == []


def test_survivors_returns_one_row_per_stage():
    actual = pg.Strategy(pg.TopK(2), pg.Greedy()).survivors([0.2, 0.6, 0.2])
    assert actual == pytest.approx(np.array([[0.25, 0.75, 0], [0, 1, 0]]))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pg.Strategy().apply([]), "probabilities"),
        (lambda: pg.Strategy().apply([0.5, -0.1]), "negative.*apply_logits"),
        (lambda: pg.Strategy().apply_logits([0, math.inf]), "finite"),
        (lambda: pg.Strategy().apply_logits([0, math.nan]), "finite"),
        (lambda: pg.Strategy().apply_logits([-math.inf]), "one must remain"),
        (lambda: pg.Strategy().apply_logits([]), "one row"),
        (lambda: pg.Strategy().apply([1], model=HistoryModel()), "gave this vector"),
        (lambda: pg.Strategy().apply([0.5, math.nan]), "finite"),
        (lambda: pg.Strategy().apply([[1]]), "one row"),
        (lambda: pg.Strategy().apply([1], [1]), "from 0 to 0"),
        (lambda: pg.Strategy().apply([1], ["a"]), "indices"),
        (lambda: pg.Strategy(pg.Mirostat(), pg.Greedy()), "last stage"),
        (lambda: pg.Strategy(pg.Greedy), "TopP"),
        (lambda: pg.TopK(0), "at least 1"),
        (lambda: pg.TopP("0.9"), "from 0 to 1"),
        (lambda: pg.RepetitionPenalty(0), "above 0"),
    ],
)
def test_bad_arguments_name_the_cause(call, cause):
    with pytest.raises(pg.PlaygroundError, match=cause):
        call()


@pytest.mark.parametrize("stage_class", pg.Stage.get_subclasses().values())
def test_extreme_knob_values_give_a_distribution(stage_class):
    max_float = sys.float_info.max
    extremes = [
        [False, True]
        if isinstance(knob.default, bool)
        else np.clip(knob.valid_range, -max_float, max_float)
        for knob in stage_class.get_knobs().values()
        if knob.is_scalar
    ]
    for values, temperature in itertools.product(
        itertools.product(*extremes), (1e-320, 1, max_float)
    ):
        strategy = pg.Strategy(pg.Temperature(temperature), stage_class(*values))
        assert strategy.apply([0.5, 0.3, 0.1, 0.1], [0, 1, 0, 1, 0]).sum() == pytest.approx(1)


@settings(max_examples=400)
@given(
    arbitrary.strategies,
    st.lists(st.integers(0, 8), min_size=6, max_size=14).filter(any),
    st.lists(st.integers(-1, 5), max_size=10),
)
def test_apply_equals_the_dense_reference_implementation(strategy, weights, history):
    vector = np.array(weights) / sum(weights)
    input_vector, input_history = vector.copy(), list(history)
    chances = [stage.chance for stage in strategy.stages if isinstance(stage, pg.Xtc)]
    state = get_initial_state(strategy.stages)
    expected = np.zeros(len(vector))
    for active in itertools.product([True, False], repeat=len(chances)):
        branch_probability = math.prod(np.where(active, chances, 1 - np.array(chances)))
        expected += branch_probability * run_chain(strategy.stages, vector, history, active, state)
    actual = strategy.apply(input_vector, input_history)
    assert actual == pytest.approx(expected / (expected.sum() or 1), abs=1e-11)
    assert (input_vector.tolist(), input_history) == (vector.tolist(), history)
