"""The summary beside each page's heading: the sentence boundaries and the vocabulary size."""

from playground.errors import PlaygroundError
from playground_ui.locale.language import t
from playground_ui.runtime import models, neural_models, state


def format_model_summary() -> str:
    """Return the summary, or "" if the corpus fails to load, which the page itself reports."""
    settings = state.get_settings()
    if settings.model_kind == "neural":
        return t("models.line.neural", name=neural_models.resolve_model_name(settings.neural_model))
    try:
        boundaries, size = models.get_boundaries_and_vocabulary_size(
            settings.source, settings.model
        )
    except PlaygroundError:
        return ""
    return t(f"models.line.{boundaries}", size=size)
