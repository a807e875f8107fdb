"""Absolute discounting, and the two Kneser-Ney smoothers that build on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from playground.knobs import knob
from playground.ngram.level import CountRows, Level
from playground.ngram.smoothers.base import Allocation, Smoother


@dataclass(frozen=True)
class AbsoluteDiscounting(Smoother):
    """Absolute discounting: subtract a constant from every count, and interpolate.

    Args:
        discount: The amount to subtract, from 0 to 1. Defaults to 0.75.

    Raises:
        PlaygroundError: If `discount` is not a number from 0 to 1.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.AbsoluteDiscounting())
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '(max(2 − 0.75, 0) + 0.75 × 2 × 0.285714) / 3'
    """

    discount: float = knob(0.75, valid=(0, 1))

    formula = r"P(w \mid h) = \frac{\max(c - D, 0) + D \cdot T \cdot P_\text{lower}}{C}"
    arithmetic = "(max({c} − {discount}, 0) + {discount} × {T} × {lower}) / {C}"
    source = ("Ney et al., 1994", "https://doi.org/10.1006/csla.1994.1001")

    def allocate(self, rows: CountRows) -> Allocation:
        """Subtract `discount` from every nonzero count and reserve the sum."""
        kept = np.maximum(rows.counts - self.discount, 0)
        return Allocation(kept, self.discount * rows.distinct_counts, rows.totals)


@dataclass(frozen=True)
class KneserNey(AbsoluteDiscounting):
    """Kneser-Ney smoothing: absolute discounting with continuation counts in the lower orders.

    A continuation count is the number of distinct tokens that precede an n-gram.

    Args:
        discount: The amount to subtract from every count, from 0 to 1. Defaults to 0.75.

    Raises:
        PlaygroundError: If `discount` is not a number from 0 to 1.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.KneserNey(0.5))
        >>> [(term.count, term.is_continuation) for term in pg.explain(model, ["a"], "b")]
        [(2, False), (1, True)]
    """

    source = ("Kneser and Ney, 1995", "https://doi.org/10.1109/ICASSP.1995.479394")
    has_continuation_counts = True


@dataclass(frozen=True)
class ModifiedKneserNey(Smoother):
    """Kneser-Ney with three discounts per order, estimated from the counts as in KenLM.

    The discounts apply to counts of 1, 2 and 3 or more. An order whose counts give no valid
    estimate uses 0.5, 1 and 1.5; `playground.ngram.fallback_orders` lists such orders.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.ModifiedKneserNey())
        >>> pg.explain(model, ["a"], "b")[0].arithmetic
        '(2 − 1 + 1.5 × 0.225) / 3'
    """

    formula = r"P(w \mid h) = \frac{c - D_c + (D_1 T_1 + D_2 T_2 + D_3 T_{3+})\, P_\text{lower}}{C}"
    arithmetic = "({c} − {taken} + {reserved} × {lower}) / {C}"
    source = ("Heafield et al., 2013", "https://aclanthology.org/P13-2121/")
    has_continuation_counts = True

    FALLBACK_DISCOUNTS: ClassVar[tuple[float, ...]] = (0.5, 1.0, 1.5)

    @staticmethod
    def estimate_discounts(level: Level) -> tuple[float, ...] | None:
        """Return the discounts for counts of 1, 2 and 3 or more, or None if none are valid."""
        n = {count: level.get_count_of_count(count) for count in (1, 2, 3, 4)}
        if not (n[1] and n[2] and n[3]):
            return None
        y = n[1] / (n[1] + 2 * n[2])
        if any(j * n[j] * (n[1] + 2 * n[2]) <= (j + 1) * n[1] * n[j + 1] for j in (2, 3)):
            return None  # A discount is not positive. The integer test avoids rounding errors.
        return tuple(j - (j + 1) * y * n[j + 1] / n[j] for j in (1, 2, 3))

    def allocate(self, rows: CountRows) -> Allocation:
        """Subtract the discount for each count and reserve the sum."""
        discounts = np.array([0, *(self.estimate_discounts(rows.level) or self.FALLBACK_DISCOUNTS)])
        subtracted = discounts.take(rows.counts, mode="clip")
        return Allocation(rows.counts - subtracted, rows.sum_by_context(subtracted), rows.totals)
