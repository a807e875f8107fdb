"""Import of pasted text and uploaded files, whose extracted prose becomes the corpus.

The files stay in the session, so that they can be parsed again with other options. They never enter
the settings, and so reach neither the browser's storage nor a link.
"""

from dataclasses import dataclass, field, replace

import streamlit as st

from playground.errors import PlaygroundError
from playground.settings import Settings, Source, Text
from playground.text import EXAMPLES, Reading
from playground.text.formats import Selection, detect_syntax
from playground_ui.locale.language import t
from playground_ui.runtime import saved_texts, state
from playground_ui.widgets import uploads
from playground_ui.widgets.uploads import File, Upload

_SESSION_KEY = "upload"
SYNTAX_ERROR_KEYS = ("files.markup.", "files.bad_json")
"""Prefixes of the errors whose remedy is to read the file as plain text."""


@dataclass
class TextImport:
    """The most recently imported files, their parse options, and the result or error."""

    files: list[File]
    is_pasted: bool = False
    encoding: str | None = None
    selection: Selection = Selection()
    upload: Upload | None = None
    error: PlaygroundError | None = None
    source_at_error: Source | None = None
    """The source that was active when `error` occurred, with its text reduced to a fingerprint."""
    parse_results: dict[str, tuple[str | None, Selection, Upload]] = field(default_factory=dict)
    """The encoding, selection and result of each parse so far, by its text's fingerprint."""

    def format_name(self) -> str:
        """Return the name for the saved texts list, without speaker names.

        A chat's file name often contains the names of its participants.
        """
        name = "" if self.is_pasted else " + ".join(file.name for file in self.files)
        for speaker in self.upload.speakers if self.upload else ():
            name = name.replace(speaker, "…")
        return name

    def parse_files(self, encoding: str | None, selection: Selection) -> None:
        """Parse the files and make their text the corpus, or store the failure in `error`."""
        previous_upload = self.upload
        self.encoding, self.selection, self.error = encoding, selection, None
        try:
            upload = uploads.parse_files(self.files, encoding, selection, previous_upload)
        except PlaygroundError as error:
            self.error, self.source_at_error = error.with_traceback(None), _identify_source()
            return
        self.upload = replace(upload, text=Text.from_fingerprint(upload.text.fingerprint))
        self.parse_results[upload.text.fingerprint] = encoding, selection, self.upload
        if not (
            previous_upload
            and upload.text == previous_upload.text == state.get_settings().source.text
        ):
            _set_source_text(upload.text, is_model=upload.documents[0].format == "arpa")
            saved_texts.get_saved_texts().save_source(
                state.get_settings().source, self.format_name()
            )


def get_current_import() -> TextImport | None:
    """Return the last import, or None once another text is active.

    After an undo, the import reverts to the parse that produced the active text.
    """
    last_import: TextImport | None = st.session_state.get(_SESSION_KEY)
    if last_import is None or (
        last_import.error and last_import.source_at_error == _identify_source()
    ):
        return last_import
    if parse_result := last_import.parse_results.get(state.get_settings().source.text.fingerprint):
        last_import.encoding, last_import.selection, last_import.upload = parse_result
        last_import.error = None
        return last_import
    del st.session_state[_SESSION_KEY]
    return None


def import_files(files: list[File]) -> None:
    """Start a new import of `files`, with a detected encoding and the default selection."""
    st.session_state[_SESSION_KEY] = last_import = TextImport(files)
    last_import.parse_files(None, Selection())


def import_pasted_text(content: str) -> None:
    """Make `content` the corpus. A chat, a table or subtitles are parsed as a file would be."""
    st.session_state.pop(_SESSION_KEY, None)
    previous_text = state.get_settings().source.text
    if detect_syntax(content) == "text" or _is_edit_of_verbatim_text(content):
        _set_source_text(content if content.strip() else "")
        saved_texts.get_saved_texts().transfer_name(previous_text, state.get_settings().source.text)
        return
    file = File(t("corpus.paste.name"), content.encode(errors="replace"))
    st.session_state[_SESSION_KEY] = last_import = TextImport([file], is_pasted=True)
    last_import.parse_files("utf-8", Selection())
    if last_import.error and last_import.error.key.startswith(SYNTAX_ERROR_KEYS):
        # Save `content`, which may be prose of which no other copy exists.
        saved_texts.get_saved_texts().add_text(Text(content))


def _is_edit_of_verbatim_text(content: str) -> bool:
    """Return True if `content` is an edit of markup or a chat that was kept as plain text."""
    source = state.get_settings().source
    if source.kind != "text" or not source.text or detect_syntax(source.text.content) == "text":
        return False
    return saved_texts.is_edit(source.text.content, content)


def _identify_source() -> Source:
    source = state.get_settings().source
    return Source(source.example, Text.from_fingerprint(source.text.fingerprint), Reading())


def _set_source_text(text: Text | str, is_model: bool = False) -> None:
    """Make `text` the source, keeping the reading only if it is not an example's default."""

    def replace_text(settings: Settings) -> Settings:
        source, new_text = settings.source, Text(text) if isinstance(text, str) else text
        if is_model:
            return settings.replace_source(Source.from_arpa(new_text.content))
        is_default_reading = (
            source.example is not None and source.reading == EXAMPLES[source.example].reading
        )
        is_custom_reading = not is_default_reading and source.kind == "text"
        return settings.replace_source(
            Source(None, new_text, source.reading if is_custom_reading else Reading())
        )

    state.edit_settings(replace_text)
