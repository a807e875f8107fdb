"""Parsers that extract the cues of SRT, WebVTT, SAMI, ASS and SSA files, without markup."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

_TIME_RANGE = r"([\d:]+(?:[.,]\d+)?) *--> *([\d:]+(?:[.,]\d+)?)"
SIGNATURE = re.compile(
    rf"(?i)\s*+(?:WEBVTT|(?:\d+\s*\n)?{_TIME_RANGE}|\[Script Info\]"
    r"|(?:<!--(?s:.*?)-->\s*)*+<SAMI\b)"
)

_TIMING_LINE = re.compile(rf"(?m)^ *{_TIME_RANGE}.*\n?")
_BLANK_LINE = re.compile(r"(?m)^\n")
_TAG = re.compile(r"<[\d:.]+>|</?[a-zA-Z][^<>]*>|\{\\[^{}]*\}")
_VOICE = re.compile(r"<v(?:\.[^ <>]*)? ([^<>]+)>")
_RUBY_TEXT = re.compile(r"(?i)<r[tp]>[^<]*")

_SAMI_SYNC = re.compile(r"(?i)<sync\s+start")
_SAMI_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_SAMI_PARAGRAPH = re.compile(r"(?i)<(sync|p)\b([^<>]*)>?")
_SAMI_CLASS = re.compile(r"(?i)class *= *[\"']?([\w-]+)")
_SAMI_SPEAKER = re.compile(r"(?i)\bid *= *[\"']?source")
_SAMI_BREAK = re.compile(r"(?i)</?br */?>")

_ASS_FORMAT = re.compile(r"(?im)^\[Events\]\s*^Format:(.*?)\bText")
_ASS_DIALOGUE = re.compile(r"\n *Dialogue:([^,\n]*,\d+:.*)")
_ASS_FIELD_COUNT = 10
_ASS_MARKUP = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*|\{[^{}]*\}")
"""A vector drawing, or a block of overrides or comments."""


@dataclass(slots=True)
class Cue:
    """One subtitle: its text and, where the format has them, its speaker, track and timing."""

    text: str
    speaker: str = ""
    track: str = ""
    """A SAMI file's language class."""
    timing: tuple[str, str] | None = None
    """The start and the end, in SRT and WebVTT."""


def parse_cues(text: str) -> Iterator[Cue]:
    """Yield the cues of normalised `text`, detecting the format from its content."""
    if _ASS_DIALOGUE.search(text):
        return _parse_ass(text)
    return _parse_sami(text) if _SAMI_SYNC.search(text) else _parse_srt_or_vtt(text)


def _parse_srt_or_vtt(text: str) -> Iterator[Cue]:
    """Yield the cues. A WebVTT cue ends at a blank line, an SRT cue only at the next cue."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    parts = _TIMING_LINE.split(text)
    for start, end, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if is_vtt and (blank_line := _BLANK_LINE.search(body)):
            body = body[: blank_line.start()]
        else:
            body = _drop_number(body)
        voice = _VOICE.search(body)
        speaker = html.unescape(voice[1].strip()) if voice else ""
        yield Cue(_strip_tags(body), speaker, "", (start, end))


def _drop_number(body: str) -> str:
    """Drop the last line of `body` if it is the next cue's number."""
    text, _, last_line = body.removesuffix("\n").rpartition("\n")
    return text if text and last_line.strip().isdigit() else body


def _parse_sami(text: str) -> Iterator[Cue]:
    parts = _SAMI_PARAGRAPH.split(_SAMI_COMMENT.sub("", text).replace("\n", " "))
    track = ""
    for attributes, body in zip(parts[2::3], parts[3::3], strict=True):
        if class_match := _SAMI_CLASS.search(attributes):
            track = class_match[1].upper()
        if body and not _SAMI_SPEAKER.search(attributes):
            yield Cue(_strip_tags(_SAMI_BREAK.sub("\n", body)), "", track)


def _parse_ass(text: str) -> Iterator[Cue]:
    """Yield the cues. An event repeated on several layers (outline, shadow) is yielded once."""
    format_match = _ASS_FORMAT.search(text)
    field_count = format_match[1].count(",") + 1 if format_match else _ASS_FIELD_COUNT
    seen_events = set()
    for event in _ASS_DIALOGUE.findall(text):
        fields = event.split(",", field_count - 1)
        body = _ASS_MARKUP.sub("", fields[-1])
        key = *fields[1:2], body
        # Aegisub marks the syllables that it generates for karaoke with the effect "fx".
        if key not in seen_events and fields[-2:-1] != ["fx"]:
            seen_events.add(key)
            yield Cue(body.replace(r"\N", "\n").replace(r"\n", " ").replace(r"\h", " "))


def _strip_tags(body: str) -> str:
    if "<" in body or "{" in body:
        body = _TAG.sub("", _RUBY_TEXT.sub("", body))
    return html.unescape(body.replace("&nbsp;", " ")) if "&" in body else body
