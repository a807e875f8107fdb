"""The chain that the page shows, and its cached results."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from playground.decoding import Strategy
from playground.markov import chain
from playground.markov.exact import DEFAULT_WORK_BUDGET, find_exact_unavailable_reason
from playground.markov.tabulation import (
    build_model_transitions,
    build_strategy_transitions,
    count_tail_runs,
)
from playground.markov.transitions import Transitions
from playground.ngram import NgramModel
from playground.progress import scope_progress
from playground_ui import t
from playground_ui.runtime import jobs, models, state
from playground_ui.runtime.cache import call_cached

_EXACT_BUDGET = 4 * DEFAULT_WORK_BUDGET
"""The work budget, higher than on other pages because this page needs only one matrix."""


@dataclass(frozen=True)
class ChainSpec:
    """The model, strategy and start token that define the displayed chain."""

    model: NgramModel
    """The bigram model with the user's smoother."""
    strategy: Strategy | None
    start: str
    refusal_reason: str | None
    """The reason why the selected strategy is not applied, if any."""

    def compute_walk(self) -> chain.ChainTrajectory:
        """Return the chain's distribution at every step, computed as a cached job."""
        with self._create_job(t("markov.working")):
            return call_cached(_compute_walk, self)

    def compute_asymptotics(self) -> chain.Asymptotics:
        """Return the chain's expected length and long-run behaviour, computed as a cached job."""
        with self._create_job(t("markov.solving")):
            return call_cached(_compute_asymptotics, self)

    def _create_job(self, label: str) -> AbstractContextManager[None]:
        return jobs.declare_job(
            label, call_cached(_estimate_bytes, self.model, self.strategy), t("jobs.lower_text")
        )


def build_chain_spec() -> ChainSpec:
    """Build the chain's spec from the settings, without the strategy if it cannot be tabulated."""
    settings = state.get_settings()
    model = models.train_ngram_model(settings.source, replace(settings.model, order=2))
    view = settings.views.markov
    entry = settings.find_entry(view.strategy)
    strategy = entry.method if entry and isinstance(entry.method, Strategy) else None
    refusal_reason = (
        find_exact_unavailable_reason(model, [strategy], 0, _EXACT_BUDGET) if strategy else None
    )
    start = chain.get_start_token(model, view.start)
    return ChainSpec(model, None if refusal_reason else strategy, start, refusal_reason)


def _compute_walk(chain_spec: ChainSpec) -> chain.ChainTrajectory:
    with scope_progress(0, 0.8):
        transitions = call_cached(_build_transitions, chain_spec.model, chain_spec.strategy)
    with scope_progress(0.8, 1):
        return chain.compute_trajectory(chain_spec.model, transitions, chain_spec.start)


def _compute_asymptotics(chain_spec: ChainSpec) -> chain.Asymptotics:
    transitions = call_cached(_build_transitions, chain_spec.model, chain_spec.strategy)
    return chain.compute_asymptotics(chain_spec.model, transitions, chain_spec.start)


def _build_transitions(model: NgramModel, strategy: Strategy | None) -> Transitions:
    return (
        build_model_transitions(model)
        if strategy is None
        else build_strategy_transitions(model, strategy)[0]
    )


def _estimate_bytes(model: NgramModel, strategy: Strategy | None) -> float:
    """Estimate the memory for the seen bigrams, about 150 vectors and a batch of candidate runs."""
    bigram_count = len(model.table.probabilities)
    run_count = (
        2 ** len(strategy.activation_probabilities) * int(count_tail_runs(model).sum())
        if strategy
        else 0
    )
    batch_bytes = 120 * min(run_count, 1 << 20)
    return 100 * bigram_count + 1_200 * len(model.vocabulary) + batch_bytes
