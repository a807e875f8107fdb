import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from playground import (
    AddK,
    Greedy,
    KneserNey,
    MinP,
    Mirostat,
    Mle,
    NgramModel,
    Strategy,
    StupidBackoff,
    Temperature,
    TopP,
    exact_metrics,
    generate,
    measure,
    run,
)
from playground.catalogue import format_message
from playground.experiments import runner
from playground.metrics.definitions import METRICS
from playground.metrics.sample_annotations import find_typical_sample
from playground.settings import Entry, Settings, Source
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES, Reading
from playground_ui.runtime import state
from tests.dense_model import HistoryModel
from tests.ui.app import (
    find_widget,
    get_app_settings,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)


def build_settings(base=None, **paths):
    result = replace_path_value(base or Settings(), "views.compare.details", True)
    for path, value in paths.items():
        result = replace_path_value(result, path.replace("__", "."), value)
    return result


ALL_METRICS_SETTINGS = build_settings(
    views__compare__metrics=tuple(name for name in METRICS if name != "judge_surprise")
)


def get_snippet(app):
    app.session_state["compare export"] = True
    return rerun_app(app).code[0].value


def test_table_values_match_the_package():
    model, strategy = NgramModel(EXAMPLES["tiny_en"].corpus()), Strategy(Temperature(1.0))
    samples = generate(model, strategy, "the")
    value, low, high = measure(samples, model).estimate("naturalness")
    exact = exact_metrics(model, strategy, "the").naturalness
    app = open_page("compare")
    assert f"Temperature 1 {samples.texts()[find_typical_sample(samples)]}" in get_page_text(app)
    assert f'title="{value:.3f} ({low:.3f}–{high:.3f})">{value:.3f}</span></td>' in get_page_markup(
        app
    )
    assert len(list_charts(app)) == 1
    rerun_app(find_widget(app.toggle, "views.compare.details").set_value(True).run())
    assert f"{value:.3f} {low:.3f}–{high:.3f} exact {exact:.3f}" in get_page_text(app)
    assert len(list_charts(app)) == 5


def test_snippet_reproduces_the_displayed_values(tmp_path):
    app = open_page("compare", build_settings(seed=7, samples=50))
    (tmp_path / "compare.py").write_text(get_snippet(app), encoding="utf-8")
    program = runpy.run_path(str(tmp_path / "compare.py"))
    strategy = program["strategies"]["Temperature 2"]
    estimate = measure(
        generate(program["model"], strategy, "the", 50, seed=7), program["model"]
    ).estimate("distinct_2")
    assert "{:.3f} {:.3f}–{:.3f}".format(*estimate) in get_page_text(app)
    assert program["samples"].texts()[0] in get_page_text(app)


EDGE_CASES = {
    "one word": ALL_METRICS_SETTINGS.with_text("hello"),
    "one word as the prompt": build_settings(
        ALL_METRICS_SETTINGS.with_text("hello"), prompt="hello"
    ),
    "one sample": build_settings(ALL_METRICS_SETTINGS, samples=1, max_new_tokens=1),
    "unknown prompt": build_settings(
        ALL_METRICS_SETTINGS, prompt="zork blarg", model__smoother=Mle()
    ),
    "unigram": build_settings(ALL_METRICS_SETTINGS, model__order=1, model__min_count=3),
    "characters": ALL_METRICS_SETTINGS.with_text("가 나다\nab c", Reading(tokenizer="characters")),
    "no boundaries": build_settings(
        ALL_METRICS_SETTINGS.select_example("town_ko"), model__boundaries="none"
    ),
    "counted start": build_settings(ALL_METRICS_SETTINGS, model__boundaries="counted"),
    "too short for a phrase": build_settings(
        Settings().select_example("town_en"), max_new_tokens=1
    ),
    "stale view": build_settings(
        views__compare__metrics=("gone",), views__compare__listed=11, views__compare__page=999
    ),
}


