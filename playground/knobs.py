"""Declarations of parameters (knobs), and validation of arguments.

A sampler, smoother, tokenizer or group of settings is a frozen dataclass whose fields are declared
with `knob`. Validation, sliders, sweeps and links all read those declarations.
"""

import dataclasses
import inspect
import math
import reprlib
import sys
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from playground.errors import PlaygroundError

Value = TypeVar("Value")

MIN_POSITIVE_FLOAT = math.ulp(0)
"""The lower bound of a range that excludes 0."""


@dataclass(frozen=True)
class Knob:
    """The declaration of a field: its type, default and range, and how the app treats it."""

    default: Any
    valid_range: tuple[float, float]
    """The inclusive range of valid values. For a tuple, it applies to every number."""
    slider_range: tuple[float, float]
    """The part of `valid_range` that the slider covers."""
    step: float | None
    """The slider's step; `None` for a logarithmic slider."""
    type_hint: Any = None
    """The field's annotation, such as `tuple[float, ...]`. If `None`, the type of `default`."""
    is_advanced: bool = False
    """Whether the default disables the knob, which reprs, labels and sweeps then omit."""
    longest: int = 1_000
    """The maximum length of a tuple in a link."""
    limit: str = ""
    """The field of `Limits` that bounds the number, or the tuple's length, in the app."""
    of_corpus: bool = False
    """Whether a view's field is reset to its default when the corpus changes."""
    of_strategy: bool = False
    """Whether a view's field holds a slot, or a tuple of slots or of records with a `slot`.

    Removing a strategy removes its items. A field with no item left is reset to its default."""
    takes_new: bool = False
    """Whether the slot of a new strategy is appended to the tuple."""

    @property
    def is_tuple(self) -> bool:
        """Whether the field's type is a tuple."""
        return get_origin(self._non_optional_type) is tuple

    @property
    def item_type(self) -> type:
        """The type of the value, or of each item of a tuple."""
        return get_args(self._non_optional_type)[0] if self.is_tuple else self._non_optional_type

    @property
    def is_scalar(self) -> bool:
        """Whether the field is one number or boolean, which a sweep or a search can vary."""
        return self.item_type in (bool, int, float) and not self.is_tuple

    def validate_value(self, name: str, value: Any) -> Any:
        """Return `value` as a hashable built-in of the declared type. Errors refer to `name`."""
        if not self.is_tuple:
            return self.validate_item(name, value)
        if isinstance(value, str | bytes | Set | Mapping) or not np.iterable(value):
            example = '(".", ":")' if self.item_type is str else "(1, 2)"
            raise build_type_error(name, value, example, f"tuple[{self.item_type.__name__}, ...]")
        return tuple(self.validate_item(name, item) for item in value)

    def validate_item(self, name: str, value: Any) -> Any:
        """Return `value` as an `item_type`. Raise PlaygroundError about `name` if it is invalid."""
        if self.item_type is bool:
            return validate_bool(name, value)
        if self.item_type is int:
            return validate_int(name, value, *self.valid_range)
        if self.item_type is float:
            return validate_float(name, value, *self.valid_range)
        validate_type(str, name, value, '"."')
        return str(value)

    @property
    def _non_optional_type(self) -> Any:
        """The annotation without `| None`."""
        options = get_args(self.type_hint)
        return options[0] if NoneType in options else self.type_hint or type(self.default)


def knob(
    default: Value,
    *,
    valid: tuple[float, float] = (0, math.inf),
    slider: tuple[float, float] | None = None,
    step: float | None = 0.01,
    advanced: bool = False,
    longest: int = Knob.longest,
    limit: str = "",
    of_corpus: bool = False,
    of_strategy: bool = False,
    takes_new: bool = False,
) -> Value:
    """Declare a dataclass field as a `Knob`. The field's annotation gives its type.

    Args:
        default: The default value of the field.
        valid: The inclusive range of the number, or of each number in a tuple. Defaults to
            (0, infinity).
        slider: The range of the slider. Defaults to `valid` if that is finite, else to (0, 1).
        step: The slider's step, or `None` for a logarithmic slider. Defaults to 0.01, and is
            raised to at least 1 for an integer field.
        advanced: Whether `default` disables the knob, which reprs, labels and sweeps then omit.
            Defaults to False.
        longest: The maximum length of a tuple in a link. Defaults to 1,000.
        limit: The field of `Limits` that bounds the number, or the tuple's length, in the app.
            Defaults to `""`, for no limit.
        of_corpus: Whether a view's field is reset when the corpus changes. Defaults to False.
        of_strategy: Whether a view's field holds slots, each of which is dropped when its strategy
            is removed. Defaults to False.
        takes_new: Whether the slot of a new strategy is appended to the field. Defaults to False.

    Returns:
        A `dataclasses.field` whose metadata holds the `Knob`. It is annotated with the type of
        `default`, for type checkers.

    Examples:
        >>> from dataclasses import dataclass
        >>> from playground.knobs import get_declared_knobs, knob
        >>> @dataclass(frozen=True)
        ... class PeaksView:
        ...     count: int = knob(5, valid=(1, 20))
        >>> PeaksView().count, get_declared_knobs(PeaksView)["count"].slider_range
        (5, (1, 20))
    """
    slider = slider or (valid if all(map(math.isfinite, valid)) else (0, 1))
    declaration = Knob(
        default,
        valid,
        slider,
        step,
        None,
        advanced,
        longest,
        limit,
        of_corpus,
        of_strategy,
        takes_new,
    )
    return dataclasses.field(default=default, metadata={"knob": declaration})


