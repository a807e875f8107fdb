"""The record of one sample's tokens and their selection. It holds no reference to the model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from playground import progress
from playground.decoding import Beam, BeamResult, Ending, Step, Strategy, steps
from playground.decoding.protocol import NO_TOKEN, LanguageModel, has_finite_states
from playground.decoding.traces.beam_paths import estimate_result_bytes, get_best_tokens

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class SampleSpec:
    """The inputs that determine a sample, other than the model and the method."""

    prompt: Tokens = ()
    max_new_tokens: int = 11
    seed: int = 0
    sample_index: int = 0
    prefix: Tokens = ()
    """The first new tokens, which override the method's selection."""
    forced_positions: tuple[int, ...] = ()
    """The ascending positions in `prefix` whose tokens the user chose."""

    def trim_to_last_forced(self, position: int) -> "SampleSpec":
        """Return a copy whose prefix ends at the last forced token before `position`."""
        positions = tuple(index for index in self.forced_positions if index < position)
        return replace(
            self, prefix=self.prefix[: max(positions, default=-1) + 1], forced_positions=positions
        )


@dataclass(frozen=True, slots=True)
class DrawRecord:
    """The inputs and statistics of a strategy's draw at one position."""

    uniform: float
    drawn_token: str | None
    """`None` if every token was banned."""
    active_flags: tuple[bool, ...]
    """For each stochastic stage, whether it was active."""
    feedback_state: float | None
    survivor_count: int
    input_entropy: float
    output_entropy: float
    surprisal: float | None
    """The appended token's surprisal among the survivors, in bits; `None` if it was removed."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The record of one sample. Positions index the new tokens, from 0."""

    method: Strategy | Beam
    spec: SampleSpec
    tokens: Tokens
    """The new tokens, the end token included."""
    ending: Ending | None
    """`None` if the sample continues beyond `tokens`."""
    draws: tuple[DrawRecord, ...] = ()
    """One record per position for a strategy; empty for beam search."""
    searches: Mapping[Tokens, BeamResult] = field(default_factory=dict)
    """The completed beam searches, keyed by the new tokens after which each started."""

    @cached_property
    def nbytes(self) -> int:
        """The approximate memory use, in bytes."""
        return 300 * len(self.tokens) + sum(map(estimate_result_bytes, self.searches.values()))

    @property
    def length(self) -> int:
        """The number of positions. The last has no token if every token was banned there."""
        return len(self.tokens) + 1 if self.ending == "banned" else len(self.tokens)

    def clamp_position(self, token_count: int) -> int:
        """Return the position that follows `token_count` tokens, limited to the last position."""
        return min(token_count, self.length - 1)

    def get_ending(self, token_count: int) -> Ending | None:
        """Return the ending if the sample is finished after `token_count` tokens, else None."""
        return self.ending if token_count >= len(self.tokens) else None

    def search_from_prefix(self, model: LanguageModel, prefix: Tokens) -> BeamResult:
        """Return the beam search that continues the new tokens `prefix`, cached if possible."""
        assert isinstance(self.method, Beam)
        remaining_length = self.spec.max_new_tokens - len(prefix)
        return self.searches.get(prefix) or self.method.run_search(
            model, self.spec.prompt, remaining_length, prefix
        )


def build_trace(
    model: LanguageModel,
    method: Strategy | Beam,
    spec: SampleSpec,
    length: int | None = None,
    cached_traces: Iterable[Trace] = (),
) -> Trace:
    """Return the trace of the first `length` positions of a sample, by default all.

    Without a prefix it equals that sample of `generate`, or the best hypothesis of beam search.
    `cached_traces` must come from the same model. They save work and never change the result.
    """
    spec = fit_spec(model, spec)
    length = min(length or spec.max_new_tokens, spec.max_new_tokens)
    compatible_traces = _filter_compatible_traces(method, spec, cached_traces)
    for cached_trace in compatible_traces:
        if (
            cached_trace.spec == spec
            and cached_trace.length <= length
            and (cached_trace.ending or cached_trace.length == length)
        ):
            return cached_trace
    if isinstance(method, Beam):
        return _build_beam_trace(model, method, spec, length, compatible_traces)
    return _resize_trace(
        model, method, reuse_cached_draws(model, method, spec, compatible_traces), length
    )


