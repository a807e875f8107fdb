"""The charts of the Markov chain page, and the tables that they read.

A token's y position is encoded by its rank, because Vega does not always re-sort a scale when its
data changes.
"""

from typing import Any

import altair as alt
import pandas as pd

from playground.markov.chain import ChainTrajectory
from playground.text import END, START, format_token
from playground_ui import t
from playground_ui.figure.model import Columns, Table
from playground_ui.widgets import formats, palette, plot


def format_state_label(walk: ChainTrajectory, token: str) -> str:
    """Return the label of `token`. Without boundary tokens, `<s>` is labelled as no token."""
    return (
        format_token(token) if walk.has_end_token or token != START else t("markov.no_ends.start")
    )


def build_distribution_rows(walk: ChainTrajectory, step: int) -> Columns:
    """Build the rows of the most probable tokens of X(`step`), or of `</s>` if it has all mass."""
    top_tokens = walk.top_tokens
    is_at_step = top_tokens.step.to_numpy() == step
    tokens = top_tokens.token.to_numpy()[is_at_step].tolist() or [END]
    probabilities = top_tokens.p.to_numpy()[is_at_step].tolist() or [1.0]
    return {
        "token": [format_state_label(walk, token) for token in tokens],
        "p": probabilities,
        "text": list(map(formats.format_adaptive_percent, probabilities)),
        "rank": list(range(len(tokens))),
    }


def build_distribution_chart(row_count: int) -> plot.Layers:
    """Build the bar chart of X(k), with space for `row_count` bars at every step."""
    return _build_bar_chart(
        t("markov.probability"), _build_tooltips(), domain=list(range(row_count))
    )


def build_long_run_rows(probabilities: pd.DataFrame) -> pd.DataFrame:
    """Return `probabilities` with the label columns that the long-run chart reads."""
    return _add_label_columns(probabilities).assign(
        corpus=probabilities.frequency.map(formats.format_adaptive_percent)
    )


def build_long_run_chart() -> plot.Layers:
    """Build bars of the long-run probabilities, each above a thin bar of its corpus frequency."""
    title = t("markov.long_run.share")
    tooltips = plot.build_tooltips(
        token=t("markov.token"), text=title, corpus=t("markov.long_run.frequency")
    )
    frequency_bars = plot.create_base_chart().mark_bar(
        color=palette.get_role_colour("warning"), height=3, yOffset=8.5, aria=False
    )
    return _build_bar_chart(title, tooltips) + frequency_bars.encode(
        _encode_rank(), x="frequency:Q", tooltip=tooltips
    )


def build_flow_tables(walk: ChainTrajectory, step: int) -> dict[str, Table]:
    """Build the flow chart's tables: its cells, and the cursor tables for `step`."""
    return {"rows": _add_label_columns(walk.flow), **build_flow_cursor_tables(walk, step)}


def build_flow_cursor_tables(walk: ChainTrajectory, step: int) -> dict[str, Columns]:
    """Build the tables of the current step and of the last step drawn.

    They are separate because a change of the last step redraws every cell.
    """
    return {"now": {"step": [step]}, "horizon": {"last": [walk.compute_horizon(step)]}}


def build_flow_chart() -> plot.Layers:
    """Build the chart with a cell per token and step, and an outline around the current step."""
    cell_bounds = {"left": "datum.step - 0.5", "right": "datum.step + 0.5"}
    steps = alt.X(
        "left:Q",
        title=t("markov.steps.axis"),
        scale=alt.Scale(nice=False, zero=False),
        axis=alt.Axis(tickCount=5, format="d", grid=False),
    )
    span: dict[str, Any] = {"x": steps, "x2": "right:Q"}
    scale = alt.Scale(type="sqrt", range=palette.get_sequential_ramp(), zero=True)
    legend = alt.Legend(format=".2~p", gradientThickness=8, gradientLength=120, offset=8)
    visible_rows = plot.create_base_chart().transform_filter(
        "datum.step <= data('horizon')[0].last"
    )
    cells = visible_rows.transform_calculate(**cell_bounds).mark_rect(cursor="pointer", aria=False)
    cells = cells.encode(
        _encode_rank(),
        alt.Color("p:Q", scale=scale, legend=legend, title=None),
        tooltip=[*_build_tooltips(), alt.Tooltip("step:Q", title="k")],
        **span,
    )
    current_step = (
        plot.create_base_chart("now")
        .transform_filter("datum.step > 0")
        .transform_calculate(**cell_bounds)
    )
    outline = current_step.mark_rect(
        filled=False, stroke=palette.get_role_colour("ink"), strokeWidth=1, aria=False
    )
    return alt.layer(
        cells,
        outline.encode(**span),
        # This invisible layer references "horizon", because Vega drops unused tables.
        plot.create_base_chart("horizon").mark_point(opacity=0, aria=False),
        _build_token_labels().transform_filter("datum.step == 1"),
    )


def _add_label_columns(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        token=list(map(format_token, rows.token)),
        text=list(map(formats.format_adaptive_percent, rows.p)),
        rank=pd.factorize(rows.token)[0],
    )


def _build_bar_chart(title: str, tooltips: list[alt.Tooltip], **rank_scale: Any) -> plot.Layers:
    """Build a bar per token, with padding after it for its value label."""
    axis = alt.Axis(format=".2~p", tickCount=4, labelExpr="datum.value > 1 ? '' : datum.label")
    base = plot.create_base_chart().encode(
        alt.X("p:Q", title=title, axis=axis), _encode_rank(**rank_scale)
    )
    bars = base.mark_bar(
        color=palette.get_role_colour("accent"), cornerRadiusEnd=3, height=13, aria=False
    )
    value_labels = base.mark_text(align="left", dx=6, color=palette.get_role_colour("muted"))
    padding = base.transform_calculate(p="1.2 * datum.p").mark_point(opacity=0, aria=False)
    return alt.layer(
        bars.encode(tooltip=tooltips),
        value_labels.encode(text="text:N", description="text:N"),
        padding,
        _build_token_labels(),
    )


def _encode_rank(**scale: Any) -> alt.Y:
    axis = alt.Axis(labels=False, ticks=False, minExtent=90, aria=False)
    return alt.Y("rank:O", scale=alt.Scale(**scale), title=None, axis=axis)


def _build_token_labels() -> alt.Chart:
    names = plot.create_base_chart().mark_text(align="right", fontSize=13, limit=84)
    return names.encode(_encode_rank(), x=alt.value(-7), text="token:N", description="token:N")


def _build_tooltips() -> list[alt.Tooltip]:
    return plot.build_tooltips(token=t("markov.token"), text=t("markov.probability"))
