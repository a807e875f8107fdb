"""Cached runs that share a model, a prompt, a sample count and a seed."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

from playground import progress
from playground.decoding import Samples, Strategy
from playground.decoding.protocol import LanguageModel
from playground.experiments.dials import Decoder
from playground.experiments.runs import is_deterministic, samples_of
from playground.markov.exact import ExactEvaluator
from playground.metrics.definitions import Estimate, Estimates
from playground.metrics.measure import Metrics, get_training_corpus, measure
from playground.metrics.metric_selection import JUDGE_METRIC
from playground.metrics.real_text import RealText, real_text
from playground.ngram import NgramModel
from playground.text import Corpus

EXACT_FIELDS = {
    "naturalness": "naturalness",
    "copy_rate": "copy_rate",
    "mean_length": "length",
    "cut_off_share": "cut_off",
}
"""The `ExactMetrics` field of each metric that has an exact value."""

_GENERATION_PROGRESS_FRACTION = 0.7
"""The fraction of a run's progress range that generation takes."""


class Run(NamedTuple):
    """The samples of one method."""

    samples: Samples
    is_deterministic: bool
    """Whether every seed gives the same samples."""


@dataclass(frozen=True)
class Runner:
    """The shared conditions of a comparison. `corpus` and `judge` are passed to `measure`.

    All work is called as `cached(function, *hashable_arguments)`, so a memoizing `cached` avoids
    sampling or measuring twice. No result holds a reference to a model or a corpus.
    """

    model: LanguageModel
    prompt: str = ""
    count: int = 200
    max_new_tokens: int = 11
    seed: int = 0
    corpus: Corpus | None = None
    judge: LanguageModel | None = None
    cached: Callable[..., Any] = field(default=operator.call, compare=False, repr=False)

    @property
    def reference_corpus(self) -> Corpus | None:
        """The real text that samples are compared with."""
        return self.corpus or get_training_corpus(self.model)

    def get_run(self, method: Decoder) -> Run:
        """Return the run of `method`, generating it unless it is cached."""
        return self.cached(
            _generate_run,
            self.model,
            method,
            self.prompt,
            self.count,
            self.max_new_tokens,
            self.seed,
        )

    def estimate_metrics(self, method: Decoder, metrics: Iterable[str]) -> Estimates:
        """Return the estimate of each of `metrics` on the run of `method`."""
        with_judge, without_judge = (
            _Measurement(self, method),
            _Measurement(self._runner_without_judge, method),
        )
        return {
            name: self.cached(
                _Measurement.estimate_metric,
                with_judge if name == JUDGE_METRIC else without_judge,
                name,
            )
            for name in metrics
        }

    def compute_exact_metrics(self, strategy: Strategy) -> dict[str, float]:
        """Return the exact value under `strategy` of each metric in `EXACT_FIELDS`."""
        return self.cached(_Expectations.compute_metrics, self._expectations, strategy)

    def measure_real_text(self, metrics: Iterable[str]) -> RealText:
        """Return the result of `real_text` under this runner's conditions."""
        names = tuple(sorted(set(metrics)))
        judge = self.judge if JUDGE_METRIC in names else None
        arguments = self.prompt, self.count, self.max_new_tokens, names
        return self.cached(real_text, self.model, *arguments, corpus=self.corpus, judge=judge)

    def has_unseen_prompt_pair(self) -> bool:
        """Return True if the prompt has a pair that the corpus lacks, so no sample is natural."""
        if (corpus := self.reference_corpus) is None:
            return False
        return not measure([corpus.reading.tokens(self.prompt)], corpus=corpus).naturalness

    @cached_property
    def _runner_without_judge(self) -> "Runner":
        """A copy without the judge, so that other metrics' cache keys do not depend on it."""
        return replace(self, judge=None)

    @cached_property
    def _expectations(self) -> "_Expectations":
        return _Expectations(self.model, self.prompt, self.max_new_tokens)


# These two classes cache their object in a list, as `cached_property` would block other threads.


@dataclass(frozen=True)
class _Measurement:
    """A cache key that lets the metrics of one run share a `Metrics` object and its n-grams."""

    runner: Runner
    method: Decoder
    _metrics_cache: list[Metrics] = field(default_factory=list, compare=False)

    def estimate_metric(self, name: str) -> Estimate | None:
        if not self._metrics_cache:
            runner = self.runner
            with progress.scope_progress(0, _GENERATION_PROGRESS_FRACTION):
                run = runner.get_run(self.method)
            self._metrics_cache.append(
                measure(
                    run.samples,
                    runner.model,
                    run.is_deterministic,
                    corpus=runner.corpus,
                    judge=runner.judge,
                )
            )
        with progress.scope_progress(
            _GENERATION_PROGRESS_FRACTION,
            1 if name == JUDGE_METRIC else _GENERATION_PROGRESS_FRACTION,
        ):
            return self._metrics_cache[0].estimate(name)


@dataclass(frozen=True)
class _Expectations:
    """A cache key that lets several strategies share one `ExactEvaluator`."""

    model: LanguageModel
    prompt: str
    max_new_tokens: int
    _evaluator_cache: list[ExactEvaluator] = field(default_factory=list, compare=False)

    def compute_metrics(self, strategy: Strategy) -> dict[str, float]:
        if not self._evaluator_cache:
            model = cast(NgramModel, self.model)  # `ExactEvaluator` rejects other types.
            self._evaluator_cache.append(ExactEvaluator(model, self.prompt, self.max_new_tokens))
        exact_metrics = self._evaluator_cache[0].compute_metrics(strategy)
        return {name: getattr(exact_metrics, field) for name, field in EXACT_FIELDS.items()}


def _generate_run(
    model: LanguageModel, method: Decoder, prompt: str, count: int, max_new_tokens: int, seed: int
) -> Run:
    samples = samples_of(model, method, prompt, count, max_new_tokens, seed)
    return Run(samples, is_deterministic(model, method, samples, max_new_tokens))
