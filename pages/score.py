"""The Score page: the probability of sentences, token by token."""

import streamlit as st

from playground_ui import t
from playground_ui.shell import page
from playground_ui.views.score import (
    comparisons,
    controls,
    data,
    network_comparison,
    summary,
    token_by_token,
)

TABS = {
    "chain": token_by_token.render_chain_rule_tab,
    "sentences": comparisons.render_sentence_comparison,
    "smoothers": comparisons.render_smoother_comparison,
    "network": network_comparison.render_network_tab,
}

page.begin_page(t("frame.pages.score"), t("score.lead"))

input_column, results_column = st.columns([1, 1.8], gap="medium")
with input_column:
    text = controls.render_sentence_input()
score_data = data.load_score_data(text)
with results_column:
    summary.render_sentence_table(score_data)
with st.container():
    summary.render_notes(score_data)

tab = controls.render_toolbar(score_data)
with st.container(key=f"score-{tab}-tab"), page.catch_playground_errors():
    TABS[tab](score_data)
