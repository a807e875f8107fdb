"""The Compare page's runs. Each is cached separately, so editing a strategy reruns only it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, NamedTuple

from playground import neural, progress
from playground.decoding import Strategy
from playground.decoding.protocol import LanguageModel
from playground.experiments.comparison import StrategyResult, evaluate_strategy
from playground.experiments.diagnosis import SmoothingLoss, measure_smoothing_loss
from playground.experiments.runner import EXACT_FIELDS, Runner
from playground.markov.exact import DEFAULT_WORK_BUDGET, find_exact_unavailable_reason
from playground.metrics.definitions import METRICS
from playground.metrics.metric_selection import JUDGE_METRIC, MetricSelection, can_hold_out
from playground.metrics.real_text import RealText
from playground.settings.limits import LIMITS
from playground_ui import t
from playground_ui.runtime import runs, state
from playground_ui.runtime.cache import call_cached
from playground_ui.widgets import labels

DIVERSITY_METRIC = "distinct_2"
_MAX_PREVIEW_TOKENS = 50_000
_FAST_EXACT_BUDGET = DEFAULT_WORK_BUDGET // 5


@dataclass(frozen=True)
class ComparisonPlan:
    """The models and metrics to compare. Constructing it generates no samples."""

    models: tuple[LanguageModel, ...]
    metric_choice: MetricSelection
    metrics: tuple[str, ...]
    has_details: bool

    @property
    def quality_metric(self) -> str:
        """The metric that the scatter plot shows against diversity."""
        names = (name for name in (JUDGE_METRIC, "likeness", "naturalness") if name in self.metrics)
        default = self.metric_choice.quality_metric
        return next(names, "perplexity" if default == JUDGE_METRIC else default)

    @property
    def ranking_metric(self) -> str | None:
        """The metric that ranks strategies by similarity to real text, or None if none does."""
        if JUDGE_METRIC in self.metrics:
            return JUDGE_METRIC if runs.get_reference_corpus(self.models[0]) else None
        return "likeness" if self.metric_choice.quality_metric == "likeness" else None


@dataclass
class ModelResults:
    """One model's runner and the result of each strategy, keyed by slot."""

    runner: Runner
    by_slot: dict[int, StrategyResult] = field(default_factory=dict)


class StrategyRow(NamedTuple):
    """The result of one strategy on one model, with its labels."""

    slot: int
    label: str
    model_label: str
    """The model's name if two models are compared, else ""."""
    result: StrategyResult

    @property
    def full_label(self) -> str:
        """The strategy's label, followed by the model's if there is one."""
        return f"{self.label} · {self.model_label}" if self.model_label else self.label


@dataclass
class Comparison:
    """The results of a `ComparisonPlan`, filled in as the runs finish."""

    plan: ComparisonPlan
    labels: dict[int, str]
    models: list[ModelResults]
    real_text: RealText | None = None
    smoothing_loss: SmoothingLoss | None = None
    no_exact_reasons: list[str] = field(default_factory=list)
    """Catalogue keys of the reasons why some exact values are unavailable."""
    is_exact_slow: bool = False

    def get_model_name(self, results: ModelResults) -> str:
        """Return the localized model name of `results`, or "" if there is only one model."""
        model_type = runs.get_model_type(results.runner.model)
        return t(f"compare.models.{model_type}") if len(self.models) > 1 else ""

    def get_better_direction(self, metric: str) -> Literal["higher", "lower"] | None:
        """Return the preferred direction of `metric`, or None if it has none.

        If real text was measured, exceeding its diversity or undercutting its repetition is not
        better, so only likeness and copy rate keep their direction.
        """
        keeps_direction = self.real_text is None or metric in ("likeness", "copy_rate")
        return METRICS[metric].preferred_direction if keeps_direction else None

    def iterate_rows(self, model_results: ModelResults | None = None) -> Iterator[StrategyRow]:
        """Yield a row for each finished run, on all models or only on `model_results`."""
        for (slot, label), results in product(
            self.labels.items(), [model_results] if model_results else self.models
        ):
            if slot in results.by_slot:
                yield StrategyRow(slot, label, self.get_model_name(results), results.by_slot[slot])

    @property
    def has_exact(self) -> bool:
        """Whether any strategy has exact metric values."""
        return any(row.result.exact_values for row in self.iterate_rows())


