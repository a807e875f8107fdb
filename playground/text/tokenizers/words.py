"""The word-level tokeniser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import regex

from playground.text.scripts import HAN_OR_KANA
from playground.text.token_ids import SEPARATOR, EncodedText
from playground.text.tokenizers.addresses import split_at_addresses
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.detokenizer import Detokenizer
from playground.text.tokenizers.patterns import GRAPHEME, TokenPattern

_COMMON_LETTERS = "a-z가-힣"  # Listed separately: ranges match faster than Unicode properties.
_LETTER = rf"[{_COMMON_LETTERS}[[\p{{L}}\p{{Nd}}\p{{Nl}}_]--{HAN_OR_KANA}]]"
_WORD_CHARACTER = rf"[{_LETTER}\p{{M}}\u200c\u200d]"
_LETTERS = rf"{_LETTER}{_WORD_CHARACTER}*+"
# Next to Hangul, as in '사과'를, an apostrophe is a quotation mark.
_NO_ADJACENT_HANGUL = r"(?<!\p{Hangul}.)(?!\p{Hangul})"
_DIGIT_SEPARATOR = r"[.,:](?<=\d.)(?=\d)"
_WORD = rf"{_LETTERS}(?:(?:'{_NO_ADJACENT_HANGUL}|{_DIGIT_SEPARATOR}){_LETTERS})*+"

_TOKEN = TokenPattern(f"{_WORD}|{GRAPHEME}")
_STRAIGHT_APOSTROPHE, _CURLY_APOSTROPHE = (
    regex.compile(
        rf"{apostrophe}(?={_LETTER}){_NO_ADJACENT_HANGUL}(?<={_LETTER}[\p{{M}}\u200c\u200d]*.)",
        regex.VERSION1,
    )
    for apostrophe in "'’"
)
# Paired underscores at the edges of words. Korean attaches a particle to the closing one.
_ITALICS = re.compile(
    r"""_ (?: (?<![^\s"'“‘«(\[—–*>]_) | (?<=--_) )
        ( ["'“‘(\[$£]?+ [^\W_] (?:[^_\n]++|\n(?!\ *\n))*+ ) (?<=[\w.,;:!?…"'”’)\]])
        _ (?![^\W가-힣]|@)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Words(Tokenizer):
    """The default tokeniser, which separates words and punctuation.

    `don't`, `3.50`, URLs and email addresses are single tokens, as is each Han or kana character.
    An apostrophe inside a word is normalised to `'`, and detokenised in the form that is more
    common in the corpus.

    Examples:
        >>> import playground as pg
        >>> pg.Words().tokenize("I didn’t pay $3.50.")
        ['I', "didn't", 'pay', '$', '3.50', '.']
    """

    name = "words"

    def remove_markup(self, text: str) -> str:
        """Remove the paired underscores of `_italics_` from `text`."""
        return _ITALICS.sub(r"\1", text) if "_" in text else text

    def normalize_spelling(self, text: str) -> str:
        """Replace each curly apostrophe inside a word with a straight one."""
        return _CURLY_APOSTROPHE.sub("'", text) if "’" in text else text

    def tokenize(self, sentence: str) -> list[str]:
        """Return the words, addresses and punctuation marks of `sentence`."""
        parts = _split_tokens(self.normalize_spelling(sentence).replace(" ", SEPARATOR))
        return [token for token in parts if token != SEPARATOR]

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Tokenise each distinct chunk once, and record the spacing."""
        parts = _split_tokens(self.normalize_spelling(SEPARATOR.join(chunks.tokens)) + SEPARATOR)
        return chunks.subdivide_tokens(parts, record_spaces=True)

    def train_and_encode(self, chunks: EncodedText) -> tuple[Self, EncodedText]:
        """Encode `chunks`, and return a copy that has their spacing and their usual apostrophe."""
        encoded, text = self.encode_chunks(chunks), " ".join(chunks.tokens)
        prefers_curly = "’" in text and len(_CURLY_APOSTROPHE.findall(text)) > len(
            _STRAIGHT_APOSTROPHE.findall(text)
        )
        return self.copy_with_state(Detokenizer(encoded, "’" if prefers_curly else "'")), encoded


def _split_tokens(chunks: str) -> Iterator[str]:
    """Yield the tokens of `chunks`, and each `SEPARATOR` between them."""
    return chain.from_iterable(
        [piece] if index % 2 else _TOKEN.iterate_matches(piece)
        for index, piece in enumerate(split_at_addresses(chunks))
    )
