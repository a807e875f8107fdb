"""The default sampler orders of the inference engines."""

import math
import reprlib

from playground.decoding.stages.base import FeedbackStage, Penalty, Stage, StochasticStage
from playground.decoding.stages.penalties import (
    Dry,
    FrequencyPenalty,
    NoRepeatNgram,
    PresencePenalty,
    RepetitionPenalty,
)
from playground.decoding.stages.samplers import (
    DynamicTemperature,
    Epsilon,
    Eta,
    Greedy,
    MinP,
    Temperature,
    TopH,
    TopK,
    TopNSigma,
    TopP,
    Typical,
    Xtc,
)
from playground.decoding.strategy import Strategy
from playground.errors import PlaygroundError
from playground.knobs import validate_type

StageOrder = tuple[type[Stage], ...]

_PENALTIES: StageOrder = (RepetitionPenalty, FrequencyPenalty, PresencePenalty)

ENGINES: dict[str, StageOrder] = {
    "transformers": (
        *(RepetitionPenalty, NoRepeatNgram),
        *(Temperature, TopH, TopK, TopP, MinP, Typical, Epsilon, Eta),
    ),
    "llama.cpp": (*_PENALTIES, Dry, TopNSigma, TopK, Typical, TopP, MinP, Xtc, Temperature),
    "vLLM": (*_PENALTIES, Temperature, MinP, TopK, TopP),
}
"""The stages that each engine has, in its default order."""

_SPREAD_BASED_CLASSES = (TopNSigma, TopH)
"""Truncation stages that measure the distribution's spread, which earlier truncation distorts."""


def in_order_of(engine: str, strategy: Strategy) -> Strategy:
    """Sort the stages of `strategy` into the default order of `engine`.

    The sort is stable. A stage that the engine lacks is placed next to similar stages.

    Args:
        engine: "llama.cpp", "vLLM" or "transformers", in any letter case.
        strategy: The stages to sort.

    Returns:
        A new strategy with the same stages.

    Raises:
        PlaygroundError: `engine` is unknown, or `strategy` is not a `Strategy`.

    Examples:
        >>> import playground as pg
        >>> from playground.decoding.orders import in_order_of
        >>> in_order_of("vLLM", pg.Strategy(pg.TopP(0.9), pg.Temperature(0.8)))
        Strategy(Temperature(t=0.8), TopP(p=0.9))
    """
    validate_type(Strategy, "strategy", strategy, "Strategy(TopP(0.9))")
    order = ENGINES[resolve_engine_name(engine)]
    return Strategy(*sorted(strategy.stages, key=lambda stage: _get_sort_key(stage, order)))


def resolve_engine_name(name: str) -> str:
    """Return the key of `ENGINES` that equals `name`, ignoring letter case."""
    for engine in ENGINES:
        if isinstance(name, str) and name.strip().lower() == engine.lower():
            return engine
    raise PlaygroundError("engines.unknown", engine=reprlib.repr(name), known=", ".join(ENGINES))


def _get_sort_key(stage: Stage, order: StageOrder) -> tuple[float, bool]:
    """Return the index of `stage` in `order`, or an index next to the stages of its family."""
    stage_class = Temperature if isinstance(stage, DynamicTemperature) else type(stage)
    if stage_class in order:
        return order.index(stage_class), False
    if isinstance(stage, Greedy | FeedbackStage):
        return math.inf, isinstance(stage, FeedbackStage)
    penalty_indices = [index for index, member in enumerate(order) if issubclass(member, Penalty)]
    if isinstance(stage, Penalty):
        return penalty_indices[-1] + 0.25, False
    truncation_indices = [
        index
        for index, member in enumerate(order)
        if index not in penalty_indices and member is not Temperature
    ]
    if isinstance(stage, _SPREAD_BASED_CLASSES):
        return truncation_indices[0] - 0.25, False
    return truncation_indices[-1] + 0.25, isinstance(stage, StochasticStage)