def reuse_cached_draws(
    model: LanguageModel, strategy: Strategy, spec: SampleSpec, cached_traces: Iterable[Trace]
) -> Trace:
    """Return the longest partial trace, possibly empty, that can be copied from `cached_traces`."""
    spec = fit_spec(model, spec)
    tokens: Tokens = ()
    draws: tuple[DrawRecord, ...] = ()
    for cached_trace in _filter_compatible_traces(strategy, spec, cached_traces):
        if (valid_count := _count_valid_draws(cached_trace, spec)) > len(draws):
            tokens, draws = cached_trace.tokens[:valid_count], cached_trace.draws[:valid_count]
    return _assemble_trace(model, strategy, spec, tokens, draws)


def build_branch_spec(
    model: LanguageModel, sample_trace: Trace, position: int, token: str
) -> SampleSpec:
    """Return the spec that keeps the tokens before `position` and appends `token` there.

    The position is marked as forced unless the method generates those tokens anyway.
    """
    prefix = (*sample_trace.tokens[:position], token)
    spec = sample_trace.spec.trim_to_last_forced(position)
    if build_trace(model, sample_trace.method, spec, len(prefix), [sample_trace]).tokens == prefix:
        return spec
    return replace(spec, prefix=prefix, forced_positions=(*spec.forced_positions, position))


def trim_prefix(model: LanguageModel, prefix: Tokens) -> Tokens:
    """Return `prefix` cut after an end token, or before a token that `model` cannot generate."""
    stop_ids = {NO_TOKEN, *model.excluded_ids, *model.end_ids}
    for position, token_id in enumerate(model.ids_of(prefix).tolist()):
        if token_id in stop_ids:
            return prefix[: position + 1] if token_id in model.end_ids else prefix[:position]
    return prefix


def fit_spec(model: LanguageModel, spec: SampleSpec) -> SampleSpec:
    """Return `spec` with its prefix trimmed to what `model` can generate within the limit."""
    prefix = trim_prefix(model, spec.prefix[: spec.max_new_tokens])
    positions = sorted({position for position in spec.forced_positions if position < len(prefix)})
    return replace(spec, prefix=prefix, forced_positions=tuple(positions))


def _resize_trace(model: LanguageModel, strategy: Strategy, trace: Trace, length: int) -> Trace:
    """Return `trace` truncated or extended to `length` positions."""
    spec, tokens, draws = trace.spec, list(trace.tokens[:length]), list(trace.draws[:length])
    if len(draws) < length and not trace.ending:
        # Resume a feedback stage by replaying the last draw, which records its state.
        state = draws[-1].feedback_state if draws else None
        replay_count = int(state is not None)
        forced_tokens = dict(enumerate(spec.prefix)) | dict(enumerate(tokens))
        arguments = spec.prompt, spec.max_new_tokens, spec.seed, spec.sample_index
        new_steps = steps(
            model, strategy, *arguments, forced_tokens, len(draws) - replay_count, state
        )
        for step in islice(new_steps, replay_count, replay_count + length - len(draws)):
            draws.append(_record_draw(model, step))
            tokens += [step.token] if step.token is not None else []
    return _assemble_trace(model, strategy, spec, tuple(tokens), tuple(draws))


def _assemble_trace(
    model: LanguageModel,
    strategy: Strategy,
    spec: SampleSpec,
    tokens: Tokens,
    draws: tuple[DrawRecord, ...],
) -> Trace:
    ending = "banned" if len(tokens) < len(draws) else _detect_ending(model, spec, tokens)
    return Trace(strategy, spec, tokens, ending, draws)


def _filter_compatible_traces(
    method: Strategy | Beam, spec: SampleSpec, traces: Iterable[Trace]
) -> list[Trace]:
    """Return the `traces` that match `method` and `spec`, ignoring prefix and traced length."""
    base_spec = spec.trim_to_last_forced(0)
    return [
        trace
        for trace in traces
        if trace.method == method and trace.spec.trim_to_last_forced(0) == base_spec
    ]


def _count_valid_draws(trace: Trace, spec: SampleSpec) -> int:
    """Return the number of leading positions of `trace` whose token is the same under `spec`."""
    for position, (token, record) in enumerate(zip(trace.tokens, trace.draws, strict=False)):
        if token != (spec.prefix[position] if position < len(spec.prefix) else record.drawn_token):
            return position
    return len(trace.tokens if len(spec.prefix) > len(trace.tokens) else trace.draws)


