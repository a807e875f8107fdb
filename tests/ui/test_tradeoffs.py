import contextlib
import io
import re
from dataclasses import replace

import pytest

from playground import run
from playground.decoding import (
    Beam,
    Greedy,
    MinP,
    Mirostat,
    RepetitionPenalty,
    Strategy,
    Temperature,
    TopK,
    TopP,
    Xtc,
)
from playground.experiments import runner
from playground.experiments.dials import Dial, Span
from playground.ngram import AddK, Mle, NgramModel, StupidBackoff
from playground.settings import Entry, ModelSettings, Settings, Source
from playground.settings.paths import replace_path_value
from playground.settings.serialization import validate_settings
from playground.settings.views.tradeoffs import SweptKnob, TradeoffsView
from playground.text import EXAMPLES
from playground_ui.runtime import state
from playground_ui.views.tradeoffs import export, selection
from tests.dense_model import HistoryModel
from tests.ui.app import (
    get_app_settings,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)

TABS = ["curves", "knob", "grid", "matched"]
SMALL_SETTINGS = Settings(samples=30)
UNSAFE_TEXT = "<img src=x> **x** $a$ :red[x] constructor __proto__ NaN"


def open_tradeoffs(settings=SMALL_SETTINGS, language="en", **view):
    view = TradeoffsView(**{"points": 4, "grid_points": 3} | view)
    return open_page(
        "tradeoffs",
        validate_settings(replace_path_value(settings, "views.tradeoffs", view)),
        language,
    )


def build_settings(*methods, settings=SMALL_SETTINGS):
    return replace(settings, strategies=tuple(map(Entry, range(len(methods)), methods)))


def find_selectbox(app, label):
    return next(box for box in app.main.selectbox if box.label == label)


def open_popover(app, name):
    app.session_state[f"tradeoffs.{name}"] = True
    return rerun_app(app)


def get_view(app):
    return get_app_settings(app).views.tradeoffs


def test_default_view_has_four_curves_of_fifteen_points():
    app = open_page("tradeoffs")
    points = find_selectbox(app, "Selected point").options
    assert [name.split()[0] for name in points] == [
        *(name for name in ("Temperature", "Top-k", "Top-p", "Min-p") for _ in range(15)),
        "Real",
    ]
    assert len(list_charts(app)) == 1
    assert "Pareto frontier" in get_page_text(app)
    assert "too small to hold out enough sentences" in get_page_text(app)


EDGE_CASES = {
    "one word, one sample": (
        replace(SMALL_SETTINGS.with_text("word"), samples=1),
        {"y": "self_bleu"},
    ),
    "no perplexity": (
        replace(SMALL_SETTINGS, model=ModelSettings(3, StupidBackoff())),
        {"x": "perplexity", "metrics": ("perplexity",), "grid_metric": "perplexity"},
    ),
    "held out, unsmoothed": (
        replace(
            SMALL_SETTINGS.select_example("town_ko"), model=ModelSettings(1, Mle()), prompt="없는말"
        ),
        {"x": "mean_length", "y": "perplexity", "selected": "real", "zoomed": True},
    ),
    "every family": (
        build_settings(Beam(), Strategy(), Strategy(Xtc(), Mirostat()), Strategy(TopK())),
        {
            "shown": (0, 1, 2, 3),
            "swept": (SweptKnob(3, Span(Dial("TopK", "keep_ties"), 0, 1)),),
            "focus": 3,
            "grid_base": 0,
            "x": "copy_rate",
            "zoomed": True,
        },
    ),
    "no boundaries": (
        replace_path_value(SMALL_SETTINGS.select_example("town_en"), "model.boundaries", "none"),
        {},
    ),
    "an imported model": (
        SMALL_SETTINGS.replace_source(
            Source.from_arpa(NgramModel(EXAMPLES["tiny_en"].corpus()).arpa())
        ),
        {"x": "copy_rate", "selected": "real"},
    ),
    "stale": (
        build_settings(Strategy(TopP())),
        {
            "swept": (SweptKnob(0, Span(Dial("TopK", "k"), 1, 3)),),
            "focus": 9,
            "grid_base": 9,
            "selected": Beam(),
            "metrics": (),
            "level": -5,
        },
    ),
}


