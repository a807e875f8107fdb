"""Reordering of a PDF page's lines from drawing order to reading order, column by column.

Most files draw one column after the other, and keep their order. Some draw each row across all
columns.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from playground.text.formats.reflow import Line, compute_text_width

_MIN_ROW_COUNT = 3
_MIN_ROW_FRACTION = 0.5
"""The fraction of the shorter column's lines that must alternate with the other column's.

Fewer alternating rows indicate a table or a caption among columns that are in order already.
"""
_MIN_COLUMN_WIDTH = 8
"""In font heights. Narrower text is a table's cell or a label."""
_MIN_WIDTH_RATIO = 0.5
_MAX_COLUMN_COUNT = 8


def order_by_column(lines: Sequence[Line]) -> list[Line]:
    """Return `lines` in reading order. A line that crosses the gutter separates two sections."""
    # Each piece is a part of a line, with the index of that line.
    pieces = [(index, part) for index, line in enumerate(lines) for part in line.parts or [line]]
    if _find_gutter([part for _, part in pieces]) is None:
        return list(lines)
    return _order_pieces(pieces, _MAX_COLUMN_COUNT)


def _order_pieces(pieces: list[tuple[int, Line]], max_depth: int) -> list[Line]:
    gutter = _find_gutter([part for _, part in pieces]) if max_depth else None
    if gutter is None:
        return _merge_pieces(pieces)
    spanning_indices = {index for index, part in pieces if part.left < gutter < part.right}
    full_width = max(part.right for _, part in pieces) - min(part.left for _, part in pieces)
    lines: list[Line] = []
    for is_spanning, group in groupby(pieces, lambda piece: piece[0] in spanning_indices):
        section = list(group)
        if is_spanning:
            lines += _merge_pieces(section, full_width)
        else:
            lines += _order_pieces([p for p in section if p[1].left < gutter], max_depth - 1)
            lines += _order_pieces([p for p in section if p[1].left >= gutter], max_depth - 1)
    return lines


def _find_gutter(parts: Sequence[Line]) -> float | None:
    """Return an x between two columns of prose whose rows alternate in `parts`, or None."""
    rows = [
        (left, right)
        for left, right in pairwise(parts)
        if left.right < right.left and abs(left.bottom - right.bottom) < 2 * left.height
    ]
    # Sweep over the gaps for the x that most rows leave empty.
    events = sorted(event for left, right in rows for event in ((left.right, 1), (right.left, -1)))
    gutter, row_count, max_row_count = 0.0, 0, 0
    for (x, change), (next_x, _) in pairwise(events):
        row_count += change
        if row_count > max_row_count:
            gutter, max_row_count = (x + next_x) / 2, row_count
    rows = [(left, right) for left, right in rows if left.right < gutter < right.left]
    left_count = sum(part.right < gutter for part in parts)
    right_count = sum(part.left > gutter for part in parts)
    # A last page may have only a line or two in its second column, at the top.
    is_last_page = 0 < len(rows) == right_count < left_count and rows[0][0] in parts[:2]
    min_row_count = 1 if is_last_page else _MIN_ROW_COUNT
    if len(rows) < max(min_row_count, _MIN_ROW_FRACTION * min(left_count, right_count)):
        return None
    widths = list(map(compute_text_width, zip(*rows, strict=True)))
    if len(rows) == 1:  # The last line of a text has any width.
        del widths[1]
    min_width = _MIN_COLUMN_WIDTH * median(left.height for left, _ in rows)
    return gutter if min(widths) >= max(min_width, _MIN_WIDTH_RATIO * max(widths)) else None


def _merge_pieces(pieces: list[tuple[int, Line]], column_width: float = 0) -> list[Line]:
    """Join the pieces of each line, and record the width of the column that they fill."""
    lines = []
    for _, group in groupby(pieces, lambda piece: piece[0]):
        parts = [part for _, part in group]
        text = " ".join(part.text for part in parts)
        lines.append(parts[0]._replace(text=text, right=parts[-1].right))
    column_width = column_width or compute_text_width(lines)
    return [line._replace(column_width=column_width) for line in lines]