@cache
def get_declared_knobs(dataclass_type: Any) -> dict[str, Knob]:
    """Return the `Knob` of each field that is declared with `knob`, by name, with its type."""
    hints, knobs = get_type_hints(dataclass_type), {}
    for field in dataclasses.fields(dataclass_type):
        if "knob" in field.metadata:
            typed_knob = dataclasses.replace(field.metadata["knob"], type_hint=hints[field.name])
            step = typed_knob.step and max(typed_knob.step, 1 if typed_knob.item_type is int else 0)
            knobs[field.name] = dataclasses.replace(typed_knob, step=step)
    return knobs


@dataclass(frozen=True)
class Method:
    """The base class of samplers, smoothers, tokenizers and searches. It validates their knobs."""

    formula: ClassVar[str]
    """The method's definition, in LaTeX."""
    source: ClassVar[tuple[str, str]]
    """The citation and the URL of the method's original description."""

    def __init_subclass__(cls) -> None:
        if "__repr__" not in vars(cls):  # Else `dataclass` generates one with every field.
            cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        inactive_names = self.get_knobs().keys() - self.get_active_values().keys()
        names = (field.name for field in dataclasses.fields(self) if field.repr)
        arguments = (
            f"{name}={getattr(self, name)!r}" for name in names if name not in inactive_names
        )
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __post_init__(self) -> None:
        for name, field_knob in self.get_knobs().items():
            value = field_knob.validate_value(f"{type(self).__name__}({name})", getattr(self, name))
            object.__setattr__(self, name, value)

    @classmethod
    def get_knobs(cls) -> Mapping[str, Knob]:
        """Return the knobs by name, in the order of the constructor's parameters."""
        return get_declared_knobs(cls)  # type: ignore[arg-type]  # A class is hashable.

    @classmethod
    def get_subclasses(cls) -> dict[str, type[Self]]:
        """Return every concrete direct or indirect subclass, by class name."""
        subclasses: dict[str, type[Self]] = {}
        for subclass in cls.__subclasses__():
            if not inspect.isabstract(subclass):
                subclasses[subclass.__name__] = subclass
            subclasses |= subclass.get_subclasses()
        return subclasses

    def get_knob_values(self) -> dict[str, Any]:
        """Return the value of every knob, by name."""
        return {name: getattr(self, name) for name in self.get_knobs()}

    def get_active_values(self) -> dict[str, Any]:
        """Return `get_knob_values()` without the advanced knobs that are at their default."""
        return {
            name: getattr(self, name)
            for name, field_knob in self.get_knobs().items()
            if not field_knob.is_advanced or getattr(self, name) != field_knob.default
        }

    def replace_knobs(self, **values: Any) -> Self:
        """Return a copy with the knobs in `values` replaced."""
        return dataclasses.replace(self, **values)


def validate_bool(name: str, value: Any) -> bool:
    """Return `value` as a bool. Raise PlaygroundError about `name` unless it is a boolean."""
    if not isinstance(value, bool | np.bool_):
        raise PlaygroundError("arguments.flag", name=name, value=reprlib.repr(value))
    return bool(value)


def validate_int(name: str, value: Any, minimum: float = 0, maximum: float = math.inf) -> int:
    """Return `value` as an int. Raise PlaygroundError unless it is an integer within bounds."""
    if not _is_in_range(value, minimum, maximum) or value != int(value):
        raise _build_range_error("whole", name, value, minimum, maximum)
    return int(value)


def validate_float(
    name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return `value` as a float. Raise PlaygroundError unless it is finite and within bounds."""
    if not _is_in_range(value, minimum, maximum):
        raise _build_range_error("real", name, value, minimum, maximum)
    return float(value)


def _is_in_range(value: Any, low: float, high: float) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    number: Any = value.item() if isinstance(value, np.generic) else value
    return bool(low <= number <= high and abs(number) <= sys.float_info.max)


def _build_range_error(
    number_type: str, name: str, value: Any, low: float, high: float
) -> PlaygroundError:
    bound_type = "between" if high < math.inf else "from" if low > -math.inf else "any"
    key = (
        "arguments.positive"
        if low == MIN_POSITIVE_FLOAT
        else f"arguments.{number_type}_{bound_type}"
    )
    return PlaygroundError(key, name=name, value=reprlib.repr(value), low=low, high=high)


def validate_type(expected_type: type | UnionType, name: str, value: object, example: str) -> None:
    """Raise PlaygroundError unless `value`, the argument `name`, is of `expected_type`."""
    if not isinstance(value, expected_type):
        options = (
            get_args(expected_type) if isinstance(expected_type, UnionType) else [expected_type]
        )
        type_names = " | ".join(option.__name__ for option in options)
        raise build_type_error(name, value, example, type_names.replace("NoneType", "None"))


def build_type_error(name: str, value: object, example: str, expected_type: str) -> PlaygroundError:
    """Return the error for an argument `name` whose `value` is not of `expected_type`.

    `example` is the source text of a valid argument.
    """
    return PlaygroundError(
        "arguments.kind",
        name=name,
        expected_type=expected_type,
        value=reprlib.repr(value),
        actual_type=type(value).__name__,
        example=example,
    )
