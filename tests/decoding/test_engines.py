import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import playground as pg
from playground import Dry, Greedy, MinP, Strategy, Temperature, TopK, TopP, from_engine, to_engine
from playground.decoding import engines
from playground.decoding.orders import ENGINES, in_order_of
from tests import arbitrary
from tests.neural.transformers_reference import TransformersReference

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LLAMA_TRUNCATION_STAGES = TopK(40), TopP(0.95), MinP(0.05)
NEUTRAL_FLAGS = "--top-k 0 --top-p 1 --min-p 0 --temp 1"
BREAKERS = "\n", ":", '"', "*"


@pytest.mark.parametrize(
    ("engine", "engine_settings", "expected_stages"),
    [
        ("llama.cpp", "", [*LLAMA_TRUNCATION_STAGES, Temperature(0.8)]),
        (
            "llama.cpp",
            "--temp 0.7 --min-p 0.1",
            [*LLAMA_TRUNCATION_STAGES[:2], MinP(0.1), Temperature(0.7)],
        ),
        ("llama.cpp", "--samplers 'temp;min-p' --temp 2", [Temperature(2), MinP(0.05)]),
        ("llama.cpp", "--sampling-seq tkk --temp -1", [Temperature(0), TopK(40), TopK(40)]),
        ("llama.cpp", f"{NEUTRAL_FLAGS} --repeat-penalty 1.1", [pg.RepetitionPenalty(1.1, 64)]),
        ("llama.cpp", f"{NEUTRAL_FLAGS} --repeat-penalty 1.1 --repeat-last-n 0", []),
        (
            "llama.cpp",
            f"{NEUTRAL_FLAGS} --presence-penalty -1 --repeat-last-n -1",
            [pg.PresencePenalty(-1)],
        ),
        ("llama.cpp", f"{NEUTRAL_FLAGS} --dry-multiplier 0.8", [Dry(window=64, breakers=BREAKERS)]),
        (
            "llama.cpp",
            f"{NEUTRAL_FLAGS} --dry-multiplier 1"
            r" --dry-sequence-breaker '\n' --dry-sequence-breaker 1",
            [Dry(1, window=64, breakers=("\n", "1"))],
        ),
        (
            "llama.cpp",
            "--sampler-seq d --dry-multiplier 1"
            r""" --dry-sequence-breaker \n --dry-sequence-breaker '^"'""",
            [Dry(1, window=64, breakers=("\n", '^"'))],
        ),
        ("llama.cpp", f"{NEUTRAL_FLAGS} --dynatemp-range .5", [pg.DynamicTemperature(1, 0.5)]),
        ("llama.cpp", "--sampler-seq am --adaptive-target 0.4", [MinP(0.05), pg.AdaptiveP(0.4)]),
        ("llama.cpp", "--mirostat 2", [Temperature(0.8), pg.Mirostat(5, 0.1)]),
        ("llama.cpp", '{"temperature": 2, "samplers": ["temperature"]}', [Temperature(2)]),
        ("transformers", {}, [Greedy()]),
        ("transformers", {"do_sample": True}, [TopK(50, keep_ties=True)]),
        (
            "transformers",
            "do_sample=True, top_k=0, min_p=.1, temperature=3",
            [Temperature(3), MinP(0.1)],
        ),
        ("transformers", "no_repeat_ngram_size=3, num_beams=1", [pg.NoRepeatNgram(3), Greedy()]),
        ("vLLM", "SamplingParams()", []),
        ("vllm", {"top_p": 0.9, "min_p": 0.1, "top_k": -1}, [MinP(0.1), TopP(0.9)]),
        ("vLLM", {"temperature": 0, "top_p": 0.5}, [Greedy()]),
        ("vLLM", {"temperature": 0.001}, [Temperature(0.01)]),
    ],
)
def test_settings_are_read_with_the_engines_defaults_and_order(
    engine, engine_settings, expected_stages
):
    assert from_engine(engine, engine_settings) == Strategy(*expected_stages)


@pytest.mark.parametrize(
    "text",
    [
        '{"temperature": 0.7, "top_p": 0.9, "max_tokens": 16, "stop": ["top_k=3", "]"]}',
        "{'temperature': .7, 'extra_body': {'top_p': 9e-1}, 'logit_bias': {}}",
        "params = SamplingParams(\r\n  temperature=0.7,  # top_k=3\r\n  top_p = 0.9,\r\n)",
        "```yaml\ntemperature: 0.7\ntop_p: 0.9\n```",
        "temperature=0.7 top_p=0.9",
        "\ufeff{“temperature”:\xa00.7, “top_p”: 0.9}",
        """curl -d '{"prompt": "top_k: 3", "temperature": 0.7, "top_p": 0.9}'""",
    ],
)
def test_keywords_give_the_same_strategy_in_any_syntax(text):
    assert from_engine("vLLM", text) == Strategy(Temperature(0.7), TopP(0.9))


