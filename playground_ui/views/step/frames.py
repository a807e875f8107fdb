"""The page's frames: one for each step, and one for each value of a strategy's knob."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from playground.decoding import Beam, Strategy
from playground.decoding.traces.decision import BeamCandidate, build_decision
from playground.metrics.measure import get_training_corpus
from playground.settings import Settings
from playground.settings.views.step import UNLISTED_SLOT
from playground.text import START
from playground_ui import t
from playground_ui.figure.frames import trim_settings
from playground_ui.figure.model import LAST_POSITION_SLOT, Frame, FrameSource, encode_chart
from playground_ui.runtime import state
from playground_ui.runtime.cache import call_cached_for_display
from playground_ui.views.step import charts, data, text
from playground_ui.views.step.data import (
    NGRAM_MODEL_NAME,
    Panel,
    PanelData,
    find_unseen_pairs,
    has_boundary_tokens,
    is_opened,
    list_visible_panels,
)
from playground_ui.widgets import formats, labels, markup
from playground_ui.widgets.markup import ChipVariant, Markup

_STEP_PATH = "views.step.step"
_EXTRA_ROW_COUNT = 5
_MAX_PROMPT_TOKEN_COUNT = 12


def create_step_source() -> FrameSource:
    """Return the frame source that yields one frame per step."""
    return FrameSource(build_step_frame, _trim_settings(), _STEP_PATH)


def create_knob_source(panel_data: PanelData, path: str) -> FrameSource:
    """Return the frame source for the knob or method at `path` in the panel of `panel_data`.

    Unaffected strategies are omitted, so that users who differ only in those share cached frames.
    """
    settings, panel = _trim_settings(), panel_data.panel
    affects_all_panels = panel_data.is_leader and settings.views.step.context == "shared"
    if not affects_all_panels and settings.views.step.guest is None:
        slots = panel.slot, panel_data.leader.slot
        entries = [entry for entry in settings.strategies if entry.slot in slots]
        index = [entry.slot for entry in entries].index(panel.slot)
        settings = replace(settings, strategies=tuple(entries))
        path = path.replace(panel.path, f"strategies.{index}.method", 1)
    return FrameSource(build_knob_frame, settings, path, _STEP_PATH)


def build_step_frame(settings: Settings) -> Frame:
    """Build the frame of the current step, with the last position if all sentences have ended."""
    panels = data.load_visible_panels()
    frame = join_panel_frames(panels)
    return (
        frame | {LAST_POSITION_SLOT: str(data.count_new_tokens(panels))}
        if data.is_finished(panels)
        else frame
    )


def join_panel_frames(panels: Sequence[PanelData]) -> Frame:
    """Build the cached frame of each of `panels` and merge them into one."""
    settings, frame = state.get_settings(), Frame()
    view, build_frame = settings.views.step, _get_builder(settings)
    with data.create_job():  # A beam may have to start a search at this position.
        for panel_data in panels:
            frame |= call_cached_for_display(build_frame, panel_data, view.rows, view.context)
    return frame


def build_knob_frame(settings: Settings) -> Frame:
    """Build the preview frame for one value of a knob, without caching its traces.

    Raises:
        TimeoutError: If the frame needs more of a neural model than its output for the prompt.
    """
    view, frame = settings.views.step, Frame()
    for panel, _ in list_visible_panels(settings):
        needs_prompt_only = isinstance(panel.method, Strategy) and not (
            view.step or is_opened(settings)
        )
        if panel.model_name != NGRAM_MODEL_NAME and not needs_prompt_only:
            raise TimeoutError(f"each frame would need a forward pass of {panel.model_name!r}")
    for panel_data in data.load_panels(is_preview=True):
        frame |= _get_builder(settings)(panel_data, view.rows, view.context)
    return frame


def _get_builder(settings: Settings) -> Callable[[PanelData, int, str], Frame]:
    return build_funnel_frame if is_opened(settings) else build_panel_frame


def _trim_settings() -> Settings:
    return trim_settings(
        state.get_settings(), "step", "strategies", "prompt", "max_new_tokens", "seed"
    )


def count_chart_rows(base_row_count: int, is_expanded: bool) -> int:
    """Return the number of bars in a chart. A funnel or a pair of models `is_expanded`."""
    return base_row_count + _EXTRA_ROW_COUNT if is_expanded else base_row_count


def build_panel_frame(panel_data: PanelData, base_row_count: int, context: str) -> Frame:
    """Build the slots of one panel, whose names end with the panel's key."""
    decision = build_decision(
        panel_data.model,
        panel_data.panel_trace,
        panel_data.position,
        count_chart_rows(base_row_count, context == "models"),
    )
    text_template = Markup('<div class="step-words"><p>{}</p><p class="step-why">{}</p></div>')
    key = panel_data.panel.key
    return {
        f"step-heading-{key}": format_heading(
            panel_data, is_shared=context == "shared", is_expanded=False
        ),
        f"step-sentence-{key}": format_sentence(panel_data),
        f"step-bars-{key}": encode_chart({"rows": charts.build_candidate_rows(decision)}),
        f"step-words-{key}": text_template.format(
            text.describe_outcome(decision, panel_data.is_leader), text.explain_decision(decision)
        ),
    }


