"""Callbacks of the page's buttons and clicks, and of the links to it from other pages."""

from dataclasses import replace
from typing import Any

from playground.decoding import Beam, Samples, Strategy
from playground.decoding.protocol import NO_TOKEN, LanguageModel, has_prefix_states
from playground.decoding.traces.decision import find_search_prefix
from playground.decoding.traces.trace import build_branch_spec
from playground.errors import PlaygroundError
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.settings.views.step import UNLISTED_SLOT, Branch, Replay, StepView
from playground.text import START, format_token
from playground_ui.figure.streamlit_host import apply_events
from playground_ui.runtime import jobs, navigation, state
from playground_ui.views.step import data
from playground_ui.views.step.data import Panel, PanelData, get_neural_model_name
from playground_ui.widgets import editor


def go_to_step(step: int) -> None:
    """Set the current step. Going to the length limit also confirms pending jobs."""
    state.set_value("views.step.step", step)
    if step == state.get_settings().max_new_tokens:  # "Run to the end" requests all the work.
        jobs.confirm_jobs()


def reset_steps() -> None:
    """Return to step 0 and discard all branches."""
    _update_view(step=0, branches=())


def show_next_sample() -> None:
    """Advance to the next sample index, which leaves the seed and the other pages unchanged."""
    show_sample(_get_view().sample + 1)


def show_sample(sample_index: int) -> None:
    """Show the sample at the zero-based `sample_index` and discard all branches."""
    _update_view(sample=sample_index, branches=())


def set_context(context: str) -> None:
    """Set the context mode: "own", "shared" or "models".

    On a switch to "models", an opened strategy becomes the one that both models run.
    """
    opened_slot = _get_view().opened if context == "models" else None
    leader_fields = {} if opened_slot is None else {"leader": opened_slot, "opened": None}
    state.update_fields("views.step", context=context, opened_model=None, **leader_fields)
    jobs.confirm_jobs()


def set_leader(slot: int) -> None:
    """Make the strategy in `slot` the leader, whose sentence the other panels follow."""
    state.update_fields("views.step", leader=slot)


def force_token(panel: Panel, position: int, token: str) -> None:
    """Force `token` at `position` of the panel's sentence and drop the tokens after it."""
    for panel_data in _find_panel_data(panel):
        if position <= len(panel_data.leader_trace.tokens):
            spec = build_branch_spec(panel_data.model, panel_data.leader_trace, position, token)
            branches = data.replace_branch(state.get_settings(), panel_data.leader, spec)
            _update_view(branches=branches, step=position + 1)


def force_typed_token(panel: Panel, typed_text: str) -> None:
    """Force the token parsed from `typed_text` at the current position, or report the error."""
    apply_events()  # The same request may also change the current step.
    for panel_data in _find_panel_data(panel) if typed_text else ():
        try:
            force_token(panel, panel_data.position, parse_typed_token(panel_data.model, typed_text))
        except PlaygroundError as error:
            state.report_error(error)


def parse_typed_token(model: LanguageModel, typed_text: str) -> str:
    """Return the token whose spelling or label is `typed_text`, or else tokenize the text.

    Raises:
        PlaygroundError: If the text contains `<s>`, splits into several tokens, or is a token
            that `model` cannot generate.
    """
    if START in typed_text.lower() and data.has_boundary_tokens(model):
        raise PlaygroundError("step.force.start")
    label_matches = (token for token in model.vocabulary if format_token(token) == typed_text)
    token = typed_text if model.ids_of([typed_text])[0] != NO_TOKEN else next(label_matches, None)
    tokens = (
        [token] if token else model.reading.tokens(typed_text) or [typed_text.strip() or typed_text]
    )
    if len(tokens) > 1:
        raise PlaygroundError("step.force.several", tokens=" · ".join(map(format_token, tokens)))
    if model.ids_of(tokens)[0] in (NO_TOKEN, *model.excluded_ids):
        raise PlaygroundError("arguments.forced", token=format_token(tokens[0]))
    return tokens[0]


def run_command(panel: Panel, name: str) -> None:
    """Run the command `name` of a link that was clicked in `panel`."""
    match name:
        case "open" | "sliders" if _get_view().context == "models":
            state.update_fields("views.step", opened_model=panel.model_type)
        case "open" | "sliders":
            state.update_fields("views.step", opened=panel.slot)
        case "close":
            state.update_fields("views.step", opened=None, opened_model=None)
        case "lead":
            set_leader(panel.slot)
        case "edit":
            editor.open_editor(panel.slot)
        case "dismiss":
            state.edit_settings(_move_unlisted, is_undoable=True)
        case "adopt":
            state.edit_settings(_adopt_unlisted)
    jobs.confirm_jobs()


