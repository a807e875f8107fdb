"""Corpus: text input, tokenization options and the model's next-token distribution."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.corpus import (
    arpa_download,
    charts,
    controls,
    file_summary,
    merges,
    next_token,
    reading,
    tables,
)
from playground_ui.widgets import markup, text_list

page.begin_page(t("corpus.title"), t("corpus.lead"))
source = state.get_settings().source
upper_row = st.container(key="upper").columns([4, 7], gap="large")
lower_row = st.container(key="lower").columns([4, 7], gap="large")
is_swapped = state.get_settings().views.corpus.reading_first
(input_column, prediction_column), (options_column, statistics_column) = (
    (lower_row, upper_row) if is_swapped else (upper_row, lower_row)
)

with input_column:
    controls.render_paste_box()
    controls.render_upload_box()
    file_summary.render_summary()
with options_column:
    if source.kind == "text":
        markup.render_heading(t("corpus.reading"))
        reading.render_reading_controls()
    text_list.render_text_list()

with prediction_column, page.catch_playground_errors():
    # Loaded first, so that an error is displayed only once, in this column.
    corpus = state.get_corpus() if source.kind == "text" else None
    with st.container(), page.catch_playground_errors():
        next_token.render_next_token()
    if corpus:
        with input_column:
            reading.render_subword_suggestion(corpus)
    page.render_page_link("lessons", t("corpus.lessons"))
    with statistics_column:
        if corpus is None:
            tables.render_arpa_statistics(state.get_backoff_model())
            page.stop_page()
        with st.container(horizontal=True, vertical_alignment="center"):
            tables.render_corpus_statistics(corpus)
            arpa_download.render_download_button()
        with st.container():
            if source.example:
                tables.render_attribution(source.example)
            reading.render_reading_note(corpus)
        with st.container():
            merges.render_merges(corpus)
        sentence_column, frequency_column = st.columns([4, 3], gap="medium")
        with sentence_column:
            markup.render_heading(t("corpus.first_sentences"))
            tables.render_first_sentences(corpus)
        with frequency_column:
            markup.render_heading(t("corpus.frequent"))
            charts.render_frequent_tokens(corpus)
