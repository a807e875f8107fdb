import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import playground as pg
from playground.arrays import Ragged
from playground.decoding.cost import estimate_decoding_bytes
from playground.decoding.dense import compute_log_softmax
from playground.neural import NeuralModel
from playground.progress import listen_to_progress
from tests.neural.tiny_models import save_model
from tests.neural.transformers_reference import TransformersReference, assert_matches_transformers

ARCHITECTURES = {
    "gpt2": {},
    "llama": {"num_key_value_heads": 1, "dtype": "bfloat16"},
    "mistral": {"sliding_window": 4},
    "gemma2": {"head_dim": 16, "sliding_window": 4},
    "opt": {"ffn_dim": 64, "word_embed_proj_dim": 32, "init_std": 0.3},
    "mamba": {},
}


@pytest.fixture(scope="module")
def reference(neural_model_directory):
    return TransformersReference(neural_model_directory)


@pytest.mark.parametrize("model_type", ARCHITECTURES)
def test_every_architecture_matches_transformers(model_type, tmp_path):
    directory = save_model(tmp_path, model_type, **ARCHITECTURES[model_type])
    model, reference = NeuralModel(directory, "cpu"), TransformersReference(directory)
    for prompt in ("", "The baker 오늘 뷁"):
        assert_matches_transformers(model, reference, prompt, length=6)


def test_a_score_follows_the_start_token_and_adds_no_end(neural_model, reference):
    text = "The 뷁 baker"
    ids = [reference.tokenizer.bos_token_id, *reference.encode_prompt(text)]
    expected = reference.compute_log_probabilities(ids)[np.arange(len(ids) - 1), ids[1:]]
    score = neural_model.score(text)
    assert np.log(score.probabilities) == pytest.approx(expected, abs=1e-4)
    assert score.bits_per_character == pytest.approx(-expected.sum() / math.log(2) / 11)
    assert score.perplexity == pytest.approx(math.exp(-expected.mean()), rel=1e-4)
    assert score.offsets.tolist() == [
        list(span)
        for span in reference.tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    ]


def test_batched_scores_equal_individual_scores(neural_model):
    texts = ["The baker opens", "", "a", "The baker opens", "the town " * 200]
    scores = [neural_model.score(text) for text in texts]
    ids = neural_model.ids_of([token for score in scores for token in score.tokens])
    rows = Ragged.from_lengths(np.array([len(score.tokens) for score in scores]))
    surprisals = np.concatenate([score.surprisals for score in scores])
    assert neural_model.log_probabilities(ids, rows) == pytest.approx(-surprisals, abs=1e-4)
    result = neural_model.evaluate(texts)
    assert result.tokens == len(ids)
    assert result.perplexity == pytest.approx(math.exp(surprisals.mean()), rel=1e-4)
    with pytest.raises(pg.PlaygroundError):
        neural_model.evaluate("")


def test_a_long_prompt_is_read_in_several_passes(neural_model, reference):
    ids = reference.encode_prompt("The baker opens the shop. " * 45)
    assert len(ids) > 512
    (logits,) = neural_model.logits([tuple(ids)])
    assert compute_log_softmax(logits) == pytest.approx(
        reference.compute_log_probabilities(ids)[-1], abs=1e-3
    )
    surprisals = neural_model.score(reference.tokenizer.decode(ids)).surprisals
    assert -surprisals[-1] == pytest.approx(
        reference.compute_log_probabilities([0, *ids])[-2, ids[-1]], abs=1e-3
    )


def test_context_window_advances_by_half_its_size(tmp_path):
    directory = save_model(tmp_path, max_position_embeddings=8)
    model, reference = NeuralModel(directory), TransformersReference(directory)
    ids = [0, *range(40, 60)]
    starts = [0] * 8 + [4] * 4 + [8] * 4 + [12] * 4
    expected = [
        reference.compute_log_probabilities(ids[start:n])[-1, ids[n]]
        for n, start in enumerate(starts, 1)
    ]
    score = model.score([model.vocabulary[token] for token in ids[1:]])
    assert -score.surprisals == pytest.approx(expected, abs=1e-4)
    rows = model.logits([tuple(ids[:n]) for n in range(1, 21)])
    assert [compute_log_softmax(row)[ids[n]] for n, row in enumerate(rows, 1)] == pytest.approx(
        expected, abs=1e-4
    )


def test_generation_runs_one_pass_per_step_and_reuses_cached_logits(neural_model_directory):
    model = NeuralModel(neural_model_directory)
    pg.generate(model, pg.Strategy(), "The baker", count=100, max_new_tokens=5)
    assert model.forward_pass_count == 5

    def decode_greedily(*stages):
        return [step.token for step in pg.steps(model, pg.Strategy(*stages, pg.Greedy()), "A")]

    expected_tokens, pass_count = decode_greedily(pg.TopP(0.9)), model.forward_pass_count
    assert (decode_greedily(pg.TopP(0.5)), model.forward_pass_count) == (
        expected_tokens,
        pass_count,
    )


def test_cache_eviction_and_concurrency_do_not_change_logits(tmp_path, monkeypatch):
    directory = save_model(tmp_path, max_position_embeddings=32)
    monkeypatch.setattr("playground.neural.kv_cache.MAX_CACHE_BYTES", 0)
    monkeypatch.setattr("playground.neural.model.LOGIT_CACHE_BYTES", 0)
    model, reference = NeuralModel(directory), TransformersReference(directory)

    def compute_random_logits(seed):
        rng = np.random.default_rng(seed)
        prefixes = {tuple(rng.integers(1, 4, rng.integers(1, 9)).tolist()) for _ in range(20)}
        return list(zip(prefixes, model.logits(list(prefixes)), strict=True))

    with ThreadPoolExecutor(3) as pool:
        results = [pair for pairs in pool.map(compute_random_logits, range(6)) for pair in pairs]
    for prefix, logits in results:
        assert compute_log_softmax(logits) == pytest.approx(
            reference.compute_log_probabilities(prefix)[-1], abs=1e-4
        )


def test_a_run_can_be_cancelled_between_passes(neural_model_directory):
    model = NeuralModel(neural_model_directory)

    def cancel_after_first_pass(_):
        if model.forward_pass_count:
            raise TimeoutError

    with pytest.raises(TimeoutError), listen_to_progress(cancel_after_first_pass):
        pg.generate(model, pg.Strategy(), "the town " * 200)
    assert model.forward_pass_count == 1


def test_memory_estimate_grows_with_the_workload_and_runs_no_forward_pass(neural_model):
    pass_count = neural_model.forward_pass_count
    small, large = (
        estimate_decoding_bytes(neural_model, pg.Strategy(), 3, n, 20) for n in (20, 2000)
    )
    assert small < large
    assert neural_model.forward_pass_count == pass_count


def test_penalties_see_the_start_token_of_an_empty_prompt_as_in_transformers(neural_model):
    (first,) = pg.steps(neural_model, pg.Strategy(pg.RepetitionPenalty()), max_new_tokens=1)
    assert first.history.tokens.tolist() == [list(neural_model.end_ids)]


def test_model_and_score_convert_to_data_frames(neural_model):
    assert neural_model.to_frame(3).probability_at_start.to_dict() == neural_model.next_tokens(
        "", 3
    )
    score = neural_model.score("a the " * 50)
    assert len(repr(score)) < 80
    assert score.to_frame(2)[["start", "end"]].T.to_dict("list") == {"a": [0, 1], " the": [1, 5]}
