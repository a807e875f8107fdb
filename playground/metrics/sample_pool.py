"""A run of samples as one array of token ids, and the n-grams in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple, Self

import numpy as np

from playground import progress
from playground.arrays import (
    Ints,
    Ragged,
    mark_changes,
    sort_unique,
    sort_with_order,
    split_by_cost,
)
from playground.decoding import Samples
from playground.text import Corpus, Reading

TOKEN_BATCH_SIZE = 1 << 18
"""The approximate number of tokens per batch for per-sample metrics, which bounds their memory."""

_BOUNDARY_TOKEN_PATTERN = re.compile("</?s>", re.IGNORECASE)
"""A neural model may generate this as text, but a corpus parses it as a sentence boundary."""


@dataclass(frozen=True, eq=False)
class SamplePool:
    """Samples encoded in the corpus's ids. Tokens outside its vocabulary get ids above those."""

    ids: Ints
    rows: Ragged
    prompt_length: int = 0

    @classmethod
    def from_samples(cls, samples: Samples, corpus: Corpus | None) -> Self:
        """Encode `samples`, retokenizing a neural model's like `corpus` so that models compare."""
        if corpus is not None and not isinstance(samples.reading, Reading):
            texts = samples.reading.join(samples.prompt), *samples.texts()
            prompt, *token_lists = (
                corpus.reading.tokenize_sentence(_BOUNDARY_TOKEN_PATTERN.sub(" ", text))
                for text in texts
            )
            return cls.from_tokens(token_lists, corpus, len(prompt))
        if corpus is not None and samples.vocabulary is corpus.vocabulary:
            prompt_ids = _encode_tokens(samples.prompt, corpus)
        else:
            distinct_ids = sort_unique(samples.new_ids)
            tokens = [*samples.prompt, *map(samples.vocabulary.__getitem__, distinct_ids.tolist())]
            prompt_ids, pool_ids = np.split(_encode_tokens(tokens, corpus), [len(samples.prompt)])
            samples = replace(samples, new_ids=pool_ids[distinct_ids.searchsorted(samples.new_ids)])
        rows, ids = samples.prepend_prompt(prompt_ids)
        return cls(ids, rows, len(prompt_ids))

    @classmethod
    def from_tokens(
        cls, samples: Sequence[Sequence[str]], corpus: Corpus | None, prompt_length: int = 0
    ) -> Self:
        """Encode token lists whose first `prompt_length` tokens are the prompt."""
        rows = Ragged.from_lengths(np.array(list(map(len, samples)), np.int64))
        return cls(_encode_tokens(list(chain.from_iterable(samples)), corpus), rows, prompt_length)

    def __len__(self) -> int:
        return len(self.rows)

    def iterate_batches(self) -> Iterator["SamplePool"]:
        """Yield the samples in order, in pools of about `TOKEN_BATCH_SIZE` tokens."""
        if len(self.ids) <= TOKEN_BATCH_SIZE:
            yield self
            return
        for batch in split_by_cost(self.rows.lengths, TOKEN_BATCH_SIZE):
            progress.report_checkpoint()
            bounds = self.rows.bounds[batch.start : batch.stop + 1]
            yield replace(
                self, ids=self.ids[bounds[0] : bounds[-1]], rows=Ragged(bounds - bounds[0])
            )

    @cached_property
    def remaining_lengths(self) -> Ints:
        """For each token, the number of tokens from it to the end of its sample, inclusive."""
        return (self.rows.repeat_per_item(self.rows.ends) - np.arange(len(self.ids))).astype(
            np.int32
        )

    @property
    def positions(self) -> Ints:
        """The index of each token within its sample."""
        return self.rows.repeat_per_item(self.rows.lengths) - self.remaining_lengths

    def get_ngrams(self, n: int) -> "PoolNgrams":
        """Return the pool's n-grams of order `n`, computing them on first use."""
        if n not in self._ngrams_by_order:
            keys, start_indices = (
                sort_with_order(self.ids) if n == 1 else self._extend_ngrams(self.get_ngrams(n - 1))
            )
            types = mark_changes(keys).cumsum(dtype=np.int32) - 1
            self._ngrams_by_order[n] = PoolNgrams(
                self.rows, n, start_indices.astype(np.int32), types
            )
            progress.report_checkpoint()
        return self._ngrams_by_order[n]

    def _extend_ngrams(self, prefixes: "PoolNgrams") -> tuple[Ints, Ints]:
        """Extend `prefixes` by one token, and return the sorted keys and start indices."""
        extendable_mask = self.remaining_lengths[prefixes.start_indices] > prefixes.n
        start_indices = prefixes.start_indices[extendable_mask]
        keys = prefixes.type_ids[extendable_mask] * np.int64(self.ids.max(initial=0) + 1)
        keys += self.ids[start_indices + prefixes.n]
        keys, order = sort_with_order(keys, overwrite=True)
        return keys, start_indices[order]

    @cached_property
    def _ngrams_by_order(self) -> dict[int, "PoolNgrams"]:
        return {}


