"""The chain rule tab: one sentence's surprisal bars, context window and token table."""

import streamlit as st

from playground.ngram import BackoffModel, Score, Term, explain
from playground.ngram.chain_rule import ScoreTotals, ZeroProbabilityIndices
from playground_ui import t
from playground_ui.views.score import charts, controls, summary, tables
from playground_ui.views.score.data import ScoreData
from playground_ui.widgets import arithmetic, figures, formats, markup, plot
from playground_ui.widgets.markup import Markup


def render_chain_rule_tab(data: ScoreData) -> None:
    """Render the selected sentence token by token, and the selected token's derivation."""
    model, score, position = data.model, data.score, data.position
    chart_column, side_column = st.columns([2.1, 1], gap="medium")
    with (
        chart_column,
        figures.render_savable_figure(
            "score", summary.truncate_sentence(data.sentences[data.sentence_index])
        ),
    ):
        _render_bar_chart(data)
    with side_column:
        controls.render_position_slider(data)
    markup.render_html(_build_statistics(data))
    markup.render_clickable(
        _build_token_table(data),
        lambda index: controls.set_focus(data.sentence_index, int(index)),
        key="score-chain",
    )
    markup.render_caption(_format_table_caption(data))
    if isinstance(model, BackoffModel) and isinstance(score, Score):
        has_value = position not in ZeroProbabilityIndices.from_score(model, score).unknown
        terms = (
            explain(model, score.contexts[position], score.tokens[position]) if has_value else []
        )
        card = _build_ngram_card(model, score, position, terms)
        if terms:
            markup.render_html(arithmetic.build_derivation(model, terms))
            arithmetic.render_formula(model)
    else:
        card = _build_network_card(data)
    with side_column:
        markup.render_html(card)


def _render_bar_chart(data: ScoreData) -> None:
    score, has_statuses = data.score, isinstance(data.score, Score)
    rows = charts.build_token_rows(data)
    plot.render_chart(
        charts.build_token_chart,
        tables.format_value_label(score),
        data.unit_label,
        charts.BarLayout.from_rows(rows),
        has_statuses,
        data=rows,
        alt=t("score.bars_alt"),
        key="score-bars",
        click_fields=("place",),
        on_click=lambda mark: controls.set_focus(data.sentence_index, int(mark["place"])),
        height=270,
    )
    if has_statuses:
        statuses = {tables.get_token_status(score, index) for index in data.visible_indices}
        markup.render_html(
            tables.build_legend(
                {
                    status: tables.format_token_status(score, status)
                    for status in tables.TOKEN_STATUSES
                    if status in statuses
                }
            )
        )


def _build_ngram_card(
    model: BackoffModel, score: Score, position: int, terms: list[Term]
) -> Markup:
    context, start_tokens = score.contexts[position], model.lexicon.start_tokens
    truncated_tokens = [*start_tokens, *score.tokens][: position + len(start_tokens) - len(context)]
    coverage = (
        "none" if model.order == 1 else "part" if truncated_tokens[len(start_tokens) :] else "all"
    )
    return tables.build_card(
        t("score.window.title"),
        tables.build_context_window(
            truncated_tokens, context, tables.build_token_chip(score, position, is_marked=True)
        ),
        t(f"score.window.{coverage}", order=model.order),
        arithmetic.build_equation(model, score.tokens[position], terms) if terms else "",
        t("score.window.as_unknown" if terms else "score.window.closed")
        if score.unknown[position]
        else "",
    )


def _build_network_card(data: ScoreData) -> Markup:
    score, position = data.score, data.position
    token, value = (
        tables.build_token_chip(score, position, is_marked=True),
        formats.format_from_log(-score.surprisals[position], 4),
    )
    equation = Markup('<div class="pg-equation"><span><i>P</i>( {}{} )</span> = <b>{}</b></div>')
    return tables.build_card(
        t("score.window.title"),
        tables.build_context_window([], score.tokens[:position], token),
        t("score.window.network" if position else "score.window.network_first"),
        equation.format(token, " | …" if position else "", value),
    )


def _build_statistics(data: ScoreData) -> Markup:
    total = ScoreTotals.from_scores(data.score)
    log_label = t(f"score.log.{data.view.base}")
    statistics = {
        tables.format_value_label(data.score): formats.format_from_log(total.log_probability, 4),
        log_label: formats.format_fixed(data.convert_nats(total.log_probability), 3),
        t("score.scored_tokens" if _has_end_token(data) else "score.tokens"): formats.format_count(
            total.token_count
        ),
    }
    if total.perplexity is not None:
        entropy = formats.format_number(data.convert_nats(total.cross_entropy), 4)
        statistics[t("score.cross_entropy_in", unit=data.unit_label)] = entropy
        statistics[tables.format_perplexity_label(total)] = formats.format_number(
            total.perplexity, 4
        )
        statistics[t("score.bits_per_character")] = formats.format_number(total.bits_per_character)
    if total.unknown_token_count:
        statistics[t("score.unknown_tokens")] = formats.format_count(total.unknown_token_count)
    if total.unknown_token_count and total.perplexity is not None:
        statistics[t("score.known_perplexity")] = formats.format_number(total.known_perplexity, 4)
    return markup.create_statistics_row(statistics)


def _build_token_table(data: ScoreData) -> Markup:
    score, indices = data.score, data.visible_indices
    surprisals, log_products = data.convert_nats(score.surprisals), -score.surprisals.cumsum()
    text_columns: dict[str, list[object]] = {"#": [formats.format_count(i + 1) for i in indices]}
    numeric_columns: dict[str, list[object]] = {}
    if isinstance(score, Score):
        text_columns[t("score.context")] = [
            markup.create_chip_row(score.contexts[i]) for i in indices
        ]
        if (counts := score.counts) is not None and (totals := score.context_counts) is not None:
            numeric_columns[t("score.counts")] = [f"{counts[i]:,} / {totals[i]:,}" for i in indices]
        numeric_columns[t("score.matched")] = [
            _format_matched_order(score.matched_orders[i]) for i in indices
        ]
    text_columns[t("score.token")] = [
        tables.build_token_chip(score, i, is_marked=i == data.position, click_value=i)
        for i in indices
    ]
    numeric_columns |= {
        tables.format_value_label(score): [
            tables.build_probability_cell(formats.format_number(score.probabilities[i]))
            for i in indices
        ],
        t("score.surprise", unit=data.unit_label): [
            formats.format_fixed(surprisals[i], 2) for i in indices
        ],
        t("score.so_far"): [
            tables.build_probability_cell(formats.format_from_log(log_products[i])) for i in indices
        ],
    }
    columns = text_columns | numeric_columns
    rows = zip(*columns.values(), strict=True)
    return markup.create_table(
        list(columns), rows, numeric_columns=range(len(text_columns), len(columns))
    )


def _format_table_caption(data: ScoreData) -> str:
    keys = ["surprise", "bits_per_character"]
    if isinstance(data.score, Score):
        keys.append("matched")
    if data.score.unknown.any():
        keys += ["unknown_perplexity", "spelling"]
    return " ".join(
        t(f"score.about.{key}") for key in [*keys, "end" if _has_end_token(data) else "no_end"]
    )


def _has_end_token(data: ScoreData) -> bool:
    return isinstance(data.model, BackoffModel) and bool(data.model.lexicon.end_tokens)


def _format_matched_order(order: int) -> str:
    return t("arithmetic.gram", n=order) if order else formats.MISSING_VALUE
