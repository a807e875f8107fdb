"""Generation of Python programs that reproduce a page's results through the public API."""

import ast
import builtins
import inspect
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

from playground.decoding.protocol import LanguageModel
from playground.experiments.dials import Decoder
from playground.experiments.runner import Runner
from playground.experiments.sweeps import Sweep
from playground.neural import NeuralModel
from playground.ngram import NgramModel

CORPUS_FILE, MODEL_FILE = "corpus.txt", "model.arpa"
"""The files from which a program reads the user's text and imported model."""


def build_comparison_program(
    runners: Sequence[Runner],
    example_name: str | None,
    methods: Mapping[str, Decoder],
    metrics: Sequence[str],
    exact_strategy_names: Sequence[str] = (),
    with_real_text: bool = False,
) -> str:
    """Return a program that prints `metrics` for each of `methods`.

    Args:
        runners: The conditions of the runs, which differ only in their model.
        example_name: The key of the corpus in `EXAMPLES`, or `None` for the user's text.
        methods: The strategies by label.
        metrics: The names of the metrics to print.
        exact_strategy_names: The labels of the strategies whose exact metrics are also printed.
        with_real_text: Whether to also print the metrics of real text.
    """
    models = {
        f"model{index + 1 if index else ''}": runner.model for index, runner in enumerate(runners)
    }
    runner = runners[0]
    arguments = runner.prompt, runner.count, runner.max_new_tokens, runner.seed
    lines = [
        "strategies = {",
        *(f"    {label!r}: {method!r}," for label, method in methods.items()),
        "}",
        f"prompt, count, max_new_tokens, seed = {', '.join(map(repr, arguments))}",
        f"metric_names = {list(metrics)!r}",
    ]
    keywords = _format_reference_arguments(runners[-1])
    for name in models:
        lines += [
            "",
            "for name, method in strategies.items():",
            f"    samples, metrics = run({name}, method, prompt, count, max_new_tokens, seed"
            f"{keywords})",
            '    print(name, "|", samples.texts()[0])',
            "    for metric_name in metric_names:",
            '        print("   ", metric_name, metrics.estimate(metric_name))',
        ]
    if with_real_text:
        lines += [
            "",
            f"baseline = real_text(model, prompt, count, max_new_tokens, metric_names{keywords})",
            'print("real text", baseline.estimates)',
        ]
    if exact_strategy_names:
        lines += [
            "",
            f"for name in {list(exact_strategy_names)!r}:",
            "    print(name, exact_metrics(model, strategies[name], prompt, max_new_tokens))",
        ]
    return _build_program(runner, example_name, models, lines)


def build_sweep_program(
    runner: Runner,
    example_name: str | None,
    sweeps: Iterable[Sweep],
    metrics: Sequence[str],
    exact_point_count: int = 0,
    with_real_text: bool = False,
    comment: str = "",
) -> str:
    """Return a program that prints the points of `sweeps`.

    Unless `exact_point_count` is 0, it also prints exact curves with that many points.
    """
    run_keywords = _format_keywords(
        prompt=runner.prompt, count=runner.count, max_new_tokens=runner.max_new_tokens
    )
    lines = [f"# {comment}"] if comment else []
    lines += [
        "sweeps = [",
        *(f"    {_format_sweep(sweep)}," for sweep in sweeps),
        "]",
        f"metric_names = {list(metrics)!r}",
        f"run_options = dict({run_keywords}{_format_reference_arguments(runner)})",
        f"points = sweep(model, sweeps, metric_names, **run_options, seed={runner.seed})",
        "print(points.to_string())",
    ]
    if with_real_text:
        lines += [
            "",
            "baseline = real_text(model, metrics=metric_names, **run_options)",
            "print(baseline.estimates)",
        ]
    if exact_point_count:
        lines += [
            "",
            "runner = SweepRunner(model, **run_options)",
            f"exact_curves = [runner.exact_curve(spec, {exact_point_count}) for spec in sweeps]",
            'print(*(curve.to_string() for curve in exact_curves), sep="\\n")',
        ]
    return _build_program(runner, example_name, {"model": runner.model}, lines)


def _build_program(
    runner: Runner, example: str | None, models: dict[str, LanguageModel], body: list[str]
) -> str:
    """Prepend imports, the corpus and `models` to `body`. User text is always `repr`-escaped."""
    lines = []
    if (corpus := runner.reference_corpus) is not None:
        text_expression = (
            f"Path({CORPUS_FILE!r}).read_bytes().decode()"
            if example is None
            else f"EXAMPLES[{example!r}].text()"
        )
        reading_keywords = _format_keywords(**corpus.reading.get_arguments())
        lines += [
            f"text = {text_expression}",
            f"corpus = Corpus.from_text(text, {reading_keywords})",
        ]
    lines += [f"{name} = {_format_model(model)}" for name, model in models.items()]
    if runner.judge is not None:
        judge_names = (name for name, model in models.items() if model is runner.judge)
        lines.append(f"judge = {next(judge_names, None) or _format_model(runner.judge)}")
    code = "\n".join([*lines, "", *body]) + "\n"
    return _format_imports(code) + "\n\n" + code


def _format_model(model: LanguageModel) -> str:
    if isinstance(model, NgramModel):
        defaults = inspect.signature(NgramModel).parameters
        options = {
            name: value
            for name, value in model.get_arguments().items()
            if name in ("order", "smoother") or value != defaults[name].default
        }
        return f"NgramModel(corpus, {_format_keywords(**options)})"
    return (
        f"NeuralModel({model.name!r})"
        if isinstance(model, NeuralModel)
        else f"read_arpa({MODEL_FILE!r})"
    )


def _format_reference_arguments(runner: Runner) -> str:
    """Format the `corpus` and `judge` keyword arguments that are set, each after a comma."""
    return "".join(
        f", {name}={name}" for name in ("corpus", "judge") if getattr(runner, name) is not None
    )


def _format_sweep(sweep: Sweep) -> str:
    if sweep.span is None:
        return f"Sweep({sweep.method!r})"
    dial, low, high, spacing = astuple(sweep.span)
    return (
        f"Sweep({sweep.method!r}, Span(Dial{dial!r}, {low}, {high}, {spacing!r}), {sweep.points})"
    )


def _format_keywords(**values: object) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def _format_imports(code: str) -> str:
    """Return the import statements for the names that `code` reads but never assigns."""
    names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
    assigned_names = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    free_names = {node.id for node in names} - assigned_names - vars(builtins).keys()
    import_list = ", ".join(sorted(free_names - {"Path"}))
    if len(import_list) > 60:
        import_list = f"(\n{textwrap.indent(textwrap.fill(import_list, 80), '    ')},\n)"
    path_import = "from pathlib import Path\n\n" if "Path" in free_names else ""
    return f"{path_import}from playground import {import_list}"
