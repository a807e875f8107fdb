"""The `Corpus` class: tokenised sentences, stored as one array of token ids."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise, repeat
from os import PathLike
from typing import Any, Protocol, Self, TypeVar, overload

import numpy as np

from playground.arrays import Ints
from playground.display import Tabular
from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.progress import scope_progress
from playground.text.encodings import decode_bytes
from playground.text.formats import read_file
from playground.text.labels import JAMO_LABELS, SPACE_LABEL
from playground.text.reading import Reading, validate_tokens
from playground.text.sentences import Layout, Split
from playground.text.special_tokens import END, START
from playground.text.token_ids import (
    EncodedText,
    build_vocabulary,
    compact_vocabulary,
    find_bounds,
    gather_rows,
)
from playground.text.tokenizers import TokenizerLike

_DEFAULT_READING = Reading()


class _Sized(Protocol):
    """An object that reports its memory use in bytes."""

    @property
    def nbytes(self) -> int: ...


DerivedT = TypeVar("DerivedT", bound=_Sized)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Tabular):
    """An immutable sequence of tokenised sentences: at least one, and none empty.

    Create one with `from_text`, `from_bytes`, `from_file` or `from_sentences`, not with the
    constructor. Indexing and iteration give each sentence as a list of tokens.

    Attributes:
        vocabulary: The distinct tokens and `</s>`, in code point order.
        ids: All sentences as indices into `vocabulary`, each followed by the id of `</s>`.
            `<s>` is not stored.
        reading: The segmentation and tokenisation options, with the trained tokeniser.
        layout: The split that was applied to the source text, and the length of the boilerplate
            that was removed. None for a corpus from `from_sentences`.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_text("I am Sam. Sam I am.")
        >>> corpus
        <Corpus of 2 sentences and 8 tokens>
        >>> corpus[1]
        ['Sam', 'I', 'am', '.']
        >>> corpus.vocabulary
        ('.', '</s>', 'I', 'Sam', 'am')
    """

    vocabulary: tuple[str, ...]
    ids: Ints
    reading: Reading
    layout: Layout | None = None
    _characters: Ints | None = None
    _derived_cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not len(self.ids):
            raise PlaygroundError("text.empty")
        _make_read_only(self.ids)

    @classmethod
    def from_text(
        cls,
        text: str,
        split: Split = "auto",
        tokenizer: TokenizerLike = "words",
        lowercase: bool = False,
    ) -> Self:
        """Build a corpus by normalising, segmenting and tokenising a string.

        Args:
            text: Plain text. `<s>` and `</s>` in it mark sentence boundaries.
            split: Where sentences end. "sentences" breaks at line ends and sentence ends, "lines"
                at line ends only, and "wrapped" at sentence ends after joining each paragraph's
                lines. Defaults to "auto": "wrapped" for hard-wrapped prose, else "sentences".
            tokenizer: "words" (the default), "whitespace", "morphemes", "subwords", "characters",
                "jamo", a `Tokenizer`, or a function from a sentence to its tokens. It is trained
                on `text`, unless it comes from another corpus and so is trained already.
            lowercase: Whether to lower-case the text after segmentation. Defaults to False.

        Returns:
            The corpus.

        Raises:
            PlaygroundError: If an argument is invalid, `text` has no tokens, or the tokeniser's
                optional dependency is not installed.

        Examples:
            >>> import playground as pg
            >>> list(pg.Corpus.from_text("Dr. Kim left. I didn't."))
            [['Dr', '.', 'Kim', 'left', '.'], ['I', "didn't", '.']]
            >>> list(pg.Corpus.from_text("Sam", tokenizer="characters", lowercase=True))
            [['s', 'a', 'm']]
        """
        reading = Reading(split, tokenizer, lowercase)
        with scope_progress(0, 0.3):
            lines, layout = reading.segment_text(text)
        with scope_progress(0.3, 0.4):
            chunks = EncodedText.from_lines(lines, is_sorted=True)
        with scope_progress(0.4, 1):
            if reading.tokenizer.trained is None:
                tokenizer, encoded = reading.tokenizer.train_and_encode(chunks)
                reading = replace(reading, tokenizer=tokenizer)
            else:
                encoded = reading.tokenizer.encode_chunks(chunks)
        return cls(encoded.tokens, encoded.ids, reading, layout, encoded.character_counts)

    @classmethod
    def from_bytes(
        cls,
        data: bytes,
        split: Split = "auto",
        tokenizer: TokenizerLike = "words",
        lowercase: bool = False,
        encoding: str | None = None,
    ) -> Self:
        """Build a corpus from the bytes of a plain text file.

        Args:
            data: The content of the file.
            split: Where sentences end, as in `from_text`. Defaults to "auto".
            tokenizer: The tokeniser, as in `from_text`. Defaults to "words".
            lowercase: Whether to lower-case the text after segmentation. Defaults to False.
            encoding: The name of a Python codec. Defaults to None, which detects the encoding.

        Returns:
            The corpus.

        Raises:
            PlaygroundError: If `data` is binary or cannot be decoded, `encoding` is unknown, or
                `from_text` rejects the text or an argument.

        Examples:
            >>> import playground as pg
            >>> list(pg.Corpus.from_bytes("I am Sam.".encode("utf-16")))
            [['I', 'am', 'Sam', '.']]
        """
        return cls.from_text(
            decode_bytes(data, encoding=encoding).text, split, tokenizer, lowercase
        )

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str],
        split: Split = "auto",
        tokenizer: TokenizerLike = "words",
        lowercase: bool = False,
        encoding: str | None = None,
        *,
        column: str | int | None = None,
        speakers: str | Iterable[str] | None = None,
        everything: bool = False,
    ) -> Self:
        """Build a corpus from the prose of a file in any format that docs/files.md lists.

        Args:
            path: The path of the file.
            split: Where sentences end, as in `from_text`. Defaults to "auto".
            tokenizer: The tokeniser, as in `from_text`. Defaults to "words".
            lowercase: Whether to lower-case the text after segmentation. Defaults to False.
            encoding: The name of a Python codec. Defaults to None, which detects the encoding.
            column: The name or zero-based index of a table column, JSON field or subtitle track.
                Defaults to None: the column with the most prose, or the first track.
            speakers: The name or names of the speakers whose messages to read from a chat.
                Defaults to None, for all speakers.
            everything: Whether to read a text file verbatim, markup included, and all visible
                text of an HTML file, menus included. Defaults to False.

        Returns:
            The corpus.

        Raises:
            PlaygroundError: If the file is unreadable, damaged, unsupported or without text, it
                has no such `column` or `speakers`, or an argument is invalid.

        Examples:
            >>> import playground as pg
            >>> from pathlib import Path
            >>> _ = Path("story.md").write_text("I am **Sam**.")
            >>> pg.Corpus.from_file("story.md").texts()
            ['I am Sam.']
        """
        document = read_file(path, column, speakers, encoding, everything)
        return cls.from_text(document.text, split, tokenizer, lowercase)

    @classmethod
    def from_sentences(
        cls, sentences: Iterable[Iterable[str]], reading: Reading = _DEFAULT_READING
    ) -> Self:
        """Build a corpus from tokenised sentences. The tokens are only normalised.

        Args:
            sentences: The tokens of each sentence. A leading `<s>`, a trailing `</s>` and empty
                sentences are dropped.
            reading: The options for normalising these tokens, and for reading prompts and scored
                text later. Defaults to `Reading()`.

        Returns:
            The corpus.

        Raises:
            PlaygroundError: If a sentence is not an iterable of non-empty strings or has `<s>` or
                `</s>` between its tokens, there are no tokens, or an argument has the wrong type.

        Examples:
            >>> import playground as pg
            >>> list(pg.Corpus.from_sentences([["New York", "sleeps"], []]))
            [['New York', 'sleeps']]
        """
        validate_type(Iterable, "sentences", sentences, '[["I", "am", "Sam"]]')
        validate_type(Reading, "reading", reading, "Reading()")
        token_lists = filter(None, map(reading.tokens, map(validate_tokens, sentences)))
        all_tokens = chain.from_iterable((*tokens, END) for tokens in token_lists)
        return cls(*build_vocabulary(all_tokens), reading)

    @cached_property
    def end_id(self) -> int:
        """The id of `</s>`."""
        return bisect_left(self.vocabulary, END)

    @cached_property
    def bounds(self) -> Ints:
        """The sentence offsets: sentence i and its `</s>` are `ids[bounds[i] : bounds[i + 1]]`."""
        return _make_read_only(find_bounds(self.ids, self.end_id))

    @cached_property
    def frequencies(self) -> Ints:
        """The number of occurrences of each token of `vocabulary`."""
        return _make_read_only(np.bincount(self.ids))

    @cached_property
    def character_counts(self) -> Ints:
        """The number of code points in each normalised sentence, not counting its end."""
        if self._characters is None:
            return _make_read_only(np.array(list(map(len, self.texts()))))
        return _make_read_only(self._characters)

    @property
    def token_count(self) -> int:
        """The number of tokens, without `</s>`."""
        return len(self.ids) - len(self)

    def get_or_build(self, build: Callable[..., DerivedT], *arguments: Hashable) -> DerivedT:
        """Return `build(self, *arguments)`, such as n-gram counts, cached on this corpus."""
        key = build, arguments
        if key not in self._derived_cache:
            # If two threads build the value at once, both return the one that was stored first.
            self._derived_cache.setdefault(key, build(self, *arguments))
        return self._derived_cache[key]

    @property
    def nbytes(self) -> int:
        """The approximate memory use in bytes, including the values cached by `get_or_build`."""
        return self._base_nbytes + sum(value.nbytes for value in list(self._derived_cache.values()))

    @cached_property
    def _base_nbytes(self) -> int:
        bytes_per_token = 80  # Its frequency, its vocabulary slot and its `_token_to_id` entry.
        string_bytes = sum(map(sys.getsizeof, self.vocabulary))
        trained = self.reading.tokenizer.trained
        array_bytes = self.ids.nbytes + 2 * self.bounds.nbytes + (trained.nbytes if trained else 0)
        return array_bytes + string_bytes + bytes_per_token * len(self.vocabulary)

    @cached_property
    def _token_to_id(self) -> dict[str, int]:
        return dict(zip(self.vocabulary, range(len(self.vocabulary)), strict=True))

    def get_token_ids(self, tokens: Iterable[str]) -> Ints:
        """Return the id of each of `tokens`, or -1 for a token that is not in `vocabulary`."""
        return np.fromiter(map(self._token_to_id.get, tokens, repeat(-1)), np.int64)

    def texts(self) -> list[str]:
        """Detokenise every sentence.

        Returns:
            One string for each sentence, spaced as in the source text.

        Examples:
            >>> import playground as pg
            >>> pg.Corpus.from_text("I am Sam. Am I?").texts()
            ['I am Sam.', 'Am I?']
        """
        return self.reading.join_all(self.vocabulary, self.ids, self.bounds)

    def parse_token_labels(self, text: str) -> str:
        """Replace the labels of `format_token` in `text`, such as ␣, with their tokens."""
        for letter, label in JAMO_LABELS.items():
            if text == label and letter in self._token_to_id:
                return letter
        is_label = self.reading.tokenizer.keeps_spaces and SPACE_LABEL not in self._token_to_id
        return text.replace(SPACE_LABEL, " ") if is_label else text

    def select_sentences(self, sentence_indices: Ints | Sequence[int]) -> Self:
        """Return a corpus of the sentences at `sentence_indices`, with a compacted vocabulary."""
        indices = np.arange(len(self))[sentence_indices,]  # The comma makes a tuple index rows.
        ids = gather_rows(self.ids, self.bounds, indices)
        character_counts = None if self._characters is None else self._characters[indices]
        return type(self)(
            *compact_vocabulary(self.vocabulary, ids), self.reading, self.layout, character_counts
        )

    def find_sentences(self, tokens: Iterable[str]) -> Ints:
        """Return the indices of the sentences that contain the n-gram `tokens`.

        The n-gram may start with `<s>` and end with `</s>`.
        """
        ngram = validate_tokens(tokens)
        is_at_start = ngram[:1] == [START]
        ngram_ids = self.get_token_ids(ngram[1:] if is_at_start else ngram)
        if self.end_id in ngram_ids[:-1]:
            return np.empty(0, np.int64)
        if is_at_start or not ngram:
            positions = self.bounds[:-1]
        else:
            positions = np.flatnonzero(self.ids == ngram_ids[0])
        for offset, token_id in enumerate(ngram_ids):
            positions = positions[self.ids[positions + offset] == token_id]
        return np.unique(np.searchsorted(self.bounds, positions, side="right") - 1)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, index: int) -> list[str]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[str]]: ...
    def __getitem__(self, index: int | slice) -> list[str] | list[list[str]]:
        if isinstance(index, slice):
            return [self[sentence_index] for sentence_index in range(len(self))[index]]
        index = range(len(self))[index]
        return self._decode_sentence(self.bounds[index], self.bounds[index + 1])

    def __iter__(self) -> Iterator[list[str]]:
        return (
            self._decode_sentence(start, stop) for start, stop in pairwise(self.bounds.tolist())
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_derived_cache": {}}

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} sentences and {self.token_count:,} tokens>"

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        bounds = self.bounds[: None if rows is None else rows + 1]
        spans = list(pairwise(bounds.tolist()))
        return {
            "sentence": range(len(spans)),
            "text": self.reading.join_all(self.vocabulary, self.ids[: bounds[-1]], bounds),
            "length": np.diff(bounds) - 1,
            "tokens": [self._decode_sentence(start, stop) for start, stop in spans],
        }

    def _decode_sentence(self, start: int, stop: int) -> list[str]:
        return [self.vocabulary[token_id] for token_id in self.ids[start : stop - 1].tolist()]


def _make_read_only(array: Ints) -> Ints:
    array.flags.writeable = False
    return array
