"""The panels that the page shows, and the trace of each."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from typing import Literal

import numpy as np
import streamlit as st

from playground.arrays import Ragged
from playground.decoding import Beam, Strategy, TopP
from playground.decoding.cost import estimate_decoding_bytes
from playground.decoding.protocol import LanguageModel
from playground.decoding.traces.trace import SampleSpec, Trace, build_traces
from playground.ngram.counts import get_counts
from playground.ngram.lookup import Lookup
from playground.ngram.trie import UNSEEN
from playground.settings import Settings
from playground.settings.experiment import SLOT_COUNT
from playground.settings.views.step import UNLISTED_SLOT, Branch, Replay
from playground.text import END, Corpus
from playground_ui import t
from playground_ui.runtime import jobs, neural_models, state
from playground_ui.runtime.cache import build_cache_key, call_cached
from playground_ui.widgets import labels

NGRAM_MODEL_NAME = ""
"""The model name that identifies the n-gram model."""
_LAST_TRACES_KEY = "step traces"
_NGRAM_CHUNK_LENGTH = 4
"""The number of positions by which an n-gram model's trace is extended at a time."""


@dataclass(frozen=True)
class Panel:
    """A listed or unlisted strategy, paired with one model."""

    slot: int
    colour_slot: int
    """The slot that determines the panel's colour and marker shape."""
    label: str
    method: Strategy | Beam
    path: str
    """The settings path of `method`."""
    model_name: str
    """The name of a neural model, or `NGRAM_MODEL_NAME`."""

    @property
    def model_type(self) -> Literal["ngram", "neural"]:
        """The value of the `model_kind` setting that selects the panel's model."""
        return "ngram" if self.model_name == NGRAM_MODEL_NAME else "neural"

    @property
    def key(self) -> str:
        """The suffix that makes the panel's widget keys unique."""
        return str(self.slot) if self.model_name == NGRAM_MODEL_NAME else f"neural{self.slot}"


def list_visible_panels(settings: Settings) -> list[tuple[Panel, Panel]]:
    """Return each visible panel with its leader, the panel whose sentence it follows."""
    view, panels, opened_slot = (
        settings.views.step,
        build_panels_by_slot(settings),
        _get_opened_slot(settings),
    )
    if view.context == "models":
        model_panels = _build_model_panels(settings, panels)
        return [
            (panel, panel)
            for panel in model_panels
            if view.opened_model in (None, panel.model_type)
        ]
    hidden_slots = {entry.slot for entry in settings.strategies if not entry.on_step}
    enabled_panels = [panel for panel in panels.values() if panel.slot not in hidden_slots]
    leaders = [panel for panel in enabled_panels if panel.slot == view.leader] or enabled_panels
    return [
        (panel, leaders[0] if view.context == "shared" and leaders else panel)
        for panel in (enabled_panels if opened_slot is None else [panels[opened_slot]])
    ]


def is_opened(settings: Settings) -> bool:
    """Return whether one panel is opened as a funnel, with a column per stage."""
    view = settings.views.step
    return (
        view.opened_model if view.context == "models" else _get_opened_slot(settings)
    ) is not None


def _get_opened_slot(settings: Settings) -> int | None:
    view = settings.views.step
    exists = view.guest if view.opened == UNLISTED_SLOT else settings.find_entry(view.opened)
    return view.opened if exists else None


def build_panels_by_slot(settings: Settings) -> dict[int, Panel]:
    """Map each strategy's slot to its panel on the model selected in the sidebar."""
    names, model_name, panels = (
        labels.build_strategy_labels(settings.strategies),
        get_selected_model_name(settings),
        {},
    )
    if method := settings.views.step.guest:
        free_slot = next((slot for slot in range(SLOT_COUNT) if slot not in names), 0)
        label, path = labels.format_stage_chain(method), "views.step.guest"
        panels[UNLISTED_SLOT] = Panel(UNLISTED_SLOT, free_slot, label, method, path, model_name)
    for index, entry in enumerate(settings.strategies):
        slot, path = entry.slot, f"strategies.{index}.method"
        panels[slot] = Panel(slot, slot, names[slot], entry.method, path, model_name)
    return panels


def get_selected_model_name(settings: Settings) -> str:
    """Return the name of the model selected in the sidebar."""
    return get_neural_model_name(settings) if settings.model_kind == "neural" else NGRAM_MODEL_NAME


def get_neural_model_name(settings: Settings) -> str:
    """Return the resolved name of the neural model in `settings`, even if it is not selected."""
    return neural_models.resolve_model_name(settings.neural_model)


