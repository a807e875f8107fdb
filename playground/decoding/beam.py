"""Beam search that follows the rules of transformers and records every step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from playground.arrays import Floats, Ints
from playground.decoding.batch import Batch
from playground.decoding.candidates.ranking import ROUNDING_TOLERANCE, rank_scores
from playground.decoding.protocol import LanguageModel, TextCodec, tokenize_prompt
from playground.decoding.samples import Ending, format_truncated_repr
from playground.decoding.stages.penalties import NoRepeatNgram
from playground.decoding.strategy import Strategy
from playground.display import Tabular
from playground.knobs import Method, knob, validate_int
from playground.progress import report_checkpoint

ExtensionStatus = Literal["kept", "finished", "pruned"]
StopReason = Literal["settled", "length", "exhausted"]
""""settled": no running hypothesis scores above the pool. "length": the length limit was
reached. "exhausted": no running hypothesis could be extended.
"""


class Extension(NamedTuple):
    """A running hypothesis plus one token: one of the best candidates at a step.

    Attributes:
        parent: The index of its parent in the previous step's extensions; -1 at the first step.
        token: The appended token.
        log_probability: The sum of ln p over its new tokens.
        score: `log_probability` / length ^ length_penalty.
        fate: "kept" if it is extended further, "finished" if it ends, otherwise "pruned".
    """

    parent: int
    token: str
    log_probability: float
    score: float
    fate: ExtensionStatus


@dataclass(frozen=True, repr=False)
class Hypothesis:
    """A finished sentence of a beam search.

    Attributes:
        tokens: The prompt and the new tokens, without `<s>` or `</s>`.
        score: `log_probability` / L ^ length_penalty, where L counts the new tokens and `</s>`.
        log_probability: The sum of ln p over the new tokens, `</s>` included.
        ending: Why it ended: "end", "length" or "banned".
        path: Its index in the extensions of each step.
        reading: The codec that joins `tokens` into `text`.
    """

    tokens: list[str]
    score: float
    log_probability: float
    ending: Ending
    path: tuple[int, ...]
    reading: TextCodec = field(compare=False)

    @property
    def text(self) -> str:
        """The detokenized text of `tokens`."""
        return self.reading.join(self.tokens)

    def __repr__(self) -> str:
        return f"<Hypothesis {format_truncated_repr(self.text)}, score {self.score:.4g}>"


@dataclass(frozen=True, repr=False)
class BeamResult(Tabular):
    """The best hypotheses of a beam search and the record of its steps.

    `to_frame()` returns a DataFrame with one row per item of `finished`.

    Attributes:
        finished: The final pool of hypotheses, best first. It is never empty.
        steps: For each step, the best extensions in rank order: up to twice the width, plus
            the width for each end token after the first.
        pools: The pool after each step.
        stop_reason: "settled" if no running hypothesis scored above the pool, "length" at the
            length limit, or "exhausted" if no hypothesis could be extended.
    """

    finished: list[Hypothesis]
    steps: list[list[Extension]]
    pools: list[list[Hypothesis]]
    stop_reason: StopReason

    @property
    def best(self) -> Hypothesis:
        """The hypothesis with the highest score."""
        return self.finished[0]

    def __repr__(self) -> str:
        best = f"best {format_truncated_repr(self.best.text)}, score {self.best.score:.4g}"
        return f"<BeamResult of {len(self.finished)} finished after step {len(self.steps)}: {best}>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        hypotheses, names = self.finished[:rows], ("text", "score", "log_probability", "ending")
        columns = {name: [getattr(hypothesis, name) for hypothesis in hypotheses] for name in names}
        return {"rank": range(1, len(hypotheses) + 1), **columns}


@dataclass(frozen=True)
class Beam(Method):
    r"""Beam search, which extends the `width` most probable sentences in parallel.

    Args:
        width: The number of running hypotheses, at least 1. Defaults to 3.
        length_penalty: The exponent of the length that divides a hypothesis's log probability.
            Any finite number; larger values favour longer sentences. Defaults to 1.0.
        no_repeat_ngram: The size of the n-grams that must not repeat, or 0 to ban nothing.
            Defaults to 0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a x\na y\na z\nb c\nb c"), 2, pg.Mle())
        >>> [pg.Beam(width).run_search(model).best.text for width in (1, 2)]
        ['a x', 'b c']
    """

    width: int = knob(3, valid=(1, math.inf), slider=(1, 16), step=1)
    length_penalty: float = knob(1.0, valid=(-math.inf, math.inf), slider=(0, 3), step=0.1)
    no_repeat_ngram: int = knob(0, slider=(0, 6), step=1)

    formula = r"\text{score} = \frac{1}{L^{\alpha}} \sum_{j \le L} \ln p(w_j)"
    source = (
        "transformers, generation strategies",
        "https://huggingface.co/docs/transformers/generation_strategies",
    )

    def run_search(
        self,
        model: LanguageModel,
        prompt: str | Sequence[str] = "",
        max_new_tokens: int = 11,
        prefix: Sequence[str] = (),
    ) -> BeamResult:
        """Search like `beam_search` for up to `max_new_tokens` tokens after `prompt` and `prefix`.

        `prefix` holds tokens that were already generated. They do not count in the scores.
        """
        limit = validate_int("max_new_tokens", max_new_tokens)
        prompt_tokens = tokenize_prompt(model, prompt)
        ban_stages = [NoRepeatNgram(self.no_repeat_ngram)] if self.no_repeat_ngram else []
        beams = Batch.from_prompt(model, Strategy(*ban_stages), prompt_tokens, seed=0)
        for token_id in model.ids_of(prefix):
            beams.append_tokens(np.array([token_id]))
        beam_log_p, beam_indices = np.zeros(1), np.array([-1])
        steps: list[list[Extension]] = []
        build_hypothesis = partial(
            _build_hypothesis, model.reading, [*prompt_tokens, *prefix], steps
        )
        pool: list[Hypothesis] = []
        pools: list[list[Hypothesis]] = []
        is_settled = False

        while len(beams) and len(steps) < limit and not is_settled:
            report_checkpoint(len(steps) / limit)
            parents, token_ids, total_log_p = self._select_best_extensions(beams, beam_log_p)
            if not len(token_ids):
                break
            length = len(steps) + 1
            scores = self._compute_scores(total_log_p, length)
            is_end = beams.compute_end_mask(token_ids)
            is_terminal = is_end | (length == limit)
            kept_indices = (~is_terminal).nonzero()[0][: self.width]
            finished_indices = is_terminal[: self.width].nonzero()[0]

            statuses = np.full(len(token_ids), "pruned", object)
            statuses[kept_indices], statuses[finished_indices] = "kept", "finished"
            tokens = [model.vocabulary[token_id] for token_id in token_ids]
            columns = (
                beam_indices[parents].tolist(),
                tokens,
                total_log_p.tolist(),
                scores.tolist(),
                statuses,
            )
            steps.append(list(map(Extension, *columns)))
            for index in finished_indices.tolist():
                pool.append(build_hypothesis(index, "end" if is_end[index] else "length"))
            pool = _sort_hypotheses(pool)[: self.width]
            pools.append(pool.copy())

            beams.keep_rows(parents[kept_indices])
            beams.append_tokens(token_ids[kept_indices])
            beam_log_p, beam_indices = total_log_p[kept_indices], kept_indices
            if len(pool) == self.width and len(kept_indices):
                is_settled = scores[kept_indices[0]] <= pool[-1].score * (1 - ROUNDING_TOLERANCE)

        if not pool:
            pool = [build_hypothesis(int(beam_indices[0]), "banned" if limit else "length")]
        stop_reason: StopReason = (
            "length" if len(steps) == limit else "settled" if is_settled else "exhausted"
        )
        return BeamResult(pool, steps, pools, stop_reason)

    def _select_best_extensions(
        self, beams: Batch, beam_log_p: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """Return the parent rows, token ids and summed ln p of the best extensions.

        Ties are broken by the parent's rank, then by the token's rank.
        """
        # This many leave at least `width` extensions without an end token.
        extension_count = self.width * max(2, 1 + len(beams.model.end_ids))
        chunks = []
        for row_slice, funnel in beams.iterate_funnels(beams.draw_active_mask()):
            rows, token_ids = funnel[-1].keep(extension_count).list_tokens()
            # Score with the model's distribution: a ban does not renormalise it.
            log_p = funnel[0].get_log_probabilities(rows.row_indices, token_ids)
            chunks.append((row_slice.start + rows.row_indices, token_ids, log_p))
        parents, token_ids, log_p = map(np.concatenate, zip(*chunks, strict=True))
        total_log_p = beam_log_p[parents] + log_p
        best_indices = rank_scores(np.zeros_like(token_ids), total_log_p)[0][:extension_count]
        return parents[best_indices], token_ids[best_indices], total_log_p[best_indices]

    def _compute_scores(self, total_log_p: Floats, length: int) -> Floats:
        with np.errstate(over="ignore"):
            factor = np.nan_to_num(np.float64(length) ** -self.length_penalty)
            return np.nan_to_num(total_log_p * factor)


def beam_search(
    model: LanguageModel,
    prompt: str | Sequence[str] = "",
    width: int = 3,
    max_new_tokens: int = 11,
    length_penalty: float = 1.0,
    no_repeat_ngram: int = 0,
) -> BeamResult:
    r"""Search for the most probable continuations of `prompt`, by the rules of transformers.

    Args:
        model: An n-gram, ARPA or neural model, or any other `LanguageModel`.
        prompt: The text or tokens to continue. Defaults to the start of a sentence.
        width: The number of running hypotheses, at least 1. Defaults to 3.
        max_new_tokens: The maximum number of new tokens, `</s>` included; at least 0. Defaults
            to 11.
        length_penalty: The exponent of the length that divides a hypothesis's log probability.
            Any finite number; larger values favour longer sentences. Defaults to 1.0.
        no_repeat_ngram: The size of the n-grams that must not repeat, or 0 to ban nothing.
            Defaults to 0.

    Returns:
        A `BeamResult`. Its `best` hypothesis has `tokens`, `text` and `score`, `finished` lists
        up to `width` hypotheses, and `steps` records every extension.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a x\na y\na z\nb c\nb c"), 2, pg.Mle())
        >>> pg.beam_search(model, width=2).best
        <Hypothesis 'b c', score -0.3054>
    """
    return Beam(width, length_penalty, no_repeat_ngram).run_search(model, prompt, max_new_tokens)


def _build_hypothesis(
    reading: TextCodec, prompt: list[str], steps: list[list[Extension]], index: int, ending: Ending
) -> Hypothesis:
    """Return the hypothesis that ends with extension `index` of the last of `steps`."""
    path: list[int] = []
    for step in reversed(steps):
        path.append(int(index))
        index = step[index].parent
    path.reverse()
    extensions = [step[index] for step, index in zip(steps, path, strict=True)]
    tokens = [*prompt, *(extension.token for extension in extensions)]
    score, log_p = (
        (extensions[-1].score, extensions[-1].log_probability) if extensions else (0.0, 0.0)
    )
    return Hypothesis(
        tokens[:-1] if ending == "end" else tokens, score, log_p, ending, tuple(path), reading
    )


def _sort_hypotheses(pool: list[Hypothesis]) -> list[Hypothesis]:
    """Return `pool` sorted by descending score. In a tie, the first to finish comes first."""
    scores = np.array([hypothesis.score for hypothesis in pool])
    # The length penalty can make scores tiny, so the rounding tolerance applies to their logs.
    log_magnitudes = np.log(-scores, out=np.full_like(scores, -np.inf), where=scores < 0)
    return [pool[index] for index in rank_scores(np.zeros(len(pool), np.int64), -log_magnitudes)[0]]
