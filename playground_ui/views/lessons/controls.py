"""The Lessons page's cards, and the editor for a custom lesson."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from playground.settings import Settings
from playground.settings.custom_lesson import CustomLesson, LessonPart
from playground.settings.experiment import Experiment
from playground_ui import t
from playground_ui.lessons import LESSONS
from playground_ui.runtime import state
from playground_ui.shell import lesson_banner, share_dialog
from playground_ui.widgets import inputs, labels, markup
from playground_ui.widgets.buttons import render_button

_CARD_TEMPLATE = markup.Markup(
    '<div class="pg-card"><span class="pg-number">{}</span><span class="pg-muted">{}</span>'
    "<h2>{}</h2></div>"
)
_PART_TEMPLATE = markup.Markup(
    '<div class="pg-card"><span class="pg-number">{}</span><b>{}</b> '
    '<span class="pg-muted">{}</span></div>'
)


def render_lesson_cards() -> None:
    """Render a card with a start button for each built-in lesson, three per row."""
    for index, (name, lesson) in enumerate(LESSONS.items()):
        if index % 3 == 0:
            row = st.columns(3, border=True)
        with row[index % 3], st.container(height="stretch", vertical_alignment="distribute"):
            page_title = t(f"frame.pages.{lesson.page}")
            markup.render_html(
                _CARD_TEMPLATE.format(index + 1, page_title, t(f"lessons.{name}.question"))
            )
            render_button(
                t("lessons.start"),
                key=f"start-{name}",
                help=t("lessons.start_help"),
                icon=":material/play_arrow:",
                on_click=lesson_banner.start_lesson,
                args=[lesson],
            )


def render_draft_editor() -> None:
    """Render the editor for the user's draft lesson, or instructions if the draft has no parts."""
    settings = state.get_settings()
    draft = settings.draft
    markup.render_heading(
        t("lessons.own.heading"), t("lessons.own.more" if draft.parts else "lessons.own.how")
    )
    if settings.lesson.parts and settings.lesson != draft:
        label, help = t("lessons.own.copy"), t("lessons.own.copy_help")
        render_button(label, "copy-lesson", help, on_click=_copy_lesson_to_draft)
    if not draft.parts:
        return
    inputs.render_text_input("draft.title", t("lessons.own.title"), t("lessons.own.title_help"))
    with st.container(key="draft-parts"):
        inputs.suppress_double_clicks(container_key="draft-parts")
        for index, part in enumerate(draft.parts):
            with st.container(border=True, gap="xsmall"):
                _render_part(index, part, is_last=index == len(draft.parts) - 1)
    with st.container(horizontal=True):
        render_button(
            t("lessons.own.link"),
            "lesson-link",
            on_click=share_dialog.open_for_draft,
            type="primary",
            icon=":material/link:",
        )
        label = t("lessons.own.try")
        render_button(label, "try-lesson", on_click=_preview_draft, icon=":material/play_arrow:")


def _render_part(index: int, part: LessonPart, is_last: bool) -> None:
    number = index + 1
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.render_html(
            _PART_TEMPLATE.format(
                number, t(f"frame.pages.{part.page}"), _summarize_experiment(part.experiment)
            )
        )
        for name, icon, edit, disabled in (
            ("up", "arrow_upward", partial(CustomLesson.swap_parts, index=index - 1), not index),
            ("down", "arrow_downward", partial(CustomLesson.swap_parts, index=index), is_last),
            ("remove", "delete", partial(CustomLesson.remove_part, index=index), False),
        ):
            render_button(
                t(f"lessons.own.{name}"),
                key=f"part-{name}-{index}",
                on_click=partial(_edit_draft, edit),
                type="tertiary",
                icon=f":material/{icon}:",
                disabled=disabled,
            )
    for column, name in zip(st.columns(2), ("question", "answer"), strict=True):
        with column:
            inputs.render_text_area(
                t(f"lessons.own.{name}", number=number),
                getattr(part, name),
                partial(_update_part_text, index, part, name),
                key=f"part-{name}-{index}",
                placeholder=t(f"lessons.own.{name}_empty"),
                height=80,
            )


def _update_part_text(rendered_index: int, rendered_part: LessonPart, name: str, text: str) -> None:
    """Set the field `name` of `rendered_part` to `text`.

    A click that moves the part can arrive in the same request, so the part is found by its view.
    """
    if (index := state.get_settings().draft.find_part(rendered_part, rendered_index)) is not None:
        state.set_value(f"draft.parts.{index}.{name}", text)


def _summarize_experiment(experiment: Experiment) -> str:
    """Name the corpus and the model, to distinguish two parts that show the same page."""
    source, model = experiment.source, experiment.model
    corpus = t(f"examples.{source.example}.title") if source.example else t("lessons.own.text")
    if experiment.model_kind == "neural":
        return f"{corpus} · {experiment.neural_model}"
    if source.kind == "arpa":
        return f"{corpus} · ARPA"
    return f"{corpus} · n = {model.order} · {labels.format_method(model.smoother, model.order)}"


def _preview_draft() -> None:
    if (lesson := state.get_settings().draft).parts:
        lesson_banner.start_part(lesson, 0)


def _copy_lesson_to_draft() -> None:
    def copy_lesson(settings: Settings) -> Settings:
        return replace(settings, draft=settings.lesson)

    if state.get_settings().draft.parts:
        state.replace_settings(copy_lesson, "session.replaced.draft")
    else:
        state.edit_settings(copy_lesson)


def _edit_draft(edit: Callable[[CustomLesson], CustomLesson]) -> None:
    state.edit_settings(lambda settings: replace(settings, draft=edit(settings.draft)))
