"""The tree and its tables, and the frame that fills them at one step."""

from playground.decoding.traces.beam_tree import BeamTree
from playground.settings import Settings
from playground_ui import t
from playground_ui.figure.model import Figure, Frame, create_slot, encode_chart
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.views.beam import charts, data, tables
from playground_ui.views.beam.data import SelectedBeam
from playground_ui.widgets import figures, labels, markup, plot
from playground_ui.widgets.markup import Markup


def build_frame(settings: Settings) -> Frame:
    """Build the tree's data, the legend, the narration and the tables at the current step."""
    selected_beam = data.get_selected_beam(settings)
    tree = data.load_tree(selected_beam)
    step, is_start_aligned = data.get_current_step(tree), data.is_start_aligned()
    layout = data.load_layout(tree, step)
    return {
        "tree": encode_chart(layout.tables, width=layout.width, height=layout.height),
        "beam-legend": charts.format_legend(
            selected_beam.colour, data.get_greedy_colour(), is_start_aligned
        ),
        "beam-narration": markup.create_notice(tables.describe_step(tree, step, is_start_aligned)),
        "beam-pool": tables.format_pool(tree, step, selected_beam.beam.width),
        "beam-ranking": tables.format_ranking(tree, step),
    }


def render_tree(selected_beam: SelectedBeam, frame: Frame) -> None:
    """Render the tree chart and its legend from `frame`, as a savable figure."""
    details = [labels.format_stage_chain(selected_beam.beam), *figures.list_decoding_details()]
    colours = selected_beam.colour, data.get_greedy_colour()
    chart = plot.create_chart(charts.build_tree_chart, *colours, alt=t("beam.alt"), height=0)
    layout = Markup('<div class="pg-beam-tree">{}</div>').format(create_slot("tree"))
    with figures.render_savable_figure("beam", t("beam.title"), details.copy):
        render_figure(Figure(layout, {"tree": frame["tree"]}, {"tree": chart}), "beam-tree")
        markup.render_slot("beam-legend", frame)


def render_tables(tree: BeamTree, frame: Frame) -> None:
    """Render the narration, the comparison with greedy, the pool and the ranking."""
    names = "beam-narration", "beam-pool", "beam-ranking"
    narration, pool, ranking = map(create_slot, names)
    layout = Markup(
        '<div class="pg-beam-tables">{}{}{}<details><summary>{}</summary>{}</details></div>'
    ).format(narration, tables.format_greedy_comparison(tree), pool, t("beam.ranking"), ranking)
    render_figure(Figure(layout, {name: frame[name] for name in names}), "beam-tables")
