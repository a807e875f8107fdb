"""The top of the Score page: each sentence's totals, and the causes of zero probabilities."""

from collections.abc import Sequence

import streamlit as st

from playground.ngram import BackoffModel, NgramModel, Score
from playground.ngram.chain_rule import ScoreTotals, ZeroProbabilityIndices, suggest_fix
from playground_ui import t
from playground_ui.views.score import controls, tables
from playground_ui.views.score.data import ScoreData
from playground_ui.widgets import arithmetic, formats, markup
from playground_ui.widgets.markup import Markup

MAX_SENTENCE_CHARACTERS = 150
MAX_LISTED_ZERO_COUNT = 5


def render_sentence_table(data: ScoreData) -> None:
    """Render a table of each sentence's totals. A click on a sentence selects it."""
    rows = [
        [
            tables.build_choice_button(
                truncate_sentence(text), index, index == data.sentence_index
            ),
            *_format_cells(data, ScoreTotals.from_scores(score)),
        ]
        for index, (text, score) in enumerate(zip(data.sentences, data.scores, strict=True))
    ]
    total = ScoreTotals.from_scores(*data.scores)
    if len(rows) > 1 and data.view.text:
        rows.append([t("score.together"), *_format_cells(data, total)])
    header = [
        t("score.sentence"),
        tables.format_value_label(data.score),
        tables.format_perplexity_label(total),
        t("score.cross_entropy_in", unit=data.unit_label),
        t("score.bits_per_character"),
    ]
    table = markup.create_table(header, rows, numeric_columns=range(1, len(header)), max_height=195)
    if _has_spelling_cost(total):
        table += Markup('<p class="pg-caption">* {}</p>').format(t("score.spelt_out"))
    markup.render_clickable(
        table, lambda index: controls.set_focus(int(index)), key="score-sentences"
    )


def truncate_sentence(sentence: str) -> str:
    """Truncate `sentence` to `MAX_SENTENCE_CHARACTERS`, with an ellipsis if it was longer."""
    ellipsis = "…" if len(sentence) > MAX_SENTENCE_CHARACTERS else ""
    return sentence[:MAX_SENTENCE_CHARACTERS] + ellipsis


def render_notes(data: ScoreData) -> None:
    """Render the notices on zero probabilities and on the smoother, for an n-gram model."""
    if isinstance(data.model, BackoffModel):
        _render_zero_notice(
            data.model, [score for score in data.scores if isinstance(score, Score)]
        )
        arithmetic.render_smoother_notices(data.model)


def _render_zero_notice(model: BackoffModel, scores: Sequence[Score]) -> None:
    """Render the causes of zero probabilities in `scores`, and a button that fixes them all."""
    zero_scores = [
        (score, ZeroProbabilityIndices.from_score(model, score))
        for score in scores
        if not score.probabilities.all()
    ]
    if not zero_scores:
        return
    words = [(score.tokens[i],) for score, zeros in zero_scores for i in zeros.unknown]
    ngrams = [
        (*score.contexts[i], score.tokens[i]) for score, zeros in zero_scores for i in zeros.unseen
    ]
    title = (
        t("score.zero.one")
        if len(zero_scores) == 1
        else t("score.zero.several", count=len(zero_scores))
    )
    has_counts = isinstance(model, NgramModel)
    causes = (
        _format_zero_cause("unknown", words),
        _format_zero_cause("unseen" if has_counts else "given_nothing", ngrams),
    )
    with st.container(horizontal=True, vertical_alignment="center", key="score-zero"):
        markup.render_html(Markup("<b>{}</b>").format(title), *causes)
        if isinstance(model, NgramModel):
            controls.render_remedy_button(suggest_fix(model, *(score for score, _ in zero_scores)))


def _format_cells(data: ScoreData, total: ScoreTotals) -> list[object]:
    entropy = formats.format_number(data.convert_nats(total.cross_entropy), 4)
    rate = formats.format_number(total.bits_per_character)
    return [
        *tables.format_total_cells(total),
        entropy,
        f"{rate}*" if _has_spelling_cost(total) else rate,
    ]


def _has_spelling_cost(total: ScoreTotals) -> bool:
    """Return True if the bits per character include the spelling of an unknown token."""
    return bool(total.unknown_token_count and total.bits_per_character)


def _format_zero_cause(cause: str, ngrams: Sequence[tuple[str, ...]]) -> Markup:
    if not ngrams:
        return Markup()
    unique_ngrams = list(dict.fromkeys(ngrams))
    items: list[object] = [
        markup.create_chip_row(ngram) for ngram in unique_ngrams[:MAX_LISTED_ZERO_COUNT]
    ]
    if hidden_count := len(unique_ngrams) - len(items):
        items.append(t("score.window.more", count=hidden_count))
    return Markup("<div>{} {}</div>").format(
        t(f"score.zero.{cause}"), markup.join_html(items, " · ")
    )
