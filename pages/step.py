"""Step: strategies side by side, one token at a time."""

import streamlit as st

from playground_ui import t
from playground_ui.shell import page
from playground_ui.views.step import controls, data, figure, frames
from playground_ui.widgets import inputs

page.begin_page(t("step.title"), t("step.lead"))

with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="step-toolbar"):
    inputs.render_prompt_input()
    transport = st.container(width="content", key="step-transport")
    controls.render_toolbar()

rendered_panels = None
with page.catch_playground_errors():
    panels = data.load_visible_panels()
    figure.render_step_figure(panels, frames.join_panel_frames(panels))
    rendered_panels = panels
with transport:  # Rendered after an error too, so that the user can leave a failing step.
    controls.render_transport(rendered_panels)
