"""The results of several strategies under the same conditions, and tables of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from playground.decoding import Samples
from playground.experiments.dials import Decoder
from playground.experiments.export import build_sample_table, flatten_estimates
from playground.experiments.runner import EXACT_FIELDS, Runner
from playground.metrics.definitions import Estimates
from playground.metrics.real_text import RealText
from playground.text import Corpus

REAL_TEXT_LABEL = "real text"
"""The label of real text in a table's `strategy` column."""


@dataclass(frozen=True, eq=False)
class StrategyResult:
    """The samples and metrics of one strategy."""

    method: Decoder
    samples: Samples
    is_deterministic: bool
    estimates: Estimates
    exact_values: Mapping[str, float] = field(default_factory=dict)

    @property
    def example_text(self) -> str:
        """The text of the first sample."""
        return self.samples[:1].texts()[0]


def evaluate_strategy(runner: Runner, method: Decoder, metrics: Iterable[str]) -> StrategyResult:
    """Generate samples with `method`, and estimate `metrics` on them."""
    estimates = runner.estimate_metrics(method, metrics)
    return StrategyResult(method, *runner.get_run(method), estimates)


def build_metric_table(
    results: Mapping[str, StrategyResult], metrics: Sequence[str], real_text: RealText | None = None
) -> pd.DataFrame:
    """Return a row for each strategy and one for `real_text`. Undefined values are empty."""
    rows = []
    for label, result in results.items():
        row: dict[str, object] = {"strategy": label, "samples": len(result.samples)}
        for name in metrics:
            row |= flatten_estimates({name: result.estimates[name]})
            if name in EXACT_FIELDS:
                row[f"{name}_exact"] = result.exact_values.get(name)
        rows.append(row | {"example": result.example_text})
    if real_text is not None:
        columns = flatten_estimates({name: real_text.estimates[name] for name in metrics})
        rows.append({"strategy": REAL_TEXT_LABEL, "samples": real_text.sentence_count, **columns})
    return pd.DataFrame(rows)


def build_combined_sample_table(
    results: Mapping[str, StrategyResult], corpus: Corpus | None
) -> pd.DataFrame:
    """Return a row for each sample of each result, with its label in the column `strategy`."""
    tables = {
        label: build_sample_table(result.samples, corpus) for label, result in results.items()
    }
    return pd.concat(tables, names=["strategy"]).reset_index("strategy")