def load_model(name: str) -> LanguageModel:
    """Return the neural model `name`, or the n-gram model for `NGRAM_MODEL_NAME`."""
    return state.get_backoff_model() if name == NGRAM_MODEL_NAME else neural_models.get_model(name)


def _build_model_panels(settings: Settings, panels: dict[int, Panel]) -> list[Panel]:
    """Return one strategy's panel for each of the two models.

    The leader is preferred, then a top-p strategy, whose survivors differ most between models.
    """

    def get_priority(panel: Panel) -> tuple[bool, bool]:
        stages = panel.method.stages if isinstance(panel.method, Strategy) else ()
        return panel.slot == settings.views.step.leader, TopP in map(type, stages)

    if not panels:
        return []
    panel, neural_name = max(panels.values(), key=get_priority), get_neural_model_name(settings)
    titles = {NGRAM_MODEL_NAME: t("step.models.ngram"), neural_name: neural_name}
    return [replace(panel, label=title, model_name=name) for name, title in titles.items()]


_TraceRequests = tuple[tuple[Panel, Panel, SampleSpec], ...]
"""For each panel: the panel, its leader and the leader's sample spec."""
_TracePairs = list[tuple[Trace, Trace]]
"""For each panel: the leader's trace and the panel's trace."""


@dataclass(frozen=True)
class PanelData:
    """A panel with its model and traces at the current step."""

    panel: Panel
    leader: Panel
    """The panel whose sentence is displayed: `panel` itself, unless the context is shared."""
    leader_trace: Trace
    panel_trace: Trace
    """The trace of the panel's method along the leader's sentence."""
    step: int
    model: LanguageModel

    @property
    def is_leader(self) -> bool:
        """Whether the panel displays its own sentence."""
        return self.panel == self.leader

    @property
    def position(self) -> int:
        """The position of the displayed decision: `step`, clamped to the leader's trace."""
        return self.leader_trace.clamp_position(self.step)


@dataclass(frozen=True)
class _CachedTraces:
    """Earlier traces to resume from. They only save work, so cache keys exclude them."""

    traces: Sequence[Trace] = field(compare=False)


def load_visible_panels() -> tuple[PanelData, ...]:
    """Load the data of the visible panels, and store their traces for later calls to resume."""
    with create_job():
        panels = load_panels(is_preview=False)
    st.session_state[_LAST_TRACES_KEY] = traces = dict[Hashable, list[Trace]]()
    for panel_data in panels:
        traces.setdefault(build_cache_key(panel_data.model), []).extend(
            (panel_data.leader_trace, panel_data.panel_trace)
        )
    return panels


def create_job(nbytes: float = 0) -> AbstractContextManager[None]:
    """Declare the page's job, with an estimated memory use of `nbytes`."""
    return jobs.declare_job(t("step.working"), nbytes, t("step.lower"))


def count_new_tokens(panels: Sequence[PanelData]) -> int:
    """Return the number of generated tokens in the longest sentence at the current step."""
    return max((min(data.step, len(data.leader_trace.tokens)) for data in panels), default=0)


def is_finished(panels: Sequence[PanelData]) -> bool:
    """Return whether every sentence has ended by the current step."""
    return all(data.leader_trace.get_ending(data.step) for data in panels)


def build_sample_spec(settings: Settings, model: LanguageModel, panel: Panel) -> SampleSpec:
    """Return the spec of the panel's sample, with the prefix of a matching branch or replay."""
    view, prompt = settings.views.step, tuple(model.reading.tokens(settings.prompt))
    spec = SampleSpec(prompt, settings.max_new_tokens, settings.seed, view.sample)
    if branch := find_branch(view.branches, panel.slot, panel.model_name, settings.prompt):
        return replace(spec, prefix=branch.tokens, forced_positions=branch.forced_positions)
    sample_parameters = settings.prompt, settings.max_new_tokens, settings.seed, view.sample
    if view.replay and view.replay == Replay(
        panel.model_name, panel.method, *sample_parameters, view.replay.tokens
    ):
        return replace(spec, prefix=view.replay.tokens)
    return spec


def find_branch(branches: Sequence[Branch], slot: int, model: str, prompt: str) -> Branch | None:
    """Return the first of `branches` that has this `slot`, `model` name and `prompt`."""
    key = slot, model, prompt
    return next(
        (branch for branch in branches if (branch.slot, branch.model, branch.prompt) == key), None
    )


def replace_branch(settings: Settings, panel: Panel, spec: SampleSpec) -> tuple[Branch, ...]:
    """Return the view's branches, with the panel's branch replaced by the prefix of `spec`."""
    branches = settings.views.step.branches
    other_branches = [
        branch
        for branch in branches
        if (branch.slot, branch.model) != (panel.slot, panel.model_name)
    ]
    panel_branch = Branch(
        panel.slot, settings.prompt, spec.prefix, spec.forced_positions, panel.model_name
    )
    return (*other_branches, panel_branch) if spec.forced_positions else tuple(other_branches)


