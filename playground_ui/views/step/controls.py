"""The Step page's toolbar, which steps all strategies together."""

import streamlit as st

from playground.knobs import Knob
from playground.settings.fields import MAX_SAFE_INTEGER
from playground_ui import t
from playground_ui.figure.buttons import create_button
from playground_ui.figure.model import Figure
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.runtime import state
from playground_ui.views.step import actions, data, frames
from playground_ui.views.step.data import NGRAM_MODEL_NAME, PanelData, build_panels_by_slot
from playground_ui.widgets import editor, inputs, markup
from playground_ui.widgets.markup import Markup
from playground_ui.widgets.slider import create_control

_NGRAM_PREFETCH_COUNT, _NEURAL_PREFETCH_COUNT = 20, 3


def render_toolbar() -> None:
    """Render the context selector, the editor button and the options popover."""
    contexts = {name: t(f"step.context.{name}") for name in ("own", "shared", "models")}
    label, help = t("step.context.label"), t("step.context.help")
    context, widget_options = (
        state.get_settings().views.step.context,
        {"help": help, "width": "content"},
    )
    inputs.render_select(
        label,
        contexts,
        context,
        actions.set_context,
        key="step-context",
        buttons=True,
        **widget_options,
    )
    editor.render_editor_button(is_step_page=True)
    popover = st.popover(
        t("step.more.label"),
        help=t("step.more.help"),
        key="step-more",
        icon=":material/settings:",
        on_change="rerun",
    )
    if popover.open:
        with popover:
            _render_options()


def render_strategy_select(slot: int) -> None:
    """Render the selector of the strategy that both models run, with `slot` selected."""
    options = {
        panel.slot: panel.label for panel in build_panels_by_slot(state.get_settings()).values()
    }
    label, help = t("step.models.strategy"), t("step.models.help")
    with st.container(key="step-strategy"):
        inputs.render_select(
            label, options, slot, actions.set_leader, key="step-leader", help=help, width=420
        )


def render_transport(panels: tuple[PanelData, ...] | None) -> None:
    """Render the step buttons. `panels` is None if the page shows an error instead."""
    settings = state.get_settings()
    view, last_step = settings.views.step, settings.max_new_tokens
    if panels is not None and data.is_finished(panels):
        last_step = data.count_new_tokens(panels)
    has_neural_model = any(
        panel_data.panel.model_name != NGRAM_MODEL_NAME for panel_data in panels or ()
    )
    cursor = create_control(
        t("step.forward.label"),
        min(view.step, settings.max_new_tokens),
        Knob(0, (0, MAX_SAFE_INTEGER), (0, last_step), 1),
        actions.go_to_step,
        help="",
        source=frames.create_step_source() if panels else None,
        prefetch_count=_NEURAL_PREFETCH_COUNT if has_neural_model else _NGRAM_PREFETCH_COUNT,
    )
    reset_options = {"pick": "reset"} if view.branches else {"transport": "first"}
    buttons = [
        _create_button("reset", "first", "Home", **reset_options),
        _create_button("back", "back", "ArrowLeft", transport="back"),
        _create_button("forward", "next", "ArrowRight", transport="next", classes="pg-primary"),
        _create_button("end", "last", "End", transport="last"),
        _create_button("play", "play", "P", transport="play"),
        _create_button("pause", "pause", "P", transport="play", classes="pg-pause"),
        _create_button("draws", "dice", "N", pick="draws"),
    ]
    layout = Markup('<div class="pg-buttons">{}</div>').format(markup.join_html(buttons))
    commands = {"reset": actions.reset_steps, "draws": actions.show_next_sample}
    figure = Figure(layout, controls={"step": cursor}, on_select=lambda name: commands[name]())
    render_figure(figure, "step-buttons")


def _create_button(name: str, icon: str, shortcut: str, **options: str) -> Markup:
    label, help = t(f"step.{name}.label"), t(f"step.{name}.help")
    return create_button(icon, label, help, shortcut=shortcut, **options)


def _render_options() -> None:
    sample_number = state.get_settings().views.step.sample + 1
    label, help = t("step.sample.label"), t("step.sample.help")
    knob = Knob(1, (1, MAX_SAFE_INTEGER), (1, MAX_SAFE_INTEGER), 1)
    inputs.render_number_box(
        label,
        sample_number,
        knob,
        lambda number: actions.show_sample(number - 1),
        key="step-sample",
        help=help,
    )
    inputs.render_seed_input()
    inputs.render_length_slider()
    inputs.render_setting_slider(
        "views.step.rows", t("step.rows.label"), t("step.rows.help"), live=False
    )
    scales = {name: t(f"step.scale.{name}") for name in ("linear", "sqrt")}
    label, help = t("step.scale.label"), t("step.scale.help")
    inputs.render_setting_select("views.step.scale", label, scales, help, buttons=True)
