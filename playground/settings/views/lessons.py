"""The settings of the Lessons page."""

from dataclasses import dataclass

from playground.knobs import knob
from playground.settings.fields import MAX_SAFE_INTEGER


@dataclass(frozen=True)
class LessonsView:
    """The lesson in progress."""

    current: str = ""
    """The name of the lesson; empty if none is in progress."""
    part: int = knob(0, valid=(0, MAX_SAFE_INTEGER))
    """The zero-based index of the current part of a custom lesson."""
