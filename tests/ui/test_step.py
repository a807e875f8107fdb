import re
from dataclasses import dataclass, replace

import pytest

import playground as pg
from playground import catalogue
from playground.decoding import Beam, Stage
from playground.decoding.stages.base import FeedbackStage
from playground.settings import Entry, Settings
from playground.settings.paths import replace_path_value
from playground.settings.views.step import UNLISTED_SLOT, Branch, StepView
from playground_ui.runtime import jobs
from playground_ui.views.step.actions import build_replay_settings
from tests.ui.app import (
    click_button,
    find_widget,
    get_app_settings,
    get_chart_rows,
    get_control,
    get_frame,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    move_cursor,
    open_page,
    rerun_app,
    send_event,
)

# After "x": a 5/12, b 2/12, c 2/12, d 2/12, e 1/12.
FORK = "\n".join(f"x {word}" for word in "aaaaabbccdde")


def build_step_settings(*methods, text=FORK, prompt="x", **view):
    entries = tuple(Entry(slot, method) for slot, method in enumerate(methods))
    settings = replace(Settings().with_text(text), prompt=prompt, strategies=entries)
    return replace_path_value(
        replace_path_value(settings, "model.smoother", pg.Mle()), "views.step", StepView(**view)
    )


def list_forced_tokens(app):
    """Return the tokens that are marked as forced in the sentences."""
    return re.findall(r'class="pg-chip forced[^"]*" data-pick[^>]*>([^<]*)<', get_page_markup(app))


def force_token(app, typed_text):
    find_widget(app.text_input, "step-force").input(typed_text)
    return rerun_app(app)


def change_setting(app, path, value):
    app.session_state["settings"] = replace_path_value(get_app_settings(app), path, value)
    return rerun_app(app)


def press_button(app, name):
    actions = {"reset": "first", "back": "back", "forward": "next", "end": "last"}
    if name in actions:
        return move_cursor(app, "step", actions[name])
    if name == "draws":
        return send_event(app, "step-buttons", name)
    return click_button(app, f"step-{name}")


def list_sentences(app):
    """Return the generated tokens of each panel, joined by spaces."""
    chip_pattern = r'data-pick="\d+"[^>]*>([^<]*)<'
    token_lists = (
        re.findall(chip_pattern, part)
        for part in get_frame(app).values()
        if "step-sentence" in part
    )
    return [" ".join(tokens).replace("&lt;/s&gt;", "END") for tokens in token_lists]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_first_view_has_six_charts(language):
    assert len(list_charts(open_page("step", language=language))) == 6


def test_an_underflowed_survivor_is_not_displayed_as_zero():
    rows = get_chart_rows(open_page("step", build_step_settings(pg.Strategy(pg.Temperature(1e-6)))))
    assert [row["value"] for row in rows[:2]] == ["42% → 100%", "17% → <0.01%"]


def test_a_panel_shows_the_cutoff_and_the_tie():
    app = open_page("step", build_step_settings(pg.Strategy(pg.TopK(2))))
    assert [(row["label"], row["value"], row["cut"]) for row in get_chart_rows(app)] == [
        ("► a", "42% → 71%", False),
        ("b", "17% → 29%", False),
        ("c", "17% ✕", True),
        ("d", "17% ✕", False),
        ("e", "8.3% ✕", False),
    ]
    assert "2 of 5 kept, mass 58%." in get_page_text(app)
    assert "3 tokens tie at the cut; vocabulary order keeps 1." in get_page_text(app)


def test_a_beam_panel_reports_a_split_tie():
    page_text = get_page_text(open_page("step", build_step_settings(Beam(3))))
    assert (
        "the best 3 go on, 3 from this one. 3 tokens tie at the cut; vocabulary order keeps 2."
        in page_text
    )
    assert "tie" not in get_page_text(open_page("step", build_step_settings(Beam(1)))).split()


