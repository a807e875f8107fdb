"""HTML tables and text for a beam search: the comparison with greedy, the pool and each step."""

import math

from playground.decoding import BeamResult, Hypothesis
from playground.decoding.traces.beam_paths import backtrack_extensions, list_extensions
from playground.decoding.traces.beam_tree import BeamTree
from playground_ui.locale.language import t
from playground_ui.views.beam.layout import MAX_VISIBLE_STEP_COUNT
from playground_ui.widgets import formats, markup
from playground_ui.widgets.markup import Markup

_MAX_SENTENCE_TOKEN_COUNT = 40
"""The maximum number of tokens displayed per sentence in a table."""


def format_greedy_comparison(tree: BeamTree) -> Markup:
    """Format the section that compares the best hypothesis with the greedy sentence."""
    rows = [
        [t("beam.winner"), *_build_cells(tree, tree.search, tree.search.best)],
        [t("methods.Greedy.name"), *_build_cells(tree, tree.greedy, tree.greedy.best)],
    ]
    return _format_section(
        "contrast",
        describe_greedy_comparison(tree),
        markup.create_table(_build_header(""), rows, numeric_columns=(2, 3, 4)),
    )


def format_pool(tree: BeamTree, step: int, width: int) -> Markup:
    """Format the section that lists the finished hypotheses in the pool at `step`."""
    pool = tree.get_pool(step)
    rows = (
        [rank, *_build_cells(tree, tree.search, hypothesis)]
        for rank, hypothesis in enumerate(pool, 1)
    )
    table = (
        markup.create_table(_build_header("#"), rows, numeric_columns=(2, 3, 4), max_height=440)
        if pool
        else Markup()
    )
    note = t("beam.pool.note", count=len(pool), width=width, step=step)
    return _format_section("pool", note if pool else t("beam.pool.empty"), table)


def format_ranking(tree: BeamTree, step: int) -> Markup:
    """Format the extensions at `step` as a table, in rank order."""
    rows = []
    for index, extension in enumerate(tree.get_extensions(step)):
        tokens = [
            ancestor.token
            for ancestor in backtrack_extensions(
                tree.search, step, index, _MAX_SENTENCE_TOKEN_COUNT + 1
            )
        ]
        numbers = (
            formats.format_number(extension.log_probability, 4),
            formats.format_number(extension.score, 4),
        )
        rows.append(
            [index + 1, format_sentence(tree, tokens), t(f"beam.fate.{extension.fate}"), *numbers]
        )
    names = "sentence", "outcome", "log_probability", "score"
    header = ["#", *(t(f"beam.{name}") for name in names)]
    return markup.create_table(header, rows, numeric_columns=(3, 4), max_height=440)


def format_sentence(tree: BeamTree, new_tokens: list[str]) -> Markup:
    """Format the last tokens of the prompt, the prefix and `new_tokens` as chips."""
    spec = tree.spec
    tokens: list[str] = [
        markup.create_chip(token, "prompt")
        for token in spec.prompt[-_MAX_SENTENCE_TOKEN_COUNT - 1 :]
    ]
    for position, token in enumerate(spec.prefix):
        tokens.append(
            markup.create_chip(token, "forced") if position in spec.forced_positions else token
        )
    tokens += new_tokens
    return markup.join_html(
        [
            "… " if len(tokens) > _MAX_SENTENCE_TOKEN_COUNT else "",
            markup.create_chip_row(tokens[-_MAX_SENTENCE_TOKEN_COUNT:]),
        ]
    )


def _format_section(name: str, note: str, table: Markup) -> Markup:
    section = Markup('<section class="pg-beam-part"><h2>{}</h2><p>{}</p>{}</section>')
    return section.format(t(f"beam.{name}.title"), note, table)


def _build_header(first_title: str) -> list[str]:
    names = "sentence", "log_probability", "length", "score"
    return [first_title, *(t(f"beam.{name}") for name in names)]


def _build_cells(tree: BeamTree, search: BeamResult, hypothesis: Hypothesis) -> list[object]:
    tokens, has_ended = (
        [extension.token for extension in list_extensions(search, hypothesis)],
        hypothesis.ending == "end",
    )
    note = (
        ""
        if has_ended
        else Markup(" <small>{}</small>").format(t(f"beam.ending.{hypothesis.ending}"))
    )
    log_probability, score = (
        formats.format_number(hypothesis.log_probability, 4),
        formats.format_number(hypothesis.score, 4),
    )
    return [
        format_sentence(tree, tokens)
        + note
        + markup.create_text_line(hypothesis.reading, hypothesis.tokens),
        log_probability,
        len(hypothesis.path),
        score,
    ]


def describe_step(tree: BeamTree, step: int, is_start_aligned: bool) -> str:
    """Describe the outcome of `step` and, at the last step, why the search stopped."""
    fates = [extension.fate for extension in tree.get_extensions(step)]
    counts = {fate: fates.count(fate) for fate in ("kept", "finished", "pruned")}
    sentences = [t("beam.told", step=step, best=len(fates), **counts) if step else t("beam.start")]
    if step == tree.last_step:
        sentences.append(_describe_stop_reason(tree))
        if (winning_step := len(tree.search.best.path)) < step and tree.search.best.ending == "end":
            sentences.append(t("beam.won_earlier", step=winning_step))
    if step > MAX_VISIBLE_STEP_COUNT:
        sentences.append(
            t(
                "beam.first_steps" if is_start_aligned else "beam.window",
                count=MAX_VISIBLE_STEP_COUNT,
            )
        )
    return " ".join(sentences)


def describe_greedy_comparison(tree: BeamTree) -> str:
    """Describe how the best hypothesis's score compares with the greedy sentence's."""
    step, beam_score, greedy_score = (
        tree.find_divergence_step(),
        tree.search.best.score,
        tree.greedy.best.score,
    )
    if step is None:
        return t("beam.verdict.same")
    if "banned" in (tree.search.best.ending, tree.greedy.best.ending):
        return t("beam.verdict.stuck", step=step)
    if math.isclose(beam_score, greedy_score):
        return t("beam.verdict.tied", step=step)
    return t(
        "beam.verdict.better" if beam_score > greedy_score else "beam.verdict.worse", step=step
    )


def _describe_stop_reason(tree: BeamTree) -> str:
    active_scores = (
        extension.score
        for extension in tree.get_extensions(tree.last_step)
        if extension.fate == "kept"
    )
    best_active_score, worst_pool_score = next(active_scores, None), tree.search.finished[-1].score
    numbers = {
        "hope": formats.format_number(best_active_score),
        "worst": formats.format_number(worst_pool_score),
    }
    return t(f"beam.stop.{tree.search.stop_reason}", **numbers)
