import math
import pickle
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.ngram import counts, explain, fallback_orders, table, trie
from playground.progress import listen_to_progress
from tests import arbitrary
from tests.arbitrary import build_corpus

CATS = pg.Corpus.from_text("a cat sat\na cat ran\na dog sat", "lines")


def test_add_k_matches_a_manual_calculation():
    model = pg.NgramModel(CATS, 2, pg.AddK(0.5))
    assert model.vocabulary == ("</s>", "a", "cat", "dog", "ran", "sat")
    # After "a": cat twice and dog once, so (c + 0.5) / (3 + 0.5 × 6).
    assert model.distribution("a") == pytest.approx(np.array([0.5, 0.5, 2.5, 1.5, 0.5, 0.5]) / 6)
    assert explain(model, ["a"], "cat")[0].arithmetic == "(2 + 0.5) / (3 + 0.5 × 6)"


def test_score_reports_contexts_counts_and_matched_orders():
    score = pg.NgramModel(CATS, 3, pg.WittenBell()).score("a dog ran far")
    assert score.tokens == ["a", "dog", "ran", "far", "</s>"]
    assert score.contexts == [["<s>"], ["<s>", "a"], ["a", "dog"], ["dog", "ran"], ["ran", "far"]]
    assert score.counts.tolist() == [3, 1, 0, 0, 0]
    assert score.context_counts.tolist() == [3, 3, 1, 0, 0]
    assert score.matched_orders.tolist() == [2, 3, 1, 0, 1]
    assert score.unknown.tolist() == [False, False, False, True, False]
    assert score.log_probability == -math.inf
    assert score.perplexity == math.inf


def test_a_long_sentence_does_not_underflow():
    score = pg.NgramModel(CATS, 1, pg.Mle()).score("dog " * 1000)
    assert score.log_probability == pytest.approx(1000 * math.log(1 / 12) + math.log(3 / 12))


def test_perplexity_excludes_unknown_words():
    result = pg.NgramModel(CATS, 1, pg.Mle()).evaluate("a zebra")
    assert result.perplexity == pytest.approx(4)  # Both "a" and the end have 3 / 12.
    assert (result.perplexity_with_unknown, result.tokens, result.unknown_tokens) == (
        math.inf,
        3,
        1,
    )


def test_an_empty_sample_is_scored_and_a_blank_line_is_not():
    model = pg.NgramModel(pg.Corpus.from_text("a"), 2, pg.AddK(1))
    # P(a | <s>) = P(</s> | a) = 2/3, and P(</s> | <s>) = 1/3.
    assert model.evaluate([["a"], []]).perplexity == pytest.approx((27 / 4) ** (1 / 3))
    assert model.evaluate(["a", " "]).perplexity == pytest.approx(3 / 2)


def test_a_space_after_a_sentence_of_characters_is_not_scored():
    model = pg.NgramModel(pg.Corpus.from_text("a b", tokenizer="characters"), 2, pg.Mle())
    assert model.score("a b \u200b").log_probability == 0
    assert model.evaluate(["a b "]).perplexity == 1


def test_a_model_that_has_generated_can_be_pickled():
    model = pg.NgramModel(CATS, 3, pg.KneserNey())
    samples = list(pg.generate(model, pg.Strategy()))
    assert list(pg.generate(pickle.loads(pickle.dumps(model)), pg.Strategy())) == samples


def test_stupid_backoff_has_no_perplexity():
    model = pg.NgramModel(CATS, 2, pg.StupidBackoff())
    assert (model.score("a cat").is_probability, model.score("a cat").perplexity) == (False, None)
    with pytest.raises(pg.PlaygroundError, match="not probabilities"):
        model.evaluate("a cat")


def test_changing_the_smoother_or_lowering_the_order_never_recounts():
    counts = pg.NgramModel(CATS, 6).counts
    assert pg.NgramModel(CATS, 3, pg.KneserNey(0.5)).counts is counts


def test_too_few_counts_for_modified_discounts_are_reported():
    # The bigrams have counts 3, 2, 2, 1 × 5; each unigram has one or two predecessors, never three.
    assert fallback_orders(pg.NgramModel(CATS, 2, pg.ModifiedKneserNey())) == [1]


