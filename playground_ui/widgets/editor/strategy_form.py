"""The form for one strategy: its name, its stages, their parameters and their order."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from playground.decoding import Stage, Strategy
from playground.decoding.orders import ENGINES, in_order_of
from playground.knobs import Method
from playground.settings import Entry, editing
from playground.settings.experiment import MAX_STRATEGY_COUNT
from playground.settings.limits import LIMITS
from playground_ui.figure.model import FrameSource
from playground_ui.locale.language import t
from playground_ui.runtime import navigation, state
from playground_ui.widgets import inputs, labels, markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.editor import common_widgets, engines, session


def render_strategy_form(entry: Entry, source: FrameSource | None) -> None:
    """Render the form for `entry`. `source` provides the frames for slider drags."""
    slot, path = entry.slot, f"{state.get_settings().get_entry_path(entry)}.method"
    _render_heading(entry)
    if not isinstance(entry.method, Strategy):
        with st.container(border=True, gap="xsmall"):
            _render_method_controls(entry.method, path, f"editor-{slot}", source)
        return
    chain = entry.method
    with st.container(gap="xsmall"):
        for index, stage in enumerate(chain.stages):
            with st.container(border=True, gap="xsmall"):
                _render_stage_heading(slot, chain, index)
                _render_method_controls(
                    stage, f"{path}.stages.{index}", f"editor-{slot}-{index}", source
                )
        if not chain.stages:
            markup.render_notice(t("editor.no_stages"))
    _render_add_stage_menu(slot, chain)
    if len(chain.stages) > 1:
        _render_engine_order_buttons(slot, chain)
    engines.render_export(chain)


def _render_heading(entry: Entry) -> None:
    slot, entries = entry.slot, state.get_settings().strategies
    on_copy = partial(session.add_strategy, partial(editing.duplicate_entry, slot=slot))
    on_remove = partial(session.remove_strategy, slot)
    with common_widgets.create_row():
        markup.render_html(
            markup.create_strategy_label(slot, labels.build_strategy_labels(entries)[slot])
        )
        is_full = len(entries) >= MAX_STRATEGY_COUNT
        common_widgets.render_icon_button(
            "content_copy", t("editor.copy"), on_copy, key="copy", disabled=is_full
        )
        common_widgets.render_icon_button(
            "delete", t("editor.remove_this"), on_remove, key="remove"
        )
    st.text_input(
        t("editor.name"),
        entry.name,
        placeholder=t("editor.name_empty"),
        help=t("editor.name_help"),
        **inputs.bind_widget(
            f"editor-name-{slot}", entry.name, lambda name: session.update_entry(slot, name=name)
        ),
    )


def _render_stage_heading(slot: int, chain: Strategy, index: int) -> None:
    name = labels.format_method_name(chain.stages[index])
    number = index + 1 if len(chain.stages) > 1 else ""
    with common_widgets.create_row():
        markup.render_html(markup.Markup("<h3><span>{}</span>{}</h3>").format(number, name))
        for direction, swap_index in (("up", index - 1), ("down", index)) if number else ():
            common_widgets.render_icon_button(
                f"arrow_{direction}ward",
                t(f"editor.move_{direction}", stage=name),
                partial(_edit_chain, slot, partial(editing.swap_stages, index=swap_index)),
                key=f"{direction}-{index}",
                disabled=not editing.can_swap_stages(chain, swap_index),
            )
        on_remove = partial(_edit_chain, slot, partial(editing.remove_stage, index=index))
        common_widgets.render_icon_button(
            "close", t("editor.remove_stage", stage=name), on_remove, key=f"remove-stage-{index}"
        )


def _render_method_controls(
    method: Method, path: str, key: str, source: FrameSource | None
) -> None:
    markup.render_caption(common_widgets.get_method_description(type(method)))
    render_knobs = partial(
        inputs.render_knobs,
        path,
        is_live=navigation.current_page.get() not in inputs.COSTLY_PAGES,
        key=key,
        source=source,
    )
    render_knobs()
    if any(knob.is_advanced for knob in method.get_knobs().values()):
        with st.expander(t("editor.advanced"), type="compact"):
            render_knobs(is_advanced=True)
    expander = st.expander(
        t("editor.formula"), key=f"{key}-formula", type="compact", on_change="rerun"
    )
    if expander.open:
        with expander:
            common_widgets.render_formula_and_source(method)


def _render_add_stage_menu(slot: int, chain: Strategy) -> None:
    is_full = len(chain.stages) >= LIMITS.stages
    common_widgets.render_method_menu(
        t("editor.add_stage"),
        (cls for cls in Stage.get_subclasses().values() if editing.can_add_stage(chain, cls)),
        lambda stage_class: _edit_chain(slot, partial(editing.add_stage, stage=stage_class())),
        key="editor-add-stage",
        help=t("editor.stages_full", limit=LIMITS.stages)
        if is_full
        else t("editor.add_stage_help"),
        icon=":material/add:",
        disabled=is_full,
    )


def _render_engine_order_buttons(slot: int, chain: Strategy) -> None:
    """Render a sort button per engine, with a check mark if `chain` is already in its order."""
    markup.render_caption(t("editor.sort"))
    with st.container(horizontal=True, gap="xsmall"):
        for engine, order in ENGINES.items():
            render_button(
                engine,
                key=f"editor-sort-{engine}",
                help=t("editor.sort_help", order=" → ".join(map(labels.format_method_name, order))),
                on_click=partial(_edit_chain, slot, partial(in_order_of, engine)),
                icon=":material/check:" if in_order_of(engine, chain) == chain else None,
            )


def _edit_chain(slot: int, edit: Callable[[Strategy], Strategy]) -> None:
    state.edit_settings(lambda settings: editing.update_chain(settings, slot, edit))
