"""The whitespace tokeniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from playground.arrays import Ints
from playground.text.token_ids import EncodedText
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.detokenizer import concatenate_tokens


@dataclass(frozen=True)
class Whitespace(Tokenizer):
    """A tokeniser that splits at white space only, for text that is tokenised already.

    Examples:
        >>> import playground as pg
        >>> pg.Whitespace().tokenize("Hello, Sam !")
        ['Hello,', 'Sam', '!']
    """

    name = "whitespace"

    def tokenize(self, sentence: str) -> list[str]:
        """Split `sentence` at white space."""
        return sentence.split()

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Return `chunks` unchanged, since they are the tokens."""
        return chunks

    def train_and_encode(self, chunks: EncodedText) -> tuple[Self, EncodedText]:
        """Return this tokeniser and `chunks` unchanged, since it needs no training."""
        return self, chunks

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Join the tokens of each sentence with single spaces."""
        return concatenate_tokens(vocabulary, ids, bounds, " ")
