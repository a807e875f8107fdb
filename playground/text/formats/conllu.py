"""A reader for CoNLL-U treebanks."""

import re

from playground.errors import PlaygroundError
from playground.text.formats.document import Document, join_paragraphs

SIGNATURE = re.compile(
    r"(?:\s*+#.*\n)*+\s*+1(?:-\d+)?(?:\t[^\t\n]+){5}\t[\d_]+(?:\t[^\t\n]+){3}$", re.M
)
"""Comments, then the ten fields of a sentence's first token."""
_SENTENCE_SEPARATOR = re.compile(r"\n[ \t]*\n")
_TEXT_COMMENT = re.compile(r"(?m)^# ?text ?=[ \t]*(\S.*)")
_TOKEN = re.compile(r"(?m)^(\d+)(?:-(\d+))?\t([^\t\n]+)(.*)")
"""An id or a range of ids, the form and the other fields. Empty nodes (8.1) do not match."""


def read_conllu(text: str, name: str) -> Document:
    """Return each sentence's original text as a paragraph. `name` is the filename in errors."""
    sentences = []
    for block in _SENTENCE_SEPARATOR.split(text):
        comment = _TEXT_COMMENT.search(block)
        sentences.append(comment[1] if comment else _join_forms(block))
    if not any(sentences):
        raise PlaygroundError("files.damaged", name=name)
    return Document("treebank", join_paragraphs(sentences))


def _join_forms(block: str) -> str:
    """Rebuild a sentence from its tokens. A multiword token replaces the words in its range."""
    pieces, covered_id = [], 0
    for first_id, last_id, form, other_fields in _TOKEN.findall(block):
        if int(first_id) > covered_id:
            pieces.append(form if "SpaceAfter=No" in other_fields else f"{form} ")
            covered_id = int(last_id or 0)
    return "".join(pieces)
