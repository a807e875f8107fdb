"""Reflowing of the lines on printed pages into paragraphs, one per line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import regex

from playground.text.normalization import normalize_text
from playground.text.sentences.hyphenation import join_hyphenated_words

PARAGRAPH_GAP_RATIO = 1.4
"""The multiple of the line pitch above which the distance between two lines is a gap."""
_FULL_LINE_FRACTION = 0.8
"""The fraction of the text width from which a line counts as wrapped at the margin."""
_UNSPACED_CHARACTER = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff65ー]"
)
_BULLET = re.compile(r"[•◦▪●○■□※\uf0a7\uf0b7]|\d{1,2}[.)] ")
_TERMINATOR = regex.compile(r"\p{STerm}")
_FINAL_TERMINATOR = regex.compile(r"[\p{STerm}:][\p{Pe}\p{Pf}\"']* *$")
_SYLLABLES = re.compile("[가-힣]{2}")
_SYLLABLE_PAIR = re.compile("(?=([가-힣] ?[가-힣]))")


class Line(NamedTuple):
    """A line on a page. Coordinates are in points, and `bottom` is from the page's lower edge."""

    text: str
    left: float
    right: float
    bottom: float
    height: float = 0
    parts: tuple["Line", ...] = ()
    """The segments of the line between its wide gaps, if it has any."""
    column_width: float = 0
    """The width of the line's column, if `order_by_column` reordered the page; else 0."""


def reflow_pages(pages: Sequence[Sequence[Line]]) -> str:
    """Join the wrapped lines. A list, in which sentence terminators are rare, keeps its lines."""
    texts = [line.text for page in pages for line in page]
    if 10 * sum(bool(_TERMINATOR.search(text)) for text in texts) < len(texts):
        return normalize_text("\n".join(texts))
    is_paragraph_end = [is_end for page in pages for is_end in _detect_paragraph_ends(page)]
    wrap_indices = [
        index
        for index, (text, next_text) in enumerate(pairwise(texts))
        if not _BULLET.match(next_text)
        and (
            not is_paragraph_end[index]
            or (next_text[0].islower() and not _FINAL_TERMINATOR.search(text))
        )
    ]
    joiner = _LineJoiner(texts, wrap_indices)
    pieces = [f"{text}\n" for text in texts]
    for index in wrap_indices:
        pieces[index] = joiner.append_separator(texts[index], texts[index + 1])
    return join_hyphenated_words(normalize_text("".join(pieces)))


def compute_line_pitch(page: Sequence[Line]) -> float:
    """Return the vertical distance between consecutive lines of a paragraph."""
    distances = (line.bottom - next_line.bottom for line, next_line in pairwise(page))
    return _compute_quantile((distance for distance in distances if distance > 2), 0.25)


def compute_text_width(lines: Sequence[Line]) -> float:
    """Return the width of a line that reaches the margin."""
    return _compute_quantile((line.right - line.left for line in lines), 0.8)


def _compute_quantile(values: Iterable[float], fraction: float) -> float:
    sorted_values = sorted(values) or [0]
    return sorted_values[round(fraction * (len(sorted_values) - 1))]


def _detect_paragraph_ends(page: Sequence[Line]) -> Iterator[bool]:
    """Yield for each line whether it is short, or ends a sentence before a gap or an indent."""
    if not page:
        return
    page_width = compute_text_width(page)
    pitch = compute_line_pitch(page)
    for line, next_line in pairwise([*page, page[-1]]):
        is_separated = (
            line.bottom - next_line.bottom > PARAGRAPH_GAP_RATIO * pitch
            or 5 < next_line.left - line.left < 60
        )
        width = line.column_width or page_width
        yield line.right - line.left < _FULL_LINE_FRACTION * width or (
            is_separated and bool(_FINAL_TERMINATOR.search(line.text))
        )


class _LineJoiner:
    """Joins wrapped lines, detecting a wrap inside a word from the text's syllable statistics."""

    def __init__(self, texts: list[str], wrap_indices: list[int]) -> None:
        # A line at a time: a list of all matches would take ten times the text's memory.
        self._pair_counts = Counter(chain.from_iterable(map(_SYLLABLE_PAIR.findall, texts)))
        self._syllable_counts: Counter[tuple[int, str, bool]] = Counter()
        for pair, count in self._pair_counts.items():
            for side, syllable in enumerate((pair[0], pair[-1], "")):
                self._syllable_counts[side, syllable, " " in pair] += count
        # Korean is typeset in two ways: wrapped only between words, or between any two syllables.
        breaks = [texts[index][-1] + texts[index + 1][0] for index in wrap_indices]
        midword_flags = [self._is_one_word(pair) for pair in breaks if _SYLLABLES.fullmatch(pair)]
        self._has_midword_wraps = 4 * sum(midword_flags) > len(midword_flags)
        self._has_trailing_spaces = 5 * sum(pair[0] == " " for pair in breaks) > len(breaks)

    def append_separator(self, text: str, next_text: str) -> str:
        """Return `text` followed by the separator, if any, that goes between it and `next_text`."""
        if text[-1] == "-" and text[-2:-1].isalnum():
            return f"{text}\n"  # For `join_hyphenated_words`.
        if _SYLLABLES.fullmatch(pair := text[-1] + next_text[0]):
            is_unspaced = self._has_trailing_spaces or (
                self._has_midword_wraps and self._is_one_word(pair)
            )
        else:
            is_unspaced = (
                bool(_UNSPACED_CHARACTER.match(text[-1]))
                or text[-1] in " —"
                or next_text[0] in ".,—"
            )
        return text if is_unspaced else f"{text} "

    def _is_one_word(self, pair: str) -> bool:
        """Return True if the syllables of `pair` are more often unspaced than spaced.

        The counts of the pair are smoothed with a prior of weight 1 from each syllable's counts.
        """
        first_odds, second_odds, overall_odds = (
            (self._syllable_counts[*key, False] + 0.5) / (self._syllable_counts[*key, True] + 0.5)
            for key in ((0, pair[0]), (1, pair[1]), (2, ""))
        )
        prior = 1 / (1 + overall_odds / (first_odds * second_odds))
        return self._pair_counts[pair] + prior > self._pair_counts[" ".join(pair)] + 1 - prior
