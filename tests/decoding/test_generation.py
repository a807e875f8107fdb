import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.decoding import draws
from playground.decoding.draws import UniformStream
from playground.decoding.stages.history import History
from playground.ngram import candidate_cache
from playground.progress import listen_to_progress
from playground.text import EXAMPLES
from tests import arbitrary
from tests.textbook import compute_next_state, get_initial_state, rank_tokens, run_chain


@pytest.fixture(autouse=True)
def _isolate_candidate_caches(monkeypatch):
    """Hide the caches of models from earlier tests, which count towards the shared limit."""
    monkeypatch.setattr(candidate_cache, "_caches", WeakKeyDictionary())


def build_town_model(order, smoother):
    return pg.NgramModel(pg.Corpus.from_text(EXAMPLES["town_en"].text()), order, smoother)


def generate_reference_sample(model, strategy, prompt, length, seed, sample_index):
    """Generate one token at a time from dense vectors, with the uniform numbers of `generate`."""
    tokens, uniform_stream, feedback = list(prompt), UniformStream(seed), strategy.feedback_stage
    state = get_initial_state(strategy.stages)
    for step in range(length):
        uniforms = [
            uniform_stream.draw_uniforms(np.array([sample_index]), step, stream)[0]
            for stream in range(5)
        ]
        p = model.distribution(tokens) * [
            token not in ("<s>", "<unk>") for token in model.vocabulary
        ]
        history = [model.vocabulary.index(w) if w in model.vocabulary else -1 for w in tokens]
        active = [
            uniform < p
            for uniform, p in zip(uniforms[1:], strategy.activation_probabilities, strict=False)
        ]
        input_p = run_chain(strategy.stages[:-1], p, history, active)
        p = run_chain(strategy.stages, p, history, active, state)
        if not p.any():
            return tokens, "banned"
        order = rank_tokens(p)
        token = order[np.searchsorted(p[order].cumsum(), uniforms[0], "right")]
        if model.vocabulary[token] == "</s>":
            return tokens, "end"
        if feedback:
            state = compute_next_state(feedback, state, input_p[token], p[token])
        tokens.append(model.vocabulary[token])
    return tokens, "length"


def assert_equals_reference(model, strategy, prompt, count, length):
    samples = pg.generate(model, strategy, prompt, count, length, seed=7)
    expected = [
        generate_reference_sample(model, strategy, prompt, length, 7, i) for i in range(count)
    ]
    assert list(zip(samples, samples.endings, strict=True)) == expected
    replay = list(pg.steps(model, strategy, prompt, length, seed=7, sample=count - 1))
    assert [
        *prompt,
        *(step.token for step in replay if step.token not in ("</s>", None)),
    ] == samples[-1]


@settings(max_examples=300)
@given(
    arbitrary.sentences,
    arbitrary.options_with_any_boundaries,
    arbitrary.strategies,
    arbitrary.prompts,
)
def test_generate_equals_the_dense_reference_implementation(sentences, options, strategy, prompt):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    assert_equals_reference(model, strategy, prompt, count=5, length=7)


@pytest.mark.parametrize("stage_class", pg.Stage.get_subclasses().values())
@pytest.mark.parametrize("smoother", [pg.AddK(0.1), pg.KneserNey(), pg.StupidBackoff(1)], ids=repr)
def test_every_stage_equals_the_reference_in_the_long_tail(stage_class, smoother):
    strategy = pg.Strategy(pg.Temperature(2), stage_class())
    assert_equals_reference(
        build_town_model(3, smoother), strategy, ["The", "zebra", "the"], count=4, length=6
    )


def test_draw_frequencies_match_apply_including_the_tail():
    model, strategy, count = (
        build_town_model(2, pg.AddK(0.5)),
        pg.Strategy(pg.TopP(0.8), pg.Xtc(0.02)),
        100_000,
    )
    samples = pg.generate(model, strategy, "The", count, max_new_tokens=1)
    token_counts = Counter((*sample, "</s>")[1] for sample in samples)
    observed = np.array([token_counts[token] for token in model.vocabulary])
    expected = count * strategy.apply(model.distribution("The"))
    is_possible = expected > 0
    assert np.array_equal(observed > 0, is_possible)
    chi_squared = ((observed - expected)[is_possible] ** 2 / expected[is_possible]).sum()
    assert abs(chi_squared - is_possible.sum()) < 4 * math.sqrt(2 * is_possible.sum())


@pytest.mark.parametrize("stage", [pg.TopP(0.9), pg.RepetitionPenalty(2)])
def test_a_larger_run_extends_a_smaller_one(stage):
    model = build_town_model(2, pg.WittenBell())
    small, large = (pg.generate(model, pg.Strategy(stage), count=n) for n in (300, 700))
    assert list(large[:300]) == list(small)


@given(st.lists(st.integers(-1, 2), max_size=30))
def test_batch_and_incremental_match_lengths_are_equal(tokens):
    history = History.from_token_ids(np.empty(0, int))
    for token in tokens:
        history = history.append_tokens(np.array([token]))
    assert (
        History.from_token_ids(np.array(tokens, int)).match_lengths.tolist()
        == history.match_lengths.tolist()
    )


def test_uniforms_are_the_words_of_philox():
    words = np.random.Philox(5, counter=[0, 3, 1, 0]).random_raw(10)
    assert (
        UniformStream(5).draw_uniforms(np.array([6, 9]), 3, 1).tolist()
        == ((words[[6, 9]] >> 11) / 2**53).tolist()
    )


