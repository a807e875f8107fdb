from itertools import pairwise

import numpy as np
import pytest

import playground as pg
from playground.ngram import suggest_length, suggest_order, suggest_prompt, suggest_smoother
from playground.ngram.suggest import extend_prompt
from playground.text import EXAMPLES


def assert_seen_pairs_and_low_perplexity(corpus):
    model, pairs = (
        pg.suggest_model(corpus),
        {pair for sentence in corpus for pair in pairwise(sentence)},
    )
    samples = pg.generate(model, pg.Strategy(pg.TopP(0.9)), "", 500, suggest_length(corpus))
    assert np.mean([pair in pairs for sample in samples for pair in pairwise(sample)]) >= 0.85

    indices = np.arange(len(corpus))
    trained_model = pg.suggest_model(corpus.select_sentences(indices[indices % 10 != 9]))
    held_out, baseline_model = (
        corpus.select_sentences(indices[9::10]),
        trained_model.replace_arguments(smoother=pg.ModifiedKneserNey()),
    )
    assert (
        trained_model.evaluate(held_out).perplexity
        <= 1.4 * baseline_model.evaluate(held_out).perplexity
    )
    assert (model.order == 2) if corpus.reading.tokenizer.granularity == "word" else model.order > 2


@pytest.mark.parametrize("tokenizer", ["words", "characters", "subwords"])
@pytest.mark.parametrize("name", ["town_en", "town_ko"])
def test_suggested_model_samples_seen_pairs_and_has_low_perplexity(name, tokenizer):
    assert_seen_pairs_and_low_perplexity(
        pg.Corpus.from_text(EXAMPLES[name].text(), tokenizer=tokenizer)
    )


@pytest.mark.parametrize("tokenizer", ["words", "characters", "subwords"])
@pytest.mark.parametrize("name", ["alice.tokens.txt", "story_ko.txt", "constitution_ko.txt"])
def test_suggested_model_meets_the_same_bounds_on_real_texts(outside, name, tokenizer):
    assert_seen_pairs_and_low_perplexity(
        pg.Corpus.from_text(outside.read_text(name), tokenizer=tokenizer)
    )


@pytest.mark.parametrize("tokenizer", ["words", "characters"])
@pytest.mark.parametrize("text", ["one", EXAMPLES["tiny_en"].text(), EXAMPLES["tiny_ko"].text()])
def test_a_tiny_text_keeps_the_add_k_bigram(text, tokenizer):
    corpus = pg.Corpus.from_text(text, tokenizer=tokenizer)
    model = pg.suggest_model(corpus)
    assert (model.order, type(model.smoother)) == (2, pg.AddK)
    assert len(corpus.vocabulary) > 51 or model.smoother.k == 0.01
    assert tokenizer == "characters" or suggest_length(corpus) == 11


def sample_seen_pair_fraction(corpus, k):
    pairs = {pair for sentence in corpus for pair in pairwise(sentence)}
    model = pg.NgramModel(corpus, 2, pg.AddK(k))
    samples = pg.generate(model, pg.Strategy(), "", 4000, suggest_length(corpus))
    return np.mean([pair in pairs for sample in samples for pair in pairwise(sample)])


def assert_k_is_the_largest_round_value(corpus):
    k = pg.suggest_model(corpus).smoother.k
    round_values = [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05]
    next_k = round_values[round_values.index(k) + 1]
    assert sample_seen_pair_fraction(corpus, k) >= 0.845
    assert sample_seen_pair_fraction(corpus, next_k) < 0.855


@pytest.mark.parametrize("line_count", [12, 16, 20])
@pytest.mark.parametrize("name", ["town_en", "town_ko"])
def test_a_one_page_text_gets_the_largest_k_at_which_85_percent_of_pairs_are_seen(name, line_count):
    lines = EXAMPLES[name].text().splitlines()[::16][:line_count]
    assert_k_is_the_largest_round_value(pg.Corpus.from_text("\n".join(lines)))


def test_a_one_page_pdf_gets_the_largest_valid_k(outside):
    assert_k_is_the_largest_round_value(pg.Corpus.from_file(outside.directory / "inputs/story.pdf"))


@pytest.mark.parametrize(("type_count", "k"), [(50, 0.01), (51, 0.002)])
def test_k_is_fixed_up_to_50_distinct_tokens(type_count, k):
    """With 51, a token's one successor has (1 + k) / (1 + 52k): 91% at 0.002, 80% at 0.005."""
    corpus = pg.Corpus.from_text(" ".join(f"w{index}" for index in range(type_count)))
    assert pg.suggest_model(corpus).smoother == pg.AddK(k)


def test_names_get_an_order_that_does_not_copy_them(outside):
    names = pg.Corpus.from_text(outside.read_text("names.txt"), "lines", "characters")
    assert (suggest_order(names), suggest_prompt(names)) == (4, "")


@pytest.mark.parametrize("text", ["word\n" * 2000, "a " * 5000, " ".join(map(str, range(2000)))])
@pytest.mark.parametrize("order", [1, 2, 6])
def test_degenerate_texts_get_a_model(text, order):
    corpus = pg.Corpus.from_text(text)
    assert pg.NgramModel(corpus, order, suggest_smoother(corpus, order)).distribution().all()
    assert 11 <= suggest_length(corpus) <= 40
    assert suggest_prompt(corpus) == ""


@pytest.mark.parametrize("tokenizer", ["words", "characters"])
def test_the_prompt_is_the_first_word_with_the_most_continuations(tokenizer):
    text = "Note : a\n" * 9 + "1 a\n1 b\n1 c\n1 d\nWe run\nWe walk\nWe sit\nI run\nI sit"
    assert suggest_prompt(pg.Corpus.from_text(text, "lines", tokenizer)) == "We"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [("We", "We walk to"), ("", "a b c d e f"), ("I", "I"), ("They ", "They ")],
)
def test_a_longer_prompt_is_the_start_of_a_sentence(prompt, expected):
    text = "We run\nWe walk to the old mill\nWell then\nI sit down\n" + " ".join("abcdefghijklmnop")
    assert extend_prompt(prompt, pg.Corpus.from_text(text, "lines")) == expected


def test_quotative_is_not_suggested_as_a_prompt():
    text = "“가자.”\n하고 웃었다.\n하고 물었다.\n하고 나갔다.\n그는 잤다.\n그는 왔다."
    assert suggest_prompt(pg.Corpus.from_text(text)) == "그는"