@pytest.mark.parametrize("case", EDGE_CASES)
def test_edge_case_settings_render_without_nan(case):
    app = open_page("compare", EDGE_CASES[case], "ko")
    assert not list_page_errors(app)
    assert list_charts(app)
    assert not {"nan", "None", "inf"} & set(get_page_text(app).split())


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (build_settings(model__order=3), "exact.order"),
        (build_settings(prompt="the the"), "compare.table.unnatural_prompt"),
        (build_settings().add_strategy(Strategy(Mirostat())), "exact.history"),
        (
            build_settings(ALL_METRICS_SETTINGS, model__smoother=StupidBackoff()),
            "metrics.perplexity.undefined",
        ),
        (replace(Settings(), strategies=()), "compare.no_strategies"),
    ],
)
def test_page_explains_missing_values(settings, reason):
    assert format_message(reason) in get_page_text(open_page("compare", settings))


def test_tokens_and_names_are_escaped():
    settings = Settings().with_text("<b>x</b> <i>y</i>", Reading("lines", "whitespace"))
    app = open_page("compare", settings.add_strategy(Strategy(), '"><u>z</u>'))
    assert "<b>x</b> <i>y</i>" in get_page_text(app)
    assert "<i>" not in get_page_markup(app)
    assert "<u>" not in get_page_markup(app)
    assert "corpus.txt" in get_snippet(app)


def test_filtering_the_samples_resets_the_page():
    app = open_page("compare")
    next(button for button in app.button if button.label == "Next").click()
    assert "page 2 of" in get_page_text(rerun_app(app))
    next(menu for menu in app.selectbox if menu.label == "Show").select("Cut off")
    assert get_page_text(rerun_app(app)).count("… cut off") == 10
    view = get_app_settings(app).views.compare
    assert (view.only, view.page) == ("cut_off", 0)


TOWN_SETTINGS = build_settings(
    Settings().select_example("town_en"), model__smoother=KneserNey(0.2), prompt=""
)


def replace_strategies(base, *strategies):
    return base.replace_strategies(tuple(map(Entry, range(len(strategies)), strategies)))


def list_headings(app):
    return re.findall("<th[^>]*><span[^>]*>([^&<]*)", get_page_markup(app))


def test_large_corpus_shows_real_text_and_names_the_nearest_strategy():
    settings = replace_strategies(
        TOWN_SETTINGS, Strategy(Greedy()), Strategy(MinP(0.1)), Strategy(Temperature(2))
    )
    app = open_page("compare", settings)
    model = NgramModel(EXAMPLES["town_en"].corpus(), 2, KneserNey(0.2))
    likeness = run(model, Strategy(MinP(0.1)), max_new_tokens=settings.max_new_tokens)[1].likeness
    assert list_headings(app) == ["Likeness", "Familiar phrases", "Distinct-2", "Copy rate"]
    assert f"Min-p 0.1 comes nearest to real text. Likeness: {likeness:.3f}" in get_page_text(app)
    assert "smoother is to blame" not in get_page_text(app)
    assert "200 sentences of the corpus" in get_page_text(app)


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        (build_settings(TOWN_SETTINGS, model__smoother=AddK(1)), "The smoother is to blame"),
        (
            replace_strategies(TOWN_SETTINGS, Strategy(Greedy()), Strategy(Temperature(3))),
            "No strategy here comes near",
        ),
        (
            build_settings(TOWN_SETTINGS, model__order=6, model__smoother=Mle(), max_new_tokens=40),
            "are copies",
        ),
        (build_settings(TOWN_SETTINGS, samples=3), "at least 10 samples"),
    ],
)
def test_verdict_matches_the_results(settings, expected_text):
    assert expected_text in get_page_text(open_page("compare", settings))


def test_tiny_corpus_uses_the_classic_metrics_with_a_descriptive_axis_title():
    app = open_page("compare", build_settings(views__compare__metrics=("likeness",)))
    assert list_headings(app) == ["Distinct-2", "Repetition", "Naturalness", "Copy rate"]
    assert "share of samples with no unseen pair" in list_charts(app)[0]["specification"]
    assert "comes nearest" not in get_page_text(app)