def test_cache_resets_do_not_change_the_samples(monkeypatch):
    expected = list(pg.generate(build_town_model(3, pg.KneserNey()), pg.Strategy(pg.Typical())))
    monkeypatch.setattr(candidate_cache, "MAX_CACHE_BYTES", 50_000)
    monkeypatch.setattr(candidate_cache, "RUNS_PER_BATCH", 300)
    monkeypatch.setattr(draws, "MAX_RUN_COUNT", 500)
    assert (
        list(pg.generate(build_town_model(3, pg.KneserNey()), pg.Strategy(pg.Typical())))
        == expected
    )


def test_threads_can_share_a_model():
    def generate_samples(model, seed):
        return list(pg.generate(model, pg.Strategy(), seed=seed))

    shared_model, serial_model = (
        build_town_model(4, pg.KneserNey()),
        build_town_model(4, pg.KneserNey()),
    )
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(generate_samples, [shared_model] * 16, range(16)))
    assert results == [generate_samples(serial_model, seed) for seed in range(16)]


def test_endings_report_end_token_length_limit_and_ban():
    model = pg.NgramModel(pg.Corpus.from_text("go on"), 2, pg.Mle())
    assert pg.generate(model, pg.Strategy(), count=1, max_new_tokens=3).endings == ["end"]
    assert pg.generate(model, pg.Strategy(), count=1, max_new_tokens=2).endings == ["length"]
    samples = pg.generate(model, pg.Strategy(pg.NoRepeatNgram(1)), "on go", count=1)
    assert (list(samples), samples.endings, samples.texts()) == (
        [["on", "go"]],
        ["banned"],
        ["on go"],
    )


def test_zero_count_and_zero_max_new_tokens_are_accepted():
    model = build_town_model(2, pg.Mle())
    assert list(pg.generate(model, pg.Strategy(), count=0)) == []
    assert list(pg.generate(model, pg.Strategy(), "Hello", 2, 0)) == [["Hello"], ["Hello"]]


def test_a_forced_token_is_appended_and_the_draw_is_still_reported():
    model = pg.NgramModel(pg.Corpus.from_text("go on"), 2, pg.Mle())
    replay = list(pg.steps(model, pg.Strategy(pg.Mirostat(1)), forced={0: "on"}))
    assert [(step.drawn_token, step.token, step.feedback_state) for step in replay] == [
        ("go", "on", 2),
        ("</s>", "</s>", 2),
    ]
    with pytest.raises(pg.PlaygroundError, match="cannot be forced"):
        list(pg.steps(model, pg.Strategy(), forced={0: "stop"}))


class CancelledError(Exception):
    pass


LONG_TASKS = {
    "by state": lambda model: list(pg.generate(model, pg.Strategy(pg.Temperature(2)))),
    "by prefix": lambda model: list(pg.generate(model, pg.Strategy(pg.Dry()), count=300)),
    "beam": lambda model: pg.beam_search(model, width=8, length_penalty=3).finished,
    "exact": lambda model: pg.exact_metrics(model, pg.Strategy(pg.TopP())),
}


@pytest.mark.parametrize("run_task", LONG_TASKS.values(), ids=LONG_TASKS)
def test_tasks_report_progress_and_cancellation_leaves_the_model_valid(run_task):
    fractions = []
    with listen_to_progress(fractions.append):
        expected = run_task(build_town_model(2, pg.KneserNey()))
    assert len(fractions) >= 11
    assert max(fractions) > 0.5

    model, countdown = build_town_model(2, pg.KneserNey()), iter(range(4, -1, -1))

    def cancel_after_countdown(_):
        if not next(countdown):
            raise CancelledError

    with pytest.raises(CancelledError), listen_to_progress(cancel_after_countdown):
        run_task(model)
    assert run_task(model) == expected


def test_the_candidate_cache_stays_near_its_limit_within_one_step(monkeypatch):
    monkeypatch.setattr(candidate_cache, "MAX_CACHE_BYTES", 50_000)
    monkeypatch.setattr(candidate_cache, "_MAX_RUNS_PER_FILL", 1000)
    model, sizes = build_town_model(4, pg.KneserNey()), []
    with listen_to_progress(lambda _: sizes.append(model.cached_bytes)):
        pg.generate(model, pg.Strategy(pg.Temperature(2)), count=1000, max_new_tokens=3)
    assert 40_000 < max(sizes) < 100_000


def test_the_caches_of_all_models_share_one_limit(monkeypatch):
    models = [build_town_model(3, pg.KneserNey()) for _ in range(3)]
    pg.generate(models[0], pg.Strategy())
    single_cache_bytes = models[0].cached_bytes
    monkeypatch.setattr(candidate_cache, "MAX_CACHE_BYTES", int(1.5 * single_cache_bytes))
    for model in models[1:]:
        pg.generate(model, pg.Strategy())
        assert (
            0 < sum(other_model.cached_bytes for other_model in models) <= 1.5 * single_cache_bytes
        )


@pytest.mark.parametrize("stages", [(), (pg.Xtc(0.2), pg.TopP(0.8))], ids=repr)
def test_only_a_second_large_run_builds_every_state_and_its_samples_are_equal(stages):
    model, strategy = build_town_model(3, pg.Mle()), pg.Strategy(*stages)
    expected, partial_bytes = list(pg.generate(model, strategy, count=1000)), model.cached_bytes
    assert list(pg.generate(model, strategy, count=1000)) == expected
    full_bytes = model.cached_bytes
    list(model.candidates(np.arange(model.state_count)))
    assert partial_bytes < full_bytes == model.cached_bytes
