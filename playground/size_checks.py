"""Checks of sizes that are known only during a computation, such as the vocabulary size.

The package reports each size before it allocates the memory. That is a no-op outside
`enforce_limits`, which the app's jobs use.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from playground.context_variables import override_variable

SizeCheck = Callable[[str, int, float], None]
"""A callback that takes the arguments of `check_size`, and raises to reject them."""

_active_check: ContextVar[SizeCheck | None] = ContextVar("size check", default=None)


def enforce_limits(check: SizeCheck) -> AbstractContextManager[None]:
    """Pass every `check_size` call of the block to `check`."""
    return override_variable(_active_check, check)


def check_size(limit_name: str, size: int, nbytes: float) -> None:
    """Report that the quantity limited by `limit_name` has reached `size`, and needs `nbytes`."""
    if check := _active_check.get():
        check(limit_name, size, nbytes)
