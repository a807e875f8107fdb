"""The Corpus page's next-token view: the prompt, candidate bars and generation buttons."""

from dataclasses import replace

import streamlit as st

from playground import Strategy, generate
from playground.settings.limits import LIMITS
from playground.text import END, START, format_token
from playground_ui.locale.language import t
from playground_ui.runtime import state
from playground_ui.runtime.cache import call_cached
from playground_ui.views.corpus import data, tables
from playground_ui.views.corpus.data import Draft
from playground_ui.widgets import figures, inputs, markup
from playground_ui.widgets.buttons import render_button

_SEED_OFFSET = 2  # Makes a new user's first two sentences read well in both languages.


def render_next_token() -> None:
    """Render the next-token view. It always uses the n-gram model, which alone has counts."""
    with st.container(horizontal=True, vertical_alignment="top", key="writing"):
        inputs.render_prompt_input(width=200)
        render_button(
            t("corpus.write.sentence"), type="primary", on_click=_generate_tokens, args=(True,)
        )
        render_button(t("corpus.write.token"), on_click=_generate_tokens, args=(False,))
    model = state.get_backoff_model()
    draft = Draft.from_settings(model, state.get_settings())
    next_tokens = call_cached(
        data.compute_next_tokens, model, draft.preceding_tokens, draft.selected_token
    )
    figure = markup.join_html(
        [
            tables.build_draft_html(draft, model),
            tables.build_candidate_table(next_tokens, draft.selected_token),
        ]
    )
    # An exported figure must name the n-gram model even if a neural model is selected.
    is_neural = state.get_settings().model_kind != "ngram"
    with figures.render_savable_figure("next-token", t("corpus.title"), has_both_models=is_neural):
        markup.render_clickable(figure, _handle_click, key="next-token")
        markup.render_caption(_explain_distribution(next_tokens))
    markup.render_caption(
        t("corpus.write.hint_written" if draft.generated_tokens else "corpus.write.hint")
    )


def _explain_distribution(next_tokens: data.NextTokens) -> str:
    context = " ".join(map(format_token, next_tokens.context))
    if next_tokens.context_count is None:
        explanation = t("corpus.why.imported")
    elif not next_tokens.context:
        explanation = t("corpus.why.no_context")
    elif not next_tokens.context_count:
        explanation = t(
            f"corpus.why.{'even' if next_tokens.is_uniform else 'backed_off'}", context=context
        )
    elif next_tokens.context == (START,):
        explanation = t("corpus.why.start")
    else:
        explanation = t("corpus.why.seen", context=context)
    if next_tokens.is_smoothed:
        explanation += " " + t("corpus.why.smoothing")
    if state.get_settings().model_kind != "ngram":
        explanation += " " + t("corpus.why.not_neural")
    return explanation


def _generate_tokens(is_full_sentence: bool) -> None:
    """Sample one token or a full sentence from the model, starting at the selected position.

    After the end of a sentence, sampling restarts from the prompt.
    """
    settings, model = state.get_settings(), state.get_backoff_model()
    draft, draw_count = Draft.from_settings(model, settings), settings.views.corpus.draws
    if draft.selected_token == END or draft.position >= LIMITS.new_tokens:
        draft = replace(draft, position=0)
    length = (
        min(settings.max_new_tokens, LIMITS.new_tokens - draft.position) if is_full_sentence else 1
    )
    seed = settings.seed + _SEED_OFFSET + draw_count
    samples = generate(model, Strategy(), draft.preceding_tokens, 1, length, seed)
    end_tokens = [END] if samples.endings[0] == "end" else []
    new_tokens = [*samples[0][len(draft.preceding_tokens) :], *end_tokens]
    _store_draft(
        draft.replace_suffix(new_tokens, should_advance=not is_full_sentence), draws=draw_count + 1
    )


def _handle_click(command: str) -> None:
    """Run a click's command: `at:3` selects position 3, and `add:cat` writes "cat" there."""
    action, _, value = command.partition(":")
    model = state.get_backoff_model()
    draft = Draft.from_settings(model, state.get_settings())
    if action == "at" and value.isdecimal():
        _store_draft(replace(draft, position=min(int(value), len(draft.generated_tokens))))
    elif action == "add" and model.ids_of([value])[0] >= 0:
        _store_draft(draft.replace_suffix([value], should_advance=True))


def _store_draft(draft: Draft, **extra_fields: int) -> None:
    prompt = state.get_settings().prompt
    state.update_fields(
        "views.corpus",
        written=draft.generated_tokens,
        written_after=prompt,
        at=draft.position,
        **extra_fields,
    )
