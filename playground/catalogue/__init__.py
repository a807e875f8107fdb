"""Messages in English and Korean: the package's errors and the texts of its methods.

The key `limits.stages` is the entry `stages` of `limits.toml`. An entry has one template per
language:

    stages.en = "That makes {amount} stages."
    stages.ko = "단계가 {amount}개입니다."

A topic may span several files, such as `methods.stages.toml` and `methods.smoothers.toml`, and
every package that is passed to `register_package`.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Language = Literal["en", "ko"]

_catalogue_packages = [__name__]


def register_package(package: str) -> None:
    """Add the TOML files of `package` to the catalogue."""
    _catalogue_packages.append(package)
    _load_templates.cache_clear()


def format_message(key: str, language: Language = "en", /, **values: object) -> str:
    """Return the message `key` in `language`, with its placeholders replaced by `values`."""
    return _load_templates(key.partition(".")[0])[f"{key}.{language}"].format(**values)


@cache
def _load_templates(topic: str) -> dict[str, str]:
    """Return every template of `topic`, keyed by `<key>.<language>`."""
    paths = (path for package in _catalogue_packages for path in files(package).iterdir())
    topic_paths = (
        path for path in paths if path.name.startswith(f"{topic}.") and path.name[-5:] == ".toml"
    )
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in topic_paths)
    return {key: template for table in tables for key, template in _flatten_table(topic, table)}


def _flatten_table(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    else:
        for name, child in value.items():
            yield from _flatten_table(f"{key}.{name}", child)
