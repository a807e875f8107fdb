from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.arrays import find_top_indices
from playground.ngram import explain
from playground.ngram.cells import (
    Cell,
    build_row_entries,
    find_excerpts,
    find_nearest_cell,
    parse_input_tokens,
    select_default_cell,
)
from playground.ngram.ngrams import Ngrams
from playground.ngram.window import Row, build_window
from tests import arbitrary
from tests.textbook import PlainModel

SAM = pg.Corpus.from_text("I am Sam\nSam I am\nI do not like eggs")


def build_model_window(model, *args, **options):
    return build_window(Ngrams.from_model(model), *args, **options)


def count_ngrams(model):
    vocabulary, counts = set(model.vocabulary), Counter()
    for sentence in model.corpus:
        padded = [word if word in vocabulary else "<unk>" for word in sentence]
        if has_boundaries := model.boundaries != "none":
            padded = ["<s>", *padded, "</s>"]
        for end, token in enumerate(padded):
            lengths = (
                {min(end, model.order - 1)} if has_boundaries else range(min(end + 1, model.order))
            )
            if token != "<s>" or (model.boundaries, model.order) == ("counted", 1):
                counts.update((tuple(padded[end - length : end]), token) for length in lengths)
    return counts


def test_row_values_and_masses_match_a_manual_calculation():
    model = pg.NgramModel(SAM, 2, pg.AddK(1))
    window = build_model_window(model, 30, ["I", "am", "Sam"])
    values = window.compute_values(model)
    assert window.contexts == [("<s>",), ("I",), ("am",), ("Sam",)]
    assert window.counts.tolist() == [[2, 0, 1], [0, 2, 0], [0, 0, 1], [1, 0, 0]]
    # After "I": C = 3 and V = 8. "am" (2) is in view, "do" (1) is not; 2 of 6 unseen are in view.
    assert values.cells[1] * 11 == pytest.approx([1, 3, 1])
    assert [11 * fractions[1] for fractions in values[1:]] == pytest.approx([3, 2, 4, 2])
    assert (values.unseen_mass[1], values.outside_mass[1]) == pytest.approx((6 / 11, 6 / 11))


@given(
    arbitrary.sentences,
    arbitrary.options_with_any_boundaries,
    st.integers(2, 12),
    arbitrary.prompts,
)
def test_cells_and_masses_match_the_oracle(sentences, options, size, prompt):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    oracle, counts = PlainModel(sentences, *options), count_ngrams(model)
    window = build_model_window(model, size)
    window = window.include_cell(
        Ngrams.from_model(model),
        *find_nearest_cell(Ngrams.from_model(model), prompt, model.vocabulary[-1]),
    )
    values = window.compute_values(model)
    is_in_window = np.isin(model.vocabulary, window.tokens)
    for index, context in enumerate(window.contexts):
        expected = np.array(oracle.compute_scores([token for token in context if token != "<s>"]))
        row_counts = np.array([counts[context, token] for token in model.vocabulary])
        assert window.counts[index].tolist() == row_counts[window.ids].tolist()
        assert values.cells[index] == pytest.approx(expected[window.ids], rel=1e-9, abs=0)
        assert values.unseen_mass[index] == pytest.approx(
            expected[row_counts == 0].sum() / expected.sum()
        )
        assert values.outside_mass[index] == pytest.approx(
            expected[~is_in_window].sum() / expected.sum()
        )
        reconstituted = window.compute_values(model, "reconstituted").cells[index]
        assert reconstituted == pytest.approx(expected[window.ids] * row_counts.sum())
        assert window.totals[index] == row_counts.sum()
        explained_probability = explain(model, context, window.tokens[0])[0].probability
        assert explained_probability == pytest.approx(values.cells[index, 0])


