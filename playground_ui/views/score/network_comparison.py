"""One sentence under the n-gram model and under the network, word by word."""

import math
from collections.abc import Sequence

import streamlit as st

from playground.experiments.alignment import AlignedWord
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.score import charts, controls, summary, tables
from playground_ui.views.score.data import ScoreData, compute_page_range, load_aligned_words
from playground_ui.widgets import figures, formats, markup, plot
from playground_ui.widgets.markup import Markup

WORD_PAGE_SIZE = 16
MIN_NOTABLE_BITS = 1
"""The smallest surprisal difference that is reported: a factor of two in probability."""


def render_network_tab(data: ScoreData) -> None:
    """Render the selected sentence's word surprisals under the n-gram and the neural model."""
    ngram, sentence = state.get_backoff_model(), data.sentences[data.sentence_index]
    words = load_aligned_words(ngram, state.get_neural_model(), sentence)
    selected_index = _resolve_word_index(words, data.view.word)
    indices = compute_page_range(selected_index, len(words), WORD_PAGE_SIZE)
    chart_tables = charts.build_word_tables(data, words, indices, selected_index)

    chart_column, side_column = st.columns([2.1, 1], gap="medium")
    with (
        chart_column,
        figures.render_savable_figure(
            "score", summary.truncate_sentence(sentence), has_both_models=True
        ),
    ):
        plot.render_chart(
            charts.build_word_chart,
            data.unit_label,
            charts.BarLayout.from_rows(chart_tables["rows"]),
            data=chart_tables,
            alt=t("score.network.alt"),
            key="score-words",
            click_fields=("place",),
            on_click=lambda mark: _select_word(mark["place"]),
            height=270,
        )
        markup.render_html(
            tables.build_legend(
                {model: t(f"score.models.{model}") for model in tables.SURPRISAL_FIELDS}
            )
        )
    with side_column:
        if len(indices) < len(words):
            bounds = {"first": indices.start + 1, "last": indices.stop, "total": len(words)}
            controls.render_index_slider(
                "word", selected_index, len(words), t("score.network.stretch", **bounds)
            )
        markup.render_html(_build_word_card(data, words, selected_index))

    models = tables.SURPRISAL_FIELDS if ngram.is_normalized else tables.SURPRISAL_FIELDS[1:]
    bits = {model: sum(getattr(word, model) for word in words) for model in models}
    rates = {
        t(f"score.models.{model}"): formats.format_number(bits[model] / len(sentence))
        for model in models
    }
    markup.render_heading(t("score.bits_per_character"), t("score.network.about_rates"))
    markup.render_html(markup.create_statistics_row(rates))
    markup.render_clickable(
        _build_word_table(data, words, indices, selected_index), _select_word, key="score-aligned"
    )
    has_unknown = any(word.has_unknown_token for word in words)
    markup.render_caption(
        t("score.network.about_table"), " " + t("score.about.spelling") if has_unknown else ""
    )


def _resolve_word_index(words: Sequence[AlignedWord], requested_index: int | None) -> int:
    """Clamp `requested_index`, or return the word that gains most from the full context."""
    if requested_index is not None:
        return min(requested_index, len(words) - 1)
    return max(range(len(words)), key=lambda i: words[i].network_in_window - words[i].network)


def _select_word(index: str | int) -> None:
    state.set_value("views.score.word", int(index))


def _build_word_card(data: ScoreData, words: Sequence[AlignedWord], index: int) -> Markup:
    word, preceding_words = words[index], [previous.text.strip() for previous in words[:index]]
    chip, start = markup.create_chip(word.text.strip(), "marked"), word.window_start
    gain = word.network_in_window - word.network
    effect = (
        "helps" if gain >= MIN_NOTABLE_BITS else "hurts" if gain <= -MIN_NOTABLE_BITS else "same"
    )
    surprisals = {
        model: _format_surprisal(data, getattr(word, model)) for model in tables.SURPRISAL_FIELDS
    }
    template = Markup("<div><b>{}</b> {} {}</div>")
    return tables.build_card(
        t("score.network.title"),
        template.format(t("score.models.ngram"), surprisals["ngram"], data.unit_label),
        tables.build_context_window(preceding_words[:start], preceding_words[start:], chip),
        template.format(t("score.models.network"), surprisals["network"], data.unit_label),
        tables.build_context_window([], preceding_words, chip),
        t(f"score.network.{effect if start else 'whole'}", unit=data.unit_label, **surprisals),
    )


def _build_word_table(
    data: ScoreData, words: Sequence[AlignedWord], indices: range, selected_index: int
) -> Markup:
    def build_row(index: int, word: AlignedWord) -> list[object]:
        return [
            markup.create_chip(
                word.text.strip(),
                *("marked",) if index == selected_index else (),
                click_value=index,
            ),
            markup.create_chip_row(
                word.ngram_tokens, *("unknown",) if word.has_unknown_token else ()
            ),
            markup.create_chip_row(word.network_tokens),
            *(_format_surprisal(data, getattr(word, model)) for model in tables.SURPRISAL_FIELDS),
        ]

    header = [t("score.word.label"), t("score.network.ngram_tokens"), t("score.network.tokens")]
    header += [t(f"score.models.{model}") for model in tables.SURPRISAL_FIELDS]
    return markup.create_table(
        header, [build_row(index, words[index]) for index in indices], numeric_columns=(3, 4, 5)
    )


def _format_surprisal(data: ScoreData, bits: float) -> str:
    return formats.format_fixed(data.convert_nats(bits * math.log(2)), 1)
