"""Back-off with no discounting, whose scores are not probabilities."""

from dataclasses import dataclass

from playground.knobs import knob
from playground.ngram.level import CountRows
from playground.ngram.smoothers.base import Allocation, Operands, Smoother, format_template


@dataclass(frozen=True)
class StupidBackoff(Smoother):
    """Stupid backoff: the relative frequency if seen, else `alpha` times the lower-order score.

    The scores do not sum to 1. `distribution` and the decoders normalise them, and `evaluate` and
    `write_arpa` raise an error.

    Args:
        alpha: The back-off factor, from 0 to 1. Defaults to 0.4.

    Raises:
        PlaygroundError: If `alpha` is not a number from 0 to 1.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.StupidBackoff())
        >>> pg.explain(model, ["b"], "c")[0].arithmetic
        '0.4 × 0.2'
    """

    alpha: float = knob(0.4, valid=(0, 1))

    formula = r"S(w \mid h) = \frac{c}{C} \text{ if } c > 0 \text{, else } \alpha\, S_\text{lower}"
    arithmetic = "{c} / {C}"
    source = ("Brants et al., 2007", "https://aclanthology.org/D07-1090/")
    backs_off = True
    is_normalized = False

    @property
    def unseen_context_weight(self) -> float:
        """The factor `alpha`, which also applies after an unseen context."""
        return self.alpha

    def allocate(self, rows: CountRows) -> Allocation:
        """Keep every count and back off with `alpha`, except from the unigram."""
        alpha = self.alpha if rows.level.order > 1 else 0
        return Allocation(rows.counts, alpha * rows.totals, rows.totals)

    def format_arithmetic(self, operands: Operands) -> str:
        """Return the formula with `operands` substituted. The unigram is always c / C."""
        if operands.lower_operands:
            return super().format_arithmetic(operands)
        return format_template(self.arithmetic, c=operands.count, C=operands.total)
