"""A user-written lesson: a sequence of views, each with a question and an answer."""

from dataclasses import dataclass, replace
from typing import Self

from playground.errors import PlaygroundError
from playground.knobs import knob
from playground.settings.experiment import Experiment
from playground.settings.views import PAGES

CUSTOM_LESSON_NAME = "custom"
"""The value of `LessonsView.current` for a custom lesson, as opposed to a built-in one."""
MAX_PART_COUNT = 20


@dataclass(frozen=True)
class LessonPart:
    """A page and its settings, with a question and an answer in plain text."""

    page: str
    experiment: Experiment
    question: str = ""
    answer: str = ""

    def __post_init__(self) -> None:
        if self.page not in PAGES:
            raise PlaygroundError("links.newer")


@dataclass(frozen=True)
class CustomLesson:
    """A title and at most `MAX_PART_COUNT` parts."""

    title: str = ""
    parts: tuple[LessonPart, ...] = knob((), longest=MAX_PART_COUNT)

    def find_part(self, part: LessonPart, expected_index: int) -> int | None:
        """Return the index of a part with the same view as `part`, preferably `expected_index`."""
        indices = [
            index
            for index, candidate in enumerate(self.parts)
            if (candidate.page, candidate.experiment) == (part.page, part.experiment)
        ]
        return expected_index if expected_index in indices else next(iter(indices), None)

    def remove_part(self, index: int) -> Self:
        """Return a copy without the part at `index`."""
        return replace(self, parts=self.parts[:index] + self.parts[index + 1 :])

    def swap_parts(self, index: int) -> Self:
        """Return a copy with the parts at `index` and `index + 1` swapped."""
        parts = list(self.parts)
        parts[index : index + 2] = reversed(parts[index : index + 2])
        return replace(self, parts=tuple(parts))
