"""Relative frequency, with or without a constant added to every count."""

from dataclasses import dataclass

import numpy as np

from playground.knobs import knob
from playground.ngram.level import CountRows
from playground.ngram.smoothers.base import TEXTBOOK_SOURCE, Allocation, Smoother, format_template


@dataclass(frozen=True)
class Mle(Smoother):
    """The maximum likelihood estimate: the relative frequency c / C, with no smoothing.

    An unseen context backs off to the next lower order.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.Mle())
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '2 / 3'
    """

    formula = r"P(w \mid h) = \frac{c}{C}"
    arithmetic = "{c} / {C}"
    source = TEXTBOOK_SOURCE

    def allocate(self, rows: CountRows) -> Allocation:
        """Keep every count and reserve nothing."""
        return Allocation(rows.counts, np.zeros_like(rows.totals), rows.totals)


@dataclass(frozen=True)
class AddK(Smoother):
    """Additive smoothing: add `k` to the count of every token after the full context.

    It uses no lower orders, so an unseen context gives the uniform distribution.

    Args:
        k: The pseudo-count, at least 0. 1 is add-one (Laplace) smoothing. Defaults to 0.01.

    Raises:
        PlaygroundError: If `k` is negative or not a finite number.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.AddK(1))
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '(2 + 1) / (3 + 1 × 4)'
    """

    k: float = knob(0.01, slider=(1e-5, 10), step=None)

    formula = r"P(w \mid h) = \frac{c + k}{C + kV}"
    arithmetic = "({c} + {k}) / ({C} + {k} × {V})"
    source = TEXTBOOK_SOURCE
    has_lower_orders = False
    is_max_order_dependent = True

    def allocate(self, rows: CountRows) -> Allocation:
        """Keep every count and reserve k · V for the uniform distribution."""
        reserved = np.full(rows.context_count, min(self.k * rows.level.vocabulary_size, 1e300))
        return Allocation(rows.counts, reserved, rows.totals + reserved)

    def format_unseen_context_arithmetic(
        self, lower_probability: float, vocabulary_size: int
    ) -> str:
        """Return the formula with c = C = 0, or 1 / V if `k` is 0."""
        template = self.arithmetic if self.k else "1 / {V}"
        return format_template(template, c=0, C=0, k=self.k, V=vocabulary_size)
