"""Beam search as a tree, beside greedy."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.beam import controls, data, figure
from playground_ui.widgets import editor

page.begin_page(t("beam.title"), t("beam.lead"))
selected_beam = data.get_selected_beam(state.get_settings())
controls.render_search_controls(selected_beam)

tree = data.load_tree(selected_beam)
controls.render_step_controls(selected_beam, tree)
controls.render_prefix(tree)

frame = figure.build_frame(state.get_settings())
figure.render_tree(selected_beam, frame)
figure.render_tables(tree, frame)

controls.render_score_select()
rules_expander = st.expander(t("beam.rules.title"), key="beam-rules", on_change="rerun")
if rules_expander.open:
    with rules_expander:
        st.markdown(t("beam.rules.text"))
        editor.render_explanation(selected_beam.beam)
