"""The page's figures, each under its heading, and the frame that fills them at one step."""

from contextlib import AbstractContextManager

import streamlit as st

from playground.markov.chain import Asymptotics, ChainTrajectory
from playground.settings import Settings
from playground_ui import t
from playground_ui.figure.model import Figure, Frame, encode_chart
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.views.markov import charts, data, diagram, text
from playground_ui.widgets import figures, markup, plot

_CHART_HEIGHT = 350


def build_frame(settings: Settings) -> Frame:
    """Build every slot that depends on the step count."""
    chain_spec, step = data.build_chain_spec(), settings.views.markov.steps
    walk = chain_spec.compute_walk()
    return build_walk_frame(walk, step) | build_summary_frame(chain_spec, walk, step)


def build_walk_frame(walk: ChainTrajectory, step: int) -> Frame:
    """Build the slots of the state diagram, distribution chart and flow cursor at `step`."""
    return {
        "markov-diagram-heading": text.build_diagram_heading(walk, step),
        diagram.STATES_SLOT: diagram.create_states(walk, step),
        "markov-now-heading": text.build_distribution_heading(walk, step),
        "markov-now": encode_chart({"rows": charts.build_distribution_rows(walk, step)}),
        "markov-flow": encode_chart(charts.build_flow_cursor_tables(walk, step)),
    }


def build_summary_frame(chain_spec: data.ChainSpec, walk: ChainTrajectory, step: int) -> Frame:
    """Build the slot of the chain's statistics, which requires solving its asymptotics."""
    return {
        "markov-summary": text.build_chain_statistics(
            chain_spec, walk, step, chain_spec.compute_asymptotics()
        )
    }


def render_state_diagram(walk: ChainTrajectory, frame: Frame) -> None:
    """Render the state diagram and its heading, as a savable figure."""
    with _render_savable_figure("diagram"):
        markup.render_slot("markov-diagram-heading", frame)
        diagram_frame = {diagram.STATES_SLOT: frame[diagram.STATES_SLOT]}
        render_figure(Figure(diagram.create_diagram(walk), diagram_frame), "markov-diagram")


def render_distribution(walk: ChainTrajectory, frame: Frame) -> None:
    """Render the bar chart of the distribution at the current step, as a savable figure."""
    row_count = max(walk.top_tokens.step.value_counts().tolist(), default=1)
    key, alt = "markov-now", t("markov.now.alt")
    with _render_savable_figure("distribution"):
        markup.render_slot("markov-now-heading", frame)
        plot.render_chart(
            charts.build_distribution_chart,
            row_count,
            data=frame[key],
            alt=alt,
            key=key,
            height=_CHART_HEIGHT,
        )


def render_flow(walk: ChainTrajectory, step: int) -> None:
    """Render the chart of token probabilities by step, with `step` outlined."""
    if walk.flow.empty:  # The sentence ends at the first step.
        return
    with _render_savable_figure("steps"):
        markup.render_heading(t("markov.flow.title"), t("markov.flow.about"))
        plot.render_chart(
            charts.build_flow_chart,
            data=charts.build_flow_tables(walk, step),
            alt=t("markov.flow.alt"),
            key="markov-flow",
            height=_CHART_HEIGHT,
            seek_field="step",
        )


def render_long_run(walk: ChainTrajectory, asymptotics: Asymptotics) -> None:
    """Render the long-run chart, or a notice if the long-run distribution is unsolved."""
    title = t("markov.long_run.title")
    if asymptotics.long_run_table is None:
        markup.render_heading(title)
        markup.render_notice(t("markov.unsolved"))
        return
    rows, alt = charts.build_long_run_rows(asymptotics.long_run_table), t("markov.long_run.alt")
    with _render_savable_figure("long-run"):
        description = t(
            "markov.long_run.about" if walk.has_end_token else "markov.no_ends.long_run"
        )
        markup.render_heading(title, description)
        plot.render_chart(
            charts.build_long_run_chart,
            data=rows,
            alt=alt,
            key="markov-long-run",
            height=_CHART_HEIGHT,
        )


def render_matrix_formula(walk: ChainTrajectory) -> None:
    """Render the formula for X(k) and its caption."""
    with st.container(key="markov-matrix", gap="xsmall"):
        st.latex(r"X(k) = P^k X(0), \quad P_{ij} = P(w_i \mid w_j)")
        markup.render_caption(
            t("markov.matrix"), " ", t("markov.absorbing") if walk.has_end_token else ""
        )


def _render_savable_figure(name: str) -> AbstractContextManager[None]:
    return figures.render_savable_figure(
        f"markov-{name}", t("frame.pages.markov"), text.list_chain_details
    )
