"""The figure below the toolbar: one panel per strategy, or one strategy with a column per stage."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from playground.decoding import Beam
from playground.knobs import Method
from playground.metrics.measure import get_training_corpus
from playground_ui import t
from playground_ui.figure.model import Chart, Control, Datum, Figure, Frame, create_slot
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.runtime import state
from playground_ui.views.step import actions, charts, controls, frames
from playground_ui.views.step.data import PanelData, is_opened, list_visible_panels
from playground_ui.widgets import editor, figures, inputs, labels, markup, plot, viewport
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.editor import session as editing
from playground_ui.widgets.markup import Markup

_MAX_SLIDER_COUNT = 3
_PANEL_TEMPLATE = Markup('<section class="step-panel" data-scope="{}">{}</section>')


def render_step_figure(panels: tuple[PanelData, ...], frame: Frame) -> None:
    """Render the funnel or the side-by-side `panels` from `frame`, and the legend."""
    if not panels:
        markup.render_notice(t("step.empty"))
        return
    is_funnel, has_both_models = (
        is_opened(state.get_settings()),
        state.get_settings().views.step.context == "models",
    )
    if has_both_models:
        controls.render_strategy_select(panels[0].panel.slot)
    with figures.render_savable_figure(
        "step", t("step.title"), _list_export_details, has_both_models=has_both_models
    ):
        if is_funnel:
            _render_funnel(panels[0], frame)
        else:
            _render_panels(panels, frame)
        _render_legend(panels)
    entry = editing.get_selected_entry() if editing.is_editor_open() else None
    edited_keys = [
        panel_data.panel.key
        for panel_data in panels
        if entry and panel_data.panel.slot == entry.slot
    ]
    viewport.manage_viewport(
        view_key=f"funnel {panels[0].panel.key}" if is_funnel else "panels",
        reveal_selector=f'.step-panel[data-scope="{edited_keys[0]}"]' if edited_keys else "",
    )


def _list_export_details() -> list[str]:
    """List an exported figure's details, with the strategy if the headings are model names."""
    settings = state.get_settings()
    has_both_models = settings.views.step.context == "models"
    methods = (
        {labels.format_stage_chain(panel.method) for panel, _ in list_visible_panels(settings)}
        if has_both_models
        else ()
    )
    return [*figures.list_decoding_details(), *methods]


def _render_legend(panels: tuple[PanelData, ...]) -> None:
    settings = state.get_settings()
    view, swatch = settings.views.step, Markup('<i class="step-swatch {}"></i>{}')
    chip = Markup('<span class="pg-chip {}">{}</span>')
    has_corpus = any(get_training_corpus(panel_data.model) for panel_data in panels[:1])
    chip_variants = ["unseen", "forced"] if has_corpus else ["forced"]
    parts = [
        t("step.legend.sample", number=view.sample + 1, seed=settings.seed),
        *(swatch.format(name, t(f"step.legend.{name}")) for name in ("before", "after", "cut")),
        t("step.legend.picked"),
        *([t("step.legend.taken")] if view.context == "shared" or view.branches else []),
        *(chip.format(name, t(f"step.legend.{name}")) for name in chip_variants),
    ]
    legend_items = markup.join_html(Markup("<span>{}</span>").format(part) for part in parts)
    markup.render_html(Markup('<div class="step-legend">{}</div>').format(legend_items))


def _render_panels(panels: Sequence[PanelData], frame: Frame) -> None:
    sections, bar_charts, slider_controls = [], {}, dict[str, Control]()
    for panel_data in panels:
        key, sliders = panel_data.panel.key, _create_sliders(panel_data)
        slots = [create_slot(f"step-{part}-{key}") for part in ("sentence", "bars", "words")]
        parts = [
            *map(create_slot, (f"step-heading-{key}", *sliders)),
            _create_note(panel_data),
            *slots,
        ]
        sections.append(_PANEL_TEMPLATE.format(key, markup.join_html(parts)))
        bar_charts[f"step-bars-{key}"] = _create_bar_chart(panel_data, "panel")
        slider_controls |= sliders

    panels_by_key = {panel_data.panel.key: panel_data.panel for panel_data in panels}

    def run_command(command: str) -> None:
        key, _, name = command.partition(":")
        if key in panels_by_key:
            actions.run_command(panels_by_key[key], name)

    layout = Markup('<div class="step-panels">{}</div>').format(markup.join_html(sections))
    render_figure(Figure(layout, frame, bar_charts, slider_controls, run_command), "step-panels")


