"""The details of one position of a trace: the candidates, stage effects and selected token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.decoding import Beam, Strategy
from playground.decoding.batch import build_history
from playground.decoding.beam import ExtensionStatus
from playground.decoding.candidates.rerank import rerank_tokens
from playground.decoding.candidates.runs import Candidates
from playground.decoding.protocol import LanguageModel, compute_next_candidates
from playground.decoding.stages.base import StageContext, StochasticStage
from playground.decoding.stages.history import History
from playground.decoding.traces.beam_paths import backtrack_extensions, get_best_tokens
from playground.decoding.traces.effects import StageEffect, Tie, compute_effect, find_last_tie
from playground.decoding.traces.summary import SummaryRow, summarize_funnel
from playground.decoding.traces.trace import DrawRecord, Tokens, Trace


@dataclass(frozen=True)
class BeamCandidate:
    """One of the best extensions at a beam search step, with its complete token sequence."""

    tokens: Tokens
    """All tokens of the hypothesis, prompt included."""
    log_probability: float
    score: float
    fate: ExtensionStatus
    is_continuation: bool
    """Whether it extends the trace's tokens."""
    is_on_best_path: bool
    """Whether it is a prefix of the search's best hypothesis."""


def find_search_prefix(model: LanguageModel, sample_trace: Trace, position: int) -> Tokens:
    """Return the new tokens that precede the beam search which decides `position`.

    They end at the last forced token or, if the trace has left that search's path, at `position`.
    """
    prefix = sample_trace.spec.trim_to_last_forced(position).prefix
    best_tokens = prefix + get_best_tokens(sample_trace.search_from_prefix(model, prefix))
    context = sample_trace.tokens[:position]
    return prefix if best_tokens[:position] == context else context


def list_beam_candidates(
    model: LanguageModel, sample_trace: Trace, position: int
) -> list[BeamCandidate]:
    """Return the beam's candidates at `position`, best first; none if every token is banned."""
    prefix = find_search_prefix(model, sample_trace, position)
    result, depth = sample_trace.search_from_prefix(model, prefix), position - len(prefix)
    if depth >= len(result.steps):
        return []
    path, candidates = (-1, *result.best.path, None), []
    for index, extension in enumerate(result.steps[depth]):
        tokens = [ancestor.token for ancestor in backtrack_extensions(result, depth + 1, index)]
        candidates.append(
            BeamCandidate(
                (*sample_trace.spec.prompt, *prefix, *tokens),
                extension.log_probability,
                extension.score,
                extension.fate,
                is_continuation=extension.parent == path[depth],
                is_on_best_path=index == path[depth + 1],
            )
        )
    return candidates


@dataclass(frozen=True)
class Decision:
    """The token selection at one position of a trace, summarized for display."""

    position: int
    token: str | None
    """The appended token; `None` if every token was banned."""
    selected_token: str | None
    """The token that the method selected, which the trace's prefix may override."""
    rows: list[SummaryRow]
    is_forced: bool = False
    draw_record: DrawRecord | None = None
    """The record of the draw; `None` in beam search."""
    effects: Sequence[StageEffect] = ()
    beam_candidates: Sequence[BeamCandidate] = ()
    beam_tie: Tie | None = None

    @property
    def candidate_count(self) -> int:
        """The number of tokens in the model's distribution."""
        return sum(row.counts[0] for row in self.rows)

    @property
    def survivor_count(self) -> int:
        """The number of tokens that remain after the last stage."""
        return sum(row.counts[-1] for row in self.rows)

    @property
    def survivor_mass(self) -> float:
        """The total probability of the survivors under the model."""
        return min(sum(row.masses[0] for row in self.rows if row.group == "kept"), 1)

    @property
    def last_column(self) -> int:
        """The index of the final distribution in a row's tuples. Index 0 is the model's."""
        return len(self.effects) if self.draw_record else 1

    @property
    def decisive_effect(self) -> StageEffect | None:
        """The effect of the last stage that removed a token, or else that changed anything."""
        return max(
            reversed(self.effects),
            key=lambda effect: (
                effect.kept_count < effect.input_count,
                effect.outcome not in ("idle", "inactive"),
            ),
            default=None,
        )


