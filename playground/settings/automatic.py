"""Automatic settings: those that the app derives from the corpus until the user sets them."""

from dataclasses import dataclass, replace
from typing import Any, Self

from playground.ngram import Smoother

AUTOMATIC_PATHS = {
    "order": "model.order",
    "smoother": "model.smoother",
    "max_new_tokens": "max_new_tokens",
    "prompt": "prompt",
}
"""The dotted path in `Settings` of each setting that can be automatic, by name."""


@dataclass(frozen=True)
class Automatic:
    """The value that the app selected for each setting, or `None` if the user has set it."""

    order: int | None = None
    smoother: Smoother | None = None
    max_new_tokens: int | None = None
    prompt: str | None = None
    due: bool = False
    """Whether the values must still be computed for the current corpus."""

    def list_active_names(self) -> list[str]:
        """Return the names of the settings that are still automatic."""
        return [name for name in AUTOMATIC_PATHS if getattr(self, name) is not None]

    def clear_fields(self, *names: str) -> Self:
        """Return a copy with `names` set to `None`. If no value remains, `due` is reset too."""
        cleared_values: dict[str, Any] = dict.fromkeys(names)
        updated = replace(self, **cleared_values)
        return updated if updated.list_active_names() else type(self)()
