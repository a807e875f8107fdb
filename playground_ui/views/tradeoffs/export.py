"""Export of the Trade-offs page's current tab as CSV files and as a Python program."""

import pandas as pd
import streamlit as st

from playground.experiments import sweeps
from playground.experiments.comparison import REAL_TEXT_LABEL
from playground.experiments.dials import Decoder
from playground.experiments.export import build_sample_table, flatten_estimates
from playground.experiments.snippets import build_sweep_program
from playground.metrics.measure import get_training_corpus
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.tradeoffs.sweeping import SweepResults
from playground_ui.widgets import downloads


def render_exports(results: SweepResults) -> None:
    """Render the downloads of the points, exact curves, selected samples and program."""
    runner, selected, level = results.runner, results.selection.selected, results.level
    program = build_sweep_program(
        runner,
        state.get_settings().source.example,
        [sweep for sweep, _ in results.curves],
        results.metrics,
        results.exact.point_count,
        with_real_text=results.real_text is not None,
        comment=f"Each strategy at {level.metric} = {level.value:g}, or nearest to it."
        if level
        else "",
    )
    with st.container(horizontal=True, gap="xsmall"):
        downloads.render_csv_download(
            t("tradeoffs.export.points"), "sweep.csv", lambda: build_points_table(results)
        )
        if results.exact.tables:
            downloads.render_csv_download(
                t("tradeoffs.export.exact"), "exact.csv", lambda: build_exact_table(results)
            )
        if isinstance(selected, Decoder):
            samples, corpus = runner.get_run(selected).samples, get_training_corpus(runner.model)
            downloads.render_csv_download(
                t("tradeoffs.export.samples"),
                "samples.csv",
                lambda: build_sample_table(samples, corpus),
            )
        downloads.render_program_download(program, "sweep.py")


def build_points_table(results: SweepResults) -> pd.DataFrame:
    """Return a row per sweep point, plus the match status or a row for real text."""
    points = sweeps.build_point_table(results.curves)
    if level := results.level:
        return points.assign(
            matched_on=level.metric, level=level.value, status=list(level.statuses)
        )
    if results.real_text is None:
        return points
    columns = flatten_estimates(
        {name: results.real_text.estimates[name] for name in results.metrics}
    )
    real_text_row = pd.DataFrame([{"curve": 0, "strategy": REAL_TEXT_LABEL, **columns}])
    return pd.concat([points, real_text_row], ignore_index=True)


def build_exact_table(results: SweepResults) -> pd.DataFrame:
    """Concatenate the exact curves, with a 1-based `curve` column."""
    tables_by_number = dict(enumerate(results.exact.tables, 1))
    return pd.concat(tables_by_number, names=["curve"]).reset_index("curve")
