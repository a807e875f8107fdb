"""The bigram model as a Markov chain on tokens.

X(k) is the distribution of the token k steps after the start, and X(k) = P^k X(0) with
P[i, j] = P(token i | token j). `</s>` is absorbing, unless the chain restarts.
A model without boundaries has no `</s>`, and `<s>` then denotes its empty context.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from playground.arrays import Floats, Ints
from playground.markov.diagram import select_edges
from playground.markov.long_run import Occupancy, compute_occupancy
from playground.markov.transitions import Transitions, sum_by_group
from playground.ngram import NgramModel
from playground.ngram.cells import parse_input_tokens
from playground.progress import report_checkpoint, track_progress
from playground.text import END, START

MAX_STEP_COUNT = 60
TOP_TOKEN_COUNT = 12
"""The maximum number of distinct tokens that a table lists for one distribution."""

_NOISE_FLOOR = 1e-13


@dataclass(frozen=True, eq=False)
class TokenChain:
    """A chain whose states are the tokens of a bigram model's vocabulary."""

    transitions: Transitions
    state_by_token: Ints
    """For each token, its state in `transitions`, or -1 if the token is absorbing."""

    @classmethod
    def from_model(
        cls, model: NgramModel, transitions: Transitions, restart_token: str | None = None
    ) -> Self:
        """Build the chain. `</s>` has the row of `restart_token`, or is absorbing if it is None."""
        state_by_token = np.arange(len(model.vocabulary)) + 1
        if model.lexicon.start_id >= 0:
            state_by_token[model.lexicon.start_id] = _get_state(model, START)
        if model.end_id >= 0:
            state_by_token[model.end_id] = (
                -1 if restart_token is None else _get_state(model, restart_token)
            )
        return cls(transitions, state_by_token)

    def propagate_mass(self, mass: Floats) -> Floats:
        """Return the distribution over tokens one step after `mass`."""
        report_checkpoint()
        state_mass = sum_by_group(
            self.state_by_token + 1, mass, len(self.transitions.end_probabilities) + 1
        )[1:]
        return self.transitions.propagate_mass(state_mass) + mass * (self.state_by_token < 0)

    def compute_row(self, token: int) -> Floats:
        """Return the distribution of the token that follows `token`."""
        if self.state_by_token[token] < 0:
            return np.eye(1, len(self.state_by_token), token)[0]
        return self.transitions.compute_row(self.state_by_token[token])

    def find_dominant_transitions(self) -> tuple[Ints, Ints, Floats]:
        """Return the sources, targets and probabilities of the listed transitions above 0.9."""
        table = self.transitions
        sources = table.rows.row_indices - 1
        regular_tokens = (self.state_by_token == np.arange(len(self.state_by_token)) + 1).nonzero()[
            0
        ]
        dominant_mask = (table.probabilities > 0.9) & np.isin(sources, regular_tokens)
        return (
            sources[dominant_mask],
            table.tokens[dominant_mask],
            table.probabilities[dominant_mask],
        )


@dataclass(frozen=True, eq=False)
class ChainTrajectory:
    """The first `MAX_STEP_COUNT` steps from one start. Arrays have an entry for each k from 0."""

    top_tokens: pd.DataFrame
    """Columns `step`, `token` and `p`: the most probable tokens of each X(k), excluding `</s>`."""
    flow: pd.DataFrame
    """The same columns for the most visited tokens at every step, sorted by their peak step."""
    has_end_token: bool
    """Whether the model has `</s>`."""
    ended_mass: Floats
    remaining_mass: Floats
    """The probability that is neither on `</s>` nor on one of `top_tokens`."""
    states: pd.DataFrame
    """The tokens of the state diagram, the start first, with a column for each k from 0."""
    edges: pd.DataFrame
    """Columns `source`, `target` and `p`: the most probable transitions between those tokens."""

    def compute_horizon(self, step: int) -> int:
        """Return a multiple of 20 that covers `step` and 99% of endings, up to `MAX_STEP_COUNT`."""
        min_step_count = max(step, int((self.ended_mass < 0.99).sum()), 1)
        return min(20 * math.ceil(min_step_count / 20), MAX_STEP_COUNT)


@dataclass(frozen=True, eq=False)
class Asymptotics:
    """The limiting behaviour of the chain. A value is None if its solver did not converge."""

    expected_length: float | None
    """The expected token count after the start, without `</s>`; infinite if it may never end."""
    length_lower_bound: float | None
    """A lower bound on the length, if a large chain's is numerically indistinguishable from inf."""
    end_probability: float | None
    long_run_table: pd.DataFrame | None
    """Columns `token`, `p` and `frequency` (in the corpus): the top tokens if `</s>` restarts."""


def get_start_token(model: NgramModel, text: str) -> str:
    """Return the last token of `text`, or `<s>` if it has none."""
    return [START, *parse_input_tokens(model, text)][-1]


