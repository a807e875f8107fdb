"""Scoped assignment of context variables."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")


@contextmanager
def override_variable(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    """Set `variable` to `value` inside the block, and restore its previous value on exit."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
