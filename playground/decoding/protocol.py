"""The language model interface that decoders, traces, metrics and sweeps depend on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

from playground.arrays import Floats, Ints, Ragged
from playground.decoding.candidates.ranking import Ranking
from playground.decoding.candidates.runs import Candidates
from playground.knobs import build_type_error

NO_TOKEN = -1
"""The id of an out-of-vocabulary token, and the result of a draw when every token is banned."""

States = NDArray[Any]
"""One opaque model state per sample. Indexing the array selects and repeats samples."""


class TextCodec(Protocol):
    """A converter between text and tokens."""

    def tokens(self, sentence: str | Iterable[str]) -> list[str]:
        """Return the tokens of `sentence`, a prompt given as text or as tokens."""

    def join(self, tokens: Iterable[str]) -> str:
        """Return `tokens` as text, without boundary markers."""

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Return the text of each sentence i, whose ids are `ids[bounds[i] : bounds[i + 1]]`."""


class LanguageModel(Protocol):
    """A distribution over the next token after any sequence of tokens.

    The simplest way to implement it is to subclass `playground.decoding.dense.DenseModel`.
    """

    @property
    def vocabulary(self) -> Sequence[str]:
        """The distinct tokens. A token's id is its index."""

    @property
    def reading(self) -> TextCodec:
        """The codec that converts between text and this model's tokens."""

    @property
    def end_ids(self) -> tuple[int, ...]:
        """The ids of the tokens that end a sample. May be empty."""

    @property
    def excluded_ids(self) -> tuple[int, ...]:
        """The ids of the tokens that are never generated, such as `<unk>`."""

    def ids_of(self, tokens: Sequence[str]) -> Ints:
        """Return the id of each of `tokens`, or `NO_TOKEN` if it is not in the vocabulary."""

    def start(self, ids: Ints) -> States:
        """Return an array with one state: the state after the prompt `ids`."""

    def advance(self, states: States, ids: Ints) -> States:
        """Return the successor of each of `states` after reading its token from `ids`."""

    def candidates(self, states: States) -> Iterator[Candidates]:
        """Yield one row per state, without `excluded_ids`, in ordered chunks of bounded size."""

    def batch_size(self, length: int) -> int:
        """Return the preferred number of samples of `length` tokens to generate in parallel."""

    def log_probabilities(self, ids: Ints, rows: Ragged) -> Floats:
        """Return ln p of each of `ids` given its row's earlier ids. No end token is appended."""


class CandidateStore(Protocol):
    """A cache of candidates by state, whose rows share one append-only ranking."""

    @property
    def ranking(self) -> Ranking:
        """The ranking that all rows share."""

    def iterate_candidates(self, model: Any, states: Ints) -> Iterator[Candidates]:
        """Yield one row per state, in ordered chunks, building missing rows from `model`."""

    def __len__(self) -> int:
        """Return the number of cached states."""

    def estimate_run_count(self, model: Any) -> int:
        """Estimate the total number of runs in the rows of all states of `model`."""


class FiniteStateModel(LanguageModel, Protocol):
    """A model whose states are the integers below `state_count`, and so recur across samples."""

    @property
    def state_count(self) -> int:
        """The number of distinct states."""

    def get_candidate_cache(self) -> CandidateStore:
        """Return the current cache, replacing it with a new one if it is full."""


def has_finite_states(model: LanguageModel) -> TypeGuard[FiniteStateModel]:
    """Return True if `model` implements `FiniteStateModel`."""
    return hasattr(model, "get_candidate_cache")


class PrefixModel(LanguageModel, Protocol):
    """A model that computes logits, and whose state is the tuple of all ids that it has read."""

    def estimate_logit_bytes(self, token_count: float) -> float:
        """Return the peak memory of computing the logits after `token_count` tokens in all."""


def has_prefix_states(model: object) -> TypeGuard[PrefixModel]:
    """Return True if `model` implements `PrefixModel`."""
    return hasattr(model, "estimate_logit_bytes")


def tokenize_prompt(model: LanguageModel, prompt: str | Sequence[str]) -> list[str]:
    """Return the tokens of `prompt`. Every decoder calls this, so it also type-checks `model`."""
    if not hasattr(model, "candidates"):
        raise build_type_error("model", model, "NgramModel(corpus)", "LanguageModel")
    return model.reading.tokens(prompt)


def compute_next_candidates(
    model: LanguageModel, prompt_ids: Ints, new_ids: Iterable[int] = ()
) -> Candidates:
    """Return the one row of candidates after `prompt_ids` and the generated `new_ids`."""
    states = model.start(prompt_ids)
    for token_id in new_ids:
        states = model.advance(states, np.array([token_id]))
    return next(model.candidates(states))
