"""HTML fragments that the Score page's tables, cards and legends share."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from playground.ngram import Score
from playground.ngram.chain_rule import ScoreTotals, SentenceScore
from playground_ui import t
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup

TokenStatus = Literal["seen", "unseen", "zero"]
TOKEN_STATUSES: tuple[TokenStatus, ...] = get_args(TokenStatus)
SURPRISAL_FIELDS = "ngram", "network", "network_in_window"
"""The names of the surprisal fields of `AlignedWord`."""
_MAX_PRECEDING_TOKEN_COUNT = 8


def get_token_status(score: SentenceScore, index: int) -> TokenStatus:
    """Classify the token at `index` given its full context. A neural score is always "seen"."""
    if not isinstance(score, Score):
        return "seen"
    return (
        "zero" if not score.probabilities[index] else "seen" if score.is_seen[index] else "unseen"
    )


def format_token_status(score: SentenceScore, status: TokenStatus) -> str:
    """Return the localized label of `status`, reworded for a model that has no counts."""
    is_imported = isinstance(score, Score) and score.counts is None and status != "zero"
    return t(f"score.{'imported_kind' if is_imported else 'kind'}.{status}")


def build_token_chip(
    score: SentenceScore, index: int, *, is_marked: bool = False, click_value: object = None
) -> Markup:
    """Return the chip at `index`: dashed if unseen after its context, wavy if unknown."""
    variants: dict[markup.ChipVariant, bool] = {
        "unseen": isinstance(score, Score) and not score.is_seen[index],
        "unknown": score.unknown[index],
        "marked": is_marked,
    }
    return markup.create_chip(
        score.tokens[index], *filter(variants.__getitem__, variants), click_value=click_value
    )


def build_context_window(
    truncated_tokens: Sequence[str], context: Sequence[str], token: Markup
) -> Markup:
    """Return chips: `truncated_tokens` struck through, `context` in a box, and then `token`."""
    parts = [
        Markup("<s>{}</s>").format(chip)
        for chip in _build_trailing_chips(truncated_tokens, _MAX_PRECEDING_TOKEN_COUNT)
    ]
    if context:
        context_row = markup.create_chip_row(
            _build_trailing_chips(context, 2 * _MAX_PRECEDING_TOKEN_COUNT)
        )
        parts.append(Markup('<span class="sc-window">{}</span>').format(context_row))
    return markup.create_chip_row([*parts, Markup("<span>→ {}</span>").format(token)])


def build_card(title: str, *parts: Markup | str) -> Markup:
    """Return a bordered section. A part that is a plain `str` becomes a caption."""
    content = (
        part if isinstance(part, Markup) else markup.CAPTION_TEMPLATE.format(part)
        for part in parts
        if part
    )
    return Markup('<section class="sc-card"><h2>{}</h2>{}</section>').format(
        title, markup.join_html(content)
    )


def format_value_label(score: SentenceScore) -> str:
    """Return the label "Probability", or "Score" if the model is not normalized."""
    return t("arithmetic.probability" if score.is_probability else "arithmetic.score")


def format_perplexity_label(total: ScoreTotals) -> str:
    """Return the label of `total.perplexity`, which says so if unknown tokens are included."""
    return t("score.perplexity_with_unknown" if total.unknown_token_count else "score.perplexity")


def format_total_cells(total: ScoreTotals) -> list[object]:
    """Return the table cells for the probability and the perplexity of `total`."""
    return [
        build_probability_cell(formats.format_from_log(total.log_probability)),
        formats.format_number(total.perplexity, 4),
    ]


def build_probability_cell(number: str) -> Markup:
    """Return the formatted probability `number` as HTML, in red if it is "0"."""
    return Markup('<b class="sc-zero">0</b>') if number == "0" else markup.join_html([number])


def build_choice_button(content: object, click_value: int, is_selected: bool) -> Markup:
    """Return a toggle button for use inside `markup.render_clickable`."""
    template = Markup('<button class="sc-choice" data-pick="{}" aria-pressed="{}">{}</button>')
    return template.format(click_value, str(is_selected).lower(), content)


def build_legend(names: Mapping[str, str]) -> Markup:
    """Return a chart legend. `names` maps the CSS class of each swatch to its label."""
    entries = (Markup('<span><i class="{}"></i>{}</span>').format(*item) for item in names.items())
    return Markup('<div class="sc-key">{}</div>').format(markup.join_html(entries))


def _build_trailing_chips(tokens: Sequence[str], max_count: int) -> list[Markup]:
    chips = list(map(markup.create_chip, tokens[-max_count:]))
    note = Markup("<span>{}</span>").format(t("score.window.more", count=len(tokens) - max_count))
    return [note, *chips] if len(tokens) > max_count else chips
