"""Rejoining of words that are hyphenated at a line end, as in "experi-" and "ment"."""

import re
from collections import Counter

from playground.text.sentences.blocks import split_blocks

_BREAK = re.compile(r"-(?<=[^\W_]-) *+\n *+(?=[^\W_])(?!\d+[.)] )")
_BREAK_AND_REMAINDER = re.compile(rf"{_BREAK.pattern}\w++")
_WORD = re.compile(r"(?<![\w-])\w++(?:-\w++)*+(?!-)")
_LAST_WORD = re.compile(r"[\w/@.-]*+")
_FIRST_WORD = re.compile(r"\w{1,40}+(?:-(?=\w))?")
_MAX_WORD_LENGTH = 40
_SPARSE_BREAK_DISTANCE = 1_500
"""The mean number of characters per break above which a text is assumed not to be hyphenated."""
_COMPOUND_START = re.compile(
    "well|self|half|two|three|four|five|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    "|long|short|high|low|full|first|second|third|cross"
)
_COMPOUND_END = re.compile("based|called|driven|level|scale|term|related|specific|free|year")
_SUFFIX = re.compile(
    "(?:[^aeiou]?(?:ing|ed|er|ion|ional|ity|ities|ical|ous|ive|ent|ence|ance|ary|able|ure|al)"
    "|en|est|ly|ness|ful|less|teen|age)(?:s|ly)?"
)


def join_hyphenated_words(text: str) -> str:
    """Delete each line end after a hyphen in a word, and the hyphen unless the word has one.

    The spelling in the rest of `text` decides. Without such evidence the hyphen is deleted, unless
    the breaks are rare or mostly in compounds, as in a file that was wrapped between words only.
    """
    text = text.replace("\u2010\n", "-\n")
    if not (breaks := list(_BREAK.finditer(text))):
        return text
    vocabulary = _collect_words(_BREAK_AND_REMAINDER.sub("-", text))
    decisions = [_is_compound(text, match, vocabulary) for match in breaks]
    counts = Counter(decisions)
    is_sparse = len(text) > _SPARSE_BREAK_DISTANCE * len(breaks)
    default = counts[True] >= counts[False] if is_sparse else counts[True] > 2 * counts[False] + 2
    hyphens = ("-" if (default if decision is None else decision) else "" for decision in decisions)
    return _BREAK.sub(lambda _: next(hyphens), text)


def _is_compound(text: str, match: re.Match[str], vocabulary: set[str]) -> bool | None:
    """Return whether the hyphen at `match` is part of the spelling, or None without evidence."""
    preceding_text = text[max(match.start() - _MAX_WORD_LENGTH, 0) : match.start()]
    first_part = (
        _match_prefix(_LAST_WORD, preceding_text[::-1], 0)[::-1].lstrip(".-").rpartition("--")[2]
    )
    second_part = _match_prefix(_FIRST_WORD, text, match.end())
    if not (
        second_part[0].islower() or (first_part.isupper() and second_part.isupper())
    ):  # "Anglo-Saxon"
        return True
    first_part, stem = first_part.lower(), second_part.lower().removesuffix("-")
    if f"{first_part}-{stem}" in vocabulary:
        return True
    if first_part.rpartition("-")[2] + stem in vocabulary:
        return False
    if not first_part.isalpha() or second_part.endswith("-"):  # A URL, "up-to-date".
        return True
    if _SUFFIX.fullmatch(stem):
        return False
    is_listed = _COMPOUND_START.fullmatch(first_part) or _COMPOUND_END.fullmatch(stem)
    return True if is_listed or (first_part in vocabulary and stem in vocabulary) else None


def _match_prefix(pattern: re.Pattern[str], text: str, start: int) -> str:
    match = pattern.match(text, start)
    return match[0] if match else ""


def _collect_words(text: str) -> set[str]:
    """Return the lower-cased words of `text`, except those that end in a hyphen."""
    chunks: set[str] = set()
    for block in split_blocks(text, "\n"):
        chunks.update(block.split())
    return set(_WORD.findall(" ".join(chunks).lower().replace("--", " ")))
