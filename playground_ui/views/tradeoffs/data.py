"""Resolution of the settings into the Trade-offs page's sweeps, without running them."""

from dataclasses import dataclass, replace

from playground.decoding import Strategy
from playground.decoding.protocol import LanguageModel
from playground.experiments.dials import Decoder, Dial, Span, list_applicable_dials, list_dials
from playground.experiments.sweeps import Sweep
from playground.metrics.metric_selection import MetricSelection
from playground.settings import Entry, Settings
from playground.settings.views.tradeoffs import TradeoffsView
from playground_ui.runtime import runs
from playground_ui.views.tradeoffs import text
from playground_ui.widgets import labels

VIEW_PATH = "views.tradeoffs"

_DEFAULT_TEMPERATURE_SPAN = Span(Dial("Temperature", "t"), 0.2, 1.6)
"""The range in which samples approach real text. The full range would skip over the peak."""


@dataclass(frozen=True)
class Curve:
    """One sweep, with its label and the slots of the strategies that share it."""

    slots: tuple[int, ...]
    """Strategies that differ only in the swept knob share one curve."""
    label: str
    sweep: Sweep

    @property
    def slot(self) -> int:
        """The first slot, which determines the curve's colour and shape."""
        return self.slots[0]


@dataclass(frozen=True)
class SweepPlan:
    """The page's view settings, with defaults in place of unset or stale values."""

    settings: Settings
    model: LanguageModel
    metric_choice: MetricSelection

    @property
    def view(self) -> TradeoffsView:
        """The stored view settings of the page."""
        return self.settings.views.tradeoffs

    @property
    def metrics(self) -> tuple[str, ...]:
        """The current tab's metrics: (x, y) for the Curves and Matched tabs."""
        view, selection = self.view, self.metric_choice
        if view.tab == "knob":
            return selection.resolve_metrics(view.metrics)
        if view.tab == "grid":
            return (selection.resolve_metric(view.grid_metric),)
        x, y = (
            view.x if view.x in selection.available_metrics else "distinct_2",
            selection.resolve_metric(view.y),
        )
        return x, y if y != x else "distinct_2" if x != "distinct_2" else selection.quality_metric

    @property
    def uses_neural_model(self) -> bool:
        """Whether the generator or the judge is a neural model."""
        return runs.uses_neural_model([self.model], self.metrics)

    @property
    def point_count_field(self) -> str:
        """The name of the view field that holds the current tab's point count."""
        field = "grid_points" if self.view.tab == "grid" else "points"
        return f"neural_{field}" if self.uses_neural_model else field

    @property
    def point_count(self) -> int:
        """The number of points per sweep on the current tab."""
        return getattr(self.view, self.point_count_field)

    def build_curves(self) -> list[Curve]:
        """Return the distinct curves of the strategy list."""
        entries_by_methods: dict[tuple[Decoder, ...], list[Entry]] = {}
        sweeps = {entry.slot: self._build_sweep(entry) for entry in self.settings.strategies}
        for entry in self.settings.strategies:
            entries_by_methods.setdefault(
                tuple(sweeps[entry.slot].methods_by_value.values()), []
            ).append(entry)
        groups = list(entries_by_methods.values())
        names = labels.deduplicate_labels(
            text.format_curve_label(sweeps[group[0].slot], group) for group in groups
        )
        return [
            Curve(tuple(entry.slot for entry in group), name, sweeps[group[0].slot])
            for group, name in zip(groups, names, strict=True)
        ]

    def filter_visible_curves(self, curves: list[Curve]) -> list[Curve]:
        """Return the selected curves: by default those that sweep a `Strategy`, or else all."""
        if (slots := self.view.shown) is not None:
            return [curve for curve in curves if set(slots) & set(curve.slots)]
        return [
            curve
            for curve in curves
            if isinstance(curve.sweep.method, Strategy) and curve.sweep.span
        ] or curves

    def find_focused_curve(self, curves: list[Curve]) -> Curve | None:
        """Return the curve to show alone or edit, or None if no curve has a swept knob."""
        swept_curves = [curve for curve in curves if curve.sweep.span]
        matches = (curve for curve in swept_curves if self.view.focus in curve.slots)
        return next(matches, None) or next(
            iter(self.filter_visible_curves(swept_curves) or swept_curves), None
        )

    def resolve_grid(self) -> tuple[Decoder, Span, Span]:
        """Return the grid's base strategy, its column span and its row span."""
        entry = self.settings.find_entry(self.view.grid_base)
        base = entry.method if entry else Strategy()
        dials, requested_spans = (
            list_applicable_dials(base),
            (self.view.grid_across, self.view.grid_down),
        )
        unused_dials = (
            dial for dial in dials if dial not in (span.dial for span in requested_spans)
        )
        column_span, row_span = (
            span if span.dial in dials else Span.from_dial(next(unused_dials))
            for span in requested_spans
        )
        return base, column_span, row_span

    def _build_sweep(self, entry: Entry) -> Sweep:
        for swept in self.view.swept:
            if swept.slot == entry.slot and swept.span.dial in list_dials(entry.method):
                return Sweep(entry.method, swept.span, self.point_count)
        sweep = Sweep.from_method(entry.method, self.point_count)
        targets_real_text = self.uses_neural_model or "likeness" in self.metrics
        if targets_real_text and sweep.span and sweep.span.dial == _DEFAULT_TEMPERATURE_SPAN.dial:
            return replace(sweep, span=_DEFAULT_TEMPERATURE_SPAN)
        return sweep
