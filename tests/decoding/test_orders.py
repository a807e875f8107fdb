from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import decoding
from playground.decoding import MinP, Mirostat, Stage, Strategy, Temperature, TopK, TopP
from playground.decoding.orders import ENGINES, in_order_of
from playground.errors import PlaygroundError
from tests import arbitrary

EXPECTED_ORDERS = {
    "transformers": "RepetitionPenalty NoRepeatNgram Dry PresencePenalty FrequencyPenalty"
    " Temperature TopNSigma TopH TopK TopP MinP Typical Epsilon Eta Xtc Greedy Mirostat",
    "llama.cpp": "RepetitionPenalty FrequencyPenalty PresencePenalty Dry NoRepeatNgram"
    " TopH TopNSigma TopK Typical TopP MinP Xtc Eta Epsilon Temperature Greedy Mirostat",
    "vLLM": "RepetitionPenalty FrequencyPenalty PresencePenalty Dry NoRepeatNgram"
    " Temperature TopNSigma TopH MinP TopK TopP Eta Epsilon Typical Xtc Greedy Mirostat",
}
SHUFFLED_NAMES = (
    "Greedy Xtc Eta Epsilon TopP Dry TopNSigma MinP PresencePenalty Typical Temperature TopK"
    " NoRepeatNgram FrequencyPenalty TopH RepetitionPenalty Mirostat"
)


def build_strategy(names):
    return Strategy(*(getattr(decoding, name)() for name in names.split()))


@pytest.mark.parametrize("engine", ENGINES)
def test_all_stages_are_sorted_into_the_engines_order(engine):
    assert in_order_of(engine, build_strategy(SHUFFLED_NAMES)) == build_strategy(
        EXPECTED_ORDERS[engine]
    )


def test_the_order_changes_the_survivor_count():
    chain, p = Strategy(MinP(0.2), Temperature(2)), [0.5, 0.3, 0.15, 0.05]
    counts = {engine: (in_order_of(engine, chain).apply(p) > 0).sum() for engine in ENGINES}
    assert counts == {"transformers": 4, "llama.cpp": 3, "vLLM": 4}


@pytest.mark.parametrize("engine", ENGINES)
def test_dynamic_temperature_sorts_to_the_index_of_temperature(engine):
    static, dynamic = (
        in_order_of(engine.upper(), build_strategy(f"TopP {name} Dry"))
        for name in ("Temperature", "DynamicTemperature")
    )
    assert static.stages.index(Temperature()) == dynamic.stages.index(decoding.DynamicTemperature())


def test_stages_of_one_class_keep_their_order():
    chain = Strategy(TopK(9), Temperature(2), TopK(3), Temperature(0.5))
    assert in_order_of("vLLM", chain) == Strategy(
        Temperature(2), Temperature(0.5), TopK(9), TopK(3)
    )


def test_a_custom_stage_follows_the_engines_truncation_stages(monkeypatch):
    @dataclass(frozen=True)
    class CustomStage(Stage):  # Abstract, so that get_subclasses omits it in other tests.
        pass

    monkeypatch.setattr(CustomStage, "__abstractmethods__", frozenset())
    chain = Strategy(Temperature(), CustomStage(), TopP(), Mirostat())
    assert in_order_of("llama.cpp", chain) == Strategy(
        TopP(), CustomStage(), Temperature(), Mirostat()
    )


@given(st.sampled_from(list(ENGINES)), arbitrary.strategies)
def test_sorting_preserves_the_stages_and_is_idempotent(engine, chain):
    sorted_chain = in_order_of(engine, chain)
    assert Counter(sorted_chain.stages) == Counter(chain.stages)
    assert in_order_of(engine, sorted_chain) == sorted_chain


def test_the_error_for_an_unknown_engine_lists_the_known_ones():
    with pytest.raises(PlaygroundError, match=r"'llama'.*transformers, llama\.cpp, vLLM"):
        in_order_of("llama", Strategy())


def test_sorting_a_list_of_stages_raises_a_type_error():
    with pytest.raises(PlaygroundError, match=r"strategy must be of type Strategy, not list"):
        in_order_of("vLLM", [])
