"""Properties of every smoother. A new one is discovered automatically, and needs an oracle case."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.arrays import Ragged
from playground.ngram import compute_contributions, explain, good_turing
from playground.text import EXAMPLES
from tests import arbitrary
from tests.textbook import PlainModel

TOWN = EXAMPLES["town_en"].corpus()
CATS = pg.Corpus.from_text("a cat sat\na cat ran\na dog sat", "lines")
parametrize_smoothers = pytest.mark.parametrize(
    "smoother_class", pg.Smoother.get_subclasses().values()
)


def assert_explanation_matches(model, context, token, expected):
    terms = explain(model, context, token)
    assert sum(compute_contributions(terms)) == pytest.approx(expected, abs=1e-14)
    assert all(term.weight for term in terms[:-1])
    for term in terms:
        expression = term.arithmetic.replace("×", "*").replace("−", "-").replace(", 0)", ";")
        expression = expression.replace(",", "").replace(";", ", 0)")
        assert eval(expression) == pytest.approx(term.probability, rel=1e-4, abs=1e-9)


def assert_matches_oracle(model, oracle, words):
    assert list(model.vocabulary) == oracle.vocabulary
    score = model.score(words)
    for index, token in enumerate(score.tokens):
        scores = oracle.compute_scores(words[:index])
        assert model.distribution(words[:index]) == pytest.approx(scores / scores.sum(), abs=1e-14)
        assert scores.sum() == pytest.approx(1) or not model.smoother.is_normalized

        token = token if token in oracle.vocabulary else "<unk>"
        expected = dict(zip(oracle.vocabulary, scores, strict=True)).get(token, 0)
        assert score.probabilities[index] == pytest.approx(expected, abs=1e-14)
        if token in oracle.vocabulary:
            assert_explanation_matches(model, score.contexts[index], token, expected)


@parametrize_smoothers
@settings(max_examples=50)
@given(arbitrary.sentences, arbitrary.prompts, st.data())
def test_scores_distributions_and_explanations_match_the_oracle(
    smoother_class, sentences, words, data
):
    options = data.draw(
        arbitrary.build_model_options(
            arbitrary.build_smoothers(smoother_class), arbitrary.boundaries
        )
    )
    model, oracle = (
        pg.NgramModel(arbitrary.build_corpus(sentences), *options),
        PlainModel(sentences, *options),
    )
    for start in (words, [*sentences[0], *words[:1]]):
        assert_matches_oracle(model, oracle, start)


@parametrize_smoothers
@pytest.mark.parametrize("order", [1, 2, 4])
def test_rows_sum_to_one_and_explanations_match_scores(smoother_class, order):
    model = pg.NgramModel(TOWN, order, smoother_class(), open_vocabulary=True)
    sums = [model.compute_row(state).sum() for state in range(0, model.state_count, 17)]
    assert (sums == pytest.approx([1] * len(sums))) or not smoother_class.is_normalized
    score = model.score([*TOWN[2], "zebra", *TOWN[7][::2]])
    for cell in zip(score.contexts, score.tokens, score.probabilities, strict=True):
        assert_explanation_matches(model, *cell)


@parametrize_smoothers
@pytest.mark.parametrize("boundaries", ["standard", "counted", "none"])
def test_model_matches_the_oracle_with_estimated_discounts(smoother_class, boundaries):
    options = 3, smoother_class(), True, boundaries
    model, oracle = pg.NgramModel(TOWN, *options), PlainModel(list(TOWN), *options)
    assert_matches_oracle(model, oracle, [*TOWN[5][:3], "zebra", *TOWN[9][-4:], "the"])


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries, arbitrary.prompts)
def test_state_transitions_match_scored_probabilities(sentences, options, words):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    ids = model.lexicon.replace_unknown_ids(model.ids_of([*sentences[0], *words]))
    ids, state = ids[ids >= 0], model.start(ids[:0])
    probabilities = np.exp(model.log_probabilities(ids, Ragged(np.array([0, len(ids)]))))
    for index, token in enumerate(ids):
        assert state == model.find_state(ids[:index])
        if model.is_normalized:
            assert model.compute_row(state[0])[token] == pytest.approx(probabilities[index])
        state = model.advance(state, ids[index : index + 1])


@pytest.mark.parametrize(
    ("smoother", "context", "token", "expected"),
    [
        (pg.AddK(0.5), ["ran", "cat"], "sat", "(0 + 0.5) / (0 + 0.5 × 6)"),
        (pg.AddK(0.5), ["a", "cat"], "dog", "(0 + 0.5) / (2 + 0.5 × 6)"),
        (pg.AddK(0), ["ran", "cat"], "sat", "1 / 6"),
    ],
)
def test_add_k_is_one_fraction_even_after_an_unseen_context(smoother, context, token, expected):
    (term,) = explain(pg.NgramModel(CATS, 3, smoother), context, token)
    assert term.arithmetic == expected
    assert compute_contributions([term]) == [term.probability, 0]


def test_interpolation_arithmetic_is_a_weighted_sum():
    model = pg.NgramModel(CATS, 3, pg.Interpolation((1, 3, 6)))
    assert (
        explain(model, ["a", "cat"], "sat")[0].arithmetic
        == "0.6 × 1 / 2 + 0.3 × 1 / 2 + 0.1 × 2 / 12"
    )
    # The trigram's context was never seen, so the weights 1 and 3 are scaled to sum to 1.
    assert explain(model, ["ran", "cat"], "sat")[1].arithmetic == "0.75 × 1 / 2 + 0.25 × 2 / 12"


def test_katz_matches_a_manual_calculation():
    # Ten words once, three twice and one three times: A = 3 · 1 / 10, so with k = 2
    # d(1) = (2 · 3 / 10 − A) / (1 − A) = 3/7 and d(2) = (3 · 1 / 6 − A) / (1 − A) = 2/7.
    corpus = pg.Corpus.from_text("a b c d e f g h i j k k l l m m n n n")
    model = pg.NgramModel(corpus, 1, pg.Katz(2), True, "none")
    expected = [(1, 10, 0.6, 3 / 7), (2, 3, 1, 2 / 7), (3, 1, 0, None), (4, 0, None, None)]
    assert good_turing(model, 1, up_to=4) == expected
    # Good-Turing reserves n1 / N for unseen tokens.
    assert model.score("a k n new").probabilities == pytest.approx(
        np.array([3 / 7, 4 / 7, 3, 10]) / 19
    )
    assert explain(model, [], "a")[0].arithmetic == "0.428571 × 1 / 19"


def test_katz_backs_off_and_does_not_interpolate():
    model = pg.NgramModel(CATS, 2, pg.Katz(1))  # No discounts, so a row divides by C + 1.
    (term,) = explain(model, ["a"], "cat")
    assert (term.arithmetic, term.weight) == ("2 / (3 + 1)", 0)
    # The unigram gives "sat" 2/12, and 9/12 to all that never followed "a".
    assert explain(model, ["a"], "sat")[0].arithmetic == "0.25 × 0.166667 / 0.75"
