import itertools
import random

import pytest

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.text import Reading
from playground_ui.views.markov.diagram import assign_levels
from tests.ui.app import (
    get_app_settings,
    get_frame,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)

LINES = Reading("lines", "whitespace")


def build_settings(text, **values):
    settings = replace_path_value(Settings().with_text(text, LINES), "model.smoother", pg.Mle())
    for path, value in values.items():
        settings = replace_path_value(settings, path.replace("__", "."), value)
    return settings


def test_a_small_chain_has_the_expected_statistics_and_charts():
    # After a, the end and b are equally likely: 1.5 tokens, and half have ended by step 2.
    app = open_page("markov", build_settings("a\na b", views__markov__steps=2))
    assert "Ended by step 2 50.0% Expected tokens before the end 1.50" in get_page_text(app)
    assert "each column sums to 1" in get_page_text(app)
    assert (len(list_charts(app)), get_page_markup(app).count('class="markov-diagram"')) == (3, 1)


def test_selecting_greedy_shows_a_chain_that_never_ends():
    app = open_page("markov", build_settings("a b a b a b"))
    app.main.selectbox[0].select("Greedy")
    rerun_app(app)
    assert get_app_settings(app).views.markov.strategy == 0
    assert "before the end ∞ Ever ends 0.0%" in get_page_text(app)


def test_another_order_shows_the_bigram_model():
    text = get_page_text(open_page("markov", build_settings("a\na b", model__order=4)))
    assert "This page shows the bigram model" in text
    assert "before the end 1.50" in text


@pytest.mark.parametrize(
    ("stages", "reason"), [([pg.Mirostat()], "reads its history"), ([pg.Xtc()] * 9, "too long")]
)
def test_a_strategy_without_a_matrix_falls_back_to_the_model(stages, reason):
    settings = build_settings("a\na b").add_strategy(pg.Strategy(*stages))
    text = get_page_text(
        open_page("markov", replace_path_value(settings, "views.markov.strategy", 8))
    )
    assert reason in text
    assert "before the end 1.50" in text


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize(
    "values",
    [
        {"views__markov__strategy": 7, "views__markov__steps": 0},  # Beam search.
        {"views__markov__strategy": 99, "views__markov__steps": 60, "model__order": 1},
        {"views__markov__strategy": 5, "model__min_count": 5},
        {"model__smoother": pg.StupidBackoff(0), "model__open_vocabulary": True},
    ],
)
def test_edge_case_settings_render_on_a_one_word_corpus(values, language):
    app = open_page("markov", build_settings("word", **values), language)
    assert not list_page_errors(app)
    # With no word in the vocabulary, the chain ends at the first step and has no flow chart.
    chart_count = 2 if "model__min_count" in values else 3
    assert (len(list_charts(app)), get_page_markup(app).count('class="markov-diagram"')) == (
        chart_count,
        1,
    )


def test_an_unknown_start_token_is_reported_and_escaped():
    app = open_page("markov", build_settings("a b", views__markov__start="<b>x"))
    assert "<b>x is not in the vocabulary" in get_page_text(app)
    assert "<b>x" not in get_page_markup(app)


def test_the_end_token_is_accepted_as_a_start_with_a_notice():
    app = open_page("markov", build_settings("a b", views__markov__start="</s>"))
    text = get_page_text(app)
    assert "Every step at once" not in text
    assert "The chain starts on </s>" in text
    assert "From </s> Ended by step 3 100.0% Expected tokens before the end 0" in text


@pytest.mark.parametrize("strategy", [None, 0])
@pytest.mark.parametrize("boundaries", ["counted", "none"])
def test_the_chain_follows_the_boundary_convention(boundaries, strategy):
    values = {"model__boundaries": boundaries, "views__markov__strategy": strategy}
    app = open_page("markov", build_settings("a b\na b", **values))
    diagram, has_boundaries = get_frame(app)["markov-states"], boundaries == "counted"
    assert ("&lt;/s&gt;" in diagram, "(start)" in diagram) == (has_boundaries, not has_boundaries)
    assert ("before the end 2.00" if has_boundaries else "the chain never ends") in get_page_text(
        app
    )


def test_a_longer_span_gets_a_higher_level_than_those_it_overlaps():
    assert assign_levels([(0, 3), (0, 1), (1, 2), (2, 2), (3, 0), (2, 1)]) == [3, 1, 2, 1, -2, -1]


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_spans_get_different_levels(seed):
    spans = random.Random(seed).sample(list(itertools.product(range(14), repeat=2)), 30)
    levels = dict(zip(spans, assign_levels(spans), strict=True))
    for first, second in itertools.combinations(spans, 2):
        overlaps = min(first) < max(second) and min(second) < max(first)
        assert not (overlaps and levels[first] == levels[second])
