"""The settings of the Sparsity page."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from playground.settings.texts import Text


@dataclass(frozen=True)
class SparsityView:
    """The test data, the smoother being tuned and the state of the model search."""

    test_on: Literal["split", "text"] = "split"
    test_text: Text = Text()
    tuned: str = ""
    """The class name of the smoother whose knob is plotted. If empty, the model's smoother."""
    tuned_beside: str = ""
    """The class name of the model's smoother at the time when `tuned` was selected."""
    searched: str = ""
    """Identifies the text for which a model search was requested. Any other needs a click."""

    def get_active_test_text(self) -> Text:
        """Return `test_text` if it is selected and not blank, else an empty text."""
        is_active = self.test_on == "text" and self.test_text.content.strip()
        return self.test_text if is_active else Text()

    def sync_with_smoother(self, smoother_name: str) -> Self:
        """Return a copy with `tuned` reset if the model's smoother changed to `smoother_name`."""
        tuned = self.tuned if self.tuned_beside in ("", smoother_name) else ""
        return replace(self, tuned=tuned, tuned_beside=smoother_name if tuned else "")
