from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from playground.decoding import Greedy, MinP, Mirostat, Strategy, TopK, TopP
from playground.settings import Entry, Settings, editing
from tests import arbitrary


def test_stage_is_inserted_at_the_last_effective_index():
    assert editing.add_stage(Strategy(TopP()), MinP()) == Strategy(TopP(), MinP())
    assert editing.add_stage(Strategy(Greedy()), MinP()) == Strategy(MinP(), Greedy())
    assert editing.add_stage(Strategy(Mirostat()), MinP()) == Strategy(MinP(), Mirostat())
    assert editing.add_stage(Strategy(Greedy()), Mirostat()) == Strategy(Greedy(), Mirostat())


def test_mirostat_stays_unique_and_last():
    chain = Strategy(TopK(), TopP(), Mirostat())
    assert editing.add_stage(chain, Mirostat(1)) == chain
    assert editing.swap_stages(chain, 1) == chain
    assert editing.swap_stages(chain, 0) == Strategy(TopP(), TopK(), Mirostat())


@given(arbitrary.strategies, st.integers(0, 6))
def test_swap_preserves_stages_and_is_its_own_inverse(chain, index):
    swapped = editing.swap_stages(chain, index)
    assert Counter(swapped.stages) == Counter(chain.stages)
    assert editing.swap_stages(swapped, index) == chain


def test_duplicate_differs_only_in_its_slot():
    original = Entry(1, Strategy(TopP(0.5)), "mine", on_step=False)
    copied = editing.duplicate_entry(Settings(strategies=(original,)), 1)
    assert copied.strategies == (original, Entry(0, Strategy(TopP(0.5)), "mine", on_step=False))


def test_edit_of_a_missing_target_is_a_no_op():
    settings = Settings()
    beam_slot, missing_slot = 7, 11
    assert editing.duplicate_entry(settings, missing_slot) == settings
    assert editing.update_entry(settings, missing_slot, name="x") == settings
    for slot in (beam_slot, missing_slot):
        assert editing.update_chain(settings, slot, lambda chain: Strategy()) == settings
    assert editing.remove_stage(Strategy(TopP()), 1) == Strategy(TopP())
