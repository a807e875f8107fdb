"""Transformations of a stage chain that preserve its output on raw logits."""

from collections.abc import Iterable

from playground.decoding.stages import penalties, samplers
from playground.decoding.stages.base import Stage

_NEUTRAL_KNOBS: dict[type[Stage], tuple[str, float]] = {
    samplers.Temperature: ("t", 1),
    samplers.TopP: ("p", 1),
    samplers.MinP: ("m", 0),
    samplers.Typical: ("mass", 1),
    samplers.Epsilon: ("e", 0),
    samplers.Eta: ("e", 0),
    samplers.Xtc: ("chance", 0),
    penalties.RepetitionPenalty: ("r", 1),
    penalties.FrequencyPenalty: ("f", 0),
    penalties.PresencePenalty: ("a", 0),
    penalties.Dry: ("multiplier", 0),
}
"""For each stage class, the knob name and value that make the stage the identity."""

_ARGMAX_PRESERVING_CLASSES = (
    *(samplers.Temperature, samplers.DynamicTemperature, samplers.TopK, samplers.TopP),
    *(samplers.MinP, samplers.Epsilon, samplers.TopH, samplers.TopNSigma),
)

_COMMUTATIVE_GROUPS: list[set[type[Stage]]] = [
    {samplers.Temperature, samplers.TopK},
    {samplers.Temperature, penalties.RepetitionPenalty, penalties.NoRepeatNgram},
    {samplers.TopK, samplers.MinP},
    {penalties.FrequencyPenalty, penalties.PresencePenalty},
]


def is_neutral(stage: Stage) -> bool:
    """Return True if `stage` leaves every distribution unchanged."""
    if type(stage) not in _NEUTRAL_KNOBS:
        return False
    name, value = _NEUTRAL_KNOBS[type(stage)]
    return getattr(stage, name) == value


def is_commutative(stage: Stage, other: Stage) -> bool:
    """Return True if `stage` and `other` give the same output in either order."""
    return any({type(stage), type(other)} <= group for group in _COMMUTATIVE_GROUPS)


def simplify_stages(stages: Iterable[Stage]) -> list[Stage]:
    """Drop the stages that cannot affect the output, and replace greedy ones with `Greedy`."""
    kept_stages: list[Stage] = []
    for stage in stages:
        if isinstance(stage, samplers.DynamicTemperature) and not stage.spread:
            stage = samplers.Temperature(stage.t)
        if samplers.Greedy() in kept_stages and not isinstance(stage, penalties.NoRepeatNgram):
            continue
        if stage in (
            samplers.Greedy(),
            samplers.Temperature(0),
            samplers.TopP(0),
            samplers.TopH(0),
        ):
            while kept_stages and isinstance(kept_stages[-1], _ARGMAX_PRESERVING_CLASSES):
                kept_stages.pop()
            kept_stages.append(samplers.Greedy())
        elif not is_neutral(stage):
            kept_stages.append(stage)
    return kept_stages