def compute_trajectory(model: NgramModel, transitions: Transitions, start: str) -> ChainTrajectory:
    """Compute X(0) to X(`MAX_STEP_COUNT`), with all of X(0) on the token `start`."""
    chain, end_ids = TokenChain.from_model(model, transitions), list(model.end_ids)
    masses = np.zeros((MAX_STEP_COUNT + 1, len(model.vocabulary)))
    if (start_id := int(model.ids_of([start])[0])) >= 0:
        masses[0, start_id] = 1
    masses[1] = (
        chain.compute_row(start_id)
        if start_id >= 0
        else transitions.compute_row(_get_state(model, start))
    )
    for k in track_progress(range(2, MAX_STEP_COUNT + 1)):
        masses[k] = chain.propagate_mass(masses[k - 1]).clip(0)
    diagram = _build_diagram(model, chain, masses, start)
    ended_mass = masses[:, end_ids].sum(axis=1).clip(max=1)
    masses[:, end_ids] = 0

    top_records = [] if start_id in end_ids else [(0, start, 1.0)]
    remaining_mass = np.zeros(MAX_STEP_COUNT + 1)
    for k, mass in enumerate(masses[1:], 1):
        top_ids = _find_top_indices(mass, _NOISE_FLOOR * mass.sum())
        top_records += [(k, model.vocabulary[token], mass[token]) for token in top_ids]
        remainder = mass.sum() - mass[top_ids].sum()
        remaining_mass[k] = (
            remainder
            if len(top_ids) == TOP_TOKEN_COUNT and remainder > 1e3 * _NOISE_FLOOR * mass.sum()
            else 0
        )
    flow_ids = _find_top_indices(masses[1:].sum(axis=0), _NOISE_FLOOR)
    flow_ids = flow_ids[masses[1:, flow_ids].round(12).argmax(axis=0).argsort(kind="stable")]
    flow = [
        (k, model.vocabulary[token], masses[k, token])
        for token in flow_ids
        for k in range(1, MAX_STEP_COUNT + 1)
    ]
    build_table = partial(pd.DataFrame, columns=["step", "token", "p"])
    return ChainTrajectory(
        build_table(top_records),
        build_table(flow),
        bool(end_ids),
        ended_mass,
        remaining_mass,
        *diagram,
    )


def compute_asymptotics(model: NgramModel, transitions: Transitions, start: str) -> Asymptotics:
    """Compute the expected length from `start`, the end probability and the long-run occupancy.

    A chain that restarts at its start is at `</s>` once in every length + 1 steps.
    """
    initial_mass, end_id = transitions.compute_row(_get_state(model, start)), model.end_id
    if end_id < 0:
        occupancy = compute_occupancy(TokenChain.from_model(model, transitions), initial_mass)
        return Asymptotics(
            math.inf, None, 0.0, occupancy and _build_long_run_table(model, occupancy)
        )
    if start == END:
        return Asymptotics(
            0, None, 1.0, compute_asymptotics(model, transitions, START).long_run_table
        )
    cycle_occupancy = compute_occupancy(
        TokenChain.from_model(model, transitions, start), initial_mass
    )
    sentence_occupancy = (
        cycle_occupancy
        if start == START
        else compute_occupancy(TokenChain.from_model(model, transitions, START), initial_mass)
    )
    table = sentence_occupancy and _build_long_run_table(model, sentence_occupancy)
    if cycle_occupancy is None:
        return Asymptotics(None, None, None, table)
    if (end_fraction := float(cycle_occupancy.values[end_id])) > cycle_occupancy.resolution:
        return Asymptotics(max(1 / end_fraction - 1, 0), None, 1.0, table)
    final_occupancy = compute_occupancy(TokenChain.from_model(model, transitions), initial_mass)
    end_probability = final_occupancy and (
        float(final_occupancy.values[end_id])
        if final_occupancy.values[end_id] > final_occupancy.resolution
        else 0.0
    )
    lower_bound = 1 / cycle_occupancy.resolution if cycle_occupancy.resolution else None
    return Asymptotics(math.inf, lower_bound, end_probability, table)


def _build_diagram(
    model: NgramModel, chain: TokenChain, masses: Floats, start: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a trajectory's `states` and `edges`. An out-of-vocabulary start has the id -1."""
    start_id, visits = int(model.ids_of([start])[0]), masses.sum(axis=0)
    edges = select_edges(
        lambda token: masses[1] if token == start_id else chain.compute_row(token),
        lambda token: visits[token] if token >= 0 else 1,
        start_id,
        model.end_id,
    )
    ids = dict.fromkeys([start_id, *(edge.target for edge in edges)])
    names = {token: model.vocabulary[token] if token >= 0 else start for token in ids}
    state_masses = [masses[:, token] if token >= 0 else np.eye(1, len(masses))[0] for token in ids]
    edge_records = [(names[source], names[target], p) for source, target, p in edges]
    states = pd.DataFrame(state_masses, index=list(names.values()))
    return states, pd.DataFrame(edge_records, columns=["source", "target", "p"])


def _get_state(model: NgramModel, token: str) -> int:
    return model.find_state(model.ids_of([] if token == START else [token]))


def _find_top_indices(values: Floats, floor: float) -> Ints:
    """Return the indices of the largest `values` above `floor`, with near-ties in index order."""
    threshold = (
        np.partition(values, -TOP_TOKEN_COUNT)[-TOP_TOKEN_COUNT]
        if len(values) > TOP_TOKEN_COUNT
        else 0
    )
    indices = (values > max(threshold * (1 - 1e-9), floor)).nonzero()[0]
    scaled_values = values[indices] / values[indices].max(initial=0)
    return indices[(-scaled_values.round(12)).argsort(kind="stable")[:TOP_TOKEN_COUNT]]


def _build_long_run_table(model: NgramModel, occupancy: Occupancy) -> pd.DataFrame:
    tokens = _find_top_indices(occupancy.values, occupancy.resolution)
    counts = model.counts.counts[model.counts.get_node_slice(1)].copy()
    if model.lexicon.start_id >= 0:
        counts[model.lexicon.start_id] = 0  # It never follows a token of the corpus.
    frequencies = counts[tokens] / counts.sum()
    names = [model.vocabulary[token] for token in tokens]
    return pd.DataFrame({"token": names, "p": occupancy.values[tokens], "frequency": frequencies})
