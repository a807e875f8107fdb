"""N-gram models: counts, smoothers, scoring and ARPA files."""

from playground.ngram.arpa.model import ArpaModel, read_arpa
from playground.ngram.backoff import BackoffModel
from playground.ngram.discounts import fallback_orders, good_turing
from playground.ngram.explain import Term, compute_contributions, explain
from playground.ngram.lexicon import Boundaries
from playground.ngram.model import MAX_MODEL_ORDER, NgramModel
from playground.ngram.scoring import Evaluation, Score
from playground.ngram.smoothers import (
    AbsoluteDiscounting,
    AddK,
    Interpolation,
    JelinekMercer,
    Katz,
    KneserNey,
    Mle,
    ModifiedKneserNey,
    Smoother,
    StupidBackoff,
    WittenBell,
)
from playground.ngram.suggest import (
    suggest_length,
    suggest_model,
    suggest_order,
    suggest_prompt,
    suggest_smoother,
)

__all__ = [
    "MAX_MODEL_ORDER",
    "AbsoluteDiscounting",
    "AddK",
    "ArpaModel",
    "BackoffModel",
    "Boundaries",
    "Evaluation",
    "Interpolation",
    "JelinekMercer",
    "Katz",
    "KneserNey",
    "Mle",
    "ModifiedKneserNey",
    "NgramModel",
    "Score",
    "Smoother",
    "StupidBackoff",
    "Term",
    "WittenBell",
    "compute_contributions",
    "explain",
    "fallback_orders",
    "good_turing",
    "read_arpa",
    "suggest_length",
    "suggest_model",
    "suggest_order",
    "suggest_prompt",
    "suggest_smoother",
]
