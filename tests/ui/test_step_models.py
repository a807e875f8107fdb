"""Step and Beam on models other than the word n-gram model with standard boundaries."""

from dataclasses import replace

import pytest

import playground as pg
from playground.settings import Settings, Source
from playground.settings.links import Link, build_share_link
from playground.settings.paths import replace_path_value
from playground.settings.views.step import Branch
from playground.text import Reading, Tokenizer, format_token
from playground_ui.runtime import neural_models
from playground_ui.views.step.actions import build_replay_settings
from tests.dense_model import HistoryModel
from tests.ui.app import (
    click_button,
    get_app_settings,
    get_chart_rows,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    request_frames,
    rerun_app,
    send_event,
)
from tests.ui.test_step import (
    FORK,
    build_step_settings,
    change_setting,
    force_token,
    list_forced_tokens,
    list_sentences,
    press_button,
)

SIX_METHODS = (
    *(pg.Strategy(stage) for stage in (pg.Greedy(), pg.Temperature(1.5), pg.TopK(9), pg.TopP())),
    pg.Strategy(pg.RepetitionPenalty(), pg.Mirostat(6)),
    pg.Beam(3),
)


def build_neural_settings(*methods, prompt="w1", **view):
    return replace(build_step_settings(*methods, prompt=prompt, **view), model_kind="neural")


@pytest.fixture
def dense_model(monkeypatch):
    model = HistoryModel(60)
    monkeypatch.setattr(neural_models, "get_model", lambda name: model)
    return model


@pytest.fixture
def neural_model(listed_neural_model):
    return neural_models.get_model(listed_neural_model)


def test_dense_model_sentences_match_generate_and_beam_search(dense_model):
    app = press_button(open_page("step", build_neural_settings(*SIX_METHODS)), "end")
    samples = [pg.generate(dense_model, method, "w1", 1)[0] for method in SIX_METHODS[:-1]]
    best = pg.beam_search(dense_model, "w1", 3).best
    page_sentences = [sentence.removesuffix(" END") for sentence in list_sentences(app)]
    assert page_sentences == [" ".join(tokens[1:]) for tokens in (*samples, best.tokens)]
    assert "unseen" not in get_page_markup(app)
    assert f"★ Beam {best.text}" in get_page_text(open_page("beam", get_app_settings(app)))


def test_every_stage_works_on_a_neural_model(neural_model):
    stages = [stage_class() for stage_class in pg.Stage.get_subclasses().values()]
    for start in range(0, len(stages), 12):
        chains = (pg.Strategy(pg.TopK(99), stage) for stage in stages[start : start + 12])
        app = open_page("step", build_neural_settings(*chains, prompt="Hi", step=2))
        assert not list_page_errors(app)
        assert len(list_sentences(app)) == len(stages[start : start + 12])


def test_a_step_needs_one_forward_pass_and_an_ineffective_knob_change_needs_none(neural_model):
    app = open_page("step", build_neural_settings(*SIX_METHODS, prompt="One pass", step=1))
    press_button(app, "forward")
    initial_pass_count = neural_model.forward_pass_count
    expected_sentences = list_sentences(press_button(app, "forward"))
    assert len(set(expected_sentences)) > 2
    assert neural_model.forward_pass_count == initial_pass_count + 1
    change_setting(app, "strategies.3.method.stages.0.p", 0.90001)
    assert list_sentences(app) == expected_sentences
    assert "p = 0.90001" in get_page_text(app)
    assert neural_model.forward_pass_count == initial_pass_count + 1


def test_whitespace_and_byte_tokens_are_displayed(neural_model):
    app = open_page("step", build_neural_settings(pg.Strategy(), prompt="뷁\n", opened=0))
    assert "<0xEB> <0xB7> <0x81> ↵" in get_page_text(app)
    assert 'dir="auto">뷁\n' in get_page_markup(app)
    for label in ("␣", "↵", "<0xEC>"):
        force_token(app, label)
    assert list_forced_tokens(app) == ["␣", "↵", "&lt;0xEC&gt;"]
    assert "✎ <0xEC>" in [row["label"] for row in get_chart_rows(press_button(app, "back"))]
    beam_app = open_page("beam", get_app_settings(app))
    assert "\ufffd" not in get_page_text(app) + get_page_text(beam_app) + str(
        get_chart_rows(beam_app, 0, "boxes")
    )


def test_a_replay_keeps_its_tokens_until_its_parameters_change(neural_model):
    method = pg.Strategy(pg.TopP(0.9))
    settings = build_step_settings(method, prompt="Hi")
    # The draws do not yield these tokens, which simulates different logits.
    tokens = tuple(neural_model.reading.tokens("zq zq"))
    link = build_share_link("step", build_replay_settings(settings, method, 3, tokens))
    app = open_page("step", Link.from_code(link.to_code(link.list_texts())).settings)
    expected_prefix = " ".join(map(format_token, tokens))
    assert list_sentences(app)[0].startswith(expected_prefix)
    assert list_forced_tokens(app) == []
    replay_settings = get_app_settings(app)
    for path, value in (("seed", 1), ("strategies.0.method.stages.0.p", 0.5), ("prompt", "Ho")):
        assert not list_sentences(
            open_page("step", replace_path_value(replay_settings, path, value))
        )[0].startswith(expected_prefix)