def test_forward_end_back_and_reset_change_the_step():
    app = open_page("step", build_step_settings(pg.Strategy(pg.Greedy()), Beam(2)))
    assert list_sentences(press_button(app, "forward")) == ["a", "a"]
    assert list_sentences(press_button(app, "end")) == ["a END", "a END"]
    assert get_control(app, "step")["high"] == 2
    assert list_sentences(press_button(app, "back")) == ["a", "a"]
    assert list_sentences(press_button(app, "reset")) == ["", ""]


def test_new_draws_iterates_over_the_samples_of_a_run():
    model = pg.NgramModel(pg.Corpus.from_text(FORK), 2, pg.Mle())
    app = open_page("step", build_step_settings(pg.Strategy(), step=1))
    first_tokens = list_sentences(app) + [
        list_sentences(press_button(app, "draws"))[0] for _ in range(5)
    ]
    assert first_tokens == [sample[1] for sample in pg.generate(model, pg.Strategy(), "x", 6)]
    assert len(set(first_tokens)) > 1


def test_an_unlisted_method_is_replayed():
    model = pg.NgramModel(pg.Corpus.from_text(FORK), 2, pg.Mle())
    unlisted_strategy, settings = pg.Strategy(pg.Temperature(3)), build_step_settings(pg.Strategy())
    app = open_page("step", build_replay_settings(replace(settings, seed=4), unlisted_strategy, 17))
    assert list_sentences(app) == [
        pg.generate(model, unlisted_strategy, "x", seed=4)[17][1] + " END"
    ]
    assert get_app_settings(app).strategies == settings.strategies
    assert get_app_settings(app).views.step.opened == UNLISTED_SLOT
    assert build_replay_settings(settings, pg.Strategy(), 1).views.step.guest is None


def test_a_shared_context_uses_the_leaders_sentence():
    methods = pg.Strategy(pg.Greedy()), Beam(2), pg.Strategy(pg.Xtc(0.15, 1), pg.Greedy())
    assert list_sentences(open_page("step", build_step_settings(*methods, step=1))) == [
        "a",
        "a",
        "d",
    ]
    app = open_page("step", build_step_settings(*methods, step=1, context="shared", leader=2))
    assert list_sentences(app) == ["d"] * 3
    press_button(app, "back")
    assert [get_chart_rows(app, index)[0]["picked"] for index in range(3)] == [True, True, False]


def test_a_typed_token_is_forced_and_an_unknown_token_is_rejected():
    app = open_page("step", build_step_settings(pg.Strategy(pg.Greedy()), opened=0))
    find_widget(app.text_input, "step-force").input("zebra")
    assert "zebra cannot be forced" in get_page_markup(rerun_app(app)) + str(list_page_errors(app))
    find_widget(app.text_input, "step-force").input("x")
    assert get_app_settings(rerun_app(app)).views.step.branches == (Branch(0, "x", ("x",), (0,)),)
    assert 'class="pg-chip forced unseen"' in get_page_markup(app)


@pytest.mark.parametrize(
    ("typed_text", "expected_error"),
    [
        ("<s>", "<s> only marks the start of a sentence"),
        ("a b", "more than one token: a · b"),
        ("<unk>", "<unk> cannot be forced"),
        (" ", "␣ cannot be forced"),
    ],
)
def test_an_invalid_forced_token_reports_an_error(typed_text, expected_error):
    app = force_token(open_page("step", build_step_settings(pg.Strategy(), opened=0)), typed_text)
    assert expected_error in " ".join(list_page_errors(app))
    assert get_app_settings(app).views.step.branches == ()


def test_changing_a_knob_or_the_seed_preserves_the_forced_tokens():
    settings = build_step_settings(pg.Strategy(pg.TopK(5)), opened=0, step=1, sample=2)
    app = force_token(open_page("step", settings), "x")
    [sentence] = list_sentences(app)
    assert sentence.split()[0] != "a"  # So top-k 1 would not have drawn it.
    for path, value in (("seed", 1), ("seed", 2), ("strategies.0.method.stages.0.k", 1)):
        assert list_forced_tokens(change_setting(app, path, value)) == ["x"]
        assert list_sentences(app)[0].split()[:2] == sentence.split()[:2]
    page_text = get_page_text(change_setting(app, "views.step.step", 0))
    assert "It takes a but the sentence is held at" in page_text
    assert "you forced" not in page_text


