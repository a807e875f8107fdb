"""File formats: format detection, and a reader that extracts the prose from each format."""

from playground.text.formats.detection import detect_syntax
from playground.text.formats.document import Document, Selection
from playground.text.formats.reader import read_document, read_file, read_text

__all__ = [
    "Document",
    "Selection",
    "detect_syntax",
    "read_document",
    "read_file",
    "read_text",
]
