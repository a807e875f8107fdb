"""The Trade-offs page's HTML: the legend, and the table of the matched comparison."""

import math
from collections.abc import Sequence

from playground.experiments.matching import MatchResult
from playground.experiments.ranking import Goal
from playground.experiments.sweeps import SweepPoint
from playground_ui import t
from playground_ui.views.tradeoffs import text
from playground_ui.views.tradeoffs.data import Curve
from playground_ui.widgets import estimates, markup, metric_guide
from playground_ui.widgets.markup import Markup


def build_legend(curves: Sequence[Curve], with_frontier: bool) -> Markup:
    """Return the legend of `curves`, with the Pareto frontier if `with_frontier` is true."""
    entries = [markup.create_strategy_label(curve.slot, curve.label) for curve in curves]
    if with_frontier:
        entries.append(
            Markup('<span class="pg-frontier"><i></i>{}</span>').format(
                t("tradeoffs.frontier.name")
            )
        )
    return Markup('<div class="pg-legend">{}</div>').format(markup.join_html(entries))


def build_matched_table(
    curves: Sequence[Curve], matches: Sequence[MatchResult], metrics: Sequence[str], goal: Goal
) -> Markup:
    """Return the matched comparison, best first. A curve that skips the level has two rows."""

    def compute_sort_key(pair: tuple[Curve, MatchResult]) -> float:
        return (
            -goal.compute_objective(pair[1].goal_estimate.value)
            if pair[1].goal_estimate
            else math.inf
        )

    rows = [
        [
            _build_strategy_cell(curve, match) if point is match.points[0] else "",
            *_build_metric_cells(point, metrics),
        ]
        for curve, match in sorted(zip(curves, matches, strict=True), key=compute_sort_key)
        for point in match.points
    ]
    names = [t("tradeoffs.matched.strategy"), t("tradeoffs.matched.value")]
    header = [*names, *map(metric_guide.get_metric_title, metrics)]
    return markup.create_table(header, rows, numeric_columns=range(1, len(header)))


def _build_strategy_cell(curve: Curve, match: MatchResult) -> Markup:
    span, value = curve.sweep.span, match.points[0].value
    note_keys: list[str] = [] if match.status == "reached" else [match.status]
    if match.status == "reached" and match.has_multiple_crossings:
        note_keys.append("several")
    if (
        match.status != "never"
        and span
        and value is not None
        and not span.low <= value <= span.high
    ):
        note_keys.append("beyond")
    note = "; ".join(t(f"tradeoffs.matched.{key}") for key in note_keys)
    return Markup("{}<small>{}</small>").format(
        markup.create_strategy_label(curve.slot, curve.label), note
    )


def _build_metric_cells(point: SweepPoint, metrics: Sequence[str]) -> list[str]:
    cells = (estimates.build_stacked_estimate(point.estimates[name], name) for name in metrics)
    return [text.format_value_label(point.value), *cells]
