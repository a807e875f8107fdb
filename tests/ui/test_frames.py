"""Frames and events: a frame equals what the page shows once its value is committed."""

import json
from dataclasses import replace

import pytest

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground_ui.figure import frames
from playground_ui.figure.model import encode_chart
from tests.ui.app import (
    click_button,
    decode_tables,
    get_app_settings,
    get_control,
    get_frame,
    list_figures,
    list_page_errors,
    open_page,
    request_frames,
    send_event,
    send_message,
)

TOWN = Settings().select_example("town_en")
TOP_P = "step-knob-5-strategies.5.method.stages.0.p:p"
ADD_K = "model.smoother.k:AddK"


@pytest.fixture(autouse=True)
def _build_all_requested_frames(monkeypatch):
    monkeypatch.setattr(frames, "BATCH_CPU_SECONDS", 60)
    monkeypatch.setattr(frames, "FRAME_CPU_SECONDS", 60)


def change_settings(settings=TOWN, **values):
    for path, value in values.items():
        settings = replace_path_value(settings, path.replace("__", "."), value)
    return settings


def assert_frame_matches_page(frame, app):
    """Assert that `frame` matches the page. Charts may omit data and round to three decimals."""
    page_frame = get_frame(app)
    assert len(frame) > 2
    for name, content in frame.items():
        if content.startswith('{"tables"'):
            for table_name, rows in decode_tables(content).items():
                page_rows = decode_tables(page_frame[name])[table_name]
                for row, page_row in zip(rows, page_rows, strict=True):
                    assert row == pytest.approx({key: page_row[key] for key in row}, abs=6e-4)
        elif name != "last":
            assert content == page_frame[name], name


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize(
    ("page", "settings", "name", "values"),
    [
        ("markov", TOWN, "views.markov.steps", [0, 1, 60]),
        ("markov", change_settings(views__markov__strategy=5), "views.markov.steps", [2]),
        ("beam", replace(TOWN, max_new_tokens=7), "beam-step", [0, 2, 7]),
        ("step", replace(TOWN, seed=3), "step", [0, 4, 11]),
        (
            "step",
            change_settings(views__step__context="shared", views__step__leader=5),
            "step",
            [3],
        ),
        ("step", change_settings(views__step__opened=5), "step", [2]),
        ("heatmap", TOWN, ADD_K, [0, 0.5]),
        (
            "heatmap",
            change_settings(model__order=3, model__smoother=pg.Interpolation((0.5, 0.5))),
            "model.smoother.weights:Interpolation:2",
            [0.1],
        ),
    ],
)
def test_a_frame_equals_the_committed_page(page, settings, name, values, language):
    app = open_page(page, settings, language)
    frames_by_value, failed = request_frames(app, name, values)
    assert (list(frames_by_value), failed) == (values, [])
    for value, frame in frames_by_value.items():
        assert_frame_matches_page(frame, send_event(app, name, value))


@pytest.mark.parametrize(("context", "leader"), [("own", None), ("shared", 1), ("shared", 5)])
def test_a_knobs_frames_are_those_at_the_cursor(context, leader):
    settings = change_settings(seed=5, views__step__context=context, views__step__leader=leader)
    app = open_page("step", settings)
    frame = request_frames(app, TOP_P, [0.4], cursor=3)[0][0.4]
    assert len(frame) == 4 * (6 if leader == 5 else 2 if leader else 1)
    assert_frame_matches_page(frame, send_event(send_event(app, "step", 3), TOP_P, 0.4))


def test_a_frame_of_compare_equals_the_committed_page():
    app = open_page("compare", change_settings(seed=2, samples=30, views__compare__details=True))
    send_event(app, "compare-table", "1")
    (name,) = (key for figure in list_figures(app) for key in figure["controls"] if "editor" in key)
    frame = request_frames(app, name, [1.7])[0][1.7]
    assert_frame_matches_page(frame, send_event(app, name, 1.7))


def test_sessions_share_frames_despite_unrelated_settings(monkeypatch):
    first_app = open_page("step", replace(TOWN, seed=41))
    expected = request_frames(first_app, TOP_P, [0.3], cursor=0)
    unrelated_values = {"strategies__4__method": pg.Strategy(pg.TopK(7)), "views__markov__steps": 9}
    second_app = open_page("step", change_settings(seed=41, samples=77, **unrelated_values))
    monkeypatch.setattr(frames, "_build_frame", pytest.fail)
    assert request_frames(second_app, TOP_P, [0.3], cursor=0) == expected


