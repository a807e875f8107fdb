"""The beam tree's layout in pixels, as tables of boxes, edges, headings and tooltips."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from playground.decoding import BeamResult, Extension
from playground.decoding.traces.beam_paths import backtrack_extensions, list_extensions
from playground.decoding.traces.beam_tree import BeamTree
from playground.text import format_token
from playground_ui.locale.language import t
from playground_ui.widgets import formats
from playground_ui.widgets.formats import estimate_text_width

BoxStyle = Literal["root", "kept", "finished", "pruned", "winning", "greedy"]
ScoreField = Literal["score", "log_probability"]

MAX_VISIBLE_STEP_COUNT = 30
"""The maximum number of steps drawn. A longer search shows those up to the current step."""
TOKEN_FONT_SIZE, NUMBER_FONT_SIZE = 13, 10
BOX_HEIGHT, MARGIN = 28, 3
TOOLTIP_FIELDS = ("at_step", "sentence", "outcome", "probability", "log_probability", "score")
_GREEDY_ROW = -1.25
_GREEDY_ROW_Y = 34
"""The y coordinate of the centre of the greedy row, between the step numbers and the tree."""
_MAX_LABEL_WIDTH = 120
_MAX_TOOLTIP_TOKEN_COUNT = 12
"""The maximum number of tokens of a sentence in a tooltip."""


@dataclass
class Box:
    """A node of the drawn tree. `left`, `right` and the vertical centre `y` are in pixels."""

    style: BoxStyle
    row: float
    label: str
    number: str = ""
    parent: "Box | None" = None
    is_on_greedy_path: bool = False
    tooltip: dict[str, str] = field(default_factory=dict)
    left: float = 0
    right: float = 0
    y: float = 0

    @property
    def width(self) -> float:
        """The minimum width in pixels that fits the label and the number, with padding."""
        return (
            max(
                estimate_text_width(self.label) * TOKEN_FONT_SIZE,
                estimate_text_width(self.number) * NUMBER_FONT_SIZE,
            )
            + 12
        )


@dataclass(frozen=True)
class TreeLayout:
    """The tree's size in pixels, and the tables that its chart reads, by name."""

    width: int
    height: int
    tables: dict[str, pd.DataFrame]


def compute_layout(
    tree: BeamTree,
    step: int,
    score_field: ScoreField,
    root_label: str,
    is_step_highlighted: bool = True,
) -> TreeLayout:
    """Lay out `tree` up to `step`. `root_label` is the text after which the search starts."""
    columns, row_count = (
        _build_columns(tree, step, score_field, root_label),
        count_rows(tree.search),
    )
    row_height = BOX_HEIGHT + (12 if row_count <= 8 else 2)
    right_edge = _position_columns(list(columns.values()), 22 + 1.4 * row_count, row_height)
    boxes = [box for column in columns.values() for box in column]
    height = math.ceil(
        _GREEDY_ROW_Y + (row_count - 1 - _GREEDY_ROW) * row_height + BOX_HEIGHT / 2 + MARGIN
    )
    tables = {
        "boxes": pd.DataFrame(map(_serialize_box, boxes)),
        "branches": _build_edge_table(columns.values()),
        "steps": _build_heading_table(columns, step if is_step_highlighted else None, height),
        "extensions": pd.DataFrame(
            [_serialize_box(box) | box.tooltip for box in boxes if box.tooltip],
            columns=["left", "right", "top", "bottom", *TOOLTIP_FIELDS],
        ),
    }
    return TreeLayout(math.ceil(right_edge + MARGIN), height, tables)


