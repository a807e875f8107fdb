import pytest

from playground.neural import NeuralModel, list_models
from tests.neural.tiny_models import require_neural_extra
from tests.neural.transformers_reference import TransformersReference, assert_matches_transformers


@pytest.mark.slow
@pytest.mark.parametrize("name", list_models().values())
def test_a_listed_model_agrees_with_transformers(name):
    require_neural_extra()
    model, reference = NeuralModel(name), TransformersReference(name)
    for prompt in ("", "The meeting starts at", "오늘 회의는 본관에서", "She said 안녕하세요 and"):
        assert_matches_transformers(model, reference, prompt, length=10)
    assert len(set(model.vocabulary)) == reference.network.config.vocab_size
    assert not any("\ufffd" in token for token in model.vocabulary)
    assert model.reading.tokens("of the") == ["of", " the"]


@pytest.mark.slow
def test_an_instruct_model_scores_plain_text_about_as_its_base_model_does():
    require_neural_extra()
    text = "The capital of France is Paris, and it lies on the river Seine."
    base, instruct = (
        NeuralModel(f"HuggingFaceTB/SmolLM2-135M{suffix}").score(text).perplexity
        for suffix in ("", "-Instruct")
    )
    assert instruct < 1.5 * base
