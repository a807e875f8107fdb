"""Removal of the header and the licence that Project Gutenberg adds to a book."""

import re

_START_MARKER = r"""\*{3}\ ?START\ OF\ TH(?:E|IS)\ (?:COPYRIGHTED\ )?PROJECT\ GUTENBERG
             (?: [^*]{0,300}\*{3} | .* )  # A long title wraps.
           | \*END\*?\ ?THE\ SMALL\ PRINT.*"""
_END_MARKER = r"""\*{3}\ ?END\ OF\ TH(?:E|IS)\ (?:COPYRIGHTED\ )?PROJECT\ GUTENBERG
         | End\ of\ (?:th(?:e|is)\ )?Project\ Gutenberg"""
_CREDIT = r"\s*(?:Produced|E-?text\ prepared|Transcribed)\ (?:by|from)\ .*(?:\n.+){0,4}(?=\n\ *\n)"
_MARKER = re.compile(
    rf"\n\ *(?:(?P<start>(?:{_START_MARKER})(?:{_CREDIT})?)|{_END_MARKER})",
    re.VERBOSE | re.IGNORECASE,
)
_HEADER = re.compile(r"^(?:.{0,80}Project Gutenberg|Title:)", re.MULTILINE | re.IGNORECASE)
_MAX_HEADER_LENGTH = 30_000
_LICENCE_END = re.compile(r"to\s+hear\s+about\s+new\s+eBooks\.")


def strip_boilerplate(text: str) -> str:
    """Remove each header and licence. Other text before, between or after the books is kept."""
    if "PROJECT GUTENBERG" not in text and "Project Gutenberg" not in text:
        return text
    padded_text, segments, position, is_in_licence = f"\n{text}", [], 0, False
    for marker in _MARKER.finditer(padded_text):
        segment = padded_text[position : marker.start()]
        if is_in_licence:
            segment = _strip_licence(segment)
        if marker["start"] and (
            header := _HEADER.search(segment, len(segment) - _MAX_HEADER_LENGTH)
        ):
            segment = segment[: header.start()]
        segments.append(segment)
        position, is_in_licence = marker.end(), not marker["start"]
    segments.append(
        _strip_licence(padded_text[position:]) if is_in_licence else padded_text[position:]
    )
    return "\n\n".join(segments) if position else text


def _strip_licence(text: str) -> str:
    end = _LICENCE_END.search(text)
    return text[end.end() :] if end else ""
