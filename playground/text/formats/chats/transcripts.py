"""Chats that are exported or copied as text: layout detection and splitting into messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from playground.text.formats.chats import layouts, notices
from playground.text.formats.chats.layouts import Layout
from playground.text.formats.chats.messages import Conversation
from playground.text.formats.document import Document, Selection, unify_line_ends
from playground.text.normalization import normalize_text

_SAMPLE_LENGTH = 30_000
_MAX_SAMPLE_COUNT = 16
_CLOCK = re.compile(r"[:.h ]\d\d(?<=\d[:.h]\d\d)|h \d\d")
_TAB_PLACEHOLDER = "\ufdd0"  # A noncharacter, which `normalize_text` keeps.
_TRAILING_SPACES = re.compile(r"(?m) (?<!  ) *+$")
_LOG_SOURCE = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL)\b"
    r"|\[\d+\]|\.exe\b| {3}"  # A process id, a program, aligned columns.
    r"|^\W*(?i:trace|debug|info|warn(?:ing)?|error|stdout|stderr)\W*$"
)
_VERSE_NUMBER = re.compile(r"(?m)^\[?\d+:\d\b")
_LINE_DESKTOP_DATE = re.compile(r"(?m)^\d{4}\.\d\d\.\d\d \w+\n\d\d:\d\d ")
_QUOTATION = re.compile(r'"[^"]*"|[“„][^“”]*[“”]|«[^«»]*»|「[^「」]*」')
_RENAMING = re.compile(
    r'["“„«「]|\s[\'‘]\w[^\'’]*$| (?:changed|created) (?:the |this )?(?:subj|group)'
)

_Entry = tuple[Layout | None, str | None, str, str]
"""A layout, a speaker (None for a notice), the matched header and the text up to the next one."""


def is_chat(text: str) -> bool:
    """Return True if some part of `text` repeats a header with a speaker and a timestamp."""
    return any(map(_detect_layouts, _sample_text(text)))


def read_transcript(text: str, selection: Selection) -> Document:
    """Return the messages in `text`, with any other text that precedes them."""
    matches = {layout for sample in _sample_text(text) for layout in _detect_layouts(sample)}
    detected_layouts = [layout for layout in layouts.LAYOUTS if layout in matches]
    text = _normalize_keeping_tabs(notices.standardize_placeholders(unify_line_ends(text)))
    if layouts.WHATSAPP in detected_layouts:
        text = notices.translate_attachment_labels(text)
    entries = list(_split_entries(_remove_headings(text, detected_layouts), detected_layouts))
    if layouts.LINE_DESKTOP in detected_layouts:
        entries = list(_complete_names(entries))
    speaker_counts = Counter(speaker for _, speaker, _, _ in entries if speaker)
    false_speakers = {name for name in speaker_counts if _is_notice_start(name, speaker_counts)}
    is_kakaotalk = not matches.isdisjoint((layouts.KAKAOTALK_DESKTOP, layouts.KAKAOTALK_MOBILE))
    conversation = Conversation()
    for layout, speaker, header, body in entries:
        if is_kakaotalk and (not layout or "\n" in body.rstrip()):
            body = _remove_events(conversation, body if layout else f"\n{body}", speaker_counts)
        if speaker in false_speakers and layout is layouts.WHATSAPP:
            conversation.add_notice(header)
            conversation.add_surrounding_text(body.partition("\n")[2])
        elif layout and speaker:
            _add_message(conversation, layout, speaker, body)
        elif layout is layouts.KAKAOTALK_DESKTOP:  # Only notices follow its date line directly.
            events, _, remainder = body.partition("\n\n")
            for event in filter(None, events.split("\n")):
                conversation.add_notice(event)
            conversation.add_surrounding_text(remainder)
        else:
            if layout:
                conversation.add_notice(header)
            conversation.add_surrounding_text(body)
    return conversation.build_document(selection)


def _sample_text(text: str) -> Iterator[str]:
    """Yield the first passages of `text` that contain a time, and its last passage."""
    end = 0
    for _ in range(_MAX_SAMPLE_COUNT):
        if not (clock := _CLOCK.search(text, end)):
            return
        start = max(clock.start() - 500, 0)
        end = start + _SAMPLE_LENGTH
        yield _normalize_keeping_tabs(text[start:end])
    yield _normalize_keeping_tabs(text[-_SAMPLE_LENGTH:])


def _normalize_keeping_tabs(text: str) -> str:
    """Return `text` normalised and without trailing spaces. Tabs, LINE's delimiter, are kept."""
    text = normalize_text(text.replace("\t", _TAB_PLACEHOLDER)).replace(_TAB_PLACEHOLDER, "\t")
    return _TRAILING_SPACES.sub("", text) if " \n" in text else text


