"""Stages that penalize tokens which repeat the history."""

import math
from dataclasses import dataclass

import numpy as np

from playground.arrays import Floats, Ints
from playground.decoding.stages.base import Penalty, clip_logits
from playground.decoding.stages.breakers import apply_breakers
from playground.decoding.stages.history import History, PenaltyTargets
from playground.knobs import MIN_POSITIVE_FLOAT, knob

_UNBOUNDED_RANGE = (-math.inf, math.inf)
_VLLM_SOURCE = (
    "vLLM, sampling parameters",
    "https://github.com/vllm-project/vllm/blob/main/vllm/sampling_params.py",
)


def _create_window_knob() -> int:
    """Declare the number of most recent tokens that a penalty considers. 0 means all."""
    return knob(0, slider=(0, 256), step=1, advanced=True)


@dataclass(frozen=True)
class RepetitionPenalty(Penalty):
    """Raise the probability of each token in the history to the power `r`.

    With raw logits, a positive logit is divided by `r` and a negative one is multiplied by it.

    Args:
        r: The exponent, above 0. 1 changes nothing, and larger values discourage repetition.
            Defaults to 1.3.
        window: The number of most recent tokens to consider, or 0 for all. Defaults to 0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.RepetitionPenalty(2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05], history=[0]).round(2).tolist()
        [0.33, 0.4, 0.2, 0.07]
    """

    r: float = knob(1.3, valid=(MIN_POSITIVE_FLOAT, math.inf), slider=(0.5, 3), step=0.05)
    window: int = _create_window_knob()

    formula = r"p'(w) \propto p(w)^r \text{ if } w \text{ has occurred}"
    source = ("Keskar et al., 2019", "https://arxiv.org/abs/1909.05858")

    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the distinct tokens in the window, with their occurrence counts."""
        return history.slice_window(self.window).count_occurrences()

    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Divide the positive `logits` by `r`, and multiply the negative ones by it."""
        return clip_logits(np.where(logits > 0, logits / self.r, logits * self.r))


@dataclass(frozen=True)
class FrequencyPenalty(Penalty):
    """Subtract `f` from a token's ln p for each of its occurrences in the history.

    Args:
        f: The penalty per occurrence, any finite number. A negative value encourages repetition.
            Defaults to 0.5.
        window: The number of most recent tokens to consider, or 0 for all. Defaults to 0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.FrequencyPenalty(1))
        >>> strategy.apply([0.25] * 4, history=[0, 0, 1]).round(2).tolist()
        [0.05, 0.15, 0.4, 0.4]
    """

    f: float = knob(0.5, valid=_UNBOUNDED_RANGE, slider=(-2, 2), step=0.05)
    window: int = _create_window_knob()

    formula = r"\ln p'(w) = \ln p(w) - f \cdot \text{count}(w)"
    source = _VLLM_SOURCE

    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the distinct tokens in the window, with their occurrence counts."""
        return history.slice_window(self.window).count_occurrences()

    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Subtract `f` times the occurrence counts `amounts` from `logits`."""
        return clip_logits(logits - self.f * amounts)


@dataclass(frozen=True)
class PresencePenalty(Penalty):
    """Subtract `a` once from ln p of each token that occurs in the history.

    Args:
        a: The penalty, any finite number. A negative value encourages repetition. Defaults to 0.5.
        window: The number of most recent tokens to consider, or 0 for all. Defaults to 0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.PresencePenalty(1))
        >>> strategy.apply([0.25] * 4, history=[0, 0, 1]).round(2).tolist()
        [0.13, 0.13, 0.37, 0.37]
    """

    a: float = knob(0.5, valid=_UNBOUNDED_RANGE, slider=(-2, 2), step=0.05)
    window: int = _create_window_knob()

    formula = r"\ln p'(w) = \ln p(w) - a \text{ if } w \text{ has occurred}"
    source = _VLLM_SOURCE

    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the distinct tokens in the window, with their occurrence counts."""
        return history.slice_window(self.window).count_occurrences()

    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Subtract `a` from `logits`, regardless of `amounts`."""
        return clip_logits(logits - self.a)


@dataclass(frozen=True)
class NoRepeatNgram(Penalty):
    """Ban each token that would repeat an n-gram of the history.

    If every token is banned, `apply` returns zeros and a sample ends with "banned".

    Args:
        n: The n-gram size, at least 1. Defaults to 2.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.NoRepeatNgram(2))
        >>> strategy.apply([0.25] * 4, history=[0, 1, 0]).round(2).tolist()
        [0.33, 0.0, 0.33, 0.33]
    """

    n: int = knob(2, valid=(1, math.inf), slider=(1, 6), step=1)

    formula = r"p'(w) = 0 \text{ if } w \text{ would repeat an } n\text{-gram}"
    source = ("Paulus et al., 2018", "https://arxiv.org/abs/1705.04304")

    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the tokens that would complete a repeated n-gram."""
        return history.find_repeat_continuations(self.n - 1)

    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Return minus infinity for every target."""
        return np.full_like(logits, -np.inf)


@dataclass(frozen=True)
class Dry(Penalty):
    """DRY: penalize a token that would extend a repeat, exponentially in the repeat's length.

    Let L be the length of the longest suffix of the history that also occurs just before an earlier
    occurrence of the token. If L ≥ allowed, its ln p falls by multiplier · base^(L − allowed).

    Args:
        multiplier: The penalty at a length of `allowed`, at least 0. Defaults to 0.8.
        base: The factor by which each further token multiplies the penalty, at least 1. Defaults to
            1.75.
        allowed: The shortest repeat length that is penalized, at least 0. Defaults to 2.
        window: The number of most recent tokens to consider, or 0 for all. Defaults to 0.
        breakers: A sequence of strings that a repeat cannot extend across. A token that contains
            one is never penalized. Defaults to none.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Dry(0.8, 1.75, 2))
        >>> strategy.apply([0.25] * 4, history=[0, 1, 2, 0, 1]).round(2).tolist()
        [0.29, 0.29, 0.13, 0.29]
    """

    multiplier: float = knob(0.8, slider=(0, 5), step=0.1)
    base: float = knob(1.75, valid=(1, math.inf), slider=(1, 4), step=0.05)
    allowed: int = knob(2, slider=(1, 6), step=1)
    window: int = _create_window_knob()
    breakers: tuple[str, ...] = knob((), advanced=True)

    formula = r"\ln p'(w) = \ln p(w) - m \cdot b^{\,L - a} \text{ if } L \ge a"
    source = ("p-e-w, 2024", "https://github.com/oobabooga/text-generation-webui/pull/5677")

    def find_targets(self, history: History) -> PenaltyTargets:
        """Return the tokens that would extend a repeat of at least `allowed` tokens."""
        return apply_breakers(
            self.breakers, history.slice_window(self.window)
        ).find_repeat_continuations(self.allowed)

    def penalize_logits(self, logits: Floats, amounts: Ints) -> Floats:
        """Subtract the exponential penalty for the repeat lengths `amounts` from `logits`."""
        growth = clip_logits(np.float_power(self.base, amounts - self.allowed))
        return clip_logits(logits - self.multiplier * growth)
