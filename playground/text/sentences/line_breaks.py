"""Scores whether line breaks fall at arbitrary points of running text, as wrapping puts them.

A wrapped line ends in "the" or a Korean particle as often as any word of the text is one. A
headline, a post or a verse almost never does, and often has a tag or an emoji at its edge.
"""

import math
import re
from collections.abc import Iterable, Sequence

import regex

_ENGLISH_FUNCTION_WORDS = """
    a an the of to in on at by for from with into as and or but if that which who whose than
    is are was were be been has have had will would could should my your his its our their
    i he she we they very
"""
_FUNCTION_WORDS = frozenset(_ENGLISH_FUNCTION_WORDS.split())
_KOREAN_PARTICLE = re.compile("[가-힣](?:[은는을를의에와과이가로며고서도]|에게|부터|까지)$")
_ITEM_START = re.compile(r"[@#\[【]|RT ")
_ITEM_END = regex.compile(r"(?r)(?:[@#]\w+|://\S+|[\p{So}\p{Sk}ㄱ-ㅣ~\]】]\ufe0f?)\"?$")
_BROKEN_WORD = re.compile(r"[^\W\d]{2}[-‐]$")

_LIST_RATE_RATIO = 0.15
"""How often an item of a list ends in a function word, relative to the words inside lines."""
_MARKER_LOG_ODDS = -2.5
_BROKEN_WORD_LOG_ODDS = 3.0


def score_line_ends(breaks: Sequence[tuple[str, str]]) -> float:
    """Return the log-odds that `breaks`, pairs of a line and the next, are wraps and not items."""
    inner_words = [word for line, _ in breaks for word in line.split()[:-1]]
    rate = sum(map(_is_function_word, inner_words)) / (len(inner_words) + 1)
    absence_log_odds = math.log((1 - rate) / (1 - _LIST_RATE_RATIO * rate))
    score = 0.0
    for line, next_line in breaks:
        last_word = line.rpartition(" ")[2][-200:]
        if _BROKEN_WORD.search(last_word) and next_line[0].islower():
            score += _BROKEN_WORD_LOG_ODDS
        elif _is_function_word(last_word):
            score -= math.log(_LIST_RATE_RATIO)
        elif _ITEM_START.match(next_line) or _ITEM_END.match(last_word):
            score += _MARKER_LOG_ODDS
        else:
            score += absence_log_odds
    return score


def score_line_lengths(lengths: Iterable[tuple[int, int]], width: int) -> float:
    """Return the log-odds that lines were wrapped at `width`, in a fixed or proportional font.

    Each pair in `lengths` is a line's length without and with the next line's first word.
    """
    score = 0.0
    for length, extended_length in lengths:
        if length > 1.1 * width or extended_length <= 0.85 * width:
            score -= 1.0
        elif length in (width - 1, width):
            score += 1.0
        else:
            score += 0.4 if length < width < extended_length else -0.2
    return score


def _is_function_word(word: str) -> bool:
    return word.lower() in _FUNCTION_WORDS or bool(_KOREAN_PARTICLE.search(word[-3:]))
