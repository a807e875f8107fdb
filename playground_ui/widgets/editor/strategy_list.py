"""The editor's list of strategies, and the buttons that add one."""

from functools import partial

import streamlit as st

from playground.decoding import Beam, Stage, Strategy
from playground.settings import Entry, Settings
from playground.settings.experiment import MAX_STRATEGY_COUNT
from playground.settings.limits import DEFAULT_BEAM
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.widgets import inputs, labels, markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.editor import common_widgets, session


def render_strategy_list(is_step_page: bool) -> None:
    """Render the strategies, each with a visibility checkbox if `is_step_page` is true."""
    entries = state.get_settings().strategies
    names = labels.build_strategy_labels(entries)
    markup.render_caption(
        t(f"editor.{'empty' if not entries else 'lead_step' if is_step_page else 'lead'}")
    )
    with st.container(gap=None):
        for number, entry in enumerate(entries, 1):
            _render_entry_row(entry, names[entry.slot], number, is_step_page)
    _render_add_buttons(is_full=len(entries) >= MAX_STRATEGY_COUNT)
    render_button(
        t("editor.reset"),
        key="editor-reset",
        help=t("editor.reset_help"),
        on_click=_restore_defaults,
        type="tertiary",
        icon=":material/restart_alt:",
        disabled=entries == Settings().strategies,
    )


def _restore_defaults() -> None:
    defaults = Settings().strategies
    state.replace_settings(
        lambda settings: settings.replace_strategies(defaults), "session.replaced.strategies"
    )


def _render_entry_row(entry: Entry, name: str, number: int, is_step_page: bool) -> None:
    slot = entry.slot
    with common_widgets.create_row(key=f"editor-line-{slot}"):
        if is_step_page:
            binding = inputs.bind_widget(
                f"editor-on-step-{slot}",
                entry.on_step,
                lambda is_visible: session.update_entry(slot, on_step=is_visible),
            )
            label = t("editor.on_step", number=number)
            st.checkbox(label, entry.on_step, label_visibility="collapsed", **binding)
        chain_label = markup.Markup("<small>{}</small>").format(
            labels.format_stage_chain(entry.method)
        )
        markup.render_html(
            markup.create_strategy_label(slot, name), chain_label if entry.name.strip() else ""
        )
        on_edit, on_remove = (
            partial(session.open_editor, slot),
            partial(session.remove_strategy, slot),
        )
        common_widgets.render_icon_button(
            "edit", t("editor.edit", number=number), on_edit, key=f"edit-{slot}"
        )
        common_widgets.render_icon_button(
            "delete", t("editor.remove", number=number), on_remove, key=f"remove-{slot}"
        )


def _render_add_buttons(is_full: bool) -> None:
    markup.render_html(markup.Markup("<h3>{}</h3>").format(t("editor.add")))
    with st.container(horizontal=True, gap="xsmall"):
        for method_class in common_widgets.COMMON_METHOD_CLASSES:
            render_button(
                labels.format_method_name(method_class),
                key=f"editor-add-{method_class.__name__}",
                help=common_widgets.get_method_description(method_class),
                on_click=partial(_add_method, method_class),
                icon=":material/add:",
                disabled=is_full,
            )
        other_classes = (
            stage_class
            for stage_class in Stage.get_subclasses().values()
            if stage_class not in common_widgets.COMMON_METHOD_CLASSES
        )
        common_widgets.render_method_menu(
            t("editor.more"),
            other_classes,
            _add_method,
            key="editor-add-other",
            help=t("editor.more_help"),
            disabled=is_full,
        )
        render_button(
            t("editor.paste.button"),
            key="editor-paste",
            help=t("editor.paste.lead"),
            on_click=session.open_import_panel,
            icon=":material/content_paste:",
            disabled=is_full,
        )
    with st.container():
        if is_full:
            markup.render_caption(t("editor.full", limit=MAX_STRATEGY_COUNT))


def _add_method(method_class: type[Stage] | type[Beam]) -> None:
    method = Strategy(method_class()) if issubclass(method_class, Stage) else DEFAULT_BEAM
    session.add_strategy(lambda settings: settings.add_strategy(method))
