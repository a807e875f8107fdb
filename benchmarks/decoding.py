"""Generating samples. Every round has new knob values or a new seed."""

import statistics
from collections.abc import Iterator

import markovify

import playground as pg
from benchmarks import corpora, dense
from benchmarks.timing import (
    Row,
    build_duration_row,
    build_speedup_row,
    measure_medians,
    measure_seconds,
)

STAGE_PAIRS = [
    *((pg.Temperature(t), dense.create_temperature_rule(t)) for t in (0.3, 1.0, 2.0)),
    (pg.TopK(2), dense.create_top_k_rule(2)),
    (pg.TopP(0.9), dense.create_top_p_rule(0.9)),
    (pg.MinP(0.1), dense.create_min_p_rule(0.1)),
]


def run_benchmarks() -> Iterator[Row]:
    brown = corpora.parse_tokenized_text(corpora.read_brown())
    yield _measure_reference_table()
    (duration,) = measure_medians(
        lambda n: _run_reference_strategies(pg.NgramModel(brown), "the", n)
    )
    yield build_duration_row("The same six runs on a new Brown model", duration, 0.3)
    yield _measure_bigram(brown)
    yield from _compare_with_markovify(brown)
    yield from _measure_all_stages(brown)
    model = pg.NgramModel(brown, 3, pg.ModifiedKneserNey())
    (duration,) = measure_medians(
        lambda n: pg.beam_search(model, brown[n][:2], 16, 30, length_penalty=2)
    )
    yield build_duration_row("Beam search of width 16 on the Brown 3-gram", duration)


def _run_reference_strategies(model: pg.NgramModel, prompt: str, seed: int) -> list[object]:
    runs = (pg.generate(model, pg.Strategy(stage), prompt, seed=seed) for stage, _ in STAGE_PAIRS)
    results = (pg.measure(samples, model) for samples in runs)
    return [(m.distinct_2, m.repetition, m.naturalness, m.copy_rate) for m in results]


def _measure_reference_table() -> Row:
    text, prompt = corpora.read_reference_text()
    model = pg.NgramModel(pg.Corpus.from_text(text))
    baseline = dense.DenseBigram(model)
    ours, theirs = measure_medians(  # Ours is so short that a round takes ten seeds.
        lambda n: [
            _run_reference_strategies(model, prompt, 10 * n + offset) for offset in range(10)
        ],
        lambda n: [
            baseline.compute_metrics(baseline.generate_samples([rule], prompt, 11, n))
            for _, rule in STAGE_PAIRS
        ],
        round_count=9,
    )
    work = "Six runs of 200 and four metrics on 12 sentences"
    return build_speedup_row(work, ours / 10, "a dense loop", theirs, 20)


def _measure_bigram(brown: pg.Corpus) -> Row:
    model = pg.NgramModel(brown, 2, pg.ModifiedKneserNey())
    baseline = dense.DenseBigram(model)

    def generate_samples(n: int) -> None:
        strategy = pg.Strategy(pg.Temperature(0.76 + n / 100), pg.TopP(0.88 + n / 200))
        pg.generate(model, strategy, max_new_tokens=30)

    rules = [dense.create_temperature_rule(0.8), dense.create_top_p_rule(0.9)]
    (ours,) = measure_medians(generate_samples, round_count=9)
    (theirs,) = measure_medians(
        lambda n: baseline.generate_samples(rules, "", 30, n), round_count=1
    )
    work = "Brown 2-gram, temperature 0.8 and top-p 0.9, 200 × 30 tokens"
    return build_speedup_row(work, ours, "a dense loop", theirs, 200)


def _compare_with_markovify(brown: pg.Corpus) -> Iterator[Row]:
    model = pg.NgramModel(brown, 3, pg.Mle())
    peer = markovify.Text(None, state_size=2, parsed_sentences=list(brown)).compile()

    def generate_texts(model: pg.NgramModel, seed: int) -> list[str]:
        return pg.generate(model, pg.Strategy(), "", 10_000, 1000, seed).texts()

    ours, theirs = measure_medians(
        lambda n: generate_texts(model, n),
        lambda _: [peer.make_sentence(test_output=False) for _ in range(10_000)],
        round_count=9,
    )
    work = "10,000 unsmoothed Brown 3-gram sentences as text"
    yield build_speedup_row(work, ours, "markovify, compiled", theirs, 3)
    fresh = [pg.NgramModel(brown, 3, pg.Mle()) for _ in range(3)]
    first, second = measure_medians(*[lambda n: generate_texts(fresh[n], n)] * 2, round_count=3)
    yield build_duration_row("The same, a model's first run", first)
    yield build_duration_row("The same, its second run, which builds every state", second)


def _measure_all_stages(brown: pg.Corpus) -> Iterator[Row]:
    def train_trigram() -> pg.NgramModel:
        return pg.NgramModel(brown, 3, pg.ModifiedKneserNey())

    def time_generation(model: pg.NgramModel, *stages: pg.Stage) -> float:
        return measure_seconds(
            lambda _: pg.generate(model, pg.Strategy(*stages), max_new_tokens=30)
        )

    first = statistics.median(time_generation(train_trigram()) for _ in range(3))
    yield build_duration_row("Brown 3-gram, 200 × 30 tokens, first run", first, 0.6)
    for name, stage_class in pg.Stage.get_subclasses().items():
        model = train_trigram()
        _, *times = (
            time_generation(model, _shift_first_knob(stage_class(), step_count))
            for step_count in (0, 1, -1, 2, -2, 3)
        )
        limit = 0.15 if pg.Strategy(stage_class()).is_history_independent else 0.6
        yield build_duration_row(
            f"The same after a knob changes: {name}", statistics.median(times), limit
        )


def _shift_first_knob(stage: pg.Stage, step_count: int) -> pg.Stage:
    """Return `stage` with its first knob `step_count` slider steps from the default."""
    for name, knob in stage.get_knobs().items():
        value = (
            knob.default + step_count * knob.step if knob.step else knob.default * 1.2**step_count
        )
        return stage.replace_knobs(**{name: max(value, knob.slider_range[0])})
    return stage