def build_decision(
    model: LanguageModel, sample_trace: Trace, position: int, max_row_count: int
) -> Decision:
    """Return the decision at `position`, with the vocabulary in at most `max_row_count` rows."""
    prompt_ids = model.ids_of(sample_trace.spec.prompt)
    new_ids = model.ids_of(sample_trace.tokens[:position])
    candidates = compute_next_candidates(model, prompt_ids, new_ids)
    token = sample_trace.tokens[position] if position < len(sample_trace.tokens) else None
    is_forced = position in sample_trace.spec.forced_positions
    if isinstance(sample_trace.method, Beam):
        beam = list_beam_candidates(model, sample_trace, position)
        best_token = next((entry.tokens[-1] for entry in beam if entry.is_on_best_path), None)
        rows, tie = _summarize_beam_step(
            model, candidates, beam, _encode_tokens(model, best_token, token), max_row_count
        )
        return Decision(
            position, token, best_token, rows, is_forced, beam_candidates=beam, beam_tie=tie
        )
    record = sample_trace.draws[position]
    history = build_history(model, sample_trace.method, prompt_ids, new_ids)
    funnel, effects = _replay_stages(model, candidates, sample_trace.method, record, history)
    rows = summarize_funnel(
        funnel,
        model.vocabulary,
        max_row_count,
        pinned_ids=_encode_tokens(model, record.drawn_token, token),
        moved_ids=set(
            _encode_tokens(model, *(target for effect in effects for target in effect.targets))
        ),
        is_reordered=any(effect.outcome == "reorder" for effect in effects),
    )
    return Decision(position, token, record.drawn_token, rows, is_forced, record, effects)


def _replay_stages(
    model: LanguageModel,
    candidates: Candidates,
    strategy: Strategy,
    record: DrawRecord,
    history: History,
) -> tuple[list[Candidates], list[StageEffect]]:
    """Rerun `strategy` as in `record`, and return its funnel and each stage's effect."""
    active_mask, state = (
        np.array(record.active_flags, bool)[:, np.newaxis],
        np.array([record.feedback_state or 0.0]),
    )
    funnel = strategy.compute_funnel(candidates, active_mask, history, state)
    active_flags, effects = iter(record.active_flags), []
    for stage, stage_input, stage_output in zip(strategy.stages, funnel, funnel[1:], strict=False):
        is_active = not isinstance(stage, StochasticStage) or next(active_flags)
        context = StageContext(history, state, np.array([is_active]))
        effects.append(compute_effect(stage, stage_input, stage_output, context, model.vocabulary))
    return funnel, effects


def _summarize_beam_step(
    model: LanguageModel,
    candidates: Candidates,
    beam: list[BeamCandidate],
    pinned_ids: list[int],
    max_row_count: int,
) -> tuple[list[SummaryRow], Tie | None]:
    """Return the summary rows of a beam step, and the tie that pruning splits, if any.

    The survivors are the tokens that extend the trace's hypothesis and are not pruned.
    """
    continuations = [entry for entry in beam if entry.is_continuation]
    unpruned = [entry for entry in continuations if entry.fate != "pruned"]
    token_ids = np.sort(model.ids_of([entry.tokens[-1] for entry in unpruned])).astype(np.int64)
    rows = np.zeros_like(token_ids)
    log_p = candidates.get_log_probabilities(rows, token_ids)
    survivors = rerank_tokens(Candidates.create_empty(1), rows, token_ids, log_p)[0].shift_logits()
    is_tie_split = unpruned and unpruned[-1].log_probability in {
        entry.log_probability for entry in continuations if entry.fate == "pruned"
    }
    tie = (
        find_last_tie(candidates, candidates.lookup_ranks(rows, token_ids))
        if is_tie_split
        else None
    )
    return summarize_funnel(
        [candidates, survivors], model.vocabulary, max_row_count, pinned_ids, token_ids.tolist()
    ), tie


def _encode_tokens(model: LanguageModel, *tokens: str | None) -> list[int]:
    return model.ids_of([token for token in tokens if token is not None]).tolist()
