"""The heatmap's data as Arrow tables: the chart's datasets, and a human-readable matrix."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playground.arrays import Floats
from playground.ngram.ngrams import Context
from playground.text import END, START, UNKNOWN, format_token
from playground.text.normalization import normalize_nfc
from playground_ui import t
from playground_ui.views.heatmap import colours
from playground_ui.views.heatmap.charts import MASS_FIELD_NAMES, Geometry
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.views.heatmap.descriptions import translate_cell_text
from playground_ui.widgets import formats, labels, palette

MAX_LABEL_LENGTH = 30
_LABEL_FONT_SIZE, _MIN_CELL_SIZE = 13, 12
_MAX_FRACTION_LENGTH = len("0.00025")


class ChartSize(NamedTuple):
    """The chart's size in pixels. Below `min_width`, labels or numbers would be illegible."""

    min_width: int
    width: int
    height: int


def compute_geometry(data: HeatmapData) -> Geometry:
    """Return the cell counts and label widths that the chart's specification depends on."""
    regular_tokens = [token for token in data.window.tokens if token not in (START, END, UNKNOWN)]
    max_token_width = max(map(_estimate_label_width, map(format_token, regular_tokens)), default=0)
    totals = [t("heatmap.total"), *map(formats.format_count, data.window.totals.tolist())]
    totals_width = (
        max(map(_estimate_label_width, totals)) + 7 if _has_numbers(data) and data.has_counts else 0
    )
    row_count, column_count = data.window.counts.shape
    return Geometry(row_count, column_count, data.is_tabular, max_token_width, totals_width)


def compute_chart_size(data: HeatmapData) -> ChartSize:
    """Return the chart's size for the cells and labels in `data`."""
    row_count, column_count = data.window.counts.shape
    cell_width = max(
        _MIN_CELL_SIZE, 3 + 5 * _compute_max_number_length(data) if _has_numbers(data) else 0
    )
    context_width = min(
        max(map(_estimate_label_width, map(format_context_label, data.window.contexts))), 110
    )
    min_width = context_width + column_count * cell_width + compute_geometry(data).totals_width + 55
    row_height = int(np.clip(465 / row_count, 24 if data.is_tabular else _MIN_CELL_SIZE, 44))
    return ChartSize(
        min_width, max(min_width, min(260 + 64 * column_count, 1_100)), row_height * row_count + 85
    )


def build_chart_tables(data: HeatmapData, has_outline: bool = True) -> dict[str, pa.Table]:
    """Build the tables of `charts.build_heatmap`. `has_outline` highlights the selected cell."""
    window, shades = data.window, colours.compute_shades(data)
    row, column = data.selected_index if has_outline else (-1, -1)
    contexts, tokens = (
        list(map(format_context_label, window.contexts)),
        list(map(format_token, window.tokens)),
    )
    cell_indices = np.arange(shades.size, dtype=np.int16)
    rows, columns = np.divmod(cell_indices, np.int16(len(tokens)))
    cells = {"place": cell_indices, "row": rows, "column": columns}
    punctuation_flags = [len(token) == 1 and not token.isalnum() for token in tokens]
    totals = list(map(formats.format_count, window.totals.tolist()))
    return {
        "targets": pa.table(cells | {"note": _format_tooltips(data, contexts, tokens)}),
        "cells": pa.table(cells | {"shade": shades.ravel()}),
        "numbers": _build_number_table(data, shades),
        "masses": _build_mass_table(data),
        "contexts": _build_label_table("row", contexts, row, total=totals),
        "tokens": _build_label_table(
            "column",
            tokens,
            column,
            width=list(map(_estimate_label_width, tokens)),
            is_mark=punctuation_flags,
        ),
        "selected": pa.table({"row": [row], "column": [column]}).slice(0, 1 if has_outline else 0),
    }


def build_frame_tables(data: HeatmapData) -> dict[str, pa.Table]:
    """Build the table columns that a smoother's knob changes, rounded and without tooltips."""
    if not data.has_fills:
        return {}
    shades, masses = colours.compute_shades(data), _build_mass_table(data).drop_columns("note")
    tables = {"cells": pa.table({"shade": shades.ravel().round(3)}), "masses": masses}
    tables["numbers"] = _build_number_table(data, shades).select(["label", "ink"])
    return {name: table for name, table in tables.items() if len(table)}