@given(arbitrary.sentences, arbitrary.model_options, st.integers(2, 12))
def test_rows_are_the_most_frequent_contexts(sentences, options, size):
    model, totals = pg.NgramModel(arbitrary.build_corpus(sentences), *options), Counter()
    for (context, _), count in count_ngrams(model).items():
        totals[context] += count
    window = build_model_window(model, size)
    sort_keys = {
        context: (len(context) == model.order - 1 or context == ("<s>",), total)
        for context, total in totals.items()
    }
    window_keys = sorted((sort_keys[context] for context in set(window.contexts)), reverse=True)
    assert window_keys == sorted(sort_keys.values(), reverse=True)[:size]
    assert len(set(window.tokens)) == min(size, len(model.vocabulary))


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries, arbitrary.prompts)
def test_row_entries_and_excerpts_are_consistent_with_the_cell(sentences, options, selected_tokens):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    window = build_model_window(model, 5, selected_tokens)
    cell = select_default_cell(window)
    row = Row.from_context(Ngrams.from_model(model), cell.context)
    entries = build_row_entries(model, row, cell.token, 2)
    assert cell.token in [entry.token for entry in entries]
    assert sum(entry.token_count for entry in entries) == len(model.vocabulary)
    assert sum(entry.smoothed for entry in entries) == pytest.approx(
        row.compute_smoothed(model).sum()
    )
    assert sum(entry.unsmoothed for entry in entries) == pytest.approx(1)
    total, excerpts = find_excerpts(model.corpus, model.lexicon, cell, 99, 2)
    assert bool(total) == bool(count_ngrams(model)[cell])
    assert total == len(excerpts)
    for excerpt in excerpts:
        mapped_tokens = [
            (Ngrams.from_model(model).map_to_vocabulary([token]) or [token])[0]
            for token in excerpt.ngram
        ]
        assert mapped_tokens == [*cell.context, cell.token]


def test_order_one_has_one_row():
    window = build_model_window(pg.NgramModel(SAM, 1), 3)
    assert (window.contexts, window.tokens) == ([()], ("I", "Sam", "</s>"))


def test_selected_tokens_prefer_contexts_of_selected_tokens():
    window = build_model_window(pg.NgramModel(SAM, 3), 2, ["am", "zebra", "Sam", "am"])
    assert window.tokens == ("am", "Sam")
    assert window.contexts == [("<s>",), ("I", "am"), ("am", "Sam")]


def test_alphabetical_order_keeps_the_boundaries_at_the_edges():
    window = build_model_window(
        pg.NgramModel(pg.Corpus.from_text("b b ! a")), 9, is_alphabetical=True
    )
    assert window.contexts == [("<s>",), ("!",), ("a",), ("b",)]
    assert window.tokens == ("!", "a", "b", "</s>")


@pytest.mark.parametrize(
    ("order", "context", "token", "expected"),
    [
        (1, ["I"], "am", ()),
        (2, ["Sam", "I"], "am", ("I",)),
        (3, ["am"], "Sam", ("I", "am")),
        (6, ["do"], "not", ("<s>", "I", "do")),
        (3, ["zebra"], "am", ("<s>", "zebra")),
        (3, [], "I", ("<s>",)),
        (2, ["I"], "zebra", None),
        (2, ["I"], "<s>", None),
        (2, ["</s>"], "I", None),
        (3, ["I", "<s>"], "I", None),
    ],
)
def test_nearest_cell_adapts_to_the_order_and_vocabulary(order, context, token, expected):
    cell = find_nearest_cell(Ngrams.from_model(pg.NgramModel(SAM, order)), context, token)
    assert cell == (None if expected is None else (expected, token))


def test_excerpts_of_the_unknown_token_show_the_rare_word():
    model = pg.NgramModel(SAM, 2, min_count=2)
    assert find_excerpts(model.corpus, model.lexicon, Cell(("I",), "<unk>"), 5, 1) == (
        1,
        [(["<s>"], ["I", "do"], ["not"], False, True)],
    )


def test_input_boundary_tokens_are_preserved():
    assert parse_input_tokens(pg.NgramModel(SAM), " <s>I am</s> ") == ["<s>", "I", "am", "</s>"]


def test_full_length_contexts_precede_short_sentence_prefixes():
    model = pg.NgramModel(pg.Corpus.from_text("a b\na c\na d e f\na d e g"), 4)
    assert build_model_window(model, 3).contexts == [("<s>",), ("a", "d", "e"), ("<s>", "a", "d")]


@given(st.lists(st.integers(0, 4)), st.integers(1, 6))
def test_top_indices_are_a_prefix_of_a_stable_sort(values, size):
    expected = sorted(range(len(values)), key=lambda index: -values[index])[:size]
    assert find_top_indices(np.array(values), size).tolist() == expected
