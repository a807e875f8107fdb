"""Samples and metrics of a strategy or a beam search, through one interface."""

from collections.abc import Sequence

import numpy as np

from playground.arrays import Ragged
from playground.decoding import Beam, Samples, Strategy, generate, steps
from playground.decoding.protocol import LanguageModel
from playground.knobs import validate_int
from playground.metrics.measure import Metrics, measure
from playground.text import Corpus


def samples_of(
    model: LanguageModel,
    method: Strategy | Beam,
    prompt: str | Sequence[str] = "",
    count: int = 200,
    max_new_tokens: int = 11,
    seed: int = 0,
) -> Samples:
    """Generate samples with either a sampling strategy or a beam search.

    Args:
        model: The language model.
        method: A `Strategy`, which is passed to `generate`, or a `Beam`, whose best sentence is
            repeated `count` times.
        prompt: The text or tokens that each sample starts with. Defaults to "".
        count: The number of samples, at least 0. Defaults to 200.
        max_new_tokens: The maximum number of tokens to generate, at least 0. Defaults to 11.
        seed: The random seed, at least 0. A beam search ignores it. Defaults to 0.

    Returns:
        A `Samples` object with `count` samples.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("the cat sat"), 2, pg.Mle())
        >>> pg.samples_of(model, pg.Beam(2), "the", count=2).texts()
        ['the cat sat', 'the cat sat']
    """
    if not isinstance(method, Beam):
        return generate(model, method, prompt, count, max_new_tokens, seed)
    validate_int("seed", seed)
    best = method.run_search(model, prompt, max_new_tokens).best
    prompt_tokens = tuple(model.reading.tokens(prompt))
    ids = model.ids_of(best.tokens[len(prompt_tokens) :])
    is_truncated, is_banned = np.array([[best.ending == "length"], [best.ending == "banned"]])
    row = Ragged(np.array([0, len(ids)]))
    single_sample = Samples(
        model.vocabulary, model.reading, prompt_tokens, ids, row, is_truncated, is_banned
    )
    return single_sample.select_samples(np.zeros(validate_int("count", count), np.int64))


def run(
    model: LanguageModel,
    method: Strategy | Beam,
    prompt: str | Sequence[str] = "",
    count: int = 200,
    max_new_tokens: int = 11,
    seed: int = 0,
    *,
    corpus: Corpus | None = None,
    judge: LanguageModel | None = None,
) -> tuple[Samples, Metrics]:
    """Generate samples with `samples_of`, and pass them to `measure`.

    Args:
        model: The language model.
        method: A `Strategy`, or a `Beam`, whose best sentence is repeated `count` times.
        prompt: The text or tokens that each sample starts with. Defaults to "".
        count: The number of samples, at least 1. Defaults to 200.
        max_new_tokens: The maximum number of tokens to generate, at least 0. Defaults to 11.
        seed: The random seed, at least 0. Defaults to 0.
        corpus: The real text to compare with. Defaults to the training corpus of `model`, if any.
        judge: A model that scores the samples as text, for `judge_surprise`. Defaults to None.

    Returns:
        The `Samples` and their `Metrics`. Intervals have zero width if the run is deterministic.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("the cat sat"), 2, pg.Mle())
        >>> samples, metrics = pg.run(model, pg.Strategy(pg.Greedy()), count=5)
        >>> samples[0], metrics.copy_rate
        (['the', 'cat', 'sat'], 1.0)
    """
    samples = samples_of(model, method, prompt, count, max_new_tokens, seed)
    is_certain = is_deterministic(model, method, samples, max_new_tokens)
    return samples, measure(samples, model, is_certain, corpus=corpus, judge=judge)


def is_deterministic(
    model: LanguageModel, method: Strategy | Beam, samples: Samples, max_new_tokens: int
) -> bool:
    """Return True if every seed gives `samples`, because each step has at most one candidate."""
    if isinstance(method, Beam):
        return True
    if (
        not samples
        or np.ptp(samples.rows.lengths)
        or any(0 < p < 1 for p in method.activation_probabilities)
    ):
        return False
    id_matrix = samples.new_ids.reshape(len(samples), samples.rows.lengths[0])
    if (id_matrix != id_matrix[0]).any():
        return False
    replay = steps(model, method, samples.prompt, max_new_tokens=max_new_tokens)
    return all(step.funnel[-1].counts[0] <= 1 for step in replay)
