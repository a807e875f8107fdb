"""Lessons: the built-in lessons, and the editor for a custom lesson."""

import streamlit as st

from playground_ui import t
from playground_ui.runtime import state
from playground_ui.shell import page
from playground_ui.views.lessons import controls

page.begin_page(t("frame.pages.lessons"), t("lessons.lead"))
above, cards, below = st.container(), st.container(), st.container()
with cards:
    controls.render_lesson_cards()
with above if state.get_settings().draft.parts or state.get_settings().lesson.parts else below:
    controls.render_draft_editor()
