"""Extract settings from text without a formal syntax: sentences, lists, tables and logs."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

from playground.decoding.engines import names
from playground.decoding.engines.parsing.values import NUMBER_PATTERN, Entries, Unparsed

_MAX_EXCERPT_LENGTH = 50

_NAME = re.compile(
    rf"""(?P<sampling_name> {names.SAMPLING_NAME_PATTERN} )
    | (?<![\w/-]) [A-Za-z_][\w-]*+ (?= ["']?[ \t]*+[=:](?!=) | [ \t]++-?\d*\.\d )""",
    re.VERBOSE | re.ASCII,
)
_SEPARATOR = re.compile(
    r"""(?: [ \t]++ | \([A-Za-z_ -]{1,20}\) | [=-]> | [*|()=:≈~→] | -(?=[ \t]) | [값은는을를이가]
        | \b(?:value|parameter|setting|is|of|to|at|set|should|be|around|about)\b
        | (?<=\w)["'],? | \n(?=[ \t]*+[-\d.,]++[ \t]*+$) ){1,16}+""",
    re.VERBOSE | re.MULTILINE,
)
_SCALAR = re.compile(
    rf"""["']? (?P<scalar> {NUMBER_PATTERN} | \$?(?i:true|false|none|null)
                        | (?i:yes|no|on|off)(?![ ][a-z]) )
    (?! [A-Za-z0-9_%°] | [.,]\d | ,[ \t]*+\d[\d.]*+(?![ ]\w)
      | [ \t]*+ (?:[-~/|*+]|to|or|and|에서|또는) [ \t]*+ -?\.?\d )""",
    re.VERBOSE,
)
"""A single value. The lookahead excludes units, ranges and alternatives."""
_STRING = r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' """
_LITERAL = re.compile(rf"(?:{_STRING})(?!:) | \[(?:{_STRING}|[^][])*+\] | \{{\}}", re.VERBOSE)
_SAMPLER_LIST = re.compile(r"[\w?-]++(?:[ \t]*+(?:[;,→]|->)[ \t]*+[\w?-]++(?![ \t]*+[=:\d]))*+")
_WORD = re.compile(r"[^\s,;]{1,100}")
_ORDINARY_WORD = re.compile(r"(?:temp|typical|samplers)\b(?![ a-z]{0,9}\d*\.\d|[- ]p\b)", re.I)
"""A setting name that also occurs in ordinary sentences and paths, with no decimal after it."""


def parse_prose(text: str) -> Entries:
    """Return each `name value` pair in `text`. A setting without a value becomes `Unparsed`."""
    text = "\n".join(_transpose_tables(text.split("\n")))
    pairs: list[tuple[str, Any]] = []
    index = 0
    while name_match := _NAME.search(text, index):
        name = name_match[0]
        value, index = _parse_value(text, name_match)
        if value is not None:
            pairs.append((name, value))
        elif name_match["sampling_name"] and not _ORDINARY_WORD.match(text, name_match.start()):
            pairs.append(("", extract_excerpt(text, name_match.start())))
    return Entries(pairs)


def extract_excerpt(text: str, start_index: int) -> Unparsed:
    """Return the clause of `text` that begins at `start_index`, truncated for a message."""
    clause = re.split(r"[.,;] |\n", text[start_index : start_index + _MAX_EXCERPT_LENGTH])[0]
    ellipsis = "…" if len(clause) == _MAX_EXCERPT_LENGTH else ""
    return Unparsed(" ".join(clause.split()) + ellipsis)


def _parse_value(text: str, name_match: re.Match[str]) -> tuple[Any, int]:
    """Return the value after `name_match`, or None, and the index at which to resume the search."""
    name = names.normalize_name(name_match[0])
    separator = _SEPARATOR.match(text, name_match.end())
    if not separator:
        return None, name_match.end()
    index = separator.end()
    is_assignment = "=" in separator[0] or ":" in separator[0]
    if name not in names.LIST_NAMES and (scalar := _SCALAR.match(text, index)):
        is_setting = name_match["sampling_name"] or names.resembles_sampling_name(name)
        if is_assignment or (is_setting and name_match[0].lower() != "typical"):
            return scalar["scalar"], scalar.end()
    if not is_assignment:
        return None, name_match.end()
    if literal := _LITERAL.match(text, index):
        return _evaluate_literal(literal[0]), literal.end()
    if name == "samplers" and (samplers := _SAMPLER_LIST.match(text, index)):
        return samplers[0], samplers.end()
    word = _WORD.match(text, index)
    if name_match["sampling_name"]:
        if word and word[0].startswith(("$", "%")):
            return word[0], word.end()
        return extract_excerpt(text, name_match.start()), name_match.end()
    return ("…" if word else None), name_match.end()  # The next word may be another name.


def _evaluate_literal(source: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # Invalid escape sequences.
            return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return source


def _transpose_tables(lines: list[str]) -> Iterator[str]:
    """Rewrite each row under a header of setting names as `name | value` lines."""
    header_cells: list[str] = []
    rows = [[cell.strip() for cell in re.split(r"[|\t]", line.strip("| "))] for line in lines]
    for line, cells, next_cells in zip(lines, rows, [*rows[1:], []], strict=True):
        if len(cells) == len(header_cells):
            for name, cell in zip(header_cells, cells, strict=True):
                if cell.strip(":-"):
                    yield f"{name[:_MAX_EXCERPT_LENGTH]} | {cell}"
        elif len(cells) == len(next_cells) > 1 and _is_settings_header(cells):
            header_cells = cells
        else:
            header_cells = []
            yield line


def _is_settings_header(cells: list[str]) -> bool:
    has_value = any(_SCALAR.match(cell) for cell in cells)
    return not has_value and any(map(names.is_sampling_name, cells))
