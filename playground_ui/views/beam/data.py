"""The Beam page's data: the selected beam, its search tree and the loop example."""

from dataclasses import dataclass, replace

from playground.decoding import Beam, Greedy, Strategy
from playground.decoding.cost import estimate_decoding_bytes
from playground.decoding.traces.beam_tree import BeamTree, build_beam_tree
from playground.decoding.traces.trace import SampleSpec
from playground.settings import Entry, ModelSettings, Settings
from playground.settings.paths import get_path_value, replace_path_value
from playground.settings.views.beam import BeamView
from playground.settings.views.step import UNLISTED_SLOT
from playground.text import EXAMPLES, START, format_token
from playground_ui.locale.language import t
from playground_ui.runtime import jobs, state
from playground_ui.runtime.cache import call_cached, call_cached_for_display
from playground_ui.views.beam.layout import MAX_VISIBLE_STEP_COUNT, TreeLayout, compute_layout
from playground_ui.views.step.data import find_branch, get_selected_model_name, has_boundary_tokens
from playground_ui.widgets import palette


@dataclass(frozen=True)
class SelectedBeam:
    """The beam search that the page displays, with its strategy slot."""

    slot: int
    beam: Beam
    path: str
    """The settings path of `beam`."""

    @property
    def colour(self) -> str:
        """The slot's colour, or the accent colour for an unlisted beam."""
        return (
            palette.get_role_colour("accent")
            if self.slot == UNLISTED_SLOT
            else palette.get_slot_colour(self.slot)
        )


def list_beam_entries(settings: Settings) -> list[Entry]:
    """Return the entries of the strategy list whose method is a beam search."""
    return [entry for entry in settings.strategies if isinstance(entry.method, Beam)]


def get_selected_beam(settings: Settings) -> SelectedBeam:
    """Return the selected beam, by default the first listed one, so that all pages agree."""
    view = settings.views.beam
    entries = sorted(list_beam_entries(settings), key=lambda entry: entry.slot != view.slot)
    if view.slot == UNLISTED_SLOT or not entries:
        return SelectedBeam(UNLISTED_SLOT, view.spare, "views.beam.spare")
    path = f"{settings.get_entry_path(entries[0])}.method"
    return SelectedBeam(entries[0].slot, get_path_value(settings, path), path)


def load_tree(selected_beam: SelectedBeam) -> BeamTree:
    """Return the cached search tree of `selected_beam`, starting after its branch, if any."""
    settings, model = state.get_settings(), state.get_selected_model()
    spec = SampleSpec(tuple(model.reading.tokens(settings.prompt)), settings.max_new_tokens)
    branches = settings.views.beam.branches
    if branch := find_branch(
        branches, selected_beam.slot, get_selected_model_name(settings), settings.prompt
    ):
        spec = replace(spec, prefix=branch.tokens, forced_positions=branch.forced_positions)
    sizes = len(spec.prompt), 1, spec.max_new_tokens
    nbytes = estimate_decoding_bytes(model, selected_beam.beam, *sizes)
    with jobs.declare_job(t("beam.working"), nbytes, t("beam.lower")):
        return call_cached(build_beam_tree, model, selected_beam.beam, spec)


def load_layout(tree: BeamTree, step: int) -> TreeLayout:
    """Return the cached layout of `tree` up to `step`."""
    spec, settings = tree.spec, state.get_settings()
    empty_prompt_label = START if has_boundary_tokens(state.get_selected_model()) else "∅"
    prompt_label = settings.prompt.strip() if spec.prompt else empty_prompt_label
    root_label = " ".join([prompt_label, *map(format_token, spec.prefix)])
    last_visible_step = min(step, MAX_VISIBLE_STEP_COUNT) if is_start_aligned() else step
    score_field = settings.views.beam.numbers
    return call_cached_for_display(
        compute_layout,
        tree,
        last_visible_step,
        score_field,
        " ".join(root_label.split()),
        last_visible_step == step,
    )


def get_greedy_colour() -> str:
    """Return the colour of the listed greedy strategy, or the text colour if there is none."""
    slots = (
        entry.slot
        for entry in state.get_settings().strategies
        if entry.method == Strategy(Greedy())
    )
    return next(map(palette.get_slot_colour, slots), palette.get_role_colour("ink"))


def is_start_aligned() -> bool:
    """Return whether an overflowing tree shows its start, as it does until the user steps."""
    return state.get_settings().views.beam.step is None


def get_current_step(tree: BeamTree) -> int:
    """Return the selected step, clamped to the last step of `tree`, which is the default."""
    step = state.get_settings().views.beam.step
    return tree.last_step if step is None else min(step, tree.last_step)


def apply_loop_example(settings: Settings, language: str) -> Settings:
    """Return `settings` with the corpus, model and beam of the example on which greedy loops."""
    name, length = f"loop_{language}", Settings().max_new_tokens
    settings = replace(
        settings.select_example(name),
        model_kind="ngram",
        model=ModelSettings(),
        prompt=EXAMPLES[name].prompt,
        max_new_tokens=length,
    )
    settings = replace_path_value(settings, get_selected_beam(settings).path, BeamView().spare)
    return replace_path_value(
        settings, "views.beam", replace(settings.views.beam, step=None, branches=())
    )
