"""The Corpus page's controls: the paste box and the upload box."""

from dataclasses import replace

import streamlit as st
from streamlit.typing import UploadedFile

from playground.settings import Settings
from playground.text import EXAMPLES
from playground_ui.locale.language import t
from playground_ui.runtime import assets, binding, state
from playground_ui.views.corpus import text_import
from playground_ui.widgets import inputs, uploads
from playground_ui.widgets.buttons import render_button

_UPLOADER_KEY = "files"
_EXAMPLE_LINE_COUNT = 20
_mount_paste_listener = assets.register_component("views/corpus/paste.js")


def render_paste_box() -> None:
    """Render the paste box. A short example is its placeholder, so that a paste replaces it."""
    source, placeholder = state.get_settings().source, t("corpus.paste.placeholder")
    example = EXAMPLES[source.example] if source.example else None
    if is_bundled := example is not None and example.source is None:
        lines = EXAMPLES[str(source.example)].text().splitlines()[:_EXAMPLE_LINE_COUNT]
        placeholder = "\n".join([t("corpus.paste.example"), "", *lines])
    with st.container(key="paste"):
        inputs.render_text_area(
            t("corpus.paste.label"),
            source.text.content,
            text_import.import_pasted_text,
            key="pasted",
            help=t("corpus.paste.help"),
            placeholder=placeholder,
            height=300,
        )
        _mount_paste_listener(key="send-on-paste", data={})
    with st.container(horizontal=True, vertical_alignment="center"):
        # The text area submits when it loses focus, so the button needs no callback.
        st.button(t("corpus.paste.use"), help=t("corpus.paste.use_help"))
        if is_bundled:
            label, help = t("corpus.paste.edit"), t("corpus.paste.edit_help")
            render_button(label, help=help, on_click=_edit_example, type="tertiary")


def render_upload_box() -> None:
    """Render the file uploader, which imports the selected files as the corpus."""
    uploads.render_file_uploader(
        **binding.build_widget_arguments(_UPLOADER_KEY, [], _handle_upload)
    )


def _edit_example() -> None:
    def copy_example(settings: Settings) -> Settings:
        source = settings.source
        content = EXAMPLES[source.example].text() if source.example else source.text.content
        return replace(settings.with_text(content, source.reading), prompt=settings.prompt)

    state.edit_settings(copy_example)


def _handle_upload(files: list[UploadedFile]) -> None:
    """Import `files` as one text, and clear the uploader for the next selection."""
    if files:
        text_import.import_files(list(map(uploads.File.from_uploaded_file, files)))
        binding.reset_widget(_UPLOADER_KEY)
        uploads.release_files(files)
