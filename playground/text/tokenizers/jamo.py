"""The tokeniser that decomposes Hangul syllables into their letters."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from playground.arrays import Ints
from playground.text.normalization import normalize_nfc
from playground.text.scripts import HANGUL_SYLLABLE
from playground.text.token_ids import SEPARATOR, EncodedText
from playground.text.tokenizers.characters import Characters


@dataclass(frozen=True)
class Jamo(Characters):
    """A tokeniser like `Characters` that splits each Hangul syllable into two or three letters.

    The letters are Unicode's conjoining jamo, so an initial ㄱ and a final ㄱ are different tokens.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_text("한글", tokenizer=pg.Jamo())
        >>> corpus.token_count, corpus.texts()
        (6, ['한글'])
    """

    name = "jamo"

    @classmethod
    def is_applicable(cls, text: str) -> bool:
        """Return True if `text` contains a Hangul syllable."""
        return bool(HANGUL_SYLLABLE.search(text))

    def tokenize(self, sentence: str) -> list[str]:
        """Return the grapheme clusters of `sentence`, with Hangul syllables decomposed."""
        return [
            letter
            for character in super().tokenize(sentence)
            for letter in _decompose_syllable(character)
        ]

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Split `chunks` into grapheme clusters, then decompose each distinct syllable."""
        characters = super().encode_chunks(chunks)
        parts = (
            part
            for character in characters.tokens
            for part in (*_decompose_syllable(character), SEPARATOR)
        )
        return characters.subdivide_tokens(parts)

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Concatenate the tokens of each sentence, and recompose its syllables."""
        return list(map(normalize_nfc, super().join_all(vocabulary, ids, bounds)))


def _decompose_syllable(character: str) -> list[str]:
    """Return a syllable's jamo, the last with any combining marks, or else `[character]`."""
    if not HANGUL_SYLLABLE.match(character):
        return [character]
    *letters, last = list(unicodedata.normalize("NFD", character[0]))
    return [*letters, last + character[1:]]
