"""The Score page's controls: the sentence input, the tab, the log base and the selection."""

from dataclasses import replace

import streamlit as st

from playground.knobs import Knob
from playground.ngram import NgramModel
from playground.ngram.chain_rule import SuggestedFix
from playground.settings import Settings, Text
from playground.settings.paths import replace_path_value
from playground_ui import t
from playground_ui.runtime import state
from playground_ui.views.score.data import ScoreData, load_example_text
from playground_ui.widgets import inputs, labels, markup
from playground_ui.widgets.buttons import render_button
from playground_ui.widgets.slider import create_control, render_slider

_LOG_BASES = "2", "e", "10"


def render_sentence_input() -> Text:
    """Render the text area and return the user's sentences, or the examples if it is empty."""
    example_text = load_example_text()
    text = state.get_settings().views.score.text or example_text
    label, help = t("score.text.label"), t("score.text.help")
    inputs.render_text_area(
        label,
        text.content,
        _set_text,
        key="score-text",
        help=help,
        placeholder=example_text.content,
        height=125,
    )
    return text


def render_toolbar(data: ScoreData) -> str:
    """Render the selectors of the tab and the log base, and return the tab to render."""
    ngram_tabs = ["smoothers"] if isinstance(data.model, NgramModel) else []
    tabs = ["chain", "sentences", *ngram_tabs, "network"]
    tab = data.view.tab if data.view.tab in tabs else "chain"
    with st.container(horizontal=True, horizontal_alignment="distribute", key="score-toolbar"):
        inputs.render_select(
            t("score.tab.label"),
            {name: t(f"score.tab.{name}") for name in tabs},
            tab,
            lambda name: state.set_value("views.score.tab", name),
            key="views.score.tab",
            buttons=True,
            wrap=True,
            help=t("score.tab.help"),
        )
        bases = {base: t(f"score.base.{base}") for base in _LOG_BASES}
        label, help = t("score.base.label"), t("score.base.help")
        inputs.render_setting_select("views.score.base", label, bases, help, buttons=True)
    return tab


def render_position_slider(data: ScoreData) -> None:
    """Render the token position slider if the sentence is too long to show in full."""
    length = len(data.score.tokens)
    if len(data.visible_indices) < length:
        caption = t(
            "score.stretch",
            first=data.visible_indices.start + 1,
            last=data.visible_indices.stop,
            total=length,
        )
        render_index_slider("position", data.position, length, caption)


def render_index_slider(field: str, index: int, length: int, caption: str) -> None:
    """Render a 1-based slider for the view's 0-based `field`, "position" or "word"."""

    def set_index(number: int) -> None:
        state.set_value(f"views.score.{field}", number - 1)

    label, help = t(f"score.{field}.label"), t(f"score.{field}.help")
    knob = Knob(1, (1, length), (1, length), 1)
    with st.container(gap="xsmall"):
        control = create_control(label, index + 1, knob, set_index, help=help, is_live=True)
        render_slider(control, f"score-{field}")
        markup.render_caption(caption)


def render_remedy_button(remedy: SuggestedFix) -> None:
    """Render the button that applies `remedy` to the model settings."""
    if remedy.smoother is None:
        label = t("score.remedy.open")
    else:
        change = "both" if remedy.open_vocabulary else "smooth"
        label = t(f"score.remedy.{change}", smoother=labels.format_method(remedy.smoother))
    render_button(label, "remedy", t("score.remedy.help"), on_click=_apply_remedy, args=(remedy,))


def set_focus(sentence_index: int, position: int | None = None) -> bool:
    """Select a sentence and a token `position`, and return whether the edit was accepted."""
    return state.update_fields("views.score", sentence=sentence_index, position=position, word=None)


def _set_text(content: str) -> None:
    def replace_text(settings: Settings) -> Settings:
        text = Text(content if content.strip() else "")
        view = replace(settings.views.score, text=text, sentence=None, position=None, word=None)
        return replace_path_value(settings, "views.score", view)

    state.edit_settings(replace_text)


def _apply_remedy(remedy: SuggestedFix) -> None:
    changes: dict[str, object] = {"open_vocabulary": True} if remedy.open_vocabulary else {}
    state.update_fields(
        "model", **changes, **{"smoother": remedy.smoother} if remedy.smoother else {}
    )