def test_a_released_link_keeps_its_metrics():
    records = Path(__file__).parents[1].joinpath("settings/released/1.0.0.jsonl").read_bytes()
    links = (Link.from_code(json.loads(line)["code"]) for line in records.splitlines())
    link = next(link for link in links if link.page == "compare" and link.settings.source.example)
    assert link.settings.source.example.startswith("town")
    app = open_page("compare", link.settings)
    assert "Naturalness" in list_headings(app)
    assert len(list_charts(app)) == 5, "the link must also enable the bar charts"


@pytest.mark.parametrize(
    ("changes", "expected_error"),
    [
        ({"samples": 10_000, "prompt": "the cat " * 250}, "shorten the prompt"),
        ({"samples": 10_000, "max_new_tokens": 500}, "Samples × length × strategies"),
    ],
)
def test_over_limit_run_is_rejected_before_sampling_and_keeps_the_controls(
    changes, expected_error, monkeypatch
):
    monkeypatch.delattr(runner, "samples_of")
    app = open_page("compare", build_settings(**changes))
    assert expected_error in list_page_errors(app)[0]
    assert [box.label for box in app.main.text_input] == ["Prompt", "Seed"]
    assert len(app.main.multiselect) == 1


def test_trade_offs_reuses_the_runs_of_compare(monkeypatch):
    settings = build_settings(
        replace_strategies(Settings(), Strategy(TopP(0)), Strategy(TopP(1))), seed=41
    )
    open_page("compare", settings)
    monkeypatch.delattr(runner, "samples_of")
    assert not list_page_errors(
        open_page("tradeoffs", build_settings(settings, views__tradeoffs__points=2))
    )


def test_dense_model_metrics_match_the_package(monkeypatch):
    model = HistoryModel()
    monkeypatch.setattr(state, "get_neural_model", lambda: model)
    settings = build_settings(
        model_kind="neural", prompt="w1", views__compare__metrics=("distinct_2", "perplexity")
    )
    app = open_page("compare", settings.add_strategy(Strategy(Mirostat())))
    metrics = run(model, Strategy(TopP(0.9)), "w1", settings.neural_samples)[1]
    assert "{:.2f} {:.2f}–{:.2f}".format(*metrics.estimate("perplexity")) in get_page_text(app)


def capture_program_output(code, capsys):
    exec(code, {})
    return capsys.readouterr().out


def test_both_models_are_judged_by_the_network(listed_neural_model, neural_model, capsys):
    settings = build_settings(
        replace_strategies(TOWN_SETTINGS, Strategy(), Strategy(Greedy())),
        views__compare__both_models=True,
    )
    app = open_page("compare", build_settings(settings, neural_samples=10, max_new_tokens=6))
    corpus = EXAMPLES["town_en"].corpus()
    output = capture_program_output(get_snippet(app), capsys)
    for name, model in [
        ("n-gram", NgramModel(corpus, 2, KneserNey(0.2))),
        ("Neural", neural_model),
    ]:
        metrics = run(model, Strategy(), "", 10, 6, corpus=corpus, judge=neural_model)[1]
        surprisal = metrics.estimate("judge_surprise")
        assert "{:.2f} {:.2f}–{:.2f}".format(*surprisal) in get_page_text(app)
        assert f"judge_surprise Estimate(value={surprisal.value:.6f}"[:-3] in output
        assert f"{name}: Plain sampling comes nearest" in get_page_text(app)
    assert "Within noise of it: Greedy" not in get_page_text(app)


def test_an_arpa_model_has_the_metrics_that_need_no_corpus(tmp_path, monkeypatch, capsys):
    arpa = NgramModel(EXAMPLES["tiny_en"].corpus(), 2, KneserNey()).arpa()
    settings = build_settings(
        Settings().replace_source(Source.from_arpa(arpa)), views__compare__only="copied"
    )
    app = open_page("compare", settings)
    assert not list_page_errors(app)
    assert list_headings(app) == ["Perplexity", "Distinct-2", "Repetition", "Self-BLEU"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.arpa").write_text(arpa, encoding="utf-8")
    values = re.findall(
        r"perplexity Estimate\(value=([\d.]+)", capture_program_output(get_snippet(app), capsys)
    )
    assert len(values) == 8
    assert all(f"{float(value):.2f}" in get_page_text(app) for value in values)