@pytest.mark.parametrize("tab", TABS)
@pytest.mark.parametrize("case", EDGE_CASES)
def test_edge_case_settings_render_without_errors(case, tab):
    settings, view = EDGE_CASES[case]
    app = open_popover(open_tradeoffs(settings, "ko", tab=tab, **view), "sweep")
    assert not list_page_errors(app)
    assert list_charts(app)


@pytest.mark.parametrize(
    ("settings", "view", "expected_text"),
    [
        (build_settings(), {}, "no curve to draw"),
        (build_settings(Strategy(Greedy())), {"tab": "knob"}, "No strategy has a knob"),
        (SMALL_SETTINGS, {"tab": "knob"}, "The broad line is the exact value"),
        (SMALL_SETTINGS, {"tab": "knob"}, "No exact curve for Distinct-2, Repetition"),
        (SMALL_SETTINGS, {}, "No exact curve for Distinct-2:"),
        (SMALL_SETTINGS, {"x": "copy_rate"}, "The lines are exact"),
        (SMALL_SETTINGS, {"x": "zipf_slope"}, "There is no frontier"),
        (replace(SMALL_SETTINGS, model=ModelSettings(3)), {"tab": "knob"}, "above order 2"),
        (build_settings(Strategy(RepetitionPenalty())), {"tab": "knob"}, "reads its history"),
        (
            SMALL_SETTINGS.select_example("town_en"),
            {},
            "the corpus’s sentences, cut at the same length",
        ),
        (SMALL_SETTINGS, {"tab": "matched", "level": 0.99}, "No strategy has a setting"),
        (Settings(), {"tab": "matched", "level": 0.2}, "Only Temperature has a setting"),
        (Settings(), {"tab": "matched", "level": 0.2}, "does not reach it"),
        (Settings(), {"tab": "matched"}, "within noise"),
    ],
)
def test_page_shows_the_note_for_its_settings(settings, view, expected_text):
    assert expected_text in get_page_text(open_tradeoffs(settings, **view))


@pytest.mark.parametrize(
    ("settings", "view", "expected_error"),
    [
        (replace(SMALL_SETTINGS, samples=10_000), {"points": 50}, "Points × samples × length"),
        (
            build_settings(*(Strategy(TopP(), TopK(k)) for k in range(1, 6))),
            {"points": 100},
            "500 points",
        ),
        (
            build_settings(Beam()),
            {"swept": (SweptKnob(0, Span(Dial("Beam", "width"), 1, 1e6)),)},
            "width",
        ),
    ],
)
def test_over_limit_sweep_is_rejected_before_sampling(settings, view, expected_error, monkeypatch):
    monkeypatch.delattr(runner, "samples_of")
    app = open_tradeoffs(settings, **view)
    assert expected_error in list_page_errors(app)[0]
    assert find_selectbox(app, "Horizontal")


def test_grid_that_adds_a_penalty_is_subject_to_the_penalty_limit(monkeypatch):
    monkeypatch.delattr(runner, "samples_of")
    settings = replace(build_settings(Strategy()), samples=10_000, max_new_tokens=40)
    app = open_tradeoffs(settings, tab="grid", grid_down=Span(Dial("RepetitionPenalty", "r"), 1, 2))
    assert "with a penalty" in list_page_errors(app)[0]
    assert app.main.selectbox, "the controls must still be rendered"


def test_other_metrics_and_views_reuse_the_samples(monkeypatch):
    app = open_tradeoffs()
    monkeypatch.delattr(runner, "samples_of")
    rerun_app(find_selectbox(app, "Horizontal").select("Self-BLEU").run())
    assert get_view(app).x == "self_bleu"
    assert not list_page_errors(open_tradeoffs(tab="knob"))