def test_forcing_twice_in_beam_marks_two_tokens_and_the_tree_starts_after_them():
    text = "x a p q\nx a p q\nx b r s t\nx c"
    app = force_token(
        open_page("step", build_step_settings(Beam(1), Beam(2), text=text, opened=1)), "b"
    )
    force_token(press_button(app, "forward"), "p")
    assert (list_sentences(app), list_forced_tokens(app)) == (["b r p q END"], ["b", "p"])
    page_text = get_page_text(press_button(app, "tree"))
    assert "from the Step page: x b r p" in page_text
    assert "★ Beam x b r p q </s>" in page_text
    assert "of 2." in page_text  # The pool of the second beam.
    app.switch_page("pages/beam.py").button(key="beam-drop").click()
    assert "★ Beam x a p q </s>" in get_page_text(rerun_app(app))


def test_an_unlisted_beam_opens_as_a_tree():
    app = open_page("step", build_replay_settings(build_step_settings(Beam(2)), Beam(5), 0))
    assert "holds 5 of 5" in get_page_text(press_button(app, "tree"))


def test_a_branch_without_forced_positions_keeps_all_its_tokens():
    branches = (Branch(0, "x", ("b", "x")),)
    app = open_page(
        "step", build_step_settings(pg.Strategy(pg.Greedy()), step=3, branches=branches)
    )
    assert (list_sentences(app), list_forced_tokens(app)) == (["b x a"], ["x"])


def test_removing_a_strategy_clears_references_to_its_slot():
    branches = (Branch(1, "x", ("e",)),)
    settings = build_step_settings(
        pg.Strategy(), Beam(), step=1, branches=branches, opened=1, leader=1
    )
    settings = settings.remove_strategy(1).add_strategy(pg.Strategy(pg.Greedy()))
    assert settings.views.step == StepView(step=1)


def test_bars_are_probabilities_and_the_data_table_lists_tokens():
    app = open_page(
        "step", build_step_settings(pg.Strategy(pg.Greedy()), pg.Strategy(pg.Temperature(1)))
    )
    assert [get_chart_rows(app, index)[0]["after"] for index in (0, 1)] == pytest.approx(
        [1, 5 / 12]
    )
    table_name, titles = list_charts(app)[0]["listing"]
    table_rows = [
        {title: row[field] for field, title in titles} for row in get_chart_rows(app, 0, table_name)
    ]
    assert table_rows[:2] == [
        {"Token": "a", "Rank in the model": "1", "Before": "41.7%", "After": "100.0%"},
        {"Token": "b", "Rank in the model": "2", "Before": "16.7%", "After": "removed"},
    ]


def test_korean_labels_do_not_describe_survivors_as_eliminated():
    settings = replace_path_value(Settings().select_example("town_ko"), "views.step.opened", 5)
    model_column = get_chart_rows(open_page("step", settings, "ko"))
    assert model_column[-1]["label"].startswith("나머지")
    assert not [row for row in model_column if "탈락" in row["label"]]


def test_a_panel_links_to_its_hidden_sliders():
    stages = pg.Temperature(2), pg.TopK(4), pg.TopP(), pg.MinP(), pg.Epsilon()
    assert "+ 2 more: all sliders" in get_page_text(
        open_page("step", build_step_settings(pg.Strategy(*stages)))
    )
    assert "all sliders" not in get_page_text(
        open_page("step", build_step_settings(pg.Strategy(*stages[:3])))
    )


def test_a_branch_is_ignored_after_another_prompt():
    branches = (Branch(0, "x", ("e",)),)
    settings = build_step_settings(pg.Strategy(pg.Greedy()), step=1, branches=branches)
    assert list_sentences(open_page("step", settings)) == ["e"]
    assert list_sentences(open_page("step", replace(settings, prompt=""))) == ["x"]


