"""Selection of the states and transitions of a chain that its state diagram displays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playground.arrays import Floats

MAX_STATE_COUNT = 14
MAX_EDGES_PER_STATE = 3
MIN_EDGE_PROBABILITY = 0.15
"""The minimum probability of an edge that adds no new state."""
MIN_STATE_INFLOW = 1e-4
"""A state is omitted unless its expected number of entries, over all steps, exceeds this."""


class DiagramEdge(NamedTuple):
    """A transition between two states of the diagram."""

    source: int
    target: int
    probability: float


def select_edges(
    get_row: Callable[[int], Floats],
    get_expected_visits: Callable[[int], float],
    start: int,
    end: int,
) -> list[DiagramEdge]:
    """Return edges that connect `start` to at most `MAX_STATE_COUNT` states.

    Each iteration adds the state with the largest inflow from the states selected so far.

    Args:
        get_row: Returns a state's next-state distribution.
        get_expected_visits: Returns a state's expected number of visits.
        start: The initial state.
        end: The end state, or -1. It is included if a selected state leads to it.
    """
    rows = {start: get_row(start)}
    edges: list[DiagramEdge] = []

    def add_state(targets: list[int] | slice, min_inflow: float, max_edge_count: int) -> bool:
        """Add the target with the largest inflow from states with under `max_edge_count` edges."""
        flows = np.zeros((len(rows), len(rows[start])))
        for flow_row, (state, row) in zip(flows, rows.items(), strict=True):
            if sum(edge.source == state for edge in edges) < max_edge_count:
                flow_row[targets] = (get_expected_visits(state) * row[targets]).round(12)
        flows[:, [state for state in rows if state >= 0]] = 0
        target = int(flows.sum(axis=0).argmax())
        if flows[:, target].sum() <= min_inflow:
            return False
        source = list(rows)[flows[:, target].argmax()]
        edges.append(DiagramEdge(source, target, float(rows[source][target])))
        rows[target] = get_row(target)
        return True

    # The last slot is reserved for the end state.
    while len(rows.keys() | {end} if end >= 0 else rows) < MAX_STATE_COUNT:
        if not add_state(slice(None), MIN_STATE_INFLOW, MAX_EDGES_PER_STATE):
            break
    if end >= 0:
        add_state([end], 0, MAX_STATE_COUNT)
    targets = sorted(state for state in rows if state >= 0)
    for source, row in rows.items():
        top_targets = sorted(targets, key=lambda target: -row[target].round(12))[
            :MAX_EDGES_PER_STATE
        ]
        top_edges = (DiagramEdge(source, target, float(row[target])) for target in top_targets)
        edges += [
            edge
            for edge in top_edges
            if edge.probability >= MIN_EDGE_PROBABILITY and edge not in edges
        ]
    return edges