def _create_bar_chart(panel_data: PanelData, density: charts.Density) -> Chart:
    """Return the candidate chart. Clicking a token forces it; clicking a group opens the funnel."""
    panel = panel_data.panel  # The handler outlives the run and must not reference the model.

    def handle_click(datum: Datum) -> None:
        if datum["token"]:
            actions.force_token(panel, datum["position"], datum["token"])
        else:
            actions.run_command(panel, "open")

    view = state.get_settings().views.step
    row_count = frames.count_chart_rows(
        view.rows, is_expanded=density != "panel" or view.context == "models"
    )
    return plot.create_chart(
        charts.build_candidate_chart,
        *(panel_data.panel.colour_slot, row_count, density, view.scale),
        alt=t("step.alt"),
        height=charts.compute_chart_height(row_count),
        click_fields=("position", "token"),
        on_click=handle_click,
    )


def _create_sliders(panel_data: PanelData) -> dict[str, Control]:
    sliders = {}
    for path, stage_label in frames.list_sliders(panel_data.panel)[:_MAX_SLIDER_COUNT]:
        label, help = inputs.describe_knob(path)
        source = frames.create_knob_source(panel_data, path)
        name = f"step-knob-{panel_data.panel.key}-{path}:{label}"
        sliders[name] = inputs.create_slider(path, stage_label or label, help, source=source)
    return sliders


def _create_note(panel_data: PanelData) -> Markup:
    """Return a note if the panel has no slider, or more than `_MAX_SLIDER_COUNT`."""
    slider_count = len(frames.list_sliders(panel_data.panel))
    if slider_count > _MAX_SLIDER_COUNT:
        link = frames.format_link("sliders", count=slider_count - _MAX_SLIDER_COUNT)
        return Markup('<p class="step-more-knobs">{}</p>').format(link)
    note = Markup('<p class="step-no-knob">{}</p>').format(t("step.no_knob"))
    return note if slider_count == 0 else Markup()


def _render_funnel(panel_data: PanelData, frame: Frame) -> None:
    with st.container(key="step-opened", gap="xsmall"):
        markup.render_clickable(
            frame["step-top"], partial(actions.run_command, panel_data.panel), key="step-top"
        )
        with st.container(horizontal=True, vertical_alignment="center", key="step-result"):
            markup.render_slot("step-outcome", frame)
            _render_force_input(panel_data)
        with st.container(key="step-funnel"):
            _render_stage_columns(panel_data, frame)
            if isinstance(panel_data.panel.method, Beam):
                _render_beam_candidates(panel_data, frame)
    _render_line_charts(panel_data, frame)


def _render_stage_columns(panel_data: PanelData, frame: Frame) -> None:
    """Render each column as a heading, bars and details, which the stylesheet aligns."""
    method, path = panel_data.panel.method, panel_data.panel.path
    stages: dict[str, Method] = (
        {path: method}
        if isinstance(method, Beam)
        else {f"{path}.stages.{index}": stage for index, stage in enumerate(method.stages)}
    )
    for column, stage_path in enumerate([None, *stages]):
        with st.container(key=f"step-column-{column}"):
            markup.render_slot(f"step-title-{column}", frame)
            key, chart = f"step-stage-{column}", _create_bar_chart(panel_data, "column")
            render_figure(Figure(create_slot(key), {key: frame[key]}, {key: chart}), key)
            with st.container(gap="xsmall"):
                if stage_path is None:
                    markup.render_caption(t("step.model.about"))
                    continue
                source = frames.create_knob_source(panel_data, stage_path)
                inputs.render_knobs(stage_path, key=f"step-knobs-{stage_path}", source=source)
                markup.render_slot(f"step-words-{column}", frame)
                editor.render_explanation(stages[stage_path])


def _render_beam_candidates(panel_data: PanelData, frame: Frame) -> None:
    with st.container(key="step-column-beam"):
        markup.render_slot("step-title-beam", frame)
        markup.render_slot("step-beam", frame)
        with st.container():
            render_button(
                t("step.beam.tree"),
                "step-tree",
                on_click=partial(actions.open_tree, panel_data.panel),
                icon=":material/account_tree:",
            )


def _render_force_input(panel_data: PanelData) -> None:
    binding = inputs.bind_widget(
        "step-force", "", partial(actions.force_typed_token, panel_data.panel)
    )
    label, help = t("step.force.label"), t("step.force.help")
    st.text_input(label, help=help, max_chars=1_000, width=260, **binding)


def _render_line_charts(panel_data: PanelData, frame: Frame) -> None:
    with st.container(key="step-lines"):
        for name in charts.list_line_charts(panel_data.panel.method):
            key, description = f"step-line-{name}", t(f"step.along.{name}.about")
            with st.container(gap="xxsmall"):
                markup.render_html(frames.format_title(t(f"step.along.{name}.title")))
                plot.render_chart(
                    charts.build_line_chart,
                    name,
                    panel_data.panel.colour_slot,
                    data=frame[key],
                    alt=description,
                    key=key,
                    height=210,
                )
                markup.render_caption(description)