def test_truncated_and_banned_sentences_are_marked():
    settings = build_step_settings(
        pg.Strategy(), pg.Strategy(pg.NoRepeatNgram(1)), prompt="a b c d e x", step=9
    )
    page_text = get_page_text(open_page("step", replace(settings, max_new_tokens=1)))
    assert (page_text.count("cut off"), page_text.count("all banned")) == (1, 1)


def test_the_funnel_shows_which_stage_demoted_or_removed_a_token():
    chain = pg.Strategy(pg.PresencePenalty(3), pg.TopK(3), pg.Mirostat(2))
    app = open_page("step", build_step_settings(chain, prompt="a x", opened=0))
    first_rows = [get_chart_rows(app, column)[0] for column in range(4)]
    # 5 · e⁻³ / (7 + 5 · e⁻³) = 0.034
    assert [(row["label"], row["value"]) for row in first_rows] == [
        *[("a", "42%"), ("a", "↓ 3.4%")],
        *[("a", "3.4% ✕"), ("a", "")],
    ]
    assert get_chart_rows(app, 6)[0]["value"] == 4  # Mirostat's threshold starts at 2 · tau.


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("opened", [None, 0, 1, 2])
def test_every_stage_renders_without_errors(language, opened):
    stages = [
        stage_class()
        for stage_class in Stage.get_subclasses().values()
        if stage_class.__module__.startswith("playground")
    ]
    chains = [pg.Strategy(stage) for stage in stages[::-1] if opened is None]
    stateless_stages = [stage for stage in stages if not isinstance(stage, FeedbackStage)]
    long_chains = (
        pg.Strategy(*stateless_stages[:9], pg.AdaptiveP()),
        pg.Strategy(*stateless_stages[9:], pg.Mirostat()),
    )
    methods = chains or [*long_chains, Beam()]
    for method_batch in filter(None, (methods[:10], methods[10:])):
        step_settings = build_step_settings(*method_batch, opened=opened, step=2)
        settings = replace(
            Settings().select_example("town_en"), strategies=step_settings.strategies
        )
        app = open_page("step", replace(settings, views=step_settings.views), language)
        assert not list_page_errors(app)
        assert len(list_charts(app)) >= (2 if opened is not None else len(method_batch))


def test_adaptive_stages_report_their_adapted_values():
    # H = 1.4678 of at most ln 5, so the temperature is 0 + 2 · 0.912. Then a is drawn, with 5/12:
    # the average is 0.5 · 0.1 + 0.5 · 5/12 = 0.258, and the target max(2 · 0.1 − 0.258, 0).
    page_text = get_page_text(
        open_page("step", build_step_settings(pg.Strategy(pg.DynamicTemperature(1, 1))))
    )
    assert "sets the temperature to 1.82" in page_text
    branches = (Branch(0, "x", ("a",)),)
    settings = build_step_settings(pg.Strategy(pg.AdaptiveP(0.1, 0.5)), step=1, branches=branches)
    page_text = get_page_text(open_page("step", settings))
    assert (
        "average 0.26 against a target of 0.1, so it favours probabilities near 0.00" in page_text
    )


def test_a_panel_explains_both_truncation_and_reordering():
    page_text = get_page_text(
        open_page("step", build_step_settings(pg.Strategy(pg.TopK(4), pg.AdaptiveP())))
    )
    assert page_text.index("the cut falls after rank 4") < page_text.index(
        "favours probabilities near"
    )


def test_a_panel_applies_dry_sequence_breakers():
    methods = (pg.Strategy(pg.Dry(5, allowed=1, breakers=breakers)) for breakers in ((), ("x",)))
    app = open_page("step", build_step_settings(*methods, prompt="x a x"))
    assert [get_chart_rows(app, index)[0]["after"] < 0.1 for index in (0, 1)] == [True, False]


