"""Smoothers that mix the relative frequencies of all orders."""

import reprlib
from dataclasses import dataclass

from playground.errors import PlaygroundError
from playground.knobs import knob
from playground.ngram.level import CountRows
from playground.ngram.smoothers.base import (
    TEXTBOOK_SOURCE,
    Allocation,
    Operands,
    Smoother,
    format_template,
)


@dataclass(frozen=True)
class Interpolation(Smoother):
    """Linear interpolation: the weighted mean of the relative frequencies of all orders.

    Orders whose context is unseen are omitted. There is no uniform term, so a token that is not in
    the corpus has probability 0.

    Args:
        weights: One weight per order from the unigram up, each at least 0. Only their ratios
            matter, and higher orders repeat the last one. Defaults to (0.1, 0.3, 0.6).

    Raises:
        PlaygroundError: If `weights` is not a sequence of finite numbers of at least 0, or if
            none is positive.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.Interpolation((1, 3)))
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '0.75 × 2 / 3 + 0.25 × 2 / 7'
    """

    weights: tuple[float, ...] = knob((0.1, 0.3, 0.6))

    formula = r"P(w \mid h) = \sum_{n} \lambda_n \frac{c_n}{C_n}"
    arithmetic = "{weight} × {c} / {C}"
    source = TEXTBOOK_SOURCE
    is_max_order_dependent = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not any(self.weights):
            raise PlaygroundError("ngram.no_weight", value=reprlib.repr(self.weights))

    def get_order_weights(self, order: int) -> tuple[float, ...]:
        """Return one unnormalised weight for each order from 1 to `order`."""
        return (self.weights + self.weights[-1:] * order)[:order]

    def allocate(self, rows: CountRows) -> Allocation:
        """Mix this order's relative frequency with the weighted mean of the lower orders."""
        weights = self.get_order_weights(rows.highest_order)
        max_weight = max(weights)
        # If all weights up to this order are 0, only the longest seen context is used.
        scaled = [weight / max_weight for weight in weights] if max_weight else [*weights[:-1], 1]
        lower_weight, level_weight = (
            sum(scaled[: rows.level.order - 1]),
            sum(scaled[rows.level.order - 1 :]),
        )
        return Allocation(
            level_weight * rows.counts,
            lower_weight * rows.totals,
            (level_weight + lower_weight) * rows.totals,
        )

    def format_arithmetic(self, operands: Operands) -> str:
        """Return the sum of the orders' weighted relative frequencies, from the highest down."""
        terms, remaining_weight = [], 1.0
        current: Operands | None = operands
        while current and remaining_weight:
            weight = remaining_weight * (1 - current.weight)
            template = "{c} / {C}" if weight == 1 and current is operands else self.arithmetic
            terms.append(format_template(template, weight=weight, c=current.count, C=current.total))
            remaining_weight *= current.weight
            current = current.lower_operands
        return " + ".join(terms)


@dataclass(frozen=True)
class JelinekMercer(Smoother):
    """Jelinek-Mercer smoothing: mix each order with the next lower one in a fixed proportion.

    Args:
        weight: The weight of the higher order, from 0 to 1. Defaults to 0.7.

    Raises:
        PlaygroundError: If `weight` is not a number from 0 to 1.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.JelinekMercer(0.5))
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '0.5 × 2 / 3 + (1 − 0.5) × 0.267857'
    """

    weight: float = knob(0.7, valid=(0, 1))

    formula = r"P(w \mid h) = \lambda \frac{c}{C} + (1 - \lambda)\, P_\text{lower}"
    arithmetic = "{weight} × {c} / {C} + (1 − {weight}) × {lower}"
    source = ("Chen and Goodman, 1996", "https://aclanthology.org/P96-1041/")

    def allocate(self, rows: CountRows) -> Allocation:
        """Keep the fraction `weight` of every count and reserve the rest."""
        return Allocation(self.weight * rows.counts, (1 - self.weight) * rows.totals, rows.totals)


@dataclass(frozen=True)
class WittenBell(Smoother):
    """Witten-Bell smoothing: weight the lower order by a context's number of distinct followers.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.WittenBell())
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '(2 + 2 × 0.272727) / (3 + 2)'
    """

    formula = r"P(w \mid h) = \frac{c + T \cdot P_\text{lower}}{C + T}"
    arithmetic = "({c} + {T} × {lower}) / ({C} + {T})"
    source = ("Witten and Bell, 1991", "https://doi.org/10.1109/18.87000")

    def allocate(self, rows: CountRows) -> Allocation:
        """Keep every count and reserve T, the number of distinct followers."""
        return Allocation(rows.counts, rows.distinct_counts, rows.totals + rows.distinct_counts)
