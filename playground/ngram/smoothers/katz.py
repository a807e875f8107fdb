"""Katz back-off with Good-Turing discounts."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile

import numpy as np

from playground.arrays import Floats
from playground.knobs import knob
from playground.ngram.level import CountRows, Level
from playground.ngram.smoothers.base import Allocation, Operands, Smoother, format_template


@dataclass(frozen=True)
class Katz(Smoother):
    """Katz back-off: discount low counts by Good-Turing, and give that mass to unseen tokens.

    The unseen tokens share it in proportion to their lower-order probabilities. A context whose
    discounts free no mass is divided by C + 1 instead of C.

    Args:
        threshold: The largest count to discount, an integer of at least 1. It is lowered until the
            discounts are valid, and below 2 nothing is discounted. Defaults to 5.

    Raises:
        PlaygroundError: If `threshold` is not an integer of at least 1.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.Katz())
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '2 / (3 + 1)'
    """

    threshold: int = knob(5, valid=(1, np.inf), slider=(1, 10), step=1)

    formula = (
        r"P(w \mid h) = d_c \frac{c}{C} \text{ if } c > 0 \text{, else } "
        r"\text{freed} \cdot \frac{P_\text{lower}}{\sum_\text{unseen} P_\text{lower}}"
    )
    arithmetic = "{d} × {c} / {C}"
    source = ("Katz, 1987", "https://doi.org/10.1109/TASSP.1987.1165125")
    backs_off = True

    def compute_discounts(self, level: Level) -> tuple[float, ...]:
        """Return d(1) to d(k) for the largest k ≤ `threshold` with all in (0, 1], or else ().

        It uses exact fractions, because a discount of exactly 0 or 1 is on the validity boundary.
        """
        counts_of_counts = takewhile(
            bool, map(level.get_count_of_count, range(1, self.threshold + 1))
        )
        n = [0, *counts_of_counts]
        n.append(level.get_count_of_count(len(n)))
        for k in range(len(n) - 2, 1, -1):
            if (a := Fraction((k + 1) * n[k + 1], n[1])) < 1:
                ratios = (Fraction((r + 1) * n[r + 1], r * n[r]) for r in range(1, k + 1))
                discounts = [*takewhile(lambda d: 0 < d <= 1, ((x - a) / (1 - a) for x in ratios))]
                if len(discounts) == k:
                    return tuple(map(float, discounts))
        return ()

    def allocate(self, rows: CountRows) -> Allocation:
        """Discount the counts, and reserve the freed mass for the unseen tokens."""
        has_unseen = rows.distinct_counts < rows.level.vocabulary_size
        discounts = np.array([1, *self.compute_discounts(rows.level), 1]).take(
            rows.counts, mode="clip"
        )
        kept = rows.counts * np.where(has_unseen.take(rows.contexts), discounts, 1)
        freed_mass = rows.sum_by_context(rows.counts - kept)
        needs_pseudo_count = has_unseen & (freed_mass == 0)
        reserved = np.zeros(rows.context_count)
        np.divide(
            freed_mass + needs_pseudo_count,
            _compute_unseen_lower_mass(rows),
            out=reserved,
            where=has_unseen,
        )
        return Allocation(kept, reserved, rows.totals + needs_pseudo_count)

    def format_arithmetic(self, operands: Operands) -> str:
        """Return the discounted relative frequency or, for an unseen n-gram, the back-off term."""
        count, total = operands.count, operands.total
        if not count:
            unseen_mass = float(_compute_unseen_lower_mass(operands.row)[0])
            return format_template(
                "{freed} × {lower} / {unseen}",
                freed=operands.weight * unseen_mass,
                lower=operands.lower_probability,
                unseen=unseen_mass,
            )
        undiscounted = "{c} / {C}" if operands.denominator == total else "{c} / ({C} + 1)"
        template = undiscounted if operands.kept == count else self.arithmetic
        return format_template(template, d=operands.kept / count, c=count, C=total)


def _compute_unseen_lower_mass(rows: CountRows) -> Floats:
    """Return the lower-order probability mass of the tokens that never followed each context."""
    return 1 - rows.sum_by_context(rows.lower_probabilities * (rows.counts > 0))
