"""The visitor's texts. The browser stores them all, and the session only those that it needs.

Without a browser, as under AppTest, no change is ever confirmed and so no text is released.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import streamlit as st

from playground.settings import Settings, Source, Text
from playground.settings.serialization import TextsByFingerprint, deserialize_value, serialize_value
from playground.text import Reading

_PREVIEW_LENGTH = 60
_LONG_TEXT_LENGTH = 100_000
_VERSION_SUFFIX = re.compile(r" \(v\d+\)$")


@dataclass(frozen=True)
class SavedText:
    """An entry in the visitor's list of saved texts."""

    source: Source
    """The source as last used, with only the fingerprint of its text."""
    name: str = ""
    """A file name or the visitor's own title. If it is empty, `start` labels the text."""
    start: str = ""
    characters: int = 0


@dataclass
class SavedTexts:
    """The session's copy of the list, and the contents it has loaded, all keyed by fingerprint."""

    entries: dict[str, SavedText] = field(default_factory=dict)
    """The entries, newest first."""
    pending_changes: dict[str, SavedText | None] = field(default_factory=dict)
    """New, altered and deleted entries that the browser has yet to confirm."""
    revision: int = 0
    """Incremented on each change, so that a confirmation can identify the changes it covers."""
    unstored_fingerprints: set[str] = field(default_factory=set)
    """Entries that the browser failed to store."""
    contents: TextsByFingerprint = field(default_factory=dict)
    pending_fetches: dict[str, list[str]] = field(default_factory=dict)
    """The texts requested from the browser, each with the chunks received so far."""
    lost_fingerprints: set[str] = field(default_factory=set)
    """The requested texts that the browser could not provide."""

    def save_source(self, source: Source, name: str = "") -> None:
        """Add or update the entry for the text of `source`. An existing name overrides `name`."""
        if not (text := source.text):
            return
        self.contents[text.fingerprint] = text
        source = replace(source, text=Text.from_fingerprint(text.fingerprint))
        if existing_entry := self.entries.get(text.fingerprint):
            entry = replace(existing_entry, source=source, name=existing_entry.name or name)
        else:
            start = " ".join(text.content.lstrip()[: 4 * _PREVIEW_LENGTH].split())
            entry = SavedText(source, name, start[:_PREVIEW_LENGTH], len(text.content))
        if entry != existing_entry:
            self._record_change(text.fingerprint, entry)

    def add_text(self, text: Text) -> None:
        """Add an entry for `text` with the default reading, unless it has one."""
        if text.fingerprint not in self.entries:
            self.save_source(Source(None, text, Reading()))

    def rename_text(self, fingerprint: str, name: str) -> None:
        """Set the name of the entry `fingerprint`, if it exists."""
        if entry := self.entries.get(fingerprint):
            self._record_change(fingerprint, replace(entry, name=name.strip()))

    def transfer_name(self, original: Text, edited: Text) -> None:
        """If `edited` is a new version of the named text `original`, move the name to it.

        The version that had the name gets a number: "essay (v1)".
        """
        old_entry, new_entry = (
            self.entries.get(original.fingerprint),
            self.entries.get(edited.fingerprint),
        )
        if old_entry is None or new_entry is None or old_entry is new_entry or not old_entry.name:
            return
        if not is_edit(original.content, edited.content):
            return
        name = _VERSION_SUFFIX.sub("", old_entry.name)
        if _VERSION_SUFFIX.sub("", new_entry.name) not in ("", name):
            return
        self.rename_text(edited.fingerprint, "")
        names = {entry.name for entry in self.entries.values()}
        versioned_names = (f"{name} (v{number})" for number in count(1))
        for fingerprint, entry in list(self.entries.items()):
            if entry.name == name and (entry is old_entry or old_entry.name != name):
                self.rename_text(
                    fingerprint,
                    next(candidate for candidate in versioned_names if candidate not in names),
                )
        self.rename_text(edited.fingerprint, name)

    def delete_text(self, fingerprint: str) -> None:
        """Have the browser delete a text, for all tabs."""
        self._record_change(fingerprint, None)

    def discard_text(self, fingerprint: str) -> None:
        """Drop the session's copy of a text and of its entry."""
        for mapping in (self.entries, self.pending_changes, self.contents, self.pending_fetches):
            mapping.pop(fingerprint, None)

    def confirm_revision(
        self, revision: int, entries: Iterable[SavedText], unstored_fingerprints: Iterable[str]
    ) -> None:
        """Adopt the browser's list, with other tabs' changes, if `revision` is the latest."""
        if revision == self.revision:
            self.pending_changes = {}
            self.entries = {entry.source.text.fingerprint: entry for entry in entries}
            self.unstored_fingerprints = set(unstored_fingerprints)

    def fetch_texts(self, fingerprints: Iterable[str]) -> bool:
        """Request the missing texts from the browser. Return True if each is loaded or lost."""
        missing_fingerprints = set(fingerprints) - self.contents.keys() - self.lost_fingerprints
        for fingerprint in missing_fingerprints:
            self.pending_fetches.setdefault(fingerprint, [])
        return not missing_fingerprints

    def resolve_texts(self, settings: Settings) -> Settings | None:
        """Return `settings` with the contents of its texts, or None while some are being fetched.

        A lost text is replaced by an empty one.
        """
        texts = collect_texts(settings)
        self.contents |= {fingerprint: text for fingerprint, text in texts.items() if text}
        missing_fingerprints = [fingerprint for fingerprint, text in texts.items() if not text]
        if not self.fetch_texts(missing_fingerprints):
            return None
        return _replace_texts(
            settings, {key: self.contents.get(key, Text()) for key in missing_fingerprints}
        )

    def prune_contents(
        self, active_settings: Settings, inactive_settings: Iterable[Settings]
    ) -> None:
        """Drop the inactive contents that the browser can resend or that nothing references."""
        if self.pending_fetches or self.contents.keys() <= (
            retained_keys := {*collect_texts(active_settings), *self.pending_changes}
        ):
            return
        retained_keys |= collect_texts(tuple(inactive_settings)).keys() - self.entries.keys()
        self.contents = {key: text for key, text in self.contents.items() if key in retained_keys}
        self.lost_fingerprints = set()

    def _record_change(self, fingerprint: str, entry: SavedText | None) -> None:
        if entry is None:
            self.entries.pop(fingerprint, None)
        elif fingerprint in self.entries:
            self.entries[fingerprint] = entry
        else:
            self.entries = {fingerprint: entry, **self.entries}
        self.pending_changes[fingerprint] = entry
        self.revision += 1


