"""The baseline Streamlit page: a slider, a button and one chart of a fixed size."""

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

GRID_SIZE, BAR_COUNT = 30, 20

st.html('<div class="pg-head">Bare</div>')
position = st.slider("Knob", 0, 100, 50)
st.session_state["clicks"] = st.session_state.get("clicks", 0) + st.button("Next")
random = np.random.default_rng([position, st.session_state["clicks"]])

if st.query_params.get("chart") == "heatmap":
    rows, columns = np.divmod(np.arange(GRID_SIZE**2), GRID_SIZE)
    cells = pd.DataFrame({"row": rows, "column": columns, "p": random.random(GRID_SIZE**2)})
    chart = alt.Chart(cells).mark_rect().encode(x="column:O", y="row:O", color="p:Q")
else:
    bars = pd.DataFrame({"rank": range(BAR_COUNT), "p": random.random(BAR_COUNT)})
    chart = alt.Chart(bars).mark_bar().encode(x="p:Q", y="rank:O")
st.altair_chart(chart.properties(width=600, height=500), width="content")
