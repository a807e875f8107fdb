"""The Compare page's text: the verdict, warnings, and reasons for missing values."""

from collections.abc import Iterator

from playground.experiments.ranking import Goal
from playground.metrics.definitions import Estimates
from playground.ngram import NgramModel
from playground_ui import t
from playground_ui.views.compare.data import DIVERSITY_METRIC, Comparison, ModelResults
from playground_ui.widgets import estimates, labels, metric_guide

_MIN_SAMPLE_COUNT = 10
"""With fewer samples, one repeated sentence cannot be distinguished from diverse output."""
_SIMILARITY_THRESHOLD = 0.5
"""The minimum likeness, and fraction of real text's diversity, to count as near real text."""


def find_nearest_strategies(comparison: Comparison, results: ModelResults) -> list[int]:
    """Return the slot nearest to real text, then those that are statistically tied with it."""
    metric, real_text = comparison.plan.ranking_metric, comparison.real_text
    if not (
        metric
        and real_text
        and real_text.held_out_count
        and (target := real_text.estimates[metric])
    ):
        return []
    real_diversity = real_text.estimates[DIVERSITY_METRIC]

    def is_diverse(run_estimates: Estimates) -> bool:
        """Check diversity, which the judge ignores because it scores each sample separately."""
        diversity = run_estimates[DIVERSITY_METRIC]
        return (
            not (diversity and real_diversity)
            or diversity.value >= _SIMILARITY_THRESHOLD * real_diversity.value
        )

    scores = [
        result.estimates[metric] if metric == "likeness" or is_diverse(result.estimates) else None
        for result in results.by_slot.values()
    ]
    return [
        list(results.by_slot)[index]
        for index in Goal(metric, target.value).find_best_indices(scores)
    ]


def format_verdict(comparison: Comparison, results: ModelResults) -> str:
    """Return the sentences that name the strategy nearest to real text, or "" if none is."""
    metric, real_text, slots = comparison.plan.ranking_metric, comparison.real_text, None
    if not (metric and real_text and (slots := find_nearest_strategies(comparison, results))):
        return ""
    if results.runner.count < _MIN_SAMPLE_COUNT:
        return t("compare.verdict.too_few", fewest=_MIN_SAMPLE_COUNT)
    best_estimates = results.by_slot[slots[0]].estimates
    score, copy_rate = best_estimates[metric], best_estimates.get("copy_rate")
    is_far = metric == "likeness" and score is not None and score.high < _SIMILARITY_THRESHOLD
    case = "only" if len(results.by_slot) == 1 else "far" if is_far else "nearest"
    sentences = [
        t(
            f"compare.verdict.{case}",
            best=comparison.labels[slots[0]],
            metric=metric_guide.get_metric_title(metric),
            value=estimates.format_value_and_interval(score, metric)[0],
            real=estimates.format_value_and_interval(real_text.estimates[metric], metric)[0],
        )
    ]
    if len(slots) > 1 and not is_far:
        tied_labels = ", ".join(comparison.labels[slot] for slot in slots[1:])
        sentences.append(t("compare.verdict.tied", others=tied_labels))
    if copy_rate and copy_rate.low > 0.5:
        sentences.append(t("compare.verdict.copies"))
    name = comparison.get_model_name(results)
    return (f"{name}: " if name else "") + " ".join(sentences)


def format_smoother_warning(comparison: Comparison) -> str:
    """Return a warning if smoothing greatly lowers the likeness to real text, else ""."""
    model, loss = comparison.plan.models[0], comparison.smoothing_loss
    if loss is None or not isinstance(model, NgramModel):
        return ""
    return t(
        "compare.verdict.smoother",
        smoother=labels.format_method(model.smoother, model.order),
        **loss._asdict(),
    )


def format_prompt_warning(comparison: Comparison) -> str:
    """Return a warning if an unseen pair in the prompt lowers every naturalness, else ""."""
    runner = comparison.models[0].runner
    is_affected = "naturalness" in comparison.plan.metrics and runner.has_unseen_prompt_pair()
    return t("compare.table.unnatural_prompt") if is_affected else ""


def explain_missing_values(comparison: Comparison) -> Iterator[str]:
    """Yield a sentence for each undefined metric and each reason for missing exact values."""
    for name in comparison.plan.metrics:
        if any(row.result.estimates[name] is None for row in comparison.iterate_rows()):
            yield t(f"metrics.{name}.undefined")
    yield from map(t, comparison.no_exact_reasons)
