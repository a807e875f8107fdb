"""Parsing of typed numbers, with either decimal mark and with thousands separators."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playground.errors import PlaygroundError
from playground.knobs import Knob
from playground_ui.runtime import state

_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}([,.'’ ])\d{3}(\1\d{3})*")


def parse_number(value: Any, is_integer: bool) -> Any:
    """Return the number that the string `value` spells, or else `value` unchanged.

    For an integer, "10,000" and "10.000" group thousands. Otherwise a comma is a decimal mark,
    and "1,000" is ambiguous and so is not parsed.
    """
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFKC", value).replace("−", "-").strip()
    group_match = _GROUPED_INTEGER.fullmatch(text)
    if group_match and is_integer:
        text = text.replace(group_match[1], "")
    elif "," in text and (group_match or is_integer):
        return value
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text.replace(",", "."))
    return value


def submit_number(value: Any, label: str, knob: Knob, on_change: Callable[[Any], object]) -> None:
    """Call `on_change` with the parsed `value`, or report under `label` why `knob` rejects it."""
    try:
        number = knob.validate_item(label, parse_number(value, knob.item_type is int))
    except PlaygroundError as error:
        state.report_error(error)
    else:
        on_change(number)
