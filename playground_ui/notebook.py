"""The pages' charts as Altair charts, for a notebook or a script, with no Streamlit server.

Each chart embeds its data. It displays itself in Jupyter, and `chart.save("chart.html")` writes
it to a file.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import altair as alt

from playground.catalogue import Language
from playground.decoding import MinP, Strategy, Temperature, TopK, TopP
from playground.decoding.protocol import LanguageModel, tokenize_prompt
from playground.decoding.traces.decision import build_decision
from playground.decoding.traces.trace import SampleSpec, build_trace
from playground.experiments.dials import Decoder
from playground.experiments.sweeps import Sweep, SweepRunner, normalize_sweeps
from playground.knobs import validate_int, validate_type
from playground.metrics.metric_selection import select_metrics
from playground.ngram import BackoffModel
from playground.ngram.cells import parse_input_tokens, require_known_tokens, select_default_cell
from playground.ngram.ngrams import Ngrams
from playground.ngram.window import Quantity, build_window
from playground.settings.experiment import SLOT_COUNT
from playground.settings.serialization import validate_settings
from playground.settings.views.heatmap import HeatmapView
from playground.settings.views.step import StepView
from playground.text import Corpus
from playground.text.reading import validate_tokens
from playground_ui.locale.language import override_language
from playground_ui.runtime.theme import override_theme
from playground_ui.views.heatmap import charts as heatmap_charts
from playground_ui.views.heatmap import datasets as heatmap_datasets
from playground_ui.views.heatmap.data import HeatmapData, get_window_size
from playground_ui.views.heatmap.legend import format_legend_text
from playground_ui.views.step import charts as step_charts
from playground_ui.views.step.text import describe_survivors
from playground_ui.views.tradeoffs import charts as tradeoff_charts
from playground_ui.views.tradeoffs.text import format_curve_label
from playground_ui.widgets import labels, palette, plot

_DEFAULT_STRATEGY = Strategy()
_DEFAULT_SWEEPS = tuple(Strategy(stage_class()) for stage_class in (Temperature, TopK, TopP, MinP))


def heatmap(
    model: BackoffModel,
    tokens: str | Sequence[str] = (),
    *,
    values: Quantity = "smoothed",
    scale: Literal["linear", "log"] = "log",
    size: int | None = None,
    language: Language = "en",
    dark: bool = False,
) -> alt.LayerChart:
    r"""Return the Heatmap page's chart of an n-gram model: contexts by next tokens.

    Args:
        model: An `NgramModel`, or a model that was loaded from an ARPA file.
        tokens: Up to 60 vocabulary tokens, as a sequence or as text to tokenize. They are shown
            as a table with every value. By default, the most frequent tokens are shown.
        values: "counts", "unsmoothed", "smoothed" or "reconstituted". Defaults to "smoothed".
        scale: The colour scale, "linear" or "log". Defaults to "log".
        size: The number of most frequent tokens, from 2 to 60, used if `tokens` is empty.
            Defaults to the whole vocabulary if it has at most 40 tokens, and otherwise to 30.
        language: The language of the labels, "en" or "ko". Defaults to "en".
        dark: Whether to use the colours for a dark background. Defaults to False.

    Returns:
        An Altair chart that embeds its data.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range, or if a token is
            not in the vocabulary.

    Examples:
        >>> import playground as pg
        >>> from playground_ui import notebook
        >>> model = pg.NgramModel(pg.Corpus.from_text("I am Sam\nSam I am"), 2, pg.AddK(1))
        >>> chart = notebook.heatmap(model, "I am", values="counts")
        >>> [cell["label"] for cell in chart.to_dict()["datasets"]["numbers"]]
        ['1', '0', '0', '2', '0', '0']
    """
    validate_type(BackoffModel, "model", model, "NgramModel(corpus)")
    selected_tokens = tuple(
        parse_input_tokens(model, tokens) if isinstance(tokens, str) else validate_tokens(tokens)
    )
    require_known_tokens(ngrams := Ngrams.from_model(model), selected_tokens)
    view = validate_settings(
        HeatmapView(values, scale, size, tuple(dict.fromkeys(selected_tokens)))
    )
    window = build_window(ngrams, get_window_size(model, view), view.picked)
    data = HeatmapData(model, view, window, select_default_cell(window))
    with override_language(language), override_theme(dark):
        title = alt.Title(
            format_legend_text(data),
            color=palette.get_role_colour("muted"),
            fontWeight=400,
            offset=8,
        )
        chart = heatmap_charts.build_heatmap(heatmap_datasets.compute_geometry(data))
        chart = chart.properties(title=title, padding=8)
        min_width, width, height = heatmap_datasets.compute_chart_size(data)
        tables = heatmap_datasets.build_chart_tables(data, has_outline=False)
        return plot.build_standalone_chart(
            chart, tables, width=max(min_width, min(width, 760)), height=height + 40
        )


def candidates(
    model: LanguageModel,
    strategy: Decoder = _DEFAULT_STRATEGY,
    prompt: str | Sequence[str] = "",
    *,
    rows: int = 12,
    scale: step_charts.Scale = "linear",
    seed: int = 0,
    language: Language = "en",
    dark: bool = False,
) -> alt.LayerChart:
    r"""Return the Step page's bar chart of next-token probabilities before and after decoding.

    The highlighted token is the first token of sample 0.

    Args:
        model: Any language model, n-gram or neural.
        strategy: A `Strategy` or a `Beam`. Defaults to `Strategy()`, which is plain sampling.
        prompt: The text or the tokens that precede the next token. Defaults to none.
        rows: The maximum number of rows, from 7 to 30. Defaults to 12.
        scale: "linear", or "sqrt" to lengthen the short bars. Defaults to "linear".
        seed: The random seed, at least 0. Defaults to 0.
        language: The language of the labels, "en" or "ko". Defaults to "en".
        dark: Whether to use the colours for a dark background. Defaults to False.

    Returns:
        An Altair chart that embeds its data.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> from playground_ui import notebook
        >>> model = pg.NgramModel(pg.Corpus.from_text("I am Sam\nSam I am"), 2, pg.AddK(1))
        >>> chart = notebook.candidates(model, pg.Strategy(pg.TopK(1)), "I")
        >>> row = chart.to_dict()["datasets"]["rows"][0]
        >>> row["token"], row["after"]
        ('am', 1.0)
    """
    validate_type(Decoder, "strategy", strategy, "Strategy(TopP(0.9))")
    view, tokens = (
        validate_settings(StepView(rows=rows, scale=scale)),
        tokenize_prompt(model, prompt),
    )
    decision = build_decision(
        model, build_trace(model, strategy, SampleSpec(tuple(tokens), seed=seed), 1), 0, rows
    )
    with override_language(language), override_theme(dark):
        title = alt.Title(
            labels.format_stage_chain(strategy),
            subtitle=describe_survivors(decision),
            anchor="start",
            color=palette.get_role_colour("ink"),
            subtitleColor=palette.get_role_colour("muted"),
        )
        chart = step_charts.build_candidate_chart(1, len(decision.rows), "panel", view.scale)
        chart = chart.properties(title=title, autosize="pad", padding=8)
        height = step_charts.compute_chart_height(len(decision.rows))
        tables = {"rows": step_charts.build_candidate_rows(decision)}
        return plot.build_standalone_chart(chart, tables, width=480, height=height)


def tradeoffs(
    model: LanguageModel,
    sweeps: Iterable[Sweep | Decoder] = _DEFAULT_SWEEPS,
    x: str = "distinct_2",
    y: str | None = None,
    *,
    prompt: str = "",
    count: int = 200,
    max_new_tokens: int = 11,
    seed: int = 0,
    corpus: Corpus | None = None,
    judge: LanguageModel | None = None,
    language: Language = "en",
    dark: bool = False,
) -> alt.LayerChart:
    r"""Run parameter sweeps and return the Trade-offs page's chart of metric `y` against `x`.

    Real text is plotted too if there is a reference corpus.

    Args:
        model: Any language model, n-gram or neural.
        sweeps: From 1 to 12 sweeps, one per curve. A `Strategy` or a `Beam` stands for its
            default `Sweep`. Defaults to temperature, top-k, top-p and min-p.
        x: The name of the horizontal metric. Defaults to "distinct_2".
        y: The name of the vertical metric. Defaults to the quality metric that the page selects:
            the judge's perplexity if there is a `judge`, else "likeness" if the corpus is large
            enough to hold sentences out, else "naturalness", or "perplexity" with no corpus.
        prompt: The text that every sample continues. Defaults to "".
        count: The number of samples per point, at least 1. Defaults to 200.
        max_new_tokens: The maximum number of generated tokens per sample, at least 0. Defaults
            to 11.
        seed: The random seed, at least 0, which all points share. Defaults to 0.
        corpus: The reference corpus of the metrics. Defaults to the model's training corpus.
        judge: A model that scores the samples, as for `measure`. Defaults to None.
        language: The language of the labels, "en" or "ko". Defaults to "en".
        dark: Whether to use the colours for a dark background. Defaults to False.

    Returns:
        An Altair chart that embeds its data.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range, or if a metric is
            unknown or lacks the `corpus` or `judge` that it needs.

    Examples:
        >>> import playground as pg
        >>> from playground_ui import notebook
        >>> model = pg.NgramModel(pg.Corpus.from_text("I am Sam\nSam I am"), 2, pg.AddK(1))
        >>> chart = notebook.tradeoffs(model, [pg.Strategy(pg.TopP())], count=20)
        >>> chart.to_dict()["datasets"]["rows"][0]["strategy"]
        'Top-p'
    """
    sweep_list = normalize_sweeps(sweeps)
    validate_int("len(sweeps)", len(sweep_list), 1, SLOT_COUNT)
    runner = SweepRunner(model, prompt, count, max_new_tokens, seed, corpus, judge)
    y = (
        y
        or select_metrics(
            runner.reference_corpus, bool(judge), is_judge_primary=bool(judge)
        ).quality_metric
    )
    points = [runner.measure_curve(sweep, (x, y)) for sweep in sweep_list]
    real_estimates = runner.measure_real_text((x, y)).estimates if runner.reference_corpus else None
    with override_language(language), override_theme(dark):
        names = labels.deduplicate_labels(map(format_curve_label, sweep_list))
        tables = tradeoff_charts.build_curve_data(
            dict(zip(names, points, strict=True)), x, y, real=real_estimates
        )
        chart = tradeoff_charts.build_curves_chart(
            x, y, tuple(enumerate(names)), False, with_legend=True
        )
        return plot.build_standalone_chart(chart, tables, width=640, height=470)
