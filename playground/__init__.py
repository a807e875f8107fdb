"""N-gram language models, and the decoding strategies that pick their next token."""

from playground.decoding import (
    Beam,
    Dry,
    Epsilon,
    Eta,
    FrequencyPenalty,
    Greedy,
    MinP,
    Mirostat,
    NoRepeatNgram,
    PresencePenalty,
    RepetitionPenalty,
    Samples,
    Stage,
    Strategy,
    Temperature,
    TopH,
    TopK,
    TopNSigma,
    TopP,
    Typical,
    Xtc,
    beam_search,
    generate,
    steps,
)
from playground.errors import PlaygroundError
from playground.experiments.dials import Dial, Span
from playground.experiments.runs import run, samples_of
from playground.experiments.sweeps import Sweep, sweep
from playground.markov.exact import exact_metrics
from playground.metrics.measure import measure
from playground.ngram import (
    AbsoluteDiscounting,
    AddK,
    JelinekMercer,
    KneserNey,
    Mle,
    ModifiedKneserNey,
    NgramModel,
    Smoother,
    StupidBackoff,
    WittenBell,
    explain,
)
from playground.text import Corpus

# A new sampler or smoother can be imported from here before anyone lists it for type checkers.
globals().update(Stage.kinds() | Smoother.kinds())

__all__ = [
    "AbsoluteDiscounting",
    "AddK",
    "Beam",
    "Corpus",
    "Dial",
    "Dry",
    "Epsilon",
    "Eta",
    "FrequencyPenalty",
    "Greedy",
    "JelinekMercer",
    "KneserNey",
    "MinP",
    "Mirostat",
    "Mle",
    "ModifiedKneserNey",
    "NgramModel",
    "NoRepeatNgram",
    "PlaygroundError",
    "PresencePenalty",
    "RepetitionPenalty",
    "Samples",
    "Smoother",
    "Span",
    "Stage",
    "Strategy",
    "StupidBackoff",
    "Sweep",
    "Temperature",
    "TopH",
    "TopK",
    "TopNSigma",
    "TopP",
    "Typical",
    "WittenBell",
    "Xtc",
    "beam_search",
    "exact_metrics",
    "explain",
    "generate",
    "measure",
    "run",
    "samples_of",
    "steps",
    "sweep",
]
