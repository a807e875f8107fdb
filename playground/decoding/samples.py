"""The result of `generate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from playground.arrays import Bools, Ints, Ragged
from playground.decoding.protocol import TextCodec
from playground.display import Tabular

Ending = Literal["end", "length", "banned"]
"""Why a sample stopped: it drew `</s>`, reached the length limit, or had every token banned."""


@dataclass(frozen=True, eq=False, repr=False)
class Samples(Sequence[list[str]], Tabular):
    """The result of `generate`: an immutable sequence with one list of tokens per sample.

    Each list holds the prompt and the generated tokens, without `<s>` or `</s>`. A slice is another
    `Samples`, and `to_frame()` returns a DataFrame with one row per sample.

    Attributes:
        vocabulary: The model's tokens, indexed by id.
        reading: The codec that joins tokens into text.
        prompt: The tokens of the prompt.
        new_ids: The generated token ids of all samples, concatenated.
        rows: The range of `new_ids` that belongs to each sample.
        is_truncated: A mask of the samples that reached the length limit.
        is_banned: A mask of the samples that ended because every token was banned.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("go on"), 2, pg.Mle())
        >>> samples = pg.generate(model, pg.Strategy(), count=3)
        >>> samples[0]
        ['go', 'on']
        >>> samples[:2].texts()
        ['go on', 'go on']
    """

    vocabulary: Sequence[str]
    reading: TextCodec
    prompt: tuple[str, ...]
    new_ids: Ints
    rows: Ragged
    is_truncated: Bools
    is_banned: Bools

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> list[str]: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "list[str] | Samples":
        if isinstance(index, slice):
            return self.select_samples(np.arange(len(self))[index])
        new_ids = self.new_ids[self.rows.starts[index] : self.rows.ends[index]]
        return [*self.prompt, *map(self.vocabulary.__getitem__, new_ids.tolist())]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        preview = f", the first {format_truncated_repr(self[:1].texts()[0])}" if self else ""
        return f"<{len(self):,} {'sample' if len(self) == 1 else 'samples'}{preview}>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        samples = self[:rows]
        return {
            "sample": range(len(samples)),
            "text": samples.texts(),
            "new_tokens": samples.rows.lengths,
            "ending": samples.endings,
        }

    @property
    def nbytes(self) -> int:
        """The approximate memory use, in bytes."""
        return self.new_ids.nbytes + 24 * len(self)

    @cached_property
    def endings(self) -> list[Ending]:
        """Why each sample stopped: "end" (it drew `</s>`), "length" or "banned"."""
        names: tuple[Ending, ...] = ("end", "length", "banned")
        return [names[code] for code in (self.is_truncated + 2 * self.is_banned).tolist()]

    def select_samples(self, sample_indices: Ints) -> "Samples":
        """Return the samples at `sample_indices`, in that order."""
        rows = Ragged.from_lengths(self.rows.lengths[sample_indices])
        new_ids = self.new_ids[rows.build_ranges(self.rows.starts[sample_indices])]
        is_truncated, is_banned = self.is_truncated[sample_indices], self.is_banned[sample_indices]
        return replace(
            self, new_ids=new_ids, rows=rows, is_truncated=is_truncated, is_banned=is_banned
        )

    def prepend_prompt(self, prompt_ids: Ints) -> tuple[Ragged, Ints]:
        """Return the row bounds and token ids of all samples, each preceded by `prompt_ids`."""
        rows = Ragged.from_lengths(self.rows.lengths + len(prompt_ids))
        ids = np.empty(rows.bounds[-1], np.int64)
        ids[rows.starts[:, np.newaxis] + np.arange(len(prompt_ids))] = prompt_ids
        ids[self.rows.build_ranges(rows.starts + len(prompt_ids))] = self.new_ids
        return rows, ids

    def texts(self) -> list[str]:
        """Detokenize the samples.

        Returns:
            The text of each sample, prompt included, with natural spacing.
        """
        rows, ids = self.prepend_prompt(len(self.vocabulary) + np.arange(len(self.prompt)))
        return self.reading.join_all((*self.vocabulary, *self.prompt), ids, rows.bounds)


def format_truncated_repr(text: str) -> str:
    """Return the `repr` of `text` truncated to 60 characters."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")
