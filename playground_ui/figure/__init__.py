"""The component that renders charts, sliders and HTML in the browser.

`model` describes a figure, `frames` builds its content at other values of a control, and
`browser/` renders both. Only `streamlit_host` depends on Streamlit's components.
"""
