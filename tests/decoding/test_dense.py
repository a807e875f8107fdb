"""The decoders on a dense model that depends on its whole history."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.arrays import Ragged
from playground.decoding.candidates.logits import from_logits
from playground.decoding.protocol import compute_next_candidates
from tests import arbitrary
from tests.decoding.test_beam import run_reference_search
from tests.decoding.test_generation import assert_equals_reference
from tests.dense_model import HistoryModel


class NormalizedModel(HistoryModel):
    """A model whose raw logits are ln p, as the reference repetition penalty assumes."""

    def _compute_logits(self, prefix):
        logits = super()._compute_logits(prefix).astype(float)
        return logits - np.logaddexp.reduce(logits)


def is_repetition_penalty_first_or_absent(strategy):
    return not any(isinstance(stage, pg.RepetitionPenalty) for stage in strategy.stages[1:])


@given(arbitrary.strategies.filter(is_repetition_penalty_first_or_absent))
def test_samples_and_steps_equal_the_reference_implementation(strategy):
    assert_equals_reference(NormalizedModel(12), strategy, ["w1", "new", "w1"], count=5, length=6)


@pytest.mark.parametrize("search", [(1, 5, 1, 0), (3, 6, 1, 0), (4, 5, 0, 1)])
def test_beam_search_equals_the_reference_implementation(search):
    model = HistoryModel(9)
    actual = [hypothesis.tokens for hypothesis in pg.beam_search(model, "w3", *search).finished]
    assert actual == run_reference_search(model, ["w3"], *search)


def test_each_step_evaluates_its_distinct_prefixes_in_one_call():
    model = HistoryModel(6)
    samples = pg.generate(model, pg.Strategy(pg.Xtc(0.1, 0.5)), count=200, max_new_tokens=3)
    ids = [tuple(model.ids_of(sample).tolist()) for sample in samples]
    expected = [
        sorted({sample_ids[:n] for sample_ids in ids if len(sample_ids) >= n}) for n in range(3)
    ]
    assert [sorted(call) for call in model.calls] == expected


def test_a_vocabulary_of_50_000_needs_under_64_mb():
    model = HistoryModel(50_257)
    tracemalloc.start()
    samples = pg.generate(model, pg.Strategy(pg.TopP(0.9)), count=200, max_new_tokens=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(set(map(tuple, samples))) > 150
    assert peak < 64e6  # One step's logits are 40 MB.


@given(st.lists(arbitrary.sample_from(-math.inf, -1, 0, 0.5, 2), min_size=1, max_size=150))
def test_logits_rank_by_value_and_ties_in_vocabulary_order(values):
    row = from_logits(np.array(values, np.float32))
    expected_ids = sorted(np.isfinite(values).nonzero()[0], key=lambda token: -values[token])
    assert row.list_tokens()[1].tolist() == expected_ids
    for tokens in (expected_ids, expected_ids[:5]):
        ranks = row.lookup_ranks(np.zeros(len(tokens), int), np.array(tokens, int))
        assert ranks.tolist() == list(range(len(tokens)))


def test_log_probabilities_follow_the_chain_rule_in_ngram_and_dense_models():
    ngram = pg.NgramModel(pg.Corpus.from_text("w1 w2 w3\nw2 w1", "lines", "whitespace"), 3)
    sentences = [["w1", "w2", "</s>"], [], ["w3"]]
    for model in (ngram, HistoryModel(5)):
        ids = model.ids_of([token for sentence in sentences for token in sentence])
        log_p = model.log_probabilities(ids, Ragged(np.array([0, 3, 3, 4])))
        expected = [
            model.distribution(sentence[:index])[model.vocabulary.index(token)]
            for sentence in sentences
            for index, token in enumerate(sentence)
        ]
        assert np.exp(log_p) == pytest.approx(expected)
        probabilities = compute_next_candidates(model, ids[:1], ids[1:2]).to_dense(
            len(model.vocabulary)
        )[0]
        assert probabilities == pytest.approx(model.distribution("w1 w2"))
