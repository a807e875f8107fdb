"""A reader for JSON and JSON Lines. Each field becomes a column that is named by its path."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats import chats, tables
from playground.text.formats.document import Document, Selection
from playground.text.normalization import replace_surrogates

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
SIGNATURE = re.compile(
    rf"[\s\[]*+\{{\s*{_STRING}\s*:|\s*\[[\s\[]*+{_STRING}\s*(?:,\s*[\"\d]|\]\s*[,\]]|\]\s*\Z)"
)
"""The start of an object, or of an array of objects or strings."""
_SEPARATOR = re.compile(r"[\s,\ufeff]*")
_IDENTIFIER = re.compile(r"\d+|(?:\D*\d){3}.*")
"""Matches a key that is a record's id (an index, a date, a UUID) and not a field name."""
_MIN_KEYED_RECORD_COUNT = 3
_MAX_FIELD_COUNT = 50
_TOKEN_FIELDS = frozenset({"tokens", "words"})


def read_json(text: str, name: str, selection: Selection) -> Document:
    """Return the messages of a chat export, or else one field of all records."""
    try:
        values = list(_parse_values(text))
        value = values[0] if len(values) == 1 else values
        progress.report_checkpoint(0.5)
        if isinstance(value, dict) and value.keys() >= {"cells", "nbformat"}:
            raise PlaygroundError("files.markup.notebook", name=name)
        if chat := chats.read_json(value, selection):
            return chat
        columns: dict[str, list[object]] = {}
        _collect_columns([value], "", False, columns)
    except json.JSONDecodeError as error:
        position = {"line": error.lineno, "column": error.colno}
        raise PlaygroundError("files.bad_json", name=name, **position) from None
    except RecursionError:
        raise PlaygroundError("files.too_deep", name=name) from None
    return tables.read_column(columns, selection)


def _parse_values(text: str) -> Iterator[Any]:
    """Yield each top-level value: one for JSON, and one a record for JSON Lines."""
    decoder, index = json.JSONDecoder(strict=False), 0
    while (index := _SEPARATOR.match(text, index).end()) < len(text):  # type: ignore[union-attr]
        value, index = decoder.raw_decode(text, index)
        yield value


def _collect_columns(
    values: list[Any], path: str, is_in_record: bool, columns: dict[str, list[object]]
) -> None:
    """Add the scalars in `values` to `columns[path]`, and each field of its objects below that."""
    is_in_array = is_in_record or any(type(value) is list for value in values)
    scalars: list[object] = []
    fields: defaultdict[str, list[Any]] = defaultdict(list)

    def visit_items(items: Iterable[Any]) -> None:
        for item in items:
            if type(item) is dict:
                if _is_collection(item, is_in_array):
                    visit_items(item.values())
                else:
                    for key, value in item.items():
                        fields[key].append(value)
            elif type(item) is not list:
                scalars.append(item)
            elif _is_token_list(item, path):
                scalars.append(" ".join(item))
            elif not is_in_record and _is_matrix(item):
                rows = [["" if cell is None else str(cell) for cell in row] for row in item]
                for key, cells in tables.name_columns(rows).items():
                    fields[key] += cells
            else:
                visit_items(item)

    visit_items(values)
    if scalars := [scalar for scalar in scalars if scalar is not None]:
        columns.setdefault(replace_surrogates(path) or "value", []).extend(scalars)
    for key, field_values in fields.items():
        is_record = is_in_array or len(field_values) > 1
        _collect_columns(field_values, f"{path}.{key}" if path else key, is_record, columns)


def _is_collection(mapping: dict[str, Any], is_in_array: bool) -> bool:
    """Return True if the keys of `mapping` identify records, and do not name fields."""
    if all(map(_IDENTIFIER.fullmatch, mapping)):
        return True
    if is_in_array or len(mapping) < _MIN_KEYED_RECORD_COUNT:
        return False
    first_value, *other_values = mapping.values()
    if type(first_value) is dict and not _is_collection(first_value, True):
        return all(
            type(value) is dict and value.keys() & first_value.keys() for value in other_values
        )
    return len(mapping) > _MAX_FIELD_COUNT


def _is_token_list(items: list[Any], path: str) -> bool:
    return path.rpartition(".")[2] in _TOKEN_FIELDS and all(type(item) is str for item in items)


def _is_matrix(items: list[Any]) -> bool:
    """Return True for rows of scalars that are all of one length."""
    if not all(type(row) is list and len(row) == len(items[0]) for row in items):
        return False
    return not any(type(cell) in (list, dict) for row in items for cell in row)
