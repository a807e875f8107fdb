import math

from hypothesis import given
from hypothesis import strategies as st

from playground.experiments.pareto import compute_pareto_mask

coordinates = st.sampled_from([-1.0, 0.0, 0.5, 1.0, 2.0, math.nan])


def test_a_tie_on_one_axis_is_decided_by_the_other():
    mask = compute_pareto_mask([1, 2, 2, 3, 3], [5, 5, 4, 1, 1])
    assert mask.tolist() == [False, True, False, True, True]


@given(st.lists(st.tuples(coordinates, coordinates), max_size=12))
def test_pareto_mask_matches_the_definition(points):
    def is_optimal(x, y):
        is_dominated = any(a >= x and b >= y and (a > x or b > y) for a, b in points)
        return not is_dominated and not math.isnan(x + y)

    mask = compute_pareto_mask([x for x, _ in points], [y for _, y in points])
    assert mask.tolist() == [is_optimal(*point) for point in points]
