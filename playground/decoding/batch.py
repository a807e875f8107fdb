"""The decoding state of samples that are generated in parallel.

`generate`, `steps` and beam search all use `Batch`, so their results are consistent.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from playground.arrays import Bools, Floats, Ints
from playground.decoding.candidates.runs import Candidates
from playground.decoding.draws import UniformStream, draw_token_ids
from playground.decoding.protocol import NO_TOKEN, LanguageModel, States, has_prefix_states
from playground.decoding.stages.history import History
from playground.decoding.strategy import NO_HISTORY, Strategy
from playground.knobs import validate_int, validate_type


@dataclass(eq=False)
class Batch:
    """The unfinished samples at one decoding step, with one row per sample."""

    model: LanguageModel
    strategy: Strategy
    uniform_stream: UniformStream
    sample_indices: Ints
    """The sample index of each row."""
    states: States
    history: History
    feedback_state: Floats
    step: int = 0

    @classmethod
    def from_prompt(
        cls, model: LanguageModel, strategy: Strategy, prompt: Sequence[str], seed: int
    ) -> "Batch":
        """Return a batch that contains only sample 0, in the state after `prompt`."""
        validate_type(Strategy, "strategy", strategy, "Strategy(TopP(0.9))")
        uniform_stream, prompt_ids = UniformStream(validate_int("seed", seed)), model.ids_of(prompt)
        states, history = model.start(prompt_ids), build_history(model, strategy, prompt_ids)
        return cls(
            model,
            strategy,
            uniform_stream,
            np.array([0]),
            states,
            history,
            strategy.create_feedback_state(),
        )

    def replicate_first_row(self, sample_indices: range) -> "Batch":
        """Return a batch with one copy of row 0 for each of `sample_indices`."""
        batch = self.select_rows(np.zeros(len(sample_indices), np.int64))
        batch.sample_indices = np.arange(sample_indices.start, sample_indices.stop)
        return batch

    def select_rows(self, rows: Ints) -> "Batch":
        """Return a new batch that contains `rows`, which may repeat."""
        batch = copy(self)
        batch.keep_rows(rows)
        return batch

    def __len__(self) -> int:
        return len(self.sample_indices)

    def draw_uniforms(self) -> Floats:
        """Return each sample's uniform random number for the current step."""
        return self.uniform_stream.draw_uniforms(self.sample_indices, self.step)

    def draw_active_mask(self) -> Bools:
        """Return a mask of shape (stochastic stages, samples): True where the stage is active."""
        active_mask = np.empty((len(self.strategy.activation_probabilities), len(self)), bool)
        for index, probability in enumerate(self.strategy.activation_probabilities):
            active_mask[index] = (
                self.uniform_stream.draw_uniforms(self.sample_indices, self.step, stream=index + 1)
                < probability
            )
        return active_mask

    def iterate_funnels(self, active_mask: Bools) -> Iterator[tuple[slice, list[Candidates]]]:
        """Yield slices of rows, each with the model's candidates and every stage's output."""
        return self.strategy.iterate_funnels(
            self.model.candidates(self.states), active_mask, self.history, self.feedback_state
        )

    def draw_tokens(
        self,
        funnel: list[Candidates],
        funnel_rows: Ints,
        batch_rows: Ints,
        uniforms: Floats,
        forced_ids: Ints | None = None,
    ) -> Ints:
        """Draw a token id for each of `batch_rows` from its row of `funnel`, and update feedback.

        The feedback stage observes `forced_ids` if given, and ignores a token that was removed.
        """
        token_ids = draw_token_ids(funnel[-1], funnel_rows, uniforms)
        if feedback_stage := self.strategy.feedback_stage:
            observed_candidates = funnel[-1 if feedback_stage.is_output_observed else -2]
            appended_ids = token_ids if forced_ids is None else forced_ids
            log_p = observed_candidates.get_log_probabilities(funnel_rows, appended_ids.clip(0))
            is_survivor = log_p > -np.inf
            rows = batch_rows[is_survivor]
            with np.errstate(over="ignore"):
                new_state = feedback_stage.update_state(
                    self.feedback_state[rows], log_p[is_survivor]
                )
            self.feedback_state[rows] = new_state
        return token_ids

    def compute_end_mask(self, token_ids: Ints) -> Bools:
        """Return a mask of the `token_ids` that end a sample: end tokens and `NO_TOKEN`."""
        is_end = token_ids == NO_TOKEN
        for end_id in self.model.end_ids:
            is_end |= token_ids == end_id
        return is_end

    def append_tokens(self, token_ids: Ints) -> Ints:
        """Append `token_ids`, drop finished samples, and return the ids of the active ones."""
        if np.count_nonzero(is_end := self.compute_end_mask(token_ids)):
            active_rows = (~is_end).nonzero()[0]
            self.keep_rows(active_rows)
            token_ids = token_ids[active_rows]
        self.states = self.model.advance(self.states, token_ids)
        if self.strategy.has_penalty:
            self.history = self.history.append_tokens(token_ids)
        self.step += 1
        return token_ids

    def keep_rows(self, rows: Ints) -> None:
        """Reduce the batch to `rows`, in place."""
        self.sample_indices, self.states = self.sample_indices[rows], self.states[rows]
        if self.strategy.feedback_stage:
            self.feedback_state = self.feedback_state[rows]
        if self.strategy.has_penalty:
            self.history = self.history.select_rows(rows)


def build_history(
    model: LanguageModel, strategy: Strategy, prompt_ids: Ints, new_ids: Iterable[int] = ()
) -> History:
    """Return the one-row history for the penalties of `strategy`, or an empty one if it has none.

    As in the inference engines, the history includes a neural model's start token.
    """
    if not strategy.has_penalty:
        return NO_HISTORY
    prompt = model.start(prompt_ids)[0] if has_prefix_states(model) else prompt_ids
    return History.from_token_ids(np.array([*prompt, *new_ids], np.int64), model)
