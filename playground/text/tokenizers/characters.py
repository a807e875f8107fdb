"""The character-level tokeniser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from playground.text.token_ids import SEPARATOR, EncodedText
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.patterns import GRAPHEME, TokenPattern

_TOKEN = TokenPattern(f" |{GRAPHEME}")
# Common letters, without combining marks or "<".
_SINGLE_CODE_POINT_GRAPHEMES = re.compile("[ -;=-~ぁ-ゖ一-鿿가-힣]*")


@dataclass(frozen=True)
class Characters(Tokenizer):
    """A tokeniser whose tokens are grapheme clusters, such as Hangul syllables and whole emoji.

    A space is a token.

    Examples:
        >>> import playground as pg
        >>> pg.Characters().tokenize("I am")
        ['I', ' ', 'a', 'm']
    """

    name = "characters"
    granularity = "character"
    keeps_spaces = True

    def tokenize(self, sentence: str) -> list[str]:
        """Return the grapheme clusters and spaces of `sentence`."""
        return _TOKEN.find_tokens(sentence.replace(" ", f"{SEPARATOR} "))

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Split each distinct chunk, with its leading space, into grapheme clusters."""
        chunks = chunks.add_leading_spaces()
        return chunks.subdivide_tokens(_TOKEN.iterate_parts(SEPARATOR.join(chunks.tokens)))


def split_graphemes(word: str) -> Sequence[str]:
    """Return the grapheme clusters of `word`, which may start with a space.

    A special token counts as one cluster.
    """
    return word if _SINGLE_CODE_POINT_GRAPHEMES.fullmatch(word) else _TOKEN.find_tokens(word)
