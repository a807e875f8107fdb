"""File uploads, and their conversion to a single text."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import streamlit as st
from streamlit.typing import UploadedFile

from playground import progress
from playground.errors import PlaygroundError
from playground.settings import Text
from playground.settings.limits import LIMITS, MEGABYTE
from playground.size_checks import check_size
from playground.text import ENCODINGS
from playground.text.formats import Document, Selection
from playground_ui.locale.language import t
from playground_ui.runtime import assets, jobs, models
from playground_ui.runtime.parsing.dispatch import parse_file, start_resident_process
from playground_ui.runtime.streamlit_internals import remove_uploaded_file

_CHARACTERS_PER_BATCH = 500_000
_BYTES_PER_WORD = 120


class File(NamedTuple):
    """The name and contents of an uploaded file."""

    name: str
    data: bytes

    @classmethod
    def from_uploaded_file(cls, uploaded_file: UploadedFile) -> Self:
        """Copy the name and contents of a Streamlit `UploadedFile`."""
        return cls(uploaded_file.name, uploaded_file.getvalue())


@dataclass(frozen=True)
class Upload:
    """The combined text of the uploaded files, with the metadata of each."""

    text: Text
    documents: tuple[Document, ...]
    """The parse result of each file, with its `text` cleared."""

    @property
    def columns(self) -> list[str]:
        """The distinct column names of all documents, in order of appearance."""
        return list(dict.fromkeys(name for document in self.documents for name in document.columns))

    @property
    def speakers(self) -> Counter[str]:
        """The speaker counts, summed over all documents."""
        return sum((Counter(document.speakers) for document in self.documents), Counter())


def render_file_uploader(**options: Any) -> list[UploadedFile]:
    """Start the parser process, render the file uploader and return the uploaded files."""
    start_resident_process()
    megabytes = LIMITS.text_bytes / MEGABYTE
    label = t("corpus.upload.button", megabytes=megabytes)
    st.html(
        assets.build_css_variables(
            upload=label, upload_refused=t("corpus.upload.refused", megabytes=megabytes)
        )
    )
    return st.file_uploader(
        t("corpus.upload.label"),
        accept_multiple_files=True,
        max_upload_size=math.ceil(LIMITS.text_bytes / MEGABYTE),
        help=t("corpus.upload.help"),
        **options,
    )


def release_files(files: Sequence[UploadedFile]) -> None:
    """Drop Streamlit's own copies of `files`."""
    for file in files:
        remove_uploaded_file(file.file_id)


def render_encoding_select(encoding: str | None = None, **options: Any) -> str | None:
    """Render the encoding menu and return the selection, or None for automatic detection."""
    names = ["", *ENCODINGS]
    automatic_label = t("corpus.encoding.automatic")
    selected_encoding: str = st.selectbox(
        t("corpus.encoding.label"),
        names,
        names.index(encoding or ""),
        lambda name: ENCODINGS.get(name, automatic_label),
        help=t("corpus.encoding.help"),
        **options,
    )
    return selected_encoding or None


def parse_files(
    files: Sequence[File],
    encoding: str | None = None,
    selection: Selection = Selection(),  # noqa: B008 (it is frozen)
    previous_upload: Upload | None = None,
) -> Upload:
    """Parse `files` into one text, with a paragraph break between them.

    A column or speaker of `selection` applies only to the files that had it in `previous_upload`.

    Raises:
        PlaygroundError: If a file cannot be used, including an invalid ARPA model.
    """
    LIMITS.check_limit("text_bytes", sum(len(file.data) for file in files))
    documents = []
    with jobs.declare_job(t("jobs.reading")):
        for index, file in enumerate(progress.track_progress(files)):
            file_selection = (
                _restrict_selection(selection, previous_upload.documents[index])
                if previous_upload
                else selection
            )
            if previous_upload and file_selection.speakers == ():
                documents.append(previous_upload.documents[index])
            else:
                documents.append(parse_file(file.data, file.name, file_selection, encoding))
            if documents[-1].format == "arpa" and len(files) > 1:
                raise PlaygroundError("files.arpa", name=file.name)
            LIMITS.check_limit("text_bytes", sum(len(document.text) for document in documents))
    text = Text("\n\n".join(document.text for document in documents if document.text))
    if any(document.format == "arpa" for document in documents):
        models.load_arpa(text)
    else:
        _check_vocabulary_size(text.content)
    return Upload(text, tuple(replace(document, text="") for document in documents))


def _check_vocabulary_size(text: str) -> None:
    """Reject a word list before it replaces the current text. Tokenizing does the exact check."""
    words: set[str] = set()
    with jobs.start_job():
        for start in range(0, len(text), _CHARACTERS_PER_BATCH):
            previous_count = len(words)
            words.update(text[start : start + _CHARACTERS_PER_BATCH].split())
            check_size("vocabulary", len(words), _BYTES_PER_WORD * len(words))
            remaining_batches = (len(text) - start) / _CHARACTERS_PER_BATCH
            if len(words) + remaining_batches * (len(words) - previous_count) <= LIMITS.vocabulary:
                return  # The rate of new words only falls, so prose exits after one batch.


def _restrict_selection(selection: Selection, document: Document) -> Selection:
    speakers = tuple(name for name in selection.speakers or () if name in document.speakers)
    return replace(
        selection,
        column=selection.column if selection.column in document.columns else None,
        speakers=speakers if selection.speakers and document.speakers else None,
    )
