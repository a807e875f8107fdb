"""Samples as rows of chips. A click on one replays it in the Step page."""

import streamlit as st

from playground.arrays import Ints
from playground.experiments.dials import Decoder
from playground.experiments.runner import Runner
from playground.metrics.measure import get_training_corpus
from playground.metrics.sample_annotations import AnnotatedSample, annotate_samples
from playground_ui import t
from playground_ui.runtime import assets, embedding
from playground_ui.views.step.actions import open_sample
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup

_MAX_PROMPT_TOKENS = 12
"""A longer prompt is truncated to its last tokens."""
_ROW_TEMPLATE = Markup(
    '<button class="pg-sample" data-pick="{sample}" title="{hint}">'
    '<span class="number">{number}</span><span class="tokens">{chips}{tags}</span>'
    '<span class="times">{times}</span><span class="open" aria-hidden="true">→</span></button>'
)


def render_sample_list(
    runner: Runner, method: Decoder, first_indices: Ints, occurrence_counts: Ints, *, key: str
) -> None:
    """Render a clickable row for each sample at `first_indices` of the run of `method`.

    `first_indices` and `occurrence_counts` are slices of the result of `count_distinct_samples`.
    """
    samples = runner.get_run(method).samples
    annotated_samples = annotate_samples(samples, get_training_corpus(runner.model), first_indices)
    end_tokens = [runner.model.vocabulary[token] for token in runner.model.end_ids]
    pairs = zip(annotated_samples, occurrence_counts.tolist(), strict=True)
    rows = [_build_row(*pair, len(samples.prompt), end_tokens) for pair in pairs]

    def replay_sample(sample_index: str) -> None:
        open_sample(runner.model, method, samples, int(sample_index))

    st.html(assets.build_style_element("views/sample_list.css"))
    if embedding.is_embedded():  # An embedded figure must not switch to another page.
        markup.render_html(Markup("<div inert>{}</div>").format(markup.join_html(rows)))
    else:
        markup.render_clickable(markup.join_html(rows), replay_sample, key=key)


def _build_row(
    sample: AnnotatedSample, occurrence_count: int, prompt_length: int, end_tokens: list[str]
) -> Markup:
    def build_chip(index: int) -> Markup:
        token = sample.tokens[index]
        if sample.unseen_pair_mask[index]:
            return markup.create_chip(token, "unseen", title=t("compare.samples.unseen"))
        return (
            markup.create_chip(token, "prompt")
            if index < prompt_length
            else markup.create_chip(token)
        )

    start = max(prompt_length - _MAX_PROMPT_TOKENS, 0)
    chips = [Markup("…")] if start else []
    chips += map(build_chip, range(start, len(sample.tokens)))
    tags = ["copied"] if sample.is_copied else []
    if sample.ending == "end":
        chips.append(markup.create_chip(end_tokens[0], "boundary"))
    else:
        tags.append(sample.ending)
    tag_template = Markup('<span class="pg-tag {}">{}</span>')
    return _ROW_TEMPLATE.format(
        sample=sample.sample_index,
        hint=t("compare.samples.open"),
        number=formats.format_count(sample.sample_index + 1),
        chips=markup.join_html(chips),
        tags=markup.join_html(
            tag_template.format(name, t(f"compare.samples.tags.{name}")) for name in tags
        ),
        times=f"× {formats.format_count(occurrence_count)}" if occurrence_count > 1 else "",
    )