def test_a_source_key_changes_with_each_input():
    variants = [
        (TOWN, "en"),
        (TOWN, "ko"),
        (TOWN.with_text("a b"), "en"),
        (change_settings(model__smoother=pg.Mle()), "en"),
        (change_settings(model__smoother=pg.WittenBell()), "en"),
        (change_settings(views__markov__start="the"), "en"),
    ]
    apps = (open_page("markov", *variant) for variant in variants)
    assert len({get_control(app, "views.markov.steps")["source"] for app in apps}) == len(variants)


def test_an_invalid_value_does_not_fail_the_other_frames():
    frames_by_value, failed = request_frames(open_page("heatmap", TOWN), ADD_K, [-1, 2, "x"])
    assert (list(frames_by_value), failed) == ([2], [-1, "x"])


def test_a_second_hover_builds_no_more_frames():
    app = open_page("heatmap", TOWN.with_text("hover over it"))
    assert list(request_frames(app, ADD_K, [1], is_speculative=True)[0]) == [1]
    assert list(request_frames(app, ADD_K, [1, 2], is_speculative=True)[0]) == [1]
    assert list(request_frames(app, ADD_K, [1, 2])[0]) == [1, 2]


def test_a_busy_server_builds_only_a_sliders_coarse_frames(monkeypatch):
    monkeypatch.setattr(frames.priority, "is_contended", lambda: True)
    app, values = open_page("step", replace(TOWN, seed=43)), list(range(12))
    assert len(request_frames(app, TOP_P, [value / 20 for value in values], cursor=0)[0]) == 9
    assert list(request_frames(app, "step", values)[0]) == values


def test_a_frame_over_the_timeout_is_reported_as_failed(monkeypatch):
    app = open_page("step", replace(TOWN, seed=42))
    monkeypatch.setattr(frames, "FRAME_CPU_SECONDS", 0)
    assert request_frames(app, TOP_P, [0.5, 0.6], cursor=3) == ({}, [0.5, 0.6])


def test_repeated_events_are_applied_once_and_in_order():
    app = open_page("step", TOWN)
    event = {"name": "step-buttons", "value": "draws", "isHeld": False, "isLazy": False}
    events = [event | {"serial": serial} for serial in (1, 2, 3)]
    for count in (1, 2, 2, 3):
        send_message(app, "foreground", events=events[:count])
    assert get_app_settings(app).views.step.sample == 3
    send_message(app, "foreground", session="an earlier one", events=[event | {"serial": 9}])
    assert get_app_settings(app).views.step.sample == 3


def test_a_drag_is_one_undo_entry_and_a_typed_value_is_validated():
    app = open_page("heatmap", TOWN)
    for value, is_held in [(0.2, True), (0.3, True), (0.3, False)]:
        send_event(app, ADD_K, value, is_held)
    assert get_app_settings(send_event(app, ADD_K, "0,5")).model.smoother == pg.AddK(0.5)
    assert "at least 0, not -1" in list_page_errors(send_event(app, ADD_K, "-1"))[0]
    for expected in (pg.AddK(0.3), TOWN.model.smoother):
        assert get_app_settings(click_button(app, "undo")).model.smoother == expected


def test_nonfinite_chart_values_are_encoded_as_null():
    content = encode_chart({"rows": {"y": [1.5, float("nan"), float("-inf")]}}, height=9)
    assert json.loads(content) == {"tables": {"rows": [["y", [1.5, None, None]]]}, "height": 9}


def test_frames_are_not_stored_under_the_key_of_another_language():
    app = open_page("step", replace(TOWN, seed=44))
    app.session_state["language"] = "ko"
    assert request_frames(app, "step", [1]) == ({}, [])


def test_a_request_without_a_cursor_shares_no_frames_with_another_step():
    apps = (open_page("step", change_settings(seed=45, views__step__step=step)) for step in (0, 2))
    first_frame, second_frame = (request_frames(app, TOP_P, [0.5])[0][0.5] for app in apps)
    assert [
        frame["step-sentence-5"].count("data-pick") for frame in (first_frame, second_frame)
    ] == [0, 2]


def test_a_frame_that_crashes_is_answered_as_failed(monkeypatch):
    app = open_page("step", replace(TOWN, seed=46))
    monkeypatch.setattr(frames, "_build_frame", lambda *_: 1 / 0)
    assert request_frames(app, "step", [1, 2]) == ({}, [1, 2])
