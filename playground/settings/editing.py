"""Edits to the list of strategies. Every edit keeps the chains valid.

A click can arrive after its target was removed, so an inapplicable edit is a no-op.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from playground.decoding import Greedy, Stage, Strategy
from playground.decoding.stages.base import FeedbackStage
from playground.settings.settings import Settings


def update_entry(settings: Settings, slot: int, **values: Any) -> Settings:
    """Return `settings` with the fields in `values` replaced in the entry in `slot`."""
    entries = (
        replace(entry, **values) if entry.slot == slot else entry for entry in settings.strategies
    )
    return replace(settings, strategies=tuple(entries))


def update_chain(settings: Settings, slot: int, edit: Callable[[Strategy], Strategy]) -> Settings:
    """Return `settings` with `edit` applied to the chain in `slot`. A beam is left unchanged."""
    entry = settings.find_entry(slot)
    if entry is None or not isinstance(entry.method, Strategy):
        return settings
    return update_entry(settings, slot, method=edit(entry.method))


def duplicate_entry(settings: Settings, slot: int) -> Settings:
    """Return `settings` with a copy of the entry in `slot` appended to the strategies."""
    entry = settings.find_entry(slot)
    return settings.add_strategy(entry.method, entry.name, entry.on_step) if entry else settings


def can_add_stage(chain: Strategy, stage_class: type[Stage]) -> bool:
    """Return False if `stage_class` would be a second feedback stage: only one can be last."""
    return not (chain.feedback_stage and issubclass(stage_class, FeedbackStage))


def add_stage(chain: Strategy, stage: Stage) -> Strategy:
    """Return `chain` with `stage` inserted at the last index where it can have an effect."""
    if not can_add_stage(chain, type(stage)):
        return chain
    index = len(chain.stages)
    if not isinstance(stage, FeedbackStage):
        while index and isinstance(chain.stages[index - 1], Greedy | FeedbackStage):
            index -= 1
    return Strategy(*chain.stages[:index], stage, *chain.stages[index:])


def remove_stage(chain: Strategy, index: int) -> Strategy:
    """Return `chain` without the stage at `index`."""
    return Strategy(*chain.stages[:index], *chain.stages[index + 1 :])


def can_swap_stages(chain: Strategy, index: int) -> bool:
    """Return True if the stages at `index` and `index + 1` exist and may be swapped."""
    return 0 <= index < len(chain.stages) - 1 and not isinstance(
        chain.stages[index + 1], FeedbackStage
    )


def swap_stages(chain: Strategy, index: int) -> Strategy:
    """Return `chain` with the stages at `index` and `index + 1` swapped, if that is allowed."""
    if not can_swap_stages(chain, index):
        return chain
    stages = chain.stages
    return Strategy(*stages[:index], stages[index + 1], stages[index], *stages[index + 2 :])
