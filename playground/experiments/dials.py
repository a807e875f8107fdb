"""References to one knob of a strategy, and the values that a sweep assigns to it."""

from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Literal, Self, cast, get_args

import numpy as np

from playground.arrays import Floats
from playground.decoding import Beam, Stage, Strategy
from playground.decoding.stages.base import FeedbackStage
from playground.errors import PlaygroundError
from playground.knobs import Knob, Method, validate_int, validate_type

Decoder = Strategy | Beam
Spacing = Literal["even", "low", "high"]
"""Whether a sweep's values are evenly spaced, or denser towards the low or the high end."""

_EDGE_FRACTION = 0.15


@dataclass(frozen=True)
class Dial:
    """A reference to one scalar parameter (knob) of a stage or of `Beam`.

    The stage is identified by its class name, so a dial stays valid when stages are reordered.

    Args:
        kind: The class name of a stage, or "Beam". Defaults to "Temperature".
        knob: The name of a scalar parameter of that class. Defaults to "t".
        occurrence: The index of the stage among those of the same class, at least 0. Defaults
            to 0.

    Raises:
        PlaygroundError: If there is no such class or parameter, or `occurrence` is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Dial("TopP", "p").apply_value(pg.Strategy(pg.TopP(0.9)), 0.5)
        >>> strategy == pg.Strategy(pg.TopP(0.5))
        True
    """

    kind: str = "Temperature"
    knob: str = "t"
    occurrence: int = 0

    def __post_init__(self) -> None:
        method_classes = _get_method_classes()
        if self.kind not in method_classes or self.knob not in _list_scalar_knobs(
            method_classes[self.kind]
        ):
            raise PlaygroundError("sweeps.no_such_knob", kind=self.kind, knob=self.knob)
        validate_int("occurrence", self.occurrence)

    @property
    def method_class(self) -> type[Method]:
        """The class that `kind` names."""
        return _get_method_class(self.kind)

    @property
    def knob_spec(self) -> Knob:
        """The knob's default, valid range and slider range."""
        return self.method_class.get_knobs()[self.knob]

    @property
    def is_integer(self) -> bool:
        """Whether the knob accepts only integers. A boolean knob accepts 0 and 1."""
        return isinstance(self.knob_spec.default, int)

    def is_applicable(self, method: Decoder) -> bool:
        """Return True if the knob and `method` both belong to beam search, or both to sampling."""
        return isinstance(method, Beam) == (self.method_class is Beam)

    def find_stage_index(self, method: Decoder) -> int | None:
        """Return the stage's index in `list_components(method)`, or `None` if it is absent."""
        indices = [
            index
            for index, component in enumerate(list_components(method))
            if type(component) is self.method_class
        ]
        return indices[self.occurrence] if self.occurrence < len(indices) else None

    def validate_value(self, value: float) -> float:
        """Return `value` as the knob's type, or raise `PlaygroundError` if it is out of range."""
        is_boolean = isinstance(self.knob_spec.default, bool) and value in (0, 1)
        return self.knob_spec.validate_value(
            f"{self.kind}({self.knob})", bool(value) if is_boolean else value
        )

    def apply_value(self, method: Decoder, value: float) -> Decoder:
        """Return a copy of `method` with this knob set to `value`.

        A missing stage is appended, but before a feedback stage such as `Mirostat`.
        """
        if not self.is_applicable(method):
            raise PlaygroundError("sweeps.other_family", kind=self.kind, method=repr(method))
        setting = {self.knob: self.validate_value(value)}
        if isinstance(method, Beam):
            return method.replace_knobs(**setting)
        stages, index = list(method.stages), self.find_stage_index(method)
        if index is None:
            index = sum(not isinstance(stage, FeedbackStage) for stage in stages)
            stages.insert(index, cast(Stage, self.method_class()))
        stages[index] = stages[index].replace_knobs(**setting)
        return Strategy(*stages)


