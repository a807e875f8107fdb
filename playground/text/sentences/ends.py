"""Detection of sentence ends inside lines. A short quotation or parenthesis is not split."""

import re
from itertools import pairwise

import regex

from playground.progress import report_checkpoint
from playground.text.scripts import (
    CITATION,
    CLOSING_MARKS,
    KOREAN_ENDINGS,
    TERMINATORS,
    UNAMBIGUOUS_TERMINATORS,
)
from playground.text.sentences.punkt import is_regular_word, is_sentence_boundary

_ENCLOSED_QUANTIFIER = "{0,120}+"  # Longer spans are split, which limits an unpaired mark's effect.

# Curly and straight marks may pair, as they do when people type.
_ENCLOSED_SPAN = rf"""
    (?: “ | " (?<! [\w{TERMINATORS},] " ) (?! \  ) ) [^"“”\n]{_ENCLOSED_QUANTIFIER}
        (?= ” | (?<! \  ) " (?! [A-Za-z] ) )
  | ['‘] (?<! [\w{TERMINATORS},] . ) [^'‘’\n]{_ENCLOSED_QUANTIFIER}
        (?: (?<= \w ) ['’] [a-z] [^'‘’\n]{_ENCLOSED_QUANTIFIER} ){{0,3}}+
        (?<= [{TERMINATORS},;:—-] ) (?= ['’] (?! [A-Za-z] ) )
  | [(（] (?<! [:;] . ) [^()（）\n]{_ENCLOSED_QUANTIFIER} (?<! [:;] ) (?= [)）] )
  | 「 [^「」\n]{_ENCLOSED_QUANTIFIER} (?= 」 )
  | « [^«»\n]{_ENCLOSED_QUANTIFIER} (?= » )
"""
_BOUNDARY_CANDIDATE = regex.compile(
    rf"""(?: (?P<stop> [{TERMINATORS}]++ (?: \ [{TERMINATORS}]++ (?!\w) )*+ )
           | (?: {_ENCLOSED_SPAN} ) (*SKIP) (?<= (?P<stop> [{TERMINATORS}] ) ) )
         (?P<closers> (?: [{CLOSING_MARKS}] (?! (?<= ["'] ) [A-Za-z] )
                        | {CITATION} | [\]_*] (?!\w) )*+ ) (*SKIP)  # A footnote; emphasis.
         (?= (?P<space> \ *+ ) [^\n,;:、，] )""",
    regex.VERBOSE,
)
_LAST_WORD = re.compile(r"(\w[\w.'’]*+)\Z")
_NEXT_WORD = re.compile(r" *+[^\w\s]{0,3}+(\w{0,24})")
_LABEL = re.compile(r" *(?:\d{1,3}|[IVX]{1,5})")
_LABEL_OR_DATE = regex.compile(
    r"""(?<= (?: ^ | :\  ) \ * (?: \d{1,3} | [IVX]{1,5} )             # 1. Boil water.
           | ^ \ * [A-Za-z가나다라마바사아자차카타파하]
           | \d{4} \. \ ? \d\d? (?: \. \ ? \d\d? )? )                 # 2024. 3. 1.
      | (?<= \d{4} ) \. \ * \d\d? \.""",
    regex.VERBOSE | regex.MULTILINE,
)
_QUOTATIVE = regex.compile(
    r"""\ * (?: (?:하|이?라) (?:고|며|면서|는) \b | と | って          # “왜?” 하고 물었다.
             | (?<= [!?] . \  ) \w+ \  (?:said|asked|cried|replied|shouted) \b )""",
    regex.VERBOSE,
)
_MISSING_SPACE = regex.compile(
    r"""(?: (?<= \p{Ll}{2} ) [.!?]++ \p{Lu} \p{Ll}* (?: [ ,'’] )
          | (?<= [가-힣]{2} ) [.!?] [가-힣]
          | (?<= [\p{Han}\p{Hiragana}\p{Katakana}] ) [!?]++ \w )
        (?<! (?: :// | www\. | @ ) \S{0,200} \ ? )""",
    regex.VERBOSE,
)


def insert_sentence_breaks(text: str) -> str:
    """Return `text` with a line end after each sentence."""
    ends = [0]
    for index, match in enumerate(_BOUNDARY_CANDIDATE.finditer(text)):
        if not index % 10_000:  # A whole book may be one line.
            report_checkpoint()
        if _is_sentence_end(text, ends[-1], match):
            ends.append(match.end())
    return "\n".join([text[start:stop] for start, stop in pairwise([*ends, len(text)])])


def _is_sentence_end(text: str, sentence_start: int, match: regex.Match[str]) -> bool:
    """Return True if the sentence ends at `match`, a match of `_BOUNDARY_CANDIDATE`."""
    terminator, closers, space = match.groups()
    start, end = match.span()
    word = text[max(start - 24, 0) : start].rpartition(" ")[2]
    # A fast path for the most common case.
    if space and terminator == "." and closers[:1] in ("", "[") and is_regular_word(word):
        return True
    next_word = _get_first_group(_NEXT_WORD.match(text, end))
    if closers and (next_word[:1].islower() or _QUOTATIVE.match(text, end)):
        return False
    if terminator[0] in UNAMBIGUOUS_TERMINATORS:
        return True
    if not space:
        return not closers and bool(_MISSING_SPACE.match(text, start))
    if closers or "?" in terminator:
        return True
    word = _get_first_group(_LAST_WORD.search(word))
    if terminator == ".":
        is_label = _LABEL.fullmatch(text, sentence_start, start) or _LABEL_OR_DATE.match(
            text, start
        )
        return not is_label and is_sentence_boundary(word, next_word)
    if "!" in terminator:
        return not (word.istitle() and next_word.islower())  # Alas! it was late.
    return (next_word[:1].isupper() and next_word != "I") or word.endswith(tuple(KOREAN_ENDINGS))


def _get_first_group(match: re.Match[str] | None) -> str:
    return match[1] if match else ""
