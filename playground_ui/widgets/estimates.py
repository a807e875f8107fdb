"""Formatting of a metric's value and confidence interval, for all tables and tooltips."""

from playground.metrics.definitions import METRICS, Estimate
from playground_ui.widgets import formats
from playground_ui.widgets.markup import Markup


def format_metric_value(value: float, metric: str) -> str:
    """Format `value` with the decimal digits of `metric`, or with none from 1,000 upwards."""
    return (
        formats.format_fixed(value, METRICS[metric].decimal_digits)
        if value < 1000
        else formats.format_number(value)
    )


def format_value_and_interval(estimate: Estimate | None, metric: str) -> tuple[str, str]:
    """Return the formatted value and interval. The interval is "" if its width is zero."""
    if estimate is None:
        return formats.MISSING_VALUE, ""
    value, low, high = (format_metric_value(number, metric) for number in estimate)
    separator = " – " if estimate.low < 0 else "–"
    return value, low + separator + high if estimate.low < estimate.high else ""


def format_inline_estimate(estimate: Estimate | None, metric: str) -> str:
    """Format `estimate` on one line, as "value (low–high)"."""
    value, interval = format_value_and_interval(estimate, metric)
    return f"{value} ({interval})" if interval else value


def build_stacked_estimate(estimate: Estimate | None, metric: str) -> Markup:
    """Return HTML with the value of `estimate` above its interval."""
    return Markup("<b>{}</b><small>{}</small>").format(*format_value_and_interval(estimate, metric))
