"""Sweeps: a run at each value of a knob, and a grid of runs over two knobs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, cast

import pandas as pd

from playground import progress
from playground.decoding import Beam, Strategy
from playground.decoding.protocol import LanguageModel
from playground.errors import PlaygroundError
from playground.experiments.dials import Decoder, Span, list_dials
from playground.experiments.export import flatten_estimates
from playground.experiments.runner import Runner
from playground.knobs import validate_type
from playground.metrics.definitions import Estimates
from playground.text import Corpus


@dataclass(frozen=True)
class Sweep:
    """A strategy with one knob varied over a range of values.

    Args:
        method: The `Strategy` or `Beam` whose other knobs stay fixed. If a strategy lacks the
            stage that `span` refers to, the stage is added.
        span: The knob and its range. Defaults to None, which makes `method` the only point.
        points: The number of values, at least 2. An integer knob may have fewer. Defaults to 15.

    Raises:
        PlaygroundError: If `method` or `span` has the wrong type. `points`, and whether `span`
            applies to `method`, are checked when the sweep is run.

    Examples:
        >>> import playground as pg
        >>> span = pg.Span(pg.Dial("TopK", "k"), 1, 5)
        >>> list(pg.Sweep(pg.Strategy(), span, points=3).methods_by_value)
        [1, 3, 5]
    """

    method: Decoder
    span: Span | None = None
    points: int = 15

    def __post_init__(self) -> None:
        if not isinstance(self.method, Beam):
            validate_type(Strategy, "method", self.method, "Strategy(TopP(0.9))")
        if self.span is not None:
            validate_type(Span, "span", self.span, 'Span(Dial("TopP", "p"), 0, 1)')

    @classmethod
    def from_method(cls, method: Decoder, points: int = 15) -> Self:
        """Return a sweep of the first knob of `method` over its slider range, if it has a knob."""
        single_point = cls(method)
        dials = list_dials(single_point.method)
        return cls(method, Span.from_dial(dials[0]), points) if dials else single_point

    @cached_property
    def methods_by_value(self) -> dict[float | None, Decoder]:
        """The strategy for each value of the knob. Without a span, the only key is `None`."""
        return self.build_refined_methods(self.points)

    def build_refined_methods(self, point_count: int) -> dict[float | None, Decoder]:
        """Return `methods_by_value` merged with the values of a sweep of `point_count` points."""
        if self.span is None:
            return {None: self.method}
        values = sorted(
            {value for n in {self.points, point_count} for value in self.span.list_values(n)}
        )
        return {value: self.span.dial.apply_value(self.method, value) for value in values}


class SweepPoint(NamedTuple):
    """The metrics at one knob value of a sweep."""

    value: float | None
    method: Decoder
    estimates: Estimates
    """Estimates by metric name; `None` for a metric that is undefined at this point."""


class SweepRunner(Runner):
    """The shared conditions under which sweeps are sampled or computed exactly.

    Args:
        model: The language model.
        prompt: The text that each sample starts with. Defaults to "".
        count: The number of samples per point, at least 1. Defaults to 200.
        max_new_tokens: The maximum number of tokens to generate, at least 0. Defaults to 11.
        seed: The random seed of every point, at least 0. Defaults to 0.
        corpus: The real text to compare with. Defaults to the training corpus of `model`, if any.
        judge: A model that scores the samples as text, for `judge_surprise`. Defaults to None.
        cached: Called as `cached(function, *args, **kwargs)` for each unit of work, so that it can
            memoize the results. Defaults to `operator.call`, which caches nothing.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("the cat sat"), 2, pg.Mle())
        >>> sweep = pg.Sweep(pg.Strategy(), pg.Span(pg.Dial("TopK", "k"), 1, 2))
        >>> points = pg.SweepRunner(model, count=10).measure_curve(sweep, ["copy_rate"])
        >>> [(point.value, point.estimates["copy_rate"].value) for point in points]
        [(1, 1.0), (2, 1.0)]
    """

    def measure_point(
        self, value: float | None, method: Decoder, metrics: Iterable[str]
    ) -> SweepPoint:
        """Return the `metrics` of a run of `method`, labelled with the knob's `value`."""
        return SweepPoint(value, method, self.estimate_metrics(method, metrics))

    def measure_curve(self, sweep: Sweep, metrics: Sequence[str]) -> list[SweepPoint]:
        """Return a `SweepPoint` with `metrics` for each value of `sweep`, in ascending order."""
        return [
            self.measure_point(*setting, metrics)
            for setting in progress.track_progress(sweep.methods_by_value.items())
        ]

    def exact_curve(self, sweep: Sweep, points: int = 2) -> pd.DataFrame:
        """Compute the expected values of the metrics along a sweep, without sampling.

        Args:
            sweep: A sweep of a history-independent strategy.
            points: The values of a sweep with this many points, at least 2, are added to those of
                `sweep`. Defaults to 2, which adds none.

        Returns:
            A table with the columns `value`, `naturalness`, `copy_rate`, `mean_length` and
            `cut_off_share`, and one row per value.

        Raises:
            PlaygroundError: If `exact_metrics` does not support the model or the strategy, or
                `points` is out of range.

        Examples:
            >>> import playground as pg
            >>> corpus = pg.Corpus.from_sentences([["a"], ["a"], ["a"], ["b", "c"]])
            >>> runner = pg.SweepRunner(pg.NgramModel(corpus, 2, pg.Mle()))
            >>> sweep = pg.Sweep(pg.Strategy(), pg.Span(pg.Dial("TopK", "k"), 1, 2))
            >>> runner.exact_curve(sweep)["mean_length"].round(2).tolist()
            [1.0, 1.25]
        """
        return self.cached(_compute_exact_curve, self, sweep, points)


