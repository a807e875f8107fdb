"""The smoother interface. The input is rows of counts, and the output is each row's allocation.

`lower` is the same model on the context without its first token, or 1/V below the unigram:

    interpolation   P(token | context) = (kept + reserved · lower) / denominator
    back-off        P(token | context) = kept / denominator              if the n-gram was seen
                                       = reserved · lower / denominator  otherwise

An unseen context uses `lower` alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from playground.knobs import Method
from playground.ngram.level import CountRows

TEXTBOOK_SOURCE = (
    "Jurafsky and Martin, SLP3, chapter 3",
    "https://web.stanford.edu/~jurafsky/slp3/3.pdf",
)


class Allocation(NamedTuple):
    """The result of `Smoother.allocate`: P = (kept + reserved · lower) / denominator.

    Attributes:
        kept: The discounted count of each n-gram.
        reserved: The factor on the lower-order probability, for each context.
        denominator: The normaliser of each context.
    """

    kept: NDArray[Any]
    reserved: NDArray[Any]
    denominator: NDArray[Any]


@dataclass(frozen=True)
class Operands:
    """The operands of the probability of one token after one seen context."""

    row: CountRows
    count: int
    kept: float
    reserved: float
    denominator: float
    lower_probability: float
    lower_operands: "Operands | None"
    """The operands for the next shorter context, or None if it has none."""

    @property
    def total(self) -> int:
        """The total count C of the tokens after the context."""
        return int(self.row.totals[0])

    @property
    def weight(self) -> float:
        """The back-off weight of the context."""
        return self.reserved / self.denominator


@dataclass(frozen=True)
class Smoother(Method, ABC):
    """The base class of smoothers, which turn n-gram counts into probabilities.

    A subclass is a frozen dataclass that declares its parameters with `knob`, implements
    `allocate`, and sets `formula`, `arithmetic` and `source`. Below, `lower` is the probability at
    the next lower order. See "Adding a method" in docs/architecture.md.

    Attributes:
        arithmetic: The formula as a template. Its placeholders are c, C, T, V, lower, reserved,
            taken (c − kept) and the knobs.
        backs_off: Whether only unseen n-grams use `lower`. If False, all do (interpolation).
        is_normalized: Whether each row sums to 1.
        has_continuation_counts: Whether the lower orders count an n-gram's distinct predecessors.
        has_lower_orders: Whether lower orders are used. If False, `lower` is always 1/V.
        is_max_order_dependent: Whether a short context is smoothed differently at a sentence
            start, where it is the full context.

    Examples:
        >>> import playground as pg
        >>> smoother = pg.Smoother.get_subclasses()["KneserNey"](0.5)
        >>> smoother, smoother.has_continuation_counts
        (KneserNey(discount=0.5), True)
    """

    arithmetic: ClassVar[str]
    backs_off: ClassVar[bool] = False
    is_normalized: ClassVar[bool] = True
    has_continuation_counts: ClassVar[bool] = False
    has_lower_orders: ClassVar[bool] = True
    is_max_order_dependent: ClassVar[bool] = False

    @abstractmethod
    def allocate(self, rows: CountRows) -> Allocation:
        """Divide each context's mass between its seen n-grams and the lower order.

        Args:
            rows: The counts after consecutive contexts of one order.

        Returns:
            The `Allocation`. Values for a context whose total is 0 are unused, but must be finite.
        """

    @property
    def unseen_context_weight(self) -> float:
        """The factor on `lower` after an unseen context."""
        return 1.0

    def format_arithmetic(self, operands: Operands) -> str:
        """Return the formula with `operands` substituted."""
        if self.backs_off and not operands.count:
            return format_template(
                "{weight} × {lower}", weight=operands.weight, lower=operands.lower_probability
            )
        return format_template(
            self.arithmetic,
            c=operands.count,
            C=operands.total,
            T=int(operands.row.distinct_counts[0]),
            V=operands.row.level.vocabulary_size,
            lower=operands.lower_probability,
            reserved=operands.reserved,
            taken=operands.count - operands.kept,
            **self.get_knob_values(),
        )

    def format_unseen_context_arithmetic(
        self, lower_probability: float, vocabulary_size: int
    ) -> str:
        """Return the formula for an unseen context, with its operands substituted."""
        weight = self.unseen_context_weight
        return format_template(
            "{lower}" if weight == 1 else "{w} × {lower}", w=weight, lower=lower_probability
        )


def format_template(template: str, **numbers: float) -> str:
    """Fill `template` with `numbers`: integers in full, floats to six significant digits."""
    formatted = {
        name: f"{x:,}" if isinstance(x, int) else f"{x:,.6g}" for name, x in numbers.items()
    }
    return template.format(**formatted)
