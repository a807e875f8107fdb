"""The expected values of a run's metrics, computed without sampling.

Up to order 2, and under a history-independent strategy, generation is a Markov chain on tokens.
Expectations then follow from repeatedly multiplying the state vector by its transition matrix.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from playground.arrays import Bools, Floats, Ints, Ragged
from playground.decoding import Beam, DynamicTemperature, Strategy
from playground.decoding.candidates.ranking import ROW_STRIDE
from playground.decoding.protocol import LanguageModel
from playground.errors import PlaygroundError
from playground.knobs import validate_int, validate_type
from playground.markov.tabulation import build_strategy_transitions, count_tail_runs
from playground.markov.transitions import Transitions, sum_by_group
from playground.ngram import NgramModel
from playground.ngram.counts import get_counts
from playground.progress import report_checkpoint

DEFAULT_WORK_BUDGET = 20_000_000
"""The maximum work for an interactive page, in runs of candidates."""

_MAX_BRANCH_COUNT = 64
_NEGLIGIBLE_MASS = 1e-30


@dataclass(frozen=True)
class ExactMetrics:
    """The expected values of a sample's metrics, as returned by `exact_metrics`.

    Attributes:
        naturalness: The probability that all adjacent token pairs occur in the corpus.
        copy_rate: The probability that the sample equals a sentence of the corpus.
        new_tokens: The expected number of generated tokens, without `</s>`.
        entropy: The entropy of the whole output, in nats.
        length: The expected number of tokens, including the prompt.
        cut_off: The probability that `max_new_tokens` truncates the sample.
    """

    naturalness: float
    copy_rate: float
    new_tokens: float
    entropy: float
    length: float
    cut_off: float


def exact_metrics(
    model: NgramModel,
    strategy: Strategy,
    prompt: str | Sequence[str] = "",
    max_new_tokens: int = 11,
) -> ExactMetrics:
    """Compute the values that `measure` converges to as the number of samples grows.

    Args:
        model: An `NgramModel` of order 1 or 2.
        strategy: A strategy whose stages do not depend on the tokens generated so far.
        prompt: The text or tokens that each sample starts with. Defaults to "".
        max_new_tokens: The maximum number of tokens to generate, at least 0. Defaults to 11.

    Returns:
        An `ExactMetrics` with the fields `naturalness`, `copy_rate`, `new_tokens`, `entropy`,
        `length` and `cut_off`.

    Raises:
        PlaygroundError: If `model` is not an `NgramModel` of order 1 or 2, `strategy` is not a
            history-independent `Strategy`, or `max_new_tokens` is out of range.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_sentences([["a", "b"], ["a", "c", "d"]])
        >>> result = pg.exact_metrics(pg.NgramModel(corpus, 2, pg.Mle()), pg.Strategy())
        >>> round(result.length, 3), round(result.copy_rate, 3)
        (2.5, 1.0)
    """
    return ExactEvaluator(model, prompt, max_new_tokens).compute_metrics(strategy)


def find_exact_unavailable_reason(
    model: LanguageModel,
    strategies: Iterable[Strategy | Beam],
    max_new_tokens: int,
    budget: int = DEFAULT_WORK_BUDGET,
) -> str | None:
    """Return the catalogue key of the reason why exact metrics are unavailable, or `None`."""
    if not isinstance(model, NgramModel):
        return "exact.model"
    branch_counts, nonlinear_branch_count = [], 0
    for strategy in strategies:
        if isinstance(strategy, Beam):
            return "exact.beam"
        if reason := _find_unsupported_reason(model, strategy):
            return reason
        branch_counts.append(2 ** len(strategy.activation_probabilities))
        if any(isinstance(stage, DynamicTemperature) for stage in strategy.stages):
            nonlinear_branch_count += branch_counts[-1]
    pair_count = len(model.table.probabilities) if model.order == 2 else len(model.corpus.ids) // 2
    run_count = int(count_tail_runs(model).sum()) if branch_counts else 0
    tabulation_work = 10_000 + 3 * pair_count + run_count
    propagation_work = max_new_tokens * (1_000 + pair_count // 6)
    work = sum(branch_counts) * tabulation_work + len(branch_counts) * propagation_work
    # A nonlinear branch stores and propagates each run separately.
    work += nonlinear_branch_count * run_count * (20 + max_new_tokens)
    return (
        "exact.costly"
        if work > budget or max(branch_counts, default=0) > _MAX_BRANCH_COUNT
        else None
    )


def _find_unsupported_reason(model: NgramModel, strategy: Strategy) -> str | None:
    if model.order > 2:
        return "exact.order"
    return None if strategy.is_history_independent else "exact.history"


class ExactEvaluator:
    """Precomputed data for the exact metrics of many strategies on one model, prompt and limit.

    Every pair of the corpus is among the model's listed tokens, so the natural and copied paths
    are stored as indices into that list.
    """

    def __init__(self, model: NgramModel, prompt: str | Sequence[str], max_new_tokens: int) -> None:
        if hasattr(model, "candidates") and not isinstance(model, NgramModel):
            raise PlaygroundError("exact.model")
        validate_type(NgramModel, "model", model, "NgramModel(corpus)")
        if reason := _find_unsupported_reason(model, Strategy()):
            raise PlaygroundError(reason)
        self._model = model
        self._max_new_tokens = validate_int("max_new_tokens", max_new_tokens)
        self._prompt = model.reading.tokens(prompt)
        self._start_state = model.find_state(model.ids_of(self._prompt))
        ids = np.arange(len(model.vocabulary))
        self._state_by_token = model.advance(np.zeros_like(ids), ids)
        rows, tokens, _ = model.get_listed_tokens(np.arange(model.state_count))
        self._transition_keys = rows.row_indices * ROW_STRIDE + tokens

        self._pair_first_ids, self._pair_second_ids = _list_inner_pairs(model)
        self._pair_indices = self._find_transition_indices(
            self._state_by_token[self._pair_first_ids], self._pair_second_ids
        )
        self._is_prompt_natural, self._natural_first_token_mask = _find_natural_continuations(
            model, self._prompt
        )
        self._copy_rows, copy_ids = _list_completions(model, self._prompt, self._max_new_tokens)
        states = np.roll(self._state_by_token[copy_ids], 1)
        states[self._copy_rows.starts[self._copy_rows.lengths > 0]] = self._start_state
        self._copy_states, self._copy_end_mask = states, copy_ids == model.end_id
        self._copy_indices = self._find_transition_indices(states, copy_ids)

    def compute_metrics(self, strategy: Strategy) -> ExactMetrics:
        """Return the exact metrics of `strategy`, which must be history-independent."""
        validate_type(Strategy, "strategy", strategy, "Strategy(TopP(0.9))")
        if reason := _find_unsupported_reason(self._model, strategy):
            raise PlaygroundError(reason)
        transitions, entropies = build_strategy_transitions(self._model, strategy)
        active_mass = np.zeros(self._model.state_count)
        active_mass[self._start_state] = 1
        new_tokens = entropy = 0.0
        for _ in range(self._max_new_tokens):
            report_checkpoint()
            entropy += float((active_mass * entropies).sum())
            token_mass = transitions.propagate_mass(active_mass).clip(0)
            token_mass[transitions.end_slice] = 0
            active_mass = sum_by_group(self._state_by_token, token_mass, len(active_mass))
            new_tokens += float(active_mass.sum())
            if active_mass.sum() < _NEGLIGIBLE_MASS:
                break
        return ExactMetrics(
            naturalness=min(self._compute_naturalness(transitions), 1.0),
            copy_rate=min(self._compute_copy_rate(transitions), 1.0),
            new_tokens=new_tokens,
            entropy=entropy,
            length=len(self._prompt) + new_tokens,
            cut_off=min(float(active_mass.sum()), 1.0),
        )

    def _compute_naturalness(self, transitions: Transitions) -> float:
        """Return the total probability of the paths that use only pairs of the corpus."""
        if not (self._is_prompt_natural and self._max_new_tokens):
            return float(self._is_prompt_natural)
        pair_probabilities, end_probabilities = (
            transitions.probabilities[self._pair_indices],
            transitions.end_probabilities,
        )
        natural_mass = transitions.compute_row(self._start_state) * self._natural_first_token_mask
        natural_mass[transitions.end_slice] = 0
        ended_mass, end_probabilities = (
            end_probabilities[self._start_state],
            end_probabilities[self._state_by_token],
        )
        for _ in range(self._max_new_tokens - 1):
            report_checkpoint()
            ended_mass += (natural_mass * end_probabilities).sum()
            natural_mass = sum_by_group(
                self._pair_second_ids,
                natural_mass[self._pair_first_ids] * pair_probabilities,
                len(natural_mass),
            )
            if natural_mass.sum() <= _NEGLIGIBLE_MASS * ended_mass:
                break
        return float(ended_mass + natural_mass.sum())

    def _compute_copy_rate(self, transitions: Transitions) -> float:
        """Return the total probability of the samples that equal a sentence of the corpus."""
        listed_probabilities = transitions.probabilities.take(self._copy_indices, mode="clip")
        with np.errstate(divide="ignore"):
            log_p: Floats = np.log(
                np.where(
                    self._copy_end_mask,
                    transitions.end_probabilities[self._copy_states],
                    listed_probabilities,
                )
            )
        return float(np.exp(self._copy_rows.sum_rows(log_p)).sum())

    def _find_transition_indices(self, states: Ints, tokens: Ints) -> Ints:
        return self._transition_keys.searchsorted(states * ROW_STRIDE + tokens)


def _list_inner_pairs(model: NgramModel) -> tuple[Ints, Ints]:
    """Return the first and second ids of the corpus's distinct pairs, excluding boundaries."""
    counts = get_counts(model.corpus, 2, model.open_vocabulary, model.min_count, model.boundaries)
    first_ids, second_ids = (
        counts.get_context_nodes(counts.get_node_slice(2)) - 1,
        counts.get_last_tokens(counts.get_node_slice(2)),
    )
    inner_mask = (first_ids != counts.start_node - 1) & (second_ids != model.end_id)
    return first_ids[inner_mask], second_ids[inner_mask]