@pytest.mark.parametrize("k", [5e-324, 1e308])
def test_extreme_k_still_gives_a_distribution(k):
    assert pg.NgramModel(CATS, 3, pg.AddK(k)).distribution("a").sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("call_function", "cause"),
    [
        (lambda: pg.NgramModel(CATS, 0), "order must be a whole number from 1 to 6"),
        (lambda: pg.NgramModel(CATS, 2.5), "order"),
        (lambda: pg.NgramModel("a cat"), "Corpus.from_text"),
        (lambda: pg.NgramModel(CATS, 2, pg.AddK), "AddK"),
        (lambda: pg.AddK(-1), "at least 0"),
        (lambda: pg.AddK(math.nan), "finite"),
        (lambda: pg.Interpolation((0, 0)), "at least one weight above 0"),
        (lambda: pg.Interpolation(()), "at least one weight above 0"),
        (lambda: pg.Interpolation((1, -1)), "at least 0"),
        (lambda: pg.Interpolation(0.5), r"\(1, 2\)"),
        (lambda: pg.Katz(0), "whole number of at least 1"),
        (lambda: pg.NgramModel(CATS, boundaries="padded"), "'standard', 'counted', 'none'"),
        (lambda: pg.NgramModel(CATS).next_tokens("a", 0), "count must be"),
        (lambda: pg.KneserNey(1.5), "from 0 to 1"),
        (lambda: pg.NgramModel(CATS).write_arpa(None), "model.arpa"),
        (lambda: pg.NgramModel(CATS).evaluate(["", " "]), "no tokens"),
        (lambda: explain(pg.NgramModel(CATS), "the", "cat"), "list of tokens"),
        (lambda: explain(pg.NgramModel(CATS), ["the"], "zebra"), "zebra is not in the vocabulary"),
        (lambda: explain(CATS, ["the"], "cat"), "NgramModel"),
        (lambda: pg.generate(CATS, pg.Strategy()), "NgramModel"),
        (lambda: next(pg.steps(None, pg.Strategy())), "NgramModel"),
        (lambda: pg.run("text", pg.Beam()), "NgramModel"),
    ],
)
def test_bad_arguments_name_the_cause(call_function, cause):
    with pytest.raises(pg.PlaygroundError, match=cause):
        call_function()


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries, st.randoms())
def test_table_is_independent_of_sentence_order(sentences, options, random):
    shuffled = random.sample(sentences, len(sentences))
    model, shuffled_model = (
        pg.NgramModel(build_corpus(s), *options) for s in (sentences, shuffled)
    )
    assert np.array_equal(model.table.probabilities, shuffled_model.table.probabilities)
    assert np.array_equal(model.table.weights, shuffled_model.table.weights)


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries, st.integers(1, 5))
def test_smoothing_is_independent_of_block_size(sentences, options, block_size):
    expected_model = pg.NgramModel(build_corpus(sentences), *options)
    with (
        patch.object(table, "NODES_PER_BATCH", block_size),
        patch.object(trie, "NODES_PER_BATCH", block_size),
    ):
        model = pg.NgramModel(build_corpus(sentences), *options)
        rows = [model.compute_row(state) for state in range(model.state_count)]
    assert np.array_equal(
        rows, [expected_model.compute_row(state) for state in range(expected_model.state_count)]
    )


@given(arbitrary.sentences, st.integers(1, 4))
def test_both_searches_find_the_same_children(sentences, order):
    ngram_counts = counts.get_counts(build_corpus(sentences), order)
    pairs = np.mgrid[
        -1 : len(ngram_counts.keys), -1 : len(ngram_counts.lexicon.tokens) + 1
    ].reshape(2, -1)
    with patch.object(trie, "_MIN_BATCH_SEARCH_KEY_COUNT", 1):
        bisected = ngram_counts.find_children(*pairs)
    with patch.object(trie, "_MIN_BATCH_SEARCH_KEY_COUNT", np.inf):
        assert np.array_equal(bisected, ngram_counts.find_children(*pairs))


def test_cancelled_training_caches_no_partial_counts():
    corpus, fractions = pg.Corpus.from_text("a cat sat on a mat"), []

    def cancel_training(fraction):
        if fraction > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError), listen_to_progress(cancel_training):
        pg.NgramModel(corpus, 5)
    with listen_to_progress(fractions.append):
        assert pg.NgramModel(corpus, 5, pg.Mle()).score("a cat sat on a mat").log_probability == 0
    assert len(set(fractions)) > 8


@pytest.mark.parametrize("smoother_class", pg.Smoother.get_subclasses().values())
@pytest.mark.parametrize("text", ["one", "all words occur just once"])
@pytest.mark.parametrize("order", range(1, 7))
def test_tiny_corpora_train(smoother_class, text, order):
    model = pg.NgramModel(pg.Corpus.from_text(text), order, smoother_class())
    for start in ("", text, "never seen"):
        assert model.distribution(start).sum() == pytest.approx(1)


@given(arbitrary.sentences, st.integers(1, 5))
def test_counting_in_small_blocks_finds_every_ngram(sentences, block_size):
    with patch.object(counts, "_SORT_BLOCK_SIZE", block_size):
        ngram_counts = counts.get_counts(build_corpus(sentences), 4)
    token_by_id = np.array([*ngram_counts.lexicon.tokens, "<s>"])
    padded = [["<s>", *sentence, "</s>"] for sentence in sentences]
    for n in (2, 3, 4):
        nodes = np.arange(len(ngram_counts.keys))[ngram_counts.get_node_slice(n)]
        actual = zip(
            map(tuple, token_by_id[ngram_counts.get_ngram_ids(nodes, n)]),
            ngram_counts.counts[nodes],
            strict=True,
        )
        expected = (tuple(row[i : i + n]) for row in padded for i in range(len(row) - n + 1))
        assert dict(actual) == Counter(expected)