def test_selected_point_has_a_statistic_for_every_chart():
    statistics = get_page_markup(open_tradeoffs(tab="knob")).partition('class="pg-figures"')[2]
    assert statistics.count("<dt>") == 4


def test_selecting_the_metric_of_the_other_axis_swaps_the_axes():
    app = open_tradeoffs(level=0.1)
    find_selectbox(app, "Horizontal").select("Naturalness").run()
    assert (get_view(app).x, get_view(app).y, get_view(app).level) == (
        "naturalness",
        "distinct_2",
        None,
    )


def test_a_shared_curve_stays_shared_when_its_range_changes():
    app = open_popover(open_tradeoffs(), "sweep")
    next(box for box in app.text_input if box.label == "To").set_value("1,5")
    points = find_selectbox(open_popover(app, "sweep"), "Selected point").options
    assert [name for name in points if "Temperature" in name] == [
        f"Temperature {t}" for t in (0, 0.5, 1, 1.5)
    ]
    next(box for box in app.text_input if box.label == "From").set_value("2")
    assert "smaller value first" in list_page_errors(open_popover(app, "sweep"))[0]


def test_both_bounds_of_a_range_can_arrive_in_one_request():
    app = open_popover(open_tradeoffs(), "sweep")
    for label, value in (("From", "0.5"), ("To", "1.5")):
        next(box for box in app.text_input if box.label == label).set_value(value)
    span = get_app_settings(open_popover(app, "sweep")).views.tradeoffs.swept[0].span
    assert (span.low, span.high) == (0.5, 1.5)


@pytest.mark.parametrize("tab", ["curves", "matched"])
def test_names_and_tokens_are_escaped(tab):
    entries = (Entry(0, Strategy(Temperature()), UNSAFE_TEXT),)
    app = open_tradeoffs(
        replace(SMALL_SETTINGS.with_text(UNSAFE_TEXT), strategies=entries), tab=tab
    )
    assert "<img" not in get_page_markup(app)
    assert UNSAFE_TEXT in get_page_text(app)


@pytest.mark.parametrize("tab", TABS)
def test_the_snippet_reproduces_the_view(tab, monkeypatch):
    captured_results = []
    monkeypatch.setattr(selection, "render_selection_panel", captured_results.append)
    app = open_popover(
        open_tradeoffs(replace(SMALL_SETTINGS, seed=7), tab=tab, x="copy_rate"), "export"
    )
    namespace, results = {}, captured_results[-1]
    with contextlib.redirect_stdout(io.StringIO()):
        exec(app.code[0].value, namespace)
    table = export.build_points_table(results)
    assert (
        namespace["points"].to_csv()
        == table.loc[table["curve"] > 0, namespace["points"].columns].to_csv()
    )
    if tab == "curves":
        assert namespace["baseline"].estimates["copy_rate"].value == table["copy_rate"].iloc[-1]
    if tab in ("curves", "knob"):
        exact = export.build_exact_table(results)["naturalness"].tolist()
        assert [
            value for curve in namespace["exact_curves"] for value in curve["naturalness"]
        ] == exact


TOWN_SETTINGS = replace_path_value(
    Settings().select_example("town_en"), "model.smoother", AddK(0.01)
)


def get_verdict(settings, **view):
    html = get_page_markup(open_tradeoffs(settings, tab="matched", **view))
    return re.search('class="pg-notice info"[^>]*>(.*?)</div>', html)[1]


