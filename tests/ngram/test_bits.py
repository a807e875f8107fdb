"""Bits per character."""

import math
import sys

import pytest
from hypothesis import given

import playground as pg
from playground.ngram.spelling import SpellingModel
from tests import arbitrary


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "characters", "subwords", "jamo"])
@pytest.mark.parametrize("boundaries", ["standard", "counted", "none"])
def test_character_count_is_independent_of_the_tokenizer(tokenizer, boundaries):
    corpus = pg.Corpus.from_text("Hi, 한글 (ok).\nHi again", "lines", tokenizer)
    model = pg.NgramModel(corpus, 2, pg.AddK(), boundaries=boundaries)
    sentences = ["<s> Hi,   한글 (ok). </s>", " Hi again "]
    character_count = 12 + 8 + (0 if boundaries == "none" else 2)
    bits = -sum(model.score(text).log_probability for text in sentences) / math.log(2)
    results = [
        model.evaluate(text) for text in ("\n\n".join(sentences), sentences, corpus, list(corpus))
    ]
    for result in results:
        assert result.bits_per_character == pytest.approx(bits / character_count)
    assert sum(model.score(text).characters for text in sentences) == character_count


def test_unknown_word_bits_match_a_manual_calculation():
    corpus = pg.Corpus.from_text("a a a b b", "lines")
    # The vocabulary </s>, a, b has 6 characters, all distinct, and 3 ends: 6 + 3 + (6 + 1) = 16.
    spelling_bits = -math.log2(1 / 16 * 1 / 16 * 3 / 16)
    # Only </s> of the 6 tokens occurs once, so (1 + 1) / (6 + 2) of new tokens should be unknown.
    escape_bits = -math.log2(1 / 4) - 3 * math.log2(3 / 4)
    score = pg.NgramModel(corpus, 1, pg.Mle()).score("ab")
    assert score.bits == pytest.approx([escape_bits + spelling_bits, math.log2(6)])
    assert score.bits_per_character == pytest.approx(score.bits.sum() / 3)

    open_model = pg.NgramModel(corpus, 1, pg.AddK(1), open_vocabulary=True)
    assert open_model.score("ab").bits[0] == pytest.approx(
        math.log2(10) + open_model.lexicon.spelling_model.compute_bits(["ab"])[0]
    )


def test_spelling_probabilities_sum_to_one_over_unicode():
    spelling = SpellingModel(["a", "ab"])
    end, *token_probabilities = 2 ** -spelling.compute_bits(["", "a", "b", "😀"])
    a, b, other = (p / end for p in token_probabilities)
    assert end + a + b + other * (sys.maxunicode + 1) == pytest.approx(1)


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries)
def test_unknown_words_cost_a_finite_amount_that_grows_with_their_length(sentences, options):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    short, long = (model.score(word).bits[0] for word in ("qq", "qqq"))
    assert 0 < short < long < math.inf


def test_unnormalized_scores_have_no_bits_per_character():
    model = pg.NgramModel(pg.Corpus.from_text("a"), 2, pg.StupidBackoff())
    assert model.score("a").bits_per_character is None
