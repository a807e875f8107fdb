"""Detokenisation that reproduces the spacing of a corpus.

The default spacing comes from `spacing_rules`. Where a corpus deviates from it, as in `U.S.` or
`to -5`, the most specific context that occurs in the corpus applies.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playground.arrays import Bools, Ints, find_keys
from playground.text.special_tokens import END
from playground.text.token_ids import EncodedText
from playground.text.tokenizers.addresses import is_address
from playground.text.tokenizers.spacing_rules import SPACING_TABLE, classify_tokens

# The features of a gap: the two tokens on each side of it, and the categories of the nearest two.
_BEFORE, _LEFT, _RIGHT, _AFTER, _LEFT_CATEGORY, _RIGHT_CATEGORY = range(6)
_UNKNOWN_ID, _BOUNDARY_ID = -1, -2
_HASH_MULTIPLIER = 0x5851F42D4C957F2D


class _Context(NamedTuple):
    """A set of gap features on which the spacing is conditioned."""

    features: tuple[int, ...]
    min_pair_count: int = 0
    """For a context that generalises, the minimum support in distinct pairs of tokens."""


_CONTEXTS = (
    _Context((_LEFT_CATEGORY, _RIGHT_CATEGORY), min_pair_count=10),
    _Context((_LEFT, _RIGHT_CATEGORY), min_pair_count=3),
    _Context((_LEFT_CATEGORY, _RIGHT), min_pair_count=2),
    _Context((_LEFT, _RIGHT)),
    _Context((_BEFORE, _LEFT, _RIGHT)),
    _Context((_LEFT, _RIGHT, _AFTER)),
    _Context((_BEFORE, _LEFT, _RIGHT, _AFTER)),
)
"""From the most general to the most specific. A later one overrides an earlier one."""


class _SpacingOverrides(NamedTuple):
    """The values of one context for which a corpus deviates from the more general contexts."""

    context: _Context
    keys: Ints
    space_mask: Bools

    def apply_overrides(self, features: Ints, space_mask: Bools) -> None:
        """Overwrite `space_mask` in place for the gaps whose `features` hash to one of `keys`."""
        indices, is_match = find_keys(self.keys, _hash_features(features, self.context.features))
        space_mask[is_match] = self.space_mask[indices[is_match]]


class _SpacingModel(NamedTuple):
    """The deviations of a corpus from `SPACING_TABLE`."""

    irregular_mask: Bools
    """For each pair of token categories, whether any gap deviates from `SPACING_TABLE`."""
    overrides: list[_SpacingOverrides]
    has_spaces_in_tokens: bool
    """Whether all spaces are inside tokens, so that none is inserted between two tokens."""


class Detokenizer:
    """Joins tokens with the spacing of `corpus`, whose vocabulary is sorted, or else by rule."""

    def __init__(self, corpus: EncodedText | None = None, apostrophe: str = "'") -> None:
        self._corpus = corpus
        self._apostrophe = apostrophe

    @property
    def nbytes(self) -> int:
        """The memory use in bytes, excluding the tokens and ids, which the corpus owns."""
        return len(self._corpus.ids) if self._corpus else 0

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Return the text of each sentence `ids[bounds[i] : bounds[i + 1]]`."""
        used_ids, ids = np.unique(ids, return_inverse=True)
        tokens = [vocabulary[token_id] for token_id in used_ids.tolist()]
        categories = classify_tokens(tokens, ids, bounds)
        space_mask = _lookup_pairs(SPACING_TABLE, categories)
        if self._corpus and self._spacing_model.has_spaces_in_tokens:
            space_mask[:] = False
        elif self._corpus and self._spacing_model.overrides:
            corpus_ids = np.array(
                [_find_token_id(self._corpus.tokens, token) for token in tokens], np.int32
            )
            gaps = np.flatnonzero(_lookup_pairs(self._spacing_model.irregular_mask, categories))
            features, gap_mask = (
                _build_gap_features(corpus_ids[ids], categories, bounds, gaps),
                space_mask[gaps],
            )
            for overrides in self._spacing_model.overrides:
                overrides.apply_overrides(features, gap_mask)
            space_mask[gaps] = gap_mask
        space_mask[bounds[bounds < len(ids)]] = False
        restored_tokens = map(self._restore_apostrophes, tokens)
        variants = [space + token for token in restored_tokens for space in ("", " ")]
        return concatenate_tokens(variants, 2 * ids + space_mask, bounds)

    def _restore_apostrophes(self, token: str) -> str:
        if "'" not in token or is_address(token):
            return token
        return token[:1] + token[1:].replace("'", self._apostrophe)

    @cached_property
    def _spacing_model(self) -> _SpacingModel:
        """The spacing model, fitted on first use because many corpora are never detokenised."""
        corpus = self._corpus
        assert corpus is not None
        assert corpus.space_mask is not None
        ids, bounds = remove_end_tokens(corpus.tokens, corpus.ids, corpus.bounds)
        actual_mask = corpus.space_mask[corpus.ids != corpus.tokens.index(END)]
        categories = classify_tokens(corpus.tokens, ids, bounds)
        is_inner_gap = np.ones(len(ids), np.bool_)
        is_inner_gap[bounds[bounds < len(ids)]] = False
        has_spaces_in_tokens = not (actual_mask & is_inner_gap).any() and any(
            " " in token for token in corpus.tokens
        )
        predicted_mask = _lookup_pairs(SPACING_TABLE, categories)
        error_indices = np.flatnonzero(is_inner_gap & (predicted_mask != actual_mask))
        irregular_mask = np.zeros_like(SPACING_TABLE)
        irregular_mask[categories[error_indices - 1], categories[error_indices]] = True
        gaps = np.flatnonzero(is_inner_gap & _lookup_pairs(irregular_mask, categories))
        features, predicted_mask, actual_mask = (
            _build_gap_features(ids, categories, bounds, gaps),
            predicted_mask[gaps],
            actual_mask[gaps],
        )
        _, pair_indices = np.unique(
            _hash_features(features, (_LEFT, _RIGHT)) + actual_mask, return_index=True
        )
        all_overrides = []
        for context in _CONTEXTS:
            sample_indices = pair_indices if context.min_pair_count else slice(None)
            overrides = _find_majority_overrides(
                context,
                features[:, sample_indices],
                predicted_mask[sample_indices],
                actual_mask[sample_indices],
            )
            if len(overrides.keys):
                overrides.apply_overrides(features, predicted_mask)
                all_overrides.append(overrides)
        return _SpacingModel(irregular_mask, all_overrides, has_spaces_in_tokens)


