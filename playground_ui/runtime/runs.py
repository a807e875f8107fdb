"""Builds the runners, metric selections and jobs that Compare and Trade-offs share."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal

from playground import neural
from playground.decoding.protocol import LanguageModel, has_prefix_states
from playground.experiments.cost import estimate_run_bytes
from playground.experiments.dials import Decoder
from playground.experiments.runner import Runner
from playground.experiments.sweeps import SweepRunner
from playground.metrics.measure import get_training_corpus
from playground.metrics.metric_selection import JUDGE_METRIC, MetricSelection, select_metrics
from playground.settings.limits import LIMITS
from playground.text import Corpus
from playground_ui import t
from playground_ui.runtime import jobs, state
from playground_ui.runtime.cache import call_cached

ModelType = Literal["ngram", "neural"]


def select_metrics_for_model(models: Sequence[LanguageModel]) -> MetricSelection:
    """Return the metrics that are available for `models`: one model, or two side by side."""
    with jobs.start_job():
        return select_metrics(
            get_reference_corpus(models[0]), neural.is_available(), uses_neural_model(models, ())
        )


def get_model_type(model: LanguageModel) -> ModelType:
    """Return "neural" for a model with prefix states, else "ngram"."""
    return "neural" if has_prefix_states(model) else "ngram"


def get_reference_corpus(model: LanguageModel) -> Corpus | None:
    """Return the corpus that the samples of `model` are compared with, or None for ARPA."""
    return get_training_corpus(
        state.get_backoff_model() if get_model_type(model) == "neural" else model
    )


def uses_neural_model(models: Iterable[LanguageModel], metrics: Collection[str]) -> bool:
    """Return True if a neural model generates or judges, so that runs must be small."""
    return JUDGE_METRIC in metrics or any(get_model_type(model) == "neural" for model in models)


def create_runner(model: LanguageModel, metrics: Collection[str], has_network: bool) -> SweepRunner:
    """Return a runner for `model` and the settings. `has_network` selects `neural_samples`."""
    settings = state.get_settings()
    return SweepRunner(
        model,
        settings.prompt,
        settings.neural_samples if has_network else settings.samples,
        settings.max_new_tokens,
        settings.seed,
        get_reference_corpus(model) if get_model_type(model) == "neural" else None,
        state.get_neural_model() if JUDGE_METRIC in metrics else None,
        call_cached,
    )


def declare_run_job(
    label: str, runners: Sequence[Runner], methods: Sequence[Decoder], metrics: Collection[str]
) -> AbstractContextManager[None]:
    """Declare the job of running every method on every runner. Raise if a prompt is too long."""
    for runner in runners:
        LIMITS.check_limit(
            "prompt_tokens", runner.count * len(runner.model.reading.tokens(runner.prompt))
        )
    nbytes = max(
        call_cached(estimate_run_bytes, runner, tuple(methods), tuple(metrics))
        for runner in runners
    )
    return jobs.declare_job(label, nbytes, t("compare.lower"))
