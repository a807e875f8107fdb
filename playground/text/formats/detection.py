"""Detection of a text's syntax from its content or its file extension."""

import re
from pathlib import PurePath
from typing import Literal

from playground.text.formats import chats, conllu, cues, delimited, records
from playground.text.formats.document import unify_line_ends

Syntax = Literal[
    "text", "arpa", "chat", "conllu", "html", "json", "latex", "markdown", "subtitles", "table",
    "xml",
]  # fmt: skip

SYNTAX_BY_EXTENSION: dict[str, Syntax] = {
    "txt": "text",
    "arpa": "arpa",
    "conllu": "conllu",
    "xml": "xml",
    **dict.fromkeys(("csv", "tsv"), "table"),
    **dict.fromkeys(("html", "htm", "xhtml", "mhtml", "mht"), "html"),
    **dict.fromkeys(("json", "jsonl", "ndjson", "ipynb"), "json"),
    **dict.fromkeys(("md", "markdown"), "markdown"),
    **dict.fromkeys(("srt", "vtt", "smi", "sami", "ass", "ssa"), "subtitles"),
    **dict.fromkeys(("tex", "latex"), "latex"),
}

_PREFIX_LENGTH = 100_000
_PROLOG = r"\s*+(?:<\?xml.*?>\s*|<!--.*?-->\s*)*+"
_HTML_BLOCK = "(article|body|div|h[1-6]|head|main|p|section|table|ul)"
_XML_TAG = r"(?![sS]>)([\w:.-]+)(?:\s[^<>]*)?>"  # <s> is the sentence-start token.
_SIGNATURES: dict[Syntax, re.Pattern[str]] = {
    "arpa": re.compile(  # Also a truncated file, and ours, whose comment lines can be very long.
        r"\s*+(?:\\data\\\s*(?:n|\Z)|# ngram-playground ARPA)|(?:.*+\n)*? *\\data\\\s+ngram +1 *="
    ),
    "subtitles": cues.SIGNATURE,
    "conllu": conllu.SIGNATURE,
    "json": records.SIGNATURE,
    "html": re.compile(rf"(?is){_PROLOG}<(?:!doctype html|html|meta |{_HTML_BLOCK}[\s>].*</\1>)"),
    "xml": re.compile(
        rf"(?s)\s*+<\?xml\s|{_PROLOG}<(?:!DOCTYPE |{_XML_TAG}\s*<{_XML_TAG}.*</(?:\1|\2)>)"
    ),
    "latex": re.compile(
        r"(?:\s*+%.*\n)*+\s*+\\(?:documentclass|usepackage|begin|chapter|(?:sub)?section)\*?[\[{]"
    ),
}
"""The pattern that matches at the start of a text in each syntax. The first match applies."""


def get_extension(name: str) -> str:
    """Return the lower-case extension of the filename `name`, without the dot."""
    return PurePath(name).suffix[1:].lower()


def detect_syntax(text: str) -> Syntax:
    """Detect the syntax of `text` from its content."""
    prefix = unify_line_ends(text[:_PREFIX_LENGTH])
    for syntax, signature in _SIGNATURES.items():
        if match := signature.match(prefix):
            is_fragment = syntax in ("html", "xml") and match[1]
            if not is_fragment or text.rstrip().endswith(">"):  # Prose can start with a tag.
                return syntax
    if chats.is_chat(text):
        return "chat"
    return "table" if delimited.is_table(prefix) else "text"
