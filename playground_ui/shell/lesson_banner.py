"""Starts and leaves lessons, and renders a lesson's banner above the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from playground.settings import Settings
from playground.settings.custom_lesson import CUSTOM_LESSON_NAME, CustomLesson
from playground.settings.paths import replace_path_value
from playground_ui.lessons import LESSONS, Lesson
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import assets, jobs, messages, navigation, state
from playground_ui.shell import model_summary
from playground_ui.widgets import markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.markup import Markup

_BANNER_TEMPLATE = Markup(
    '<div class="pg-lesson {}"><p><b>{}</b> <span class="pg-muted">{}</span></p>{}{}</div>'
)
_TASK_TEMPLATE = Markup("<p>{}</p>")
_ANSWER_TEMPLATE = Markup("<details><summary>{}</summary><p>{}</p></details>")


class _Banner(NamedTuple):
    """The banner's content for a built-in lesson, or for one part of a custom lesson."""

    page: str
    heading: str
    position: str
    task: str
    reveal_label: str
    """The label of the element that reveals `answer`."""
    answer: str
    lesson_index: int
    start_callbacks: list[Callable[[], None]]
    """A callback that starts each lesson or part of the series. `lesson_index` indexes it."""


def start_lesson(lesson: Lesson) -> None:
    """Apply the settings of the built-in `lesson`, and switch to its page."""
    _open_lesson(lesson.build_settings(language.get_language()), lesson.page)


def start_part(lesson: CustomLesson, part_index: int) -> None:
    """Start one part of a custom `lesson`. Long jobs need confirmation, as after any link."""
    _open_lesson(Settings.from_lesson_part(lesson, part_index), lesson.parts[part_index].page)
    jobs.require_confirmation()


def render_banner(page: str) -> None:
    """Render the current lesson's banner on `page`, if a lesson is active."""
    name = state.get_settings().views.lessons.current
    if name != CUSTOM_LESSON_NAME and name not in LESSONS:
        return
    banner = (
        _build_custom_banner()
        if name == CUSTOM_LESSON_NAME
        else _build_builtin_banner(LESSONS[name])
    )
    task = banner.task and _TASK_TEMPLATE.format(banner.task)
    answer = banner.answer and _ANSWER_TEMPLATE.format(banner.reveal_label, banner.answer)
    is_lesson_page = page == banner.page
    if is_lesson_page and (
        name == CUSTOM_LESSON_NAME or state.get_settings().model.boundaries != "standard"
    ):
        # The banner replaces the page header, which normally shows the model summary.
        banner = banner._replace(
            position=f"{banner.position} · {model_summary.format_model_summary()}"
        )
    st.html(assets.build_style_element("shell/lesson_banner.css"))
    with st.container(key="lesson", horizontal=True, gap="small", vertical_alignment="center"):
        markup.render_html(
            _BANNER_TEMPLATE.format(
                "here" if is_lesson_page else "", banner.heading, banner.position, task, answer
            )
        )
        if is_lesson_page:
            for direction, index in (
                ("previous", banner.lesson_index - 1),
                ("next", banner.lesson_index + 1),
            ):
                if 0 <= index < len(banner.start_callbacks):
                    render_button(
                        t(f"lessons.{direction}"),
                        f"lesson-{direction}",
                        on_click=banner.start_callbacks[index],
                    )
        else:
            navigation.render_page_link(banner.page, t("lessons.resume"))
        render_button(t("lessons.leave"), help=t("lessons.leave_help"), on_click=_leave_lesson)


def _build_builtin_banner(lesson: Lesson) -> _Banner:
    index, page_title = list(LESSONS).index(lesson.name), t(f"frame.pages.{lesson.page}")
    return _Banner(
        lesson.page,
        t(f"lessons.{lesson.name}.question"),
        t("lessons.number", number=index + 1, count=len(LESSONS), page=page_title),
        t(f"lessons.{lesson.name}.task"),
        t("lessons.notice"),
        t(f"lessons.{lesson.name}.finding"),
        index,
        [partial(start_lesson, series_lesson) for series_lesson in LESSONS.values()],
    )


def _build_custom_banner() -> _Banner:
    lesson, index = state.get_settings().lesson, state.get_settings().views.lessons.part
    part, part_count = lesson.parts[index], len(lesson.parts)
    return _Banner(
        part.page,
        lesson.title.strip() or t("lessons.own.untitled"),
        t(
            "lessons.own.number",
            number=index + 1,
            count=part_count,
            page=t(f"frame.pages.{part.page}"),
        ),
        part.question.strip(),
        t("lessons.own.reveal"),
        part.answer.strip(),
        index,
        [partial(start_part, lesson, part_index) for part_index in range(part_count)],
    )


def _open_lesson(settings: Settings, page: str) -> None:
    if state.replace_settings(partial(_preserve_draft, settings), "session.replaced.lesson"):
        navigation.request_page_switch(page)


def _leave_lesson() -> None:
    lesson_text = state.get_settings().source.text
    user_settings = state.get_user_settings() or replace_path_value(
        state.get_settings(), "views.lessons.current", ""
    )
    state.edit_settings(partial(_preserve_draft, user_settings))
    if lesson_text and lesson_text != user_settings.source.text:
        messages.add_message(t("session.kept_from_lesson"))
    navigation.request_page_switch("lessons")


def _preserve_draft(settings: Settings, current_settings: Settings) -> Settings:
    return replace(settings, draft=current_settings.draft)
