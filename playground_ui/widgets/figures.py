"""Export of a figure as SVG or PNG, with its legend, its title and its settings.

The browser renders the file from the DOM, so charts and HTML need no export code.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from playground_ui import t
from playground_ui.figure.buttons import create_save_toolbar
from playground_ui.figure.model import Figure
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.runtime import neural_models, state
from playground_ui.widgets import labels, palette, text_list

DetailsFactory = Callable[[], Iterable[str]]

_MAX_PROMPT_LENGTH = 120


@contextmanager
def render_savable_figure(
    name: str, title: str, list_details: DetailsFactory = tuple, *, has_both_models: bool = False
) -> Iterator[None]:
    """Open a container whose contents, except controls, can be saved as `name`.svg or .png.

    `list_details` returns the settings to print in addition to the corpus and the model.
    """
    with st.container(key=f"figure-{name}", gap="xsmall"):
        yield
        colours: dict[str, str] = {
            role: palette.get_role_colour(role) for role in ("paper", "ink", "muted")
        }
        settings = [*_list_model_details(has_both_models), *list_details()]
        toolbar = create_save_toolbar(name, title, settings, colours)
        render_figure(Figure(toolbar), f"save-figure-{name}")


def list_decoding_details(sample_count: int | None = None) -> list[str]:
    """Return labelled lines for the prompt, `sample_count` if given, the length and the seed."""
    settings = state.get_settings()
    prompt = settings.prompt
    if len(prompt) > _MAX_PROMPT_LENGTH:
        prompt = "…" + prompt[-_MAX_PROMPT_LENGTH:]
    values = {
        "prompt": f"“{prompt}”",
        "samples": sample_count and f"{sample_count:,}",
        "length": str(settings.max_new_tokens),
        "seed": str(settings.seed),
    }
    return [f"{t(f'frame.{name}.label')}: {value}" for name, value in values.items() if value]


def _list_model_details(has_both_models: bool) -> Iterator[str]:
    settings = state.get_settings()
    source, model = settings.source, settings.model
    if has_both_models or settings.model_kind == "ngram":
        text_label = text_list.build_text_labels().get(source.text.fingerprint, "")
        name = t(f"examples.{source.example}.title") if source.example else text_label
        if source.kind == "arpa":
            yield f"ARPA: {name}"
        else:
            yield f"{t('frame.corpus.label')}: {name}"
            yield t("figures.tokens", tokens=labels.format_method(source.reading.tokenizer))
            yield t(
                "figures.ngram",
                order=model.order,
                smoother=labels.format_method(model.smoother, model.order),
            )
            flags = {
                "lowercase": source.reading.lowercase,
                "open_vocabulary": model.open_vocabulary,
                "min_count": model.min_count > 1,
                model.boundaries: model.boundaries != "standard",
            }
            yield from (
                t(f"figures.{flag}", count=model.min_count)
                for flag, is_set in flags.items()
                if is_set
            )
    if has_both_models or settings.model_kind == "neural":
        yield t("figures.neural", name=neural_models.resolve_model_name(settings.neural_model))
