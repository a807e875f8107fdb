"""Tokenising by a regular expression, with each distinct chunk of a text matched only once."""

from collections.abc import Iterator
from itertools import chain

import regex

from playground.progress import report_checkpoint
from playground.text.special_tokens import END, UNKNOWN
from playground.text.token_ids import SEPARATOR

GRAPHEME = r"\p{RI}{1,2}[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]*+|\X"
r"""Matches one grapheme cluster. \X alone takes quadratic time on a run of flag emoji."""

_BATCH_LENGTH = 1 << 16


class TokenPattern:
    """A pattern that matches each token of a chunk in turn. The special tokens stay whole."""

    def __init__(self, token_pattern: str) -> None:
        self._pattern = regex.compile(
            f"{SEPARATOR}|{END}|{UNKNOWN}|{token_pattern}", regex.VERSION1
        )

    def find_tokens(self, chunks: str) -> list[str]:
        """Return the tokens of `chunks`, a string of chunks delimited by `SEPARATOR`."""
        return [token for token in self._find_matches(chunks) if token != SEPARATOR]

    def iterate_parts(self, chunks: str) -> Iterator[str]:
        """Yield the tokens of `chunks` lazily, with `SEPARATOR` after each chunk's last token."""
        return self.iterate_matches(chunks + SEPARATOR)

    def iterate_matches(self, text: str) -> Iterator[str]:
        """Yield every match in `text`, separators included, a batch at a time."""
        return chain.from_iterable(self._iterate_batches(text))

    def _iterate_batches(self, chunks: str) -> Iterator[list[str]]:
        start, size = 0, _BATCH_LENGTH
        while start + size < len(chunks):
            report_checkpoint(start / len(chunks))
            # The last few matches may be fragments of a token that crosses the batch's end.
            complete_matches = self._find_matches(chunks[start : start + size])[: -len(UNKNOWN)]
            yield complete_matches
            start += len("".join(complete_matches))
            size = _BATCH_LENGTH if complete_matches else 2 * size
        yield self._find_matches(chunks[start:])

    def _find_matches(self, text: str) -> list[str]:
        return self._pattern.findall(text, concurrent=False)