def _find_natural_continuations(model: NgramModel, prompt: list[str]) -> tuple[bool, Bools]:
    """Return whether all pairs of `prompt` are in the corpus, and a mask of its seen successors."""
    corpus = model.corpus
    if not prompt:
        return True, np.ones(len(model.vocabulary), bool)
    ids = corpus.get_token_ids(prompt)
    indices = np.isin(corpus.ids, ids).nonzero()[0]
    first_ids, second_ids = corpus.ids[indices], corpus.ids[indices + 1]
    is_natural = np.isin(ids[:-1] * ROW_STRIDE + ids[1:], first_ids * ROW_STRIDE + second_ids).all()
    return bool(is_natural), np.isin(
        model.lexicon.corpus_id_by_id, second_ids[first_ids == ids[-1]]
    )


def _list_completions(
    model: NgramModel, prompt: list[str], max_new_tokens: int
) -> tuple[Ragged, Ints]:
    """Return the ids that complete `prompt` to each distinct corpus sentence within the limit.

    Each row ends with `model.end_id`, unless `max_new_tokens` truncates it just before that.
    """
    corpus = model.corpus
    starts, ends = corpus.bounds[:-1], corpus.bounds[1:]
    length_mask = ends - starts - 1 <= min(len(prompt) + max_new_tokens, len(corpus.ids))
    starts, ends = starts[length_mask], ends[length_mask]
    for token in corpus.get_token_ids(prompt):
        match_mask = corpus.ids[starts] == token
        starts, ends = starts[match_mask] + 1, ends[match_mask]
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    distinct_spans = {corpus.ids[start:end].tobytes(): (start, end) for start, end in spans}
    starts, ends = np.array(list(distinct_spans.values()), np.int64).reshape(-1, 2).T
    rows = Ragged.from_lengths(np.minimum(ends - starts, min(max_new_tokens, len(corpus.ids))))
    lexicon = model.lexicon
    ids = corpus.ids[rows.build_ranges(starts)]
    return rows, np.where(
        ids == corpus.end_id,
        model.end_id,
        lexicon.replace_unknown_ids(lexicon.id_by_corpus_id[ids]),
    )