def concatenate_tokens(
    tokens: Sequence[str], ids: Ints, bounds: Ints, separator: str = ""
) -> list[str]:
    """Join the tokens of each sentence `ids[bounds[i] : bounds[i + 1]]` with `separator`."""
    all_tokens = np.fromiter(tokens, object, len(tokens))[ids].tolist()
    return [separator.join(all_tokens[start:stop]) for start, stop in pairwise(bounds.tolist())]


def remove_end_tokens(vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """Return `ids` and `bounds` with every `</s>` removed."""
    if END not in vocabulary:
        return ids, bounds
    ends = np.flatnonzero(ids == vocabulary.index(END))
    return np.delete(ids, ends), bounds - np.searchsorted(ends, bounds)


def _find_majority_overrides(
    context: _Context, features: Ints, predicted_mask: Bools, actual_mask: Bools
) -> _SpacingOverrides:
    """Return the majority spacing for each value of `context` that has a mispredicted gap."""
    keys = _hash_features(features, context.features)
    error_keys = np.unique(keys[predicted_mask != actual_mask])
    if not len(error_keys):
        return _SpacingOverrides(context, error_keys, actual_mask[:0])
    indices, is_match = find_keys(error_keys, keys)
    spaced_counts, unspaced_counts = (
        np.bincount(indices[is_match & mask], minlength=len(error_keys))
        for mask in (actual_mask, ~actual_mask)
    )
    majority, minority = (
        np.maximum(spaced_counts, unspaced_counts),
        np.minimum(spaced_counts, unspaced_counts),
    )
    is_decisive = (
        majority >= 3 * minority + context.min_pair_count
        if context.min_pair_count
        else majority > minority
    )
    return _SpacingOverrides(
        context, error_keys[is_decisive], (spaced_counts > unspaced_counts)[is_decisive]
    )


def _lookup_pairs(table: Bools, categories: Ints) -> Bools:
    """Return the entry of `table` for the categories of each token's predecessor and itself."""
    return table[np.roll(categories, 1), categories]


def _build_gap_features(ids: Ints, categories: Ints, bounds: Ints, gaps: Ints) -> Ints:
    """Return a row per feature, with a column for the gap before each token index in `gaps`."""
    bound_indices = np.searchsorted(bounds, gaps, side="right")
    before_ids = np.where(
        gaps - 2 < bounds[bound_indices - 1], _BOUNDARY_ID, ids.take(gaps - 2, mode="clip")
    )
    after_ids = np.where(
        gaps + 1 >= bounds[bound_indices], _BOUNDARY_ID, ids.take(gaps + 1, mode="clip")
    )
    return np.array(
        [before_ids, ids[gaps - 1], ids[gaps], after_ids, categories[gaps - 1], categories[gaps]]
    )


def _hash_features(features: Ints, feature_indices: tuple[int, ...]) -> Ints:
    """Return a 64-bit hash of each gap's features at `feature_indices`.

    The categories are always included, to distinguish opening from closing quotation marks.
    """
    keys = np.zeros(features.shape[1], np.int64)
    for row in sorted({*feature_indices, _LEFT_CATEGORY, _RIGHT_CATEGORY}):
        keys += features[row]
        keys *= _HASH_MULTIPLIER
    return keys


def _find_token_id(sorted_tokens: Sequence[str], token: str) -> int:
    index = bisect_left(sorted_tokens, token)
    return index if index < len(sorted_tokens) and sorted_tokens[index] == token else _UNKNOWN_ID
