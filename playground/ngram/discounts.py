"""The discounts that smoothers estimate from counts of counts."""

from typing import NamedTuple

from playground.knobs import validate_int, validate_type
from playground.ngram.model import NgramModel
from playground.ngram.smoothers import Katz, ModifiedKneserNey
from playground.ngram.table import select_level


class GoodTuringEstimate(NamedTuple):
    """The Good-Turing statistics of the n-grams of one order that have the same count.

    Attributes:
        r: The count.
        n: The number of n-grams with that count, n(r).
        adjusted: The Good-Turing count r* = (r + 1) · n(r + 1) / n(r), or None if n(r) is 0.
        discount: Katz's d(r), or None above the effective threshold, where it does not discount.
    """

    r: int
    n: int
    adjusted: float | None
    discount: float | None


def good_turing(model: NgramModel, order: int, up_to: int = 10) -> list[GoodTuringEstimate]:
    """Return the Good-Turing counts and Katz discounts of one order.

    Args:
        model: The model. Its own discounts are used if its smoother is `Katz`, else `Katz()`'s.
        order: The n-gram order, from 1 to `model.order`.
        up_to: The largest count r to report, at least 1. Defaults to 10.

    Returns:
        One `GoodTuringEstimate` for each count from 1 to `up_to`.

    Raises:
        PlaygroundError: If `model` is not an `NgramModel`, or `order` or `up_to` is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b c d d"), 1)
        >>> pg.ngram.good_turing(model, 1, up_to=1)
        [GoodTuringEstimate(r=1, n=4, adjusted=0.5, discount=None)]
    """
    validate_type(NgramModel, "model", model, "NgramModel(corpus)")
    level = model.counts.get_level(validate_int("order", order, 1, model.order))
    katz = model.smoother if isinstance(model.smoother, Katz) else Katz()
    discounts, n = dict(enumerate(katz.compute_discounts(level), 1)), level.get_count_of_count
    return [
        GoodTuringEstimate(r, n(r), (r + 1) * n(r + 1) / n(r) if n(r) else None, discounts.get(r))
        for r in range(1, validate_int("up_to", up_to, 1) + 1)
    ]


def fallback_orders(model: NgramModel) -> list[int]:
    """Return the orders at which modified Kneser-Ney uses its fixed fallback discounts.

    Args:
        model: The model to inspect.

    Returns:
        The orders whose counts give no valid discounts, ascending. Empty for other smoothers.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b"), 2, pg.ModifiedKneserNey())
        >>> pg.ngram.fallback_orders(model)
        [1, 2]
    """
    smoother = model.smoother
    if not isinstance(smoother, ModifiedKneserNey):
        return []
    orders = range(1, model.order + 1)
    levels = {order: select_level(model.counts, smoother, order, model.order) for order in orders}
    return [order for order in orders if smoother.estimate_discounts(levels[order]) is None]
