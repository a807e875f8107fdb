"""Detection of hard-wrapped prose, and joining of its lines."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

from playground.text.scripts import (
    CITATION,
    CLOSING_MARKS,
    FULL_WIDTH_PUNCTUATION,
    HAN_OR_KANA,
    KOREAN_ENDINGS,
    TERMINATORS,
)
from playground.text.sentences.line_breaks import score_line_ends, score_line_lengths

_SAMPLE_COUNT, _SAMPLE_SIZE = 8, 4_000
_MIN_WIDTH, _MAX_VERSE_WIDTH, _MAX_WIDTH = 28, 50, 200
"""Widths in columns. Regular verse nearly fills narrow lines too."""
_MIN_WRAP_COUNT = 6
_MIN_LOG_ODDS, _DECISIVE_LOG_ODDS = -1.0, 2.0

_UNSPACED_CHARACTER = f"[{HAN_OR_KANA}{FULL_WIDTH_PUNCTUATION}]"
_CLAUSE_PUNCTUATION = f"{TERMINATORS},;:，、；：—-"
_BULLET = r"(?:[-*•·▪◦–]|\(?\d\d?[.)])\ "
_FIRST_WORD = regex.compile(rf"{_UNSPACED_CHARACTER}{{1,3}}|\S*", regex.VERSION1)
# Headlines contain "?", "!" and ".." too, but no full stop.
_INNER_FULL_STOP = re.compile(rf"\.(?<!\.\.)(?:[{CLOSING_MARKS}]|{CITATION})*+ |[。！？।].")
_FINAL_CITATIONS = regex.compile(rf"(?r)(?<=[{TERMINATORS}{CLOSING_MARKS}])(?:{CITATION})++$")


def detect_wrap_width(text: str) -> int | None:
    """Return the length at which `text` was wrapped, or None if it is not hard-wrapped prose.

    A wrapped line ends where it reaches the width. A line of a list or a poem ends earlier, at
    punctuation or before a capital. In a text without full stops, only line ends mark sentences.
    """
    breaks = list(_sample_line_pairs(text))
    unterminated_pairs = [
        (line, next_line)
        for line, next_line in breaks
        if _get_final_character(line) not in TERMINATORS
    ]
    if not unterminated_pairs:
        return None
    long_line = sorted((line for line, _ in unterminated_pairs), key=len)[
        len(unterminated_pairs) * 9 // 10
    ]
    width, display_width = len(long_line), _compute_display_width(long_line[: _MAX_WIDTH + 1])
    if not _MIN_WIDTH <= display_width <= _MAX_WIDTH:
        return None
    # A PDF's lines have equal widths in points, but only roughly equal lengths in characters.
    min_length = 0.85 * width
    full_pairs = [
        (line, next_line)
        for line, next_line in breaks
        if _compute_extended_length(line, next_line) > min_length
    ]
    wraps = [
        (line, next_line)
        for line, next_line in full_pairs
        if _get_final_character(line) not in TERMINATORS
    ]
    ends_log_odds = score_line_ends(wraps)
    is_decisive = ends_log_odds > _DECISIVE_LOG_ODDS
    lengths = (
        (len(line), _compute_extended_length(line, next_line))
        for line, next_line in unterminated_pairs
    )
    is_deliberate = (
        sum(_get_final_character(line) in _CLAUSE_PUNCTUATION for line, _ in full_pairs)
        > len(full_pairs) / 2
        or sum(_is_intentional_break(*pair) for pair in wraps) > len(wraps) / 2
    )
    is_wrapped = (
        len(wraps) >= max(0.6 * len(unterminated_pairs), 0.2 * len(breaks))
        and (is_decisive or not is_deliberate)
        and ends_log_odds + score_line_lengths(lengths, width) > _MIN_LOG_ODDS
        and _has_sentences(
            wraps, width, is_narrow=display_width < _MAX_VERSE_WIDTH and not is_decisive
        )
    )
    return width if is_wrapped else None


def _has_sentences(wraps: list[tuple[str, str]], width: int, is_narrow: bool) -> bool:
    """Return True if full stops, rather than line ends, mark the sentences in `wraps`."""
    inner_stop_count = sum(bool(_INNER_FULL_STOP.search(line)) for line, _ in wraps)
    # Messages in lower case, one a line, leave out their full stops but not their question marks.
    terminators = "." if all(line.islower() for line, _ in wraps) else TERMINATORS
    final_stop_count = sum(_get_final_character(next_line) in terminators for _, next_line in wraps)
    if len(wraps) < _MIN_WRAP_COUNT and not final_stop_count:
        return False
    overflow_count = sum(_compute_extended_length(*pair) > width for pair in wraps)
    may_be_verse = is_narrow and overflow_count < max(3, 0.7 * len(wraps))
    return inner_stop_count + (0 if may_be_verse else final_stop_count) >= len(wraps) / 15


def _sample_line_pairs(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line with the next line of its paragraph. A long text is sampled in blocks."""
    blocks = (
        [text.split("\n")]
        if len(text) <= _SAMPLE_COUNT * _SAMPLE_SIZE
        else _sample_line_blocks(text)
    )
    for lines in blocks:
        for line, next_line in pairwise(" ".join(line.split()) for line in lines):
            if line and next_line and not re.match(_BULLET, next_line):
                yield line, next_line


