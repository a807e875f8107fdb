"""The Trade-offs page's four tabs. Each runs its sweeps, renders them and returns the results."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from playground import progress
from playground.experiments.dials import Dial
from playground.experiments.matching import MAX_BISECTION_COUNT, MatchResult, match_sweeps
from playground.experiments.ranking import Goal
from playground.experiments.runner import EXACT_FIELDS
from playground.experiments.sweeps import Sweep, SweepPoint, SweepRunner, build_sweep_grid
from playground.metrics.metric_selection import JUDGE_METRIC, can_hold_out
from playground.metrics.real_text import RealText
from playground_ui import t
from playground_ui.figure.model import Datum
from playground_ui.runtime import runs, state
from playground_ui.views.tradeoffs import charts, controls, sweeping, tables, text
from playground_ui.views.tradeoffs.charts import SelectablePoints
from playground_ui.views.tradeoffs.data import VIEW_PATH, Curve, SweepPlan
from playground_ui.views.tradeoffs.sweeping import ExactCurves, MatchedLevel, SweepResults
from playground_ui.widgets import figures, labels, markup, metric_guide, plot
from playground_ui.widgets.partial_results import PartialResults

_MAX_LABELLED_COLUMNS = 12


def render_curves_tab(plan: SweepPlan, visible_curves: Sequence[Curve]) -> SweepResults:
    """Render one curve per strategy on two metrics."""
    (x, y), runner, results_area = plan.metrics, _create_runner(plan), PartialResults()
    sweeps = [curve.sweep for curve in visible_curves]
    with sweeping.create_sweep_job(runner, sweeps, plan.metrics):
        with progress.scope_progress(0, 0.9):
            on_progress = partial(
                results_area.render_if_due, partial(_render_curves_chart, plan, visible_curves)
            )
            points = sweeping.run_sweeps(runner, sweeps, plan.metrics, on_progress)
        real_text = runner.measure_real_text(plan.metrics) if runner.reference_corpus else None
        with progress.scope_progress(0.9, 1):
            exact = sweeping.compute_exact_curves(runner, sweeps, plan.metrics)
    target = real_text if real_text and all(real_text.estimates.values()) else None
    default_point = (
        _find_default_point(list(chain(*points)), y, target) or points[0][len(points[0]) // 3]
    )
    selection = SelectablePoints.from_points(
        chain(*points), plan.view.selected, default_point, target is not None
    )

    with results_area.create_final_container():
        real_estimates = target and target.estimates
        with _render_savable_figure(plan, runner, x=x, y=y):
            _render_curves_chart(
                plan, visible_curves, points, "", selection, real=real_estimates, exact=exact.tables
            )
        _render_notes(
            t(
                "tradeoffs.frontier.about"
                if charts.has_frontier(x, y)
                else "tradeoffs.frontier.none"
            ),
            t("tradeoffs.exact_lines" if exact.tables else "tradeoffs.joining_lines"),
            exact.unavailable_reason,
        )
        _render_notes(
            *text.explain_undefined_metrics(chain(*points), plan.metrics),
            metric_guide.describe_real_text(target, runner.count, plan.metrics) if target else "",
            t("tradeoffs.real.undefined") if real_text and not target else "",
        )
    curves = list(zip(sweeps, points, strict=True))
    return SweepResults(runner, curves, plan.metrics, selection, real_text, exact)


def render_knob_tab(plan: SweepPlan, curve: Curve, dial: Dial) -> SweepResults:
    """Render a chart of each metric against the knob `dial` of `curve`."""
    metrics, runner, results_area = plan.metrics, _create_runner(plan), PartialResults()
    exact, selection, knob_label = ExactCurves(), SelectablePoints(), text.format_knob_label(dial)

    def render_charts(sweep_points: list[list[SweepPoint]], key: str = "") -> None:
        for index, metric in enumerate(metrics):
            if index % 2 == 0:
                columns = st.columns(min(len(metrics), 2))
            data = charts.build_knob_data(sweep_points[0], metric, selection, exact.tables)
            with columns[index % 2]:
                plot.render_chart(
                    charts.build_knob_chart,
                    *(metric, curve.slot, knob_label, dial.is_integer, not data["exact"].empty),
                    data=data,
                    alt=t(
                        "tradeoffs.alt.knob",
                        metric=metric_guide.get_metric_title(metric),
                        knob=knob_label,
                    ),
                    key=f"tradeoffs.chart.knob.{metric}{key}",
                    click_fields=("id",),
                    on_click=None if key else partial(_select_point, selection),
                    height=260 if len(metrics) > 2 else 480,
                )

    with sweeping.create_sweep_job(runner, [curve.sweep], metrics):
        with progress.scope_progress(0, 0.9):
            [points] = sweeping.run_sweeps(
                runner, [curve.sweep], metrics, partial(results_area.render_if_due, render_charts)
            )
        if exact_metrics := [name for name in metrics if name in EXACT_FIELDS]:
            with progress.scope_progress(0.9, 1):
                exact = sweeping.compute_exact_curves(runner, [curve.sweep], exact_metrics)
    selection = SelectablePoints.from_points(
        points,
        plan.view.selected,
        _find_default_point(points, metrics[0]) or points[len(points) // 3],
    )
    with results_area.create_final_container():
        with _render_savable_figure(plan, runner, curve=curve.label):
            render_charts([points])
        _render_notes(
            t("tradeoffs.knob_view.bars"),
            t("tradeoffs.knob_view.exact") if exact.tables else exact.unavailable_reason,
            text.describe_sampled_only_metrics(metrics) if exact.tables else "",
            *text.explain_undefined_metrics(points, metrics),
        )
    return SweepResults(runner, [(curve.sweep, points)], metrics, selection, exact=exact)


def render_grid_tab(plan: SweepPlan) -> SweepResults:
    """Render a heatmap of one metric over all value pairs of two knobs."""
    (base, column_span, row_span), [metric] = plan.resolve_grid(), plan.metrics
    runner, results_area, selection = _create_runner(plan), PartialResults(), SelectablePoints()
    sweeps_by_value = build_sweep_grid(base, column_span, row_span, plan.point_count)
    sweeps, knob_labels = (
        list(sweeps_by_value.values()),
        [text.format_knob_label(span.dial) for span in (column_span, row_span)],
    )

    def render_grid(rows: list[list[SweepPoint]], key: str = "") -> None:
        name = metric_guide.get_metric_title(metric)
        plot.render_chart(
            charts.build_grid_chart,
            *(metric, *knob_labels, plan.point_count <= _MAX_LABELLED_COLUMNS),
            data=charts.build_grid_data(
                dict(zip(sweeps_by_value, rows, strict=True)), metric, selection
            ),
            alt=t("tradeoffs.alt.grid", metric=name, across=knob_labels[0], down=knob_labels[1]),
            key=f"tradeoffs.chart.grid{key}",
            click_fields=("id",),
            on_click=None if key else partial(_select_point, selection),
            height=510,
        )

    with sweeping.create_sweep_job(runner, sweeps, [metric]):
        rows = sweeping.run_sweeps(
            runner, sweeps, [metric], partial(results_area.render_if_due, render_grid)
        )
    middle_row = rows[len(rows) // 2]
    selection = SelectablePoints.from_points(
        chain(*rows),
        plan.view.selected,
        _find_default_point(list(chain(*rows)), metric) or middle_row[len(middle_row) // 2],
    )
    with results_area.create_final_container():
        with _render_savable_figure(plan, runner, y=metric, curve=labels.format_stage_chain(base)):
            render_grid(rows)
        description = f"{metric_guide.get_metric_title(metric)}: {t(f'metrics.{metric}.about')}"
        _render_notes(
            description,
            t("tradeoffs.grid.about"),
            *text.explain_undefined_metrics(chain(*rows), [metric]),
        )
    return SweepResults(runner, list(zip(sweeps, rows, strict=True)), [metric], selection)


def render_matched_tab(
    plan: SweepPlan, visible_curves: Sequence[Curve], slider_container: DeltaGenerator
) -> SweepResults:
    """Compare the strategies at one level of a metric, with its slider in `slider_container`."""
    (x, y), runner, results_area = plan.metrics, _create_runner(plan), PartialResults()
    sweeps, has_held_out = (
        [curve.sweep for curve in visible_curves],
        can_hold_out(runner.reference_corpus),
    )
    other_metrics = (name for name in plan.metric_choice.default_metrics if name != JUDGE_METRIC)
    metrics = list(dict.fromkeys((x, y, *other_metrics)))[:4]
    with sweeping.create_sweep_job(
        runner, sweeps, plan.metrics, search_run_count=MAX_BISECTION_COUNT
    ):
        with progress.scope_progress(0, 0.6):
            on_progress = partial(
                results_area.render_if_due, partial(_render_curves_chart, plan, visible_curves)
            )
            sweep_points = sweeping.run_sweeps(runner, sweeps, plan.metrics, on_progress)
        has_target = runner.reference_corpus and (has_held_out or y == JUDGE_METRIC)
        real_estimates = (
            runner.measure_real_text(plan.metrics).estimates
            if has_target
            else dict.fromkeys((x, y))
        )
        real_x, real_y = real_estimates[x], real_estimates[y]
        goal = Goal(y, real_y.value if real_y else None)
        with progress.scope_progress(0.6, 1):
            default_level = real_x.value if real_x and has_held_out else None
            level, matches = match_sweeps(runner, sweeps, x, goal, plan.view.level, default_level)
        matches = [_measure_matched_points(runner, match, metrics) for match in matches]
    with slider_container:
        reached_values = [
            estimate.value for point in chain(*sweep_points) if (estimate := point.estimates[x])
        ]
        controls.render_level_slider(level, reached_values, is_live=not plan.uses_neural_model)

    points = [
        _merge_points(curve_points, match.points)
        for curve_points, match in zip(sweep_points, matches, strict=True)
    ]
    best_indices = goal.find_best_indices([match.goal_estimate for match in matches])
    default_point = matches[best_indices[0]].points[0] if best_indices else sweep_points[0][0]
    selection = SelectablePoints.from_points(chain(*points), plan.view.selected, default_point)
    at_level = [match.points[0].method for match in matches if match.status == "reached"]
    matches_by_label = {
        curve.label: match for curve, match in zip(visible_curves, matches, strict=True)
    }
    with results_area.create_final_container():
        real_naturalness = real_y if has_held_out and y == "naturalness" else None
        with _render_savable_figure(plan, runner, x=x, y=y):
            markup.render_notice(
                text.format_verdict(runner, matches_by_label, x, level, goal, real_naturalness)
            )
            _render_curves_chart(
                plan, visible_curves, points, "", selection, level=level, at_level=at_level
            )
            markup.render_html(tables.build_matched_table(visible_curves, matches, metrics, goal))
        _render_notes(
            t("tradeoffs.matched.about"),
            *text.explain_undefined_metrics(chain(*sweep_points), plan.metrics),
        )

    matched_points = [
        (sweep, match, point)
        for sweep, match in zip(sweeps, matches, strict=True)
        for point in match.points
    ]
    curves = [
        (_build_single_point_sweep(sweep, point), [point]) for sweep, _, point in matched_points
    ]
    statuses = [match.status for _, match, _ in matched_points]
    return SweepResults(runner, curves, metrics, selection, level=MatchedLevel(x, level, statuses))


def _create_runner(plan: SweepPlan) -> SweepRunner:
    return runs.create_runner(plan.model, plan.metrics, plan.uses_neural_model)


def _render_savable_figure(
    plan: SweepPlan, runner: SweepRunner, x: str = "", y: str = "", curve: str = ""
) -> AbstractContextManager[None]:
    x, y = (name and metric_guide.get_metric_title(name) for name in (x, y))
    title = t(f"tradeoffs.figure.{plan.view.tab}", x=x, y=y, curve=curve)
    has_both_models = runner.judge is not None and runner.judge is not runner.model
    list_details = partial(figures.list_decoding_details, runner.count)
    return figures.render_savable_figure(
        "tradeoffs", title, list_details, has_both_models=has_both_models
    )


def _render_curves_chart(
    plan: SweepPlan,
    curves: Sequence[Curve],
    points: Sequence[Sequence[SweepPoint]],
    key: str,
    selection: SelectablePoints = SelectablePoints(),  # noqa: B008 (it is frozen)
    **layers: Any,
) -> None:
    """Render the curves. If `layers` has a `level`, use the Matched tab's smaller chart."""
    (x, y), is_matched = plan.metrics, "level" in layers
    points_by_label = {
        curve.label: curve_points for curve, curve_points in zip(curves, points, strict=True)
    }
    if not is_matched:
        markup.render_html(tables.build_legend(curves, charts.has_frontier(x, y)))
    plot.render_chart(
        charts.build_curves_chart,
        *(x, y, tuple((curve.slot, curve.label) for curve in curves), is_matched),
        data=charts.build_curve_data(
            points_by_label, x, y, selection, is_zoomed=plan.view.zoomed, **layers
        ),
        alt=t(
            "tradeoffs.alt.curves",
            x=metric_guide.get_metric_title(x),
            y=metric_guide.get_metric_title(y),
        ),
        key=f"tradeoffs.chart.{plan.view.tab}{key}",
        click_fields=("id",),
        on_click=None if key else partial(_select_point, selection),
        height=340 if is_matched else 470,
    )


