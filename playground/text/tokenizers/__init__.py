"""The tokenisers, and the resolution of a `tokenizer=` argument."""

import reprlib
from collections.abc import Callable, Iterable

from playground.errors import PlaygroundError
from playground.knobs import build_type_error
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.characters import Characters
from playground.text.tokenizers.custom import Custom
from playground.text.tokenizers.jamo import Jamo
from playground.text.tokenizers.morphemes import Morphemes
from playground.text.tokenizers.subwords import Subwords
from playground.text.tokenizers.whitespace import Whitespace
from playground.text.tokenizers.words import Words

__all__ = [
    "Characters",
    "Jamo",
    "Morphemes",
    "Subwords",
    "Tokenizer",
    "TokenizerLike",
    "Whitespace",
    "Words",
    "resolve_tokenizer",
]

TokenizerLike = str | Tokenizer | Callable[[str], Iterable[str]]
"""The type of a `tokenizer=` argument: a name, an instance or a function."""


def resolve_tokenizer(tokenizer: TokenizerLike) -> Tokenizer:
    """Return the `Tokenizer` for a name, an instance or a function."""
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if Tokenizer in getattr(tokenizer, "__mro__", ()):  # A class is callable too.
        raise build_type_error("tokenizer", tokenizer, "Words()", "str | Tokenizer | Callable")
    if callable(tokenizer):
        return Custom(tokenizer)
    classes_by_name = {subclass.name: subclass for subclass in Tokenizer.get_subclasses().values()}
    if isinstance(tokenizer, str) and tokenizer in classes_by_name:
        return classes_by_name[tokenizer]()
    names = ", ".join(map(repr, classes_by_name))
    raise PlaygroundError(
        "text.choice", name="tokenizer", value=reprlib.repr(tokenizer), choices=names
    )
