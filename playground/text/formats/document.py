"""The options and the result of a file reader, and helpers that the readers share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import regex

from playground.errors import PlaygroundError

Format = Literal[
    "text", "word", "pdf", "epub", "markdown", "html", "subtitles", "table", "treebank", "chat",
    "arpa",
]  # fmt: skip
Omission = Literal[
    "code", "menus", "hidden", "outside_article", "contents", "running_heads", "blank_pages",
    "sounds", "notices", "messages",
]  # fmt: skip

_SENTENCE_END = regex.compile(r"(?r)[\p{STerm}…][\p{Pe}\p{Pf}\"']*")
"""Matches backwards, from the end of a text."""


@dataclass(frozen=True)
class Selection:
    """The part of a table or a chat to read. A field that is None selects the reader's default."""

    column: str | int | None = None
    speakers: tuple[str, ...] | None = None
    everything: bool = False
    """Whether to read a text file verbatim in any format. An HTML file gives all visible text."""


@dataclass(frozen=True)
class Document:
    """The prose that was extracted from a file, and what was omitted.

    Attributes:
        format: The detected format, such as "text", "pdf", "table" or "chat".
        text: The prose. A blank line separates paragraphs, cells, messages and cues. An ARPA file
            holds a model and no prose, so its whole content is given.
        left_out: The number of omitted items in each category that has any.
        encoding: For a text file, the detected codec or the `encoding` argument; else None.
        columns: The names of the table columns, JSON fields or subtitle tracks.
        column: The element of `columns` that was read, or None.
        speakers: The message count of every speaker in a chat, selected or not, highest first.
    """

    format: Format
    text: str = field(repr=False)
    left_out: Mapping[Omission, int] = field(default_factory=dict)
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    column: str | None = None
    speakers: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(
            self,
            "left_out",
            {omission: count for omission, count in self.left_out.items() if count},
        )


def join_paragraphs(pieces: Iterable[str]) -> str:
    """Make each line of `pieces` a paragraph, so that none is mistaken for a wrapped line."""
    lines = (line.strip() for piece in pieces for line in piece.splitlines())
    return "\n\n".join(filter(None, lines))


def has_sentence_end(text: str) -> bool:
    """Return True if `text` ends with a sentence terminator and optional closing marks."""
    return text.endswith(".") or _SENTENCE_END.match(text) is not None


def unify_line_ends(text: str) -> str:
    """Drop a byte-order mark and convert line ends to LF. Unlike `normalize_text`, keep tabs."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def resolve_column(names: Sequence[str], column: str | int | None) -> str | None:
    """Return the one of `names` that `column` gives by name or index, or None for None."""
    if type(column) is int and 0 <= column < len(names):
        return names[column]
    if column is None or (isinstance(column, str) and column in names):
        return column
    raise PlaygroundError("files.no_column", value=column, choices=", ".join(names))
