from itertools import combinations

import pytest
from hypothesis import given

import playground as pg
from playground.text import EXAMPLES
from playground_ui.views.beam.layout import (
    MAX_VISIBLE_STEP_COUNT,
    assign_child_rows,
    assign_rows,
    compute_bend_offsets,
    compute_layout,
    count_rows,
)
from tests.decoding.traces.test_beam_tree import build_tree, generate_search_arguments


def test_children_are_centred_on_their_parent_where_rows_are_free():
    assert assign_child_rows([0], [3], 6) == [3]
    assert assign_child_rows([0, 0, 0], [3], 6) == [2, 3, 4]
    assert assign_child_rows([0, 1, 0], [5, 0], 6) == [4, 0, 5]


def test_the_leading_edge_bends_first():
    assert compute_bend_offsets([(0, 2), (0, 3), (1, 4)]) == [2 / 3, 2 / 3, 1 / 3]
    assert compute_bend_offsets([(4, 0), (5, 1), (6, 7)]) == [1 / 3, 2 / 3, 1 / 2]


@given(generate_search_arguments())
def test_no_boxes_overlap_and_no_edges_cross(search):
    tree = build_tree(*search)
    all_rows = assign_rows(tree.search)
    for step in range(1, tree.last_step + 1):
        rows = all_rows[step]
        assert len(set(rows)) == len(tree.get_extensions(step))
        assert set(rows) <= set(range(count_rows(tree.search)))
        starts = [
            all_rows[step - 1][max(extension.parent, 0)] for extension in tree.get_extensions(step)
        ]
        for (start, end), (other_start, other_end) in combinations(
            zip(starts, rows, strict=True), 2
        ):
            assert (start - other_start) * (end - other_end) >= 0


@pytest.mark.parametrize("step_count", [20, 45])
def test_every_box_of_a_wide_korean_tree_fits_the_layout(step_count):
    model = pg.NgramModel(EXAMPLES["loop_ko"].corpus(), 2, pg.AddK(0.01))
    tree = build_tree(model, pg.Beam(8, 3), "나는", step_count)
    layout = compute_layout(tree, step_count, "score", "나는")
    boxes = layout.tables["boxes"]
    columns = [column.sort_values("top") for _, column in boxes.groupby("left")]
    assert len(columns) == min(step_count, MAX_VISIBLE_STEP_COUNT) + 1
    for column in columns:
        assert (column.top.to_numpy()[1:] > column.bottom.to_numpy()[:-1]).all()
    assert boxes.right.max() <= layout.width
    assert boxes.bottom.max() <= layout.height < 580
    assert boxes.label.str.startswith("★").sum() == 1
