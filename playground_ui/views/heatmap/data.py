"""The Heatmap page's data. Only the cell values are recomputed when a knob changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from playground.ngram import BackoffModel, NgramModel, Term, explain
from playground.ngram.cells import Cell, find_nearest_cell, select_default_cell
from playground.ngram.ngrams import Context, Ngrams
from playground.ngram.window import Quantity, Row, Window, WindowValues, build_window
from playground.settings.views.heatmap import HeatmapView
from playground_ui import t
from playground_ui.runtime import jobs, state
from playground_ui.runtime.cache import call_cached

MAX_FULL_VOCABULARY_SIZE = 40
"""The largest vocabulary that is displayed in full by default."""
DEFAULT_WINDOW_SIZE = 30
MAX_TABULAR_COLUMN_COUNT = 12
"""Up to this many columns, every cell shows its number, as it does for user-selected tokens."""


@dataclass(frozen=True, eq=False)
class HeatmapData:
    """A model, the visible window of its matrix, and the selected cell."""

    model: BackoffModel
    view: HeatmapView
    window: Window
    selected_cell: Cell

    @property
    def has_counts(self) -> bool:
        """Whether the model has corpus counts, which an imported ARPA model lacks."""
        return isinstance(self.model, NgramModel)

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        """The quantities that can be displayed for the model."""
        return get_args(Quantity) if self.has_counts else ("smoothed",)

    @property
    def quantity(self) -> Quantity:
        """The displayed quantity: the view's if it is available, otherwise "smoothed"."""
        return self.view.values if self.view.values in self.quantities else "smoothed"

    @property
    def has_fills(self) -> bool:
        """Whether an unseen cell can have a non-zero value."""
        return self.quantity in ("smoothed", "reconstituted")

    @cached_property
    def smoothed_values(self) -> WindowValues:
        """The window's smoothed probabilities and row masses."""
        return self.window.compute_values(self.model)

    @cached_property
    def displayed_values(self) -> WindowValues:
        """The window's values for `quantity`."""
        is_smoothed = self.quantity == "smoothed"
        return (
            self.smoothed_values
            if is_smoothed
            else self.window.compute_values(self.model, self.quantity)
        )

    @property
    def has_full_vocabulary(self) -> bool:
        """Whether every token has a column."""
        return len(self.window.tokens) == len(self.model.vocabulary)

    @property
    def is_tabular(self) -> bool:
        """Whether every cell shows its number."""
        selected_tokens = Ngrams.from_model(self.model).map_to_vocabulary(self.view.picked)
        return bool(selected_tokens) or len(self.window.tokens) <= MAX_TABULAR_COLUMN_COUNT

    @property
    def selected_index(self) -> tuple[int, int]:
        """The row and column of the selected cell."""
        window, cell = self.window, self.selected_cell
        return window.contexts.index(cell.context), window.tokens.index(cell.token)

    @property
    def selected_row(self) -> Row:
        """The window row that contains the selected cell."""
        return self.window.rows[self.selected_index[0]]

    @cached_property
    def terms(self) -> Sequence[Term]:
        """The terms of the derivation of the selected cell's probability."""
        return explain(self.model, *self.selected_cell)


def load_data(model: BackoffModel) -> HeatmapData:
    """Return the heatmap data of `model` for the current view settings."""
    view = state.get_settings().views.heatmap
    ngrams, node_count = Ngrams.from_model(model), model.trie.offsets[model.order]
    with jobs.declare_job(t("heatmap.working"), 40 * node_count, t("jobs.lower_order")):
        size, is_alphabetical = get_window_size(model, view), view.sort == "alphabet"
        base_window = call_cached(build_window, ngrams, size, view.picked, is_alphabetical)
        window, cell = call_cached(
            _include_selected_cell, ngrams, base_window, view.context, view.token
        )
    return HeatmapData(model, view, window, cell)


def get_window_size(model: BackoffModel, view: HeatmapView) -> int:
    """Return how many of the most frequent contexts and tokens are displayed."""
    return view.size or (
        MAX_FULL_VOCABULARY_SIZE
        if len(model.vocabulary) <= MAX_FULL_VOCABULARY_SIZE
        else DEFAULT_WINDOW_SIZE
    )


def _include_selected_cell(
    ngrams: Ngrams, window: Window, context: Context, token: str
) -> tuple[Window, Cell]:
    cell = (token and find_nearest_cell(ngrams, context, token)) or select_default_cell(window)
    return window.include_cell(ngrams, *cell), cell
