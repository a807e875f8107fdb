from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playground_ui.widgets.label_layout import (
    LINE_HEIGHT,
    PLOT_WIDTHS,
    compute_label_offsets,
    elide_common_prefixes,
    wrap_label,
)

HEIGHT, WIDTH = 350, 90


def compute_offsets(points):
    xs, ys = np.array(points, float).T
    return np.transpose(
        compute_label_offsets(xs, ys, np.array([ys, ys]), np.full(len(xs), WIDTH), HEIGHT)
    )


def test_isolated_label_is_beside_its_point_and_inside_the_plot():
    assert compute_offsets([(0.1, 100), (1, 200)]).tolist() == [[11, 0], [-11, 0]]


def test_labels_of_coincident_points_are_stacked():
    assert compute_offsets([(0, 0)] * 3).tolist() == [
        [11, 0],
        [11, LINE_HEIGHT],
        [11, 2 * LINE_HEIGHT],
    ]


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, HEIGHT)), min_size=1, max_size=13))
def test_labels_overlap_no_label_or_point_at_either_plot_width(points):
    for plot_width in PLOT_WIDTHS:
        centres = [
            (plot_width * x + dx + np.sign(dx) * WIDTH / 2, y + dy)
            for (x, y), (dx, dy) in zip(points, compute_offsets(points), strict=True)
        ]
        for (x1, y1), (x2, y2) in combinations(centres, 2):
            assert abs(x1 - x2) >= WIDTH - 1e-3 or abs(y1 - y2) >= LINE_HEIGHT - 1e-3
        for x1, y1 in centres:
            assert all(
                abs(x1 - plot_width * x) > WIDTH / 2 or abs(y1 - y) > LINE_HEIGHT / 2
                for x, y in points
            )


def test_label_wraps_between_stages_and_counts_wide_characters_twice():
    chain = "Temperature 0.7 → Top-k 40 → Top-p 0.9"
    assert wrap_label(chain, 30) == ["Temperature 0.7 → Top-k 40", "→ Top-p 0.9"]
    assert wrap_label("가" * 20, 30) == ["가" * 15, "가" * 5]


def test_only_shared_prefixes_of_long_labels_are_elided():
    labels = ["Temperature 0.7", "Temperature 0.7 → Top-p 0.9", "Temperature 0.7 → Min-p 0.1"]
    assert elide_common_prefixes(labels) == ["Temperature 0.7", "… → Top-p 0.9", "… → Min-p 0.1"]
    grid_labels = [f"Temperature {t} → Top-p {p}" for t in (1, 2) for p in (0.5, 0.9)]
    assert len(set(elide_common_prefixes(grid_labels))) == 4
