"""Candidates for the next token, as ranked runs of equal probability.

After any n-gram context the vocabulary has only a few hundred distinct probabilities, so a sampler
needs one operation per run where a dense vector would need one per token.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from playground.arrays import Bools, Floats, Ints, Ragged, compute_offsets
from playground.decoding.candidates.ranking import ROUNDING_TOLERANCE, IdentityRanking, Ranking

LOGIT_LIMIT = 1e150
"""The largest logit magnitude: far beyond any effect on a draw, yet finite when squared."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """A batch of distributions, one per row. A row is empty when every token is banned.

    A row's runs are in descending order of probability, and a run's tokens in vocabulary order.
    """

    runs: Ragged
    logits: Floats
    """For each run, ln p of one of its tokens minus that of the row's first run."""
    run_sizes: Ints
    """The number of tokens in each run."""
    ranking: Ranking
    ranking_rows: Ints
    """For each row, the row of `ranking` that holds its tokens."""
    first_ranks: Ints
    """For each row, the rank in `ranking` of its first token: 0 unless the head was removed."""
    best_logits: Floats | None = None
    """The raw logit of each row's first run; `None` if the model gives only probabilities."""

    @classmethod
    def create_empty(cls, row_count: int) -> "Candidates":
        """Return `row_count` rows that have no candidates."""
        zeros = np.zeros(row_count, np.int64)
        runs = Ragged.from_lengths(zeros)
        return cls(runs, np.empty(0), np.empty(0, np.int64), IdentityRanking(), zeros, zeros)

    def __len__(self) -> int:
        return len(self.runs)

    # Per run

    @cached_property
    def ratios(self) -> Floats:
        """The probability of one token of each run, divided by the row's maximum."""
        return np.exp(self.logits)

    @cached_property
    def weights(self) -> Floats:
        """The total probability of each run, divided by the row's maximum token probability."""
        return self.ratios * self.run_sizes

    @cached_property
    def mass(self) -> Floats:
        """The total probability of each run."""
        return self.weights / self.runs.broadcast_to_items(self._total_weights)

    def quantize_mass(self, scale: float) -> Ints:
        """Return `mass` as fixed-point integers, where `scale` represents probability 1."""
        mass = self.runs.repeat_per_item(scale / self._total_weights)
        mass *= self.weights
        return mass.astype(np.int64)

    @cached_property
    def log_p(self) -> Floats:
        """The natural log probability of one token of each run."""
        return self.logits + self.runs.broadcast_to_items(self.best_log_p)

    @cached_property
    def run_offsets(self) -> Ints:
        """The number of tokens before each run, across all rows, followed by the total."""
        return compute_offsets(self.run_sizes)

    # Per row

    @cached_property
    def counts(self) -> Ints:
        """The number of candidates in each row."""
        return self.run_offsets[self.runs.ends] - self.row_offsets

    @cached_property
    def row_offsets(self) -> Ints:
        """The number of tokens before each row."""
        return self.run_offsets[self.runs.starts]

    @cached_property
    def best_log_p(self) -> Floats:
        """The natural log probability of each row's most probable token."""
        return -np.log(self._total_weights)

    @cached_property
    def entropy(self) -> Floats:
        """The entropy of each row, in nats."""
        return 0.0 - self.runs.sum_rows(self.mass * self.log_p)

    @cached_property
    def _total_weights(self) -> Floats:
        return np.maximum(self.runs.sum_rows(self.weights), 1)  # Only an empty row sums below 1.

    def count_where(self, run_mask: Bools) -> Ints:
        """Return each row's token count in the runs of `run_mask`, a prefix of the row."""
        return self.count_in_runs(self.runs.sum_rows(run_mask))

    def count_in_runs(self, run_counts: Ints) -> Ints:
        """Return the number of tokens in the first `run_counts` runs of each row."""
        return self.run_offsets[self.runs.starts + run_counts] - self.row_offsets

    def count_at_least(self, probability: Floats | float) -> Ints:
        """Count the tokens whose probability is at least `probability`, within rounding.

        Args:
            probability: The threshold: one number, or one per row.

        Returns:
            The number of such tokens in each row.
        """
        with np.errstate(divide="ignore"):
            min_logits = np.log(np.maximum(probability - ROUNDING_TOLERANCE, 0)) - self.best_log_p
        return self.count_where(self.logits >= self.runs.broadcast_to_items(min_logits))

    def count_within_budget(self, amounts: Floats, budgets: Floats | float) -> Ints:
        """Return each row's longest prefix length, in tokens, whose cost is within `budgets`.

        `amounts` is the cost of each run, which is divided equally among its tokens.
        """
        run_counts, remainders = self.runs.count_within_budget(amounts, budgets)
        next_amounts = self.runs.take_items(amounts, run_counts, 1)
        fractions = np.divide(
            remainders, next_amounts, out=np.zeros_like(remainders), where=remainders > 0
        )
        partial_counts = fractions * self.runs.take_items(self.run_sizes, run_counts, 0)
        return self.count_in_runs(run_counts) + partial_counts.astype(np.int64)

    # Per token

    def lookup_tokens(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the token id at each pair of `rows` and `ranks`."""
        return self.ranking.lookup_tokens(self.ranking_rows[rows], ranks + self.first_ranks[rows])

    def lookup_ranks(self, rows: Ints, tokens: Ints) -> Ints:
        """Return the ranks of `tokens`. A non-candidate's rank is outside `range(counts)`."""
        return self.ranking.lookup_ranks(self.ranking_rows[rows], tokens) - self.first_ranks[rows]

    def has_rank(self, rows: Ints, ranks: Ints) -> Bools:
        """Return a mask of the `ranks` that belong to a candidate in their row of `rows`."""
        return (ranks >= 0) & (ranks < self.counts[rows])

    def find_runs(self, rows: Ints, ranks: Ints) -> Ints:
        """Return the index of the run that contains each pair of `rows` and `ranks`."""
        return self.run_offsets.searchsorted(self.row_offsets[rows] + ranks, "right") - 1

    def get_log_probabilities(self, rows: Ints, tokens: Ints) -> Floats:
        """Return ln p of `tokens` in `rows`; minus infinity for a non-candidate."""
        return self.get_logits(rows, tokens) + self.best_log_p[rows]

    def get_logits(self, rows: Ints, tokens: Ints) -> Floats:
        """Return ln p of `tokens` minus their row's maximum; minus infinity for a non-candidate."""
        ranks = self.lookup_ranks(rows, tokens)
        is_candidate = self.has_rank(rows, ranks)
        logits = np.full(len(tokens), -np.inf)
        logits[is_candidate] = self.logits[self.find_runs(rows[is_candidate], ranks[is_candidate])]
        return logits

    def list_tokens(self) -> tuple[Ragged, Ints]:
        """Return the row bounds and the token ids of all candidates, in rank order."""
        rows = Ragged.from_lengths(self.counts)
        return rows, self.lookup_tokens(
            rows.row_indices, rows.build_ranges(np.zeros_like(self.counts))
        )

    def to_dense(self, vocabulary_size: int) -> Floats:
        """Return the probabilities as a matrix of shape (rows, `vocabulary_size`)."""
        rows, tokens = self.list_tokens()
        matrix = np.zeros((len(self), vocabulary_size))
        matrix[rows.row_indices, tokens] = (self.mass / self.run_sizes).repeat(self.run_sizes)
        return matrix

    # Transformations

    def keep(self, counts: Ints | int) -> "Candidates":
        """Truncate each row to its most probable tokens.

        Args:
            counts: The number of tokens to keep: one number, or one per row. At least one token
                of a non-empty row is always kept.

        Returns:
            The truncated, renormalised candidates.
        """
        if isinstance(counts, int):
            counts = min(counts, int(self.run_offsets[-1]))
        return self.slice_ranks(0, counts)

    def slice_ranks(self, starts: Ints | int, stops: Ints | int) -> "Candidates":
        """Return the ranks in [`starts`, `stops`) of each row, keeping at least one token."""
        stops = np.minimum(np.maximum(stops, 1), self.counts)
        starts = np.maximum(np.minimum(starts, stops - 1), 0)
        if (stops - starts == self.counts).all():
            return self
        low, high = self.row_offsets + starts, self.row_offsets + stops
        first_runs, ends = (
            self.run_offsets.searchsorted(low, "right") - 1,
            self.run_offsets.searchsorted(high),
        )
        sliced = self._slice_runs(first_runs, ends)
        has_runs = sliced.runs.lengths > 0
        sliced.run_sizes[sliced.runs.ends[has_runs] - 1] -= (self.run_offsets[ends] - high)[
            has_runs
        ]
        if not starts.any():
            return sliced
        sliced.run_sizes[sliced.runs.starts[has_runs]] -= (low - self.run_offsets[first_runs])[
            has_runs
        ]
        return replace(sliced, first_ranks=self.first_ranks + starts).shift_logits()

    def apply_temperature(self, temperature: Floats | float) -> "Candidates":
        """Return a copy with the logits divided by a positive `temperature`, scalar or per row."""
        logits = self.logits / (
            self.runs.broadcast_to_items(temperature)
            if isinstance(temperature, np.ndarray)
            else temperature
        )
        best_logits = (
            None
            if self.best_logits is None
            else (self.best_logits / temperature).clip(-LOGIT_LIMIT, LOGIT_LIMIT)
        )
        return replace(
            self, logits=np.maximum(logits, -LOGIT_LIMIT, out=logits), best_logits=best_logits
        )

    def shift_logits(self) -> "Candidates":
        """Return the candidates with each row's logits shifted so that the first is 0."""
        shifts = self.runs.take_items(self.logits, 0, 0)
        return replace(
            self,
            logits=self.logits - self.runs.broadcast_to_items(shifts),
            best_logits=None if self.best_logits is None else self.best_logits + shifts,
        )

    def _slice_runs(self, starts: Ints, ends: Ints) -> "Candidates":
        runs = Ragged.from_lengths(ends - starts)
        run_indices = runs.build_ranges(starts)
        sliced = replace(
            self,
            runs=runs,
            logits=self.logits.take(run_indices),
            run_sizes=self.run_sizes.take(run_indices),
        )
        if "ratios" in vars(self):  # Indexing the cached values is much faster than np.exp.
            vars(sliced)["ratios"] = self.ratios.take(run_indices)
        return sliced
