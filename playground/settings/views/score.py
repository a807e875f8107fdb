"""The settings of the Score page."""

from dataclasses import dataclass
from typing import Literal

from playground.knobs import knob
from playground.settings.fields import MAX_SAFE_INTEGER
from playground.settings.texts import Text


@dataclass(frozen=True)
class ScoreView:
    """The text to score, and the selected sentence, token and tab."""

    text: Text = Text()
    """The sentences to score. If empty, some are derived from the corpus."""
    sentence: int | None = knob(None, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The zero-based index of the selected sentence."""
    position: int | None = knob(None, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The zero-based index of its selected token; `None` for the one with the highest surprisal."""
    tab: Literal["chain", "sentences", "smoothers", "network"] = "chain"
    word: int | None = knob(None, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The zero-based index of its selected word in the comparison with the neural model."""
    base: Literal["2", "e", "10"] = "2"
    """The base of the logarithms."""
