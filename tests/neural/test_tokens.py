import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.neural import NeuralModel
from tests.neural.tiny_models import build_byte_level_tokenizer, require_neural_extra, save_model
from tests.neural.transformers_reference import TransformersReference, assert_matches_transformers


def test_tokens_show_their_spaces_and_parts_of_characters_as_bytes(neural_model):
    reading = neural_model.reading
    assert reading.tokens("a the뷁") == ["a", " the", "<0xEB>", "<0xB7>", "<0x81>"]
    assert reading.join(["a", "<0xEB>", "<0xB7>", " the"]) == "a<0xEB><0xB7> the"
    assert len(set(neural_model.vocabulary)) == 400
    texts = pg.generate(neural_model, pg.Strategy(pg.Temperature(3)), count=20).texts()
    assert "<0x" in "".join(texts)
    assert "\ufffd" not in "".join([*texts, *neural_model.vocabulary])


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\ufffd"), max_size=12))
def test_any_text_round_trips_and_token_offsets_cover_it(neural_model, text):
    tokens = neural_model.reading.tokens(text)
    assert neural_model.reading.join(tokens) == text
    spans = neural_model.reading.compute_offsets(tokens)
    assert {index for start, end in spans for index in range(start, end)} == {*range(len(text))}


@pytest.mark.parametrize(("prompt", "cause"), [([" the", "baker"], "'baker'"), ("\udc80", "half")])
def test_a_prompt_that_cannot_be_encoded_names_the_cause(neural_model, prompt, cause):
    with pytest.raises(pg.PlaygroundError, match=cause):
        pg.generate(neural_model, pg.Strategy(), prompt)


def save_sentencepiece_model(directory):
    require_neural_extra()
    from transformers import LlamaTokenizer

    pieces = [
        "<unk>",
        "<s>",
        "</s>",
        *(f"<0x{byte:02X}>" for byte in range(256)),
        "▁",
        "a",
        "b",
        "▁a",
    ]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = LlamaTokenizer(vocabulary, [("▁", "a")], add_bos_token=True)
    return save_model(directory, "llama", tokenizer, vocab_size=len(pieces) + 2)


def test_sentencepiece_tokenizer_with_bos_token_and_unused_output_ids(tmp_path):
    directory = save_sentencepiece_model(tmp_path)
    model = NeuralModel(directory)
    tokens = model.reading.tokens("a ab가")
    assert tokens == [" a", " a", "b", "<0xEA>", "<0xB0>", "<0x80>"]
    assert model.reading.join(tokens) == "a ab가"
    assert model.start(model.ids_of([" a"])).tolist() == [(1, 262)]
    assert (model.end_ids, model.excluded_ids) == ((2,), (0, 263, 264))
    assert_matches_transformers(model, TransformersReference(directory), "a b", length=3)


@pytest.mark.parametrize(("breaker", "is_penalized"), [("\n", False), ("0", True)])
def test_dry_matches_a_byte_token_by_its_text_and_not_its_label(tmp_path, breaker, is_penalized):
    """The token "b" already followed "<0x0A>", so it is a repeat unless newline is a breaker."""
    model = NeuralModel(save_sentencepiece_model(tmp_path))
    prompt = ["a", "<0x0A>", "b", "a", "<0x0A>"]
    strategies = pg.Strategy(pg.Dry(50, breakers=(breaker,))), pg.Strategy()
    penalized_count, baseline_count = (
        list(pg.generate(model, strategy, prompt, 3000, 1)).count([*prompt, "b"])
        for strategy in strategies
    )
    assert baseline_count > 0
    assert penalized_count == (0 if is_penalized else baseline_count)


def test_an_instruct_model_starts_and_ends_a_text_with_end_of_text(tmp_path):
    require_neural_extra()
    tokenizer = build_byte_level_tokenizer()
    roles = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "unk_token": "<|endoftext|>"}
    tokenizer.add_special_tokens(roles)
    model, reference = (
        NeuralModel(save_model(tmp_path, "llama", tokenizer)),
        TransformersReference(tmp_path),
    )
    ids = [0, *reference.encode_prompt("the baker")]
    expected = reference.compute_log_probabilities(ids)[np.arange(len(ids) - 1), ids[1:]].sum()
    assert model.score("the baker").log_probability == pytest.approx(expected, abs=1e-4)
    assert (model.end_ids, model.excluded_ids) == ((0, tokenizer.eos_token_id), ())
