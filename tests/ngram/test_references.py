"""Comparisons with reference values from other programs on real corpora."""

import numpy as np
import pytest

import playground as pg


def build_whitespace_corpus(text):
    return pg.Corpus.from_text(text, "lines", "whitespace")


@pytest.fixture(scope="module")
def brown(outside):
    return outside.read_text("brown.tokens.txt.gz")


@pytest.mark.parametrize("file_name", ["alice_smoothers.json", "alice_katz_interpolation.json"])
def test_all_smoothers_match_the_reference_on_alice(outside, file_name):
    corpus = build_whitespace_corpus(outside.read_text("alice.tokens.txt"))
    for case in outside.read_cases(file_name):
        smoother = pg.Smoother.get_subclasses()[case["smoother"]](**case["knobs"])
        model = pg.NgramModel(corpus, case["order"], smoother, case["open_vocabulary"])
        actual = model.score(case["sentence"]).probabilities
        assert actual == pytest.approx(case["probabilities"], rel=1e-9, abs=0), case


def test_held_out_perplexity_equals_kenlm(outside, brown):
    lines = brown.splitlines()
    corpus = build_whitespace_corpus("\n".join(line for i, line in enumerate(lines) if i % 10 != 9))
    for case in reversed(outside.read_cases("brown_kenlm.json")):
        model = pg.NgramModel(corpus, case.pop("order"), pg.ModifiedKneserNey(), True)
        evaluation = model.evaluate("\n".join(lines[9::10]))
        assert {name: getattr(evaluation, name) for name in case} == pytest.approx(case, rel=1e-5)


def test_brown_bigrams_match_the_reference(brown):
    corpus = build_whitespace_corpus(brown)
    model = pg.NgramModel(corpus, 2, pg.StupidBackoff(1))
    assert (len(corpus), corpus.token_count, len(model.vocabulary)) == (57_340, 1_161_192, 49_816)
    assert len(model.counts.get_level(2).counts) == 434_952
    expected = [0.0197593, 0.0129769, 0.00722022, 9.02726e-06, 0.0470566]
    assert model.score("a little boy smiles").probabilities == pytest.approx(expected, rel=5e-6)


@pytest.mark.parametrize(("smoother", "loss"), [(pg.Mle(), 2.454014), (pg.AddK(1), 2.454577)])
def test_character_bigram_loss_on_names_matches_the_reference(outside, smoother, loss):
    text = outside.read_text("names.txt")
    result = pg.NgramModel(pg.Corpus.from_text(text, "lines", "characters"), 2, smoother).evaluate(
        text
    )
    assert (np.log(result.perplexity), result.tokens) == (pytest.approx(loss, abs=5e-7), 228_146)
