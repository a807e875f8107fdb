"""From text to a model, and from a model to perplexity."""

import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import kenlm
import pyarrow as pa
from nltk.lm import KneserNeyInterpolated
from nltk.lm.preprocessing import padded_everygram_pipeline

from benchmarks import corpora, lmplz
from benchmarks.timing import (
    Row,
    build_duration_row,
    build_speedup_row,
    build_time_ratio_row,
    measure_medians,
)
from playground import AddK, Corpus, KneserNey, ModifiedKneserNey, NgramModel, read_arpa
from playground.text import EXAMPLES


def run_benchmarks() -> Iterator[Row]:
    training, held_out = corpora.split_brown()
    if program := lmplz.find_or_build_executable():
        yield from (_compare_with_lmplz(program, training, order) for order in (2, 3, 5))
    yield _compare_with_nltk(training)
    yield from _compare_with_kenlm(training, held_out)
    yield build_duration_row(
        "Brown to a 5-gram", *measure_medians(lambda _: train_model(corpora.read_brown(), 5)), 0.6
    )
    yield from _measure_knob_changes()
    yield from _measure_scaling()
    yield from _measure_examples()


def train_model(text: str, order: int) -> NgramModel:
    return NgramModel(
        corpora.parse_tokenized_text(text), order, ModifiedKneserNey(), open_vocabulary=True
    )


def _compare_with_lmplz(program: str, text: str, order: int) -> Row:
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "text"
        file.write_text(text, "utf-8")
        command = [program, f"--order={order}", "-S", "200M", "-T", directory, "--text", str(file)]
        command += ["--intermediate", f"{directory}/model"]
        ours, theirs = measure_medians(
            lambda _: train_model(file.read_text("utf-8"), order),
            lambda _: subprocess.run(command, check=True, capture_output=True),
        )
    return build_speedup_row(f"Nine tenths of Brown to a {order}-gram", ours, "lmplz", theirs, 4)


def _compare_with_nltk(text: str) -> Row:
    def train_nltk(_: int) -> None:
        sentences = [line.split() for line in text.splitlines()]
        KneserNeyInterpolated(3).fit(*padded_everygram_pipeline(3, sentences))

    (ours,), (theirs,) = (
        measure_medians(lambda _: train_model(text, 3)),
        measure_medians(train_nltk, round_count=1),
    )
    return build_speedup_row("Nine tenths of Brown to a 3-gram", ours, "nltk.lm", theirs, 60)


def _compare_with_kenlm(training: str, held_out: str) -> Iterator[Row]:
    model, config = train_model(training, 3), kenlm.Config()
    config.show_progress = False
    with tempfile.TemporaryDirectory() as directory:
        model.write_arpa(file := f"{directory}/model.arpa")
        peer = kenlm.Model(file, config)
        ours, theirs = measure_medians(
            lambda _: read_arpa(file), lambda _: kenlm.Model(file, config)
        )
    yield build_speedup_row("Loading that 3-gram's ARPA file", ours, "kenlm", theirs, 1)
    ours, theirs = measure_medians(
        lambda _: model.evaluate(held_out),
        lambda _: sum(map(peer.score, held_out.splitlines())),
        round_count=11,
    )
    yield build_speedup_row("Held-out perplexity from text, 3-gram", ours, "kenlm", theirs, 1)


def _measure_knob_changes() -> Iterator[Row]:
    corpus = corpora.parse_tokenized_text(corpora.read_brown())
    bigram, five_gram = measure_medians(
        lambda n: NgramModel(corpus, 2, AddK(0.1 + n)),
        lambda n: NgramModel(corpus, 5, KneserNey(0.5 + n / 20)),
    )
    yield build_duration_row("A new k on a Brown 2-gram", bigram)
    yield build_duration_row("A new discount on a Brown 5-gram", five_gram)


def _measure_scaling() -> Iterator[Row]:
    once, tenfold = corpora.read_brown(), corpora.enlarge_text(corpora.read_brown(), 10)
    large, small = measure_medians(
        lambda _: train_model(tenfold, 3), lambda _: train_model(once, 3), round_count=3
    )
    yield build_time_ratio_row("Ten times Brown to a 3-gram", large, "Brown", small, 13)
    small, large = _measure_peak_megabytes(once), _measure_peak_megabytes(tenfold)
    figures = f"{large:.0f} MB", f"Brown, {small:.0f} MB", f"{large / small:.3g}× the memory"
    yield Row("The same, peak memory", *figures, "≤ 11×", large <= 11 * small)


def _measure_peak_megabytes(text: str) -> float:
    """Return the peak of Python's and NumPy's allocations plus Arrow's, in MB."""
    default_pool = pa.default_memory_pool()
    pa.set_memory_pool(proxy_pool := pa.proxy_memory_pool(default_pool))
    tracemalloc.start()
    train_model(text, 3)
    peak = tracemalloc.get_traced_memory()[1] + proxy_pool.max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(default_pool)
    return float(peak / 1e6)


def _measure_examples() -> Iterator[Row]:
    yield build_duration_row(
        "The Brown example, from the disk",
        *measure_medians(lambda _: EXAMPLES["brown"].corpus()),
        1,
    )
    names = corpora.read_names()
    (duration,) = measure_medians(
        lambda _: NgramModel(Corpus.from_text(names, "lines", "characters"), 6)
    )
    yield build_duration_row("First names to a character 6-gram", duration)