def _record_draw(model: LanguageModel, step: Step) -> DrawRecord:
    candidates, survivors = step.funnel[0], step.funnel[-1]
    log_p = -math.inf
    if step.token is not None:
        log_p = float(
            survivors.get_log_probabilities(np.zeros(1, np.int64), model.ids_of([step.token]))[0]
        )
    return DrawRecord(
        uniform=step.throw,
        drawn_token=step.drawn_token,
        active_flags=tuple(step.active_flags),
        feedback_state=step.feedback_state,
        survivor_count=int(survivors.counts[0]),
        input_entropy=float(candidates.entropy[0]),
        output_entropy=float(survivors.entropy[0]),
        surprisal=0.0 - log_p / math.log(2) if log_p > -math.inf else None,
    )


def _build_beam_trace(
    model: LanguageModel, beam: Beam, spec: SampleSpec, length: int, cached_traces: list[Trace]
) -> Trace:
    """Search from the last forced token, and again from the prefix's end if it leaves that path."""
    cached_searches = {
        start: search for trace in cached_traces for start, search in trace.searches.items()
    }
    empty_trace, searches = Trace(beam, spec, (), None, searches=cached_searches), {}
    tokens, is_banned = spec.prefix, False
    for start in (spec.trim_to_last_forced(len(spec.prefix)).prefix, spec.prefix):
        if _detect_ending(model, spec, start) or len(start) == len(spec.prefix) >= length:
            break
        result = searches[start] = empty_trace.search_from_prefix(model, start)
        if (best_tokens := start + get_best_tokens(result))[: len(spec.prefix)] == spec.prefix:
            tokens, is_banned = (
                best_tokens,
                result.best.ending == "banned" and len(best_tokens) < length,
            )
            break
    ending = "banned" if is_banned else _detect_ending(model, spec, tokens[:length])
    reusable_searches = {
        start: search for start, search in cached_searches.items() if tokens[: len(start)] == start
    }
    return Trace(beam, spec, tokens[:length], ending, searches=reusable_searches | searches)


def _detect_ending(model: LanguageModel, spec: SampleSpec, tokens: Sequence[str]) -> Ending | None:
    if tokens and model.ids_of(tokens[-1:])[0] in model.end_ids:
        return "end"
    return "length" if len(tokens) == spec.max_new_tokens else None


def build_traces(
    model: LanguageModel,
    requests: Sequence[tuple[Strategy | Beam, SampleSpec]],
    length: int,
    cached_traces: Iterable[Trace] = (),
) -> list[Trace]:
    """Return `build_trace` for each of `requests`, which must have the same prompt."""
    traces, batched_fraction = list(cached_traces), 0 if has_finite_states(model) else 0.5
    if batched_fraction:  # A neural model computes the logits of all prefixes in one batch.
        with progress.scope_progress(0, batched_fraction):
            partial_traces = [
                reuse_cached_draws(model, method, spec, traces)
                for method, spec in requests
                if isinstance(method, Strategy)
            ]
            traces += _extend_in_lockstep(model, partial_traces, length)
    with progress.scope_progress(batched_fraction, 1):
        return [
            build_trace(model, *request, length, traces)
            for request in progress.track_progress(requests)
        ]


def _extend_in_lockstep(model: LanguageModel, traces: list[Trace], length: int) -> list[Trace]:
    """Return `traces` extended to `length`, one position at a time and the shortest first."""
    while active_traces := [
        trace for trace in traces if not trace.ending and trace.length < length
    ]:
        position = min(trace.length for trace in active_traces)
        shortest_traces = [trace for trace in active_traces if trace.length == position]
        with progress.scope_progress(position / length, (position + 1) / length):
            _prefetch_candidates(model, shortest_traces)
            traces = [
                build_trace(model, trace.method, trace.spec, position + 1, [trace])
                if trace in shortest_traces
                else trace
                for trace in traces
            ]
    return traces


def _prefetch_candidates(model: LanguageModel, traces: list[Trace]) -> None:
    """Fill the model's cache with the next candidates of equally long `traces`, in one batch."""
    new_ids = np.array([model.ids_of(tokens) for tokens in {trace.tokens for trace in traces}])
    states = model.start(model.ids_of(traces[0].spec.prompt))[np.zeros(len(new_ids), np.int64)]
    for column in new_ids.T:
        states = model.advance(states, column)
    for _ in model.candidates(states):
        pass
