"""Guided experiments, read from lessons.toml.

A lesson's question, task and finding are in the catalogue, under `lessons.NAME`.
"""

import tomllib
from dataclasses import dataclass, field, replace
from functools import reduce
from importlib.resources import files
from operator import getitem
from typing import Any

from playground.catalogue import Language
from playground.settings import Settings, Text
from playground.settings.paths import get_path_value
from playground.settings.serialization import TextsByFingerprint, deserialize_value, serialize_value
from playground.text import EXAMPLES


@dataclass(frozen=True)
class Lesson:
    """A built-in lesson: the page, corpus and settings that it starts from."""

    name: str
    page: str
    example: str
    """The example corpus. A name without a language suffix gets that of the visitor's language."""
    values: dict[str, Any] = field(default_factory=dict, compare=False)
    """The serialized values that differ from the default settings, by path."""

    def build_settings(self, language: Language) -> Settings:
        """Return the lesson's initial settings, which are independent of the visitor's."""
        example = self.example if self.example in EXAMPLES else f"{self.example}_{language}"
        defaults = Settings().select_example(example)
        texts: TextsByFingerprint = {}
        serialized = serialize_value(defaults, texts)
        for path, entry in (self.values | {"views.lessons.current": self.name}).items():
            value = entry.get(language, entry) if isinstance(entry, dict) else entry
            if isinstance(get_path_value(defaults, path), Text):
                value = serialize_value(Text(value), texts)
            *parent_keys, name = path.split(".")
            reduce(getitem, parent_keys, serialized)[name] = value
        return deserialize_value(Settings, serialized, texts)

    def translate_settings(
        self, settings: Settings, old_language: Language, new_language: Language
    ) -> Settings:
        """Return `settings` with the corpus, prompt and views of the lesson in `new_language`.

        They are unchanged if the visitor selected another corpus during the lesson.
        """
        old, new = self.build_settings(old_language), self.build_settings(new_language)
        if old.source == new.source or settings.source.example != old.source.example:
            return settings
        source = replace(settings.source, example=new.source.example)
        return replace(settings, source=source, prompt=new.prompt, views=new.views)


_LESSON_TABLES = tomllib.loads(files(__name__).joinpath("lessons.toml").read_text(encoding="utf-8"))

LESSONS = {name: Lesson(name, **table) for name, table in _LESSON_TABLES.items()}
"""The lessons by name, in teaching order."""