def build_matrix_table(data: HeatmapData) -> pa.Table:
    """Build a table with a row per context, a column per token, and the context's total count."""
    window, cells = data.window, data.displayed_values.cells
    tokens = list(map(format_token, window.tokens))
    *tokens, context, total = labels.deduplicate_labels(
        [*tokens, t("heatmap.context"), t("heatmap.total")]
    )
    columns = cells.T.astype(int) if data.quantity == "counts" else cells.T
    table = {context: list(map(_format_full_label, window.contexts))}
    totals = {total: window.totals} if data.has_counts else {}
    return pa.table(table | dict(zip(tokens, columns, strict=True)) | totals)


def format_context_label(context: Context) -> str:
    """Format `context` as a row label, with jamo composed into syllables.

    A long label is truncated at its start, because the last tokens matter most.
    """
    if all(len(token) == 1 for token in context):
        context = tuple(normalize_nfc("".join(context)))
    label = _format_full_label(context)
    return label if len(label) <= MAX_LABEL_LENGTH else "…" + label[1 - MAX_LABEL_LENGTH :]


def _format_full_label(context: Context) -> str:
    return " ".join(map(format_token, context)) or t("heatmap.no_context")


def _format_tooltips(data: HeatmapData, contexts: list[str], tokens: list[str]) -> list[str]:
    """Return the tooltip of each cell, in row-major order."""
    pairs = product(contexts, [token[:MAX_LABEL_LENGTH] for token in tokens])
    format_spec = {"counts": ",.0f", "reconstituted": ",.6g"}.get(data.quantity, ".4g")
    cells = zip(pairs, data.displayed_values.cells.ravel().tolist(), strict=True)
    return [f"{context} → {token}: {value:{format_spec}}" for (context, token), value in cells]


def _has_numbers(data: HeatmapData) -> bool:
    return data.is_tabular or data.quantity in ("counts", "reconstituted")


def _compute_max_number_length(data: HeatmapData) -> int:
    """Return the maximum length of a cell's number, in characters.

    It is independent of the smoother, so that the chart keeps its size during a drag.
    """
    count_length = len(formats.format_count(int(data.window.counts.max())))
    if data.quantity == "counts":
        return count_length
    return _MAX_FRACTION_LENGTH if data.is_tabular else max(count_length, len("0.64"))


def _build_number_table(data: HeatmapData, shades: Floats) -> pa.Table:
    """Build the numeric labels: for every cell if `data.is_tabular`, else only for seen cells."""
    label_mask = (data.is_tabular | (data.window.counts > 0)) & _has_numbers(data)
    rows, columns = label_mask.nonzero()
    values, is_counts = data.displayed_values.cells[label_mask].tolist(), data.quantity == "counts"
    numbers = [
        formats.format_count(round(value)) if is_counts else _format_compact_number(value)
        for value in values
    ]
    text_colours = np.array([palette.get_role_colour(role) for role in ("muted", "ink", "paper")])
    return pa.table(
        {
            "row": rows.astype(np.int16),
            "column": columns.astype(np.int16),
            "label": pa.array(numbers, pa.string()),
            "longest": np.full(len(rows), _compute_max_number_length(data), np.int16),
            "ink": text_colours[np.digitize(shades[label_mask], [0, 0.6], right=True)],
        }
    )


def _format_compact_number(value: float) -> str:
    """Format `value` with three significant digits, or with two if it is below 0.01."""
    if value >= 1e-4 or not value:
        return formats.format_number(value, 3 if value >= 0.01 else 2)
    return f"{value:.1e}".replace("e-0", "e-")


def _build_mass_table(data: HeatmapData) -> pa.Table:
    masses = np.column_stack(data.displayed_values[1:])
    rows, parts = np.array(masses.nonzero(), np.int16)
    names = [translate_cell_text(data, f"shares.{name}") for name in MASS_FIELD_NAMES]
    stops, widths = masses.cumsum(axis=1)[rows, parts], masses[rows, parts]
    segments = zip(parts.tolist(), widths.tolist(), strict=True)
    return pa.table(
        {
            "row": rows,
            "part": parts,
            "start": (stops - widths).round(3),
            "stop": stops.round(3),
            "note": [f"{names[part]}: {formats.format_percent(mass)}" for part, mass in segments],
        }
    )


def _build_label_table(
    axis_name: str, names: list[str], selected_index: int, **extra_columns: object
) -> pa.Table:
    indices = np.arange(len(names), dtype=np.int16)
    return pa.table(
        {axis_name: indices, "label": names, "selected": indices == selected_index, **extra_columns}
    )


def _estimate_label_width(label: str) -> int:
    return round(_LABEL_FONT_SIZE * formats.estimate_text_width(label))
