"""Markov chain: the bigram model's distribution after k steps, and in the long run."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.markov import controls, data, sections, text
from playground_ui.widgets import markup

page.begin_page(t("frame.pages.markov"), t("markov.lead"))
page.require_model_features("ngram", "corpus")
controls.render_controls()

chain_spec, step = data.build_chain_spec(), state.get_settings().views.markov.steps
with st.container(gap="xsmall"):
    text.render_chain_notices(chain_spec)
    walk = chain_spec.compute_walk()
summary, frame = st.container(gap="xsmall"), sections.build_walk_frame(walk, step)
sections.render_state_diagram(walk, frame)

left_column, right_column = st.columns(2, gap="large")
with left_column:
    sections.render_distribution(walk, frame)
with right_column:
    sections.render_flow(walk, step)

left_column, right_column = st.columns(2, gap="large")
with right_column:
    sections.render_matrix_formula(walk)
with summary:  # Computed last, so that the charts above render without waiting.
    asymptotics = chain_spec.compute_asymptotics()
    markup.render_slot("markov-summary", sections.build_summary_frame(chain_spec, walk, step))
with left_column:
    sections.render_long_run(walk, asymptotics)
