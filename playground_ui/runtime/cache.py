"""The cache of corpora, models and results, which all visitors share.

Keys are derived from the function and its arguments. A text is keyed by its fingerprint, so a
visitor cannot retrieve a text that they do not already have.
"""

import dataclasses
import functools
import time
from collections.abc import Callable, Hashable
from types import BuiltinFunctionType, FunctionType, MethodType, NoneType
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary, ref

from playground.catalogue import Language
from playground.decoding import Strategy
from playground_ui.locale import language
from playground_ui.runtime import jobs, memory, theme

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_MISSING: Any = object()
_ATOMIC_TYPES = frozenset({str, int, bytes, NoneType, range, Strategy})

_identity_keys: WeakKeyDictionary[Any, Hashable] = WeakKeyDictionary()
"""The cache key of each object that compares by identity, such as a corpus or a model."""
_live_objects: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
"""Those objects by key, so that one evicted while still in use is not computed twice."""
_dependencies: WeakKeyDictionary[Any, frozenset[ref[Any]]] = WeakKeyDictionary()
"""The objects that each of them derives from, as a model does from a corpus."""


def call_cached(
    function: Callable[Arguments, Value],
    /,
    *arguments: Arguments.args,
    **keyword_arguments: Arguments.kwargs,
) -> Value:
    """Return the result of `function`, computed once for all visitors. Callers must not mutate it.

    `function` is a class or a function without a closure. The arguments are immutable values, or
    objects such as a corpus or a model, which the key identifies without keeping them alive. The
    result must depend on nothing else; see `call_cached_for_display`.
    """
    key = build_cache_key((function, arguments, *keyword_arguments.items()))
    if (value := _find_value(key)) is not _MISSING:
        return value
    with jobs.start_job(), memory.BUDGET.cache.lock_key(key):
        if (value := _find_value(key)) is not _MISSING:
            return value
        start_time = time.thread_time()
        value = function(*arguments, **keyword_arguments)
        identity_objects: list[object] = []
        build_cache_key((arguments, *keyword_arguments.values()), identity_objects)
        dependencies = frozenset().union(
            *(_dependencies.get(argument) or [ref(argument)] for argument in identity_objects)
        )
        _store_value(key, value, time.thread_time() - start_time, dependencies)
        return value


def call_cached_for_display(function: Callable[..., Value], /, *arguments: Any) -> Value:
    """Call `function` as `call_cached` does, with the language and the theme added to the key."""
    return call_cached(
        _call_for_display, language.get_language(), theme.is_dark(), function, *arguments
    )


def build_cache_key(value: Any, identity_objects: list[object] | None = None) -> Hashable:
    """Return a key that is equal for equal values and references nothing large.

    The parts of `value` that compare by identity are appended to `identity_objects`.
    """
    value_type: Any = type(value)
    if value_type in _ATOMIC_TYPES or isinstance(value, type):
        return value
    if isinstance(value, float | bool):  # 1, 1.0 and True are equal as dictionary keys.
        return value_type, value
    if isinstance(value, tuple):
        return value_type, *[build_cache_key(item, identity_objects) for item in value]
    if isinstance(value, FunctionType | MethodType | BuiltinFunctionType | functools.partial):
        if not isinstance(value, FunctionType) or value.__closure__ or "<" in value.__qualname__:
            raise TypeError(
                f"{value!r} may capture state that the cache key omits. Pass that as arguments."
            )
        return value
    if _has_identity(value):
        if identity_objects is not None:
            identity_objects.append(value)
        return _identity_keys.setdefault(value, object())
    hash(value)  # Raises TypeError for a mutable value.
    if dataclasses.is_dataclass(value):
        return value_type, *[
            build_cache_key(getattr(value, name), identity_objects)
            for name in _list_compared_fields(value_type)
        ]
    return value


def _call_for_display(
    language_code: Language, is_dark: bool, function: Callable[..., Value], *arguments: Any
) -> Value:
    with language.override_language(language_code), theme.override_theme(is_dark):
        return function(*arguments)


def _find_value(key: Hashable) -> Any:
    try:
        return memory.BUDGET.cache[key]
    except KeyError:
        if (value := _live_objects.get(key, _MISSING)) is not _MISSING:
            _store_value(key, value, 1, _dependencies.get(value, frozenset()))
        return value


def _store_value(
    key: Hashable, value: object, compute_seconds: float, dependencies: frozenset[ref[Any]]
) -> None:
    """Cache `value` only while `dependencies` live, or it would retain their vocabulary."""
    is_growable = _has_identity(value) and hasattr(value, "nbytes")
    if is_growable:
        _identity_keys.setdefault(value, key)
        _dependencies.setdefault(value, dependencies)
        _live_objects[key] = value
    memory.BUDGET.cache.add_entry(key, value, compute_seconds, is_growable, dependencies)


def _has_identity(value: object) -> bool:
    return type(value).__hash__ is object.__hash__


@functools.cache
def _list_compared_fields(dataclass_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(dataclass_type) if field.compare)
