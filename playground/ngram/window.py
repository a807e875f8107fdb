"""A window on the P(token | context) matrix, which is too large to draw in full.

The rows, columns and counts of a window do not depend on the smoother, so one `Window` is reused
for all smoother settings.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from playground.arrays import Bools, Floats, Ints, find_top_indices
from playground.ngram.backoff import BackoffModel
from playground.ngram.ngrams import Context, Ngrams
from playground.progress import track_progress
from playground.text import END, START

Quantity = Literal["counts", "unsmoothed", "smoothed", "reconstituted"]
"""The value in a cell: c, c / C, the model's P, or the reconstituted count P · C."""


@dataclass(frozen=True, eq=False)
class Row:
    """The tokens seen after one context, with their counts."""

    context: Context
    seen_ids: Ints
    """The ids of the tokens that followed `context`."""
    counts: Ints
    """The count of each of `seen_ids`."""
    vocabulary_size: int

    @classmethod
    def from_context(cls, ngrams: Ngrams, context: Context) -> Self:
        """Return the row of `context` in `ngrams`."""
        return cls(context, *ngrams.get_follower_counts(context), len(ngrams.vocabulary))

    @cached_property
    def total(self) -> int:
        """The total count C of the tokens after `context`."""
        return int(self.counts.sum())

    def compute_dense_counts(self) -> Floats:
        """Return the count of each token of the vocabulary."""
        return np.bincount(self.seen_ids, self.counts, self.vocabulary_size).astype(
            float, copy=False
        )

    def compute_unsmoothed(self) -> Floats:
        """Return c / C for each token, or all zeros if the context is unseen."""
        return self.compute_dense_counts() / max(self.total, 1)

    def compute_smoothed(self, model: BackoffModel) -> Floats:
        """Return each token's probability, or its unnormalised score under stupid backoff."""
        tokens = self.context[1:] if self.context[:1] == (START,) else self.context
        state = model.find_state(model.ids_of(tokens))
        scores = model.compute_row(state)
        if not self.total:
            matched_context = model.trie.get_ngram_tokens(state % model.table.context_count)
            scores *= model.table.unseen_context_weight ** (
                len(self.context) - len(matched_context)
            )
        return scores


class WindowValues(NamedTuple):
    """The cell values of a window, and each full row's mass as four fractions that sum to 1."""

    cells: Floats
    seen_inside: Floats
    seen_outside: Floats
    unseen_outside: Floats
    unseen_inside: Floats

    @property
    def unseen_mass(self) -> Floats:
        """The fraction of each row's mass on tokens that never followed its context."""
        return self.unseen_inside + self.unseen_outside

    @property
    def outside_mass(self) -> Floats:
        """The fraction of each row's mass on tokens outside the window."""
        return self.seen_outside + self.unseen_outside


@dataclass(frozen=True, eq=False)
class Window:
    """A selection of rows (contexts) and columns (tokens), with their counts."""

    rows: tuple[Row, ...]
    tokens: tuple[str, ...]
    ids: Ints
    counts: Ints
    """The count matrix, of shape (len(rows), len(tokens))."""

    @classmethod
    def from_rows(cls, ngrams: Ngrams, rows: Iterable[Row], tokens: Sequence[str]) -> Self:
        """Return the window with `rows` and one column for each of `tokens`."""
        rows, ids = tuple(rows), ngrams.get_token_ids(tokens)
        counts = np.array([row.compute_dense_counts()[ids] for row in rows], np.int64)
        return cls(rows, tuple(tokens), ids, counts)

    @property
    def contexts(self) -> list[Context]:
        """The context of each row."""
        return [row.context for row in self.rows]

    @property
    def totals(self) -> Ints:
        """The total count C of each row, over the whole vocabulary."""
        return np.array([row.total for row in self.rows])

    def include_cell(self, ngrams: Ngrams, context: Context, token: str) -> "Window":
        """Return the window, extended if needed with a `context` row and a `token` column."""
        rows = () if context in self.contexts else (Row.from_context(ngrams, context),)
        tokens = () if token in self.tokens else (token,)
        return (
            self.from_rows(ngrams, self.rows + rows, self.tokens + tokens)
            if rows or tokens
            else self
        )

    def compute_values(self, model: BackoffModel, quantity: Quantity = "smoothed") -> WindowValues:
        """Compute `quantity` for every cell. `model` must have the window's n-grams."""
        cells, masses = [], []
        for row, counts in zip(self.rows, self.counts, strict=True):
            if quantity in ("counts", "unsmoothed"):
                vector = (
                    row.compute_dense_counts() if quantity == "counts" else row.compute_unsmoothed()
                )
            else:
                vector = row.compute_smoothed(model)
            if quantity == "reconstituted":
                vector *= row.total
            inside, vector[self.ids] = vector[self.ids], 0
            seen_outside, vector[row.seen_ids] = vector[row.seen_ids].sum(), 0
            cells.append(inside)
            masses.append(
                [inside @ (counts > 0), seen_outside, vector.sum(), inside @ (counts == 0)]
            )
        row_sums = np.sum(masses, axis=1)
        fractions = np.transpose(masses) / np.where(row_sums > 0, row_sums, 1)
        return WindowValues(np.array(cells), *fractions)


