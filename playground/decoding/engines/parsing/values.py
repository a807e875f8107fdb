"""The syntax tree that every parser returns, and the conversion of its scalars."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum
from typing import Any


@dataclass(frozen=True)
class Entries:
    """Ordered (name, value) pairs. Names may repeat, and are empty for positional values."""

    pairs: list[tuple[str, Any]]


@dataclass(frozen=True)
class Unparsed:
    """An `excerpt` that mentions a sampling setting without giving it a single value."""

    excerpt: str


class Expression(str):
    """Python source that is not a literal, such as a variable name."""


class Null(Enum):
    """A null in a configuration, which selects the default. A `None` argument may disable it."""

    NULL = "null"


NUMBER_PATTERN = r"[-+]?+(?:[0-9]++(?:[.,][0-9]++)?+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+"

_CONSTANTS = {
    **dict.fromkeys(["true", "$true", "yes", "on"], True),
    **dict.fromkeys(["false", "$false", "no", "off"], False),
    "none": None,
    "null": Null.NULL,
}
_MAX_SCALAR_LENGTH = 100


def convert_scalar(value: Any) -> Any:
    """Return the number, boolean or null that a string spells. Return other values unchanged.

    A decimal comma is accepted unless it could be a thousands separator, as in `1,024`.
    """
    if not isinstance(value, str) or len(value) > _MAX_SCALAR_LENGTH:
        return value
    text = unicodedata.normalize("NFKC", value).replace("−", "-").lower()
    text = text.lstrip(" \t\"'").rstrip(" \t\"'.,;)")
    if not re.fullmatch(NUMBER_PATTERN, text) or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        return _CONSTANTS.get(text, value)
    return int(text) if text.lstrip("+-").isdigit() else float(text.replace(",", "."))
