import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.arrays import Ragged, find_keys, search_sorted, sort_with_order


@given(st.lists(st.integers(-7, 7), max_size=40), st.sampled_from([0, 55, 56, 60]))
def test_sorting_is_stable_also_for_keys_too_wide_to_pack(values, shift):
    keys, order = sort_with_order(np.array(values, np.int64) << shift)
    assert (keys >> shift).tolist() == sorted(values)
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("upper_bound", [1_000, 2**62])
def test_large_search_equals_numpy_searchsorted(side, upper_bound):
    keys, query_keys = np.random.default_rng(0).integers(-1, upper_bound, (2, 40_000))
    keys.sort()
    assert (search_sorted(keys, query_keys, side) == keys.searchsorted(query_keys, side)).all()


@given(st.sets(st.integers(0, 9)), st.lists(st.tuples(st.integers(-1, 10), st.integers(0, 12))))
def test_index_hints_do_not_change_the_result(keys, queries):
    query_keys, index_hints = np.array(queries, int).reshape(-1, 2).T
    indices, is_present = find_keys(np.array(sorted(keys), int), query_keys, index_hints)
    assert indices.tolist() == [sum(key < query for key in keys) for query in query_keys]
    assert is_present.tolist() == [query in keys for query in query_keys]


def test_empty_rows_sum_to_zero():
    rows = Ragged.from_lengths(np.array([0, 2, 0, 1, 0]))
    assert rows.sum_rows(np.array([1, 2, 4])).tolist() == [0, 3, 0, 4, 0]


def test_count_within_budget_is_independent_of_earlier_rows():
    rows = Ragged.from_lengths(np.full(50_000, 3))
    counts, remainders = rows.count_within_budget(np.tile([0.7, 0.2, 0.1], 50_000), 0.95)
    assert set(counts) == {2}
    assert list(set(remainders)) == [pytest.approx(0.05, abs=1e-15)]


def test_single_long_row_fast_path_equals_the_general_path():
    amounts = np.random.default_rng(0).dirichlet(np.ones(5000))
    single_row, two_rows = Ragged(np.array([0, 5000])), Ragged(np.array([0, 5000, 10_000]))
    for budget in (0, 0.05, amounts[:512].sum(), 0.3, 0.9, 2):
        counts, remainders = two_rows.count_within_budget(np.tile(amounts, 2), budget)
        actual = [array.item() for array in single_row.count_within_budget(amounts, budget)]
        assert actual == [counts[1], remainders[1]]
