"""Layout of chart labels: positioning, line wrapping and abbreviation."""

import textwrap
from collections.abc import Sequence

import numpy as np

from playground.arrays import Floats
from playground_ui.widgets import formats

LINE_HEIGHT = 15
"""In pixels, as are all lengths in this module."""
MAX_LABEL_WIDTH = 150
PLOT_WIDTHS = np.array([250, 600])
"""A layout must fit both widths, because only the browser knows the actual one."""

_ARROW = " → "
_MAX_UNABBREVIATED_LENGTH = 18
_FONT_SIZE, _POINT_RADIUS, _MARGIN = 12, 7, 8
# The penalties of a candidate position, in pixels of leader line length.
_LABEL_OVERLAP_COST = _OUT_OF_BOUNDS_COST = 10_000
_POINT_OVERLAP_COST, _LINE_OVERLAP_COST = 1_000, 40


def estimate_label_width(label: str) -> float:
    """Return the approximate width of `label` in pixels, at most `MAX_LABEL_WIDTH`."""
    return min(_FONT_SIZE * formats.estimate_text_width(label), MAX_LABEL_WIDTH)


def compute_label_offsets(
    xs: Floats, ys: Floats, whiskers: Floats, widths: Floats, height: float
) -> tuple[Floats, Floats]:
    """Return the x offset of each label's near edge and the y offset of its centre.

    Labels are positioned greedily at the lowest cost, starting with the most crowded point.

    Args:
        xs: The horizontal positions of the points, from 0 to 1.
        ys: The vertical positions, in pixels from the top.
        whiskers: The two ends of each point's vertical error bar, in pixels from the top.
        widths: The width of each label.
        height: The height of the plot.
    """
    steps = np.arange(-height // LINE_HEIGHT, height // LINE_HEIGHT + 1)
    dxs, dys = (grid.ravel() for grid in np.meshgrid([11, -11, 26, -26], LINE_HEIGHT * steps))
    pixel_xs = PLOT_WIDTHS[:, np.newaxis] * xs
    radius = _POINT_RADIUS
    obstacles = [
        (
            np.array(
                np.broadcast_arrays(pixel_xs - radius, pixel_xs + radius, ys - radius, ys + radius)
            ),
            _POINT_OVERLAP_COST,
        ),
        (np.array(np.broadcast_arrays(pixel_xs - 1, pixel_xs + 1, *whiskers)), _LINE_OVERLAP_COST),
    ]
    neighbour_counts = (
        np.hypot(pixel_xs[0] - pixel_xs[0, :, np.newaxis], ys - ys[:, np.newaxis]) < 2 * LINE_HEIGHT
    ).sum(0)
    offsets = np.zeros((2, len(xs)))
    for point in np.lexsort((-xs, -neighbour_counts)):
        x, y = pixel_xs[:, point, np.newaxis], ys[point]
        left = x + dxs - widths[point] * (dxs < 0)
        edges = left, left + widths[point], y + dys - LINE_HEIGHT / 2, y + dys + LINE_HEIGHT / 2
        boxes = np.array(np.broadcast_arrays(*edges))
        leaders = (
            np.sort(np.broadcast_arrays(x, x + dxs), 0),
            np.sort(np.broadcast_arrays(y, y + dys), 0),
        )
        lines = np.array(np.broadcast_arrays(*leaders[0], *leaders[1]))
        is_outside = (left < -_MARGIN) | (boxes[1] > PLOT_WIDTHS[:, np.newaxis] + _MARGIN)
        is_outside |= (boxes[2] < -_MARGIN) | (boxes[3] > height + _MARGIN)
        costs = np.hypot(dxs, dys) + (dxs < 0) + _OUT_OF_BOUNDS_COST * is_outside.any(0)
        for obstacle_boxes, penalty in obstacles:
            costs += penalty * _count_overlaps(boxes, obstacle_boxes)
            if penalty == _LABEL_OVERLAP_COST:
                costs += _LINE_OVERLAP_COST * _count_overlaps(lines, obstacle_boxes)
        best_index = costs.argmin()
        offsets[:, point] = dxs[best_index], dys[best_index]
        obstacles += [
            (boxes[..., [best_index]], _LABEL_OVERLAP_COST),
            (lines[..., [best_index]], _LINE_OVERLAP_COST),
        ]
    return offsets[0], offsets[1]


def wrap_label(label: str, width: int) -> list[str]:
    """Wrap a strategy label to about `width` Latin characters, preferably between stages."""
    column_count = len(label) + formats.count_full_width_characters(label)
    max_length = max(width * len(label) // max(column_count, 1), 1)
    lines: list[str] = []
    for index, stage in enumerate(label.split(_ARROW)):
        if lines and len(lines[-1] + _ARROW + stage) <= max_length:
            lines[-1] += _ARROW + stage
        else:
            text = f"→ {stage}" if index else stage
            lines += textwrap.wrap(text, max_length, max_lines=4, placeholder="…")
    return lines or [""]


def elide_common_prefixes(labels: Sequence[str]) -> list[str]:
    """Replace the leading stages that a long label shares with another by an ellipsis."""
    chains = [label.split(_ARROW) for label in labels]

    def elide_prefix(chain: list[str]) -> str:
        prefix_lengths = (
            n for n in range(len(chain)) if sum(c[:n] == chain[:n] for c in chains) > 1
        )
        start = max(prefix_lengths, default=0)
        return _ARROW.join(["…", *chain[start:]] if start else chain)

    short_labels = list(map(elide_prefix, chains))
    return [
        short_label
        if len(label) > _MAX_UNABBREVIATED_LENGTH and short_labels.count(short_label) == 1
        else label
        for label, short_label in zip(labels, short_labels, strict=True)
    ]


def _count_overlaps(boxes: Floats, obstacles: Floats) -> Floats:
    """Count the `obstacles` that each box overlaps in either plot. Axes: (edge, plot, box)."""
    (left, right, top, bottom), edges = boxes[..., np.newaxis], obstacles[:, :, np.newaxis]
    overlaps_x = (left < edges[1]) & (right > edges[0])
    return (overlaps_x & (top < edges[3] - 1e-6) & (bottom > edges[2] + 1e-6)).any(0).sum(1)