def list_frequent_tokens(ngrams: Ngrams, count: int, context_rows: Iterable[Row] = ()) -> list[str]:
    """Return the `count` tokens most frequent in `context_rows`, then in the whole corpus."""
    frequencies = ngrams.compute_frequencies()[ngrams.trie.get_node_slice(1)]
    # Relative frequencies give every row the same weight.
    row_frequencies = sum(map(Row.compute_unsmoothed, context_rows), np.zeros(len(frequencies)))
    return [
        ngrams.vocabulary[i] for i in np.lexsort((-frequencies, -row_frequencies))[:count].tolist()
    ]


def build_window(
    ngrams: Ngrams, size: int, selected_tokens: Sequence[str] = (), is_alphabetical: bool = False
) -> Window:
    """Build a window of the `size` most frequent contexts and tokens.

    With `selected_tokens`, those are the columns, and the rows are contexts that end in them. Above
    order 2 the most frequent tokens rarely follow the most frequent contexts, so the default
    columns are the tokens that most often follow the rows.
    """
    tokens = list(ngrams.map_to_vocabulary(selected_tokens))
    contexts = list(map(ngrams.trie.get_ngram_tokens, _select_context_nodes(ngrams, size, tokens)))
    contexts.sort(key=lambda context: (context != (START,), context if is_alphabetical else ()))
    rows = [Row.from_context(ngrams, context) for context in contexts]
    tokens = tokens or list_frequent_tokens(ngrams, size, rows if ngrams.order > 2 else ())
    tokens.sort(key=lambda token: (token != START, token == END, token if is_alphabetical else ""))
    return Window.from_rows(ngrams, rows, tokens)


def _select_context_nodes(ngrams: Ngrams, size: int, selected_tokens: Sequence[str]) -> list[int]:
    trie, nodes, frequencies = (
        ngrams.trie,
        ngrams.list_context_nodes(),
        ngrams.compute_frequencies(),
    )

    def select_top_nodes(nodes: Ints, is_preferred: Bools, size: int) -> list[int]:
        parts = nodes[is_preferred], nodes[~is_preferred]
        ranked = [part[find_top_indices(frequencies[part], size)] for part in parts]
        return np.concatenate(ranked)[:size].tolist()

    ids, last_ids = ngrams.get_token_ids(selected_tokens), trie.get_last_tokens(nodes)
    selected_nodes = nodes[nodes == trie.start_node].tolist() if selected_tokens else []
    for token_id in track_progress(ids.tolist() if ngrams.order > 1 else []):
        # Prefer contexts that continue another selected token, as in an entered sentence.
        matching_nodes = nodes[last_ids == token_id]
        is_continuation = np.isin(
            trie.get_last_tokens(trie.get_context_nodes(matching_nodes)),
            [*ids, len(ngrams.vocabulary)],
        )
        selected_nodes += select_top_nodes(
            matching_nodes, is_continuation, max(size // len(ids), 1)
        )
    # Short sentence-initial contexts are so frequent that they would fill the window.
    is_full = (nodes >= trie.offsets[ngrams.order - 1]) | (nodes == trie.start_node)
    return selected_nodes or select_top_nodes(nodes, is_full, size)
