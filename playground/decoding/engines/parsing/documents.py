"""Parsers for JSON, TOML, INI and YAML. Each raises ValueError for text in another syntax."""

import configparser
import json
import re
import tomllib
from typing import Any

from playground.decoding.engines import names
from playground.decoding.engines.parsing.values import Entries, Null, convert_scalar

_CONFIGURATION_KEY = re.compile(r"(?![A-Z][a-z]+$)[\w.*/:<-]+", re.ASCII)
"""An identifier or path. A capitalized word or a phrase indicates prose."""


def _build_entries(pairs: list[tuple[str, Any]]) -> Entries | dict[str, Any]:
    if not pairs:
        return {}
    return Entries([(name, Null.NULL if value is None else value) for name, value in pairs])


_JSON_DECODER = json.JSONDecoder(object_pairs_hook=_build_entries, strict=False)


def parse_json(text: str) -> Any:
    """Parse a JSON object or array, preserving duplicate keys."""
    if not text.lstrip().startswith(("{", "[")):
        raise ValueError("text is not a JSON object or array")
    return _JSON_DECODER.decode(text)


def partition_json(text: str) -> tuple[str, Any, str]:
    """Return the text before the first JSON object, the parsed object, and the text after it."""
    start_index = text.index("{")
    tree, end_index = _JSON_DECODER.raw_decode(text, start_index)
    prefix = text[:start_index]
    if re.search(r"""\w["']? ?[=:] ?$""", prefix[-5:]):
        raise ValueError("the JSON object is the value of a key outside it")
    return prefix, tree, text[end_index:]


def parse_toml(text: str) -> dict[str, Any]:
    """Parse a TOML document into nested dicts."""
    return tomllib.loads(text)


def parse_ini(text: str) -> Entries:
    """Parse an INI file such as a llama.cpp preset, whose `[*]` section has lowest precedence."""
    if re.search(r"^[ \t]*+\[(?![^],=\n]++\][ \t]*+$)", text, re.MULTILINE):
        raise ValueError("a line starts with a bracket but is not a section header")
    parser = configparser.RawConfigParser(
        delimiters="=", inline_comment_prefixes=("#", ";"), default_section="\n"
    )
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(f"[ ]\n{text}")
    except configparser.Error as error:
        raise ValueError("text is not INI") from error
    sections = sorted(parser.sections(), key=lambda section: section not in (" ", "*", "DEFAULT"))
    pairs = [_validate_pair(*pair) for section in sections for pair in parser.items(section)]
    if any(re.search(r"[\s,;][\w-]++ ?=", value) for _, value in pairs):
        raise ValueError("a line has several assignments")
    return Entries(pairs)


def parse_yaml(text: str) -> Any:
    """Parse a YAML mapping or a list of mappings. Scalars stay strings, except for null."""
    import yaml

    visited_nodes: set[yaml.Node] = set()

    def convert_node(node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return Null.NULL if node.value and node.tag.endswith(":null") else node.value
        if node in visited_nodes:  # Expanding aliases can take exponential time.
            return {}
        visited_nodes.add(node)
        if isinstance(node, yaml.SequenceNode):
            return [convert_node(item) for item in node.value]
        pairs = [(str(convert_node(key)), convert_node(value)) for key, value in node.value]
        if isinstance(node, yaml.MappingNode) and node.flow_style and "" in dict(pairs).values():
            raise ValueError("a flow mapping has a key without a value, as in {top_p: 0,9}")
        return _build_entries([_validate_pair(*pair) for pair in pairs])

    try:
        root_node = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError("text is not YAML") from error
    tree = convert_node(root_node) if root_node else None
    if not all(isinstance(item, Entries) for item in (tree if isinstance(tree, list) else [tree])):
        raise ValueError("text is not a YAML mapping")
    return tree


def _validate_pair(key: str, value: Any) -> tuple[str, Any]:
    """Reject prose and command lines, which INI and YAML parsers often accept as one pair."""
    if not _CONFIGURATION_KEY.fullmatch(key) or key.startswith("-"):
        raise ValueError(f"{key!r} is not a configuration key")
    name = names.normalize_name(key)
    if isinstance(convert_scalar(value), str) and name in names.SAMPLING_NAMES:
        if name not in names.LIST_NAMES or re.search(r"[=:\[]", value):
            raise ValueError(f"{value!r} is not a single value of {key}")
    elif isinstance(value, str) and re.match(r"[-+.\d]+[,; ]", value):
        raise ValueError(f"{key} is followed by further text in {value!r}")
    return key, value