def _build_columns(
    tree: BeamTree, step: int, score_field: ScoreField, root_label: str
) -> dict[int, list[Box]]:
    """Map each visible step to its boxes: the extensions in rank order, then the greedy box."""
    first_step, rows = max(step - MAX_VISIBLE_STEP_COUNT, 0), assign_rows(tree.search)
    winning_path = dict(enumerate(tree.search.best.path, 1))
    greedy_path = dict(enumerate(tree.find_greedy_path(), 1))
    greedy_extensions = dict(enumerate(list_extensions(tree.greedy, tree.greedy.best), 1))
    columns = {first_step: _build_root_boxes(tree, first_step, rows[first_step], root_label)}
    for column_step in range(first_step + 1, step + 1):
        previous_column, columns[column_step] = columns[column_step - 1], []
        for index, extension in enumerate(tree.get_extensions(column_step)):
            style: BoxStyle = (
                "winning" if winning_path.get(column_step) == index else extension.fate
            )
            box = _build_box(style, rows[column_step][index], extension, score_field)
            if style == "winning" and column_step == len(winning_path):
                box.label = f"★ {box.label}"
            elif extension.fate == "finished":
                box.label = f"✓ {box.label}"
            box.parent = previous_column[max(extension.parent, 0)]
            box.is_on_greedy_path = greedy_path.get(column_step) == index
            path = backtrack_extensions(tree.search, column_step, index, _MAX_TOOLTIP_TOKEN_COUNT)
            box.tooltip = _build_tooltip(tree, column_step, path, _format_outcome(extension, index))
            columns[column_step].append(box)
        if column_step in greedy_extensions:
            box = _build_box("greedy", _GREEDY_ROW, greedy_extensions[column_step], score_field)
            path = backtrack_extensions(
                tree.greedy,
                column_step,
                tree.greedy.best.path[column_step - 1],
                _MAX_TOOLTIP_TOKEN_COUNT,
            )
            box.parent, box.tooltip = (
                previous_column[-1],
                _build_tooltip(tree, column_step, path, t("methods.Greedy.name")),
            )
            columns[column_step].append(box)
    return columns


def _format_outcome(extension: Extension, index: int) -> str:
    return t("beam.ranked", fate=t(f"beam.fate.{extension.fate}"), rank=index + 1)


def _build_root_boxes(
    tree: BeamTree, first_step: int, rows: list[int], root_label: str
) -> list[Box]:
    """Return the first column: the prompt, or ellipses for the branches from omitted steps."""
    label = _truncate_label(root_label[::-1])[::-1]
    kept_flags = [extension.fate == "kept" for extension in tree.get_extensions(first_step)]
    texts = ["…" if is_kept else "" for is_kept in kept_flags] or [label]
    style: BoxStyle = "pruned" if first_step else "root"
    roots = [Box(style, row, text) for row, text in zip(rows, texts, strict=True)]
    return [*roots, Box("pruned", _GREEDY_ROW, t("methods.Greedy.name"))]


def _build_box(style: BoxStyle, row: float, extension: Extension, score_field: ScoreField) -> Box:
    number = formats.format_number(getattr(extension, score_field))
    return Box(style, row, _truncate_label(format_token(extension.token)), number)


def _build_tooltip(
    tree: BeamTree, step: int, path: list[Extension], outcome: str
) -> dict[str, str]:
    initial_tokens = [*tree.spec.prompt, *tree.spec.prefix]
    tokens = [
        *initial_tokens[-_MAX_TOOLTIP_TOKEN_COUNT:],
        *(extension.token for extension in path),
    ][-_MAX_TOOLTIP_TOKEN_COUNT:]
    parent_log_probability = path[-2].log_probability if len(path) > 1 else 0
    return {
        "at_step": str(step),
        "sentence": ("… " if len(initial_tokens) + step > _MAX_TOOLTIP_TOKEN_COUNT else "")
        + " ".join(map(format_token, tokens)),
        "outcome": outcome,
        "probability": formats.format_from_log(path[-1].log_probability - parent_log_probability),
        "log_probability": formats.format_number(path[-1].log_probability, 4),
        "score": formats.format_number(path[-1].score, 4),
    }


def _position_columns(columns: list[list[Box]], gap: float, row_height: float) -> float:
    """Set the boxes' coordinates and return the last right edge. A column fits its widest box."""
    right = MARGIN - gap
    for column in columns:
        left = right + gap
        right = left + max(box.width for box in column)
        for box in column:
            box.left, box.right, box.y = (
                left,
                right,
                _GREEDY_ROW_Y + (box.row - _GREEDY_ROW) * row_height,
            )
    return right


