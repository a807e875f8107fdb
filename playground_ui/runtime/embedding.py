"""The embedded view: one page's main figure and its controls, for an iframe in another site."""

import streamlit as st
from markupsafe import Markup

EMBED_QUERY = "embed=true&view=figure"
"""`embed` is Streamlit's parameter, which removes its top bar; `view` is the app's."""
IFRAME_WIDTH, IFRAME_HEIGHT = 800, 600
_MAX_CHART_HEIGHT = 450


def is_embedded() -> bool:
    """Return True in an embedded session. It is stored, since a page switch clears the query."""
    if st.query_params.get("view") == "figure":
        st.session_state["embedded"] = True
    return "embedded" in st.session_state


def build_iframe_html(url: str, title: str) -> str:
    """Return the HTML of an iframe that embeds the link `url`."""
    template = Markup(
        '<iframe src="{}" title="{}" width="{}" height="{}" style="border: 0; max-width: 100%">'
        "</iframe>"
    )
    return str(
        template.format(url.replace("?", f"?{EMBED_QUERY}&", 1), title, IFRAME_WIDTH, IFRAME_HEIGHT)
    )


def fit_chart_height(height: int) -> int:
    """Return `height` in pixels, reduced in an embedded view if the chart then fits the iframe."""
    return min(height, _MAX_CHART_HEIGHT) if is_embedded() and height <= IFRAME_HEIGHT else height
