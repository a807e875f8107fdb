"""The controls above and below the tree."""

import math
from functools import partial

import streamlit as st

from playground.decoding.traces.beam_tree import BeamTree
from playground.knobs import Knob
from playground.settings import Settings
from playground.settings.fields import MAX_SAFE_INTEGER
from playground.settings.limits import LIMITS
from playground.settings.paths import replace_path_value
from playground.settings.views.step import UNLISTED_SLOT
from playground_ui.figure.buttons import create_button
from playground_ui.figure.frames import trim_settings
from playground_ui.figure.model import Figure, FrameSource, create_slot
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.views.beam import data, figure, tables
from playground_ui.views.beam.data import SelectedBeam
from playground_ui.widgets import inputs, labels, markup, viewport
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.slider import create_control

_SHORTCUTS = {"first": "Home", "back": "ArrowLeft", "next": "ArrowRight", "last": "End"}
_PREFETCH_COUNT = 15


def render_search_controls(selected_beam: SelectedBeam) -> None:
    """Render the prompt, width, length penalty, length limit and beam selector."""
    with st.container(horizontal=True, gap="medium", key="beam-search"):
        inputs.render_prompt_input()
        label, help = (
            labels.format_knob_name(selected_beam.beam, "width"),
            t("methods.Beam.knobs.width.help"),
        )
        inputs.render_setting_slider(
            f"{selected_beam.path}.width", label, help, span=(1, LIMITS.beam_width)
        )
        inputs.render_knob(f"{selected_beam.path}.length_penalty")
        inputs.render_length_slider()
        _render_beam_select(selected_beam)
    viewport.manage_viewport()


def render_step_controls(selected_beam: SelectedBeam, tree: BeamTree) -> None:
    """Render the step controls, the repetition ban toggle and the loop example button."""
    with st.container(horizontal=True, vertical_alignment="center", key="beam-stepping"):
        _render_transport(tree)
        _render_ban_toggle(selected_beam)
        render_button(
            t("beam.loop.label"),
            key="beam-loop",
            help=t("beam.loop.help"),
            on_click=_load_loop_example,
            icon=":material/laps:",
        )


def render_prefix(tree: BeamTree) -> None:
    """Render the prefix from the Step page after which the search starts, if there is one."""
    if not tree.spec.prefix:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="beam-branch"):
        markup.render_html(t("beam.branch.label"), " ", tables.format_sentence(tree, []))
        render_button(t("beam.branch.drop"), key="beam-drop", on_click=_drop_branch)


def render_score_select() -> None:
    """Render the selector for the number in each box: score or log probability."""
    options = {name: t(f"beam.{name}") for name in ("score", "log_probability")}
    label, help = t("beam.numbers.label"), t("beam.numbers.help")
    inputs.render_setting_select("views.beam.numbers", label, options, help, buttons=True)


def _render_beam_select(selected_beam: SelectedBeam) -> None:
    names = labels.build_strategy_labels(state.get_settings().strategies)
    options = {
        entry.slot: names[entry.slot] for entry in data.list_beam_entries(state.get_settings())
    }
    if selected_beam.slot == UNLISTED_SLOT:
        options[UNLISTED_SLOT] = t(
            "beam.which.unlisted", name=labels.format_stage_chain(selected_beam.beam)
        )
    if len(options) > 1:
        label, help = t("beam.which.label"), t("beam.which.help")
        select_slot = partial(state.set_value, "views.beam.slot")
        inputs.render_select(
            label, options, selected_beam.slot, select_slot, key="beam-which", help=help
        )


def _load_loop_example() -> None:
    edit = partial(data.apply_loop_example, language=language.get_language())
    state.replace_settings(edit, "session.replaced.example")


def _drop_branch() -> None:
    state.edit_settings(
        lambda settings: replace_path_value(settings, "views.beam.branches", ()), is_undoable=True
    )


def _render_ban_toggle(selected_beam: SelectedBeam) -> None:
    path, size = f"{selected_beam.path}.no_repeat_ngram", selected_beam.beam.no_repeat_ngram

    def toggle_ban(settings: Settings, is_enabled: bool) -> Settings:
        ban_size = size or settings.views.beam.ban_size
        return replace_path_value(
            replace_path_value(settings, "views.beam.ban_size", ban_size),
            path,
            ban_size if is_enabled else 0,
        )

    binding = inputs.bind_widget(
        "beam-ban",
        size > 0,
        lambda value: state.edit_settings(partial(toggle_ban, is_enabled=value)),
    )
    label = labels.format_knob_name(selected_beam.beam, "no_repeat_ngram")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.toggle(label, size > 0, help=t("beam.ban_help"), **binding)
        if size:
            with st.container(width=130):
                label, help = (
                    t(f"methods.NoRepeatNgram.knobs.n.{key}") for key in ("label", "help")
                )
                inputs.render_setting_slider(path, label, help, span=(1, 6))


def _render_transport(tree: BeamTree) -> None:
    def create_jump_button(name: str, icon: str, target: object) -> markup.Markup:
        label, help = t(f"beam.go.{name}.label"), t(f"beam.go.{name}.help")
        return create_button(icon, label, help, shortcut=_SHORTCUTS.get(name, ""), transport=target)

    buttons = [create_jump_button(name, name, name) for name in _SHORTCUTS]
    buttons.append(create_jump_button("winner", "star", len(tree.search.best.path)))
    settings = trim_settings(state.get_settings(), "beam", "strategies", "prompt", "max_new_tokens")
    cursor = create_control(
        t("beam.step.label"),
        data.get_current_step(tree),
        Knob(0, (0, math.inf), (0, max(tree.last_step, 1)), 1),
        partial(_go_to_step, last_step=tree.last_step),
        help=t("beam.step.help"),
        source=FrameSource(figure.build_frame, settings, "views.beam.step"),
        prefetch_count=_PREFETCH_COUNT,
    )
    layout = markup.Markup(
        '<div class="pg-beam-transport"><div class="pg-buttons">{}</div>{}</div>'
    )
    layout = layout.format(markup.join_html(buttons), create_slot("beam-step"))
    render_figure(Figure(layout, controls={"beam-step": cursor}), "beam-transport")


def _go_to_step(step: int, last_step: int) -> None:
    """Select `step`. From `last_step` on, the selection tracks the end of the search."""
    state.set_value("views.beam.step", step if step < last_step else MAX_SAFE_INTEGER)