def test_a_custom_stage_gets_a_generic_explanation(monkeypatch, request):
    @dataclass(frozen=True)
    class Halve(Stage):
        def __call__(self, candidates, context):
            return candidates.keep(candidates.counts // 2)

    # The subclass outlives the test; marking it abstract keeps it out of later tests' menus.
    request.addfinalizer(lambda: setattr(Halve, "__abstractmethods__", frozenset({"__call__"})))
    for part, text in {"name": "Halving", "about": "Keeps the better half."}.items():
        monkeypatch.setitem(catalogue._load_templates("methods"), f"methods.Halve.{part}.en", text)
    page_text = get_page_text(open_page("step", build_step_settings(pg.Strategy(Halve()))))
    assert "Halving cuts after rank 2; the next token has 16.7%." in page_text
    assert "Its rule: Keeps the better half." in page_text


@pytest.mark.parametrize(
    "settings",
    [
        build_step_settings(
            pg.Strategy(pg.Temperature(1e-6)), pg.Strategy(pg.TopP(0)), Beam(), text="word"
        ),
        build_step_settings(
            pg.Strategy(pg.Temperature(0)), pg.Strategy(pg.TopK(999)), prompt="", step=10**9
        ),
        build_step_settings(Beam(16), prompt="never seen", opened=0, step=99),
        build_step_settings(pg.Strategy(), opened=9, leader=5, context="shared", sample=2**53 - 2),
        build_step_settings(pg.Strategy(), step=3, branches=(Branch(0, "x", ("gone", "<unk>")),)),
        build_step_settings(
            pg.Strategy(pg.NoRepeatNgram(1), pg.Mirostat()), prompt="a b c d e x", opened=0
        ),
        build_step_settings(pg.Strategy(), Beam(), text="x <unk>", step=1),
        build_step_settings(pg.Strategy(pg.TopP()), Beam(), text="x <unk>"),
    ],
)
def test_edge_case_settings_render_without_errors(settings):
    app = open_page("step", settings)
    assert not list_page_errors(app)
    assert list_charts(app)
    assert "nan" not in get_page_text(app).lower().split()


@pytest.mark.parametrize("page", ["step", "beam"])
def test_a_long_job_from_a_link_requires_confirmation(page, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNCONFIRMED_CPU_SECONDS", 0)
    settings = build_step_settings(pg.Strategy(pg.Dry()), Beam(16), text=f"{FORK} {page}", step=500)
    app = open_page(page, build_step_settings(Beam()))
    app.session_state["settings"] = replace(settings, max_new_tokens=500)
    app.session_state["jobs held"] = True
    assert "Run it, or change a setting first" in get_page_text(rerun_app(app))
    assert not list_charts(app)
    next(button for button in app.button if button.label == "Run").click()
    assert list_charts(rerun_app(app))
    assert get_control(app, "step" if page == "step" else "beam-step")["value"] > 0


def test_an_empty_strategy_list_shows_a_notice():
    assert "No strategy is shown here" in get_page_text(open_page("step", build_step_settings()))


@pytest.mark.parametrize("view", [{"opened": 0}, {"context": "models"}], ids=["funnel", "models"])
def test_an_added_strategy_is_displayed(view, listed_neural_model):
    app = open_page("step", build_step_settings(pg.Strategy(pg.TopP()), **view))
    click_button(app, "editor-button")
    click_button(app, "editor-add-MinP")
    assert re.search("Min-p changes nothing|The floor is", get_page_text(app))
    assert "The running total" not in get_page_text(app)


def test_a_lowered_view_setting_gets_a_new_budget(monkeypatch):
    app = open_page("step", build_step_settings(pg.Strategy(), text=f"{FORK} budget"))
    monkeypatch.setattr(jobs, "MAX_UNCONFIRMED_CPU_SECONDS", 0)
    app.session_state["jobs held"] = True
    assert "Run it" in get_page_text(change_setting(app, "seed", 47))
    monkeypatch.setattr(jobs, "MAX_UNCONFIRMED_CPU_SECONDS", 5)
    assert list_charts(send_event(app, "step", 1))