def test_both_models_are_displayed_with_separate_branches(neural_model, listed_neural_model):
    branches = Branch(1, "x", ("e",)), Branch(1, "x", ("q",), model=listed_neural_model)
    methods = pg.Strategy(pg.Greedy()), pg.Strategy(pg.TopP(0.9))
    app = open_page("step", build_step_settings(*methods, context="models", branches=branches))
    survivor_count = (methods[1].apply(neural_model.distribution("x")) > 0).sum()
    page_text = get_page_text(app)
    assert (
        page_text.index("N-gram model") < page_text.index("4 of 5 kept") < page_text.index("tiny")
    )
    assert f"{survivor_count} of {len(neural_model.vocabulary)} kept" in page_text
    assert list_sentences(press_button(app, "forward")) == list_forced_tokens(app) == ["e", "q"]


def test_closing_a_models_funnel_restores_both_panels(neural_model):
    app = open_page("step", build_step_settings(pg.Strategy(pg.TopP(0.9)), context="models"))
    initial_settings = get_app_settings(app)
    send_event(app, "step-panels", "neural0:open")
    assert f"Model {len(neural_model.vocabulary)}" in get_page_text(app)
    assert "1. Top-p" in get_page_text(app)
    assert get_app_settings(send_event(app, "step-top", "close")) == initial_settings
    assert len(list_charts(app)) == 2


def test_a_neural_model_has_slider_frames_only_at_step_zero(neural_model):
    app = open_page("step", build_neural_settings(pg.Strategy(pg.TopP(0.9)), prompt="Frames"))
    name, initial_pass_count = (
        "step-knob-neural0-strategies.0.method.stages.0.p:p",
        neural_model.forward_pass_count,
    )
    assert list(request_frames(app, name, [0.1], cursor=0)[0]) == [0.1]
    assert request_frames(app, name, [0.1, 0.5], cursor=3) == ({}, [0.1, 0.5])
    assert neural_model.forward_pass_count == initial_pass_count


def test_the_models_context_reports_a_missing_neural_dependency(monkeypatch):
    monkeypatch.setattr(neural_models, "is_available", lambda: False)
    app = open_page("step", build_step_settings(pg.Strategy(), context="models"))
    assert "neural" in " ".join(list_page_errors(app))
    assert list_sentences(change_setting(app, "views.step.context", "own")) == [""]


@pytest.mark.parametrize(
    ("boundaries", "expected_sentence", "has_start_token"),
    [("standard", "a b END", True), ("counted", "a b END", True), ("none", "a b a", False)],
)
def test_step_and_beam_follow_the_boundary_convention(
    boundaries, expected_sentence, has_start_token
):
    settings = build_step_settings(
        pg.Strategy(pg.Greedy()), pg.Beam(1), text="a b", prompt="", step=3
    )
    settings = replace(
        replace_path_value(settings, "model.boundaries", boundaries), max_new_tokens=3
    )
    app = open_page("step", settings)
    assert list_sentences(app) == [expected_sentence] * 2
    assert ('prompt">&lt;s&gt;' in get_page_markup(app)) == has_start_token
    unseen_count = get_page_markup(app).count('pg-chip unseen" data-pick')
    assert unseen_count == (0 if has_start_token else 2)  # Only "b a" is unseen.
    assert "<s>" not in [row["token"] for row in get_chart_rows(app)]
    assert f"★ Beam {expected_sentence.replace('END', '</s>')}" in get_page_text(
        open_page("beam", settings)
    )


def test_an_imported_model_has_no_unseen_pairs(tmp_path):
    model = pg.NgramModel(pg.Corpus.from_text(FORK), 3, pg.KneserNey())
    model.write_arpa(tmp_path / "fork.arpa")
    source = Source.from_arpa((tmp_path / "fork.arpa").read_text())
    settings = replace(
        build_step_settings(pg.Strategy(pg.Greedy()), opened=0).replace_source(source), prompt="x"
    )
    app = open_page("step", settings)
    assert list_sentences(app) == ["a END"]
    assert get_chart_rows(app)[0]["before"] == pytest.approx(
        model.distribution("x").max(), abs=1e-5
    )
    assert list_forced_tokens(force_token(app, "x")) == ["x"]
    assert "unseen" not in get_page_markup(app)
    assert "★ Beam x a </s>" in get_page_text(open_page("beam", settings))


@pytest.mark.parametrize(
    "tokenizer_class",
    [subclass for subclass in Tokenizer.get_subclasses().values() if subclass.is_available()],
)
def test_any_candidate_can_be_forced_by_typing_its_label(tokenizer_class):
    settings = Settings().with_text(
        "한국어 말을 배운다.\n한글 말은 쉽다.", Reading("lines", tokenizer_class())
    )
    settings = replace_path_value(replace(settings, prompt="한국어"), "views.step.opened", 0)
    app = open_page("step", settings)
    for index in (1, 2):
        rows = [row for row in get_chart_rows(app) if row["token"] not in ("", "</s>")]
        assert list_forced_tokens(force_token(app, rows[index]["name"]))[-1] == rows[index]["name"]
    assert not list_page_errors(app) + list_page_errors(open_page("beam", settings))


def test_a_link_requires_confirmation_to_load_a_neural_model(listed_neural_model, monkeypatch):
    monkeypatch.setattr(neural_models, "_loaded_models", {})
    app = open_page("step")
    app.session_state["settings"], app.session_state["jobs held"] = (
        build_neural_settings(pg.Strategy()),
        True,
    )
    assert "takes a while to load" in get_page_text(rerun_app(app))
    assert not neural_models._loaded_models
    assert list_charts(click_button(app, "run-job-1"))
