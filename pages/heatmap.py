"""Heatmap: the model's counts or probabilities as a matrix of contexts by tokens."""

import streamlit as st

from playground.ngram import NgramModel
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.heatmap import controls, data, details, legend, sections
from playground_ui.widgets import arithmetic, figures, markup

page.begin_page(t("frame.pages.heatmap"), t("heatmap.lead"))
page.require_model_features("ngram")
heatmap_data = data.load_data(state.get_backoff_model())
frame = sections.build_text_frame(heatmap_data)

with st.container(horizontal=True, vertical_alignment="bottom", key="heatmap-toolbar"):
    controls.render_toolbar(heatmap_data)
    controls.render_download_button(heatmap_data)

chart_column, side_column = st.columns([2.1, 1], gap="medium")
with chart_column, figures.render_savable_figure("heatmap", legend.format_title(heatmap_data)):
    sections.render_heatmap(heatmap_data)
    markup.render_html(
        legend.build_legend(heatmap_data), legend.build_screen_reader_labels(heatmap_data)
    )
with side_column:
    sections.render_side_panel(heatmap_data, frame)

arithmetic_column, excerpt_column = st.columns([1.3, 1], gap="medium")
with arithmetic_column:
    markup.render_slot("heatmap-working", frame)
    arithmetic.render_formula(heatmap_data.model)
if isinstance(heatmap_data.model, NgramModel):
    with excerpt_column:
        details.render_excerpts(heatmap_data.model, heatmap_data.selected_cell)
