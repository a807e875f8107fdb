"""`Strategy`: a chain of stages."""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from playground.arrays import Bools, Floats, Ints
from playground.catalogue import format_message
from playground.decoding.candidates.logits import from_logits
from playground.decoding.candidates.rerank import from_vector
from playground.decoding.candidates.runs import Candidates
from playground.decoding.protocol import NO_TOKEN, LanguageModel
from playground.decoding.stages.base import (
    FeedbackStage,
    Penalty,
    Stage,
    StageContext,
    StochasticStage,
    clip_logits,
)
from playground.decoding.stages.history import History
from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.progress import report_checkpoint

NO_HISTORY = History.from_token_ids(np.empty(0, np.int64))
_NO_FEEDBACK = np.empty(0)
_NOT_STOCHASTIC = np.empty(0, bool)


@dataclass(frozen=True, init=False, repr=False)
class Strategy:
    """A chain of stages, each of which receives the renormalised output of the previous one.

    Args:
        *stages: The stages in execution order. With none, the model's distribution is unchanged.

    Raises:
        PlaygroundError: An argument is not a `Stage` instance, or a `Mirostat` or `AdaptiveP`
            is not the last stage.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.MinP(0.2), pg.Temperature(2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(3).tolist()
        [0.431, 0.334, 0.236, 0.0]
    """

    stages: tuple[Stage, ...]

    def __init__(self, *stages: Stage) -> None:
        for stage in stages:
            validate_type(Stage, "Strategy(stage)", stage, "TopP(0.9)")
        for stage in stages[:-1]:
            if isinstance(stage, FeedbackStage):
                raise PlaygroundError("arguments.must_be_last", stage=type(stage).__name__)
        object.__setattr__(self, "stages", stages)

    def __repr__(self) -> str:
        return f"Strategy({', '.join(map(repr, self.stages))})"

    @cached_property
    def activation_probabilities(self) -> tuple[float, ...]:
        """For each stochastic stage, the probability that it is active at a step."""
        stochastic_stages = (stage for stage in self.stages if isinstance(stage, StochasticStage))
        return tuple(stage.activation_probability for stage in stochastic_stages)

    @cached_property
    def feedback_stage(self) -> FeedbackStage | None:
        """The final stage if it is a `FeedbackStage`, otherwise `None`."""
        return next((stage for stage in self.stages if isinstance(stage, FeedbackStage)), None)

    @cached_property
    def has_penalty(self) -> bool:
        """Whether any stage is a `Penalty`, and so reads the history."""
        return any(isinstance(stage, Penalty) for stage in self.stages)

    @property
    def is_history_independent(self) -> bool:
        """Whether the model's state alone determines the next distribution."""
        return not self.has_penalty and self.feedback_stage is None

    def apply(
        self, probabilities: ArrayLike, history: ArrayLike = (), model: LanguageModel | None = None
    ) -> Floats:
        """Run the stages on a vector of probabilities.

        A stochastic stage contributes a mixture of its active and inactive results, and a feedback
        stage uses its initial state.

        Args:
            probabilities: A vector of finite, non-negative probabilities or counts, not all 0.
                Other values above 1 look like logits and give a `UserWarning`.
            history: The preceding tokens as indices into `probabilities`, with -1 for an unknown
                token. Defaults to none.
            model: The model that produced the vector. Only the breakers of `Dry` need it, for the
                tokens' text. Defaults to `None`.

        Returns:
            The distribution to sample from, or zeros if every token is banned.

        Raises:
            PlaygroundError: `probabilities` or `history` is invalid, or the vocabulary of `model`
                has a different size.

        Examples:
            >>> import playground as pg
            >>> pg.Strategy(pg.TopK(2)).apply([6, 2, 1]).round(2).tolist()
            [0.75, 0.25, 0.0]
        """
        vector = _validate_probabilities(probabilities)
        return self._compute_mixture(
            from_vector(vector), len(vector), history, model, slice(-1, None)
        )[0]

    def apply_logits(
        self, logits: ArrayLike, history: ArrayLike = (), model: LanguageModel | None = None
    ) -> Floats:
        """Run the stages on a vector of raw logits, which are not renormalised between stages.

        Args:
            logits: A vector of finite numbers. Minus infinity removes a token, but at least one
                must remain.
            history: The preceding tokens as indices into `logits`, with -1 for an unknown token.
                Defaults to none.
            model: The model that produced the vector. Only the breakers of `Dry` need it, for the
                tokens' text. Defaults to `None`.

        Returns:
            The probabilities to sample from, or zeros if every token is banned.

        Raises:
            PlaygroundError: `logits` or `history` is invalid, or the vocabulary of `model` has a
                different size.

        Examples:
            >>> import playground as pg
            >>> pg.Strategy(pg.TopK(2)).apply_logits([2.0, 1.0, -1.0]).round(2).tolist()
            [0.73, 0.27, 0.0]
        """
        vector = _validate_logits(logits)
        return self._compute_mixture(
            from_logits(vector), len(vector), history, model, slice(-1, None)
        )[0]

    def survivors(
        self, probabilities: ArrayLike, history: ArrayLike = (), model: LanguageModel | None = None
    ) -> Floats:
        """Run the stages like `apply`, and return the distribution after each one.

        Args:
            probabilities: A vector of finite, non-negative probabilities or counts, not all 0.
            history: The preceding tokens as indices into `probabilities`, with -1 for an unknown
                token. Defaults to none.
            model: The model that produced the vector. Only the breakers of `Dry` need it, for the
                tokens' text. Defaults to `None`.

        Returns:
            A matrix with one row per stage and one column per token.

        Raises:
            PlaygroundError: `probabilities` or `history` is invalid, or the vocabulary of `model`
                has a different size.

        Examples:
            >>> import playground as pg
            >>> pg.Strategy(pg.TopK(2), pg.Greedy()).survivors([6, 2, 1]).round(2).tolist()
            [[0.75, 0.25, 0.0], [1.0, 0.0, 0.0]]
        """
        vector = _validate_probabilities(probabilities)
        return self._compute_mixture(
            from_vector(vector), len(vector), history, model, slice(1, None)
        )

    def compute_funnel(
        self,
        candidates: Candidates,
        active_mask: Bools,
        history: History = NO_HISTORY,
        feedback_state: Floats = _NO_FEEDBACK,
    ) -> list[Candidates]:
        """Return the funnel: `candidates`, followed by the output of each stage.

        `active_mask` has one row per stochastic stage and one column per row of `candidates`.
        """
        funnel, masks = [candidates], iter(active_mask)
        with np.errstate(over="ignore"):
            for stage in self.stages:
                mask = next(masks) if isinstance(stage, StochasticStage) else _NOT_STOCHASTIC
                funnel.append(stage(funnel[-1], StageContext(history, feedback_state, mask)))
        return funnel

    def iterate_funnels(
        self,
        chunks: Iterable[Candidates],
        active_mask: Bools,
        history: History = NO_HISTORY,
        feedback_state: Floats = _NO_FEEDBACK,
    ) -> Iterator[tuple[slice, list[Candidates]]]:
        """Yield the rows of the other arguments that each of `chunks` covers, and its funnel."""
        rows = slice(0, 0)
        for chunk in chunks:
            report_checkpoint()
            rows = slice(rows.stop, rows.stop + len(chunk))
            chunk_history = history.select_rows(rows) if self.has_penalty else history
            yield (
                rows,
                self.compute_funnel(
                    chunk, active_mask[:, rows], chunk_history, feedback_state[rows]
                ),
            )

    def iterate_branches(self, row_count: int = 1) -> Iterator[tuple[float, Bools]]:
        """Yield the probability and `active_mask` of each possible combination of activations."""
        outcomes = [[(True, p), (False, 1 - p)] for p in self.activation_probabilities]
        for branch in itertools.product(*outcomes):
            if probability := math.prod(p for _, p in branch):
                active_flags = np.array([is_active for is_active, _ in branch], bool)
                yield probability, np.tile(active_flags[:, np.newaxis], row_count)

    def create_feedback_state(self) -> Floats:
        """Return the feedback stage's initial state, or 0 without one, as a one-element array."""
        return np.array(
            [self.feedback_stage.initial_state if self.feedback_stage else 0], np.float64
        )

    def _compute_mixture(
        self,
        candidates: Candidates,
        size: int,
        history: ArrayLike,
        model: LanguageModel | None,
        funnel_slice: slice,
    ) -> Floats:
        """Return `funnel_slice` of the funnel as dense vectors, each a mixture of all branches."""
        indices = _validate_history(history, size)
        if model is not None and len(getattr(model, "vocabulary", ())) != size:
            raise PlaygroundError("arguments.other_model", size=size)
        penalty_history = History.from_token_ids(indices, model) if self.has_penalty else NO_HISTORY
        mixture = np.zeros((len(self.stages) + 1, size))[funnel_slice]
        for probability, active_mask in self.iterate_branches():
            funnel = self.compute_funnel(
                candidates, active_mask, penalty_history, self.create_feedback_state()
            )
            for row, survivors in zip(mixture, funnel[funnel_slice], strict=True):
                row += probability * survivors.to_dense(size)[0]
        totals = mixture.sum(axis=1, keepdims=True)  # Below 1 if a branch bans every token.
        return mixture / np.where(totals > 0, totals, 1)


