"""Controls for sentence splitting and tokenization, and a note on their effect."""

from typing import get_args

import streamlit as st

from playground.text import Corpus, Split, Subwords, Tokenizer
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.widgets import formats, inputs, labels, markup
from playground_ui.widgets.buttons import render_button

TOKENIZER_PATH = "source.reading.tokenizer"
_MIN_TOKEN_COUNT, _UNKNOWN_RATE_THRESHOLD = 1_000, 0.25


def render_reading_controls() -> None:
    """Render the sentence split and tokenizer selectors, and the tokenizer's options."""
    splits = {split: t(f"corpus.split.{split}") for split in get_args(Split)}
    inputs.render_setting_select(
        "source.reading.split", t("corpus.split.label"), splits, t("corpus.split.help")
    )
    tokenizer: Tokenizer = state.get_value(TOKENIZER_PATH)
    inputs.render_select(
        t("corpus.tokenizer.label"),
        {
            tokenizer_class: _format_tokenizer_name(tokenizer_class)
            for tokenizer_class in Tokenizer.get_subclasses().values()
        },
        type(tokenizer),
        _select_tokenizer,
        key=TOKENIZER_PATH,
        help=t("corpus.tokenizer.help"),
    )
    if not isinstance(tokenizer, Subwords):  # The merges section renders its slider.
        inputs.render_knobs(TOKENIZER_PATH, is_live=False)
    label, help = t("corpus.lowercase.label"), t("corpus.lowercase.help")
    inputs.render_toggle("source.reading.lowercase", label, help)


def render_reading_note(corpus: Corpus) -> None:
    """Render a note on the detected split, any omitted boilerplate and the tokenizer."""
    sentences = []
    if corpus.layout and corpus.reading.split == "auto":
        sentences.append(t(f"corpus.layout.{corpus.layout.split}"))
    if corpus.layout and corpus.layout.boilerplate:
        sentences.append(t("corpus.layout.boilerplate", characters=corpus.layout.boilerplate))
    sentences.append(t(f"methods.{type(corpus.reading.tokenizer).__name__}.about"))
    markup.render_caption(" ".join(sentences))


def render_subword_suggestion(corpus: Corpus) -> None:
    """Suggest subwords if many of the corpus's words occur only once, as in Korean text."""
    # The fraction of tokens that occur once is the Good-Turing estimate of the unknown rate.
    rate = float((corpus.frequencies == 1).sum() / corpus.token_count)
    is_word_level = corpus.reading.tokenizer.granularity == "word"
    if is_word_level and corpus.token_count >= _MIN_TOKEN_COUNT and rate >= _UNKNOWN_RATE_THRESHOLD:
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.render_notice(t("corpus.advice.why", rate=formats.format_percent(rate, 0)))
            render_button(t("corpus.advice.label"), on_click=_select_tokenizer, args=(Subwords,))


def _format_tokenizer_name(tokenizer_class: type[Tokenizer]) -> str:
    name = labels.format_method_name(tokenizer_class)
    return name if tokenizer_class.is_available() else t("corpus.tokenizer.unavailable", name=name)


def _select_tokenizer(tokenizer_class: type[Tokenizer]) -> None:
    if error := tokenizer_class.get_dependency_error():
        state.report_error(error)
    else:
        state.set_value(TOKENIZER_PATH, tokenizer_class())
