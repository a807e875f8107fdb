"""The step-by-step calculation of one n-gram probability, for the Heatmap and Score pages."""

import math
from collections.abc import Sequence

import streamlit as st

from playground.ngram import (
    BackoffModel,
    Katz,
    ModifiedKneserNey,
    NgramModel,
    Term,
    compute_contributions,
    fallback_orders,
    good_turing,
)
from playground_ui import t
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup

_SYMBOLS = "C", "T", "T_1", "V", "lower", "lambda_n", "d_c"
"""The symbols that the legend explains if the smoother's formula contains them."""
_MIN_COUNT_COLUMNS = 6


def build_equation(model: BackoffModel, token: str, terms: Sequence[Term]) -> Markup:
    """Return the HTML equation "P(token | context) = formula with numbers = result"."""
    top_term, symbol = terms[0], "P" if model.is_normalized else "S"

    def format_probability(term: Term) -> Markup:
        condition = (
            Markup(" | {}").format(markup.create_chip_row(term.context)) if term.context else ""
        )
        return Markup("<i>{}</i>( {}{} )").format(
            symbol, markup.create_chip(token, "marked"), condition
        )

    # The term of an unseen context may equal that of a shorter one, which has the arithmetic.
    seen_term = next((term for term in terms if term.is_context_seen), top_term)
    is_delegated = seen_term is not top_term and math.isclose(
        seen_term.probability, top_term.probability
    )
    steps = (
        [format_probability(seen_term), *_list_arithmetic_steps(seen_term)]
        if is_delegated
        else _list_arithmetic_steps(top_term)
    )
    return Markup(
        '<div class="pg-equation"><span>{}</span>{}<span>= <b>{}</b></span></div>'
    ).format(
        format_probability(top_term),
        markup.join_html(map(Markup("<span>= {}</span>").format, steps)),
        formats.format_number(top_term.probability, 4),
    )


def build_derivation(model: BackoffModel, terms: Sequence[Term]) -> Markup:
    """Return an HTML table of each order's arithmetic and contribution, with a legend."""
    *contributions, uniform_contribution = compute_contributions(terms)
    total = terms[0].probability
    rows = [
        [
            _build_order_cell(term),
            _build_derivation_cell(model, term),
            *_format_term_contribution(term, contribution, total),
        ]
        for term, contribution in zip(terms, contributions, strict=True)
    ]
    if uniform_contribution:
        vocabulary_size = len(model.vocabulary)
        uniform = t(
            "arithmetic.even",
            size=vocabulary_size,
            weight=formats.format_number(uniform_contribution * vocabulary_size),
        )
        rows.append(
            [t("arithmetic.uniform"), uniform, *_format_contribution(uniform_contribution, total)]
        )
    header = [t(f"arithmetic.{name}") for name in ("order", "working", "adds", "share")]
    section = _build_titled_section(
        t("arithmetic.title"),
        markup.create_table(header, rows, numeric_columns=(2, 3)),
        _format_legend(model, terms),
    )
    if isinstance(model, NgramModel) and isinstance(model.smoother, Katz):
        return _build_good_turing_tables(model, model.smoother, terms) + section
    return section


def render_formula(model: BackoffModel) -> None:
    """Render the formula of the smoother, if `model` has one."""
    if isinstance(model, NgramModel):
        st.latex(model.smoother.formula)


def render_smoother_notices(model: BackoffModel) -> None:
    """Render notices for unnormalized scores and for fallback discounts, where they apply."""
    with st.container():
        if not model.is_normalized:
            markup.render_notice(t("arithmetic.not_probabilities"), "warning")
        if isinstance(model, NgramModel) and (orders := fallback_orders(model)):
            discounts = ", ".join(
                f"{discount:g}" for discount in ModifiedKneserNey.FALLBACK_DISCOUNTS
            )
            order_list = ", ".join(map(str, orders))
            markup.render_notice(t("arithmetic.fallback", orders=order_list, discounts=discounts))


def _format_legend(model: BackoffModel, terms: Sequence[Term]) -> str:
    if not isinstance(model, NgramModel):
        return t("arithmetic.imported")
    sentences = [t("arithmetic.parts")] if len(terms) > 1 else []
    if any(term.is_continuation for term in terms):
        sentences.append(t("arithmetic.continuation"))
    symbols = [symbol for symbol in _SYMBOLS if symbol in model.smoother.formula]
    return " ".join([*sentences, *(t(f"arithmetic.symbols.{symbol}") for symbol in symbols)])


def _build_good_turing_tables(model: NgramModel, katz: Katz, terms: Sequence[Term]) -> Markup:
    """Tabulate n(r), Good-Turing's r* and Katz's d(r) for each order with a seen context."""
    max_count = min(max(katz.threshold + 1, _MIN_COUNT_COLUMNS), 12)
    tables, sentences = [], [t("arithmetic.good_turing.about")]
    for order in (term.order for term in terms if term.is_context_seen):
        counts, frequencies, adjusted_counts, discounts = zip(
            *good_turing(model, order, max_count), strict=True
        )
        rows: list[list[object]] = [
            [t("arithmetic.good_turing.n"), *map(formats.format_count, frequencies)],
            [t("arithmetic.good_turing.adjusted"), *map(formats.format_number, adjusted_counts)],
            [
                t("arithmetic.good_turing.discount"),
                *(formats.format_number(d) if d else 1 for d in discounts),
            ],
        ]
        header = [t("arithmetic.good_turing.r", n=order), *counts]
        tables.append(markup.create_table(header, rows, numeric_columns=range(1, len(header))))
        if not any(discounts):
            sentences.append(t("arithmetic.good_turing.none", n=order))
    return _build_titled_section(
        t("arithmetic.good_turing.title"), markup.join_html(tables), " ".join(sentences)
    )


def _build_titled_section(title: str, content: Markup, caption: str) -> Markup:
    template = Markup('<h2 class="pg-heading">{}</h2>{}<p class="pg-caption pg-below">{}</p>')
    return template.format(title, content, caption)


def _build_order_cell(term: Term) -> Markup:
    name = t("arithmetic.gram", n=term.order) + (" *" if term.is_continuation else "")
    return Markup('<span class="pg-whole">{}</span> {}').format(
        name, markup.create_chip_row(term.context)
    )


def _build_derivation_cell(model: BackoffModel, term: Term) -> Markup:
    if isinstance(model, NgramModel):
        reason = "" if term.is_context_seen else t("arithmetic.unseen_context")
    else:
        reason = t("arithmetic.not_listed" if term.weight else "arithmetic.listed")
    result = Markup('<span class="pg-whole">{}{}</span>').format(
        "= " if _list_arithmetic_steps(term) else "", formats.format_number(term.probability, 4)
    )
    return markup.join_html(
        [
            Markup('<span class="pg-muted">{}</span>').format(reason),
            *_list_arithmetic_steps(term),
            result,
        ],
        " ",
    )


def _list_arithmetic_steps(term: Term) -> list[str]:
    """Return the term's arithmetic as one step, or no step if it is a single number."""
    return [formats.format_exponents(term.arithmetic)] if " " in term.arithmetic else []


def _format_term_contribution(term: Term, contribution: float, total: float) -> tuple[str, str]:
    """Format `contribution`, or a note for a pure back-off term, where 0 would look wrong."""
    if term.probability and not term.direct_probability:
        return t("arithmetic.handed_on"), ""
    return _format_contribution(contribution, total)


def _format_contribution(contribution: float, total: float) -> tuple[str, str]:
    return formats.format_number(contribution), formats.format_percent(
        contribution / total if total else None
    )
