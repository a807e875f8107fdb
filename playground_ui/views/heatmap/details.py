"""The details beside and below the heatmap: row masses and the selected cell."""

from playground.ngram import NgramModel
from playground.ngram.cells import Cell, Excerpt, RowEntry, build_row_entries, find_excerpts
from playground_ui import t
from playground_ui.runtime.cache import call_cached
from playground_ui.views.heatmap import colours
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.views.heatmap.descriptions import describe_selected_cell, translate_cell_text
from playground_ui.widgets import arithmetic, formats, markup
from playground_ui.widgets.markup import Markup

BAR_COUNT = 6
MAX_EXCERPT_COUNT = 6
EXCERPT_CONTEXT_RADIUS = 7


def build_mass_summary(data: HeatmapData) -> Markup:
    """Build the selected row's and the mean row's mass on unseen and on out-of-view tokens."""
    masses = {translate_cell_text(data, "unseen_mass"): data.smoothed_values.unseen_mass}
    if not data.has_full_vocabulary:
        masses[t("heatmap.outside_mass")] = data.smoothed_values.outside_mass
    template = Markup('{}<small class="hm-mean">{}</small>')
    statistics = {
        name: template.format(
            formats.format_percent(row_masses[data.selected_index[0]]),
            t("heatmap.mean_of_rows", mean=formats.format_percent(float(row_masses.mean()))),
        )
        for name, row_masses in masses.items()
    }
    return Markup('<p class="pg-caption">{}</p>').format(
        t("heatmap.selected_row")
    ) + markup.create_statistics_row(statistics)


def build_cell_card(data: HeatmapData) -> Markup:
    """Build the selected cell's equation and its row's bars. Clicking a token sends its id."""
    entries = build_row_entries(data.model, data.selected_row, data.selected_cell.token, BAR_COUNT)
    if not data.has_counts:
        entries = [entry._replace(unsmoothed=0) for entry in entries]
    max_probability = max(max(entry.smoothed, entry.unsmoothed) for entry in entries) or 1
    bars = (_build_bar(data, entry, max_probability) for entry in entries)
    return Markup(
        '<section class="hm-card">{}<p class="pg-caption">{}</p><h2>{}</h2>'
        '<div class="hm-bars">{}</div><p class="pg-caption">{}</p></section>'
    ).format(
        arithmetic.build_equation(data.model, data.selected_cell.token, data.terms),
        describe_selected_cell(data),
        t("heatmap.row"),
        markup.join_html(bars),
        t("heatmap.tick") if any(entry.unsmoothed for entry in entries) else "",
    )


def render_excerpts(model: NgramModel, cell: Cell) -> None:
    """Render the first corpus sentences that contain the n-gram of `cell`."""
    total, excerpts = call_cached(
        find_excerpts, model.corpus, model.lexicon, cell, MAX_EXCERPT_COUNT, EXCERPT_CONTEXT_RADIUS
    )
    extent = "none" if not total else "all" if total == len(excerpts) else "first"
    markup.render_html(
        Markup(
            '<h2 class="pg-heading">{}</h2><p class="pg-caption">{}</p>'
            '<ul class="hm-sentences">{}</ul>'
        ).format(
            t("heatmap.holding.title"),
            t(f"heatmap.holding.{extent}", total=total, shown=len(excerpts)),
            markup.join_html(map(_format_excerpt, excerpts)),
        )
    )


def _build_bar(data: HeatmapData, entry: RowEntry, max_probability: float) -> Markup:
    if entry.token is None:
        group_label = translate_cell_text(
            data, "more_seen" if entry.is_seen else "more_unseen", count=entry.token_count
        )
        label = Markup('<span class="pg-muted">{}</span>').format(group_label)
    else:
        variants: list[markup.ChipVariant] = [] if entry.is_seen else ["unseen"]
        variants = ["marked"] if entry.token == data.selected_cell.token else variants
        label = markup.create_chip(
            entry.token, *variants, click_value=data.model.ids_of([entry.token])[0]
        )
    tick = Markup('<u style="left:{:.1%}"></u>').format(entry.unsmoothed / max_probability)
    return Markup(
        '{}<span class="hm-track"><i style="width:{:.1%};background:{}"></i>{}</span><b>{}</b>'
    ).format(
        label,
        entry.smoothed / max_probability,
        colours.get_mass_colours()[0 if entry.is_seen else -1],
        tick if entry.unsmoothed else "",
        formats.format_number(entry.smoothed),
    )


def _format_excerpt(excerpt: Excerpt) -> Markup:
    before, ngram, after, is_start_truncated, is_end_truncated = excerpt
    ellipsis = [Markup("<span>…</span>")]
    tokens = [*before, *(markup.create_chip(token, "marked") for token in ngram), *after]
    return Markup("<li>{}</li>").format(
        markup.create_chip_row(
            [
                *(ellipsis if is_start_truncated else ()),
                *tokens,
                *(ellipsis if is_end_truncated else ()),
            ]
        )
    )
