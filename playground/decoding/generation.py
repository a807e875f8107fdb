"""Batched generation of samples."""

from collections.abc import Sequence

import numpy as np

from playground.arrays import Floats, Ints, Ragged, is_all_nonzero, sort_unique
from playground.decoding.batch import Batch
from playground.decoding.draws import MAX_RUN_COUNT, CdfTable
from playground.decoding.protocol import (
    NO_TOKEN,
    CandidateStore,
    FiniteStateModel,
    LanguageModel,
    has_finite_states,
    tokenize_prompt,
)
from playground.decoding.samples import Samples
from playground.decoding.strategy import Strategy
from playground.knobs import validate_int
from playground.progress import report_checkpoint

_MAX_EAGER_CASE_COUNT = 256
"""The number of cases up to which all of them are tabulated in advance."""
_BREAK_EVEN_RUNS_PER_SAMPLE = 250
"""The number of runs that cost as much to tabulate as one sample's states do on demand."""
_MAX_CASE_COUNT = 1 << 23
_MAX_BATCH_PROMPT_TOKEN_COUNT = 1 << 19
"""A bound on the histories of a batch, each of which holds a copy of the prompt."""


def generate(
    model: LanguageModel,
    strategy: Strategy,
    prompt: str | Sequence[str] = "",
    count: int = 200,
    max_new_tokens: int = 11,
    seed: int = 0,
) -> Samples:
    r"""Sample `count` continuations of `prompt`.

    Step j of sample i uses a uniform random number that depends only on `seed`, i and j. All
    strategies therefore receive the same numbers, and a larger run extends a smaller one.

    Args:
        model: An n-gram, ARPA or neural model, or any other `LanguageModel`.
        strategy: The stages to apply before each draw. `Strategy()` samples from the model as is.
        prompt: The text or tokens to continue. Defaults to the start of a sentence.
        count: The number of samples, at least 0. Defaults to 200.
        max_new_tokens: The maximum number of new tokens per sample, `</s>` included; at least 0.
            Defaults to 11.
        seed: The random seed, an integer of at least 0. Defaults to 0.

    Returns:
        `Samples`: a sequence of token lists, with `texts()`, `endings` and `to_frame()`.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b\na b\na c"), 2, pg.Mle())
        >>> samples = pg.generate(model, pg.Strategy(pg.TopP(0.5)), "a", count=2)
        >>> samples.texts(), samples.endings
        (['a b', 'a b'], ['end', 'end'])
    """
    count = validate_int("count", count)
    max_new_tokens = validate_int("max_new_tokens", max_new_tokens)
    prompt_tokens = tokenize_prompt(model, prompt)
    prompt_batch = Batch.from_prompt(model, strategy, prompt_tokens, seed)
    sampler: _StateTableSampler | _PrefixSampler
    if has_finite_states(model) and _StateTableSampler.is_applicable(model, strategy):
        sampler, batch_size = _StateTableSampler(model, strategy, count), 1 << 14
    else:
        max_batch_size = max(_MAX_BATCH_PROMPT_TOKEN_COUNT // (len(prompt_tokens) + 1), 1)
        sampler, batch_size = (
            _PrefixSampler(count),
            min(model.batch_size(max_new_tokens), max_batch_size),
        )

    is_truncated, is_banned = np.zeros((2, count), bool)
    step_records: list[tuple[int, Ints, Ints]] = [
        (0, prompt_batch.sample_indices[:0], prompt_batch.sample_indices[:0])
    ]
    for start in range(0, count, batch_size):
        stop = min(start + batch_size, count)
        batch = prompt_batch.replicate_first_row(range(start, stop))
        while len(batch) and batch.step < max_new_tokens:
            step, sample_indices, active_count = batch.step, batch.sample_indices, len(batch)
            report_checkpoint((stop - active_count * (1 - step / max_new_tokens)) / count)
            drawn_ids = sampler.sample_tokens(batch)
            token_ids = batch.append_tokens(drawn_ids)
            if len(token_ids) < active_count and drawn_ids.min() == NO_TOKEN:
                is_banned[sample_indices] = drawn_ids == NO_TOKEN
            step_records.append((step, batch.sample_indices, token_ids))
        is_truncated[batch.sample_indices] = True
    new_ids, rows = _group_tokens_by_sample(step_records, count)
    return Samples(
        model.vocabulary,
        model.reading,
        tuple(prompt_tokens),
        new_ids,
        rows,
        is_truncated,
        is_banned,
    )


def _group_tokens_by_sample(
    step_records: list[tuple[int, Ints, Ints]], sample_count: int
) -> tuple[Ints, Ragged]:
    """Convert (step, sample indices, token ids) records to token ids with one row per sample."""
    steps, index_arrays, id_arrays = zip(*step_records, strict=True)
    sample_indices = np.concatenate(index_arrays)
    rows = Ragged.from_lengths(np.bincount(sample_indices, minlength=sample_count))
    positions = rows.starts.take(sample_indices)
    positions += np.array(steps, np.int32).repeat(list(map(len, index_arrays)))
    new_ids = np.empty(len(positions), np.int32)
    new_ids[positions] = np.concatenate(id_arrays, dtype=np.int32)
    return new_ids, rows


class _PrefixSampler:
    """A sampler for any model and strategy, which runs the stages once per distinct prefix."""

    def __init__(self, sample_count: int) -> None:
        # Samples of a batch have equal keys if their prefixes and stage activations are equal.
        self._prefix_keys = np.zeros(sample_count, np.int64)

    def sample_tokens(self, batch: Batch) -> Ints:
        keys = self._prefix_keys[batch.sample_indices]
        active_mask, uniforms = batch.draw_active_mask(), batch.draw_uniforms()
        for is_active in active_mask:
            keys = np.unique(2 * keys + is_active, return_inverse=True)[1]
        _, unique_rows, groups = np.unique(keys, return_index=True, return_inverse=True)
        token_ids = np.empty(len(batch), np.int64)
        for row_slice, funnel in batch.select_rows(unique_rows).iterate_funnels(
            active_mask[:, unique_rows]
        ):
            batch_rows = ((groups >= row_slice.start) & (groups < row_slice.stop)).nonzero()[0]
            funnel_rows = groups[batch_rows] - row_slice.start
            token_ids[batch_rows] = batch.draw_tokens(
                funnel, funnel_rows, batch_rows, uniforms[batch_rows]
            )
        self._prefix_keys[batch.sample_indices] = groups * len(batch.model.vocabulary) + token_ids
        return token_ids


class _StateTableSampler:
    """A sampler for a history-independent strategy, which runs the stages once per distinct case.

    A case is an integer: a model state, followed by one activation bit per stochastic stage.
    """

    def __init__(self, model: FiniteStateModel, strategy: Strategy, sample_count: int) -> None:
        self._model, self._strategy, self._table = model, strategy, CdfTable()
        self._reset_table(model.get_candidate_cache())
        case_count = len(self._row_number_by_case)
        if case_count <= _MAX_EAGER_CASE_COUNT or self._should_precompute_table(sample_count):
            self._tabulate_cases(np.arange(case_count))

    def _should_precompute_table(self, sample_count: int) -> bool:
        """Return True for a repeated large run on a sparse model.

        Building every state costs several such runs, so a first run builds only those it visits.
        """
        if 8 * len(self._cache) < self._model.state_count:
            return False
        run_budget = min(_BREAK_EVEN_RUNS_PER_SAMPLE * sample_count, MAX_RUN_COUNT) >> len(
            self._strategy.activation_probabilities
        )
        return (
            self._model.state_count <= run_budget  # A constant-time check before the estimate.
            and self._cache.estimate_run_count(self._model) <= run_budget
        )

    @staticmethod
    def is_applicable(model: FiniteStateModel, strategy: Strategy) -> bool:
        bit_count = len(strategy.activation_probabilities)
        return (
            strategy.is_history_independent
            and bit_count <= 3
            and (not bit_count or model.state_count << bit_count <= _MAX_CASE_COUNT)
        )

    def sample_tokens(self, batch: Batch) -> Ints:
        cases = batch.states
        if self._strategy.activation_probabilities:
            for is_active in batch.draw_active_mask():
                cases = 2 * cases + is_active
        uniforms, row_numbers = batch.draw_uniforms(), self._row_number_by_case[cases]
        if is_all_nonzero(row_numbers) or is_all_nonzero(row_numbers := self._ensure_rows(cases)):
            return self._draw_token_ids(row_numbers, uniforms)
        token_ids, pending_indices = np.empty(len(batch), np.int64), np.arange(len(batch))
        while True:  # The table or the cache is full, so draw in several passes.
            has_row = row_numbers > 0
            token_ids[pending_indices[has_row]] = self._draw_token_ids(
                row_numbers[has_row], uniforms[pending_indices[has_row]]
            )
            if not len(pending_indices := pending_indices[~has_row]):
                return token_ids
            row_numbers = self._ensure_rows(cases[pending_indices])

    def _ensure_rows(self, cases: Ints) -> Ints:
        if self._is_full():
            self._reset_table(self._model.get_candidate_cache())
        self._tabulate_cases(sort_unique(cases[self._row_number_by_case[cases] == 0]))
        return self._row_number_by_case[cases]

    def _draw_token_ids(self, row_numbers: Ints, uniforms: Floats) -> Ints:
        return self._table.cdf.draw_token_ids(
            np.subtract(row_numbers, 1, dtype=int), uniforms, self._cache.ranking
        )

    def _is_full(self) -> bool:
        return self._table.is_full or self._cache is not self._model.get_candidate_cache()

    def _reset_table(self, cache: CandidateStore) -> None:
        self._cache = cache
        self._table.clear_rows()
        case_count = self._model.state_count << len(self._strategy.activation_probabilities)
        # The table's row index plus 1, or 0 for a case that is not tabulated.
        self._row_number_by_case = np.zeros(case_count, np.int32)

    def _tabulate_cases(self, cases: Ints) -> None:
        """Append a table row for each of `cases`, stopping early if the table or cache is full."""
        bit_count = len(self._strategy.activation_probabilities)
        active_mask = (cases >> np.arange(bit_count)[::-1, np.newaxis] & 1).astype(bool)
        chunks = self._cache.iterate_candidates(self._model, cases >> bit_count)
        for rows, funnel in self._strategy.iterate_funnels(chunks, active_mask):
            self._row_number_by_case[cases[rows]] = self._table.append_rows(funnel[-1]) + 1
            if self._is_full():
                break
