"""Text processing: decoding, sentence segmentation, tokenisation and detokenisation."""

from playground.text.corpus import Corpus
from playground.text.encodings import ENCODINGS, DecodedText, decode_bytes
from playground.text.examples import EXAMPLES, Example
from playground.text.labels import format_token
from playground.text.reading import Reading
from playground.text.sentences import Split
from playground.text.special_tokens import END, START, UNKNOWN
from playground.text.tokenizers import (
    Characters,
    Jamo,
    Morphemes,
    Subwords,
    Tokenizer,
    Whitespace,
    Words,
)

__all__ = [
    "ENCODINGS",
    "END",
    "EXAMPLES",
    "START",
    "UNKNOWN",
    "Characters",
    "Corpus",
    "DecodedText",
    "Example",
    "Jamo",
    "Morphemes",
    "Reading",
    "Split",
    "Subwords",
    "Tokenizer",
    "Whitespace",
    "Words",
    "decode_bytes",
    "format_token",
]
