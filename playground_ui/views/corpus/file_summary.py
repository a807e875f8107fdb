"""A summary of the last import, and the controls that parse its files with other options."""

from dataclasses import replace
from typing import Any

import streamlit as st

from playground.text import ENCODINGS
from playground.text.formats import Document
from playground.text.formats.detection import SYNTAX_BY_EXTENSION, get_extension
from playground_ui.locale.language import t
from playground_ui.runtime import binding, browser_storage
from playground_ui.views.corpus import text_import
from playground_ui.views.corpus.text_import import TextImport
from playground_ui.widgets import inputs, markup, uploads


def render_summary() -> None:
    """Render what the last import extracted and omitted, and the controls that change it."""
    with st.container(gap="xsmall"):
        if (last_import := text_import.get_current_import()) is None:
            return
        if last_import.error:
            markup.render_error(
                last_import.error,
                retry=lambda: last_import.parse_files(last_import.encoding, last_import.selection),
            )
        elif last_import.upload and browser_storage.is_write_finished(last_import.upload.text):
            for file, document in zip(last_import.files, last_import.upload.documents, strict=True):
                markup.render_caption(
                    _describe_document(file.name, document, last_import.is_pasted)
                )
        else:
            markup.render_caption(t("corpus.upload.saving"))
        if last_import.upload:
            _render_selection_controls(last_import, last_import.upload)
        _render_everything_toggle(last_import)
        if _is_encoding_uncertain(last_import):
            widget_key = f"encoding:{id(last_import)}:{t('corpus.encoding.label')}"
            widget_arguments = binding.build_widget_arguments(
                widget_key,
                last_import.encoding or "",
                lambda name: last_import.parse_files(name or None, last_import.selection),
            )
            uploads.render_encoding_select(last_import.encoding, **widget_arguments)


def _describe_document(name: str, document: Document, is_pasted: bool) -> str:
    """Describe a file's detected format, and which parts were extracted and omitted."""
    encoding = ENCODINGS.get(document.encoding or "", document.encoding)
    format_name = (
        encoding if document.format == "text" else t(f"corpus.file.kinds.{document.format}")
    )
    if is_pasted and document.format == "text":
        return t("corpus.file.pasted_whole")
    format_text = t(
        "corpus.file.pasted" if is_pasted else "corpus.file.read", name=name, kind=format_name
    )
    if document.format in ("text", "arpa"):
        return format_text
    message_count = sum(document.speakers.values()) - document.left_out.get("messages", 0)
    extracted_text = t(
        f"corpus.file.taken.{document.format}", column=document.column, count=message_count
    )
    omissions = [t(f"corpus.file.omitted.{document.format}")]
    omissions += [
        t(f"corpus.file.counted.{category}", count=count)
        for category, count in document.left_out.items()
    ]
    return f"{format_text} {extracted_text} {t('corpus.file.left_out', parts='; '.join(omissions))}"


def _render_selection_controls(last_import: TextImport, upload: uploads.Upload) -> None:
    def update_selection(**fields: Any) -> None:
        last_import.parse_files(last_import.encoding, replace(last_import.selection, **fields))

    if len(upload.columns) > 1:
        names: dict[str | int, str] = {name: name for name in upload.columns}
        is_subtitles = all(document.format == "subtitles" for document in upload.documents)
        inputs.render_select(
            t("corpus.file.track" if is_subtitles else "corpus.file.column"),
            names,
            last_import.selection.column
            or next(filter(None, (document.column for document in upload.documents))),
            lambda name: update_selection(column=name),
            key="column",
        )
    if len(speakers := upload.speakers) > 1:
        selected_speakers = list(last_import.selection.speakers or ())
        st.multiselect(
            t("corpus.file.speakers"),
            [name for name, _ in speakers.most_common()],
            selected_speakers,
            lambda name: f"{name} ({speakers[name]:,})",
            placeholder=t("corpus.file.everyone"),
            select_all=False,
            **binding.bind_widget(
                f"speakers:{id(last_import)}",
                selected_speakers,
                lambda names: update_selection(speakers=tuple(names) or None),
            ),
        )


def _render_everything_toggle(last_import: TextImport) -> None:
    """Render the toggle that keeps all text, for a guessed or rejected format or a web page."""
    syntaxes = {
        SYNTAX_BY_EXTENSION.get(get_extension(file.name), "text") for file in last_import.files
    }
    documents = last_import.upload.documents if last_import.upload else ()
    is_on = last_import.selection.everything
    is_rejected = last_import.error is not None and last_import.error.key.startswith(
        text_import.SYNTAX_ERROR_KEYS
    )
    is_guessed = syntaxes == {"text"} and any(
        document.encoding and document.format != "text" for document in documents
    )
    is_web_page = syntaxes == {"html"} and all(document.format == "html" for document in documents)
    if is_on or is_rejected or is_guessed or is_web_page:
        key = "whole_page" if is_web_page else "everything"
        widget_arguments = binding.bind_widget(
            f"everything:{id(last_import)}",
            is_on,
            lambda value: last_import.parse_files(
                last_import.encoding, replace(last_import.selection, everything=value)
            ),
        )
        st.toggle(
            t(f"corpus.file.{key}"), is_on, help=t(f"corpus.file.{key}_help"), **widget_arguments
        )


def _is_encoding_uncertain(last_import: TextImport) -> bool:
    """Return whether to show the encoding selector. Valid UTF-8 is rarely another encoding."""
    if last_import.is_pasted:
        return False
    if last_import.encoding or last_import.error or not last_import.upload:
        return bool(
            last_import.encoding
            or (last_import.error and last_import.error.key.startswith("text."))
        )
    return any(
        document.encoding not in (None, "ascii", "utf-8", "utf-8-sig")
        for document in last_import.upload.documents
    )
