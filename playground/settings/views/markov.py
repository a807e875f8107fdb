"""The settings of the Markov chain page."""

from dataclasses import dataclass

from playground.knobs import knob
from playground.markov.chain import MAX_STEP_COUNT
from playground.settings.fields import SAFE_RANGE


@dataclass(frozen=True)
class MarkovView:
    """The initial state, step count and strategy of the chain."""

    start: str = knob("", of_corpus=True)
    """The text whose last token is the initial state. If it has no token, that is `<s>`."""
    steps: int = knob(3, valid=(0, MAX_STEP_COUNT))
    strategy: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot of the strategy applied to the transitions; `None` for the unmodified model."""
