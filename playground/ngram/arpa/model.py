"""A trained model that is loaded from an ARPA file."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from playground.arrays import Bools, Ints
from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.ngram.arpa.builder import build_table
from playground.ngram.arpa.escaping import unescape_token
from playground.ngram.arpa.metadata import SPECIAL_TOKENS, Metadata
from playground.ngram.arpa.parser import Section, build_parse_error, decode_content, parse_arpa
from playground.ngram.arpa.writer import LOG_ZERO
from playground.ngram.backoff import BackoffModel
from playground.ngram.lexicon import Lexicon
from playground.ngram.table import BackoffTable
from playground.progress import scope_progress
from playground.text import END, START, UNKNOWN, Reading
from playground.text.normalization import normalize_token
from playground.text.tokenizers import TokenizerLike


def read_arpa(path: str | PathLike[str], tokenizer: TokenizerLike | None = None) -> "ArpaModel":
    """Load a model from an ARPA file.

    Args:
        path: The file, which may be gzipped. Its order must be at most 32.
        tokenizer: A tokenizer, its name or a function, which overrides the one named in the file.
            Defaults to None. A file from another tool names none, and splits text at white space.
            A file that was written with a custom function needs that function here.

    Returns:
        An `ArpaModel`, which scores, explains and generates, but has no corpus or counts.

    Raises:
        PlaygroundError: If the file is unreadable, malformed or truncated, or an argument is
            invalid. A syntax error names its line.

    Examples:
        >>> import playground as pg
        >>> pg.NgramModel(pg.Corpus.from_text("a b a c")).write_arpa("model.arpa")
        >>> pg.read_arpa("model.arpa")
        <ArpaModel of order 2, 9 n-grams, V = 4>
    """
    validate_type(str | PathLike, "path", path, '"model.arpa"')
    try:
        data = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise PlaygroundError("arpa.unreadable", path=str(path)[:200], reason=reason) from error
    return ArpaModel.from_bytes(data, tokenizer)


class ArpaModel(BackoffModel):
    """A back-off model with no corpus or counts.

    Create one with `read_arpa`, `from_bytes` or `from_text`.

    Args:
        table: The probabilities and back-off weights.
        listed_mask: A mask of the nodes that the file lists.
        reading: The sentence splitting and tokenisation settings.
        unknown_rate: The expected fraction of unknown tokens, or None for 1 / (V + 1).
    """

    def __init__(
        self, table: BackoffTable, listed_mask: Bools, reading: Reading, unknown_rate: float | None
    ) -> None:
        super().__init__(table, reading)
        self._listed_mask, self._unknown_rate = listed_mask, unknown_rate

    @classmethod
    def from_bytes(cls, data: bytes, tokenizer: TokenizerLike | None = None) -> Self:
        """Load a model from the bytes of an ARPA file.

        Args:
            data: The file's content, in UTF-8 or UTF-16. It may be gzipped.
            tokenizer: As in `read_arpa`. Defaults to None, for the one named in the file.

        Returns:
            The model.

        Raises:
            PlaygroundError: If `data` is not bytes, or is malformed or truncated.

        Examples:
            >>> import playground as pg
            >>> data = pg.NgramModel(pg.Corpus.from_text("a b")).arpa().encode()
            >>> pg.ngram.ArpaModel.from_bytes(data).vocabulary
            ('</s>', 'a', 'b')
        """
        validate_type(bytes | bytearray, "data", data, 'Path("model.arpa").read_bytes()')
        data = decode_content(bytes(data))
        with scope_progress(0, 0.7):
            metadata, words, sections = parse_arpa(data)
        reading = metadata.reading if metadata else Reading("lines", "whitespace")
        if tokenizer is not None:
            reading = replace(reading, tokenizer=tokenizer)  # type: ignore[arg-type]
        lexicon, ids = _build_lexicon(data, metadata, words, sections)
        sections[0] = sections[0]._replace(words=np.arange(len(sections[0].words))[:, np.newaxis])
        with scope_progress(0.7, 1):
            sections = [
                _filter_reachable_ngrams(section, ids, len(lexicon.tokens)) for section in sections
            ]
            table, listed_mask = build_table(data, lexicon, sections)
        return cls(table, listed_mask, reading, metadata.unknown_rate if metadata else None)

    @classmethod
    def from_text(cls, text: str, tokenizer: TokenizerLike | None = None) -> Self:
        """Load a model from the text of an ARPA file.

        Args:
            text: The file's content.
            tokenizer: As in `read_arpa`. Defaults to None, for the one named in the file.

        Returns:
            The model.

        Raises:
            PlaygroundError: If `text` is not a string, or is malformed or truncated.

        Examples:
            >>> import playground as pg
            >>> text = pg.NgramModel(pg.Corpus.from_text("a b")).arpa()
            >>> pg.ngram.ArpaModel.from_text(text).order
            2
        """
        validate_type(str, "text", text, "model.arpa()")
        return cls.from_bytes(text.encode(errors="surrogatepass"), tokenizer)

    @property
    def unknown_rate(self) -> float:
        """The expected fraction of unknown tokens: the file's value, or else 1 / (V + 1)."""
        return self._unknown_rate or super().unknown_rate

    def __repr__(self) -> str:
        return (
            f"<ArpaModel of order {self.order}, {np.count_nonzero(self._listed_mask):,} n-grams, "
            f"V = {len(self.vocabulary):,}>"
        )

    @property
    def nbytes(self) -> int:
        """The size in bytes, including the trie, the vocabulary and a trained tokenizer."""
        bytes_per_token = 160  # The string and its index entry.
        index_bytes = (
            self.trie.nbytes + self._listed_mask.nbytes + bytes_per_token * len(self.vocabulary)
        )
        tokenizer_state = self.reading.tokenizer.trained
        return super().nbytes + index_bytes + (tokenizer_state.nbytes if tokenizer_state else 0)

    def is_listed(self, nodes: Ints) -> Bools:
        """Return a mask of the `nodes` that the file lists."""
        return self._listed_mask[nodes]


