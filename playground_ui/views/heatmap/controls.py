"""Controls for the heatmap's quantity, scale, visible tokens and selected cell."""

import streamlit as st

from playground.errors import PlaygroundError
from playground.knobs import Knob
from playground.ngram import BackoffModel
from playground.ngram.cells import Cell, find_nearest_cell, parse_input_tokens, require_known_tokens
from playground.ngram.ngrams import Ngrams
from playground.ngram.window import list_frequent_tokens
from playground.settings.views.heatmap import MAX_AXIS_TOKEN_COUNT
from playground.text import format_token
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.runtime.binding import build_widget_arguments
from playground_ui.runtime.cache import call_cached
from playground_ui.views.heatmap import datasets
from playground_ui.views.heatmap.data import HeatmapData, get_window_size
from playground_ui.widgets import downloads, inputs
from playground_ui.widgets.slider import create_control, render_slider

MAX_TOKEN_OPTION_COUNT = 200
"""The number of most frequent tokens in the menu. Any other token can be typed."""


def render_toolbar(data: HeatmapData) -> None:
    """Render the quantity and scale selectors, and the popover that selects tokens."""
    if data.has_counts:
        _render_choice("values", *data.quantities)
    _render_choice("scale", "linear", "log")
    label = t(
        "heatmap.picker.label", shown=len(data.window.tokens), total=len(data.model.vocabulary)
    )
    help = t("heatmap.picker.help")
    popover = st.popover(label, icon=":material/tune:", help=help, key="picker", on_change="rerun")
    if popover.open:
        with popover:
            _render_token_select(data)
            _render_size_slider(data)
            _render_choice("sort", "frequency", "alphabet")
            _render_cell_search(data.model)


def render_download_button(data: HeatmapData) -> None:
    """Render a button that downloads the visible cells as CSV."""
    name = f"{data.model.order}-gram-{data.quantity}.csv"
    downloads.render_csv_download("CSV", name, datasets.build_matrix_table(data).to_pandas)


def store_selected_cell(cell: Cell) -> None:
    """Store `cell` as the selected cell in the view settings."""
    state.update_fields("views.heatmap", context=cell.context, token=cell.token)


def _render_choice(field: str, *options: str) -> None:
    names = {option: t(f"heatmap.{field}.{option}") for option in options}
    label, help = t(f"heatmap.{field}.label"), t(f"heatmap.{field}.help")
    inputs.render_setting_select(
        f"views.heatmap.{field}", label, names, help, buttons=True, wrap=True
    )


def _render_token_select(data: HeatmapData) -> None:
    model, ngrams = data.model, Ngrams.from_model(data.model)
    selected_tokens, frequent_tokens = (
        ngrams.map_to_vocabulary(data.view.picked),
        call_cached(list_frequent_tokens, ngrams, MAX_TOKEN_OPTION_COUNT),
    )
    tokens_by_label = {format_token(token): token for token in (*frequent_tokens, *selected_tokens)}

    def select_tokens(labels: list[str]) -> None:
        tokens: list[str] = []
        for label in labels:
            tokens += (
                [tokens_by_label[label]]
                if label in tokens_by_label
                else _parse_tokens(model, label)
            )
        _check_known_tokens(ngrams, tokens)
        state.update_fields(
            "views.heatmap", picked=ngrams.map_to_vocabulary(tokens), context=(), token=""
        )

    selected_labels = list(map(format_token, selected_tokens))
    st.multiselect(
        t("heatmap.picked.label"),
        list(tokens_by_label),
        selected_labels,
        help=t("heatmap.picked.help"),
        placeholder=t("heatmap.picked.empty"),
        accept_new_options=True,
        select_all=False,
        **inputs.bind_widget("heatmap-picked", selected_labels, select_tokens),
    )


def _render_size_slider(data: HeatmapData) -> None:
    size, size_range = get_window_size(data.model, data.view), (2, MAX_AXIS_TOKEN_COUNT)
    control = create_control(
        t("heatmap.size.label"),
        size,
        Knob(size, size_range, size_range, 1),
        lambda value: state.set_value("views.heatmap.size", value),
        help=t("heatmap.size.help"),
    )
    render_slider(control, "heatmap-size")


def _render_cell_search(model: BackoffModel) -> None:
    def find_cell(text: str) -> None:
        tokens, ngrams = _parse_tokens(model, text), Ngrams.from_model(model)
        if tokens and _check_known_tokens(ngrams, tokens[-1:]):
            if cell := find_nearest_cell(ngrams, tokens[:-1], tokens[-1]):
                store_selected_cell(cell)
            else:
                state.report_error(PlaygroundError("heatmap.no_cell"))

    st.text_input(
        t("heatmap.look_up.label"),
        help=t("heatmap.look_up.help"),
        placeholder=t("heatmap.look_up.empty"),
        **build_widget_arguments("heatmap-look-up", "", find_cell),
    )


def _parse_tokens(model: BackoffModel, text: str) -> list[str]:
    try:
        return parse_input_tokens(model, text)
    except PlaygroundError as error:
        state.report_error(error)
        return []


def _check_known_tokens(ngrams: Ngrams, tokens: list[str]) -> bool:
    """Return whether all `tokens` are in the vocabulary, and report those that are not."""
    try:
        require_known_tokens(ngrams, tokens)
    except PlaygroundError as error:
        state.report_error(error)
        return False
    return True
