import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from playground import AddK, Corpus, NgramModel, Strategy, generate
from playground.settings import Source
from playground_ui.locale import language
from playground_ui.runtime import memory, theme
from playground_ui.runtime.byte_cache import ByteCache, estimate_object_bytes
from playground_ui.runtime.cache import build_cache_key, call_cached, call_cached_for_display

calls = []


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    calls.clear()
    monkeypatch.setattr(memory.BUDGET, "cache", ByteCache(10**9))
    return memory.BUDGET.cache


def record_call(*arguments, **keyword_arguments):
    calls.append(None)
    time.sleep(keyword_arguments.get("seconds", 0))
    return repr((arguments, keyword_arguments))


def describe_display():
    calls.append(None)
    return language.get_language(), theme.is_dark()


def test_every_argument_is_part_of_the_key():
    arguments = [(1,), (1.0,), (True,), ((1,),), (AddK(1),), (AddK(2),), ("1",), (None,), (1, 1)]
    for argument_tuple in arguments * 2:
        assert call_cached(record_call, *argument_tuple) == repr((argument_tuple, {}))
    assert call_cached(record_call, a=1) != call_cached(record_call, b=1)
    assert len(calls) == len(arguments) + 2


def test_a_result_for_display_is_computed_once_for_each_language_and_theme():
    for code, is_dark in [("en", False), ("ko", False), ("en", True)] * 2:
        with language.override_language(code), theme.override_theme(is_dark):
            assert call_cached_for_display(describe_display) == (code, is_dark)
    assert len(calls) == 3


@pytest.mark.parametrize("function", [lambda: 1, partial(record_call, 1), AddK().get_knob_values])
def test_a_function_with_captured_state_is_rejected(function):
    with pytest.raises(TypeError, match="Pass that as arguments"):
        call_cached(function)


@pytest.mark.parametrize("argument", [[1], {"a": 1}, np.zeros(1)])
def test_a_mutable_argument_is_rejected(argument):
    with pytest.raises(TypeError, match="unhashable"):
        call_cached(record_call, argument)


def test_a_key_contains_no_text_and_keeps_no_model_alive(cache):
    assert "secret" not in repr(build_cache_key(Source.from_text("a secret")))
    assert build_cache_key(Source.from_text("a secret")) != build_cache_key(
        Source.from_text("another")
    )
    model = NgramModel(Corpus.from_text("a b"))
    call_cached(record_call, model)
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_a_rebuilt_model_has_the_same_cache_key(cache):
    corpus = Corpus.from_text("a b")
    original_key = build_cache_key(call_cached(NgramModel, corpus, 2))
    cache.evict_to_size(0)
    gc.collect()
    assert (
        build_cache_key(call_cached(NgramModel, corpus, 2))
        == original_key
        != build_cache_key(call_cached(NgramModel, corpus, 3))
    )


def test_a_result_is_evicted_with_its_corpus_but_not_with_its_model(cache):
    corpus = Corpus.from_text("a b")
    samples = weakref.ref(call_cached(generate, call_cached(NgramModel, corpus), Strategy()))
    cache._remove_entry(build_cache_key(call_cached(NgramModel, corpus)))
    cache.refresh_sizes()
    assert samples() is not None
    del corpus
    gc.collect()
    cache.refresh_sizes()
    assert (samples(), cache.nbytes) == (None, 0)


def test_an_evicted_model_in_use_is_not_rebuilt(cache):
    corpus = Corpus.from_text("a b")
    model = call_cached(NgramModel, corpus)
    cache.evict_to_size(0)
    assert call_cached(NgramModel, corpus) is model


def test_concurrent_calls_share_one_computation():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: call_cached(record_call, seconds=0.05), range(8)))
    assert len(calls) == 1


def list_cached_keys(cache, keys):
    return [key for key in keys if key in cache._entries]


def test_equal_cost_entries_are_evicted_least_recently_used_first():
    cache = ByteCache(3_500)
    for key in "abcd":
        cache.add_entry(key, np.zeros(1_000, np.uint8), compute_seconds=1)
    assert len(cache["b"]) == 1_000
    cache.add_entry("e", np.zeros(1_000, np.uint8), compute_seconds=1)
    assert (list_cached_keys(cache, "abcde"), cache.nbytes) == (["b", "d", "e"], 3_000)


def test_refresh_sizes_accounts_for_a_grown_value():
    cache, growable_value = ByteCache(1_000), []
    cache.add_entry("first", growable_value, compute_seconds=1, is_growable=True)
    growable_value += [np.zeros(2_000, np.uint8)]
    cache.refresh_sizes()
    cache.add_entry("second", 2, compute_seconds=1)
    assert list_cached_keys(cache, ["first", "second"]) == ["second"]


def test_cheap_entries_evict_only_other_cheap_entries():
    cache = ByteCache(100)
    for costly_key in "abcd":
        cache.add_entry(costly_key, np.zeros(10, np.uint8), compute_seconds=1)
    for cheap_key in range(100):
        cache.add_entry(cheap_key, np.zeros(10, np.uint8), compute_seconds=0.01)
    assert list_cached_keys(cache, [*"abcd", *range(100)]) == [*"abcd", *range(94, 100)]


def test_size_estimate_counts_a_shared_object_once():
    array = np.zeros(10**6, np.uint8)
    assert 10**6 < estimate_object_bytes({"a": [array, (array,)]}) < 10**6 + 1_000


def test_an_oversized_value_does_not_evict_small_costly_entries():
    cache = ByteCache(100_000)
    cache.add_entry("chart", np.zeros(100), compute_seconds=1)
    cache.add_entry("samples", np.zeros(1_000), compute_seconds=1)
    cache.add_entry("model", np.zeros(20_000), compute_seconds=1)
    assert (len(cache["chart"]), cache.nbytes) == (100, 800 + 160_000)