@lru_cache(maxsize=64)
def _compile_line_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` for the start of a line. It may be indented, as pasted text often is."""
    return re.compile(rf"^ *+(?:{pattern})", re.MULTILINE)


def _detect_layouts(sample: str) -> list[Layout]:
    matches = [layout for layout in layouts.LAYOUTS if _has_layout(sample, layout)]
    # `LINE_DESKTOP` is the least specific layout, so it counts only if no other one matches.
    return [layout for layout in matches if len(matches) == 1 or layout != layouts.LINE_DESKTOP]


def _has_layout(sample: str, layout: Layout) -> bool:
    """Return True if `sample` has messages in `layout`, and is not a log, diary, table or verse."""
    pattern = _compile_line_pattern(layout.message)
    bodies, speakers = (parts := pattern.split(sample))[2::2], parts[1::2]
    if not speakers or 2 * sum(bool(_LOG_SOURCE.search(name)) for name in speakers) > len(speakers):
        return False
    if layout.has_name_lines and 2 * sum(not body.strip() for body in bodies) > len(bodies):
        return False
    if layout is layouts.LINE_DESKTOP:
        return bool(_LINE_DESKTOP_DATE.search(sample)) and 3 * len(set(speakers)) <= 2 * len(bodies)
    heading = (
        rf"{layouts.HEADING}|{layouts.DATE_LINE}\n\Z" if layout.has_date_lines else layouts.BANNER
    )
    if _compile_line_pattern(heading).search(parts[0][-2_000:]):
        return True
    counts = Counter(speakers)
    notice_lines = [
        match[0]
        for match in _compile_line_pattern(rf"(?!{layout.message}){layout.notice}").finditer(sample)
    ]
    if len(speakers) < len(notice_lines):
        # A diary's entries look like notices too, but a chat's notices are about its speakers.
        names = [name for name in counts if not name.islower()]
        recurring_count = sum(count > 1 for count in counts.values())
        return layout.is_distinctive and (
            (max(len(names), recurring_count) > 1 and 4 * len(speakers) >= len(notice_lines))
            or any(f" {name} " in line for name in names for line in notice_lines)
        )
    if layout.is_distinctive:
        return len(speakers) > 1 or "\n" not in sample.strip()
    if "\t" in parts[0].strip() or _VERSE_NUMBER.search(sample):
        return False
    if layout is layouts.LINE_MOBILE and all("\t" in body for body in bodies):
        return False
    if len(counts) == 1:
        return layout.has_name_lines and len(speakers) > 2
    return 4 * len(counts) <= 3 * len(speakers)


def _remove_headings(text: str, detected_layouts: Sequence[Layout]) -> str:
    """Remove the titles and date lines of exports. Each is followed by a date line or a header."""
    if layouts.DISCORD_EXPORT in detected_layouts:
        text = _compile_line_pattern(layouts.BANNER).sub("", text)
    dated_layouts = [layout for layout in detected_layouts if layout.has_date_lines]
    if not dated_layouts:
        return text
    header = "|".join(f"{layout.message}|{layout.notice}" for layout in dated_layouts)
    date_line = rf"(?=.{{0,60}}+$){layouts.DATE_LINE} *+$"
    lookahead = rf"(?=\s*+(?:{date_line}|{header}|\Z))"
    return _compile_line_pattern(
        rf"(?:(?={layouts.HEADING})(?!{header})(?:{layouts.HEADING})|{date_line}){lookahead}"
    ).sub("", text)


def _split_entries(text: str, detected_layouts: Sequence[Layout]) -> Iterator[_Entry]:
    """Split `text` at the headers of `detected_layouts`, and at quoted distinctive headers."""
    other_layouts = [
        layout
        for layout in layouts.LAYOUTS
        if layout.is_distinctive and layout not in detected_layouts
    ]
    headers = [(layout, layout.message) for layout in (*detected_layouts, *other_layouts)]
    headers += [(layout, f"(){layout.notice}") for layout in detected_layouts]
    layout, speaker, header, position = None, None, "", 0
    for match in _compile_line_pattern("|".join(pattern for _, pattern in headers)).finditer(text):
        yield layout, speaker, header, text[position : match.start()]
        assert match.lastindex
        layout, speaker = headers[match.lastindex - 1][0], match[match.lastindex] or None
        header, position = match[0], match.end()
    yield layout, speaker, header, text[position:]


def _complete_names(entries: Sequence[_Entry]) -> Iterator[_Entry]:
    """Move into each `LINE_DESKTOP` speaker the words that start all of that speaker's messages."""
    word_lists = defaultdict(list)
    for layout, speaker, _, body in entries:
        if layout is layouts.LINE_DESKTOP:
            word_lists[speaker].append(body.partition("\n")[0].split(" ", 2)[:-1])
    suffixes = {}
    for speaker, message_words in word_lists.items():
        common_prefix = takewhile(
            lambda words: len(words) > len(set(words)) == 1, zip(*message_words, strict=False)
        )
        suffixes[speaker] = "".join(f" {words[0]}" for words in common_prefix)
    for layout, speaker, header, body in entries:
        suffix = suffixes.get(speaker, "") if layout is layouts.LINE_DESKTOP else ""
        yield layout, speaker and speaker + suffix, header, body[len(suffix) :]


def _is_notice_start(name: str, speaker_counts: Counter[str]) -> bool:
    """Return True if `name` is a notice up to a colon: `Ann named the group "Plans: May"`."""
    if " " not in name:
        return False
    if _RENAMING.search(_QUOTATION.sub("", name)):
        return True
    words = name.split()
    return speaker_counts[name] == 1 and any(
        " ".join(words[:count]) in speaker_counts and words[count].islower()
        for count in range(1, len(words) - 3)
    )


def _remove_events(conversation: Conversation, body: str, speakers: Counter[str]) -> str:
    """Move KakaoTalk's notices from the later lines of `body` to `conversation`."""
    first_line, *later_lines = body.split("\n")
    kept_lines = [first_line]
    for line in later_lines:
        if notices.is_kakaotalk_event(line.strip(), speakers):
            conversation.add_notice(line)
        else:
            kept_lines.append(line)
    return "\n".join(kept_lines)


def _add_message(conversation: Conversation, layout: Layout, speaker: str, body: str) -> None:
    text = body.strip()
    if layout.annotation and layout.annotation.search(text):
        if text := layout.annotation.sub("", text).strip():
            conversation.add_notice()
    elif layout is layouts.LINE_MOBILE and "\n" in text and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    if layout.event and layout.event.fullmatch(text):
        conversation.add_notice(text)
    else:
        notices.add_text_message(
            conversation, speaker, text, is_whatsapp=layout is layouts.WHATSAPP
        )
