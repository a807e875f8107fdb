"""The Heatmap page's sections that depend on the smoother's knobs, and their frames."""

from dataclasses import replace

import streamlit as st

from playground.ngram import AddK, NgramModel
from playground.ngram.cells import Cell
from playground.settings import Settings
from playground_ui import t
from playground_ui.figure.frames import trim_settings
from playground_ui.figure.model import Datum, Figure, Frame, FrameSource, create_slot, encode_chart
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.runtime import embedding, models, state
from playground_ui.views.heatmap import charts, controls, data, datasets, details
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.widgets import arithmetic, inputs, labels, markup, plot
from playground_ui.widgets.markup import Markup

_SCROLL_CONTAINER_TEMPLATE = Markup(
    '<div class="pg-scroller hm-scroller"><div style="min-width:{}px">{}</div></div>'
)


def build_frame(settings: Settings) -> Frame:
    """Build the frame for the smoother in `settings`.

    Its model is not cached, because a slider's hundred frames would evict all other entries.
    """
    base_model = models.train_ngram_model(settings.source, replace(settings.model, smoother=AddK()))
    heatmap_data = data.load_data(base_model.replace_arguments(smoother=settings.model.smoother))
    return build_text_frame(heatmap_data) | {
        "heatmap": encode_chart(datasets.build_frame_tables(heatmap_data))
    }


def build_text_frame(heatmap_data: HeatmapData) -> Frame:
    """Build the HTML slots: the mass summary, the cell card and the derivation."""
    return {
        "heatmap-masses": details.build_mass_summary(heatmap_data),
        "heatmap-row": details.build_cell_card(heatmap_data),
        "heatmap-working": arithmetic.build_derivation(heatmap_data.model, heatmap_data.terms),
    }


def render_heatmap(heatmap_data: HeatmapData) -> None:
    """Render the heatmap, which scrolls horizontally if the page is below its minimum width."""
    window, geometry, size = (
        heatmap_data.window,
        datasets.compute_geometry(heatmap_data),
        datasets.compute_chart_size(heatmap_data),
    )

    def select_cell(datum: Datum) -> None:
        row, column = divmod(int(datum["place"]), geometry.column_count)
        if 0 <= row < geometry.row_count:
            controls.store_selected_cell(Cell(window.contexts[row], window.tokens[column]))

    chart = plot.create_chart(
        charts.build_heatmap,
        geometry,
        listing=("matrix", None),
        alt=t("heatmap.alt", rows=geometry.row_count, columns=geometry.column_count),
        click_fields=("place",),
        on_click=select_cell,
        max_width=size.width,
        height=embedding.fit_chart_height(size.height),
    )
    frame = {
        "heatmap": encode_chart(
            datasets.build_chart_tables(heatmap_data)
            | {"matrix": datasets.build_matrix_table(heatmap_data)}
        )
    }
    layout = _SCROLL_CONTAINER_TEMPLATE.format(size.min_width, create_slot("heatmap"))
    render_figure(Figure(layout, frame, {"heatmap": chart}), "heatmap")


def render_side_panel(heatmap_data: HeatmapData, frame: Frame) -> None:
    """Render the smoother's knobs and notices, the mass summary and the selected cell's card."""
    with st.container(key="heatmap-knobs", gap="xsmall"):
        if isinstance(heatmap_data.model, NgramModel):
            smoother = heatmap_data.model.smoother
            note = "heatmap.drag" if smoother.get_knobs() else "heatmap.no_knob"
            markup.render_caption(t(note, smoother=labels.format_method_name(smoother)))
            source = FrameSource(build_frame, trim_settings(state.get_settings(), "heatmap"))
            inputs.render_knobs("model.smoother", source=source)
        markup.render_slot("heatmap-masses", frame)
    arithmetic.render_smoother_notices(heatmap_data.model)

    def select_token(token_id: str) -> None:
        if int(token_id) < len(vocabulary := heatmap_data.model.vocabulary):
            controls.store_selected_cell(
                Cell(heatmap_data.selected_cell.context, vocabulary[int(token_id)])
            )

    markup.render_clickable(frame["heatmap-row"], select_token, key="heatmap-row")
