"""The Markov chain page's notices, headings and statistics."""

import math

from playground.markov.chain import Asymptotics, ChainTrajectory
from playground.text import END, START, format_token
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.markov.data import ChainSpec, build_chain_spec
from playground_ui.widgets import formats, labels, markup
from playground_ui.widgets.markup import Markup


def render_chain_notices(chain_spec: ChainSpec) -> None:
    """Render a notice for each way in which the chain differs from the settings."""
    if (order := state.get_settings().model.order) != 2:
        markup.render_notice(t("markov.bigram", order=order))
    if chain_spec.refusal_reason:
        markup.render_notice(
            t(f"markov.refused.{chain_spec.refusal_reason.removeprefix('exact.')}"), "warning"
        )
    if chain_spec.start == END and chain_spec.model.end_id >= 0:
        markup.render_notice(t("markov.start.end"), "warning")
    if chain_spec.start != START and chain_spec.model.ids_of([chain_spec.start])[0] < 0:
        markup.render_caption(
            markup.create_chip(chain_spec.start, "unknown"), " ", t("markov.start.unknown")
        )
    if chain_spec.model.lexicon.start_id >= 0 and chain_spec.strategy is None:
        markup.render_caption(t("markov.counted"))
    if not chain_spec.model.smoother.is_normalized:
        markup.render_caption(t("markov.normalised"))


def build_chain_statistics(
    chain_spec: ChainSpec, walk: ChainTrajectory, step: int, asymptotics: Asymptotics
) -> Markup:
    """Format the start token, the mass ended by `step`, and the expected and corpus lengths."""
    if not walk.has_end_token:
        return markup.CAPTION_TEMPLATE.format(t("markov.no_ends.chain"))
    values: dict[str, object] = {
        t("markov.figures.start"): markup.create_chip(chain_spec.start),
        t("markov.figures.ended", k=step): formats.format_percent(walk.ended_mass[step]),
        t("markov.figures.length"): _format_expected_length(asymptotics),
    }
    mean_length, remark = chain_spec.model.corpus.token_count / len(chain_spec.model.corpus), ""
    if asymptotics.expected_length == math.inf:
        values[t("markov.figures.ever")] = formats.format_percent(asymptotics.end_probability)
        remark = t("markov.endless")
    elif asymptotics.expected_length is None:
        remark = t("markov.unsolved")
    elif chain_spec.start == START and not math.isclose(
        asymptotics.expected_length, mean_length, rel_tol=0.2
    ):
        remark = t("markov.unlike_corpus")
    if chain_spec.start == START:
        values[t("markov.figures.corpus")] = formats.format_number(mean_length)
    return markup.create_statistics_row(values) + (
        markup.CAPTION_TEMPLATE.format(remark) if remark else ""
    )


def build_diagram_heading(walk: ChainTrajectory, step: int) -> Markup:
    """Build the diagram's heading, with the mass on the states that are not drawn."""
    description, hidden_mass = t("markov.diagram.about", k=step), 1 - walk.states[step].sum()
    if hidden_mass > 1e-9:
        description += " " + t(
            "markov.diagram.elsewhere", share=formats.format_adaptive_percent(hidden_mass)
        )
    return markup.create_heading(t("markov.diagram.title"), description)


def build_distribution_heading(walk: ChainTrajectory, step: int) -> Markup:
    """Build the distribution chart's heading, with the mass of X(`step`) that has no bar."""
    masses = {"others": walk.remaining_mass[step], "ended": walk.ended_mass[step]}
    sentences = [
        t(f"markov.now.{name}", share=formats.format_adaptive_percent(p))
        for name, p in masses.items()
        if p
    ]
    description = (
        " ".join(sentences) if step in walk.top_tokens.step.to_numpy() else t("markov.now.over")
    )
    return markup.create_heading(t("markov.now.title", k=step), description or t("markov.now.all"))


def list_chain_details() -> list[str]:
    """List the chain's details for an exported figure, other than its corpus and model."""
    chain_spec = build_chain_spec()
    values = {
        "start": format_token(chain_spec.start),
        "strategy": labels.format_stage_chain(chain_spec.strategy)
        if chain_spec.strategy
        else t("markov.strategy.none"),
    }
    lines = [f"{t(f'markov.{name}.label')}: {value}" for name, value in values.items()]
    order = state.get_settings().model.order
    return lines if order == 2 else [*lines, t("markov.bigram", order=order)]


def _format_expected_length(asymptotics: Asymptotics) -> str:
    if asymptotics.length_lower_bound:
        return f"> {formats.format_number(asymptotics.length_lower_bound)}"
    return formats.format_number(asymptotics.expected_length)
