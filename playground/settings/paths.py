"""Access to nested settings by a dotted path, such as `strategies.1.method.stages.0.t`."""

import dataclasses
from functools import reduce
from typing import Any

from playground.decoding import Strategy
from playground.knobs import Knob
from playground.settings.automatic import AUTOMATIC_PATHS
from playground.settings.fields import get_field_knobs
from playground.settings.limits import LIMITS
from playground.settings.settings import Settings


def get_path_value(settings: Settings, path: str) -> Any:
    """Return the value at `path` in `settings`."""
    return reduce(_get_child, path.split("."), settings)


def replace_path_value(settings: Settings, path: str, value: Any) -> Settings:
    """Return `settings` with `value` at `path`. That setting is then no longer automatic."""
    names = path.split(".")
    if names[0] == "source":
        return settings.replace_source(_replace_nested(settings.source, names[1:], value))
    updated: Settings = _replace_nested(settings, names, value)
    overridden_names = [
        name
        for name, automatic_path in AUTOMATIC_PATHS.items()
        if path in (automatic_path, automatic_path.partition(".")[0])
    ]
    if not overridden_names:
        return updated
    return dataclasses.replace(updated, automatic=updated.automatic.clear_fields(*overridden_names))


def get_path_knob(settings: Settings, path: str) -> Knob:
    """Return the `Knob` of the field at `path`, its slider clamped to the operator's limit."""
    *parent_names, name = path.split(".")
    parent: Any = reduce(_get_child, parent_names, settings)
    field_knob = get_field_knobs(parent.__class__)[name]
    if not field_knob.limit:
        return field_knob
    low, high = field_knob.slider_range
    return dataclasses.replace(
        field_knob, slider_range=(low, min(high, getattr(LIMITS, field_knob.limit)))
    )


def _get_child(parent: Any, name: str) -> Any:
    return parent[int(name)] if isinstance(parent, tuple) else getattr(parent, name)


def _replace_nested(parent: Any, names: list[str], value: Any) -> Any:
    if not names:
        return value
    name, *remaining_names = names
    child = _replace_nested(_get_child(parent, name), remaining_names, value)
    if isinstance(parent, tuple):
        return (*parent[: int(name)], child, *parent[int(name) + 1 :])
    if isinstance(parent, Strategy):
        return Strategy(*child)
    return dataclasses.replace(parent, **{name: child})