def _sample_line_blocks(text: str) -> Iterator[list[str]]:
    for sample_index in range(_SAMPLE_COUNT):
        start = (len(text) - _SAMPLE_SIZE) * (2 * sample_index + 1) // (2 * _SAMPLE_COUNT)
        yield text[start : start + _SAMPLE_SIZE].split("\n")[1:-1]


def _get_final_character(line: str) -> str:
    if line[-1] == "]" and (citations := _FINAL_CITATIONS.match(line)):
        line = line[: citations.start()]
    return (line.rstrip(CLOSING_MARKS) or line)[-1]


def _compute_display_width(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def _compute_extended_length(line: str, next_line: str) -> int:
    word = _FIRST_WORD.match(next_line)
    return len(line) + 1 + (word.end() if word else 0)


def _is_intentional_break(line: str, next_line: str) -> bool:
    """Return True if `line`, which has no full stop, appears to end a sentence or a verse."""
    first_character = next_line.lstrip("\"'“‘([")[:1]
    is_capital = first_character.isupper() and not next_line.isupper()
    return is_capital or first_character.isdigit() or line[-1] in KOREAN_ENDINGS


_SHARED_PUNCTUATION = "[…—―“”‘’]"  # Punctuation that scripts with spaces also use.
_UNSPACED_WRAP = regex.compile(
    rf"""\n(?: (?<= {_UNSPACED_CHARACTER} {_SHARED_PUNCTUATION}{{0,8}} \n )
               (?= {_UNSPACED_CHARACTER} | {_SHARED_PUNCTUATION} )
             | (?<= {_SHARED_PUNCTUATION} \n )
               (?= {_SHARED_PUNCTUATION}{{0,8}} {_UNSPACED_CHARACTER} ) )""",
    regex.VERSION1 | regex.VERBOSE,
)
_WRAP = re.compile(r"\n(?<=.\n)(?=.)")


def unwrap_paragraphs(text: str, width: int | None) -> str:
    """Join the lines of each paragraph. Chinese and Japanese are joined without a space.

    If the wrap `width` is known, headings and list items stay on separate lines.
    """
    if " \n" in text or "\n " in text:
        text = "\n".join(map(str.strip, text.split("\n")))
    if width:
        text = _compile_hard_break_pattern(width).sub("\n\n", text)
    if not text.isascii():
        text = _UNSPACED_WRAP.sub("", text)
    return _WRAP.sub(" ", text)


def _compile_hard_break_pattern(width: int) -> regex.Pattern[str]:
    """Compile a pattern for the line end after a heading or before a list item."""
    max_heading_length, long_length = width // 2, width * 3 // 4
    return regex.compile(
        rf"""\n(?: (?= {_BULLET} ) (?<= (?: [:.;] | ^ {_BULLET} .* | ^ .{{1,{long_length}}} ) \n )
                 | (?= [^\n\p{{Ll}}] ) (?<= \w \n ) (?<= ^ .{{1,{max_heading_length}}} \n )
                   (?= {_UNSPACED_CHARACTER} | \S{{1,{width // 3}}} (?!\S) )  # The next word fits.
                   (?= .{{{long_length}}} | .*+ (?<= \w ) ) )""",
        regex.VERSION1 | regex.MULTILINE | regex.VERBOSE,
    )
