"""The settings of the Beam page."""

from dataclasses import dataclass
from typing import Literal

from playground.decoding import Beam
from playground.knobs import knob
from playground.settings.fields import MAX_SAFE_INTEGER
from playground.settings.limits import DEFAULT_BEAM
from playground.settings.views.step import UNLISTED_SLOT, Branch


@dataclass(frozen=True)
class BeamView:
    """The selected beam search, and how its tree is shown."""

    slot: int | None = knob(None, valid=(UNLISTED_SLOT, MAX_SAFE_INTEGER), of_strategy=True)
    """The slot of the beam to draw. If it matches no beam, the first in the list is drawn."""
    spare: Beam = DEFAULT_BEAM
    """The beam in `UNLISTED_SLOT`, which is also drawn when the strategies include no beam."""
    step: int | None = knob(None, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The number of steps drawn; `None` for the complete search, scrolled to its start."""
    numbers: Literal["score", "log_probability"] = "score"
    branches: tuple[Branch, ...] = knob((), longest=1, of_corpus=True, of_strategy=True)
    """The forced prefix from the Step page, after which the search starts."""
    ban_size: int = knob(2, valid=(1, MAX_SAFE_INTEGER))
    """The last used n-gram size of the no-repeat constraint, which its switch restores."""
