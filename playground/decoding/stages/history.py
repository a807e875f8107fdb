"""The token history of a batch of samples, and the queries that penalties run on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playground.arrays import Bools, Ints, mark_changes
from playground.decoding.candidates.ranking import ROW_STRIDE
from playground.decoding.protocol import NO_TOKEN, LanguageModel


class PenaltyTargets(NamedTuple):
    """Distinct token ids, sorted by row and then id, each with a count or a match length."""

    rows: Ints
    tokens: Ints
    amounts: Ints


@dataclass(frozen=True, eq=False)
class History:
    """The preceding tokens of each sample, with the suffix matches that detect repeats."""

    tokens: Ints
    """One row per sample, prompt included. An unknown token is `NO_TOKEN` and matches nothing."""
    match_lengths: Ints
    """For each position, the length of the row's longest suffix that also ends just before it."""
    model: LanguageModel | None = None
    """The model that defines the token ids, for a stage that reads the tokens' text."""

    @classmethod
    def from_token_ids(cls, token_ids: Ints, model: LanguageModel | None = None) -> "History":
        """Return a history with the single row `token_ids`."""
        lengths = _compute_match_lengths(token_ids.tolist())
        return cls(np.array([token_ids], np.int64), np.array([lengths], np.int64), model)

    def append_tokens(self, token_ids: Ints) -> "History":
        """Return a new history with one of `token_ids` appended to each row."""
        column = token_ids[:, np.newaxis]
        matches = (self.tokens == column) & (column != NO_TOKEN)
        lengths = np.hstack([0 * column, np.where(matches, self.match_lengths + 1, 0)])
        return History(np.hstack([self.tokens, column]), lengths, self.model)

    def select_rows(self, rows: Ints | Bools | slice) -> "History":
        """Return the history of `rows`: indices, a mask or a slice."""
        return History(self.tokens[rows], self.match_lengths[rows], self.model)

    def slice_window(self, window: int) -> "History":
        """Return the history of the last `window` tokens of each row, or of all if it is 0."""
        if not 0 < window < self.tokens.shape[1]:
            return self
        lengths = np.minimum(self.match_lengths[:, -window:], np.arange(window))
        return History(self.tokens[:, -window:], lengths, self.model)

    def count_occurrences(self) -> PenaltyTargets:
        """Return each row's distinct tokens with their occurrence counts."""
        keys, counts = np.unique(self._encode_keys(self.tokens != NO_TOKEN), return_counts=True)
        return PenaltyTargets(keys // ROW_STRIDE, keys % ROW_STRIDE, counts)

    def find_repeat_continuations(self, min_match_length: int) -> PenaltyTargets:
        """Return the tokens that would extend a repeat of at least `min_match_length` tokens.

        Each token's amount is the length of its longest such repeat.
        """
        mask = (self.match_lengths >= min_match_length) & (self.tokens != NO_TOKEN)
        keys, lengths = self._encode_keys(mask), self.match_lengths[mask]
        order = np.lexsort((-lengths, keys))
        indices = order[mark_changes(keys[order])]
        return PenaltyTargets(
            keys[indices] // ROW_STRIDE, keys[indices] % ROW_STRIDE, lengths[indices]
        )

    def _encode_keys(self, mask: Bools) -> Ints:
        return mask.nonzero()[0] * ROW_STRIDE + self.tokens[mask]


def _compute_match_lengths(tokens: list[int]) -> list[int]:
    """Return `History.match_lengths` in linear time, by the Z algorithm on reversed `tokens`."""
    reversed_tokens, size = tokens[::-1], len(tokens)
    z = [0] * (size + 1)  # z[i] is the common prefix length of reversed_tokens and its suffix i.
    left = right = 0  # The bounds of the match that ends furthest right.
    for index in range(1, size):
        length = min(right - index, z[index - left]) if index < right else 0
        while (
            index + length < size
            and reversed_tokens[length] == reversed_tokens[index + length] != NO_TOKEN
        ):
            length += 1
        z[index] = length
        if index + length > right:
            left, right = index, index + length
    return z[:0:-1]
