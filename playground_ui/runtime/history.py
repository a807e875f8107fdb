"""Undo and redo for the settings."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property

from playground.settings import Settings
from playground.settings.serialization import serialize_value
from playground_ui.runtime.saved_texts import collect_texts

MAX_UNDO_DEPTH = 50


@dataclass(frozen=True)
class Edit:
    """One change of the settings, as the values before and after it."""

    before: Settings
    after: Settings

    @cached_property
    def serialized_json(self) -> str:
        """Both settings as a JSON array."""
        return json.dumps(serialize_value((self.before, self.after), {}))

    def is_view_only(self) -> bool:
        """Return True if only a view changed, as by a step or a selection. It is not recorded."""
        before, after = self.before, self.after
        return (
            replace(before, views=after.views) == after
            and before.views.lessons == after.views.lessons
            and collect_texts(before.views) == collect_texts(after.views)
        )

    def revert_settings(self, current_settings: Settings) -> Settings:
        """Return `before`, with the views of `current_settings` if those remain valid for it."""
        before, after = self.before, self.after
        if (before.views, before.source, _get_strategy_slots(before)) == (
            after.views,
            after.source,
            _get_strategy_slots(after),
        ):
            return replace(before, views=current_settings.views)
        return before


@dataclass
class UndoHistory:
    """The undo and redo stacks, latest edit last. Reverting pushes the inverse on the other."""

    undo_stack: list[Edit] = field(default_factory=list)
    redo_stack: list[Edit] = field(default_factory=list)
    is_dragging: bool = False
    """Whether the latest edit is a drag that has not ended."""
    version: int = 0
    """Incremented on each change to the stacks."""

    def record_edit(
        self, edit: Edit, *, is_dragging: bool = False, is_forced: bool = False
    ) -> bool:
        """Push `edit`, or merge it into the drag in progress. Return True if the history changed.

        With `is_forced`, a view-only edit is recorded too, and is never merged.
        """
        is_recorded = edit.before != edit.after and (is_forced or not edit.is_view_only())
        if is_recorded:
            if self.is_dragging and self.undo_stack and not is_forced:
                edit = Edit(self.undo_stack.pop().before, edit.after)
            if edit.before == edit.after:
                is_dragging = False
            else:
                self.undo_stack = [*self.undo_stack[1 - MAX_UNDO_DEPTH :], edit]
            self.redo_stack = []
            self.version += 1
        self.is_dragging = is_dragging and (is_recorded or self.is_dragging)
        return is_recorded

    def record_reversal(
        self, source_stack: list[Edit], target_stack: list[Edit], inverse_edit: Edit
    ) -> None:
        """Pop the reverted edit from `source_stack`, and push `inverse_edit` on `target_stack`."""
        source_stack.pop()
        target_stack.append(inverse_edit)
        self.is_dragging = False
        self.version += 1

    def replace_entries(self, undo_stack: list[Edit]) -> None:
        """Replace the undo stack, and clear the redo stack."""
        self.undo_stack, self.redo_stack, self.is_dragging = undo_stack, [], False
        self.version += 1


def _get_strategy_slots(settings: Settings) -> set[int]:
    return {entry.slot for entry in settings.strategies}
