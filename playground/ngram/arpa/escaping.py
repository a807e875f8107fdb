"""Reversible escaping of tokens for ARPA files, whose words cannot contain white space."""

from collections.abc import Iterable

import regex

_SPACE_SYMBOL = "␣"
_UNWRITABLE_PATTERN = regex.compile(r"[\s\p{Cc}]")
_ESCAPABLE_PATTERN = regex.compile(rf"{_UNWRITABLE_PATTERN.pattern}|{_SPACE_SYMBOL}|<(?=U\+)")
_ESCAPE_SEQUENCE = regex.compile(r"<U\+((?!D[89A-F])[0-9A-F]{4})>")  # No surrogates.


def needs_escaping(tokens: Iterable[str]) -> bool:
    """Return True if a token has white space or a control character."""
    return bool(_UNWRITABLE_PATTERN.search("".join(tokens)))


def escape_token(token: str) -> str:
    """Return `token` with `␣` for a space and `<U+0009>` for a tab, reversibly."""
    return _ESCAPABLE_PATTERN.sub(
        lambda match: _SPACE_SYMBOL if match[0] == " " else f"<U+{ord(match[0]):04X}>", token
    )


def unescape_token(word: str) -> str:
    """Invert `escape_token`."""
    return _ESCAPE_SEQUENCE.sub(
        lambda match: chr(int(match[1], 16)), word.replace(_SPACE_SYMBOL, " ")
    )
