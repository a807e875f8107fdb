"""The base class of the engines' translators, and their result type."""

import json
import re
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from playground.decoding.engines import names
from playground.decoding.engines.equivalence import simplify_stages
from playground.decoding.engines.parsing import Assignment, ParsedSettings, parse_settings
from playground.decoding.engines.parsing.values import Entries, Expression, Null
from playground.decoding.stages.base import Stage
from playground.decoding.strategy import Strategy
from playground.errors import PlaygroundError
from playground.knobs import build_type_error, validate_float, validate_int

TEXT_RESPONSE_FORMAT = Entries([("type", "text")])
"""The `response_format` of an OpenAI-compatible request that constrains nothing."""

_MAX_LISTED_COUNT = 12
_MAX_LISTED_LENGTH = 60


@dataclass(frozen=True)
class Translation:
    """A strategy and an engine's settings, which are equivalent if `problems` is empty.

    Attributes:
        strategy: The stages.
        settings: A string of flags written for llama.cpp, otherwise a dict of values by name.
        problems: The stages or settings that the other side cannot express.
        notes: Minor differences, and settings that were not used.
    """

    strategy: Strategy
    settings: str | dict[str, Any]
    problems: tuple[PlaygroundError, ...]
    notes: tuple[PlaygroundError, ...]

    @property
    def text(self) -> str:
        """The settings as command-line flags or JSON."""
        if isinstance(self.settings, str):
            return self.settings
        return json.dumps(self.settings, indent=2, default=repr, ensure_ascii=False)


