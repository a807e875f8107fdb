from dataclasses import replace

import pytest

from playground.errors import PlaygroundError
from playground.settings import Settings, Text
from playground.settings.custom_lesson import MAX_PART_COUNT
from playground.settings.links import Link, build_share_link
from playground.settings.paths import replace_path_value


def build_settings_with_draft():
    settings = replace_path_value(
        Settings().with_text("a b. a c."), "views.sparsity.test_text", Text("private")
    )
    settings = replace(settings.add_view_to_draft("step"), seed=5).with_text("d e.")
    return replace_path_value(
        settings.add_view_to_draft("heatmap"), "draft.parts.1.answer", "<b>둘</b>\nlines"
    )


def round_trip_link(link):
    return Link.from_code(link.to_code(link.list_texts()))


def test_link_includes_the_text_of_every_part_and_none_from_other_pages():
    lesson = build_settings_with_draft().draft
    link = round_trip_link(build_share_link("step", Settings.from_lesson_part(lesson, 0)))
    assert link.settings.lesson == lesson
    assert sorted(text.content for text in link.list_texts()) == ["a b. a c.", "d e."]
    second_part = Settings.from_lesson_part(link.settings.lesson, 1)
    assert (link.settings.seed, second_part.seed, second_part.source.text.content) == (0, 5, "d e.")


def test_draft_is_excluded_from_links_and_kept_when_one_opens():
    link = round_trip_link(
        build_share_link("corpus", build_settings_with_draft().select_example("tiny_ko"))
    )
    assert (link.list_texts(), link.settings.draft.parts) == ([], ())
    assert (
        link.merge_settings(build_settings_with_draft()).draft == build_settings_with_draft().draft
    )


def test_leaving_clears_the_lesson_and_an_out_of_range_part_is_rejected():
    settings = Settings.from_lesson_part(build_settings_with_draft().draft, 1)
    assert replace_path_value(settings, "views.lessons.current", "").lesson.parts == ()
    with pytest.raises(PlaygroundError, match="part"):
        replace_path_value(settings, "views.lessons.part", 2)


def test_adding_to_a_full_lesson_raises():
    settings = Settings()
    for _ in range(MAX_PART_COUNT):
        settings = settings.add_view_to_draft("step")
    with pytest.raises(PlaygroundError, match="at most 20 views"):
        settings.add_view_to_draft("step")
