"""A base class for models that compute a logit for every token from the whole history."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from playground.arrays import Floats, Ints, Ragged
from playground.decoding.candidates.logits import Logits, from_logits
from playground.decoding.candidates.runs import Candidates
from playground.decoding.protocol import NO_TOKEN, States, TextCodec
from playground.display import get_top_probabilities

Prefix = tuple[int, ...]
"""The token ids that a model has read, which are the state of a dense model."""

_MAX_BATCH_LOGIT_COUNT = 1 << 24


class DenseModel(ABC):
    """A base class that implements `LanguageModel` from a vocabulary and `logits`.

    Attributes:
        vocabulary: The distinct tokens. A token's id is its index.
        reading: The `TextCodec` that converts between text and tokens.
        end_ids: The ids of the tokens that end a sample. May be empty.
        excluded_ids: The ids of the tokens that are never generated. Defaults to none.

    Examples:
        >>> import numpy as np
        >>> import playground as pg
        >>> from playground.decoding.dense import DenseModel
        >>> from playground.text import Reading
        >>> class CountingModel(DenseModel):
        ...     vocabulary, end_ids = ("0", "1", "2"), ()
        ...     reading = Reading("lines", "whitespace")
        ...     def logits(self, prefixes):
        ...         return [np.eye(3)[len(prefix) % 3] for prefix in prefixes]
        >>> pg.beam_search(CountingModel(), max_new_tokens=4).best.text
        '0 1 2 0'
    """

    vocabulary: Sequence[str]
    reading: TextCodec
    end_ids: tuple[int, ...]
    excluded_ids: tuple[int, ...] = ()

    @abstractmethod
    def logits(self, prefixes: Sequence[Prefix]) -> Sequence[Logits]:
        """Compute the next-token logits after each prefix.

        Args:
            prefixes: Distinct tuples of token ids.

        Returns:
            One float vector per prefix, with a logit for each token of `vocabulary`.
        """

    def distribution(self, start: str | Sequence[str] = "") -> Floats:
        """Compute the next-token distribution.

        Args:
            start: The preceding text or tokens. Defaults to none.

        Returns:
            The probability of each token of `vocabulary`.
        """
        (logits,) = self.logits(self.start(self.ids_of(self.reading.tokens(start))).tolist())
        return np.exp(compute_log_softmax(logits))

    def next_tokens(self, start: str | Sequence[str] = "", count: int = 10) -> dict[str, float]:
        """List the most probable next tokens.

        Args:
            start: The preceding text or tokens. Defaults to none.
            count: The maximum number of tokens, at least 1. Defaults to 10.

        Returns:
            The probability by token, in descending order. Tokens of probability 0 are omitted.

        Raises:
            PlaygroundError: `count` is not an integer of at least 1.
        """
        return get_top_probabilities(self.vocabulary, self.distribution(start), count)

    def ids_of(self, tokens: Sequence[str]) -> Ints:
        """Return the id of each of `tokens`, or `NO_TOKEN` if it is not in the vocabulary."""
        return np.array([self._ids_by_token.get(token, NO_TOKEN) for token in tokens], np.int64)

    def start(self, ids: Ints) -> States:
        """Return an array with one state: the prefix `ids`."""
        return np.fromiter([tuple(ids.tolist())], object)

    def advance(self, states: States, ids: Ints) -> States:
        """Return each prefix in `states` with its token from `ids` appended."""
        pairs = zip(states, ids.tolist(), strict=True)
        return np.fromiter(((*prefix, token) for prefix, token in pairs), object)

    def candidates(self, states: States) -> Iterator[Candidates]:
        """Yield one row of candidates per state, without `excluded_ids`."""
        for logits in self._iterate_logits(states.tolist()):
            if self.excluded_ids:
                logits = logits.copy()
                logits[list(self.excluded_ids)] = -np.inf
            yield from_logits(logits)

    def batch_size(self, length: int) -> int:
        """Return the number of samples to generate in parallel, regardless of `length`."""
        return min(self._max_batch_row_count, 256)

    def estimate_logit_bytes(self, token_count: float) -> float:
        """Return the peak memory of the calls of `logits` that read `token_count` tokens in all."""
        return 4 * len(self.vocabulary) * min(token_count, self._max_batch_row_count)

    def log_probabilities(self, ids: Ints, rows: Ragged) -> Floats:
        """Return ln p of each of `ids` given its row's earlier ids; minus infinity if unknown."""
        (start_prefix,) = self.start(ids[:0])
        log_p = np.full(len(ids), -np.inf)
        for start, end in zip(rows.starts.tolist(), rows.ends.tolist(), strict=True):
            prefixes = [(*start_prefix, *ids[start:index].tolist()) for index in range(start, end)]
            for index, logits in enumerate(self._iterate_logits(prefixes), start):
                if ids[index] != NO_TOKEN:
                    log_p[index] = compute_log_softmax(logits)[ids[index]]
        return log_p

    def _iterate_logits(self, prefixes: Sequence[Prefix]) -> Iterator[Logits]:
        """Yield the logits after each of `prefixes`, computed in batches of bounded size."""
        for start in range(0, len(prefixes), self._max_batch_row_count):
            batch = prefixes[start : start + self._max_batch_row_count]
            distinct_prefixes = list(dict.fromkeys(batch))
            logits_by_prefix = dict(
                zip(distinct_prefixes, self.logits(distinct_prefixes), strict=True)
            )
            yield from (logits_by_prefix[prefix] for prefix in batch)

    @property
    def _max_batch_row_count(self) -> int:
        return max(_MAX_BATCH_LOGIT_COUNT // len(self.vocabulary), 1)

    @cached_property
    def _ids_by_token(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.vocabulary)}


def compute_log_softmax(logits: Logits) -> Floats:
    """Return ln p for one row of `logits`, in double precision."""
    relative_logits = np.subtract(logits, logits.max(), dtype=np.float64)
    return relative_logits - np.log(np.exp(relative_logits).sum())
