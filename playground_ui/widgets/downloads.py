"""Buttons for tables as CSV, and for the Python program that reproduces them."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from playground.experiments.export import to_csv
from playground.experiments.snippets import CORPUS_FILE, MODEL_FILE
from playground_ui import t
from playground_ui.runtime import state

_CODE_BLOCK_WIDTH = 2_000
"""In pixels. Wide enough that the code block wraps below a row of buttons."""


def render_csv_download(
    label: str, file_name: str, build_table: Callable[[], pd.DataFrame]
) -> None:
    """Render a button that downloads the result of `build_table` as CSV.

    `build_table` runs only on a click, outside the session, so it must not use `state` or `t`.
    """
    _render_download_button(
        label, file_name, lambda: to_csv(build_table()), "text/csv", t("compare.export.csv_help")
    )


def render_program_download(code: str, file_name: str) -> None:
    """Render `code` with download buttons for it and for any user text or model that it reads."""
    source = state.get_settings().source
    label, help = t("compare.export.python"), t("compare.export.python_help")
    _render_download_button(label, file_name, code.encode, "text/x-python", help)
    input_file = MODEL_FILE if source.kind == "arpa" else CORPUS_FILE
    if source.example is None and input_file in code:
        label = t(f"compare.export.own_{source.kind}")
        help = t("compare.export.own_help", file=input_file)
        _render_download_button(label, input_file, source.text.content.encode, "text/plain", help)
    st.code(code, "python", width=_CODE_BLOCK_WIDTH)


def _render_download_button(
    label: str, file_name: str, data: Callable[[], bytes], mime: str, help: str
) -> None:
    st.download_button(
        label, data, file_name, mime, file_name, help, "ignore", icon=":material/download:"
    )
