"""The three sentence boundary conventions, on exercises from Jurafsky and Martin's chapter 3."""

import numpy as np
import pytest

import playground as pg

SAM = pg.Corpus.from_text("I am Sam\nSam I am\nI am Sam\nI do not like green eggs and Sam", "lines")


@pytest.mark.parametrize(
    ("smoother", "boundaries", "vocabulary_size", "expected"),
    [
        (pg.AddK(1), "standard", 10, 3 / 13),
        (pg.AddK(1), "counted", 11, 3 / 14),
        (pg.Interpolation((1, 1)), "counted", 11, 1 / 2 * 2 / 3 + 1 / 2 * 4 / 25),
        (pg.AddK(1), "none", 9, 3 / 11),  # One "am" ends its sentence, so C = 2.
    ],
)
def test_bigram_probability_matches_the_textbook(smoother, boundaries, vocabulary_size, expected):
    model = pg.NgramModel(SAM, 2, smoother, False, boundaries)
    assert len(model.vocabulary) == vocabulary_size
    assert model.next_tokens("I am", 1) == {"Sam": pytest.approx(expected)}
    assert model.score("I am Sam").probabilities[2] == pytest.approx(expected)
    assert pg.explain(model, ["am"], "Sam")[0].probability == pytest.approx(expected)


def test_digit_perplexity_matches_the_textbook():
    digits = pg.Corpus.from_text("0 " * 91 + "1 2 3 4 5 6 7 8 9")
    model, text = pg.NgramModel(digits, 1, pg.Mle(), boundaries="none"), "0 0 0 0 0 3 0 0 0 0"
    assert model.evaluate(text).perplexity == pytest.approx(1.7253, abs=5e-5)
    assert (model.evaluate(text).tokens, model.score(text).tokens) == (10, text.split())


def test_without_boundaries_the_first_token_has_an_empty_context():
    score = pg.NgramModel(SAM, 3, pg.AddK(1), boundaries="none").score("I am Sam")
    assert score.contexts == [[], ["I"], ["I", "am"]]
    assert (score.counts.tolist(), score.context_counts.tolist()) == ([4, 3, 2], [17, 4, 2])
    assert score.probabilities == pytest.approx([5 / 26, 4 / 13, 3 / 11])


@pytest.mark.parametrize("order", [1, 2, 3])
def test_without_boundaries_a_sample_reaches_max_new_tokens(order):
    model = pg.NgramModel(SAM, order, pg.AddK(1), boundaries="none")
    samples = pg.generate(model, pg.Strategy(), count=2000, max_new_tokens=4)
    assert set(map(len, samples)) == {4}
    assert np.mean([sample[0] == "I" for sample in samples]) == pytest.approx(5 / 26, abs=0.03)
    assert len(pg.beam_search(model, max_new_tokens=4).best.tokens) == 4


def test_counted_start_token_is_never_scored_or_generated():
    model = pg.NgramModel(SAM, 1, pg.Mle(), boundaries="counted")
    assert model.next_tokens("", 11)["<s>"] == pg.explain(model, [], "<s>")[0].probability == 4 / 25
    assert model.score("<s> Sam </s>").tokens == ["Sam", "</s>"]
    samples = pg.generate(model, pg.Strategy(), count=2000, max_new_tokens=1)
    assert ["<s>"] not in samples
    assert np.mean([sample == ["I"] for sample in samples]) == pytest.approx(4 / 21, abs=0.03)