@dataclass(frozen=True)
class Span:
    """A dial and the range of values that a sweep assigns to it.

    Args:
        dial: The knob to vary.
        low: The first value, within the knob's valid range.
        high: The last value, within the knob's valid range and at least `low`.
        spacing: "even" for evenly spaced values, or "low" or "high" for values that are denser
            towards that end. Defaults to "even".

    Raises:
        PlaygroundError: If `dial` is not a `Dial`, `low` or `high` is invalid for the knob,
            `low` exceeds `high`, or `spacing` is unknown.

    Examples:
        >>> import playground as pg
        >>> pg.Span(pg.Dial("TopP", "p"), 0.2, 1.0).list_values(3)
        (0.2, 0.6, 1.0)
    """

    dial: Dial
    low: float
    high: float
    spacing: Spacing = "even"

    def __post_init__(self) -> None:
        validate_type(Dial, "dial", self.dial, 'Dial("TopP", "p")')
        if self.spacing not in get_args(Spacing):
            raise PlaygroundError("sweeps.spacing", value=repr(self.spacing))
        if self.dial.validate_value(self.low) > self.dial.validate_value(self.high):
            raise PlaygroundError("sweeps.backwards", low=self.low, high=self.high)

    @classmethod
    def from_dial(cls, dial: Dial) -> Self:
        """Return the span of the knob's slider, denser towards an end that its default is near."""
        low, high = dial.knob_spec.slider_range
        default_fraction = (dial.knob_spec.default - low) / (high - low)
        if default_fraction < _EDGE_FRACTION:
            return cls(dial, low, high, "low")
        return cls(dial, low, high, "high" if default_fraction > 1 - _EDGE_FRACTION else "even")

    def list_values(self, point_count: int) -> tuple[float, ...]:
        """Return `point_count` rounded values from `low` to `high`, without duplicates.

        `point_count` must be at least 2. An integer knob may have fewer values in the range.
        """
        grid = np.linspace(0, 1, validate_int("points", point_count, 2))
        fractions = {"even": grid, "low": grid**3, "high": 1 - (1 - grid) ** 3}[self.spacing]
        values = self.low * (1 - fractions) + self.high * fractions
        rounded_values = (
            _round_to_distinct_integers(values)
            if self.dial.is_integer
            else _round_inner_values(values)
        )
        inner_values = {value for value in rounded_values if self.low < value < self.high}
        return tuple(map(self.dial.validate_value, sorted({self.low, *inner_values, self.high})))


def list_components(method: Decoder) -> tuple[Method, ...]:
    """Return the stages of a strategy, or a 1-tuple of the beam search itself."""
    return (method,) if isinstance(method, Beam) else method.stages


def list_dials(method: Decoder) -> list[Dial]:
    """Return a dial for each sweepable knob of `method`, in stage order."""
    method_classes = [type(component) for component in list_components(method)]
    return [
        Dial(method_class.__name__, knob, method_classes[:index].count(method_class))
        for index, method_class in enumerate(method_classes)
        for knob in _list_sweepable_knobs(method_class)
    ]


def list_applicable_dials(method: Decoder) -> list[Dial]:
    """Return the dials of `method`, followed by those of each stage that could be added to it."""
    all_dials = (
        Dial(name, knob)
        for name, method_class in _get_method_classes().items()
        for knob in _list_sweepable_knobs(method_class)
    )
    return list(
        dict.fromkeys(
            [*list_dials(method), *(dial for dial in all_dials if dial.is_applicable(method))]
        )
    )


def round_within_tolerance(value: float, tolerance: float) -> float:
    """Return the number with the fewest decimals within `tolerance` of `value`."""
    roundings = (round(value, digits) for digits in count())
    return next(rounded for rounded in roundings if abs(rounded - value) <= tolerance)


def _list_scalar_knobs(method_class: type[Method]) -> list[str]:
    return [name for name, knob in method_class.get_knobs().items() if knob.is_scalar]


def _list_sweepable_knobs(method_class: type[Method]) -> list[str]:
    """Return the names of the scalar knobs that are not advanced, which the menus list."""
    return [
        name
        for name in _list_scalar_knobs(method_class)
        if not method_class.get_knobs()[name].is_advanced
    ]


@cache
def _get_method_class(name: str) -> type[Method]:
    return _get_method_classes()[name]


def _get_method_classes() -> dict[str, type[Method]]:
    return {**Stage.get_subclasses(), "Beam": Beam}


def _round_to_distinct_integers(values: Floats) -> list[float]:
    """Round the inner `values` to integers, shifting those that would collide."""
    indices = np.arange(len(values))
    increasing_values = np.maximum.accumulate(values.round() - indices) + indices
    bounded_values = np.minimum(increasing_values, values[-1] - indices[::-1])
    return bounded_values[1:-1].tolist()


def _round_inner_values(values: Floats) -> list[float]:
    """Round the inner `values`, moving each by at most a quarter of the gap to a neighbour."""
    gaps = np.abs(np.diff(values / 4))
    rounded_values = [round(value, 3) for value in values.tolist()]
    if np.allclose(values, rounded_values, rtol=1e-12, atol=0):
        return rounded_values[1:-1]
    return list(
        map(round_within_tolerance, values[1:-1].tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist())
    )
