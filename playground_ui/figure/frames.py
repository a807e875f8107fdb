"""Builds a control's frames on request, once for all visitors.

A request has the control's `name`, the source `key` that it was rendered with, the page's `cursor`,
the `values` in order of priority, and `isSpeculative`, which is true if a hover caused it.
"""

import logging
import math
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from playground.errors import PlaygroundError
from playground.knobs import validate_int
from playground.settings import Settings
from playground.settings.paths import get_path_value, replace_path_value
from playground.settings.serialization import compute_digest, serialize_value
from playground.settings.views import Views
from playground_ui.figure.model import Control, Frame, FrameSource
from playground_ui.locale import language
from playground_ui.runtime import jobs, priority, state, theme
from playground_ui.runtime.cache import call_cached

MAX_VALUE_COUNT = 300
COARSE_FRAME_COUNT = 9
"""A slider gets more frames than this only while no other visitor waits for the server."""
BATCH_CPU_SECONDS = 0.15
"""The CPU time after which a request is answered with the frames built so far."""
FRAME_CPU_SECONDS = 1
"""The timeout of one frame. A slower one needs a full run, which has progress and Stop."""

_logger = logging.getLogger(__name__)
_EMPTY_SETTINGS = Settings(strategies=())


class FrameStore:
    """Frames by value. It grows in the cache, and a frame in it never changes."""

    def __init__(self, digest: str) -> None:
        """Create an empty store. `digest` only distinguishes stores in the cache key."""
        self.frames: dict[Any, Frame] = {}
        self.nbytes = 0
        self.lock = threading.Lock()

    def add_frame(self, value: Any, frame: Frame) -> None:
        """Store `frame` under `value`, and add its estimated size to `nbytes`."""
        self.frames[value] = frame
        self.nbytes += sum(2 * len(content) for content in frame.values())


def trim_settings(settings: Settings, page: str, *fields: str) -> Settings:
    """Return default settings except for the corpus, the models, `page`'s view and `fields`."""
    names = "source", "model", "model_kind", "neural_model", *fields
    views = Views(**{page: getattr(settings.views, page)})
    return replace(
        _EMPTY_SETTINGS, views=views, **{name: getattr(settings, name) for name in names}
    )


def compute_source_key(control: Control) -> str:
    """Return a digest of the inputs of the control's frames, except its value and the cursor."""
    source = control.source
    assert source is not None
    # `tuned_smoothers` duplicates the smoother.
    serialized = serialize_value(source.settings, {}) | {"tuned_smoothers": None}
    for path in filter(None, (source.path, source.cursor_path)):
        *parent_keys, name = (int(part) if part.isdecimal() else part for part in path.split("."))
        reduce(getitem, parent_keys, serialized)[name] = None
    function_name = f"{source.build_frame.__module__}.{source.build_frame.__qualname__}"
    return compute_digest(
        (function_name, source.path, serialized, language.get_language(), theme.is_dark())
    )


def answer_request(control: Control, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return `frames` as (value, frame) pairs, and the values that `failed` to build."""
    source, cursor = control.source, None
    assert source is not None
    if source.cursor_path:
        cursor = request["cursor"]
        cursor = get_path_value(source.settings, source.cursor_path) if cursor is None else cursor
    store = call_cached(FrameStore, f"{request['key']} {cursor}")
    values, failed_values = request["values"][:MAX_VALUE_COUNT], []
    contended_limit = math.inf if control.is_cursor else COARSE_FRAME_COUNT
    with store.lock:
        deadline = time.thread_time() + BATCH_CPU_SECONDS
        for value in () if request["isSpeculative"] and store.frames else values:
            if len(store.frames) >= contended_limit and priority.is_contended():
                break
            if value not in store.frames and time.thread_time() < deadline:
                try:
                    number = control.knob.validate_item(control.label, value)
                    _build_frame(store, source, number, cursor)
                except PlaygroundError:  # A full run reports it if this value is committed.
                    failed_values.append(value)
                except Exception as error:  # Without an answer the browser would ask again.
                    if not isinstance(error, TimeoutError):
                        _logger.exception("The frame of %s failed", source.path)
                    failed_values += (other for other in values if other not in store.frames)
                    break
    frames = [(value, store.frames[value]) for value in values if value in store.frames]
    return {"frames": frames, "failed": failed_values}


def _build_frame(store: FrameStore, source: FrameSource, value: Any, cursor: int | None) -> None:
    settings = replace_path_value(source.settings, source.path, value)
    if source.cursor_path:
        settings = replace_path_value(settings, source.cursor_path, validate_int("cursor", cursor))
    with state.override_settings(settings), jobs.limit_duration(FRAME_CPU_SECONDS):
        store.add_frame(value, source.build_frame(settings))
