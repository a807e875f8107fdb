"""A model's vocabulary, and the ids of its special tokens."""

import reprlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from playground.arrays import Ints, Ragged
from playground.errors import PlaygroundError
from playground.knobs import validate_bool, validate_int
from playground.ngram.spelling import SpellingModel
from playground.text import END, START, UNKNOWN, Corpus

Boundaries = Literal["standard", "counted", "none"]
"""How sentences are marked: `<s>` only as a context, `<s>` also as a token, or not at all."""


class VocabularyOptions(NamedTuple):
    """The arguments of `NgramModel` that determine which tokens are counted."""

    open_vocabulary: bool = False
    min_count: int = 1
    boundaries: Boundaries = "standard"

    @classmethod
    def from_settings(cls, settings: Any) -> "VocabularyOptions":
        """Read the options from a model, or any object with attributes of the same names."""
        return cls(settings.open_vocabulary, settings.min_count, settings.boundaries)

    def validate_options(self) -> "VocabularyOptions":
        """Return the options as built-in types, or raise PlaygroundError if one is invalid."""
        boundaries = self.boundaries
        if not isinstance(boundaries, str) or boundaries not in get_args(Boundaries):
            choices, value = ", ".join(map(repr, get_args(Boundaries))), reprlib.repr(boundaries)
            raise PlaygroundError("text.choice", name="boundaries", value=value, choices=choices)
        is_open = validate_bool("open_vocabulary", self.open_vocabulary)
        return VocabularyOptions(is_open, validate_int("min_count", self.min_count, 1), boundaries)


class Lexicon:
    """Distinct tokens in code point order. A special token that is absent has the id -1."""

    def __init__(self, tokens: tuple[str, ...], boundaries: Boundaries = "standard") -> None:
        self.tokens = tokens
        self.boundaries = boundaries
        self.start_id, self.end_id, self.unknown_id = (
            _find_token_id(tokens, token) for token in (START, END, UNKNOWN)
        )

    @property
    def start_tokens(self) -> tuple[str, ...]:
        """The unscored tokens that precede a sentence: `<s>`, or none."""
        return () if self.boundaries == "none" else (START,)

    @property
    def end_tokens(self) -> tuple[str, ...]:
        """The scored tokens that follow a sentence: `</s>`, or none."""
        return () if self.end_id < 0 else (END,)

    def get_token_ids(self, tokens: Sequence[str]) -> Ints:
        """Return the id of each token, or -1 for an unknown token."""
        return np.fromiter(map(self._id_by_token.get, tokens, repeat(-1)), np.int32, len(tokens))

    def replace_unknown_ids(self, ids: Ints) -> Ints:
        """Replace each -1 in `ids` with the id of `<unk>`, if the vocabulary has that token."""
        return ids if self.unknown_id < 0 else np.where(ids < 0, self.unknown_id, ids)

    def select_scored_ids(self, ids: Ints, bounds: Ints) -> tuple[Ints, Ragged]:
        """Return the `ids` to score and their rows, dropping each final `</s>` if it is unused."""
        if self.end_tokens:
            return ids, Ragged(bounds)
        return np.delete(ids, bounds[1:] - 1), Ragged(bounds - np.arange(len(bounds)))

    @cached_property
    def spelling_model(self) -> SpellingModel:
        """The character model that gives the spelling cost of unknown tokens."""
        return SpellingModel(self.tokens)

    @cached_property
    def _id_by_token(self) -> dict[str, int]:
        return dict(zip(self.tokens, range(len(self.tokens)), strict=True))


class CorpusLexicon(Lexicon):
    """A corpus's tokens with at least `min_count` occurrences, plus the required special tokens."""

    def __init__(
        self, corpus: Corpus, open_vocabulary: bool, min_count: int, boundaries: Boundaries
    ) -> None:
        vocabulary = corpus.vocabulary
        is_kept = corpus.frequencies >= min_count
        is_kept[corpus.end_id] = True
        if (unknown_id := _find_token_id(vocabulary, UNKNOWN)) >= 0:
            is_kept[unknown_id] = True
        added_tokens = [START] if boundaries == "counted" else []
        added_tokens += (
            [UNKNOWN] if unknown_id < 0 and (open_vocabulary or not is_kept.all()) else []
        )
        is_kept[corpus.end_id] = boundaries != "none"

        source_ids = is_kept.nonzero()[0]
        insertion_indices = source_ids.searchsorted(
            [bisect_left(vocabulary, token) for token in added_tokens]
        )
        source_ids = np.insert(
            source_ids, insertion_indices, len(vocabulary) + np.arange(len(added_tokens))
        )
        if added_tokens or not is_kept.all():
            vocabulary = tuple(map((*vocabulary, *added_tokens).__getitem__, source_ids.tolist()))
        super().__init__(vocabulary, boundaries)

        self.corpus_id_by_id = np.where(source_ids < len(is_kept), source_ids, -1)
        """The corpus id for each lexicon id; -1 for a special token that is not in the corpus."""
        self.id_by_corpus_id = np.full(len(is_kept) + 1, -1, np.int32)
        """The lexicon id for each corpus id; -1 for an excluded token, and at index -1."""
        self.id_by_corpus_id[self.corpus_id_by_id] = np.arange(len(self.tokens))
        self.id_by_corpus_id[-1] = -1


def _find_token_id(tokens: tuple[str, ...], token: str) -> int:
    index = bisect_left(tokens, token)
    return index if tokens[index : index + 1] == (token,) else -1