def _validate_probabilities(probabilities: ArrayLike) -> Floats:
    vector = _to_vector(probabilities)
    if vector is None or not vector.any() or not (vector.min() >= 0 and vector.max() < np.inf):
        raise PlaygroundError("arguments.probabilities")
    if vector.max() > 1 + 1e-6 and (vector % 1).any():  # Neither probabilities nor counts.
        warnings.warn(format_message("arguments.like_logits"), stacklevel=3)
    return vector


def _validate_logits(logits: ArrayLike) -> Floats:
    vector = _to_vector(logits)
    if vector is None or not np.isfinite(vector.max()):
        raise PlaygroundError("arguments.logits")
    return np.where(vector > -np.inf, clip_logits(vector), vector)


def _to_vector(values: ArrayLike) -> Floats | None:
    try:
        vector = np.asarray(values, np.float64)
    except (TypeError, ValueError, RuntimeError):  # RuntimeError: a tensor that requires grad.
        return None
    return vector if vector.ndim == 1 and len(vector) else None


def _validate_history(history: ArrayLike, size: int) -> Ints:
    indices = np.asarray(history, object)
    is_integer_vector = indices.ndim == 1 and all(
        isinstance(index, int | np.integer) for index in indices
    )
    if not is_integer_vector or not all(NO_TOKEN <= index < size for index in indices):
        raise PlaygroundError("arguments.history", last=size - 1)
    return indices.astype(np.int64)
