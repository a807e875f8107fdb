"""Smoothers: one class per method of turning a row of counts into probabilities."""

from playground.ngram.smoothers.additive import AddK, Mle
from playground.ngram.smoothers.base import Smoother
from playground.ngram.smoothers.interpolation import Interpolation, JelinekMercer, WittenBell
from playground.ngram.smoothers.katz import Katz
from playground.ngram.smoothers.kneser_ney import AbsoluteDiscounting, KneserNey, ModifiedKneserNey
from playground.ngram.smoothers.stupid_backoff import StupidBackoff

__all__ = [
    "AbsoluteDiscounting",
    "AddK",
    "Interpolation",
    "JelinekMercer",
    "Katz",
    "KneserNey",
    "Mle",
    "ModifiedKneserNey",
    "Smoother",
    "StupidBackoff",
    "WittenBell",
]
