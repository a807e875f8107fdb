"""Widgets that the strategy list and the strategy form share."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from playground.decoding import Beam, Greedy, MinP, Stage, Temperature, TopK, TopP
from playground.knobs import Method
from playground_ui.locale.language import t
from playground_ui.widgets import labels, markup
from playground_ui.widgets.buttons import render_button

MethodType = TypeVar("MethodType", bound=Method)

COMMON_METHOD_CLASSES: tuple[type[Stage] | type[Beam], ...] = (
    Temperature,
    TopK,
    TopP,
    MinP,
    Greedy,
    Beam,
)


def render_explanation(method: Method) -> None:
    """Render the one-sentence description, the formula and the citation of `method`."""
    markup.render_caption(get_method_description(type(method)))
    render_formula_and_source(method)


def get_method_description(method_class: type[Method]) -> str:
    """Return the localized one-sentence description of `method_class`."""
    return t(f"methods.{method_class.__name__}.about")


def render_formula_and_source(method: Method) -> None:
    """Render the formula of `method` and a link to the publication that defines it."""
    citation, url = method.source
    # Unlike `st.latex`, an inline formula can wrap, so it fits a narrow panel.
    formula = method.formula.replace(r"\text", r"\allowbreak\text")
    source = t("editor.source", link=f"[{citation}]({url})")
    st.markdown(f"${formula}$\n\n:small[{source}]")


def create_row(**options: Any) -> DeltaGenerator:
    """Create a non-wrapping horizontal container for a label and its buttons."""
    return st.container(
        horizontal=True, wrap=False, vertical_alignment="center", gap="xxsmall", **options
    )


def render_icon_button(
    icon: str, label: str, on_click: Callable[[], None], *, key: str, disabled: bool = False
) -> None:
    """Render an icon-only button. `label` is its accessible name and its tooltip."""
    render_button(
        label,
        key=f"editor-icon-{key}",
        help=None if disabled else label,
        on_click=on_click,
        type="tertiary",
        icon=f":material/{icon}:",
        disabled=disabled,
    )


def render_method_menu(
    label: str,
    method_classes: Iterable[type[MethodType]],
    on_select: Callable[[type[MethodType]], object],
    *,
    key: str,
    **options: Any,
) -> None:
    """Render a menu button of `method_classes`, with the common ones first."""
    sorted_classes = sorted(method_classes, key=lambda cls: cls not in COMMON_METHOD_CLASSES)
    classes_by_name = {labels.format_method_name(cls): cls for cls in sorted_classes}

    def handle_click() -> None:
        if method_class := classes_by_name.get(st.session_state[key]):
            on_select(method_class)

    st.menu_button(label, list(classes_by_name), key=key, on_click=handle_click, **options)