def _find_default_point(
    points: Sequence[SweepPoint], metric: str, real_text: RealText | None = None
) -> SweepPoint | None:
    """Return the point nearest to real text, or None if `metric` does not measure that."""
    target = real_text and real_text.estimates[metric]
    if metric != "likeness" and not (metric == JUDGE_METRIC and target):
        return None
    best_indices = Goal(metric, target.value if target else None).find_best_indices(
        [point.estimates[metric] for point in points]
    )
    return points[best_indices[0]] if best_indices else None


def _select_point(selection: SelectablePoints, mark: Datum) -> None:
    if 0 <= (index := int(mark["id"])) < len(selection.choices):
        state.set_value(f"{VIEW_PATH}.selected", selection.choices[index])


def _render_notes(*sentences: str) -> None:
    with st.container():
        if any(sentences):
            markup.render_caption(" ".join(filter(None, sentences)))


def _measure_matched_points(
    runner: SweepRunner, match: MatchResult, metrics: Sequence[str]
) -> MatchResult:
    points = (runner.measure_point(point.value, point.method, metrics) for point in match.points)
    return replace(match, points=tuple(points))


def _merge_points(
    sweep_points: Sequence[SweepPoint], matched_points: Sequence[SweepPoint]
) -> list[SweepPoint]:
    points_by_value = {point.value: point for point in (*sweep_points, *matched_points)}
    return sorted(points_by_value.values(), key=lambda point: point.value or 0)


def _build_single_point_sweep(sweep: Sweep, point: SweepPoint) -> Sweep:
    """Return `sweep` with its span narrowed to the value of `point`."""
    if sweep.span is None or point.value is None:
        return sweep
    return Sweep(point.method, replace(sweep.span, low=point.value, high=point.value), 2)