def get_saved_texts() -> SavedTexts:
    """Return the session's `SavedTexts`, creating it on first use."""
    return st.session_state.setdefault("saved texts", SavedTexts())


def collect_texts(value: Any) -> TextsByFingerprint:
    """Return the texts by fingerprint in `value`: settings, or any part or tuple of them."""
    texts: TextsByFingerprint = {}
    serialize_value(value, texts)
    return texts


def strip_long_texts(settings: Settings) -> Settings:
    """Return `settings` with each long text reduced to its fingerprint, to save memory."""
    long_text_fingerprints = (
        key
        for key, text in collect_texts(settings).items()
        if len(text.content) > _LONG_TEXT_LENGTH
    )
    return _replace_texts(
        settings,
        {fingerprint: Text.from_fingerprint(fingerprint) for fingerprint in long_text_fingerprints},
    )


def is_edit(original: str, edited: str) -> bool:
    """Return True if `edited` has at least half of about 50 short excerpts of `original`."""
    length = min(len(original) // 4 + 1, 12)
    starts = range(0, len(original) - length + 1, len(original) // 50 + 1)
    match_count = sum(original[start : start + length] in edited for start in starts)
    return 2 * match_count >= len(starts)


def _replace_texts(settings: Settings, replacements: TextsByFingerprint) -> Settings:
    if not replacements:
        return settings
    texts: TextsByFingerprint = {}
    serialized = serialize_value(settings, texts)
    return deserialize_value(Settings, serialized, texts | replacements)
