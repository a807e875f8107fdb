"""The long-run fraction of time that a Markov chain spends in each state.

This average exists for every chain, even one that is periodic or has several recurrent classes.
Power iteration would never converge on a periodic chain, and stop too early on a slowly mixing one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from playground.arrays import Floats, Ints
from playground.markov.transitions import sum_by_group
from playground.progress import report_checkpoint

MAX_DENSE_STATE_COUNT = 500
"""A chain that reaches no more states than this is solved as a dense matrix."""

_MIN_PROBABILITY = 1e-150
"""Smaller values are set to 0, because products that underflow are slow."""
_MAX_SQUARING_COUNT = 520
"""Enough for a transition of `_MIN_PROBABILITY` to take effect."""
_RESIDUAL_TOLERANCE = 1e-12
"""With less, the solver would move mass between recurrent classes to cancel rounding errors."""
_RESOLUTION = 1e-7
_KRYLOV_SIZE = 80


class MarkovChain(Protocol):
    """The operations that the solvers need from a chain."""

    def propagate_mass(self, mass: Floats) -> Floats:
        """Return the distribution one step after `mass`."""

    def compute_row(self, state: int) -> Floats:
        """Return the next-state distribution of `state`."""

    def find_dominant_transitions(self) -> tuple[Ints, Ints, Floats]:
        """Return the sources, targets and probabilities of transitions with probability over ½."""


class Occupancy(NamedTuple):
    """The long-run fraction of time in each state."""

    values: Floats
    resolution: float
    """Fractions below this are numerically indistinguishable from 0."""


def compute_occupancy(chain: MarkovChain, initial_distribution: Floats) -> Occupancy | None:
    """Return the occupancy from `initial_distribution`, or `None` if no solver converges."""
    if (dense := _build_dense_matrix(chain, initial_distribution)) is None:
        solution = _solve_fixed_point(chain.propagate_mass, initial_distribution, restarts=2)
        solution = (
            _solve_with_path_compression(chain, initial_distribution)
            if solution is None
            else solution
        )
        return None if solution is None else Occupancy(solution / solution.sum(), _RESOLUTION)
    states, matrix = dense
    return Occupancy(
        sum_by_group(
            states,
            initial_distribution[states] @ _compute_limit_matrix(matrix),
            len(initial_distribution),
        ),
        0,
    )


def _build_dense_matrix(chain: MarkovChain, initial_mass: Floats) -> tuple[Ints, Floats] | None:
    """Return the reachable states and their row-stochastic matrix, or `None` if too many."""
    rows: dict[int, tuple[Ints, Floats]] = {}
    reachable_mask = initial_mass > 0
    while len(states := reachable_mask.nonzero()[0]) > len(rows):
        for state in set(states.tolist()) - rows.keys():
            if np.count_nonzero(reachable_mask) > MAX_DENSE_STATE_COUNT:
                return None
            row = chain.compute_row(state)
            rows[state] = row.nonzero()[0], row[row > 0]
            reachable_mask |= row > 0
    matrix = np.zeros((len(states), len(states)))
    for matrix_row, state in zip(matrix, states.tolist(), strict=True):
        matrix_row[states.searchsorted(rows[state][0])] = rows[state][1]
    return states, matrix


def _compute_limit_matrix(matrix: Floats) -> Floats:
    """Return the long-run average of the powers of `matrix`, by squaring until convergence.

    Averaging with the identity removes periodicity and preserves the occupancy. Nothing is
    subtracted, so an exit probability of 1e-30 survives, which a linear solver would round away.
    """
    power = (matrix + np.eye(len(matrix))) / 2
    for _ in range(_MAX_SQUARING_COUNT):
        report_checkpoint()
        previous_power = np.where(power < _MIN_PROBABILITY, 0, power)
        power = previous_power @ previous_power
        power /= power.sum(axis=1, keepdims=True)
        if np.allclose(power, previous_power, rtol=1e-10, atol=_MIN_PROBABILITY):
            break
    return previous_power


def _solve_with_path_compression(chain: MarkovChain, initial_mass: Floats) -> Floats | None:
    """Solve a chain with long paths of dominant transitions, on which plain GMRES is slow.

    A whole path counts as one step. Each recurrent class keeps its probability, so the time spent
    on paths is normalized per class. The second solve computes that time.
    """
    paths = _DominantPaths(*chain.find_dominant_transitions(), len(initial_mass))

    def propagate_compressed(mass: Floats) -> Floats:
        visits = paths.compute_visits(mass)
        return chain.propagate_mass(visits) - (visits - mass)

    exit_mass = _solve_fixed_point(propagate_compressed, initial_mass)
    duration_mass = (
        None
        if exit_mass is None
        else _solve_fixed_point(propagate_compressed, exit_mass * paths.compute_durations())
    )
    if exit_mass is None or duration_mass is None:
        return None
    return paths.compute_visits(exit_mass**2 / np.maximum(duration_mass, exit_mass).clip(1e-300))


class _DominantPaths:
    """Each state's dominant transition, and the targets of 2, 4, 8… consecutive ones."""

    def __init__(
        self, sources: Ints, targets: Ints, probabilities: Floats, state_count: int
    ) -> None:
        states = np.arange(state_count)
        successors, weights = states.copy(), np.zeros(state_count)
        successors[sources], weights[sources] = targets, probabilities
        jump_targets, min_states = successors, states
        for _ in range(state_count.bit_length()):
            jump_targets, min_states = (
                jump_targets[jump_targets],
                np.minimum(min_states, min_states[jump_targets]),
            )
        weights[min_states[jump_targets]] = 0  # Cut each cycle at its lowest state, so paths end.
        self._state_count, self._jumps = state_count, []
        while len(active_states := weights.nonzero()[0]):
            self._jumps.append((active_states, successors[active_states], weights[active_states]))
            successors, weights = successors[successors], weights * weights[successors]

    def compute_visits(self, mass: Floats) -> Floats:
        """Return the expected visits to each state, from `mass` until the chain leaves its path."""
        for sources, targets, weights in self._jumps:
            mass = mass + sum_by_group(targets, mass[sources] * weights, self._state_count)
        return mass

    def compute_durations(self) -> Floats:
        """Return the expected number of states on the path from each state."""
        durations = np.ones(self._state_count)
        for sources, targets, weights in self._jumps:
            durations[sources] += weights * durations[targets]
        return durations


def _solve_fixed_point(
    step: Callable[[Floats], Floats], mass: Floats, restarts: int = 6
) -> Floats | None:
    """Return the solution of step(x) = x reached from `mass`, or `None` if GMRES fails.

    Every correction is of the form step(y) − y, whose long-run average is 0, so each recurrent
    class keeps its probability.
    """
    from scipy.sparse.linalg import LinearOperator, gmres

    total, shape = mass.sum(), (len(mass), len(mass))
    residual_operator = LinearOperator(shape, lambda vector: vector - step(vector), dtype=float)
    correction, exit_code = gmres(
        residual_operator,
        step(mass) - mass,
        rtol=0,
        atol=_RESIDUAL_TOLERANCE * total,
        restart=_KRYLOV_SIZE,
        maxiter=restarts,
    )
    solution = (mass + correction).clip(0)
    return solution if not exit_code and math.isclose(solution.sum(), total, rel_tol=1e-4) else None
