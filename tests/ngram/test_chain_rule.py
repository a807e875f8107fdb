import math

import pytest
from hypothesis import given

import playground as pg
from playground.errors import PlaygroundError
from playground.ngram import chain_rule
from playground.ngram.chain_rule import (
    ScoreTotals,
    ZeroProbabilityIndices,
    split_input_sentences,
    suggest_fix,
)
from playground.text import EXAMPLES, Reading
from playground_ui.views.score.example_sentences import build_example_sentences
from tests import arbitrary

SAM = pg.Corpus.from_text("I am Sam\nSam I am\nI do not like eggs")


def test_totals_match_a_manual_calculation():
    model = pg.NgramModel(SAM, 2, pg.Mle())
    # 2/3 · 2/3 · 1/2 · 1/2 over four tokens, and 2/3 · 2/3 · 1/2 over three.
    total = ScoreTotals.from_scores(model.score("I am Sam"), model.score("I am"))
    assert total.log_probability == pytest.approx(math.log(1 / 9 * 2 / 9))
    assert (total.token_count, total.perplexity) == (7, pytest.approx((81 / 2) ** (1 / 7)))
    assert chain_rule.convert_log_base(total.cross_entropy, 2) == pytest.approx(
        math.log2(81 / 2) / 7
    )
    # "I am Sam" and "I am" have 8 and 4 characters, and an end each.
    assert total.bits_per_character == pytest.approx(math.log2(81 / 2) / 14)


def test_known_perplexity_excludes_unknown_words():
    total = ScoreTotals.from_scores(pg.NgramModel(SAM, 1, pg.Mle()).score("I zebra"))
    assert (total.zero_probability_count, total.unknown_token_count, total.perplexity) == (
        1,
        1,
        math.inf,
    )
    assert total.known_perplexity == pytest.approx(14 / 3)


def test_unnormalized_scores_have_no_perplexity():
    assert (
        ScoreTotals.from_scores(pg.NgramModel(SAM, 2, pg.StupidBackoff()).score("I am")).perplexity
        is None
    )


def test_zero_probabilities_are_classified_by_cause():
    model = pg.NgramModel(SAM, 2, pg.Mle())
    assert ZeroProbabilityIndices.from_score(model, model.score("I Sam zebra")) == ([2], [1])


@pytest.mark.parametrize(
    ("smoother", "sentence", "expected"),
    [
        (pg.AddK(2), "zebra", (True, None)),
        (pg.Mle(), "I Sam", (False, pg.AddK())),
        (pg.Mle(), "zebra", (True, pg.AddK())),
        (pg.KneserNey(0), "I Sam", (False, pg.KneserNey())),
        (pg.StupidBackoff(), "zebra", (True, pg.AddK())),
        (pg.StupidBackoff(0), "I Sam", (False, pg.StupidBackoff())),
    ],
)
def test_suggested_fix_is_the_smallest_change(smoother, sentence, expected):
    model = pg.NgramModel(SAM, 2, smoother)
    assert suggest_fix(model, model.score(sentence)) == expected


@given(
    arbitrary.sentences, arbitrary.options_with_any_boundaries, arbitrary.prompts, arbitrary.prompts
)
def test_suggested_fix_removes_every_zero_probability(sentences, options, first, second):
    first, second = [*first, "a"], [*second, "a"]
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    fix = suggest_fix(model, model.score(first), model.score(second))
    is_open = model.open_vocabulary or fix.open_vocabulary
    smoother = fix.smoother or model.smoother
    fixed_model = model.replace_arguments(smoother=smoother, open_vocabulary=is_open)
    assert fixed_model.score(first).probabilities.all()
    assert fixed_model.score(second).probabilities.all()


def test_another_smoother_keeps_the_vocabulary():
    model = pg.NgramModel(SAM, 2, pg.AddK(1), open_vocabulary=True)
    (score,) = chain_rule.score_sentences(
        SAM, ["zebra"], **model.get_arguments() | {"smoother": pg.AddK(2)}
    )
    assert score.probabilities[0] == pytest.approx(2 / (3 + 2 * 9))


def test_a_line_ends_a_sentence_even_if_the_corpus_was_wrapped():
    reading = Reading("wrapped", lowercase=True)
    assert split_input_sentences("I am\r\nSam", reading) == ["I am", "Sam"]


@pytest.mark.parametrize(
    ("text", "unit"),
    [("a" * 100_001, "characters"), ("a " * 10_001, "tokens"), ("a\n" * 201, "sentences")],
    ids=len,
)
def test_text_above_a_size_limit_is_rejected(text, unit):
    with pytest.raises(PlaygroundError, match=unit):
        split_input_sentences(text, Reading())


@pytest.mark.parametrize("name", ["tiny_en", "tiny_ko", "town_en", "town_ko"])
def test_examples_are_seen_then_unseen_then_unknown(name):
    corpus = EXAMPLES[name].corpus()
    model = pg.NgramModel(corpus)
    seen_score, swapped_score, unknown_score = map(model.score, build_example_sentences(corpus))
    assert seen_score.tokens[:-1] in list(corpus)
    assert sorted(swapped_score.tokens) == sorted(seen_score.tokens)
    assert not swapped_score.counts.all()
    assert unknown_score.unknown.sum() == 1


@pytest.mark.parametrize(
    "tokenizer",
    [cls.name for cls in pg.text.Tokenizer.get_subclasses().values() if cls.name != "morphemes"],
)
@pytest.mark.parametrize(
    "text", ["a", "zebra quokka é §", "! ? .", "x " * 500, "<unk>", "가 나"], ids=len
)
def test_first_example_uses_only_corpus_tokens(text, tokenizer):
    corpus = pg.Corpus.from_text(text, tokenizer=tokenizer)
    first = split_input_sentences("\n".join(build_example_sentences(corpus)), corpus.reading)[0]
    assert set(corpus.reading.tokenize_sentence(first)) <= set(corpus.vocabulary)