def _serialize_box(box: Box) -> dict[str, Any]:
    return {
        "kind": box.style,
        "left": box.left,
        "right": box.right,
        "top": box.y - BOX_HEIGHT / 2,
        "bottom": box.y + BOX_HEIGHT / 2,
        "x": box.left + 6,
        "label_y": box.y - 5 if box.number else box.y,
        "number_y": box.y + 8,
        "label": box.label,
        "number": box.number,
    }


def _build_edge_table(columns: Iterable[list[Box]]) -> pd.DataFrame:
    """Return the control points of each edge, a curve with two bends. A null `y` ends an edge."""
    points: list[tuple[str, float, float | None]] = []
    for column in columns:
        pairs = [(box.parent, box) for box in column if box.parent]
        bend_offsets = compute_bend_offsets([(parent.row, box.row) for parent, box in pairs])
        for (parent, box), bend_offset in zip(pairs, bend_offsets, strict=True):
            bend_x = parent.right + bend_offset * (box.left - parent.right)
            xs = parent.right, bend_x, bend_x, bend_x, bend_x, box.left, box.left
            ys = parent.y, parent.y, parent.y, box.y, box.y, box.y, None
            for style in (box.style, "greedy") if box.is_on_greedy_path else (box.style,):
                points += zip([style] * len(xs), xs, ys, strict=True)
    table = pd.DataFrame(points, columns=["kind", "x", "y"])
    return table.astype({"kind": str, "x": float, "y": float}).reset_index(names="order")


def _build_heading_table(
    columns: dict[int, list[Box]], step: int | None, height: int
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "label": str(column_step) if column_step else t("frame.prompt.label"),
            "current": column_step == step,
            "x": column[0].left + 6,
            "left": column[0].left - MARGIN,
            "right": column[0].right + MARGIN,
            "bottom": height,
        }
        for column_step, column in columns.items()
    )


def _truncate_label(text: str) -> str:
    end = min(len(text), 40)
    while estimate_text_width(text[:end]) * TOKEN_FONT_SIZE > _MAX_LABEL_WIDTH:
        end -= 1
    return text if end == len(text) else text[:end] + "…"


def count_rows(search: BeamResult) -> int:
    """Return the largest number of extensions at any step of `search`, or 1 without steps."""
    return max(map(len, search.steps), default=1)


def assign_rows(search: BeamResult) -> list[list[int]]:
    """Return the row of the root, then the rows of the extensions at each step."""
    row_count = count_rows(search)
    rows = [[(row_count - 1) // 2]]
    for step in search.steps:
        rows.append(
            assign_child_rows([max(extension.parent, 0) for extension in step], rows[-1], row_count)
        )
    return rows


def assign_child_rows(
    parents: Sequence[int], parent_rows: Sequence[int], row_count: int
) -> list[int]:
    """Return a row for each child, as near to its parent's row as possible.

    Siblings stay together, in the order of their parents' rows.
    """
    child_counts = Counter(parents)
    sorted_children = sorted(range(len(parents)), key=lambda child: parent_rows[parents[child]])
    rows, next_free_row = [0] * len(parents), 0
    for assigned_count, child in enumerate(sorted_children):
        centred_row = parent_rows[parents[child]] - (child_counts[parents[child]] - 1) // 2
        rows[child] = min(
            max(centred_row, next_free_row), row_count - len(parents) + assigned_count
        )
        next_free_row = rows[child] + 1
    return rows


def compute_bend_offsets(edges: Sequence[tuple[float, float]]) -> list[float]:
    """Return where each (start row, end row) edge bends, from 0 at its parent to 1 at its child.

    Siblings in the same direction share a vertical segment. The segment that starts furthest in
    that direction bends first, so that no two overlap.
    """
    descending_starts = sorted({start for start, end in edges if end >= start}, reverse=True)
    ascending_starts = sorted({start for start, end in edges if end < start})
    segments = (
        (start, descending_starts if end >= start else ascending_starts) for start, end in edges
    )
    return [(starts.index(start) + 1) / (len(starts) + 1) for start, starts in segments]