class NgramOverlap(NamedTuple):
    """The n-gram types that are exclusive to one sample, and the samples that share the others."""

    exclusive_type_counts: Ints
    """For each sample, the number of types that no other sample has."""
    exclusive_token_counts: Ints
    """For each sample, the number of its n-grams whose type is exclusive to it."""
    top_samples: Ints
    """One column per shared type: the three samples with its highest counts, padded with -1."""
    top_counts: Ints
    """The count of the type in each of `top_samples`, padded with 0."""


@dataclass(frozen=True, eq=False)
class PoolNgrams:
    """All n-grams of a pool, sorted by type and then by index. Equal n-grams share a type."""

    rows: Ragged
    n: int
    start_indices: Ints
    type_ids: Ints

    @property
    def type_count(self) -> int:
        """The number of distinct n-grams."""
        return int(self.type_ids[-1]) + 1 if len(self.type_ids) else 0

    @property
    def counts_per_sample(self) -> Ints:
        """The number of n-grams in each sample."""
        return np.maximum(self.rows.lengths - (self.n - 1), 0)

    def count_terms(self) -> tuple[Ints, Ints, Ints]:
        """Return the type ids, sample indices and counts of the nonzero (type, sample) pairs."""
        samples = self.rows.repeat_per_item(np.arange(len(self.rows), dtype=np.int32))[
            self.start_indices
        ]
        entries = Ragged.from_start_mask(mark_changes(self.type_ids) | mark_changes(samples))
        return (
            self.type_ids[entries.starts],
            samples[entries.starts],
            entries.lengths.astype(np.int32),
        )

    @cached_property
    def overlap(self) -> NgramOverlap:
        """The exclusive and shared types of each sample."""
        types, samples, counts = self.count_terms()
        start_mask = np.append(mark_changes(types), True)
        exclusive_mask = start_mask[:-1] & start_mask[1:]
        exclusive_type_counts = np.bincount(samples[exclusive_mask], minlength=len(self.rows))
        exclusive_token_counts = np.bincount(
            samples[exclusive_mask], counts[exclusive_mask], len(self.rows)
        ).astype(np.int64)
        progress.report_checkpoint()

        types, samples, counts = (
            types[~exclusive_mask],
            samples[~exclusive_mask],
            counts[~exclusive_mask],
        )
        max_count = np.int64(counts.max(initial=0))
        order = sort_with_order(types * max_count + (max_count - counts), overwrite=True)[1]
        type_groups = Ragged.from_start_mask(mark_changes(types))
        top_indices = np.array([type_groups.take_items(order, rank, -1) for rank in range(3)])
        return NgramOverlap(
            exclusive_type_counts,
            exclusive_token_counts,
            np.append(samples, [-1])[top_indices],
            np.append(counts, [0])[top_indices],
        )


def _encode_tokens(tokens: Sequence[str], corpus: Corpus | None) -> Ints:
    ids = np.full(len(tokens), -1) if corpus is None else corpus.get_token_ids(tokens)
    first_unused_id = 0 if corpus is None else len(corpus.vocabulary)
    unknown_ids: dict[str, int] = defaultdict(count(first_unused_id).__next__)
    for index in (ids < 0).nonzero()[0].tolist():
        ids[index] = unknown_ids[tokens[index]]
    return ids
