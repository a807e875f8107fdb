"""The Compare page's HTML: the verdicts, and the table of typical samples and metrics."""

from collections.abc import Mapping

import numpy as np

from playground.metrics.definitions import Estimates
from playground.metrics.real_text import RealText
from playground.metrics.sample_annotations import find_typical_sample
from playground_ui import t
from playground_ui.runtime.cache import call_cached
from playground_ui.views.compare import text
from playground_ui.views.compare.data import Comparison, StrategyRow
from playground_ui.widgets import estimates, markup, metric_guide
from playground_ui.widgets.markup import Markup

_HEADING_TEMPLATE = Markup('<span title="{} {}">{}&nbsp;{}</span>')
_EXAMPLE_TEMPLATE = Markup('<small title="{0}">{0}{1}</small>')
_STRATEGY_TEMPLATE = Markup(
    '<button data-pick="{}" title="{}">{}</button> <span class="pg-muted">{}</span>'
)
_MAX_PROMPT_LENGTH = 40
"""In characters. An example shows only the end of a longer prompt."""


def build_verdicts(comparison: Comparison) -> Markup:
    """Return the HTML of each model's verdict and of the warnings that qualify it."""
    notices = [(text.format_verdict(comparison, results), "info") for results in comparison.models]
    notices += [
        (format_warning(comparison), "warning")
        for format_warning in (text.format_smoother_warning, text.format_prompt_warning)
    ]
    return markup.join_html(
        markup.create_notice(message, f"{severity} pg-verdict")
        for message, severity in notices
        if message
    )


def build_metrics_table(comparison: Comparison) -> Markup:
    """Return the HTML table of metrics, with a row for real text and one for each run."""
    metrics, has_details = comparison.plan.metrics, comparison.plan.has_details
    header = [
        t("compare.table.strategy"),
        *(_build_column_heading(comparison, name) for name in metrics),
    ]
    rows = [
        [
            _build_strategy_cell(row),
            *(
                _build_metric_cell(row.result.estimates, name, has_details, row.result.exact_values)
                for name in metrics
            ),
        ]
        for row in comparison.iterate_rows()
    ]
    if real_text := comparison.real_text:
        cells = (_build_metric_cell(real_text.estimates, name, has_details, {}) for name in metrics)
        rows.insert(0, [_build_real_text_cell(real_text), *cells])
    table = markup.create_table(header, rows, numeric_columns=range(1, len(header)))
    return Markup('<div class="pg-comparison {}">{}</div>').format(
        "" if has_details else "brief", table
    )


def _build_column_heading(comparison: Comparison, name: str) -> Markup:
    direction = comparison.get_better_direction(name)
    return _HEADING_TEMPLATE.format(
        t(f"metrics.{name}.about"),
        metric_guide.describe_direction(direction),
        metric_guide.get_metric_title(name),
        metric_guide.DIRECTION_ARROWS[direction],
    )


def _build_strategy_cell(row: StrategyRow) -> Markup:
    samples = row.result.samples.select_samples(
        np.array([call_cached(find_typical_sample, row.result.samples)])
    )
    [example] = samples.texts()
    if (excess_length := len(samples.reading.join(samples.prompt)) - _MAX_PROMPT_LENGTH) > 0:
        example = "… " + example[excess_length:]
    name = markup.create_strategy_label(row.slot, row.label)
    button = _STRATEGY_TEMPLATE.format(row.slot, t("compare.table.tune"), name, row.model_label)
    return button + _EXAMPLE_TEMPLATE.format(example, " …" if samples.is_truncated[0] else "")


def _build_real_text_cell(real_text: RealText) -> Markup:
    name = Markup('<span class="pg-strategy pg-real-text">◈ {}</span>').format(
        t("metrics.real.name")
    )
    description = (
        t("compare.table.real", count=real_text.sentence_count)
        if real_text.held_out_count
        else t("compare.table.repeated")
    )
    return name + _EXAMPLE_TEMPLATE.format(description, "")


def _build_metric_cell(
    metric_estimates: Estimates, name: str, has_details: bool, exact_values: Mapping[str, float]
) -> Markup:
    """Return the cell of the metric `name`. Unless `has_details`, its interval is a tooltip."""
    if not has_details:
        return Markup('<span title="{}">{}</span>').format(
            estimates.format_inline_estimate(metric_estimates[name], name),
            estimates.format_value_and_interval(metric_estimates[name], name)[0],
        )
    cell = estimates.build_stacked_estimate(metric_estimates[name], name)
    if name in exact_values:
        value = t(
            "compare.table.exact", value=estimates.format_metric_value(exact_values[name], name)
        )
        cell += Markup('<small class="exact">{}</small>').format(value)
    return cell