def _build_lexicon(
    data: bytes, metadata: Metadata | None, words: list[str], sections: list[Section]
) -> tuple[Lexicon, Ints]:
    """Return the lexicon and each word's id: V for `<s>`, -1 for an excluded special token."""
    if metadata is None:
        words = _normalize_words(words)
        excluded = {START, *_find_placeholders(words, sections)}
    else:
        words = list(map(unescape_token, words)) if metadata.is_escaped else words
        excluded = {*SPECIAL_TOKENS} - {*metadata.special_tokens}
        if len(set(words)) < len(words):
            raise PlaygroundError("arpa.metadata")
    tokens = tuple(sorted(word for word in words if word not in excluded))
    if tokens in ((), (START,)):
        raise build_parse_error(data, int(sections[0].offsets[0]), "no_words")
    lexicon = Lexicon(tokens, "standard" if START in excluded else "counted")
    ids = lexicon.get_token_ids(words)
    ids[words.index(START)] = len(tokens)
    return lexicon, ids


def _normalize_words(words: list[str]) -> list[str]:
    """Return `words` normalised and with `<unk>` for `<UNK>`, except where two would collide."""
    spellings = set(words)
    joined_words = " ".join(words)
    if "<UNK>" not in spellings and normalize_token(joined_words) == joined_words:
        return words
    normalized_words = []
    for word in words:
        normalized = UNKNOWN if word == "<UNK>" else normalize_token(word)
        normalized_words.append(word if normalized in spellings else normalized)
        spellings.add(normalized)
    return normalized_words


def _find_placeholders(words: list[str], sections: list[Section]) -> Iterator[str]:
    """Yield `</s>` and `<unk>` if they are unused zero-probability entries for other readers."""
    for token in {END, UNKNOWN}.intersection(words):
        index = words.index(token)
        is_used = any(index in section.words for section in sections[1:])
        if sections[0].probabilities[index] <= LOG_ZERO and not is_used:
            yield token


def _filter_reachable_ngrams(section: Section, ids: Ints, start_id: int) -> Section:
    """Map `section` to vocabulary ids, dropping the n-grams that cannot occur in a sentence."""
    section = section._replace(words=ids[section.words])
    is_reachable = section.words[:, 0] >= 0
    for column in section.words.T[1:]:
        is_reachable &= (column >= 0) & (column != start_id)
    return section if is_reachable.all() else Section(*(column[is_reachable] for column in section))