def open_tree(panel: Panel) -> None:
    """Switch to the Beam page and show the search that `panel` displays."""
    for panel_data in _find_panel_data(panel):
        settings, slot, beam = state.get_settings(), panel.slot, panel_data.panel.method
        if not isinstance(beam, Beam):
            return
        prefix = find_search_prefix(panel_data.model, panel_data.panel_trace, panel_data.position)
        forced_positions = tuple(
            position
            for position in panel_data.panel_trace.spec.forced_positions
            if position < len(prefix)
        )
        branches = (
            (Branch(slot, settings.prompt, prefix, forced_positions, panel.model_name),)
            if prefix
            else ()
        )
        unlisted_beam = beam if slot == UNLISTED_SLOT else settings.views.beam.spare
        state.update_fields(
            "views.beam", slot=slot, spare=unlisted_beam, branches=branches, step=None
        )
        if state.get_settings().model_kind != panel.model_type:
            state.set_value("model_kind", panel.model_type)
        navigation.request_page_switch("beam")


def _adopt_unlisted(settings: Settings) -> Settings:
    """Return `settings` with the unlisted strategy moved into the strategy list."""
    if (method := settings.views.step.guest) is None:
        return settings
    settings = settings.add_strategy(method)
    return _move_unlisted(settings, settings.strategies[-1].slot)


def _move_unlisted(settings: Settings, slot: int | None = None) -> Settings:
    """Remove the unlisted strategy. References to it move to `slot`, or are dropped if `None`."""
    view = settings.views.step
    branches = [branch for branch in view.branches if branch.slot != UNLISTED_SLOT]
    if slot is not None:
        branches += [
            replace(branch, slot=slot) for branch in view.branches if branch.slot == UNLISTED_SLOT
        ]
    opened, leader = (
        slot if old_slot == UNLISTED_SLOT else old_slot for old_slot in (view.opened, view.leader)
    )
    view = replace(view, guest=None, opened=opened, leader=leader, branches=tuple(branches))
    return replace_path_value(settings, "views.step", view)


def _get_view() -> StepView:
    return state.get_settings().views.step


def _find_panel_data(panel: Panel) -> list[PanelData]:
    """Return a list of the panel's current data, which is empty if the panel is not visible."""
    try:
        return [
            panel_data
            for panel_data in data.load_visible_panels()
            if panel_data.panel.key == panel.key
        ]
    except PlaygroundError:
        return []


def _update_view(**fields: Any) -> None:
    """Update `fields` of the Step view. A change of the branches is undoable."""
    view = replace(_get_view(), **fields)
    has_branch_change = view.branches != _get_view().branches
    jobs.confirm_jobs()  # First: an interruption after the edit would apply "New draws" twice.
    state.edit_settings(
        lambda settings: replace_path_value(settings, "views.step", view),
        is_undoable=has_branch_change,
    )


def open_sample(
    model: LanguageModel, method: Strategy | Beam, samples: Samples, sample_index: int
) -> None:
    """Switch to the Step page and replay a sample of `method`, which may be unlisted."""
    tokens = None
    if has_prefix_states(model):
        end_tokens = (
            [model.vocabulary[model.end_ids[0]]] if samples.endings[sample_index] == "end" else []
        )
        tokens = (*samples[sample_index][len(samples.prompt) :], *end_tokens)
    if state.edit_settings(
        lambda settings: build_replay_settings(settings, method, sample_index, tokens)
    ):
        navigation.request_page_switch("step")


def build_replay_settings(
    settings: Settings,
    method: Strategy | Beam,
    sample_index: int,
    tokens: tuple[str, ...] | None = None,
) -> Settings:
    """Return settings that show every position of a sample in the funnel.

    The sample is the n-gram model's if `tokens` is None. Otherwise it is the neural model's, and
    `tokens` are its generated tokens.
    """
    slot = next(
        (entry.slot for entry in settings.strategies if entry.method == method), UNLISTED_SLOT
    )
    sample_parameters = settings.prompt, settings.max_new_tokens, settings.seed, sample_index
    view = StepView(
        step=settings.max_new_tokens,
        sample=sample_index,
        opened=slot,
        guest=method if slot == UNLISTED_SLOT else None,
        rows=settings.views.step.rows,
        replay=None
        if tokens is None
        else Replay(get_neural_model_name(settings), method, *sample_parameters, tokens),
        scale=settings.views.step.scale,
    )
    settings = replace(settings, model_kind="ngram" if tokens is None else "neural")
    return replace_path_value(settings, "views.step", view)
