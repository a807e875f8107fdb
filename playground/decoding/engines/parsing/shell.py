"""Extract flags and environment variables from a bash, PowerShell or cmd command line."""

import re
import shlex
from typing import Any

from playground.decoding.engines import names
from playground.decoding.engines.parsing.prose import parse_prose
from playground.decoding.engines.parsing.values import Entries
from playground.errors import PlaygroundError

_FLAG = re.compile(r"\(?(--?[A-Za-z][\w.-]*+)(?:[=:](.*)|[,;)])?", re.DOTALL)
_SHORT_FLAGS = {
    "-l": ("logit_bias", r"\d+[+-]"),
    "-j": ("json_schema", r"\{"),
    "-jf": ("json_schema_file", r"."),
}
"""llama.cpp's short flags, each with a pattern for its value that excludes `ls -l` or `make -j`."""
_QUOTED_SETTINGS = re.compile(rf"\{{|--|\S*llama-|{names.SAMPLING_NAME_PATTERN} ?[=:]")


def has_flags(statement: str) -> bool:
    """Return True if a word of `statement` starts with a flag."""
    return bool(re.search(r"(?<![^\s(])--?[A-Za-z]", statement))


def is_long_flag(word: object) -> bool:
    """Return True for a string such as `--temp` or `--temp=0.7`."""
    return isinstance(word, str) and word.startswith("--") and bool(_FLAG.fullmatch(word))


def parse_command(statement: str) -> Entries:
    """Split `statement` into words as a POSIX shell does, and parse them as arguments."""
    if re.match(r"[^']*? \^\"", statement):  # cmd escapes any character with a caret.
        statement = re.sub(r"\^(.)", r"\1", statement)
    statement = re.sub(r"(?<=breaker )\\n(?!\S)", r"'\\n'", statement)  # Windows needs no quotes.
    without_path_suffix = statement.replace('\\" ', '" ')  # As in "C:\models\".
    for candidate in (statement, without_path_suffix):
        try:
            words = shlex.split(candidate)
        except ValueError:
            continue
        return parse_arguments(words)
    if re.search(r"(?<!\S)['\"]", statement):
        raise PlaygroundError("engines.open_quote")
    return parse_prose(statement)


def parse_arguments(words: list[str]) -> Entries:
    """Pair each flag with its value, or with True if it has none. Other words are read as prose."""
    pairs: list[tuple[str, Any]] = []
    positional_words: list[str] = []
    pending_words = words[::-1]
    while pending_words:
        word = pending_words.pop()
        if flag := _FLAG.fullmatch(word):
            pairs += parse_prose(" ".join(positional_words)).pairs
            positional_words = []
            value = flag[2] or _pop_flag_value(flag[1], pending_words)
            long_name, value_pattern = _SHORT_FLAGS.get(flag[1], (flag[1], ""))
            pairs.append((long_name if re.match(value_pattern, str(value)) else flag[1], value))
        elif len(word.split()) < 2:
            positional_words.append(word)
        elif variable := re.fullmatch(r"(\w+)=(.*)", word, re.DOTALL):
            pairs.append((variable[1], variable[2]))
        elif _QUOTED_SETTINGS.match(word):
            pairs.append(("", word))
    return Entries(pairs + parse_prose(" ".join(positional_words)).pairs)


def _pop_flag_value(flag: str, pending_words: list[str]) -> str | bool:
    """Remove and return the value of `flag` from `pending_words`, which is in reverse order."""
    name = names.normalize_name(flag)
    if name != "dry_sequence_breaker" and pending_words[-1:] in (["="], [":"]):
        pending_words.pop()
    if not pending_words or _FLAG.fullmatch(pending_words[-1]):
        return True
    value = pending_words.pop()
    while name == "samplers" and value.endswith((";", ",")) and pending_words:
        if _FLAG.fullmatch(pending_words[-1]):
            break
        value += pending_words.pop()
    return value
