"""The arithmetic behind one probability, with its actual operands.

Contexts are taken literally here: `<s>` is not prepended unless the caller passes it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.ngram.backoff import BackoffModel
from playground.ngram.model import NgramModel
from playground.ngram.ngrams import Ngrams
from playground.ngram.smoothers.base import Operands, format_template
from playground.ngram.table import build_count_rows, select_level
from playground.ngram.trie import UNSEEN
from playground.text import START
from playground.text.reading import validate_tokens


@dataclass(frozen=True)
class Term:
    """One order's term in a probability: `direct_probability + weight * lower_probability`.

    Attributes:
        context: The context at this order.
        direct_probability: The probability that this order assigns without the lower orders.
        weight: The factor on `lower_probability`.
        lower_probability: The probability at the next lower order.
        arithmetic: The smoother's formula with the operands substituted.
        is_context_seen: Whether the model has `context`.
        count: c, the count of the token after `context`. The three counts are 0 in an ARPA model.
        total: C, the count of all tokens after `context`.
        distinct_count: T, the number of distinct tokens after `context`.
        is_continuation: Whether the counts are of distinct predecessors instead of occurrences.
    """

    context: tuple[str, ...]
    direct_probability: float
    weight: float
    lower_probability: float
    arithmetic: str
    is_context_seen: bool
    count: int = 0
    total: int = 0
    distinct_count: int = 0
    is_continuation: bool = False

    @property
    def order(self) -> int:
        """The n-gram order of this term."""
        return len(self.context) + 1

    @property
    def probability(self) -> float:
        """The probability at this order, including the lower orders."""
        return self.direct_probability + self.weight * self.lower_probability


def explain(model: BackoffModel, context: Sequence[str], token: str) -> list[Term]:
    """Break P(token | context) down into one term per order.

    Args:
        model: An `NgramModel`, or a model from `read_arpa`.
        context: The preceding tokens, of which the last `model.order - 1` are used. Start it with
            `"<s>"` for the start of a sentence.
        token: The token to explain. An unknown token counts as `<unk>` if the model has that.

    Returns:
        The `Term`s from the highest order down, ending at the first whose weight is 0. The first
        term's `probability` is P(token | context).

    Raises:
        PlaygroundError: If an argument has the wrong type, or `token` is outside a closed
            vocabulary.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.AddK(1))
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '(1 + 1) / (2 + 1 × 4)'
    """
    validate_type(BackoffModel, "model", model, "NgramModel(corpus)")
    context = tuple(deque(validate_tokens(context), maxlen=model.order - 1))
    token_id = int(model.lexicon.replace_unknown_ids(model.ids_of(validate_tokens([token])))[0])
    if token_id < 0:
        raise PlaygroundError("arguments.unknown_token", token=token)
    if isinstance(model, NgramModel):
        terms = [*_iterate_smoothed_terms(model, context, token_id)][::-1]
    else:
        terms = [*_iterate_listed_terms(model, context, token_id)][::-1]
    return terms[: next((count for count, term in enumerate(terms, 1) if not term.weight), None)]


def compute_contributions(terms: Sequence[Term]) -> list[float]:
    """Return each term's contribution to the probability, then that of the uniform base."""
    weights = np.cumprod([1, *(term.weight for term in terms)])
    probabilities = [*(term.direct_probability for term in terms), terms[-1].lower_probability]
    return (weights * probabilities).tolist()


def _iterate_suffix_nodes(
    model: BackoffModel, context: tuple[str, ...], token_id: int
) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Yield each suffix of `context`, shortest first, with its node and its n-gram's node."""
    for start in range(len(context), -1, -1):
        node = Ngrams.from_model(model).find_node(context[start:])
        yield (
            context[start:],
            node,
            int(model.trie.find_children(np.array([node]), np.array([token_id]))[0]),
        )


def _iterate_smoothed_terms(
    model: NgramModel, full_context: tuple[str, ...], token_id: int
) -> Iterator[Term]:
    """Yield the terms of a model with counts, from the unigram up."""
    smoother, vocabulary_size, operands = model.smoother, len(model.vocabulary), None
    lower_probability = 1 / vocabulary_size
    for context, node, ngram_node in _iterate_suffix_nodes(model, full_context, token_id):
        if context != full_context and not smoother.has_lower_orders:
            continue
        if operands := _compute_operands(
            model, context, node, ngram_node, context == full_context, lower_probability, operands
        ):
            is_raw_level = operands.row.level is model.counts.get_level(len(context) + 1)
            term = Term(
                context,
                direct_probability=operands.kept / operands.denominator,
                weight=0 if smoother.backs_off and operands.count else operands.weight,
                lower_probability=lower_probability,
                arithmetic=smoother.format_arithmetic(operands),
                is_context_seen=True,
                count=operands.count,
                total=operands.total,
                distinct_count=int(operands.row.distinct_counts[0]),
                is_continuation=not is_raw_level and context[:1] != (START,),
            )
        else:
            arithmetic = smoother.format_unseen_context_arithmetic(
                lower_probability, vocabulary_size
            )
            term = Term(
                context, 0, smoother.unseen_context_weight, lower_probability, arithmetic, False
            )
        if not smoother.has_lower_orders:  # Its formula is a single fraction, not a sum of terms.
            term = replace(term, direct_probability=term.probability, weight=0)
        yield term
        lower_probability = term.probability


def _compute_operands(
    model: NgramModel,
    context: tuple[str, ...],
    node: int,
    ngram_node: int,
    is_full: bool,
    lower_probability: float,
    lower_operands: Operands | None,
) -> Operands | None:
    """Return the operands for `ngram_node` after `context`, or None if `context` is unseen."""
    if node == UNSEEN:
        return None
    level = select_level(model.counts, model.smoother, len(context) + 1, model.order)
    row = build_count_rows(model.table, level, slice(node, node + 1), is_full)
    if not row.totals[0]:
        return None
    kept, reserved, denominator = model.smoother.allocate(row)
    index = ngram_node - model.counts.get_follower_bounds(slice(node, node + 1))[0]
    count, discounted_count = (
        (0, 0.0) if ngram_node == UNSEEN else (int(row.counts[index]), float(kept[index]))
    )
    return Operands(
        row,
        count,
        discounted_count,
        float(reserved[0]),
        float(denominator[0]),
        lower_probability,
        lower_operands,
    )


def _iterate_listed_terms(
    model: BackoffModel, full_context: tuple[str, ...], token_id: int
) -> Iterator[Term]:
    """Yield the terms of a model that has a table but no counts, from the unigram up."""
    lower_probability = 0.0
    for context, node, ngram_node in _iterate_suffix_nodes(model, full_context, token_id):
        if ngram_node != UNSEEN and model.is_listed(np.array([ngram_node]))[0]:
            p = float(model.table.probabilities[ngram_node])
            term = Term(context, p, 0, lower_probability, format_template("{p}", p=p), True)
        else:
            weight = 1.0 if node == UNSEEN else float(model.table.weights[node])
            template = "{lower}" if weight == 1 else "{weight} × {lower}"
            arithmetic = format_template(template, weight=weight, lower=lower_probability)
            term = Term(context, 0, weight, lower_probability, arithmetic, node != UNSEEN)
        yield term
        lower_probability = term.probability
