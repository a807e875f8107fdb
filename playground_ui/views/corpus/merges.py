"""The subword section: the vocabulary size, the BPE merges in order, and a traced example."""

from dataclasses import replace

import streamlit as st

from playground.errors import PlaygroundError
from playground.text import END, UNKNOWN, Corpus, Subwords
from playground.text.tokenizers.bpe import Bpe
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.views.corpus.reading import TOKENIZER_PATH
from playground_ui.widgets import formats, inputs, labels, markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.slider import create_control, render_slider

FIRST_MERGE_COUNT, LAST_MERGE_COUNT = 100, 20
MAX_WORD_LENGTH = 30
_TABLE_HEIGHT = 250
_SIZE_PATH = f"{TOKENIZER_PATH}.size"


def render_merges(corpus: Corpus) -> None:
    """Render the subword section, if `corpus` uses the `Subwords` tokenizer."""
    tokenizer = corpus.reading.tokenizer
    if not isinstance(tokenizer, Subwords):
        return
    bpe: Bpe = tokenizer.trained
    key = "corpus.merges.about" if bpe.merges else "corpus.merges.none"
    description = t(key, characters=bpe.alphabet_size, merges=len(bpe.merges))
    markup.render_heading(t("corpus.merges.title"), description)
    if bpe.max_size > bpe.alphabet_size:
        _render_size_slider(tokenizer, bpe)
    if bpe.merges:
        table_column, example_column = st.columns(2, gap="medium")
        with table_column:
            _render_merge_table(bpe)
        with example_column:
            _render_merge_example(corpus, tokenizer)


def _render_size_slider(tokenizer: Subwords, bpe: Bpe) -> None:
    slider_column, button_column = st.columns([3, 1], vertical_alignment="center")
    with slider_column:
        control = create_control(
            labels.format_knob_name(tokenizer, "size"),
            bpe.size,
            replace(tokenizer.get_knobs()["size"], slider_range=(bpe.alphabet_size, bpe.max_size)),
            lambda size: state.set_value(_SIZE_PATH, size),
            help=t("methods.Subwords.knobs.size.help"),
        )
        render_slider(control, _SIZE_PATH)
    with button_column:
        if tokenizer.size:
            label, help = t("corpus.merges.fit"), t("corpus.merges.fit_help")
            render_button(label, help=help, on_click=state.set_value, args=(_SIZE_PATH, 0))
        else:
            markup.render_caption(t("corpus.merges.fitted"))


def _render_merge_table(bpe: Bpe) -> None:
    rows: list[tuple[object, ...]] = []
    for number, merge in enumerate(bpe.merges, 1):
        if number <= FIRST_MERGE_COUNT or number > len(bpe.merges) - LAST_MERGE_COUNT:
            left, right = markup.create_chip(merge.left), markup.create_chip(merge.right)
            pair = markup.join_html(
                [left, " + ", right, " → ", markup.create_chip(merge.token, "marked")]
            )
            rows.append((formats.format_count(number), pair, formats.format_count(merge.frequency)))
        elif number == FIRST_MERGE_COUNT + 1:
            rows.append(("⋮", "", ""))
    header = [t(f"corpus.merges.{column}") for column in ("number", "pair", "count")]
    markup.render_html(
        markup.create_table(header, rows, numeric_columns=(0, 2), max_height=_TABLE_HEIGHT + 76)
    )


def _render_merge_example(corpus: Corpus, tokenizer: Subwords) -> None:
    default_word = _find_example_token(corpus)
    label, help = t("corpus.merges.word"), t("corpus.merges.word_help")
    typed_word = inputs.render_text_input(
        "views.corpus.word", label, help, placeholder=default_word.strip()
    )
    try:
        text = "".join(corpus.reading.tokens(typed_word[:MAX_WORD_LENGTH]))
    except PlaygroundError as error:
        markup.render_error(error)
        return
    text = f" {text}" if text else default_word  # A word inside a sentence starts with a space.
    rows = []
    for number, tokens in tokenizer.trace_merges(text):
        merged_token = tokenizer.trained.merges[number - 1].token if number else None
        chips = (
            markup.create_chip(token, "marked") if token == merged_token else token
            for token in tokens
        )
        rows.append(
            (formats.format_count(number) if number else "–", markup.create_chip_row(chips))
        )
    if (final_tokens := tokenizer.tokenize(text)) != tokens:
        rows.append(
            (
                "–",
                markup.join_html(
                    [markup.create_chip_row(final_tokens), " ", t("corpus.merges.undone")]
                ),
            )
        )
    header = [t("corpus.merges.number"), t("corpus.merges.pieces")]
    markup.render_html(
        markup.create_table(header, rows, numeric_columns=(0,), max_height=_TABLE_HEIGHT)
    )


def _find_example_token(corpus: Corpus) -> str:
    """Return the most frequent of the longest tokens, counting lengths up to 6 (five merges)."""
    token_counts = zip(corpus.vocabulary, corpus.frequencies.tolist(), strict=True)
    sort_keys = ((min(len(token), 6), count, token) for token, count in token_counts)
    return max(key for key in sort_keys if key[2] not in (END, UNKNOWN))[2]
