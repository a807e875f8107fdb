"""Sweeps, metrics, exact values and the Sparsity page's report. Every round has a new seed."""

from collections.abc import Iterator

import playground as pg
from benchmarks import corpora
from benchmarks.timing import Row, build_duration_row, measure_medians
from playground.experiments import sparsity
from playground.metrics.definitions import METRICS

SWEEP_STRATEGIES = [
    pg.Strategy(stage_class()) for stage_class in (pg.Temperature, pg.TopK, pg.TopP, pg.MinP)
]


def run_benchmarks() -> Iterator[Row]:
    text, prompt = corpora.read_reference_text()
    small, brown = pg.Corpus.from_text(text), corpora.parse_tokenized_text(corpora.read_brown())
    small_duration, brown_duration = measure_medians(
        lambda n: pg.sweep(pg.NgramModel(small), SWEEP_STRATEGIES, prompt=prompt, seed=n),
        lambda n: pg.sweep(pg.NgramModel(brown), SWEEP_STRATEGIES, prompt="the", seed=n),
    )
    yield build_duration_row(
        "4 strategies × 15 points × 200 samples on 12 sentences", small_duration, 0.4
    )
    yield build_duration_row("The same on Brown", brown_duration, 2.5)

    model = pg.NgramModel(brown)
    (duration,) = measure_medians(lambda n: _estimate_all_metrics(model, n), round_count=3)
    yield build_duration_row("10,000 Brown samples and all metrics with intervals", duration)
    (duration,) = measure_medians(
        lambda n: pg.exact_metrics(model, pg.Strategy(pg.TopP(0.8 + n / 50)))
    )
    yield build_duration_row("Exact values of top-p on a Brown 2-gram", duration)
    (duration,) = measure_medians(
        lambda n: _compute_sparsity_report(sparsity.SparsityStudy(brown, seed=n)), round_count=3
    )
    yield build_duration_row("All that the Sparsity page computes, on Brown", duration)


def _compute_sparsity_report(study: sparsity.SparsityStudy) -> None:
    sparsity.compute_coverage(study)
    for smoother_class in pg.Smoother.get_subclasses().values():
        sparsity.compute_perplexities(study, smoother_class())
    for smoother in (pg.Mle(), pg.AddK()):
        sparsity.measure_copying(study, smoother)
    sparsity.tune_smoother(study, 2, pg.AddK)


def _estimate_all_metrics(model: pg.NgramModel, seed: int) -> list[object]:
    _, metrics = pg.run(model, pg.Strategy(), count=10_000, seed=seed)
    return [metrics.estimate(name) for name in METRICS]
