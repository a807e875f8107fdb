"""Surprisal charts: bars per token or word, and cumulative lines along a sentence."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import altair as alt
import numpy as np
import pandas as pd

from playground.arrays import Floats
from playground.experiments.alignment import AlignedWord
from playground.ngram.chain_rule import SentenceScore
from playground.text import END, format_token
from playground_ui import t
from playground_ui.views.score.data import ScoreData
from playground_ui.views.score.tables import (
    SURPRISAL_FIELDS,
    TOKEN_STATUSES,
    format_token_status,
    get_token_status,
)
from playground_ui.widgets import formats, palette, plot

MAX_POINT_COUNT = 150
"""A longer line is downsampled to this many points."""


class BarLayout(NamedTuple):
    """The properties of the data that determine the layout of a bar chart."""

    column_count: int
    max_label_width: float
    """The width of the longest label, in em."""

    @classmethod
    def from_rows(cls, rows: pd.DataFrame) -> Self:
        """Measure the `name` column of `rows`, rounding the width up to a multiple of 0.2."""
        widths = (formats.estimate_text_width(name) for name in rows["name"] if name != END)
        return cls(len(rows), math.ceil(5 * max(widths, default=1)) / 5)

    @property
    def column_width_expression(self) -> str:
        """A Vega expression for the approximate width of a column, in pixels."""
        return f"((containerSize()[0] - 30) / {self.column_count})"


def build_token_rows(data: ScoreData) -> pd.DataFrame:
    """Return the table for `build_token_chart`, with a row for each visible token."""
    score, indices = data.score, list(data.visible_indices)
    surprisals = data.convert_nats(score.surprisals)
    tokens, statuses = (
        [format_token(score.tokens[i]) for i in indices],
        [get_token_status(score, i) for i in indices],
    )
    return _build_column_rows(
        indices, tokens, data.position, _compute_axis_maximum(data, surprisals)
    ).assign(
        height=np.minimum(surprisals[indices], _compute_axis_maximum(data, surprisals)),
        surprise=_format_surprisals(surprisals[indices]),
        value=list(map(formats.format_number, score.probabilities[indices])),
        kind=statuses,
        about=[format_token_status(score, status) for status in statuses],
    )


def build_token_chart(
    value_name: str, unit: str, layout: BarLayout, has_token_statuses: bool
) -> plot.Layers:
    """Build a chart with a bar per token, dashed if the token is unseen after its context."""
    colours = [palette.get_role_colour(role) for role in ("accent", "warning", "error")]
    scale, title = alt.Scale(domain=TOKEN_STATUSES, range=colours), t("score.surprise", unit=unit)
    titles = {"name": t("score.token"), "value": value_name, "surprise": title}
    tooltips = plot.build_tooltips(
        **titles, **{"about": t("score.ngram")} if has_token_statuses else {}
    )
    columns, height = (
        _build_base_chart(layout),
        alt.Y("height:Q", title=title, axis=alt.Axis(tickCount=4)),
    )
    bars = columns.mark_bar(
        width=alt.RelativeBandSize(0.7),
        fillOpacity=alt.expr("datum.kind == 'unseen' ? 0.35 : 1"),
        strokeWidth=alt.expr("datum.kind == 'unseen' ? 1.5 : 0"),
        strokeDash=[4, 3],
        aria=False,
    )
    fill, stroke = (
        channel("kind:N", scale=scale, legend=None) for channel in (alt.Fill, alt.Stroke)
    )
    value_labels = _build_value_labels(columns, layout.column_width_expression)
    return alt.layer(
        bars.encode(height, fill, stroke),
        value_labels.encode(height, text="surprise:N"),
        _build_click_targets(columns, title, tooltips),
    )


def build_word_tables(
    data: ScoreData, words: Sequence[AlignedWord], indices: range, selected_index: int
) -> dict[str, pd.DataFrame]:
    """Return the tables for `build_word_chart`: a row per word, and a row per bar."""
    bits = np.array([[getattr(word, model) for model in SURPRISAL_FIELDS] for word in words])
    surprisals = data.convert_nats(bits * math.log(2))
    axis_maximum, names = (
        _compute_axis_maximum(data, surprisals),
        [words[i].text.strip() for i in indices],
    )
    rows = _build_column_rows(
        list(indices), list(map(format_token, names)), selected_index, axis_maximum
    )
    bars = [
        rows.assign(
            model=model,
            height=np.minimum(values, axis_maximum),
            surprise=_format_surprisals(values),
        )
        for model, values in zip(SURPRISAL_FIELDS, surprisals[indices].T, strict=True)
    ]
    texts = {model: table["surprise"] for model, table in zip(SURPRISAL_FIELDS, bars, strict=True)}
    return {"rows": rows.assign(**texts), "bars": pd.concat(bars, ignore_index=True)}


def build_word_chart(unit: str, layout: BarLayout) -> plot.Layers:
    """Build a chart with a bar per word and model, hollow for the window-limited network."""
    title = t("score.surprise", unit=unit)
    tooltips = plot.build_tooltips(
        name=t("score.word.label"),
        **{model: t(f"score.models.{model}") for model in SURPRISAL_FIELDS},
    )
    ngram_colour, network_colour = (
        palette.get_role_colour("accent"),
        palette.get_role_colour("network"),
    )
    scale = alt.Scale(domain=SURPRISAL_FIELDS, range=[ngram_colour, network_colour, network_colour])
    offset = alt.XOffset("model:N", scale=alt.Scale(domain=SURPRISAL_FIELDS, paddingOuter=0.3))
    height = alt.Y("height:Q", title=title, axis=alt.Axis(tickCount=4))
    columns = _build_base_chart(layout, "bars").encode(offset, height)
    fill_opacity = alt.expr("datum.model == 'network_in_window' ? 0.15 : 1")
    fill, stroke = (
        channel("model:N", scale=scale, legend=None) for channel in (alt.Fill, alt.Stroke)
    )
    return alt.layer(
        columns.mark_bar(fillOpacity=fill_opacity, strokeWidth=1, aria=False).encode(fill, stroke),
        _build_value_labels(columns, f"{layout.column_width_expression} / 4").encode(
            text="surprise:N"
        ),
        _build_click_targets(_build_base_chart(layout), title, tooltips),
    )


def build_line_rows(
    data: ScoreData, names: Sequence[str], scores: Sequence[SentenceScore]
) -> pd.DataFrame:
    """Return the table for `build_line_chart`. Score n gets the colour and shape of slot n."""
    series = enumerate(zip(names, scores, strict=True))
    return pd.concat(
        [_build_series_rows(data, slot, *pair) for slot, pair in series], ignore_index=True
    )


def build_line_chart(series_title: str, unit: str, line_count: int) -> plot.Layers:
    """Build a chart of `line_count` lines of cumulative surprisal.

    `series_title` is the tooltip's title for the name of a line.
    """
    slots, title = list(range(line_count)), t("score.summed", unit=unit)
    colours = alt.Scale(domain=slots, range=list(map(palette.get_slot_colour, slots)))
    shapes = alt.Scale(domain=slots, range=list(map(palette.get_slot_shape, slots)))
    base = plot.create_base_chart().encode(
        alt.X(
            "place:Q",
            title=t("score.position.label"),
            scale=alt.Scale(nice=False),
            axis=alt.Axis(tickMinStep=1, format=",d"),
        ),
        alt.Y("summed:Q", title=title),
        alt.Color("slot:N", scale=colours, legend=None),
    )
    tooltips = plot.build_tooltips(name=series_title, token=t("score.token"), figure=title)
    return alt.layer(
        base.mark_line(strokeWidth=2, aria=False),
        base.transform_filter("datum.marked")
        .mark_point(filled=True, size=55, opacity=1, aria=False)
        .encode(alt.Shape("slot:N", scale=shapes, legend=None), tooltip=tooltips),
        base.transform_filter("datum.ended").mark_text(text="✕", dy=-13, fontSize=16, aria=False),
    )


def _compute_axis_maximum(data: ScoreData, surprisals: Floats) -> float:
    """Return the y maximum, rounded up to 4 bits so that small changes leave the axis fixed."""
    step = data.convert_nats(4 * math.log(2))
    return step * (surprisals[np.isfinite(surprisals)].max(initial=0) // step + 1)


def _build_column_rows(
    indices: list[int], names: list[str], selected_index: int, axis_maximum: float
) -> pd.DataFrame:
    """Return a row per column. Its label starts with its index, for ordering and uniqueness."""
    labels = [f"{index:05} {name}" for index, name in zip(indices, names, strict=True)]
    fields = {
        "place": indices,
        "label": labels,
        "name": names,
        "focus": selected_index,
        "ceiling": axis_maximum,
    }
    return pd.DataFrame(fields)


def _format_surprisals(surprisals: Floats) -> list[str]:
    return [formats.format_fixed(value, 1) for value in surprisals]


def _build_base_chart(layout: BarLayout, table_name: str = "rows") -> alt.Chart:
    """Build the x axis. Labels are horizontal if all fit at a font size of at least 10."""
    font_size = f"{layout.column_width_expression} / {layout.max_label_width}"
    is_horizontal = f"{font_size} >= 10"
    axis = alt.Axis(
        title=None,
        labelExpr="slice(datum.value, 6)",
        labelAngle=plot.build_conditional_expression(is_horizontal, 0, -50),
        labelAlign=plot.build_conditional_expression(is_horizontal, "center", "right"),
        labelBaseline="top",
        labelLimit=alt.expr(f"max(70, {layout.column_width_expression})"),
        labelFontSize=alt.expr(
            f"clamp({is_horizontal} ? {font_size} : 0.7 * {layout.column_width_expression}, 10, 13)"
        ),
        labelColor=palette.get_role_colour("ink"),
        labelOverlap=False,
    )
    return plot.create_base_chart(table_name).encode(
        alt.X("label:O", axis=axis, scale=alt.Scale(paddingInner=0.1))
    )


def _build_value_labels(columns: alt.Chart, width_expression: str) -> alt.Chart:
    """Build the text above each bar, hidden in narrow columns unless it is infinite."""
    return columns.mark_text(
        baseline="bottom",
        dy=-3,
        fontSize=alt.expr(f"clamp(0.45 * {width_expression}, 9, 12)"),
        opacity=plot.build_conditional_expression(
            f"{width_expression} < 18 && datum.surprise != '∞'", 0, 1
        ),
        aria=False,
    )


def _build_click_targets(columns: alt.Chart, title: str, tooltips: list[alt.Tooltip]) -> Any:
    """Build full-height bars for clicks and tooltips. The selected one is tinted."""
    opacity = alt.expr("datum.place == datum.focus ? 0.12 : 0.001")
    targets = columns.mark_bar(
        color=palette.get_role_colour("accent"), opacity=opacity, cursor="pointer", aria=False
    )
    return targets.encode(alt.Y("ceiling:Q", title=title), tooltip=tooltips)


def _build_series_rows(data: ScoreData, slot: int, name: str, score: SentenceScore) -> pd.DataFrame:
    cumulative = np.append([0], data.convert_nats(score.surprisals).cumsum())
    last_index = int(np.isfinite(cumulative).sum()) - 1
    indices = np.unique(np.linspace(0, last_index, MAX_POINT_COUNT).round().astype(int))
    return pd.DataFrame(
        {
            "slot": slot,
            "name": name,
            "place": indices,
            "token": [
                format_token(score.tokens[i - 1]) if i else formats.MISSING_VALUE for i in indices
            ],
            "summed": cumulative[indices],
            "figure": _format_surprisals(cumulative[indices]),
            "marked": (indices == last_index) | (len(cumulative) <= 30),
            "ended": (indices == last_index) & (last_index < len(score.tokens)),
        }
    )
