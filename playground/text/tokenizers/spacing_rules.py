"""The default spacing between two tokens, by their categories: `(a, b)` and not `( a , b )`."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import regex

from playground.arrays import Ints
from playground.text.scripts import FULL_WIDTH_PUNCTUATION, HAN_OR_KANA

# A token has the first category whose pattern matches all of it.
_CATEGORY_PATTERNS = {
    "particle": "[은는이가을를의와과도만]|(?:에|에서|에게|으?로|부터|까지)[는도의]?"
    "|이?(?:라고|라는|란|다)|입니다",
    "hangul": r".*\p{Hangul}",
    "number": r"[\d.,:]*\d",
    "han": r"\p{Han}\p{M}*",
    "kana": rf"{HAN_OR_KANA}.*",
    "quote": "[\"']",
    "bracket": r"[(\[]",
    "opener": r"[\p{Ps}\p{Pi}¿¡]",
    "closer": r"[\p{Pe}\p{Pf}%‰°]",
    "joiner": rf"[\p{{Pd}}/\\@·~{FULL_WIDTH_PUNCTUATION}]",
    "stop": r"\p{Terminal_Punctuation}",
    "ellipsis": "…",
    "prefix": r"[\p{Sc}#]",
    "symbol": r"[\p{P}\p{S}].*",
    "word": r".*",
}
_CATEGORY = regex.compile(
    "|".join(f"({pattern})" for pattern in _CATEGORY_PATTERNS.values()), regex.V1 | regex.DOTALL
)
_QUOTE, _OPENER, _CLOSER, _WORD = map(
    list(_CATEGORY_PATTERNS).index, ("quote", "opener", "closer", "word")
)


def _is_unspaced_pair(left: str, right: str) -> bool:
    """Return True if no space separates tokens of the categories `left` and `right`."""
    pair = {left, right}
    return (
        left in {"opener", "bracket", "joiner"}
        or right in {"closer", "stop", "ellipsis", "joiner"}
        or (left, right) == ("prefix", "number")
        or (left in {"hangul", "han"} and right == "bracket")  # 사과(沙果)
        or (left in {"closer", "han"} and right == "particle")  # (沙果)는
        or "kana" in pair
        or ("han" in pair and not pair & {"word", "symbol", "hangul", "particle", "stop"})
    )


SPACING_TABLE = np.array(
    [
        [not _is_unspaced_pair(left, right) for right in _CATEGORY_PATTERNS]
        for left in _CATEGORY_PATTERNS
    ]
)
"""Whether a space separates two tokens, indexed by the left and then the right category."""


def classify_tokens(vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> Ints:
    """Return the category of each of `ids`. A straight quotation mark is an opener or a closer."""
    used_ids = np.flatnonzero(np.bincount(ids)).tolist()
    category_by_id = np.empty(len(vocabulary), np.int8)
    category_by_id[used_ids] = [_classify_token(vocabulary[token_id]) for token_id in used_ids]
    categories = category_by_id[ids]
    quote_indices = np.flatnonzero(categories == _QUOTE)
    categories[quote_indices] = _CLOSER
    categories[_find_opening_quotes(quote_indices, vocabulary, ids, bounds)] = _OPENER
    return categories


def _classify_token(token: str) -> int:
    if token.isascii() and token.isalpha():
        return _WORD
    match = _CATEGORY.fullmatch(token)
    return match.lastindex - 1 if match and match.lastindex else _WORD


def _find_opening_quotes(
    quote_indices: Ints, vocabulary: Sequence[str], ids: Ints, bounds: Ints
) -> list[int]:
    """Return the indices of the opening straight quotation marks.

    Equal marks in a sentence alternate between opening and closing. An unpaired mark closes if it
    ends the sentence, or is a possessive apostrophe as in "the dogs' bowl".
    """
    sentence_indices = np.searchsorted(bounds, quote_indices, side="right") - 1
    marks = [vocabulary[token_id] for token_id in ids[quote_indices].tolist()]
    quotes_by_sentence = sorted(
        zip(sentence_indices.tolist(), marks, quote_indices.tolist(), strict=True)
    )
    opening_indices: list[int] = []
    for (sentence_index, mark), group in groupby(quotes_by_sentence, key=lambda quote: quote[:2]):
        *earlier_indices, last_index = indices = [quote[2] for quote in group]
        opening_indices += earlier_indices[::2]
        is_possessive = mark == "'" and vocabulary[ids[last_index - 1]].endswith("s")
        is_closing = last_index > bounds[sentence_index] and (
            is_possessive or last_index + 1 == bounds[sentence_index + 1]
        )
        if len(indices) % 2 and not is_closing:
            opening_indices.append(last_index)
    return opening_indices