@pytest.mark.parametrize(
    "text",
    [
        "./llama-cli -m model.gguf -ngl 99 -p 'Say --temp 2' \\\n  --temp 0.7 \\\r\n  --top-k 5",
        "`--temperature=0.7 --top_k 5 --top-k 5`",
        "–temp 0.7\xa0—top-k 5  # it's cooler",
    ],
)
def test_flags_give_the_same_strategy_in_any_spelling(text):
    assert from_engine("llama.cpp", text) == Strategy(
        TopK(5), *LLAMA_TRUNCATION_STAGES[1:], Temperature(0.7)
    )


@pytest.mark.parametrize(
    ("engine", "engine_settings", "cause"),
    [
        ("vLLM", "temperature=2.5", "temperature must be a number from 0 to 2"),
        ("vLLM", "top_p=0", "top_p"),
        ("vLLM", "top_k=2.5", "top_k must be a whole"),
        ("vLLM", "logit_bias={13: -100}", "logit_bias"),
        ("vLLM", "hello", "No setting of vLLM"),
        ("vLLM", 0.7, "settings must be of type str . Mapping"),
        ("vLLM", "x" * 200_000, "Paste only"),
        ("transformers", "do_sample=True, temperature=0", "temperature.*above 0"),
        ("transformers", "do_sample=maybe", "True or False"),
        (
            "transformers",
            {"num_beams": 4, "bad_words_ids": [[3]]},
            "num_beams=4.*Beam.*bad_words_ids",
        ),
        ("llama.cpp", "--temp", "temp must be"),
        ("llama.cpp", "--temp warm", "'warm'"),
        ("llama.cpp", "--temp nan", "finite"),
        ("llama.cpp", "--samplers 'top_k", "not closed"),
        ("llama.cpp", "--samplers 'tfs_z;infill'", "tfs_z.*infill"),
        ("llama.cpp", "--mirostat 1", "mirostat 1"),
        ("llama.cpp", "-l 15043+1 --ignore-eos", "logit_bias.*ignore_eos"),
        ("ollama", "", "Choose one of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_settings_raise_an_error_that_names_the_cause(engine, engine_settings, cause):
    with pytest.raises(pg.PlaygroundError, match=cause):
        from_engine(engine, engine_settings)


@pytest.mark.parametrize(
    ("engine", "text", "note"),
    [
        ("vLLM", "temprature=0.7", "Not read.*temprature"),
        ("vLLM", "presence_penalty=1", "only generated tokens"),
        ("transformers", "temperature=0.7", "do_sample.*temperature"),
        ("llama.cpp", "--adaptive-target 0.5", "ignores --adaptive-target"),
        ("llama.cpp", "--mirostat 2 --top-k 5", "ignores --top-k"),
    ],
)
def test_an_ignored_or_inexact_setting_gives_a_warning(engine, text, note):
    with pytest.warns(UserWarning, match=note):
        from_engine(engine, text)


def test_exports_state_every_setting_that_a_model_file_can_change():
    chain = Strategy(Temperature(0.8), TopP(0.9))
    assert to_engine("llama.cpp", chain) == (
        "--samplers 'temperature;top_p' --temp 0.8 --top-p 0.9"
        " --top-k 0 --min-p 0 --repeat-penalty 1 --mirostat 0"
    )
    assert to_engine("llama.cpp", Strategy()).startswith("--samplers temperature ")
    common_settings = {
        "repetition_penalty": 1,
        "temperature": 0.8,
        "top_k": 0,
        "top_p": 0.9,
        "min_p": 0,
    }
    assert to_engine("transformers", chain) == common_settings | {
        "do_sample": True,
        "num_beams": 1,
        "no_repeat_ngram_size": 0,
        "typical_p": 1,
        "epsilon_cutoff": 0,
        "eta_cutoff": 0,
    }
    penalties = {"repetition_penalty": 1, "frequency_penalty": 0, "presence_penalty": 0}
    assert json.loads(engines.write("vLLM", chain).text) == common_settings | penalties
    assert to_engine("vLLM", Strategy(Greedy())) == {"temperature": 0, **penalties}


@pytest.mark.parametrize(
    ("window", "expected_window"), [(0, 1048576), (64, 64), (2**40, 1048576)], ids=str
)
def test_llama_cpp_windows_are_positive_and_bounded(window, expected_window):
    chain = Strategy(pg.PresencePenalty(1, window), Dry(window=window, breakers=BREAKERS))
    flags = to_engine("llama.cpp", chain)
    assert f"--repeat-last-n {expected_window} " in flags
    assert f"--dry-penalty-last-n {expected_window} " in flags


def test_an_order_problem_names_every_move():
    chain = Strategy(TopK(40), TopP(0.95), MinP(0.05), Temperature(0.8))
    top_k, top_p, min_p, temperature = chain.stages
    *moves, order = engines.write("vLLM", chain).problems
    assert [(move.values["stage"], *move.values["others"]) for move in moves] == [
        (temperature, top_k, top_p, min_p),
        (min_p, top_k, top_p),
    ]
    assert order.values["stages"] == (temperature, min_p, top_k, top_p)
    assert engines.write("vLLM", Strategy(top_k, min_p)).problems == ()


@pytest.mark.parametrize(
    ("engine", "stages", "cause"),
    [
        ("vLLM", [Temperature(3)], r"Temperature\(t=3.0\).*\[0.01, 2\]"),
        ("vLLM", [Dry(), pg.Typical()], "Dry.*Typical"),
        ("vLLM", [TopP(), Temperature()], "always runs Temperature.* before TopP"),
        ("vLLM", [pg.RepetitionPenalty(1.1, 64)], "no window"),
        ("transformers", [TopP(), TopP()], "needs two"),
        ("transformers", [pg.Epsilon(1)], r"\(0, 1\)"),
        ("transformers", [pg.Typical(), Greedy()], "skips Typical"),
        ("llama.cpp", [pg.NoRepeatNgram()], "nothing like NoRepeatNgram"),
        ("llama.cpp", [TopP(), pg.Mirostat()], "only a temperature, and not TopP"),
        ("llama.cpp", [pg.PresencePenalty(), pg.RepetitionPenalty()], "as one sampler"),
        ("llama.cpp", [pg.TopNSigma(0)], "top-n-sigma"),
        ("llama.cpp", [pg.TopNSigma(), pg.Typical()], "still count in Typical"),
    ],
)
def test_an_unsupported_strategy_raises_an_error_that_names_the_cause(engine, stages, cause):
    with pytest.raises(pg.PlaygroundError, match=cause):
        to_engine(engine, Strategy(*stages))


def test_the_error_for_beam_search_lists_its_keywords():
    with pytest.raises(pg.PlaygroundError, match=r"num_beams=4, length_penalty=0\.5"):
        to_engine("transformers", pg.Beam(4, 0.5))


@given(st.lists(st.text("\\n\n\t'\" -:가/#$`^*({=,“—", min_size=1) | st.just("none"), max_size=3))
def test_any_breakers_round_trip_through_the_command_line(breakers):
    chain = Strategy(Dry(breakers=[breaker[:10] for breaker in breakers]))
    assert from_engine("llama.cpp", engines.write("llama.cpp", chain).text) == chain


def build_random_inputs(seed):
    generator = np.random.default_rng(seed)
    return 2 * generator.standard_normal(120), generator.integers(0, 6, 12)


@settings(max_examples=300)
@given(st.sampled_from(list(ENGINES)), arbitrary.strategies, st.integers(0, 99))
def test_a_round_trip_preserves_the_distribution(engine, chain, seed):
    translation = engines.write(engine, chain)
    if not translation.problems:
        round_trip = engines.read(engine, translation.text)
        assert round_trip.problems == ()
        inputs = build_random_inputs(seed)
        assert round_trip.strategy.apply_logits(*inputs) == pytest.approx(
            chain.apply_logits(*inputs), abs=1e-9
        )


@pytest.fixture(scope="module")
def network(neural_model_directory):
    return TransformersReference(neural_model_directory).network


@pytest.mark.parametrize("template", ["generate({})", "generate(None, GenerationConfig({}))"])
def test_top_k_none_keeps_as_many_tokens_as_transformers(network, template):
    import torch
    from transformers import GenerationConfig

    arguments = {"do_sample": True, "top_k": None}
    if "GenerationConfig" in template:
        arguments = {"generation_config": GenerationConfig(**arguments)}
    output = network.generate(
        torch.tensor([[1, 2]]),
        max_new_tokens=1,
        output_scores=True,
        output_logits=True,
        return_dict_in_generate=True,
        **arguments,
    )
    strategy = from_engine("transformers", template.format("do_sample=True, top_k=None"))
    probabilities = strategy.apply_logits(output.logits[0][0])
    assert (probabilities > 0).tolist() == output.scores[0][0].isfinite().tolist()


@settings(max_examples=100)
@given(
    st.lists(
        st.one_of(*map(arbitrary.build_stages, ENGINES["transformers"])), max_size=4, unique_by=type
    ),
    st.booleans(),
    st.integers(0, 99),
)
def test_transformers_gives_the_same_distribution_with_exported_settings(
    network, stages, should_sort, seed
):
    import torch
    from transformers import GenerationConfig

    chain = in_order_of("transformers", Strategy(*stages)) if should_sort else Strategy(*stages)
    translation = engines.write("transformers", chain)
    # Under TopH(1), rounding decides whether the last token survives.
    assume(not translation.problems and pg.TopH(1) not in stages)
    config, history = (
        GenerationConfig(**translation.settings),
        torch.tensor([build_random_inputs(seed)[1].tolist()]),
    )
    output = network.generate(
        history,
        config,
        max_new_tokens=1,
        output_scores=True,
        output_logits=True,
        return_dict_in_generate=True,
    )
    actual = chain.apply_logits(output.logits[0][0], history[0])
    expected = output.scores[0][0].softmax(-1).numpy()
    if not config.do_sample:
        expected = np.eye(len(actual))[output.sequences[0, -1]]
    assert (actual > 0).tolist() == (expected > 0).tolist()
    assert actual == pytest.approx(expected, abs=1e-5)
    assert from_engine("transformers", config) == from_engine("transformers", translation.text)
