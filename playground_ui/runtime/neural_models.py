"""The operator's neural models. All visitors share one instance of each, outside the cache."""

import copy
import threading
import time
from collections import deque
from weakref import WeakValueDictionary

from playground import progress
from playground.errors import PlaygroundError
from playground.neural import LOADING_BYTES, NeuralModel, is_available, list_models
from playground_ui.locale.language import t
from playground_ui.runtime import jobs

RETRY_DELAY_SECONDS = 10
"""How long a load failure is cached, so that reruns do not wait for an unreachable hub."""

_loaded_models: WeakValueDictionary[str, NeuralModel] = WeakValueDictionary()
_recent_models: deque[NeuralModel] = deque(maxlen=2)
"""Strong references to the most recently used models. Others are freed when their jobs end."""
_failures: dict[str, tuple[float, PlaygroundError]] = {}
_loading_lock = threading.Lock()


def resolve_model_name(name: str) -> str:
    """Return `name`, or the first configured model's name if it is empty."""
    return name or next(iter(list_models()))


def get_model(name: str) -> NeuralModel:
    """Return the model `name`, loading it if needed. Only configured models are ever loaded."""
    name = resolve_model_name(name)
    if not is_available():
        raise PlaygroundError("neural.missing_extra")
    if (source := list_models().get(name)) is None:
        raise PlaygroundError("models.not_listed", name=name)
    model = _loaded_models.get(source) or _load_model(name, source)
    if not (_recent_models and _recent_models[-1] is model):
        _recent_models.append(model)
    return model


def _load_model(name: str, source: str) -> NeuralModel:
    """Load the model under a lock, so that concurrent visitors share one instance."""
    jobs.require_click("jobs.load_model", name=name)
    label = t("models.loading", name=name)
    with jobs.declare_job(label), progress.acquire_lock(_loading_lock):
        failure_time, failure = _failures.get(source, (0, None))
        if failure and time.monotonic() < failure_time + RETRY_DELAY_SECONDS:
            raise copy.copy(failure)
        return _loaded_models.get(source) or _load_with_eviction(label, source)


def _load_with_eviction(label: str, source: str) -> NeuralModel:
    while True:
        try:
            with (
                jobs.declare_job(label, LOADING_BYTES, t("models.use_ngram_instead")),
                jobs.start_job(),
            ):
                _loaded_models[source] = model = NeuralModel(source)
                return model
        except PlaygroundError as error:
            if error.key == "jobs.too_large" and _recent_models:
                _recent_models.clear()
                continue
            if error.key.startswith("neural."):
                _failures[source] = time.monotonic(), copy.copy(error)
            raise
