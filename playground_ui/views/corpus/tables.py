"""HTML for the Corpus page: the draft sentence, candidates, statistics and first sentences."""

import numpy as np

from playground.ngram import BackoffModel
from playground.text import END, EXAMPLES, START, Corpus
from playground_ui.locale.language import t
from playground_ui.views.corpus.data import Draft, NextTokens
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup

MAX_SENTENCE_COUNT = 15
MAX_TOKEN_COUNT = 14

_ROW_TEMPLATE = Markup(
    '<{tag} class="{css_class}"{attributes}><span>{name}</span><span class="number">{count}</span>'
    '<span class="bar" style="width:{width:.2%}"></span><span class="number">{percent}</span>'
    "</{tag}>"
)


def build_draft_html(draft: Draft, model: BackoffModel) -> Markup:
    """Build the draft's chips, with the selected position marked and its context underlined.

    A token with a dashed outline never follows its context in the corpus.
    """
    visible_prompt = draft.prompt[-MAX_TOKEN_COUNT:]
    chips = (
        [*map(markup.create_chip, model.lexicon.start_tokens)]
        if visible_prompt == draft.prompt
        else [Markup("…")]
    )
    chips += (markup.create_chip(token, "prompt") for token in visible_prompt)
    selected_chip_index = len(chips) + draft.position
    visible_tokens = (
        draft.generated_tokens if END in draft.generated_tokens else (*draft.generated_tokens, "…")
    )
    all_tokens = [*draft.prompt, *draft.generated_tokens]
    seen_flags = (
        model.score(all_tokens).is_seen[len(draft.prompt) :] if draft.generated_tokens else ()
    )
    for index, token in enumerate(visible_tokens):
        variants: list[markup.ChipVariant] = []
        if index == draft.position:
            variants.append("marked")
        elif index == len(draft.generated_tokens):
            variants.append("boundary")
        elif not seen_flags[index]:
            variants.append("unseen")
        chips.append(markup.create_chip(token, *variants, click_value=f"at:{index}"))
    for index in range(max(selected_chip_index - model.order + 1, 0), selected_chip_index):
        chips[index] = Markup('<span class="pg-context">{}</span>').format(chips[index])
    parts = [markup.create_chip_row(chips)]
    if draft.generated_tokens and model.reading.tokenizer.granularity != "word":
        text = model.reading.join((*visible_prompt, *draft.generated_tokens))
        parts.append(Markup("<p>{}</p>").format(text))
    return Markup('<div class="pg-draft">{}</div>').format(markup.join_html(parts))


def build_candidate_table(next_tokens: NextTokens, selected_token: str | None) -> Markup:
    """Build a button with a bar for each candidate, and a row for the other tokens.

    Bars are scaled to the most probable candidate, so the last row's bar may overflow.
    """
    max_probability = max(candidate.probability for candidate in next_tokens.candidates)
    total = next_tokens.context_count

    def format_row(name: object, count: int | None, probability: float, **fields: object) -> Markup:
        return _ROW_TEMPLATE.format(
            name=name,
            count=t("corpus.bars.times", times=count, total=total) if total else "",
            percent=formats.format_adaptive_percent(probability),
            width=min(probability / max_probability, 1),
            **fields,
        )

    titles = t("corpus.bars.token"), t("corpus.bars.count") if total else ""
    header = Markup('<header><span>{}</span><span class="number">{}</span><span>{}</span></header>')
    rows = [header.format(*titles, t("corpus.bars.probability"))]
    for token, probability, count in next_tokens.candidates:
        chip = (
            markup.create_chip(token, "marked")
            if token == selected_token
            else markup.create_chip(token)
        )
        name = markup.join_html([chip, " ", t("corpus.bars.end")]) if token == END else chip
        rows.append(
            format_row(
                name,
                count,
                probability,
                tag="button",
                css_class="unseen" if count == 0 else "",
                attributes=Markup(' data-pick="add:{}"').format(token),
            )
        )
    if next_tokens.other_token_count:
        is_overflowing = next_tokens.remaining_probability > max_probability
        rows.append(
            format_row(
                t("corpus.bars.others", count=next_tokens.other_token_count),
                next_tokens.remaining_occurrence_count,
                next_tokens.remaining_probability,
                tag="div",
                css_class="others overflowing" if is_overflowing else "others",
                attributes="",
            )
        )
    return Markup('<div class="pg-next">{}</div>').format(markup.join_html(rows))


def render_attribution(name: str) -> None:
    """Render the description, terms of use and source link of the example corpus `name`."""
    parts: list[object] = [t(f"examples.{name}.about"), t(f"examples.{name}.terms")]
    if url := EXAMPLES[name].source:
        link = Markup('<a href="{}" target="_blank" rel="noreferrer">{}</a>')
        parts.append(link.format(url, t("corpus.source")))
    markup.render_caption(markup.join_html(parts, " "))


def render_corpus_statistics(corpus: Corpus) -> None:
    """Render the sentence count, token count and vocabulary size of `corpus`."""
    sizes = {
        t("corpus.sentences"): len(corpus),
        t("corpus.tokens"): corpus.token_count,
        t("corpus.vocabulary"): len(corpus.vocabulary),
    }
    markup.render_html(
        markup.create_statistics_row(
            {name: formats.format_count(size) for name, size in sizes.items()}
        )
    )


def render_arpa_statistics(model: BackoffModel) -> None:
    """Render the number of n-grams of each order that an imported `model` lists."""
    nodes = {order: model.trie.get_node_slice(order) for order in range(1, model.order + 1)}
    listed_masks = {
        n: model.is_listed(np.arange(node_slice.start, node_slice.stop))
        for n, node_slice in nodes.items()
    }
    sizes = {t("arithmetic.gram", n=n): int(mask.sum()) for n, mask in listed_masks.items()}
    markup.render_html(
        markup.create_statistics_row(
            {name: formats.format_count(size) for name, size in sizes.items()}
        )
    )
    markup.render_caption(t("corpus.arpa.imported"))


def render_first_sentences(corpus: Corpus) -> None:
    """Render the first `MAX_SENTENCE_COUNT` sentences of `corpus` as chips."""
    sentences = (corpus[index] for index in range(min(len(corpus), MAX_SENTENCE_COUNT)))
    items = (Markup("<li>{}</li>").format(_build_sentence_chips(tokens)) for tokens in sentences)
    markup.render_html(
        Markup('<ol class="pg-sentences" tabindex="0">{}</ol>').format(markup.join_html(items))
    )


def _build_sentence_chips(tokens: list[str]) -> Markup:
    overflow_count = len(tokens) - MAX_TOKEN_COUNT
    if overflow_count <= 2:
        return markup.create_chip_row([START, *tokens, END])
    overflow_label = Markup('<span class="pg-muted">{}</span>').format(
        t("corpus.more", count=overflow_count)
    )
    return markup.create_chip_row([START, *tokens[:MAX_TOKEN_COUNT], overflow_label, END])
