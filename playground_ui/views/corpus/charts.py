"""The Corpus page's bar chart of the most frequent tokens."""

import altair as alt

from playground.text import Corpus
from playground_ui.locale.language import t
from playground_ui.runtime.cache import call_cached
from playground_ui.views.corpus import data
from playground_ui.widgets import palette, plot


def render_frequent_tokens(corpus: Corpus) -> None:
    """Render the bar chart of the most frequent tokens in `corpus`."""
    rows = call_cached(data.build_frequency_table, corpus)
    alt_text = t("corpus.chart.alt", token=rows["token"][0], count=rows["count"][0])
    plot.render_chart(
        _build_bar_chart, data=rows, alt=alt_text, key="frequent", height=24 * len(rows) + 50
    )


def _build_bar_chart() -> alt.LayerChart:
    count_title, frequency_title = t("corpus.chart.count"), t("corpus.chart.share")
    base = plot.create_base_chart().encode(
        # Stacking keys a JavaScript object by token, which fails for the token "constructor".
        alt.X(
            "count:Q",
            title=count_title,
            stack=None,
            axis=alt.Axis(labels=False, grid=False, ticks=False),
        ),
        alt.Y("token:N", title=None, sort=alt.EncodingSortField("rank", "min")),
        tooltip=[
            alt.Tooltip("token:N", title=t("corpus.chart.token")),
            alt.Tooltip("count:Q", title=count_title, format=","),
            alt.Tooltip("share:Q", title=frequency_title, format=".2%"),
        ],
    )
    bars = base.mark_bar(
        color=palette.get_role_colour("accent"), cornerRadiusEnd=3, height={"band": 0.75}
    )
    numbers = base.mark_text(align="left", dx=4, color=palette.get_role_colour("muted"))
    return alt.LayerChart(layer=[bars, numbers.encode(alt.Text("count:Q", format=","))])