def has_boundary_tokens(model: LanguageModel) -> bool:
    """Return whether `model` delimits sentences with `<s>` and `</s>`."""
    return any(model.vocabulary[end] == END for end in model.end_ids)


def find_unseen_pairs(
    reference: Corpus | None, sample_trace: Trace, has_boundaries: bool
) -> list[bool]:
    """Return, for each generated token, whether the bigram it ends is absent from `reference`.

    With `has_boundaries`, a sentence's first token forms a bigram with `<s>`.
    """
    if reference is None:
        return [False] * len(sample_trace.tokens)
    tokens = [*sample_trace.spec.prompt[-1:], *sample_trace.tokens]
    sentence_bounds = Ragged(np.array([0, len(tokens)]))
    bigram_nodes = Lookup.from_ids(
        get_counts(reference, 2), 2, reference.get_token_ids(tokens), sentence_bounds
    ).ngram_nodes[1]
    unseen_mask = bigram_nodes == UNSEEN
    unseen_mask[:1] &= has_boundaries
    return unseen_mask.tolist()[len(tokens) - len(sample_trace.tokens) :]


def load_panels(*, is_preview: bool) -> tuple[PanelData, ...]:
    """Trace the visible panels and return their data. With `is_preview`, nothing is cached.

    A neural model traces all its panels in one batch. An n-gram model traces each sentence
    separately, so that a change to one strategy leaves the others cached.
    """
    settings, panels = state.get_settings(), list[PanelData]()
    step, last_traces = settings.views.step.step, st.session_state.get(_LAST_TRACES_KEY, {})
    get_model = cache(load_model)
    batches = groupby(list_visible_panels(settings), lambda pair: pair[0].model_name or pair[1])
    for pairs in (list(batch) for _, batch in batches):
        model = get_model(name := pairs[0][0].model_name)
        trace_requests = tuple(
            (*pair, build_sample_spec(settings, model, pair[1])) for pair in pairs
        )
        chunk_length = _NGRAM_CHUNK_LENGTH if name == NGRAM_MODEL_NAME and not is_preview else 1
        length = _compute_trace_length(settings, chunk_length)
        arguments = (
            model,
            trace_requests,
            length,
            _CachedTraces(last_traces.get(build_cache_key(model), ())),
        )
        with create_job(_estimate_bytes(model, trace_requests)):
            if is_preview:
                with jobs.start_job():
                    batch_traces = _build_trace_pairs(*arguments)
            else:
                batch_traces = call_cached(_build_trace_pairs, *arguments)
        for pair, traces in zip(pairs, batch_traces, strict=True):
            panels.append(PanelData(*pair, *traces, step, model))
    return tuple(panels)


def _estimate_bytes(model: LanguageModel, trace_requests: _TraceRequests) -> float:
    """Estimate peak memory. Only beam search, which runs to the length limit, needs much."""
    spec = trace_requests[0][2]
    sizes = len(spec.prompt), 1, spec.max_new_tokens
    beams = (panel.method for panel, _, _ in trace_requests if isinstance(panel.method, Beam))
    return max(
        (call_cached(estimate_decoding_bytes, model, beam, *sizes) for beam in beams), default=0
    )


def _build_trace_pairs(
    model: LanguageModel, trace_requests: _TraceRequests, length: int, cached: _CachedTraces
) -> _TracePairs:
    """Trace the leaders, then trace each other panel along its leader's sentence."""
    specs = {leader: spec for _, leader, spec in trace_requests}
    requests = [(leader.method, spec) for leader, spec in specs.items()]
    traces = dict(zip(specs, build_traces(model, requests, length, cached.traces), strict=True))
    if followers := [panel for panel, leader, _ in trace_requests if panel != leader]:
        (leader_trace,) = traces.values()
        follower_spec = replace(leader_trace.spec, prefix=leader_trace.tokens)
        requests = [(panel.method, follower_spec) for panel in followers]
        follower_traces = build_traces(model, requests, leader_trace.length, cached.traces)
        traces |= zip(followers, follower_traces, strict=True)
    return [(traces[leader], traces[panel]) for panel, leader, _ in trace_requests]


def _compute_trace_length(settings: Settings, chunk_length: int) -> int:
    """Return the number of positions to trace. An opened panel needs the future ones too."""
    length = (settings.views.step.step // chunk_length + 1) * chunk_length
    return settings.max_new_tokens if is_opened(settings) else min(length, settings.max_new_tokens)
