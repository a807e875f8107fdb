"""Character classes of the writing systems. The first two are patterns for `regex` version 1."""

import re

HAN_OR_KANA = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]]"
FULL_WIDTH_PUNCTUATION = r"[\p{P}&&[\u3000-\u30ff\uff00-\uff65]]"

UNAMBIGUOUS_TERMINATORS = "。！？｡।॥؟۔։።။"
"""Terminators that have no other use, and so end a sentence whatever follows."""
TERMINATORS = f".!?…{UNAMBIGUOUS_TERMINATORS}"
CLOSING_MARKS = "\"'”’»」』）)"
CITATION = r"\[[^\[\]\n]{1,40}+\]"
"""A footnote mark or an editor's remark, such as [12] or [citation needed]."""
HANGUL_SYLLABLE = re.compile("[가-힣]")
KOREAN_ENDINGS = "다요죠까"
"""The syllables in which most Korean sentences end."""