class Translator(ABC):
    """A single-use translation to or from one engine."""

    name: ClassVar[str]
    program_pattern: ClassVar[str]
    """A regular expression for the programs and APIs that identify the engine."""
    hint_pattern: ClassVar[str]
    """A regular expression for spellings that are merely typical of the engine."""
    supported_names: ClassVar[frozenset[str]]
    """The canonical names of the settings that map to stages."""
    unsupported_settings: ClassVar[dict[str, Any]]
    """Settings that affect the next token but map to no stage, each with its neutral value."""

    def __init__(self) -> None:
        self._parsed = ParsedSettings()
        self._unread_assignments: dict[str, list[Assignment]] = {}
        self._problems: dict[str, PlaygroundError] = {}
        self._notes: dict[str, PlaygroundError] = {}

    @abstractmethod
    def _read_stages(self) -> list[Stage]:
        """Build the stages, popping each setting that is used from `_unread_assignments`."""

    @abstractmethod
    def _write_settings(self, stages: list[Stage]) -> str | dict[str, Any]:
        """Return the engine's settings for `stages`, recording problems and notes."""

    @classmethod
    def score_text(cls, text: str, parsed: ParsedSettings) -> tuple[bool, int, bool]:
        """Return a sort key that is largest for the engine that `text` was written for."""
        setting_names = {assignment.name for assignment in parsed.assignments}
        return (
            bool(re.search(cls.program_pattern, text)),
            len(setting_names & cls.supported_names),
            bool(re.search(cls.hint_pattern, text, re.IGNORECASE)),
        )

    def read_settings(self, settings: str | Mapping[str, Any]) -> Translation:
        """Translate `settings` to a strategy, and report every setting that it does not use."""
        if not isinstance(settings, str | Mapping):
            if not hasattr(settings, "temperature"):
                raise build_type_error(
                    "settings", settings, '{"temperature": 0.7}', "str | Mapping"
                )
            settings = str(settings)  # GenerationConfig and SamplingParams print their fields.
        self._parsed = parse_settings(settings)
        for assignment in self._parsed.assignments:
            self._unread_assignments.setdefault(assignment.name, []).append(assignment)
        input_values = {
            name: _get_value(assignments[-1])
            for name, assignments in self._unread_assignments.items()
            if name in self.supported_names or name in self.unsupported_settings
        }
        strategy = Strategy(*self._read_stages())
        self._report_unsupported_settings()
        self._report_unused_settings()
        if isinstance(settings, str) and not input_values:
            self._require_recognized_text(settings)
        return self._build_translation(strategy, input_values)

    def write_strategy(self, strategy: Strategy) -> Translation:
        """Translate `strategy` to the engine's settings."""
        settings = self._write_settings(simplify_stages(strategy.stages))
        return self._build_translation(strategy, settings)

    def _build_translation(self, strategy: Strategy, settings: str | dict[str, Any]) -> Translation:
        return Translation(
            strategy, settings, (*self._problems.values(),), (*self._notes.values(),)
        )

    def _pop_assignment(self, name: str, default: Any) -> Assignment:
        """Remove and return the last assignment to `name`. A missing value becomes `default`."""
        assignments = self._unread_assignments.pop(name, None) or [Assignment(name, name, None)]
        last_assignment = assignments[-1]
        values = [_format_value(_get_value(assignment)) for assignment in assignments]
        if overridden_values := [value for value in values if value != values[-1]]:
            self._add_note(
                PlaygroundError(
                    "engines.duplicate",
                    name=last_assignment.spelling,
                    value=values[-1],
                    others=format_list(overridden_values),
                )
            )
        if _get_value(last_assignment) is None:
            return Assignment(name, last_assignment.spelling, default)
        return last_assignment

    def _pop_float(self, name: str, default: float, *bounds: float) -> float:
        assignment = self._pop_assignment(name, default)
        return validate_float(f"{self.name}: {assignment.spelling}", assignment.value, *bounds)

    def _pop_int(self, name: str, default: int, *bounds: float) -> int:
        assignment = self._pop_assignment(name, default)
        return validate_int(f"{self.name}: {assignment.spelling}", assignment.value, *bounds)

    def _report_unsupported_settings(self) -> None:
        for name, neutral_value in self.unsupported_settings.items():
            values = map(_get_value, self._unread_assignments.pop(name, []))
            if any(value and value != neutral_value for value in values):
                self._add_problem(PlaygroundError("engines.no_stage", name=name))

    def _report_unused_settings(self) -> None:
        unused_spellings = [
            assignment.spelling
            for assignments in self._unread_assignments.values()
            for assignment in assignments
            if self._is_possible_setting(assignment)
        ]
        if unused_spellings:
            spellings = format_list(unused_spellings)
            self._add_note(PlaygroundError("engines.ignored", engine=self.name, names=spellings))
        if self._parsed.unparsed_excerpts:
            excerpts = format_list(f"“{excerpt}”" for excerpt in self._parsed.unparsed_excerpts)
            self._add_note(PlaygroundError("engines.unparsed", excerpts=excerpts))

    def _is_possible_setting(self, assignment: Assignment) -> bool:
        """Return True unless the name or the value shows that sampling is not affected."""
        spelling, value = assignment.spelling, _get_value(assignment)
        if assignment.name in names.SAMPLING_NAMES:
            return value is not None
        if value is None or isinstance(value, Entries) or names.is_unrelated_name(spelling):
            return False
        if isinstance(value, Expression) and re.search("args|config|param", assignment.name):
            return True  # A variable that is defined outside the text, such as **kwargs.
        if spelling in self._parsed.referenced_variables:
            return False
        is_switch = value is False or (value is True and spelling.startswith("-"))
        is_number = isinstance(value, Real) and not is_switch
        return is_number or names.resembles_sampling_name(spelling)

    def _require_recognized_text(self, text: str) -> None:
        """Raise PlaygroundError for `text` that sets nothing and is not a call to the engine."""
        if self._parsed.unparsed_excerpts:
            raise next(note for note in self._notes.values() if note.key == "engines.unparsed")
        is_recognized = (
            self._notes
            or not text.strip(" \t\r\n\ufeff{}")
            or re.search(f"{self.program_pattern}|{self.hint_pattern}", text)
            or any(names.is_unrelated_name(name) for name in self._unread_assignments)
            or {"model", "prompt", "messages"} & self._unread_assignments.keys()
        )
        if not is_recognized:
            raise PlaygroundError("engines.nothing", engine=self.name, text=reprlib.repr(text))

    def _index_stages(
        self, stages: list[Stage], get_setting_name: Callable[[Stage], str | None]
    ) -> dict[str, Stage]:
        """Map setting names to stages. A stage without a setting of its own is a problem."""
        stages_by_name: dict[str, Stage] = {}
        for stage in stages:
            name = get_setting_name(stage)
            if name is None:
                self._add_problem(PlaygroundError("engines.lacks", engine=self.name, stage=stage))
            elif name in stages_by_name:
                self._add_problem(PlaygroundError("engines.twice", engine=self.name, stage=stage))
            else:
                stages_by_name[name] = stage
        return stages_by_name

    def _add_problem(self, problem: PlaygroundError) -> None:
        self._problems.setdefault(str(problem), problem)

    def _add_note(self, note: PlaygroundError) -> None:
        self._notes.setdefault(str(note), note)


def format_list(items: Iterable[str]) -> str:
    """Join the distinct `items` for a message, truncating long items and long lists."""
    distinct_items = [item[:_MAX_LISTED_LENGTH] for item in dict.fromkeys(items)]
    if len(distinct_items) > _MAX_LISTED_COUNT:
        distinct_items[_MAX_LISTED_COUNT:] = ["…"]
    return ", ".join(distinct_items)


def _get_value(assignment: Assignment) -> Any:
    return None if assignment.value is Null.NULL else assignment.value


def _format_value(value: Any) -> str:
    return str(value).removesuffix(".0")[:_MAX_LISTED_LENGTH]
