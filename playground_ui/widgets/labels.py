"""Localized labels of methods and strategies. A strategy's name is user-supplied text."""

import re
from collections.abc import Iterable
from typing import Any

from playground.decoding import Beam, Strategy
from playground.knobs import Method
from playground.ngram import Interpolation
from playground.settings import Entry
from playground_ui.locale.language import t

_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", " ": r"\s", "\\": r"\\"}


def format_method_name(method_or_class: Method | type[Method]) -> str:
    """Return the localized name of a method without its values, such as "Top-p"."""
    return t(f"methods.{_get_class_name(method_or_class)}.name")


def format_knob_name(method_or_class: Method | type[Method], name: str) -> str:
    """Return the localized label of the method's knob `name`."""
    return t(f"methods.{_get_class_name(method_or_class)}.knobs.{name}.label")


def format_method(configured_method: Method, order: int | None = None) -> str:
    """Return a method's name and values, such as "Top-p 0.9".

    Knobs after the first are listed only if they differ from their defaults. If `order` is given,
    an `Interpolation` lists the weights that a model of that order uses.
    """
    values = configured_method.get_active_values()
    if order and isinstance(configured_method, Interpolation):
        values["weights"] = configured_method.get_order_weights(order)
    primary_knob = next(
        (name for name in values if not configured_method.get_knobs()[name].is_advanced), None
    )
    modified_knobs = [
        format_knob_name(configured_method, name)
        if value is True
        else f"{format_knob_name(configured_method, name)} {format_knob_value(value)}"
        for name, value in values.items()
        if name != primary_knob and value != configured_method.get_knobs()[name].default
    ]
    name = (
        f"{format_method_name(configured_method)} {format_knob_value(values[primary_knob])}"
        if primary_knob
        else format_method_name(configured_method)
    )
    return f"{name} ({', '.join(modified_knobs)})" if modified_knobs else name


def format_knob_value(knob_value: Any) -> str:
    """Format a number as "0.9", weights as "0.2 : 0.8", strings for `parse_escaped_strings`."""
    if isinstance(knob_value, tuple):
        return (" " if all(isinstance(item, str) for item in knob_value) else " : ").join(
            map(format_knob_value, knob_value)
        )
    if isinstance(knob_value, str):
        return "".join(_ESCAPES.get(character, character) for character in knob_value)
    return f"{knob_value:g}"


def parse_escaped_strings(text: str) -> tuple[str, ...]:
    r"""Split `text` at whitespace and unescape \n, \r, \t, \s (a space) and \\ in each item."""
    characters_by_escape = {escape: character for character, escape in _ESCAPES.items()}
    return tuple(
        re.sub(r"\\[nrts\\]", lambda match: characters_by_escape[match[0]], item)
        for item in text.split()
    )


def format_stage_chain(strategy: Strategy | Beam) -> str:
    """Return the stages of `strategy` in order, such as "Temperature 0.8 → Top-p 0.9"."""
    if isinstance(strategy, Beam):
        return format_method(strategy)
    return " → ".join(map(format_method, strategy.stages)) or t("frame.plain_sampling")


def format_strategy_label(entry: Entry) -> str:
    """Return the user's name for `entry`, or its stage chain if it has none."""
    return entry.name.strip() or format_stage_chain(entry.method)


def build_strategy_labels(entries: Iterable[Entry]) -> dict[int, str]:
    """Return a unique label for each strategy, keyed by slot."""
    labels_by_slot = {entry.slot: format_strategy_label(entry) for entry in entries}
    return dict(zip(labels_by_slot, deduplicate_labels(labels_by_slot.values()), strict=True))


def deduplicate_labels(names: Iterable[str]) -> list[str]:
    """Return `names` with a suffix such as " (2)" on each repeated one."""
    unique_labels: dict[str, None] = {}
    for name in names:
        label, suffix = name, 1
        while label in unique_labels:
            suffix += 1
            label = f"{name} ({suffix})"
        unique_labels[label] = None
    return list(unique_labels)


def _get_class_name(method: Method | type[Method]) -> str:
    return (method if isinstance(method, type) else type(method)).__name__
