"""Next-token selection: samplers, strategies, generation and beam search."""

from playground.decoding.beam import Beam, BeamResult, Extension, Hypothesis, beam_search
from playground.decoding.engines import from_engine, to_engine
from playground.decoding.generation import generate
from playground.decoding.samples import Ending, Samples
from playground.decoding.stages.base import Stage
from playground.decoding.stages.penalties import (
    Dry,
    FrequencyPenalty,
    NoRepeatNgram,
    PresencePenalty,
    RepetitionPenalty,
)
from playground.decoding.stages.samplers import (
    AdaptiveP,
    DynamicTemperature,
    Epsilon,
    Eta,
    Greedy,
    MinP,
    Mirostat,
    Temperature,
    TopH,
    TopK,
    TopNSigma,
    TopP,
    Typical,
    Xtc,
)
from playground.decoding.stepper import Step, steps
from playground.decoding.strategy import Strategy

__all__ = [
    "AdaptiveP",
    "Beam",
    "BeamResult",
    "Dry",
    "DynamicTemperature",
    "Ending",
    "Epsilon",
    "Eta",
    "Extension",
    "FrequencyPenalty",
    "Greedy",
    "Hypothesis",
    "MinP",
    "Mirostat",
    "NoRepeatNgram",
    "PresencePenalty",
    "RepetitionPenalty",
    "Samples",
    "Stage",
    "Step",
    "Strategy",
    "Temperature",
    "TopH",
    "TopK",
    "TopNSigma",
    "TopP",
    "Typical",
    "Xtc",
    "beam_search",
    "from_engine",
    "generate",
    "steps",
    "to_engine",
]
