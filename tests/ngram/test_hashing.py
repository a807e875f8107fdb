from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playground.ngram import hashing

keys = st.integers(-3, 40) | st.integers(-(2**63), 2**63 - 1)


@given(st.lists(keys, unique=True), st.lists(keys), st.booleans())
def test_find_indices_matches_list_index_even_if_all_keys_collide(stored, queries, collide):
    with patch.object(hashing, "_MULTIPLIER", np.uint64(0) if collide else hashing._MULTIPLIER):
        indices = hashing.HashIndex(np.array(stored, int)).find_indices(
            np.array(stored + queries, int)
        )
    assert indices.tolist() == [
        stored.index(key) if key in stored else -1 for key in stored + queries
    ]
