"""The base classes of stages: `Stage`, and three subclasses that read the `StageContext`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from playground.arrays import Bools, Floats, Ints
from playground.decoding.candidates.rerank import rerank_tokens
from playground.decoding.candidates.runs import LOGIT_LIMIT, Candidates
from playground.decoding.stages.history import History, PenaltyTargets
from playground.knobs import Method


@dataclass(frozen=True, eq=False)
class StageContext:
    """A stage's per-row inputs other than the candidates. A field that no stage reads may be empty.

    Attributes:
        history: The prompt and the generated tokens.
        feedback_state: The state of the `FeedbackStage`.
        active_mask: Whether the current `StochasticStage` is active.
    """

    history: History
    feedback_state: Floats
    active_mask: Bools


@dataclass(frozen=True)
class Stage(Method, ABC):
    """The abstract base class of the rules that truncate or reweight next-token candidates.

    A subclass is a frozen dataclass that declares its parameters with `knob` and implements
    `__call__`. See "Adding a method" in docs/architecture.md.

    Examples:
        >>> import playground as pg
        >>> isinstance(pg.TopP(0.9), pg.Stage)
        True
        >>> pg.TopP(0.9).replace_knobs(p=0.5)
        TopP(p=0.5)
    """

    is_reordering: ClassVar[bool] = False
    """Whether it may reorder all tokens. Otherwise only a `Penalty` moves tokens: its targets."""

    @abstractmethod
    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Return the stage's output for each row of `candidates` and `context`."""


@dataclass(frozen=True)
class Penalty(Stage):
    """A stage that changes the logits of tokens that it selects from the history."""

    @abstractmethod
    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the tokens to penalize, each with its amount for `penalize_logits`."""

    @abstractmethod
    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Return the targets' new logits. Minus infinity bans a token.

        `logits` are the raw logits if the model has them, otherwise ln p.
        """

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Return `candidates` with the targets penalized and reranked."""
        rows, tokens, amounts = self.find_targets(context.history)
        logits = candidates.get_logits(rows, tokens)
        is_candidate = logits > -np.inf
        if not is_candidate.any():
            return candidates
        rows, tokens = rows[is_candidate], tokens[is_candidate]
        raw_logits = candidates.best_logits
        best_logits = (candidates.best_log_p if raw_logits is None else raw_logits)[rows]
        logits = (
            self.penalize_logits(logits[is_candidate] + best_logits, amounts[is_candidate])
            - best_logits
        )
        return rerank_tokens(candidates, rows, tokens, logits)[0].shift_logits()


def clip_logits(logits: Floats) -> Floats:
    """Clip `logits` to ±`LOGIT_LIMIT`, so that an extreme penalty never becomes a ban."""
    return logits.clip(-LOGIT_LIMIT, LOGIT_LIMIT)


@dataclass(frozen=True)
class StochasticStage(Stage):
    """A stage that is active at random steps, determined by a separate random stream."""

    @property
    @abstractmethod
    def activation_probability(self) -> float:
        """The probability that the stage is active at a step."""


@dataclass(frozen=True)
class FeedbackStage(Stage):
    """A final stage that keeps one number per sample and updates it after every draw."""

    is_output_observed: ClassVar[bool] = True
    """Whether the drawn token's probability is read from the stage's output, not its input."""

    @property
    @abstractmethod
    def initial_state(self) -> float:
        """The state before the first draw."""

    @abstractmethod
    def update_state(self, state: Floats, log_p: Floats) -> Floats:
        """Return the new `state` after drawing tokens with the log probabilities `log_p`."""
