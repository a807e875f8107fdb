"""The settings of the Step page."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from playground.decoding import Beam, Strategy
from playground.knobs import knob
from playground.settings.fields import MAX_SAFE_INTEGER, SAFE_RANGE

UNLISTED_SLOT = -1
"""The slot of a method that is shown without being in the list of strategies."""


@dataclass(frozen=True)
class Branch:
    """A forced prefix: a strategy's new tokens, up to the last one that the user forced."""

    slot: int
    prompt: str
    """The prompt that `tokens` continue. With any other prompt, the branch is ignored."""
    tokens: tuple[str, ...] = knob((), limit="new_tokens")
    forced: tuple[int, ...] = knob((), valid=(0, MAX_SAFE_INTEGER), limit="new_tokens")
    """The indices of the forced tokens. The last token is always forced, listed or not."""
    model: str = ""
    """The name of the neural model that the tokens belong to; empty for the n-gram model."""

    @property
    def forced_positions(self) -> tuple[int, ...]:
        """The indices of all forced tokens, in ascending order."""
        last_index = len(self.tokens) - 1
        return tuple(
            index for index in sorted({*self.forced, last_index}) if 0 <= index <= last_index
        )


@dataclass(frozen=True)
class Replay:
    """A neural model's sample and the inputs that produced it. It is ignored if any changes.

    The low bits of logits depend on the batch, so the same random numbers may give other tokens.
    """

    model: str
    method: Strategy | Beam
    prompt: str
    max_new_tokens: int
    seed: int
    sample: int
    tokens: tuple[str, ...] = knob((), limit="new_tokens")


@dataclass(frozen=True)
class StepView:
    """The current step and sample, the forced prefixes and the layout of the panels."""

    step: int = knob(0, valid=(0, MAX_SAFE_INTEGER))
    """The number of generated tokens. A sentence that ends earlier is shown completely."""
    sample: int = knob(0, valid=(0, MAX_SAFE_INTEGER - 1))
    """The zero-based index of the sample that is replayed."""
    context: Literal["own", "shared", "models"] = "own"
    """Each strategy continues its own sentence or the leader's, or the leader uses both models."""
    leader: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot whose sentence is the shared context, or that runs on both models."""
    branches: tuple[Branch, ...] = knob((), longest=64, of_corpus=True, of_strategy=True)
    opened: int | None = knob(None, valid=SAFE_RANGE, of_strategy=True)
    """The slot that is shown stage by stage; `None` to show all strategies side by side."""
    guest: Strategy | Beam | None = None
    """The method in `UNLISTED_SLOT`."""
    rows: int = knob(7, valid=(7, 30))
    """The number of bars in a panel."""
    replay: Replay | None = None
    scale: Literal["linear", "sqrt"] = "linear"
    """The scale of the axis that all bars share."""
    opened_model: Literal["ngram", "neural"] | None = None
    """The model that is shown stage by stage if `context` is "models", which ignores `opened`."""

    def focus_slot(self, slot: int) -> Self:
        """Return a copy that shows the strategy in `slot`, if the view shows only one."""
        if self.context == "models":
            return replace(self, leader=slot)
        return self if self.opened is None else replace(self, opened=slot)
