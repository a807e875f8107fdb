"""Tuning of a smoother's knob to maximize the likelihood of held-out text."""

from collections.abc import Callable
from typing import Any

import numpy as np

from playground.experiments.held_out import TrainTestPair, split_corpus
from playground.knobs import Knob, validate_int, validate_type
from playground.ngram import MAX_MODEL_ORDER, Boundaries, Interpolation, Smoother
from playground.ngram.em import iterate_em_steps
from playground.ngram.lexicon import VocabularyOptions
from playground.progress import scope_progress
from playground.text import Corpus

_INITIAL_GRID_SIZE = 11
EXPECTED_EVALUATION_COUNT = 19

Losses = tuple[float, ...]


def get_tunable_smoother_classes() -> dict[str, type[Smoother]]:
    """Return the normalized smoother classes that have a knob, by name."""
    return {
        name: smoother_class
        for name, smoother_class in Smoother.get_subclasses().items()
        if smoother_class.is_normalized and smoother_class.get_knobs()
    }


def minimize_loss(
    knob: Knob, compute_losses: Callable[[Any], Losses]
) -> tuple[float, dict[float, Losses]]:
    """Return the value of `knob` with the lowest first loss, and the losses of all tried values.

    The search evaluates a coarse grid over the slider's range, and then halves the stride around
    the best value. Among values whose losses tie up to rounding, the nearest to the default wins.
    """
    values, losses_by_index = _list_slider_values(knob), dict[int, Losses]()

    def find_best_index(*indices: int) -> int:
        for index in (index for index in indices if index not in losses_by_index):
            with scope_progress(
                len(losses_by_index) / EXPECTED_EVALUATION_COUNT,
                (len(losses_by_index) + 1) / EXPECTED_EVALUATION_COUNT,
            ):
                losses_by_index[index] = compute_losses(values[index])
        min_loss = min(loss[0] for loss in losses_by_index.values()) * (1 + 1e-12)
        tied_indices = (index for index, loss in losses_by_index.items() if not loss[0] > min_loss)
        return min(tied_indices, key=lambda index: abs(values[index] - knob.default))

    stride = max((len(values) - 1) // (_INITIAL_GRID_SIZE - 1), 1)
    best_index = find_best_index(*range(0, len(values), stride))
    while stride > 1:
        stride = (stride + 1) // 2
        best_index = find_best_index(
            max(best_index - stride, 0), min(best_index + stride, len(values) - 1)
        )
    return values[best_index], {
        values[index]: losses_by_index[index] for index in sorted(losses_by_index)
    }


def find_best_smoother(texts: TrainTestPair, smoother_class: type[Smoother]) -> Smoother:
    """Return the `smoother_class` instance with the lowest test perplexity at `max_order`."""
    if smoother_class is Interpolation:
        return fit_interpolation_steps(texts)[-1]
    if not smoother_class.get_knobs():
        return smoother_class()
    name, knob = next(iter(smoother_class.get_knobs().items()))

    def compute_losses(value: float) -> Losses:
        return (
            texts.evaluate_perplexity(
                texts.train_model(texts.max_order, smoother_class(**{name: value})).table
            ),
        )

    return smoother_class(**{name: minimize_loss(knob, compute_losses)[0]})


def fit_interpolation(
    corpus: Corpus,
    order: int = 3,
    open_vocabulary: bool = False,
    boundaries: Boundaries = "standard",
    min_count: int = 1,
    *,
    held_out: str | Corpus | None = None,
    seed: int = 0,
) -> Interpolation:
    """Fit the weights of linear interpolation to held-out text by expectation-maximization.

    Args:
        corpus: The text whose n-grams are counted.
        order: The order of the model, from 1 to 6. Defaults to 3.
        open_vocabulary: As in `NgramModel`. Defaults to False.
        boundaries: "standard", "counted" or "none", as in `NgramModel`. Defaults to "standard".
        min_count: As in `NgramModel`, at least 1. Defaults to 1.
        held_out: The text whose likelihood is maximized. Defaults to a random tenth of the
            sentences of `corpus`, with the counts taken from another eight tenths.
        seed: The seed of that split, at least 0. Defaults to 0.

    Returns:
        An `Interpolation` smoother whose weights are rounded to three decimals and are not 0.

    Raises:
        PlaygroundError: If `held_out` is None and `corpus` has fewer than 10 sentences, or an
            argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_text("a b a b")
        >>> pg.fit_interpolation(corpus, 2, boundaries="none", held_out="a b a a").weights
        (0.667, 0.333)
    """
    validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
    order = validate_int("order", order, 1, MAX_MODEL_ORDER)
    options = VocabularyOptions(open_vocabulary, min_count, boundaries).validate_options()
    if held_out is None:
        corpus, held_out, _ = split_corpus(corpus, validate_int("seed", seed))
    elif not isinstance(held_out, Corpus):
        validate_type(str, "held_out", held_out, '"the cat sat"')
        held_out = Corpus.from_text(held_out, **vars(corpus.reading))
    return fit_interpolation_steps(TrainTestPair(corpus, held_out, options, order))[-1]


def fit_interpolation_steps(texts: TrainTestPair) -> list[Interpolation]:
    """Return the smoother before EM and after each step, with weights rounded to 3 decimals."""
    steps = iterate_em_steps(texts.counts, texts.lookup)
    # No weight is rounded to 0, which would make some n-grams impossible.
    return [Interpolation(tuple(np.round(step.weights, 3).clip(0.001))) for step in steps]


def _list_slider_values(knob: Knob) -> list[float]:
    low, high = knob.slider_range
    if knob.step is None:
        return [float(f"{value:.2g}") for value in np.geomspace(low, high, 121)]
    values = np.linspace(low, high, round((high - low) / knob.step) + 1).round(10)
    return list(map(knob.item_type, values))
