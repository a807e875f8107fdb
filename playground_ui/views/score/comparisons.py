"""Comparisons of several sentences under one model, and of all smoothers on one sentence."""

from collections.abc import Sequence

import streamlit as st

from playground.ngram import NgramModel
from playground.ngram.chain_rule import ScoreTotals, SentenceScore
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.score import charts, controls, summary, tables
from playground_ui.views.score.data import (
    TOKEN_PAGE_SIZE,
    ScoreData,
    compute_page_range,
    score_with_all_smoothers,
)
from playground_ui.widgets import figures, formats, labels, markup, plot
from playground_ui.widgets.markup import Markup

SENTENCE_PAGE_SIZE = 8


def render_sentence_comparison(data: ScoreData) -> None:
    """Render the cumulative surprisal and token probabilities of one page of sentences."""
    indices = compute_page_range(data.sentence_index, len(data.scores), SENTENCE_PAGE_SIZE)
    with figures.render_savable_figure("score", t("score.tab.sentences")):
        chart_column, side_column = st.columns([1, 1.2], gap="medium")
    with chart_column:
        names = [summary.truncate_sentence(data.sentences[index]) for index in indices]
        _render_line_chart(
            data, t("score.sentence"), names, [data.scores[index] for index in indices]
        )

    def select_token(click_value: str) -> None:
        if controls.set_focus(*map(int, click_value.split())):
            state.set_value("views.score.tab", "chain")

    with side_column:
        strips = (
            _build_probability_strip(data.scores[index], index, slot)
            for slot, index in enumerate(indices)
        )
        markup.render_clickable(markup.join_html(strips), select_token, key="score-strips")
        markup.render_caption(t("score.about_sentences"))


def render_smoother_comparison(data: ScoreData) -> None:
    """Render the selected sentence's chart, totals and token table under every smoother."""
    assert isinstance(data.model, NgramModel)
    results = score_with_all_smoothers(data, data.model)
    smoothers, scores, names = (
        list(results),
        list(results.values()),
        list(map(labels.format_method, results)),
    )
    with figures.render_savable_figure(
        "score", summary.truncate_sentence(data.sentences[data.sentence_index])
    ):
        chart_column, side_column = st.columns([1, 1.2], gap="medium")
    with chart_column:
        _render_line_chart(data, t("score.smoother"), names, scores)
    totals = list(map(ScoreTotals.from_scores, scores))
    rows = [
        [
            tables.build_choice_button(
                markup.create_strategy_label(slot, name),
                slot,
                smoothers[slot] == data.model.smoother,
            ),
            formats.format_count(total.zero_probability_count),
            *tables.format_total_cells(total),
        ]
        for slot, (name, total) in enumerate(zip(names, totals, strict=True))
    ]
    header = t("score.smoother"), t("score.zeros"), t("arithmetic.probability")
    with side_column:
        markup.render_clickable(
            markup.create_table(
                [*header, tables.format_perplexity_label(totals[0])],
                rows,
                numeric_columns=(1, 2, 3),
            ),
            lambda slot: state.set_value("model.smoother", smoothers[int(slot)]),
            key="score-smoothers",
        )
        markup.render_caption(t("score.about_smoothers"))
    controls.render_position_slider(data)
    markup.render_html(_build_token_table(data, names, scores))


def _render_line_chart(
    data: ScoreData, series_title: str, names: list[str], scores: Sequence[SentenceScore]
) -> None:
    plot.render_chart(
        charts.build_line_chart,
        series_title,
        data.unit_label,
        len(scores),
        data=charts.build_line_rows(data, names, scores),
        alt=t("score.lines_alt"),
        key="score-lines",
        height=310,
    )
    markup.render_caption(t("score.lines"))


def _build_probability_strip(score: SentenceScore, index: int, slot: int) -> Markup:
    """Return the first tokens of a sentence as chips, each above its probability."""
    positions = range(len(score.tokens))[:TOKEN_PAGE_SIZE]
    tokens: list[object] = [
        Markup("<span>{}<small>{}</small></span>").format(
            tables.build_token_chip(score, position, click_value=f"{index} {position}"),
            tables.build_probability_cell(formats.format_number(score.probabilities[position], 2)),
        )
        for position in positions
    ]
    if hidden_count := len(score.tokens) - len(positions):
        tokens.append(
            Markup("<small>{}</small>").format(t("score.window.more", count=hidden_count))
        )
    return Markup('<div class="sc-strip">{}<div>{}</div></div>').format(
        markup.create_strategy_label(slot, ""), markup.join_html(tokens)
    )


def _build_token_table(
    data: ScoreData, names: list[str], scores: Sequence[SentenceScore]
) -> Markup:
    rows = [
        [
            tables.build_token_chip(data.score, index),
            *(
                tables.build_probability_cell(formats.format_number(score.probabilities[index]))
                for score in scores
            ),
        ]
        for index in data.visible_indices
    ]
    header = [
        t("score.token"),
        *(markup.create_strategy_label(slot, name) for slot, name in enumerate(names)),
    ]
    return markup.create_table(header, rows, numeric_columns=range(1, len(header)))
