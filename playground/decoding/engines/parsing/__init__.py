"""Convert pasted settings in any common syntax to a flat list of assignments.

Each code block goes to the first standard parser that accepts it. A block that mixes syntaxes is
split into statements, which are parsed one by one. Whatever remains is scanned as prose.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playground.decoding.engines import names
from playground.decoding.engines.parsing import documents, prose, segmentation, shell
from playground.decoding.engines.parsing.python import CALL_SUFFIX, parse_python
from playground.decoding.engines.parsing.values import (
    Entries,
    Expression,
    Unparsed,
    convert_scalar,
)
from playground.errors import PlaygroundError

MAX_TEXT_LENGTH = 100_000
_MAX_QUOTING_DEPTH = 4

_BLOCK_PARSERS: tuple[Callable[[str], Any], ...] = (
    documents.parse_json,
    parse_python,
    documents.parse_toml,
    documents.parse_ini,
    documents.parse_yaml,
)
_MENTION = re.compile(rf"{names.SAMPLING_NAME_PATTERN}(?=.{{0,30}}\d)")
_EMBEDDED_SETTINGS = re.compile(
    rf"""^\s*\$?\{{\s*["“]|(?<!\S)--[a-z]|{names.SAMPLING_NAME_PATTERN}[\\"'”]* ?[=:]"""
)
_VARIABLE_REFERENCE = re.compile(r"(?:\$env:|\$\{?|%)(?P<name>\w+)(?::?-(?P<default>[^}]*))?[}%]?")


@dataclass(frozen=True)
class Assignment:
    """One setting: its canonical `name`, its `spelling` in the input, and its `value`."""

    name: str
    spelling: str
    value: Any


@dataclass
class ParsedSettings:
    """The contents of the input, in source order."""

    assignments: list[Assignment] = field(default_factory=list)
    unparsed_excerpts: list[str] = field(default_factory=list)
    """Text that mentions a sampling setting without giving it a single value."""
    called_functions: set[str] = field(default_factory=set)
    referenced_variables: set[str] = field(default_factory=set)
    """The spellings of the assignments whose values other assignments use."""


def parse_settings(settings: str | Mapping[str, Any]) -> ParsedSettings:
    """Return the assignments in a mapping or in pasted text, at any nesting depth.

    Raises PlaygroundError for text above `MAX_TEXT_LENGTH` or a command with an unclosed quote.
    """
    if isinstance(settings, str) and len(settings) > MAX_TEXT_LENGTH:
        raise PlaygroundError("engines.too_long", limit=MAX_TEXT_LENGTH)
    collector = _AssignmentCollector()
    try:
        collector.visit_node(
            "", _parse_text(settings) if isinstance(settings, str) else settings, 0
        )
    except RecursionError as error:
        raise PlaygroundError("engines.too_deep") from error
    return collector.result


def _parse_text(text: str) -> Entries:
    return Entries([("", _parse_block(block)) for block in segmentation.split_blocks(text)])


def _parse_block(block: str) -> Any:
    for parse in _BLOCK_PARSERS:
        with suppress(ValueError, RecursionError):
            return parse(block)
    return list(_parse_statements(block))


def _parse_statements(block: str) -> Iterator[Any]:
    """Yield a tree per statement. Adjacent prose lines are parsed together, as a table needs."""
    prose_lines: list[str] = []
    for statement in segmentation.split_statements(block):
        tree = _parse_statement(statement) if statement else None
        if tree is None:
            prose_lines.append(statement)
        else:
            yield prose.parse_prose("\n".join(prose_lines))
            yield tree
            prose_lines = []
    yield prose.parse_prose("\n".join(prose_lines))


def _parse_statement(statement: str) -> Any:
    """Return the tree of a JSON, Python or shell statement, or None for prose."""
    for parse in (documents.parse_json, parse_python):
        with suppress(ValueError, RecursionError):
            return parse(statement)
    if shell.has_flags(statement.partition("{")[0]) or shell.has_flags(statement.split("}")[-1]):
        return shell.parse_command(statement)
    with suppress(ValueError):
        prefix, tree, suffix = documents.partition_json(statement)
        return [prose.parse_prose(prefix), tree, prose.parse_prose(suffix)]
    return None


class _AssignmentCollector:
    """Flattens a syntax tree, resolving variables and parsing settings embedded in strings."""

    def __init__(self) -> None:
        self.result = ParsedSettings()
        self._variables: dict[str, Any] = {}

    def visit_node(self, spelling: str, value: Any, quoting_depth: int) -> None:
        """Record `value` under `spelling`, which is empty for a positional value, and descend."""
        if isinstance(value, Unparsed):
            self.result.unparsed_excerpts.append(value.excerpt)
            return
        if isinstance(value, Mapping) and value:
            value = Entries([(str(key), item) for key, item in value.items()])
        if spelling.endswith(CALL_SUFFIX):
            self.result.called_functions.add(spelling.removesuffix(CALL_SUFFIX))
            spelling = ""
        is_leaf = names.is_sampling_name(spelling) or names.is_schema_name(spelling)
        may_embed_settings = not is_leaf and not names.is_text_name(spelling)
        if may_embed_settings:
            value = self._parse_embedded(value, quoting_depth)
        if spelling:
            self._record_assignment(spelling, value)
        if not is_leaf:
            self._visit_children(value, may_embed_settings, quoting_depth)

    def _visit_children(self, value: Any, includes_strings: bool, quoting_depth: int) -> None:
        if isinstance(value, _QuotedTree):
            self.visit_node("", value.tree, quoting_depth + 1)
        elif isinstance(value, Entries):
            for spelling, item in _merge_name_and_value(value):
                self.visit_node(spelling, item, quoting_depth)
        elif isinstance(value, list | tuple):
            for item in value:
                if includes_strings or not isinstance(item, str):
                    self.visit_node("", item, quoting_depth)

    def _parse_embedded(self, value: Any, quoting_depth: int) -> Any:
        """Parse a string such as a request body, or a list that is an argument vector."""
        if isinstance(value, list) and any(map(shell.is_long_flag, value)):
            words = (f"${item}" if isinstance(item, Expression) else str(item) for item in value)
            return shell.parse_arguments(list(words))
        if isinstance(value, Expression) or not isinstance(value, str):
            return value
        if _EMBEDDED_SETTINGS.search(value) and quoting_depth < _MAX_QUOTING_DEPTH:
            return _QuotedTree(_parse_text(value))
        if " " in value and (mention := _MENTION.search(value)):
            self.visit_node("", prose.extract_excerpt(value, mention.start()), quoting_depth)
        return value

    def _record_assignment(self, spelling: str, value: Any) -> None:
        name = names.normalize_name(spelling)
        if name != "dry_sequence_breaker":
            value = self._resolve_variable(value)
        if name not in names.LIST_NAMES:
            value = convert_scalar(value)
        if isinstance(value, _QuotedTree):
            value = value.tree
        self._variables[spelling] = value
        if name in names.SAMPLING_NAMES:  # For a reference such as args.top_p or self.top_p.
            self._variables[name] = value
        self.result.assignments.append(Assignment(name, spelling, value))

    def _resolve_variable(self, value: Any) -> Any:
        """Return the value of an earlier assignment if `value` refers to one."""
        default = value
        if isinstance(value, Expression):
            variable_name = value.rpartition(".")[2]
        elif isinstance(value, str) and (reference := _VARIABLE_REFERENCE.fullmatch(value)):
            variable_name, default = reference["name"], reference["default"] or value
        else:
            return value
        self.result.referenced_variables.add(variable_name)
        return self._variables.get(variable_name, default)


@dataclass(frozen=True)
class _QuotedTree:
    """The `tree` that was parsed from a string value."""

    tree: Entries


def _merge_name_and_value(entries: Entries) -> list[tuple[str, Any]]:
    """Return the pairs of `entries`, reading `{name: top_k, value: 20}` as `top_k: 20`."""
    match dict(entries.pairs):
        case {"name": str(spelling), "value": value} | {"key": str(spelling), "value": value}:
            if len(entries.pairs) == 2:
                return [(spelling, value)]
    return entries.pairs
