import json
from dataclasses import replace

import pytest

from playground.catalogue import format_message
from playground.ngram import AddK, KneserNey
from playground.settings import ModelSettings, Settings
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground_ui.lessons import LESSONS
from tests.ui.app import (
    click_button,
    find_widget,
    get_app_settings,
    get_page_text,
    list_page_errors,
    open_page,
    rerun_app,
)


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lesson_opens_its_page_and_shows_its_question(lesson, language, request):
    if lesson.name == "memory":
        request.getfixturevalue("listed_neural_model")
    app = open_page(lesson.page, lesson.build_settings(language), language)
    assert not list_page_errors(app)
    assert format_message(f"lessons.{lesson.name}.question", language) in get_page_text(app)


def test_a_lesson_and_the_user_keep_separate_values_of_k():
    def select_smoother(smoother):
        next(menu for menu in app.sidebar.selectbox if menu.label == "Smoothing").select(smoother)
        return get_app_settings(rerun_app(app)).model.smoother

    def start_lesson(lesson):
        app.switch_page("pages/lessons.py").run().button(key=f"start-{lesson}").click()
        rerun_app(app)

    add_k = format_message("methods.AddK.menu")
    app = open_page("lessons", Settings(model=ModelSettings(smoother=AddK(1))))
    assert select_smoother("Kneser-Ney") == KneserNey()
    start_lesson("impossible")
    assert select_smoother(add_k) == AddK(0.01)
    start_lesson("tail")
    next(button for button in app.button if button.label == "Leave").click()
    rerun_app(app)
    assert select_smoother(add_k) == AddK(1)


def switch_language(app, name):
    app.sidebar.get("button_group")[0].set_value(name)
    return get_app_settings(rerun_app(app))


def test_a_lesson_follows_the_language_and_keeps_modified_knobs():
    def build_lesson_settings(language):
        return replace_path_value(
            LESSONS["impossible"].build_settings(language), "model.smoother", AddK(0.5)
        )

    assert switch_language(
        open_page("score", build_lesson_settings("en")), "한국어"
    ) == build_lesson_settings("ko")
    user_settings = build_lesson_settings("en").with_text("my own words")
    assert switch_language(open_page("score", user_settings), "한국어") == user_settings


def test_unmodified_first_visit_settings_follow_the_language():
    app = open_page("lessons", Settings.create_for_first_visit("en"))
    assert switch_language(app, "한국어") == Settings.create_for_first_visit("ko")


def test_a_draft_is_written_reordered_and_kept_through_other_lessons():
    draft_settings = Settings().add_view_to_draft("score").add_view_to_draft("step")
    app = open_page("lessons", draft_settings.add_view_to_draft("beam"))
    find_widget(app.text_area, "part-question-1").set_value("Why?")
    draft = get_app_settings(click_button(click_button(app, "part-up-1"), "part-remove-2")).draft
    assert [(part.page, part.question) for part in draft.parts] == [("step", "Why?"), ("score", "")]
    assert find_widget(app.text_area, "part-question-0").value == "Why?"
    assert get_app_settings(click_button(app, "start-chain")).draft == draft


TWO_PARTS = Settings().add_view_to_draft("score").add_view_to_draft("step")


def test_get_the_link_includes_an_edit_of_the_same_request_and_changes_nothing():
    app = open_page("lessons", TWO_PARTS)
    find_widget(app.text_area, "part-answer-1").set_value("Because.")
    expected = replace_path_value(TWO_PARTS, "draft.parts.1.answer", "Because.")
    assert get_app_settings(click_button(app, "lesson-link")) == expected
    component_data = (json.loads(component.proto.json) for component in app.get("bidi_component"))
    url = next(data["url"] for data in component_data if "url" in data)
    link = Link.from_code(url.partition("?s=")[2])
    assert (link.page, link.settings.lesson) == ("score", expected.draft)


def test_a_previewed_lesson_follows_edits_of_the_draft():
    app = open_page("lessons", TWO_PARTS)
    find_widget(app.text_area, "part-question-0").set_value("Why?")
    assert get_app_settings(click_button(app, "try-lesson")).lesson.parts[0].question == "Why?"
    find_widget(
        rerun_app(app.switch_page("pages/lessons.py")).text_area, "part-answer-0"
    ).set_value("So.")
    settings = get_app_settings(click_button(app, "part-down-0"))
    assert settings.lesson == settings.draft
    assert (settings.views.lessons.part, settings.lesson.parts[1].answer) == (1, "So.")
    assert "copy-lesson" not in [button.key for button in app.button]
    settings = get_app_settings(click_button(app, "part-remove-1"))
    assert (settings.views.lessons.part, settings.lesson) == (0, settings.draft)


def test_copying_another_lesson_reports_that_it_replaced_the_draft():
    other_lesson = Settings().add_view_to_draft("beam").draft
    app = open_page(
        "lessons", replace(Settings.from_lesson_part(other_lesson, 0), draft=TWO_PARTS.draft)
    )
    assert get_app_settings(click_button(app, "copy-lesson")).draft == other_lesson
    assert "replaced the one that you were writing" in get_page_text(app)
    settings = get_app_settings(click_button(app, "undo-replaced"))
    assert (settings.lesson, settings.draft) == (other_lesson, TWO_PARTS.draft)
