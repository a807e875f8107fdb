"""Assembly of parsed messages into a `Document` of the selected speakers, without mentions."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import regex

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.document import Document, Omission, Selection, join_paragraphs
from playground.text.normalization import normalize_text
from playground.text.scripts import HAN_OR_KANA
from playground.text.sentences.wrapping import detect_wrap_width

UNKNOWN_SPEAKER = "?"
"""The speaker of a message whose export names none, such as that of a deleted account."""
MAX_NAME_LENGTH = 80
MENTION = "@\ufffc"
"""The placeholder for a mention whose extent the export marks."""

_MAX_LISTED_SPEAKERS = 20
_MIN_WRAPPED_LENGTH = 1_000
# An "@" in an email address, in a URL or before a time ("@5pm") starts no mention.
_MENTION_START = re.compile(
    r"@(?:(?=\ufffc)|(?<!/@)(?!(?<=[\w.+-]@)[\w-]+\.[A-Za-z]|\d{1,4}(?:\b|[ap]m)))"
)
_HANDLE = re.compile(r"""\+\d[\d ()-]{6,18}\d|(?:\.*+[^\s@.,!?:;()<>"“”…、。，！？])*+""")
_UNSPACED_LETTER = regex.compile(HAN_OR_KANA, regex.VERSION1)
_SEPARATOR_AFTER_MENTION = re.compile(r"[,:]?(?!\S) *")
_CAPITALIZED_WORDS = regex.compile(r"(?<!\S)[\p{Lu}\p{Lo}][\w'’-]*+(?: [\p{Lu}\p{Lo}][\w'’-]*+)++")
_KOREAN_TITLE = re.compile("님[이을과]")


@dataclass
class Conversation:
    """Accumulates the messages, notices and member names of an export, in order."""

    member_names: set[str] = field(default_factory=set)
    """Names that may occur in a mention, in addition to the speakers' names."""
    _entries: list[tuple[str | None, str]] = field(default_factory=list)
    _notices: list[str] = field(default_factory=list)

    def add_message(self, speaker: str, text: str) -> None:
        """Add a message. One with blank `text` is an attachment, and counts as a notice."""
        if text := text.strip():
            self._entries.append((speaker, text))
        else:
            self.member_names.add(speaker)
            self.add_notice()
        if not (len(self._entries) + len(self._notices)) % 10_000:
            progress.report_checkpoint()

    def add_notice(self, text: str = "") -> None:
        """Count a notice or an attachment. `text` is searched for the names of members."""
        self._notices.append(text)

    def add_surrounding_text(self, text: str) -> None:
        """Add text that is outside any message. It is kept verbatim under every selection."""
        if text.strip():
            self._entries.append((None, text.replace(MENTION, "").strip("\n")))

    def build_document(self, selection: Selection) -> Document:
        """Return the messages of `selection.speakers`, or of everyone if that is None."""
        raw_counts = Counter(speaker for speaker, _ in self._entries if speaker is not None)
        names = {raw_name: _normalize_name(raw_name) for raw_name in raw_counts}
        counts: Counter[str] = Counter()
        for raw_name, count in raw_counts.items():
            counts[names[raw_name]] += count
        speakers = dict(counts.most_common())
        selected = set(speakers if selection.speakers is None else selection.speakers)
        if missing := selected - speakers.keys():
            choices = [*speakers][:_MAX_LISTED_SPEAKERS]
            suffix = ", …" if len(speakers) > len(choices) else ""
            raise PlaygroundError(
                "files.no_speaker", value=min(missing), choices=", ".join(choices) + suffix
            )
        mentions = _MentionRemover({*speakers, *self._collect_member_names()})
        texts = (
            text if speaker is None else _format_message(mentions.remove_mentions(text))
            for speaker, text in self._entries
            if speaker is None or names[speaker] in selected
        )
        left_out: dict[Omission, int] = {
            "notices": len(self._notices),
            "messages": sum(count for name, count in speakers.items() if name not in selected),
        }
        return Document("chat", "\n\n".join(filter(None, texts)), left_out, speakers=speakers)

    def _collect_member_names(self) -> set[str]:
        """Return `member_names` and the names of several words that the notices contain."""
        notices = _KOREAN_TITLE.sub("\n", "\n".join(set(self._notices)))
        return set(map(_normalize_name, [*self.member_names, *_CAPITALIZED_WORDS.findall(notices)]))


def _normalize_name(name: str) -> str:
    """Normalise a speaker's name, without the "~" that WhatsApp prefixes to a non-contact."""
    return " ".join(normalize_text(name).split()).strip("~ ") or UNKNOWN_SPEAKER


def _format_message(text: str) -> str:
    """Make each line a paragraph, unless `text` is a long passage of hard-wrapped prose."""
    if "\n" not in text:
        return text.strip()
    return (
        text
        if len(text) > _MIN_WRAPPED_LENGTH and detect_wrap_width(text)
        else join_paragraphs([text])
    )


class _MentionRemover:
    """Removes "@" with the longest of `names` that follows it, or else with the next word."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name for name in names if len(name) <= MAX_NAME_LENGTH}
        self._lengths = sorted(set(map(len, self._names)), reverse=True)

    def remove_mentions(self, text: str) -> str:
        """Return `text` without its mentions, and normalised if it contains "@"."""
        if "@" not in text:
            return text
        text, pieces, position = normalize_text(text), [], 0
        for match in _MENTION_START.finditer(text):
            start = match.start()
            if start >= position and (end := self._find_end(text, start)) > match.end():
                preceding_text = text[position:start]
                separator = _SEPARATOR_AFTER_MENTION.match(text, end)
                if separator and (
                    not preceding_text or preceding_text.endswith("\n")
                ):  # "@Ann, hello"
                    end = separator.end()
                elif not text[end : end + 1].isalnum():
                    preceding_text = preceding_text.removesuffix(" ")
                pieces.append(preceding_text)
                position = end
        return "".join([*pieces, text[position:]])

    def _find_end(self, text: str, at_index: int) -> int:
        if text.startswith(MENTION, at_index):
            return at_index + len(MENTION)
        start = at_index + 1
        candidates = (text[start : start + length] for length in self._lengths)
        name = next(filter(self._names.__contains__, candidates), "")
        end, previous_character = start + len(name), text[at_index - 1 : at_index]
        if name and _UNSPACED_LETTER.match(text, end):
            return end
        if not name and previous_character.isascii() and previous_character.isalnum():  # "p@ss"
            return start
        handle = _HANDLE.match(text, end)
        return handle.end() if handle else end
