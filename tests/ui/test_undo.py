from dataclasses import replace

from playground.settings import Settings, Text
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground_ui.runtime.history import MAX_UNDO_DEPTH, Edit, UndoHistory
from tests.ui.app import click_button, get_app_settings, get_page_text, open_page, rerun_app

INITIAL_SETTINGS = Settings()


def test_a_drag_is_one_entry_and_the_next_drag_another():
    history = UndoHistory()
    for seed, is_held in enumerate([True, True, False, True, False]):
        history.record_edit(Edit(Settings(seed=seed), Settings(seed=seed + 1)), is_dragging=is_held)
    assert [(edit.before.seed, edit.after.seed) for edit in history.undo_stack] == [(0, 3), (3, 5)]


def test_a_step_is_not_recorded_and_is_preserved_by_undo():
    history, edited_settings = UndoHistory(), replace(INITIAL_SETTINGS, seed=1)
    stepped_settings = replace_path_value(edited_settings, "views.step.step", 4)
    history.record_edit(Edit(INITIAL_SETTINGS, edited_settings))
    history.record_edit(Edit(edited_settings, stepped_settings))
    [edit] = history.undo_stack
    assert edit.revert_settings(stepped_settings) == replace_path_value(
        INITIAL_SETTINGS, "views.step.step", 4
    )


def test_a_text_typed_into_a_page_is_an_entry():
    assert UndoHistory().record_edit(
        Edit(
            INITIAL_SETTINGS, replace_path_value(INITIAL_SETTINGS, "views.score.text", Text("a b"))
        )
    )


def test_the_oldest_entries_are_dropped_at_the_maximum_depth():
    history = UndoHistory()
    for seed in range(MAX_UNDO_DEPTH + 5):
        history.record_edit(Edit(Settings(seed=seed), Settings(seed=seed + 1)))
    assert [edit.before.seed for edit in history.undo_stack] == list(range(5, MAX_UNDO_DEPTH + 5))


def test_a_link_shows_a_replacement_notice_and_can_be_undone():
    user_settings, link_settings = Settings(seed=3), Settings(seed=9)
    app = open_page("corpus", user_settings)
    assert app.button(key="undo").disabled
    app.query_params["s"] = Link("corpus", link_settings).to_code([])
    assert "The link replaced your settings." in get_page_text(rerun_app(app))
    assert get_app_settings(click_button(app, "undo-replaced")) == user_settings
    assert "replaced your settings" not in get_page_text(app)
    assert get_app_settings(click_button(app, "redo")) == link_settings
    assert get_app_settings(click_button(app, "undo")) == user_settings