def sweep(
    model: LanguageModel,
    sweeps: Iterable[Sweep | Decoder],
    metrics: Sequence[str] = ("distinct_2", "naturalness"),
    prompt: str = "",
    count: int = 200,
    max_new_tokens: int = 11,
    seed: int = 0,
    *,
    corpus: Corpus | None = None,
    judge: LanguageModel | None = None,
) -> pd.DataFrame:
    """Measure a run at each knob value of each sweep. All runs use the same random numbers.

    Args:
        model: The language model.
        sweeps: The `Sweep` objects. A `Strategy` or `Beam` is converted by `Sweep.from_method`,
            which varies its first knob over the range of its slider.
        metrics: The names of the metrics. Defaults to "distinct_2" and "naturalness".
        prompt: The text that each sample starts with. Defaults to "".
        count: The number of samples per point, at least 1. Defaults to 200.
        max_new_tokens: The maximum number of tokens to generate, at least 0. Defaults to 11.
        seed: The random seed, at least 0. Defaults to 0.
        corpus: The real text to compare with. Defaults to the training corpus of `model`, if any.
        judge: A model that scores the samples as text, for `judge_surprise`. Defaults to None.

    Returns:
        A table with one row per point. Its columns are `curve` (numbered from 1), `strategy`,
        `knob`, `value`, and `NAME`, `NAME_low` and `NAME_high` for each metric, NaN if undefined.

    Raises:
        PlaygroundError: If a metric name is unknown, or an argument has the wrong type or is out
            of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.EXAMPLES["tiny_en"].corpus())
        >>> top_k = pg.Sweep(pg.Strategy(), pg.Span(pg.Dial("TopK", "k"), 1, 5), points=3)
        >>> table = pg.sweep(model, [top_k], ["naturalness"], count=20)
        >>> table["value"].tolist(), list(table.columns[4:])
        ([1.0, 3.0, 5.0], ['naturalness', 'naturalness_low', 'naturalness_high'])
    """
    runner = SweepRunner(model, prompt, count, max_new_tokens, seed, corpus, judge)
    names = [metrics] if isinstance(metrics, str) else metrics
    return build_point_table(
        (sweep_spec, runner.measure_curve(sweep_spec, names))
        for sweep_spec in progress.track_progress(normalize_sweeps(sweeps))
    )


def normalize_sweeps(sweeps: Iterable[Sweep | Decoder]) -> list[Sweep]:
    """Return `sweeps` as a list, with strategies and beams converted by `Sweep.from_method`."""
    validate_type(Iterable, "sweeps", sweeps, "[Strategy(TopP())]")
    return [item if isinstance(item, Sweep) else Sweep.from_method(item) for item in sweeps]


def build_point_table(curves: Iterable[tuple[Sweep, Iterable[SweepPoint]]]) -> pd.DataFrame:
    """Return the table that `sweep` documents, from each sweep and its measured points."""
    return pd.DataFrame(
        {
            "curve": curve_number,
            "strategy": repr(point.method),
            "knob": sweep_spec.span and f"{sweep_spec.span.dial.kind}.{sweep_spec.span.dial.knob}",
            "value": None if point.value is None else float(point.value),
            **flatten_estimates(point.estimates),
        }
        for curve_number, (sweep_spec, points) in enumerate(curves, 1)
        for point in points
    )


def build_sweep_grid(
    method: Decoder, column_span: Span, row_span: Span, point_count: int = 8
) -> dict[float, Sweep]:
    """Return a sweep of `column_span` for each value of `row_span`.

    If `method` lacks both stages, that of `column_span` is added first.
    """
    if column_span.dial == row_span.dial:
        raise PlaygroundError("sweeps.same_knob")
    base_method = column_span.dial.apply_value(method, column_span.low)
    return {
        value: Sweep(row_span.dial.apply_value(base_method, value), column_span, point_count)
        for value in row_span.list_values(point_count)
    }


def _compute_exact_curve(runner: SweepRunner, sweep: Sweep, points: int) -> pd.DataFrame:
    # `ExactEvaluator` rejects a `Beam`.
    strategies = cast(dict[float, Strategy], sweep.build_refined_methods(points))
    return pd.DataFrame(
        {"value": value, **runner.compute_exact_metrics(strategy)}
        for value, strategy in progress.track_progress(strategies.items())
    )
