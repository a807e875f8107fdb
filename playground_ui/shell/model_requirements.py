"""Checks a page's requirements of the model, and shows a notice if one is not met."""

from typing import Literal

from playground.settings import Source
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import navigation, neural_models, saved_texts, state
from playground_ui.widgets import markup
from playground_ui.widgets.buttons import render_button

ModelRequirement = Literal["ngram", "corpus"]
""""ngram" excludes a neural model, and "corpus" excludes an ARPA file, which has no text."""


def require_model_features(*requirements: ModelRequirement) -> None:
    """Stop the page with a notice and a fix button unless the model meets all `requirements`."""
    settings = state.get_settings()
    if "ngram" in requirements and settings.model_kind == "neural":
        name = neural_models.resolve_model_name(settings.neural_model)
        markup.render_notice(t("models.needs.ngram", name=name))
        render_button(
            t("models.use_ngram"),
            key="use-ngram",
            on_click=lambda: state.edit_settings(lambda current: current.select_model(None)),
            type="primary",
        )
        raise navigation.StopPage
    if "corpus" in requirements and settings.source.kind == "arpa":
        markup.render_notice(t("models.needs.corpus"))
        render_button(
            t("models.use_text"), key="use-text", on_click=_select_text_source, type="primary"
        )
        raise navigation.StopPage


def _select_text_source() -> None:
    """Select the visitor's latest saved text or, without one, an example."""
    sources = (entry.source for entry in saved_texts.get_saved_texts().entries.values())
    example = Source.from_example(f"town_{language.get_language()}")
    state.set_value(
        "source", next((source for source in sources if source.kind == "text"), example)
    )
