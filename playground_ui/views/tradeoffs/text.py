"""The Trade-offs page's text: knob and curve labels, notes, and the matched verdict."""

from collections.abc import Iterable, Iterator, Sequence

from playground.experiments.dials import Dial, list_components
from playground.experiments.matching import MatchResult
from playground.experiments.ranking import Goal
from playground.experiments.runner import EXACT_FIELDS, Runner
from playground.experiments.sweeps import Sweep, SweepPoint
from playground.metrics.definitions import Estimate
from playground.settings import Entry
from playground.settings.limits import LIMITS
from playground_ui import t
from playground_ui.widgets import estimates, labels, metric_guide


def format_dial_label(dial: Dial) -> str:
    """Return "Top-p" for a stage's first knob, and "XTC: Chance" for a later one."""
    name = labels.format_method_name(dial.method_class) + (
        f" ({dial.occurrence + 1})" if dial.occurrence else ""
    )
    if dial.knob == next(iter(dial.method_class.get_knobs())):
        return name
    return f"{name}: {labels.format_knob_name(dial.method_class, dial.knob)}"


def format_knob_label(dial: Dial) -> str:
    """Return "stage: knob" ("Beam: Width"), or only the stage if it names the knob ("Top-k")."""
    stage, knob = format_dial_label(dial), labels.format_knob_name(dial.method_class, dial.knob)
    return stage if stage.endswith(knob) or dial.occurrence else f"{stage}: {knob}"


def format_value_label(value: float | None) -> str:
    """Format a swept value as a number, as on or off for a boolean, or as "" for None."""
    if isinstance(value, bool):
        return t("tradeoffs.on" if value else "tradeoffs.off")
    return "" if value is None else f"{value:g}"


def format_curve_label(sweep: Sweep, entries: Sequence[Entry] = ()) -> str:
    """Return the name of the only entry, or else the stage chain without the swept value."""
    if len(entries) == 1 and entries[0].name.strip():
        return labels.format_strategy_label(entries[0])
    if sweep.span is None:
        return labels.format_stage_chain(sweep.method)
    names = list(map(labels.format_method, list_components(sweep.method)))
    index = sweep.span.dial.find_stage_index(sweep.method)
    stage_slice = slice(len(names), None) if index is None else slice(index, index + 1)
    names[stage_slice] = [format_dial_label(sweep.span.dial)]
    return " → ".join(names)


def describe_sampled_only_metrics(metrics: Sequence[str]) -> str:
    """Return a sentence that lists the `metrics` with no exact value, or "" if there are none."""
    names = [metric_guide.get_metric_title(name) for name in metrics if name not in EXACT_FIELDS]
    return t("tradeoffs.no_exact", metrics=", ".join(names)) if names else ""


def explain_undefined_metrics(
    points: Iterable[SweepPoint], metrics: Sequence[str]
) -> Iterator[str]:
    """Yield, for each metric that is undefined at some `points`, their count and the reason."""
    point_estimates = [point.estimates for point in points]
    for name in dict.fromkeys(metrics):
        if missing_count := sum(values[name] is None for values in point_estimates):
            yield t(
                "tradeoffs.left_out",
                metric=metric_guide.get_metric_title(name),
                count=missing_count,
            )
            yield t(f"metrics.{name}.undefined")


def format_verdict(
    runner: Runner,
    matches: dict[str, MatchResult],
    matched_metric: str,
    level: float,
    goal: Goal,
    real_naturalness: Estimate | None,
) -> str:
    """Return the sentences that say which of `matches` is best at `level`.

    `real_naturalness` is given if the goal is naturalness on a corpus where that is misleading, in
    which case no winner is declared.
    """
    goal_estimates = {
        name: match.goal_estimate for name, match in matches.items() if match.goal_estimate
    }
    best_names = [
        list(goal_estimates)[index]
        for index in goal.find_best_indices(list(goal_estimates.values()))
    ]
    scores = {goal_estimates[name].value for name in best_names}
    if len(goal_estimates) < 2:
        case = "alone" if goal_estimates else "none"
    elif len(best_names) == 1:
        case = "no_winner" if real_naturalness else "clear"
    else:
        case = ("all_" if len(best_names) == len(goal_estimates) else "") + (
            "tied" if scores - {max(scores)} else "equal"
        )
    sentences = [
        t(
            f"tradeoffs.verdict.{case}",
            x=metric_guide.get_metric_title(matched_metric),
            y=metric_guide.get_metric_title(goal.metric),
            level=f"{level:g}",
            most=t(f"tradeoffs.verdict.aims.{goal.direction}"),
            best=", ".join(best_names),
            score=estimates.format_metric_value(max(scores, default=0), goal.metric),
        )
    ]
    is_noisy = any(goal_estimates[name].low < goal_estimates[name].high for name in best_names)
    if (
        case.endswith("tied")
        and is_noisy
        and runner.count < LIMITS.samples
        and not real_naturalness
    ):
        sentences.append(t("tradeoffs.verdict.more_samples"))
    if case.endswith("equal") and goal.metric == "naturalness":
        if runner.has_unseen_prompt_pair():
            sentences.append(t("compare.table.unnatural_prompt"))
        elif scores == {1}:
            sentences.append(t("tradeoffs.verdict.only_seen_pairs"))
    if real_naturalness:
        real = estimates.format_metric_value(real_naturalness.value, "naturalness")
        sentences.append(t("tradeoffs.verdict.naturalness", real=real))
    return " ".join(sentences)
