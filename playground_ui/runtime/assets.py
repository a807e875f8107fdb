"""Stylesheets and component scripts, which are stored beside the code that uses them."""

from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath

import streamlit as st
from markupsafe import Markup
from streamlit.components.v2.types import ComponentRenderer

_PACKAGED_APP = Path(__file__).parents[1] / "app"
APP_DIRECTORY = _PACKAGED_APP if _PACKAGED_APP.is_dir() else Path(__file__).parents[2]
"""Contains streamlit_app.py and .streamlit: inside the package in a wheel, beside it in a clone."""


@cache
def read_asset(path: str) -> str:
    """Return the text of the file at `path`, relative to `playground_ui`."""
    return files("playground_ui").joinpath(path).read_text(encoding="utf-8")


def build_style_element(*paths: str) -> Markup:
    """Return a style element with the concatenated stylesheets at `paths`."""
    return Markup(f"<style>{''.join(map(read_asset, paths))}</style>")


@cache
def build_page_stylesheet(page: str) -> str:
    """Return a style element for the shell, the figures and `page`."""
    page_path = f"views/{page}/style.css"
    page_paths = [page_path] if files("playground_ui").joinpath(page_path).is_file() else []
    return build_style_element("shell/style.css", "figure/style.css", *page_paths)


def build_css_variables(**values: str) -> str:
    """Return a style element that defines the CSS string `--pg-name` for each keyword `name`."""
    declarations = "".join(
        f'--pg-{name.replace("_", "-")}: "{value}";' for name, value in values.items()
    )
    return f"<style>.stApp {{ {declarations} }}</style>"


def register_component(path: str, *helper_paths: str) -> ComponentRenderer:
    """Register the script at `path` as a component that uses the app's stylesheets.

    A component is a single module, so the scripts at `helper_paths` are prepended to it.
    """
    script = "\n".join(map(read_asset, (*helper_paths, path)))
    return st.components.v2.component(PurePosixPath(path).stem, js=script, isolate_styles=False)
