from dataclasses import replace

import pytest

import playground as pg
from playground.settings import Entry, ModelSettings, Settings
from playground.settings.fields import MAX_SAFE_INTEGER
from playground.settings.paths import replace_path_value
from playground.text import Reading
from tests.ui.app import (
    click_button,
    get_app_settings,
    get_control,
    get_page_markup,
    get_page_text,
    list_charts,
    list_page_errors,
    move_cursor,
    open_page,
    rerun_app,
    send_event,
)

LOOP_SETTINGS = Settings().select_example("loop_en")


def replace_beam(settings, beam):
    return replace(settings, strategies=(Entry(3, beam),))


def test_the_default_view_shows_the_last_step():
    app = open_page("beam")
    assert len(list_charts(app)) == 1
    assert "The search stopped here" in get_page_text(app)
    cursor = get_control(app, "beam-step")
    assert cursor["value"] == cursor["high"] > 1


def test_an_early_winner_is_reported_with_its_step():
    # With no length penalty, "a </s>" wins at step 2, and the pool fills a step later.
    settings = replace(Settings(model=ModelSettings(2, pg.Mle())).with_text("a\na\na b"), prompt="")
    app = open_page("beam", replace_beam(settings, pg.Beam(2, 0)))
    assert "had finished at step 2" in get_page_text(app)
    assert 'data-transport="2"' in get_page_markup(app)
    assert "Step 2 took" in get_page_text(send_event(app, "beam-step", 2))
    assert "had finished" not in get_page_text(open_page("beam"))


def test_stepping_fills_the_pool_and_the_last_step_tracks_the_end():
    app = move_cursor(open_page("beam", LOOP_SETTINGS), "beam-step", "first")
    assert "starts from one sentence" in get_page_text(app)
    move_cursor(app, "beam-step", "next")
    assert "Step 1 took the best 6: 3 kept, 0 finished, 3 pruned." in get_page_text(app)
    assert "No sentence has finished yet." in get_page_text(app)
    assert "stopped" not in get_page_text(app)
    move_cursor(app, "beam-step", "last")
    assert "it holds 3 of 3" in get_page_text(app)
    assert get_app_settings(app).views.beam.step == MAX_SAFE_INTEGER


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_loop_example_overrides_the_current_settings(language):
    settings = replace_beam(Settings(model=ModelSettings(1), max_new_tokens=2), pg.Beam(1, 0, 1))
    app = click_button(open_page("beam", settings, language), "beam-loop")
    assert get_app_settings(app).source.example == f"loop_{language}"
    expected_texts = {"en": "the beam ends with the better score", "ko": "빔의 점수가 더 높습니다"}
    assert expected_texts[language] in get_page_text(app)


def test_the_loop_example_keeps_the_user_text_in_the_menu():
    user_settings = Settings().with_text("my own words")
    app = click_button(open_page("beam", user_settings), "beam-loop")
    assert "Text: my own words…" in app.sidebar.selectbox[0].options


def test_the_looping_example_can_be_undone():
    user_settings = replace_beam(Settings(max_new_tokens=5).with_text("my own words"), pg.Beam(7))
    app = open_page("beam", user_settings)
    initial_settings = get_app_settings(app)
    assert get_app_settings(click_button(app, "beam-loop")) != initial_settings
    assert get_app_settings(click_button(app, "undo")) == initial_settings


def test_the_ban_toggle_updates_the_listed_beam_and_restores_its_n():
    app = open_page("beam", replace_beam(LOOP_SETTINGS, pg.Beam(4, no_repeat_ngram=3)))
    for is_enabled, n in ((False, 0), (True, 3)):
        app.toggle(key="beam-ban").set_value(is_enabled)
        assert get_app_settings(rerun_app(app)).find_entry(3).method == pg.Beam(
            4, no_repeat_ngram=n
        )
        app = open_page(
            "beam", get_app_settings(app)
        )  # A new session restores n from the settings.


def test_the_page_uses_an_unlisted_beam_if_none_is_listed():
    app = open_page("beam", replace(LOOP_SETTINGS, strategies=()))
    app.toggle(key="beam-ban").set_value(True)
    assert get_app_settings(rerun_app(app)).views.beam.spare.no_repeat_ngram == 2
    assert get_app_settings(app).strategies == ()


@pytest.mark.parametrize(("slot", "width"), [(5, 4), (None, 2), (9, 2)])
def test_the_selected_beam_is_displayed(slot, width):
    settings = replace(LOOP_SETTINGS, strategies=(Entry(3, pg.Beam(2)), Entry(5, pg.Beam(4))))
    app = open_page("beam", replace_path_value(settings, "views.beam.slot", slot))
    assert f"holds {width} of {width}" in get_page_text(app)


LONG_SEARCH_SETTINGS = replace_beam(replace(LOOP_SETTINGS, max_new_tokens=60), pg.Beam(16, 3))
MLE_SETTINGS = Settings(model=ModelSettings(2, pg.Mle()))


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        (MLE_SETTINGS.with_text("word"), "every sentence has ended"),
        (
            replace_beam(LOOP_SETTINGS, pg.Beam(2, 0)),
            "the pool is full, and the best running score",
        ),
        (replace_path_value(LOOP_SETTINGS, "views.beam.step", 400), "at the length limit"),
        (LONG_SEARCH_SETTINGS, "shows the first 30 steps"),
        (
            replace_path_value(LONG_SEARCH_SETTINGS, "views.beam.step", 45),
            "shows the 30 steps up to this one",
        ),
        (replace_beam(LOOP_SETTINGS, pg.Beam(2, -1e300)), "stopped"),
        (replace(LOOP_SETTINGS, prompt="never seen " * 150), "stopped"),
        (
            replace_beam(
                replace(MLE_SETTINGS.with_text("a b a c"), prompt="a b a b"), pg.Beam(2, 1, 1)
            ),
            "every next token is banned",
        ),
    ],
)
def test_edge_case_searches_are_explained(settings, expected_text):
    app = open_page("beam", settings)
    assert not list_page_errors(app)
    assert expected_text in get_page_text(app)
    assert " nan " not in get_page_text(app).lower()


def test_tokens_are_escaped():
    text = "<img/src=x> **x** constructor"
    app = open_page("beam", Settings().with_text(text, Reading("lines", "whitespace")))
    assert text in get_page_text(app)
    assert "<img" not in get_page_markup(app)