def build_funnel_frame(panel_data: PanelData, base_row_count: int, context: str) -> Frame:
    """Build each funnel column's title, bars and text, and the data of the line charts."""
    row_count, method = count_chart_rows(base_row_count, is_expanded=True), panel_data.panel.method
    decision = build_decision(
        panel_data.model, panel_data.panel_trace, panel_data.position, row_count
    )
    heading = format_heading(panel_data, is_shared=context == "shared", is_expanded=True)
    position_label = t("step.position", number=panel_data.position + 1)
    html_slots = {
        "top": heading + format_sentence(panel_data, has_future_tokens=True),
        "outcome": markup.join_html(
            [position_label, text.describe_outcome(decision, panel_data.is_leader)], " "
        ),
        "title-0": format_title(t("step.model.title"), decision.candidate_count),
    }
    for column, effect in enumerate(decision.effects, 1):
        name = f"{column}. {labels.format_method_name(effect.stage)}"
        html_slots[f"title-{column}"] = format_title(name, effect.input_count, effect.kept_count)
        explanation = text.describe_effect(effect, decision, has_rule_description=False)
        html_slots[f"words-{column}"] = _format_paragraph(
            explanation, text.describe_tie(effect.tie)
        )
    tables = {
        f"step-stage-{column}": charts.build_candidate_rows(decision, column)
        for column in range(decision.last_column + 1)
    }
    if isinstance(method, Beam):
        header = [t(f"step.beam.{name}") for name in ("sentence", "sum", "fate")]
        height = charts.compute_chart_height(row_count)
        html_slots |= {
            "title-1": format_title(
                labels.format_method_name(method), decision.candidate_count, decision.survivor_count
            ),
            "words-1": _format_paragraph(text.explain_decision(decision)),
            "title-beam": format_title(t("step.beam.title"), len(decision.beam_candidates)),
            "beam": markup.create_table(
                header,
                map(_format_beam_row, decision.beam_candidates),
                numeric_columns=[1],
                max_height=height,
            ),
        }
    for name in charts.list_line_charts(method):
        tables[f"step-line-{name}"] = charts.build_line_rows(
            panel_data.panel_trace, panel_data.position, name
        )
    frame = {f"step-{name}": content for name, content in html_slots.items()}
    return frame | {name: encode_chart({"rows": rows}) for name, rows in tables.items()}


def list_sliders(panel: Panel) -> list[tuple[str, str | None]]:
    """Return the settings path and label of each stage's main knob. The funnel shows all knobs."""
    if isinstance(panel.method, Beam):
        return [(f"{panel.path}.width", None)]
    stages, sliders = panel.method.stages, []
    for index, stage in enumerate(stages):
        names = [
            name
            for name, knob in stage.get_knobs().items()
            if knob.is_scalar and not knob.is_advanced
        ]
        label = labels.format_method_name(stage) if len(stages) > 1 else None
        sliders += [(f"{panel.path}.stages.{index}.{name}", label) for name in names[:1]]
    return sliders


def format_title(name: str, *counts: int) -> Markup:
    """Format a column heading: `name`, then `counts` joined by arrows."""
    template = Markup('<div class="step-heading"><h3>{}</h3><b>{}</b></div>')
    return template.format(name, " → ".join(map(formats.format_count, counts)))


