"""Stages compared with llama.cpp's samplers: recorded from build 9222, and live if installed."""

import shutil

import pytest

import playground as pg
from playground.decoding import (
    AdaptiveP,
    Dry,
    DynamicTemperature,
    Mirostat,
    Strategy,
    TopNSigma,
    Xtc,
)
from tests.decoding.llama_server import TOKENS, TableModel, start_llama_server, write_gguf

PROBABILITIES = [0.4, 0.3, 0.2, 0.1]
HISTORY = [0, 1, 2, 3, 1, 2, 0, 0, 1, 2]


@pytest.mark.parametrize(
    ("stage", "probabilities", "history", "expected"),
    [
        (Dry(0.8, 1.75, 2), PROBABILITIES, HISTORY, [0.255159, 0.4259, 0.283933, 0.035009]),
        (
            DynamicTemperature(1, 0.7, 2),
            PROBABILITIES,
            [],
            [0.351047, 0.289533, 0.220686, 0.138734],
        ),
        (AdaptiveP(0.22), PROBABILITIES, [], [0.053943, 0.291932, 0.490909, 0.163215]),
        (Xtc(0.15, 1), PROBABILITIES, [], [0, 0, 0.666667, 0.333333]),
        (TopNSigma(1), [0.5, 0.3, 0.15, 0.05, 0], [], [0.625, 0.375, 0, 0, 0]),
        (Mirostat(1.25, 0.1), PROBABILITIES, [], [0.444444, 0.333333, 0.222222, 0]),
    ],
)
def test_a_stage_matches_recorded_llama_cpp_outputs(stage, probabilities, history, expected):
    assert Strategy(stage).apply(probabilities, history) == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def assert_matches_llama_cpp(tmp_path_factory):
    if not (executable := shutil.which("llama-server")):
        pytest.skip("llama-server is not on the path")
    path = tmp_path_factory.mktemp("llama") / "table.gguf"

    def compare_distributions(flags, strategy, *, has_sampling_defaults=False):
        """Force the tokens that llama.cpp drew, and compare the distribution at every step."""
        write_gguf(path, has_sampling_defaults=has_sampling_defaults)
        model = TableModel()
        # The server takes breakers only from a request, though its command line has the flag too.
        breakers = [text for stage in strategy.stages for text in getattr(stage, "breakers", ())]
        with start_llama_server(executable, path, flags) as request_completion:
            for prompt in (
                "a b c d a b c",
                "b a: c d e * f b a: c",
                "c a b d e c a b d",
                "e f : g e f",
            ):
                ids = model.ids_of(prompt.split()).tolist()
                server_steps = list(
                    request_completion(ids, 12, dry_sequence_breakers=breakers or ["?"])
                )
                forced_tokens = {
                    step: TOKENS[token] for step, (token, _) in enumerate(server_steps)
                }
                replay = pg.steps(model, strategy, prompt, 12, forced=forced_tokens)
                for step, (_, expected) in zip(replay, server_steps, strict=True):
                    actual = step.funnel[-1].to_dense(len(TOKENS))[0]
                    assert (actual > 1e-30).tolist() == (expected > 1e-30).tolist()
                    assert actual == pytest.approx(expected, abs=2e-5)

    return compare_distributions


CHAINS = [
    [],
    [pg.Temperature(0.8), pg.TopP(0.9)],
    [pg.Typical(0.5), pg.Greedy()],
    [pg.MinP(0.1), pg.TopK(7), pg.Temperature(2), pg.RepetitionPenalty(1.5)],
    [pg.RepetitionPenalty(1.3, 5), pg.PresencePenalty(-0.4, 5), pg.FrequencyPenalty(0.3, 5)],
    [TopNSigma(1.5), pg.TopP(0.95), pg.Typical(0.8), Xtc(0.1, 1)],
    [pg.PresencePenalty(1)],
    [Dry(0.8, 1.75, 1)],
    [Dry(0.8, 1.75, 1, window=6)],
    [Dry(0.8, 1.75, 1, breakers=("\n", ":", '"', "*"))],
    [Dry(1, 2, 1, breakers=("ab", "none", "\t"))],
    [pg.MinP(0.02), pg.DynamicTemperature(1, 0.7, 2)],
    [pg.DynamicTemperature(0.3, 0.9, 0.5), pg.TopP(0.8)],
    [pg.MinP(0.05), pg.AdaptiveP(0.2, 0.5)],
    [pg.Temperature(1.5), Mirostat(2.5, 0.5)],
]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:llama-server")
@pytest.mark.parametrize("stages", CHAINS, ids=repr)
def test_llama_cpp_gives_the_same_distribution_with_exported_flags(
    assert_matches_llama_cpp, stages
):
    strategy = Strategy(*stages)
    assert_matches_llama_cpp(
        pg.to_engine("llama.cpp", strategy), strategy, has_sampling_defaults=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--temp 0.7 --min_p 0.1 --repeat-penalty 1.2 --dry-multiplier 0.8",
        "--samplers 'adaptive-p;temp;nucleus;typical' --typical 0.9 --adaptive-target 0.3",
        "--sampler-seq tmt --dynatemp-range 0.4",
        "--mirostat 2",
    ],
)
def test_flags_are_read_as_llama_cpp_reads_them(assert_matches_llama_cpp, flags):
    assert_matches_llama_cpp(flags, pg.from_engine("llama.cpp", flags))
