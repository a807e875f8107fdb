"""The root of the settings: an experiment, and the custom lessons built from experiments."""

from dataclasses import dataclass, fields, replace
from typing import Self

from playground.errors import PlaygroundError
from playground.settings.custom_lesson import (
    CUSTOM_LESSON_NAME,
    MAX_PART_COUNT,
    CustomLesson,
    LessonPart,
)
from playground.settings.experiment import Experiment, Source
from playground.settings.views.lessons import LessonsView


@dataclass(frozen=True)
class Settings(Experiment):
    """The complete, immutable state that the app stores in links and in the browser.

    The constructor checks only that the fields are consistent. `validate_settings` checks their
    types, ranges and limits. A default that exceeds an operator's limit is lowered to it.

    Args:
        source: The corpus. Defaults to the example `tiny_en`.
        model: The arguments of `NgramModel`. Defaults to order 2 with `AddK(0.01)`.
        prompt: The text that samples continue. Defaults to the prompt of `tiny_en`.
        max_new_tokens: The maximum length of a sample, 1 to `LIMITS.new_tokens`. Defaults to 11.
        seed: The random seed, 0 to 2**53 - 1. Defaults to 0.
        samples: The samples per strategy, 1 to `LIMITS.samples`. Defaults to 200.
        strategies: At most `MAX_STRATEGY_COUNT` entries, in distinct slots. Defaults to
            `DEFAULT_STRATEGIES`.
        views: The settings of each page. Defaults to `Views()`.
        tuned_smoothers: The last used instance of each smoother class. Defaults to none.
        automatic: The values that the app derived from the corpus. Defaults to none.
        model_kind: `"ngram"`, the default, or `"neural"`.
        neural_samples: Replaces `samples` for a neural model, in the same range. Defaults to 20.
        neural_model: A name in the operator's list. Defaults to `""`, which selects the first.
        lesson: The custom lesson in progress, which links include. Defaults to an empty one.
        draft: The lesson that the user is writing. Links exclude it, and it is kept when a link or
            a lesson opens. Defaults to an empty one.

    Raises:
        PlaygroundError: If two strategies have the same slot, or if the current part of a custom
            lesson does not exist.

    Examples:
        >>> from playground.settings import Settings
        >>> settings = Settings(seed=7).with_text("I am Sam.")
        >>> settings.seed, settings.model.order
        (7, 2)
    """

    lesson: CustomLesson = CustomLesson()
    draft: CustomLesson = CustomLesson()

    def __post_init__(self) -> None:
        super().__post_init__()
        lessons_view = self.views.lessons
        if lessons_view.current != CUSTOM_LESSON_NAME:
            object.__setattr__(self, "lesson", CustomLesson())
        elif lessons_view.part >= len(self.lesson.parts):
            raise PlaygroundError("links.value", name="part", value=lessons_view.part)

    @classmethod
    def from_lesson_part(cls, lesson: CustomLesson, index: int) -> Self:
        """Return the settings that show the part at `index` of `lesson`."""
        experiment = lesson.parts[index].experiment
        views = replace(experiment.views, lessons=LessonsView(CUSTOM_LESSON_NAME, index))
        return cls(**vars(replace(experiment, views=views)), lesson=lesson)

    def sync_lesson_with_draft(self, previous: Self) -> Self:
        """Apply an edit of the draft to the lesson in progress, if in `previous` they were equal.

        The current part stays current wherever it has moved. If it was removed, the part that now
        has its index starts.
        """
        parts, index = self.draft.parts, self.views.lessons.part
        is_preview = self.lesson.parts and self.lesson == previous.lesson == previous.draft
        if not is_preview or not parts or self.draft == self.lesson:
            return self
        new_index = self.draft.find_part(self.lesson.parts[index], index)
        if new_index is None:
            return replace(
                self.from_lesson_part(self.draft, min(index, len(parts) - 1)), draft=self.draft
            )
        views = replace(self.views, lessons=LessonsView(CUSTOM_LESSON_NAME, new_index))
        return replace(self, lesson=self.draft, views=views)

    def remove_text(self, fingerprint: str, fallback: Source) -> Self:
        """Return a copy without the text `fingerprint`, in the lessons too.

        A lesson's part keeps its question and its answer.
        """

        def remove_from_lesson(lesson: CustomLesson) -> CustomLesson:
            parts = (
                replace(part, experiment=part.experiment.remove_text(fingerprint, fallback))
                for part in lesson.parts
            )
            return replace(lesson, parts=tuple(parts))

        return replace(
            super().remove_text(fingerprint, fallback),
            lesson=remove_from_lesson(self.lesson),
            draft=remove_from_lesson(self.draft),
        )

    def add_view_to_draft(self, page: str) -> Self:
        """Return a copy with the current view of `page`, and no other, appended to the draft."""
        if len(self.draft.parts) >= MAX_PART_COUNT:
            raise PlaygroundError("links.lesson_full", limit=MAX_PART_COUNT)
        values = {field.name: getattr(self, field.name) for field in fields(Experiment)}
        views = replace(self.views.keep_page(page), lessons=LessonsView())
        part = LessonPart(page, replace(Experiment(**values), views=views))
        return replace(self, draft=replace(self.draft, parts=(*self.draft.parts, part)))