def _format_paragraph(*parts: str) -> Markup:
    return Markup('<p class="step-words">{}</p>').format(markup.join_html(parts))


def _format_beam_row(candidate: BeamCandidate) -> tuple[object, ...]:
    *preceding_tokens, last_token = candidate.tokens
    suffix_chips = markup.create_chip_row(
        [
            *preceding_tokens[-2:],
            markup.create_chip(last_token, "marked") if candidate.is_on_best_path else last_token,
        ]
    )
    return (
        markup.join_html(["… " if len(preceding_tokens) > 2 else "", suffix_chips]),
        formats.format_fixed(candidate.log_probability, 2),
        t(f"beam.fate.{candidate.fate}"),
    )


def format_heading(panel_data: PanelData, *, is_shared: bool, is_expanded: bool) -> Markup:
    """Format a panel's heading: the strategy's label and its command links."""
    panel, links = panel_data.panel, []
    if is_shared and panel_data.is_leader:
        links.append(_format_note("leads"))
    elif is_shared and not is_expanded:
        links.append(format_link("lead"))
    links += map(format_link, ["adopt", "dismiss"] if panel.slot == UNLISTED_SLOT else ["edit"])
    links.append(format_link("close" if is_expanded else "open"))
    title = markup.create_strategy_label(panel.colour_slot, panel.label)
    template = Markup('<div class="step-heading"><h2>{}</h2>{}</div>')
    return template.format(title, markup.join_html(links))


def format_sentence(panel_data: PanelData, *, has_future_tokens: bool = False) -> Markup:
    """Format the prompt and the generated tokens as chips and as text.

    With `has_future_tokens`, the tokens after the current step are included, faded.
    """
    trace, step, model = panel_data.leader_trace, panel_data.step, panel_data.model
    prompt, forced_positions = trace.spec.prompt, trace.spec.forced_positions
    parts = ["…"] if len(prompt) > _MAX_PROMPT_TOKEN_COUNT else []
    has_boundaries = has_boundary_tokens(model)
    parts += [
        markup.create_chip(token, "prompt")
        for token in prompt[-_MAX_PROMPT_TOKEN_COUNT:] or ([START] if has_boundaries else [])
    ]
    unseen_flags = find_unseen_pairs(get_training_corpus(model), trace, has_boundaries)
    for position, token in enumerate(trace.tokens if has_future_tokens else trace.tokens[:step]):
        variants: list[ChipVariant] = ["forced"] if position in forced_positions else []
        held_keys = ["held"] if not variants and position < max(forced_positions, default=0) else []
        variants += ["unseen"] if unseen_flags[position] else []
        title = " ".join(t(f"step.chip.{name}") for name in (*held_keys, *variants, "branch"))
        variants += ["faded"] if position >= step else []
        parts.append(markup.create_chip(token, *variants, title=title, click_value=position))
    ending = trace.get_ending(step)
    if ending in ("length", "banned"):
        parts.append(_format_note(ending))
    elif not ending and not has_future_tokens:
        parts.append(_format_note("next"))
    generated_tokens = trace.tokens[:-1] if trace.ending == "end" else trace.tokens
    text = markup.create_text_line(
        model.reading,
        [*prompt, *(generated_tokens if has_future_tokens else generated_tokens[:step])],
    )
    template = Markup(
        '<div class="step-sentence" data-seeks><div class="step-written">{}{}</div></div>'
    )
    return template.format(
        Markup('<span class="pg-chips">{}</span>').format(markup.join_html(parts)), text
    )


def format_link(name: str, **values: object) -> Markup:
    """Format a button that sends the command `name`. `values` fill its label's placeholders."""
    button = Markup('<button class="step-link" data-pick="{}" title="{}">{}</button>')
    label = t(f"step.links.{name}.label", **values)
    return button.format(name, t(f"step.links.{name}.help"), label)


def _format_note(name: str) -> Markup:
    note = Markup('<span class="step-note {}" title="{}">{}</span>')
    return note.format(name, t(f"step.notes.{name}.help"), t(f"step.notes.{name}.label"))
