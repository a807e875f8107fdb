"""Traces and decisions, checked against `generate`, `Strategy.survivors` and worked examples."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from playground.decoding import Beam
from playground.decoding.traces.decision import build_decision, list_beam_candidates
from playground.decoding.traces.effects import Tie
from playground.decoding.traces.trace import (
    SampleSpec,
    build_branch_spec,
    build_trace,
    build_traces,
)
from playground.text import EXAMPLES
from tests import arbitrary
from tests.dense_model import HistoryModel

# After "x": a 5/12, b 2/12, c 2/12, d 2/12, e 1/12.
MODEL = pg.NgramModel(arbitrary.build_corpus([["x", w] for w in "aaaaabbccdde"]), 2, pg.Mle())
AFTER_X = SampleSpec(("x",))

ngram_models = st.builds(
    lambda sentences, options: pg.NgramModel(arbitrary.build_corpus(sentences), *options),
    arbitrary.sentences,
    arbitrary.options_with_any_boundaries,
)
dense_models = st.builds(HistoryModel, st.integers(2, 30), seed=st.integers(0, 9))
models = ngram_models | dense_models
specs = st.builds(
    SampleSpec,
    arbitrary.prompts.map(tuple),
    st.integers(1, 6),
    st.integers(0, 3),
    st.integers(0, 5),
)
beams = st.builds(Beam, st.integers(1, 4), arbitrary.sample_from(0, 1), st.integers(0, 2))
fast_settings = settings(max_examples=80, deadline=None, derandomize=True)


def build_first_decision(*stages, spec=AFTER_X, max_row_count=7):
    strategy = pg.Strategy(*stages)
    return build_decision(MODEL, build_trace(MODEL, strategy, spec), 0, max_row_count)


def compute_model_probabilities(model, tokens):
    vector = model.distribution(tokens)
    vector[list(model.excluded_ids)] = 0
    return vector / (vector.sum() or 1)


def build_deterministic_strategy(strategy, record):
    """Return `strategy` with the stage activations and feedback state of `record` fixed."""
    active_flags = iter(record.active_flags)
    stages = [
        stage.replace_knobs(chance=float(next(active_flags)))
        if isinstance(stage, pg.Xtc)
        else stage
        for stage in strategy.stages
    ]
    if isinstance(strategy.feedback_stage, pg.AdaptiveP):
        stages[-1] = pg.AdaptiveP(
            strategy.feedback_stage.compute_adapted_target(np.float64(record.feedback_state))
        )
    elif strategy.feedback_stage:
        stages[-1] = pg.Mirostat(max(record.feedback_state, 0) / 2)
    return pg.Strategy(*stages)


def assert_rows_partition_columns(model, decision, columns):
    """Assert that token rows match `columns`, and that group rows sum the remaining tokens."""
    remainders = {"kept": columns[-1] > 0, "removed": (columns[0] > 0) & (columns[-1] == 0)}
    totals = {name: np.zeros((2, len(columns))) for name in remainders}
    for row in decision.rows:
        name = "kept" if row.group == "kept" else "removed"
        if row.token is None:
            totals[name] += row.counts, row.masses
        else:
            token = model.vocabulary.index(row.token)
            assert row.masses == pytest.approx(columns[:, token], abs=1e-9)
            assert remainders[name][token]
            remainders[name][token] = False
    for name, tokens in remainders.items():
        expected = [(columns[:, tokens] > 0).sum(axis=1), columns[:, tokens].sum(axis=1)]
        assert totals[name] == pytest.approx(np.array(expected), abs=1e-9)


@fast_settings
@given(models, arbitrary.strategies, specs)
def test_a_trace_equals_the_sample_of_generate(model, strategy, spec):
    samples = pg.generate(model, strategy, spec.prompt, 6, spec.max_new_tokens, spec.seed)
    trace = build_trace(model, strategy, spec)
    sentence = [token for token in (*spec.prompt, *trace.tokens) if token != "</s>"]
    assert (sentence, trace.ending) == (
        samples[spec.sample_index],
        samples.endings[spec.sample_index],
    )
    assert build_trace(model, strategy, spec, 2).draws == trace.draws[:2]


@fast_settings
@given(ngram_models, arbitrary.strategies, specs, st.integers(5, 9))
def test_summary_rows_match_survivors_at_every_stage(model, strategy, spec, max_row_count):
    trace = build_trace(model, strategy, spec)
    for position, record in enumerate(trace.draws):
        context = [*spec.prompt, *trace.tokens[:position]]
        vector, history = (
            compute_model_probabilities(model, context),
            model.ids_of(context).tolist(),
        )
        if not vector.any():
            continue
        columns = np.vstack(
            [vector, build_deterministic_strategy(strategy, record).survivors(vector, history)]
        )
        decision = build_decision(model, trace, position, max_row_count)
        assert_rows_partition_columns(model, decision, columns)
        assert len(decision.rows) <= max_row_count
        assert decision.survivor_count == record.survivor_count == (columns[-1] > 0).sum()
        assert decision.survivor_mass == pytest.approx(vector[columns[-1] > 0].sum())
        assert decision.token is None or decision.token in [row.token for row in decision.rows]
        ranks = [row.ranks[0] for row in decision.rows if row.token]
        assert ranks == sorted(ranks)


@fast_settings
@given(models, beams, specs, st.lists(arbitrary.sample_from(*arbitrary.WORDS, "</s>"), max_size=3))
def test_beam_search_resumes_after_the_last_forced_token(model, beam, spec, prefix):
    trace = build_trace(model, beam, replace(spec, prefix=tuple(prefix), forced_positions=(0, 2)))
    start = trace.spec.prefix
    if "</s>" not in start and len(start) - 1 in (-1, *trace.spec.forced_positions):
        best = beam.run_search(model, [*spec.prompt, *start], spec.max_new_tokens - len(start)).best
        sentence = [token for token in (*spec.prompt, *trace.tokens) if token != "</s>"]
        assert (sentence, trace.ending) == (best.tokens, best.ending)
    for position in range(trace.length):
        decision = build_decision(model, trace, position, 7)
        context = (*spec.prompt, *trace.tokens[:position])
        assert position < len(start) or decision.selected_token == decision.token
        assert decision.is_forced == (position in (0, 2) and position < len(start))
        assert all(
            (candidate.tokens[:-1] == context) == candidate.is_continuation
            for candidate in decision.beam_candidates
        )
        assert decision.survivor_count <= 2 * beam.width
        if decision.selected_token is not None:
            assert all(
                row.group == "kept" for row in decision.rows if row.token == decision.selected_token
            )


@pytest.mark.parametrize("stage_class", pg.Stage.get_subclasses().values())
def test_every_stage_is_summarised_on_a_dense_model(stage_class):
    model, chain = HistoryModel(200), pg.Strategy(pg.TopK(150), stage_class())
    trace = build_trace(model, chain, SampleSpec(("w3", "w5"), 3))
    for position, record in enumerate(trace.draws):
        [step] = pg.steps(model, chain, "w3 w5", position + 1, first=position)
        columns = np.vstack([candidates.to_dense(200) for candidates in step.funnel])
        decision = build_decision(model, trace, position, 7)
        assert_rows_partition_columns(model, decision, columns)
        assert columns[0] == pytest.approx(model.distribution(step.context_tokens), abs=1e-6)
        assert decision.selected_token == record.drawn_token == step.drawn_token


def test_a_selected_token_in_the_tail_is_listed_with_its_rank():
    model = pg.NgramModel(EXAMPLES["town_en"].corpus(), 2, pg.AddK(1))
    strategy = pg.Strategy(pg.RepetitionPenalty(2), pg.Typical(0.6))
    trace = build_trace(model, strategy, SampleSpec(("The", "old"), 1, sample_index=1))
    decision = build_decision(model, trace, 0, 7)
    vector = model.distribution("The old")
    [row] = [row for row in decision.rows if row.token == decision.selected_token]
    order = np.argsort(-vector, kind="stable").tolist()
    assert row.ranks[0] == order.index(model.vocabulary.index(decision.selected_token)) + 1 > 20
    history = model.ids_of(["The", "old"]).tolist()
    assert_rows_partition_columns(
        model, decision, np.vstack([vector, strategy.survivors(vector, history)])
    )


def test_truncation_inside_a_run_reports_the_tie():
    decision = build_first_decision(pg.TopK(2))
    assert [(row.token, row.group) for row in decision.rows] == [
        *[("a", "kept"), ("b", "kept")],
        *[("c", "cut"), ("d", "cut"), ("e", "cut")],
    ]
    assert decision.rows[0].masses == pytest.approx((5 / 12, 5 / 7))
    assert (decision.survivor_count, decision.candidate_count, decision.survivor_mass) == (
        2,
        5,
        pytest.approx(7 / 12),
    )
    assert decision.decisive_effect.tie == Tie(3, 1)
    assert build_first_decision(pg.TopK(4)).decisive_effect.tie is None
    assert build_first_decision(
        pg.TopK(4)
    ).decisive_effect.first_removed_probability == pytest.approx(1 / 12)


def test_removing_the_head_is_reported_as_a_band():
    # H = 1.47 nats; the surprisals are 0.88 for a, 1.79 for b, c and d, and 2.48 for e.
    decision = build_first_decision(pg.Typical(0.4))
    assert [row.group for row in decision.rows] == ["above", "kept", "kept", "kept", "cut"]
    assert (decision.decisive_effect.outcome, decision.decisive_effect.removed_head_count) == (
        "band",
        1,
    )
    assert build_first_decision(pg.Xtc(0.15, 1)).decisive_effect.tie == Tie(3, 1)


@pytest.mark.parametrize(
    ("stage", "outcome"),
    [
        (pg.Temperature(1), "idle"),
        (pg.Temperature(2), "reweight"),
        (pg.Temperature(0), "cut"),
        (pg.TopK(99), "idle"),
        (pg.Xtc(0.1, 0), "inactive"),
        (pg.PresencePenalty(1), "shift"),
        (pg.PresencePenalty(0), "idle"),
        (pg.NoRepeatNgram(1), "ban"),
        (pg.NoRepeatNgram(3), "idle"),
    ],
)
def test_each_stage_reports_the_expected_outcome(stage, outcome):
    assert (
        build_first_decision(stage, spec=SampleSpec(("a", "x"))).decisive_effect.outcome == outcome
    )


def test_the_decisive_stage_is_the_last_that_removed_a_token():
    decision = build_first_decision(pg.TopK(4), pg.TopP(0.5), pg.Temperature(2), pg.MinP(0))
    assert decision.decisive_effect.stage == pg.TopP(0.5)
    assert build_first_decision().decisive_effect is None


def test_a_penalty_lowers_the_rank_and_mass_of_a_token():
    decision = build_first_decision(pg.PresencePenalty(math.log(10)), spec=SampleSpec(("a", "x")))
    assert decision.rows[0].ranks == (1, 5)
    assert decision.rows[0].masses == pytest.approx((5 / 12, 0.5 / 7.5))


def test_only_the_forced_positions_count_as_forced():
    spec = replace(AFTER_X, prefix=("b", "x", "</s>"), forced_positions=(1,))
    trace = build_trace(MODEL, pg.Strategy(pg.Greedy()), spec)
    decisions = [build_decision(MODEL, trace, position, 7) for position in range(3)]
    assert [
        (decision.token, decision.selected_token, decision.is_forced) for decision in decisions
    ] == [*[("b", "a", False), ("x", "</s>", True), ("</s>", "a", False)]]
    assert (trace.get_ending(2), trace.get_ending(3), trace.clamp_position(9)) == (
        None,
        "end",
        2,
    )


@pytest.mark.parametrize("method", [pg.Strategy(pg.Greedy()), Beam(2)])
def test_a_branch_spec_has_the_shortest_sufficient_prefix(method):
    def compute_branch(trace, position, token):
        spec = build_branch_spec(MODEL, trace, position, token)
        return spec.prefix, spec.forced_positions

    trace = build_trace(MODEL, method, replace(AFTER_X, prefix=("b", "x"), forced_positions=(0, 1)))
    assert compute_branch(trace, 2, "e") == (("b", "x", "e"), (0, 1, 2))
    assert compute_branch(trace, 3, "x") == (("b", "x", "a", "x"), (0, 1, 3))
    assert compute_branch(trace, 1, "</s>") == (("b",), (0,))
    assert compute_branch(trace, 0, "a") == ((), ())
    # The method would not select b, so the next position stays forced to preserve it.
    prefixed_trace = build_trace(
        MODEL, method, replace(AFTER_X, prefix=("b", "x"), forced_positions=(1,))
    )
    assert compute_branch(prefixed_trace, 1, "</s>") == (("b", "</s>"), (1,))


@pytest.mark.parametrize("method", [pg.Strategy(pg.Greedy()), Beam(2)])
def test_the_prefix_is_truncated_at_an_unknown_token(method):
    trace = build_trace(MODEL, method, replace(AFTER_X, prefix=("b", "gone", "x")))
    assert trace.tokens == ("b", "</s>")


@pytest.mark.parametrize("method", [pg.Strategy(pg.NoRepeatNgram(1)), Beam(2, no_repeat_ngram=1)])
def test_a_decision_has_no_survivors_when_every_token_is_banned(method):
    trace = build_trace(MODEL, method, SampleSpec(tuple("abcdex")))
    decision = build_decision(MODEL, trace, 0, 7)
    assert (trace.get_ending(0), decision.selected_token, decision.survivor_count) == (
        "banned",
        None,
        0,
    )
    assert [row.group for row in decision.rows] == ["cut"] * 5


def test_mirostat_updates_its_threshold():
    first, second = build_trace(MODEL, pg.Strategy(pg.Mirostat(1, 0.5)), AFTER_X).draws
    # Only a is within 2 bits, so its surprisal is 0, and mu = 2 − 0.5 · (0 − 1).
    assert (first.feedback_state, first.surprisal, second.feedback_state) == (2, 0, 2.5)
    assert first.input_entropy == pytest.approx(1.4678, abs=1e-3)


def test_beam_candidates_include_the_prompt_and_all_new_tokens():
    beam = Beam(2)
    candidates = list_beam_candidates(MODEL, build_trace(MODEL, beam, AFTER_X), 1)
    assert [(entry.tokens, entry.fate, entry.is_on_best_path) for entry in candidates] == [
        (("x", "a", "</s>"), "finished", True),
        (("x", "b", "</s>"), "finished", False),
    ]


@settings(fast_settings, max_examples=200)
@given(models, arbitrary.strategies | beams, specs, st.data())
def test_cached_traces_do_not_change_the_result(model, method, spec, data):
    tokens = build_trace(model, method, spec).tokens
    edits = st.tuples(st.integers(0, 6), arbitrary.prompts, st.integers(1, 6))
    cached_traces = []
    for kept_count, new_tokens, length in data.draw(st.lists(edits, max_size=4)):
        edited_spec = replace(
            spec, prefix=(*tokens[:kept_count], *new_tokens[:2]), forced_positions=(1, kept_count)
        )
        actual, expected = (
            build_trace(model, method, edited_spec, length, cache) for cache in (cached_traces, ())
        )
        assert (actual.tokens, actual.draws, actual.ending) == (
            expected.tokens,
            expected.draws,
            expected.ending,
        )
        assert actual.length == length or actual.ending
        cached_traces.append(actual)


@fast_settings
@given(models, st.lists(arbitrary.strategies | beams, max_size=4), specs, st.integers(1, 7))
def test_batched_traces_equal_individual_traces(model, methods, spec, length):
    requests = [(method, spec) for method in methods]
    cached_traces = build_traces(model, requests[::2], 2)
    for actual, method in zip(
        build_traces(model, requests, length, cached_traces), methods, strict=True
    ):
        expected = build_trace(model, method, spec, length)
        assert (actual.tokens, actual.draws) == (expected.tokens, expected.draws)
        assert actual.ending == expected.ending


def test_a_decision_penalizes_the_start_token_as_the_draw_did():
    class StartTokenModel(HistoryModel):
        def start(self, ids):
            return super().start(np.array([3, *ids]))

    model, strategy = StartTokenModel(vocabulary_size=5), pg.Strategy(pg.NoRepeatNgram(1))
    trace = build_trace(model, strategy, SampleSpec(("w1",)), 1)
    decision = build_decision(model, trace, 0, 7)
    assert decision.survivor_count == trace.draws[0].survivor_count == 3
    assert decision.effects[0].targets == ("w1", "w3")
