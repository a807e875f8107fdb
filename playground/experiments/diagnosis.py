"""Detection of poor samples that are caused by the smoother rather than the strategy."""

from dataclasses import replace
from typing import NamedTuple

from playground.decoding import Strategy
from playground.experiments.ranking import is_within_noise
from playground.experiments.runner import Runner
from playground.ngram import Mle, NgramModel

_SAMPLE_COUNT, _MAX_NEW_TOKENS = 200, 30
_LIKENESS_RATIO_THRESHOLD = 0.5
"""A loss is reported below this fraction of the unsmoothed model's likeness."""


class SmoothingLoss(NamedTuple):
    """The likeness of pure sampling with the model's smoother, and without smoothing."""

    smoothed: float
    unsmoothed: float


def measure_smoothing_loss(runner: Runner) -> SmoothingLoss | None:
    """Return the likeness with and without smoothing, or `None` unless smoothing halves it.

    The difference must also exceed sampling noise. It is a property of the model, so the runs
    use no prompt and a fixed seed.
    """
    model, length = runner.model, min(runner.max_new_tokens, _MAX_NEW_TOKENS)
    if not isinstance(model, NgramModel) or isinstance(model.smoother, Mle):
        return None
    return runner.cached(_compute_smoothing_loss, model, length)


def _compute_smoothing_loss(model: NgramModel, max_new_tokens: int) -> SmoothingLoss | None:
    runner = Runner(model, "", _SAMPLE_COUNT, max_new_tokens)
    smoothed = runner.estimate_metrics(Strategy(), ["likeness"])["likeness"]
    if smoothed is None or smoothed.value >= _LIKENESS_RATIO_THRESHOLD:
        return None
    mle_model = model.replace_arguments(smoother=Mle())
    unsmoothed = replace(runner, model=mle_model).estimate_metrics(Strategy(), ["likeness"])[
        "likeness"
    ]
    if (
        unsmoothed is None
        or is_within_noise(smoothed, unsmoothed)
        or smoothed.value >= _LIKENESS_RATIO_THRESHOLD * unsmoothed.value
    ):
        return None
    return SmoothingLoss(smoothed.value, unsmoothed.value)