def uses_neural_model() -> bool:
    """Return True if the settings need a neural model as generator or judge, without loading it."""
    settings = state.get_settings()
    view = settings.views.compare
    uses_judge = JUDGE_METRIC in (view.metrics or ()) and neural.is_available()
    return settings.model_kind == "neural" or view.both_models or uses_judge


def is_previewable() -> bool:
    """Return True if the comparison is cheap enough to precompute for many slider values."""
    settings = state.get_settings()
    token_count = settings.samples * (len(settings.prompt) + settings.max_new_tokens)
    return token_count <= _MAX_PREVIEW_TOKENS and not uses_neural_model()


def build_plan() -> ComparisonPlan:
    """Load the models and resolve the metrics that the current settings select."""
    view = state.get_settings().views.compare
    models = (
        (state.get_backoff_model(), state.get_neural_model())
        if view.both_models
        else (state.get_selected_model(),)
    )
    selection = runs.select_metrics_for_model(models)
    has_details = view.metrics is not None if view.details is None else view.details
    return ComparisonPlan(models, selection, selection.resolve_metrics(view.metrics), has_details)


def run_comparison(
    plan: ComparisonPlan, on_progress: Callable[[Comparison], object] = lambda _: None
) -> Comparison:
    """Run every strategy on every model as one job. `on_progress` is called after each run."""
    entries = state.get_settings().strategies
    metrics = sorted(
        {
            *plan.metrics,
            DIVERSITY_METRIC,
            plan.quality_metric,
            plan.ranking_metric or DIVERSITY_METRIC,
        }
    )
    runners = [runs.create_runner(model, metrics, uses_neural_model()) for model in plan.models]
    methods, first_runner = [entry.method for entry in entries], runners[0]
    LIMITS.check_limit(
        "run_tokens", first_runner.count * first_runner.max_new_tokens * len(entries) * len(runners)
    )
    LIMITS.check_history_tokens(methods, first_runner.count * first_runner.max_new_tokens)

    comparison = Comparison(
        plan, labels.build_strategy_labels(entries), list(map(ModelResults, runners))
    )
    with runs.declare_run_job(t("compare.working"), runners, methods, metrics):
        if plan.ranking_metric:
            with progress.scope_progress(0, 0.05):
                comparison.real_text = first_runner.measure_real_text(metrics)
        with progress.scope_progress(0.05, 0.95):
            for entry, results in progress.track_progress(
                list(product(entries, comparison.models))
            ):
                results.by_slot[entry.slot] = evaluate_strategy(
                    results.runner, entry.method, metrics
                )
                on_progress(comparison)
        if can_hold_out(first_runner.reference_corpus):
            comparison.smoothing_loss = measure_smoothing_loss(first_runner)
        if plan.has_details and len(runners) == 1 and EXACT_FIELDS.keys() & plan.metrics:
            _add_exact_values(comparison)
    return comparison


def _add_exact_values(comparison: Comparison) -> None:
    [results] = comparison.models
    runner = results.runner

    def find_unavailable_reason(
        *strategies: Strategy, budget: int = DEFAULT_WORK_BUDGET
    ) -> str | None:
        return call_cached(
            find_exact_unavailable_reason, runner.model, strategies, runner.max_new_tokens, budget
        )

    stochastic_strategies = {
        slot: result.method
        for slot, result in results.by_slot.items()
        if isinstance(result.method, Strategy) and not result.is_deterministic
    }
    reasons = {
        slot: find_unavailable_reason(strategy) for slot, strategy in stochastic_strategies.items()
    }
    solvable_strategies = {
        slot: strategy for slot, strategy in stochastic_strategies.items() if not reasons[slot]
    }
    comparison.no_exact_reasons = list(dict.fromkeys(filter(None, reasons.values())))
    comparison.is_exact_slow = bool(
        solvable_strategies
        and find_unavailable_reason(*solvable_strategies.values(), budget=_FAST_EXACT_BUDGET)
    )
    if state.get_settings().views.compare.slow_exact or not comparison.is_exact_slow:
        for slot, strategy in solvable_strategies.items():
            results.by_slot[slot] = replace(
                results.by_slot[slot], exact_values=runner.compute_exact_metrics(strategy)
            )
