import pytest

from playground.decoding import Beam, Greedy, Strategy, Temperature, TopK, TopP, generate
from playground.errors import PlaygroundError
from playground.experiments import runner as runner_module
from playground.experiments.dials import Dial, Span
from playground.experiments.sweeps import Sweep, SweepRunner, build_sweep_grid, sweep
from playground.metrics.measure import measure
from playground.ngram import AddK, Mle, NgramModel, StupidBackoff
from playground.text import EXAMPLES, Corpus

TEMPERATURE_DIAL, TOP_P_DIAL = Dial("Temperature", "t"), Dial("TopP", "p")


@pytest.fixture(scope="module")
def model():
    return NgramModel(EXAMPLES["tiny_en"].corpus(), 2, AddK(0.01))


def test_each_row_matches_a_separate_run_of_its_strategy(model):
    temperature_sweep = Sweep(Strategy(Temperature(), TopK(4)), Span(TEMPERATURE_DIAL, 0.5, 1.5), 3)
    rows = sweep(model, [temperature_sweep], ["distinct_2", "copy_rate"], "the", 50, 6, seed=3)
    assert rows["value"].tolist() == [0.5, 1, 1.5]
    for row in rows.itertuples():
        strategy = Strategy(Temperature(row.value), TopK(4))
        metrics = measure(generate(model, strategy, "the", 50, 6, 3), model)
        assert row.strategy == repr(strategy)
        assert (row.distinct_2, row.copy_rate) == (metrics.distinct_2, metrics.copy_rate)
        assert row.distinct_2_low < row.distinct_2 < row.distinct_2_high


def test_strategies_without_a_span_sweep_their_first_knob(model):
    rows = sweep(model, [Strategy(TopP()), Strategy(Greedy()), Beam()], count=20)
    assert rows.groupby("curve").size().tolist() == [15, 1, 15]
    assert rows["knob"].dropna().unique().tolist() == ["TopP.p", "Beam.width"]
    deterministic_rows = rows[rows["curve"] > 1]
    assert (deterministic_rows["naturalness_low"] == deterministic_rows["naturalness_high"]).all()


def test_an_undefined_metric_is_nan(model):
    unnormalized_model = NgramModel(model.corpus, 2, StupidBackoff())
    assert sweep(unnormalized_model, [Strategy()], "perplexity")["perplexity"].isna().all()


def test_cached_runs_are_not_sampled_again(model, monkeypatch):
    cache, runs, samples_of = {}, [], runner_module.samples_of
    monkeypatch.setattr(
        runner_module, "samples_of", lambda *args: runs.append(args[1]) or samples_of(*args)
    )

    def call_cached(function, *arguments):
        if (key := (function, arguments)) not in cache:
            cache[key] = function(*arguments)
        return cache[key]

    runner = SweepRunner(model, count=20, cached=call_cached)
    runner.measure_curve(Sweep(Strategy(), Span(TOP_P_DIAL, 0, 1), 3), ["naturalness"])
    runner.measure_curve(
        Sweep(Strategy(), Span(TOP_P_DIAL, 0, 1), 5), ["distinct_1", "naturalness"]
    )
    runner.get_run(Strategy(TopP(0.5)))
    assert runs == [Strategy(TopP(p)) for p in (0, 0.5, 1, 0.25, 0.75)]
    SweepRunner(model, count=20, seed=1, cached=call_cached).get_run(Strategy(TopP(0.5)))
    assert len(runs) == 6


def test_the_exact_curve_matches_a_hand_calculation():
    # After "a" come b twice and "c d" once, so P(c) is 1 / (1 + 2^(1/t)).
    model = NgramModel(Corpus.from_text("a b\na b\na c d"), 2, Mle())
    curve = SweepRunner(model, "a").exact_curve(
        Sweep(Strategy(), Span(TEMPERATURE_DIAL, 0.5, 2), 3), points=4
    )
    assert curve["value"].tolist() == [0.5, 1, 1.25, 1.5, 2]
    lengths = [2 + 1 / (1 + 2 ** (1 / t)) for t in curve["value"]]
    assert curve["mean_length"].tolist() == pytest.approx(lengths)


def test_sampled_points_lie_on_the_exact_curve(model):
    temperature_sweep, runner = (
        Sweep(Strategy(), Span(TEMPERATURE_DIAL, 0.5, 2), 4),
        SweepRunner(model, "the", 10_000),
    )
    exact_curve = runner.exact_curve(temperature_sweep)
    for name in runner_module.EXACT_FIELDS:
        for point, expected in zip(
            runner.measure_curve(temperature_sweep, [name]), exact_curve[name], strict=True
        ):
            value, low, high = point.estimates[name]
            assert value == pytest.approx(expected, abs=high - low)


def test_a_grid_has_every_value_pair_with_the_stages_in_order():
    grid = build_sweep_grid(Strategy(), Span(TEMPERATURE_DIAL, 1, 2), Span(TOP_P_DIAL, 0.5, 1), 2)
    assert {p: list(row.methods_by_value.values()) for p, row in grid.items()} == {
        p: [Strategy(Temperature(t), TopP(p)) for t in (1, 2)] for p in (0.5, 1)
    }
    with pytest.raises(PlaygroundError, match="same knob"):
        build_sweep_grid(Strategy(), Span(TOP_P_DIAL, 0, 1), Span(TOP_P_DIAL, 0.5, 1))


def test_a_stage_is_not_a_strategy(model):
    with pytest.raises(PlaygroundError, match="Strategy"):
        sweep(model, [TopP(0.9)])
