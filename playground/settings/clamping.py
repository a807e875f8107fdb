"""Values over an operator's limits: clamped in a link or a restore, rejected in an edit."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from playground.catalogue import Language, format_message
from playground.settings.limits import LIMITS


class ClampedValue(NamedTuple):
    """A record of a value that was reduced from `amount` to `limit`."""

    limit_name: str
    """The name of the field of `Limits`."""
    amount: int
    limit: int


def clamp_to_limit(limit_name: str, value: Any, clamped_values: list[ClampedValue] | None) -> Any:
    """Return `value`, an integer or a sequence, with its value or length within `limit_name`.

    A value over the limit is truncated and recorded in `clamped_values`. If that is `None`,
    PlaygroundError is raised instead.
    """
    amount, limit = value if isinstance(value, int) else len(value), getattr(LIMITS, limit_name)
    if amount <= limit:
        return value
    if clamped_values is None:
        LIMITS.check_limit(limit_name, amount)
    else:
        clamped_values.append(ClampedValue(limit_name, amount, limit))
    return limit if isinstance(value, int) else value[:limit]


def format_clamping_notice(
    clamped_values: Iterable[ClampedValue], language: Language = "en"
) -> str:
    """Return a sentence that lists each clamped value with its original amount and its limit."""
    changes = (
        f"{format_message(f'links.lowered.{name}', language)} {amount:,} → {limit:,}"
        for name, amount, limit in dict.fromkeys(clamped_values)
    )
    return format_message("links.lowered.notice", language, changes="; ".join(changes))
