"""The `Knob` declarations of all fields of a settings dataclass."""

from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

from playground.knobs import Knob, get_declared_knobs

MAX_SAFE_INTEGER = 2**53 - 1
"""The largest integer that JavaScript represents exactly."""
SAFE_RANGE = -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER


@cache
def get_field_knobs(dataclass_type: Any) -> dict[str, Knob]:
    """Return a `Knob` for each argument of a dataclass. An undeclared one accepts `SAFE_RANGE`."""
    hints = get_type_hints(dataclass_type)
    return {
        field.name: Knob(field.default, SAFE_RANGE, SAFE_RANGE, 1, hints[field.name])
        for field in fields(dataclass_type)
        if field.init
    } | get_declared_knobs(dataclass_type)