def test_matched_ranks_a_large_corpus_by_likeness_and_names_no_winner_by_naturalness():
    settings = build_settings(Strategy(TopP()), Strategy(MinP()), settings=TOWN_SETTINGS)
    assert "Likeness" in get_verdict(settings, level=0.42)
    naturalness_verdict = get_verdict(settings, level=0.42, y="naturalness")
    assert (
        "Min-p keeps most to pairs of the corpus, which makes it no winner" in naturalness_verdict
    )


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (replace(Settings(), prompt="the the"), "The prompt itself has a pair"),
        (replace_path_value(Settings(), "model.smoother", Mle()), "without smoothing"),
    ],
)
def test_more_samples_are_not_suggested_if_they_cannot_break_the_tie(settings, reason):
    verdict = get_verdict(settings, points=15)
    assert reason in verdict
    assert "More samples" not in verdict


def test_matched_searches_beyond_the_span_and_exports_the_matched_values(monkeypatch):
    captured_results = []
    monkeypatch.setattr(selection, "render_selection_panel", captured_results.append)
    settings = build_settings(Strategy(TopK()), Strategy(TopP(0.9)), settings=TOWN_SETTINGS)
    app = open_popover(open_tradeoffs(settings, tab="matched", level=0.65), "export")
    table = export.build_points_table(captured_results[-1])
    k, p = table["value"]
    assert k > 50
    assert "past the end of its sweep" in get_page_text(app)
    assert table[["level", "status"]].values.tolist() == [[0.65, "reached"]] * 2
    assert f"TopP(p={p})" in app.code[0].value
    assert "TopP(p=0.9)" not in app.code[0].value


def test_likeness_sweep_has_temperature_steps_of_one_tenth_around_the_peak():
    app = open_tradeoffs(
        build_settings(Strategy(Temperature()), settings=replace(TOWN_SETTINGS, samples=30)),
        points=15,
    )
    assert find_selectbox(app, "Selected point").options[:-1] == [
        f"Temperature {n / 10:g}" for n in range(2, 17)
    ]
    assert "No exact curve" not in get_page_text(app)


def test_strategy_added_after_filtering_is_visible():
    settings = get_app_settings(
        open_tradeoffs(build_settings(Strategy(TopP()), Strategy(TopK())), shown=(0,))
    )
    points = find_selectbox(
        open_page("tradeoffs", settings.add_strategy(Strategy(MinP()))), "Selected point"
    )
    assert {name.split()[0] for name in points.options} == {"Top-p", "Min-p", "Real"}


@pytest.mark.parametrize("tab", TABS)
def test_empty_text_shows_an_error(tab):
    assert list_page_errors(open_tradeoffs(SMALL_SETTINGS.with_text(" "), tab=tab))


@pytest.mark.parametrize("tab", TABS)
def test_a_dense_model_is_swept_at_few_points(tab, monkeypatch):
    model, captured_results = HistoryModel(), []
    monkeypatch.setattr(state, "get_selected_model", lambda: model)
    monkeypatch.setattr(selection, "render_selection_panel", captured_results.append)
    settings = replace(
        build_settings(Strategy(TopP())), neural_samples=6, max_new_tokens=4, prompt="w1"
    )
    view = {"y": "perplexity", "metrics": ("perplexity",), "grid_metric": "perplexity"}
    assert not list_page_errors(open_tradeoffs(settings, tab=tab, **view))
    points = [point for _, curve in captured_results[-1].curves for point in curve]
    assert len(points) <= {"grid": 16, "matched": 2}.get(tab, 5)
    expected = run(model, points[0].method, "w1", 6, 4)[1].estimate("perplexity")
    assert points[0].estimates["perplexity"] == expected


def test_neural_model_is_the_judge_of_its_sweep(listed_neural_model):
    settings = replace(
        build_settings(Strategy(Temperature())),
        model_kind="neural",
        neural_samples=4,
        max_new_tokens=3,
    )
    app = open_tradeoffs(settings, neural_points=2)
    assert not list_page_errors(app)
    assert find_selectbox(app, "Vertical").value == "Network’s surprise"
    assert find_selectbox(app, "Selected point").options == [
        "Temperature 0.2",
        "Temperature 1.6",
        "Real text",
    ]
