"""Step-by-step replay of one sample, with the intermediate results for each token."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playground.arrays import Ints
from playground.decoding.batch import Batch
from playground.decoding.candidates.runs import Candidates
from playground.decoding.protocol import NO_TOKEN, LanguageModel, tokenize_prompt
from playground.decoding.stages.history import History
from playground.decoding.strategy import Strategy
from playground.errors import PlaygroundError
from playground.knobs import validate_int, validate_type


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The inputs and the result of one decoding step.

    Attributes:
        context_tokens: The preceding tokens, prompt included.
        funnel: The model's candidates, followed by each stage's output. Each has one row.
        active_flags: For each stochastic stage, whether it was active.
        history: The one-row input of the penalties. It is empty if the strategy has none.
        feedback_state: The feedback stage's state before the draw: mu for Mirostat, the moving
            average for adaptive-p, and `None` without such a stage.
        throw: The uniform random number in [0, 1) that selected a survivor in rank order.
        drawn_token: The token that `throw` selected; `None` if every token was banned.
        token: The appended token, which is `drawn_token` unless another was forced.
    """

    context_tokens: list[str]
    funnel: list[Candidates]
    active_flags: list[bool]
    history: History
    feedback_state: float | None
    throw: float
    drawn_token: str | None
    token: str | None

    def __repr__(self) -> str:
        counts = " → ".join(f"{candidates.counts[0]:,}" for candidates in self.funnel)
        return f"<Step {self.token!r}, throw {self.throw:.3f}, candidates {counts}>"


def steps(
    model: LanguageModel,
    strategy: Strategy,
    prompt: str | Sequence[str] = "",
    max_new_tokens: int = 11,
    seed: int = 0,
    sample: int = 0,
    forced: Mapping[int, str] | None = None,
    first: int = 0,
    feedback_state: float | None = None,
) -> Iterator[Step]:
    r"""Replay one sample of `generate`, one step at a time.

    Args:
        model: An n-gram, ARPA or neural model, or any other `LanguageModel`.
        strategy: The stages to apply before each draw.
        prompt: The text or tokens to continue. Defaults to the start of a sentence.
        max_new_tokens: The maximum number of steps, at least 0. Defaults to 11.
        seed: The random seed, an integer of at least 0. Defaults to 0.
        sample: The index of the sample in `generate`'s result, from 0 to 2**62. Defaults to 0.
        forced: Tokens to append instead of the drawn ones, by step index from 0. Defaults to none.
        first: The index of the first step to yield. Defaults to 0. Forced steps before it do not
            run the stages, unless a feedback stage needs them and `feedback_state` is `None`.
        feedback_state: The feedback stage's state at step `first`. By default it is computed
            from the earlier steps.

    Yields:
        A `Step` for each token, `</s>` included, with its `token`, the uniform number `throw`,
        and in `funnel` the candidates before and after each stage.

    Raises:
        PlaygroundError: During iteration, if an argument has the wrong type or is out of range,
            or `model` cannot generate a forced token.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b\na b\na c"), 2, pg.Mle())
        >>> replay = pg.steps(model, pg.Strategy(pg.Greedy()), forced={1: "c"})
        >>> [(step.drawn_token, step.token) for step in replay]
        [('a', 'a'), ('b', 'c'), ('</s>', '</s>')]
    """
    sample = validate_int("sample", sample, 0, 2**62)
    max_new_tokens = validate_int("max_new_tokens", max_new_tokens)
    first = validate_int("first", first)
    validate_type(Mapping | None, "forced", forced, '{0: "the"}')
    validate_type(float | int | None, "feedback_state", feedback_state, "10.0")
    context_tokens = tokenize_prompt(model, prompt)
    batch = Batch.from_prompt(model, strategy, context_tokens, seed).replicate_first_row(
        range(sample, sample + 1)
    )
    row = np.zeros(1, np.int64)
    while len(batch) and (index := batch.step) < max_new_tokens:
        token_ids = (
            _encode_forced_token(model, forced[index]) if forced and index in forced else None
        )
        if index == first and feedback_state is not None:
            batch.feedback_state = np.array([feedback_state], np.float64)
        if (
            index >= first
            or token_ids is None
            or (strategy.feedback_stage and feedback_state is None)
        ):
            active_mask, uniforms = batch.draw_active_mask(), batch.draw_uniforms()
            state = float(batch.feedback_state[0]) if strategy.feedback_stage else None
            ((_, funnel),) = batch.iterate_funnels(active_mask)
            drawn_ids = batch.draw_tokens(funnel, row, row, uniforms, token_ids)
            token_ids = drawn_ids if token_ids is None else token_ids
            if index >= first:
                yield Step(
                    context_tokens=context_tokens,
                    funnel=funnel,
                    active_flags=active_mask[:, 0].tolist(),
                    history=batch.history,
                    feedback_state=state,
                    throw=float(uniforms[0]),
                    drawn_token=None
                    if drawn_ids[0] == NO_TOKEN
                    else model.vocabulary[drawn_ids[0]],
                    token=None if token_ids[0] == NO_TOKEN else model.vocabulary[token_ids[0]],
                )
        context_tokens = [
            *context_tokens,
            *(model.vocabulary[token_id] for token_id in batch.append_tokens(token_ids)),
        ]


def _encode_forced_token(model: LanguageModel, token: str) -> Ints:
    token_ids = model.ids_of([token])
    if token_ids[0] in (NO_TOKEN, *model.excluded_ids):
        raise PlaygroundError("arguments.forced", token=token)
    return token_ids
