"""The options that turn text into tokens, and tokens back into text."""

import re
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from playground.arrays import Ints
from playground.errors import PlaygroundError
from playground.knobs import validate_bool, validate_type
from playground.text.normalization import normalize_nfc, normalize_text, normalize_token
from playground.text.sentences import Layout, Split, segment_sentences
from playground.text.sentences.hyphenation import join_hyphenated_words
from playground.text.special_tokens import END, START
from playground.text.token_ids import EncodedText
from playground.text.tokenizers import Tokenizer, TokenizerLike, Words, resolve_tokenizer
from playground.text.tokenizers.detokenizer import remove_end_tokens


@dataclass(frozen=True, init=False)
class Reading:
    """The options for splitting a text into sentences and tokens.

    A corpus's `reading` has a trained tokeniser, and is applied to prompts and scored text.

    Args:
        split: "auto" (the default), "sentences", "lines" or "wrapped". See `Corpus.from_text`.
        tokenizer: A tokeniser's name, a `Tokenizer`, or a function from a sentence to its tokens.
            Defaults to "words".
        lowercase: Whether to lower-case the text after segmentation. Defaults to False.

    Raises:
        PlaygroundError: If an argument is none of these values.

    Examples:
        >>> import playground as pg
        >>> reading = pg.Corpus.from_text("I am Sam.", lowercase=True).reading
        >>> pg.Corpus.from_text("Sam I am.", **vars(reading)).texts()
        ['sam i am.']
    """

    split: Split = "auto"
    tokenizer: Tokenizer = Words()
    lowercase: bool = False

    def __init__(
        self,
        split: Split = "auto",
        tokenizer: TokenizerLike = "words",
        lowercase: bool = False,
    ) -> None:
        if not isinstance(split, str) or split not in get_args(Split):
            choices, value = ", ".join(map(repr, get_args(Split))), reprlib.repr(split)
            raise PlaygroundError("text.choice", name="split", value=value, choices=choices)
        object.__setattr__(self, "split", split)
        object.__setattr__(self, "tokenizer", resolve_tokenizer(tokenizer))
        object.__setattr__(self, "lowercase", validate_bool("lowercase", lowercase))

    def get_arguments(self) -> dict[str, Any]:
        """Return these options as keyword arguments of `Corpus.from_text`, tokeniser untrained."""
        return vars(self) | {"tokenizer": self.tokenizer.argument}

    def to_sentence_lines(self, text: str) -> str:
        """Return `text` normalised, with one sentence per line."""
        return self.segment_text(text)[0]

    def segment_text(self, text: str) -> tuple[str, Layout]:
        """Return `text` normalised with one sentence per line, and its layout.

        The split "auto" is resolved separately for each text.
        """
        validate_type(str, "text", text, '"I am Sam."')
        text = normalize_text(text)
        if "<" in text:
            text = re.sub("</?[sS]>" if self.lowercase else "</?s>", "\n\n", text)
        lines, layout = segment_sentences(self.tokenizer.remove_markup(text), self.split)
        # Lower-case last, since segmentation uses capitals to find sentence starts.
        return self._apply_lowercase(lines), layout

    def encode_text(self, text: str) -> EncodedText:
        """Encode `text` as token ids. The vocabulary is unsorted, so it is faster than `Corpus`."""
        return self.tokenizer.encode_chunks(
            EncodedText.from_lines(self.to_sentence_lines(text), is_sorted=False)
        )

    def tokens(self, sentence: str | Iterable[str]) -> list[str]:
        """Tokenise one sentence or prompt.

        Args:
            sentence: A string, or an iterable of tokens, which are only normalised.

        Returns:
            The tokens, without a leading `<s>` or a trailing `</s>`.

        Raises:
            PlaygroundError: If `sentence` is neither a string nor an iterable of non-empty
                strings, or has `<s>` or `</s>` between its tokens.

        Examples:
            >>> import playground as pg
            >>> pg.Corpus.from_text("I am Sam.").reading.tokens("<s> Sam, I am")
            ['Sam', ',', 'I', 'am']
        """
        if isinstance(sentence, str):
            text = self.tokenizer.remove_markup(normalize_text(sentence))
            if self.split in ("auto", "wrapped"):
                text = join_hyphenated_words(text)
            return self._tokenize_text(self._apply_lowercase(text))
        tokens = validate_tokens(sentence)
        joined_text = " ".join(tokens)
        if self._normalize_token(joined_text) != joined_text:
            tokens = list(map(self._normalize_token, tokens))
        return _strip_boundaries(tokens)

    def tokenize_sentence(self, sentence: str | Iterable[str]) -> list[str]:
        """Tokenise a complete sentence. Unlike `tokens`, ignore a trailing space."""
        return self.tokens(
            normalize_text(sentence).rstrip() if isinstance(sentence, str) else sentence
        )

    def join(self, tokens: Iterable[str]) -> str:
        """Detokenise one sentence.

        Args:
            tokens: The tokens. `<s>` and `</s>` are dropped.

        Returns:
            The text, spaced as in the corpus.

        Raises:
            PlaygroundError: If `tokens` is a string, or not an iterable of non-empty strings.

        Examples:
            >>> import playground as pg
            >>> pg.Corpus.from_text("I am Sam.").reading.join(["Sam", ",", "I", "am", "."])
            'Sam, I am.'
        """
        tokens = [token for token in validate_tokens(tokens) if token not in (START, END)]
        return self.join_all(tokens, np.arange(len(tokens)), np.array([0, len(tokens)]))[0]

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Detokenise each sentence `ids[bounds[i] : bounds[i + 1]]`."""
        return self.tokenizer.join_all(vocabulary, *remove_end_tokens(vocabulary, ids, bounds))

    def _apply_lowercase(self, text: str) -> str:
        return normalize_nfc(text.lower()) if self.lowercase else text

    def _normalize_token(self, token: str) -> str:
        return self.tokenizer.normalize_spelling(self._apply_lowercase(normalize_token(token)))

    def _tokenize_text(self, text: str) -> list[str]:
        padded_text = text.replace(START, f" {START} ").replace(END, f" {END} ")
        chunks = _strip_boundaries(padded_text.split())
        if not chunks:
            return []
        # A prompt's trailing space is a token only for a character-level tokeniser.
        keeps_last_space = (
            self.tokenizer.granularity == "character" and text.endswith(" ") and END not in text
        )
        return self.tokenizer.tokenize(" ".join(chunks) + (" " if keeps_last_space else ""))


def validate_tokens(tokens: Iterable[str]) -> list[str]:
    """Return `tokens` as a list. Raise PlaygroundError unless all are non-empty strings."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise PlaygroundError("text.not_tokens", value=reprlib.repr(tokens))
    tokens = list(tokens)
    for token in tokens:
        if not isinstance(token, str) or not token:
            raise PlaygroundError("text.not_a_token", value=reprlib.repr(token))
    return tokens


def _strip_boundaries(tokens: list[str]) -> list[str]:
    """Strip leading `<s>` and trailing `</s>`. Raise PlaygroundError if either one remains."""
    start, stop = 0, len(tokens)
    while start < stop and tokens[start] == START:
        start += 1
    while start < stop and tokens[stop - 1] == END:
        stop -= 1
    inner_tokens = tokens[start:stop]
    if START in inner_tokens or END in inner_tokens:
        raise PlaygroundError("text.boundary_inside")
    return inner_tokens
