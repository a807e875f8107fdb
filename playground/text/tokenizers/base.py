"""The base class of the tokenisers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from playground.arrays import Ints
from playground.errors import PlaygroundError
from playground.knobs import Method
from playground.progress import report_checkpoint
from playground.text.special_tokens import END
from playground.text.token_ids import EncodedText, build_vocabulary
from playground.text.tokenizers.detokenizer import Detokenizer, concatenate_tokens

Granularity = Literal["word", "subword", "character"]


@dataclass(frozen=True)
class Tokenizer(Method, ABC):
    """The base class of tokenisers. A subclass needs only to implement `tokenize`.

    A subclass that also sets `name` can be selected by that name, in menus and in links.

    Attributes:
        name: The string that selects the class in `tokenizer=`. Defaults to "", for none.
        granularity: The size of a token: "word" (the default), "subword" or "character".
        characters_per_second: The approximate throughput on one laptop core. Defaults to 1e7.
        keeps_spaces: Whether spaces are part of the tokens, so that detokenising is
            concatenation. Defaults to False.
        trained: The state learnt from a corpus, by default its spacing, or None before training.
            It has `nbytes`. `replace_knobs()` returns a copy without it.

    Examples:
        >>> import playground as pg
        >>> class Hyphens(pg.Tokenizer):
        ...     def tokenize(self, sentence):
        ...         return sentence.replace("-", " ").split()
        >>> list(pg.Corpus.from_text("an up-to-date map", tokenizer=Hyphens()))
        [['an', 'up', 'to', 'date', 'map']]
    """

    name: ClassVar[str] = ""
    granularity: ClassVar[Granularity] = "word"
    characters_per_second: ClassVar[float] = 1e7
    keeps_spaces: ClassVar[bool] = False

    trained: Any = field(default=None, init=False, repr=False)

    @classmethod
    def get_subclasses(cls) -> dict[str, type[Self]]:
        """Return the tokenisers that have a `name`, by class name, coarsest granularity first."""
        subclasses = sorted(
            (subclass for subclass in super().get_subclasses().values() if subclass.name),
            key=lambda subclass: get_args(Granularity).index(subclass.granularity),
        )
        return {subclass.__name__: subclass for subclass in subclasses}

    @classmethod
    def get_dependency_error(cls) -> PlaygroundError | None:
        """Return an error with installation instructions if a dependency is missing, else None."""
        return None

    @classmethod
    def is_available(cls) -> bool:
        """Return True if the tokeniser's optional dependencies are installed."""
        return cls.get_dependency_error() is None

    @classmethod
    def is_applicable(cls, text: str) -> bool:
        """Return True if this tokeniser can split `text` differently from a simpler one."""
        return True

    @classmethod
    def estimate_reading_bytes(cls, character_count: int) -> float:
        """Return the peak memory of reading a text of this length into a corpus."""
        return 15 * character_count

    @property
    def argument(self) -> "str | Tokenizer":
        """The untrained `tokenizer=` argument: `name` if all parameters are default, or a copy."""
        untrained = self.replace_knobs()
        return self.name if self.name and untrained == type(self)() else untrained

    @abstractmethod
    def tokenize(self, sentence: str) -> list[str]:
        """Split one sentence into tokens.

        Args:
            sentence: A normalised sentence, with single spaces and without `<s>` or `</s>`.

        Returns:
            The tokens, as non-empty strings.

        Examples:
            >>> import playground as pg
            >>> pg.Words().tokenize("Hello, Sam!")
            ['Hello', ',', 'Sam', '!']
        """

    def remove_markup(self, text: str) -> str:
        """Return normalised `text`, before sentence splitting, without its formatting marks."""
        return text

    def normalize_spelling(self, text: str) -> str:
        """Return `text`, which may be a single token, in this tokeniser's canonical spelling."""
        return text

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Tokenise every sentence of a text that is encoded as its space-delimited `chunks`."""
        space_flags: list[bool] = []
        has_tokens = np.zeros(len(chunks.character_counts), np.bool_)

        def iterate_tokens() -> Iterator[str]:
            for index, sentence in enumerate(map(" ".join, chunks.iterate_sentences())):
                report_checkpoint(index / len(chunks.character_counts))
                if tokens := self.tokenize(sentence):
                    has_tokens[index] = True
                    space_flags.extend(
                        (*_iterate_space_flags(tokens, self.normalize_spelling(sentence)), False)
                    )
                    yield from (*tokens, END)

        tokens, ids = build_vocabulary(iterate_tokens())
        if not tokens:
            raise PlaygroundError("text.empty")
        return EncodedText(
            tokens, ids, chunks.character_counts[has_tokens], True, np.array(space_flags)
        )

    def train_and_encode(self, chunks: EncodedText) -> tuple[Self, EncodedText]:
        """Return a tokeniser trained on `chunks`, and `chunks` encoded by it."""
        encoded = self.encode_chunks(chunks)
        return self if self.keeps_spaces else self.copy_with_state(Detokenizer(encoded)), encoded

    def copy_with_state(self, trained_state: object) -> Self:
        """Return a copy whose `trained` is `trained_state`."""
        tokenizer = copy.copy(self)
        object.__setattr__(tokenizer, "trained", trained_state)
        return tokenizer

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Detokenise each sentence `ids[bounds[i] : bounds[i + 1]]`, which has no `</s>`."""
        if self.keeps_spaces:
            return concatenate_tokens(vocabulary, ids, bounds)
        return (self.trained or Detokenizer()).join_all(vocabulary, ids, bounds)


def _iterate_space_flags(tokens: list[str], sentence: str) -> Iterator[bool]:
    """Yield whether a space precedes each token. A token not in `sentence` counts as spaced."""
    position = 0
    for token in tokens:
        is_adjacent = sentence.startswith(token, position)
        yield not is_adjacent
        if is_adjacent or sentence.startswith(f" {token}", position):
            position += len(token) if is_adjacent else len(token) + 1
        else:  # The tokeniser dropped or respelt some text: resume at the next space.
            position = max(sentence.find(" ", position + 1), position)
