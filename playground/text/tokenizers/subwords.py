"""The subword tokeniser, trained on the corpus by byte-pair encoding."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from playground.knobs import knob
from playground.progress import scope_progress
from playground.text.special_tokens import UNKNOWN
from playground.text.token_ids import SEPARATOR, EncodedText, iterate_with_checkpoints
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.bpe import Bpe
from playground.text.tokenizers.characters import split_graphemes
from playground.text.tokenizers.patterns import GRAPHEME, TokenPattern

# The pre-tokens, which no merge crosses: a word of up to 24 characters, or a symbol.
_WORD = TokenPattern(
    rf" (?={UNKNOWN})| ?(?=\w)(?:{GRAPHEME})(?:(?=['’]?\w)(?:{GRAPHEME})){{0,23}}| ?(?:{GRAPHEME})"
)


@dataclass(frozen=True)
class Subwords(Tokenizer):
    """A tokeniser that learns subwords from the corpus by byte-pair encoding on characters.

    As in GPT-2, a space belongs to the token after it. After training, `trained.merges` lists the
    merges. Before training, every character is a token.

    Args:
        size: The maximum number of subwords, counting characters and merges; at least 0. All
            characters are kept even if they exceed it. Defaults to 0, which fits the size to the
            corpus so that few tokens of held-out text are unknown.

    Raises:
        PlaygroundError: If `size` is not an integer or is negative.

    Examples:
        >>> import playground as pg
        >>> corpus = pg.Corpus.from_text("low lower lowest low.", tokenizer=pg.Subwords(size=12))
        >>> corpus.reading.tokens("slow low")
        ['s', 'low', ' low']
    """

    size: int = knob(0, slider=(1, 8_000), step=None)

    name = "subwords"
    granularity = "subword"
    characters_per_second = 2e6
    keeps_spaces = True
    source = ("Sennrich, Haddow and Birch, 2016", "https://arxiv.org/abs/1508.07909")

    @classmethod
    def estimate_reading_bytes(cls, character_count: int) -> float:
        """Return the peak memory of reading a text of this length, including BPE training."""
        return 40 * character_count

    def tokenize(self, sentence: str) -> list[str]:
        """Return the subwords of `sentence`."""
        return [
            token for word in _pretokenize_sentence(sentence) for token in self._split_word(word)
        ]

    def trace_merges(self, sentence: str) -> list[tuple[int, list[str]]]:
        """Return (merge number, tokens) for each merge that changes `sentence`.

        Merges are numbered from 1, after step 0 with the characters. Every merge is tried in
        order, so this is suitable only for a few words.
        """
        words = [list(split_graphemes(word)) for word in _pretokenize_sentence(sentence)]
        steps = [(0, list(chain(*words)))]
        for number, merge in enumerate(self.trained.merges if self.trained else (), 1):
            if merge.token in sentence:
                words = list(map(merge.merge_tokens, words))
                if (tokens := list(chain(*words))) != steps[-1][1]:
                    steps.append((number, tokens))
        return steps

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Pre-tokenise `chunks`, and split each distinct word into subwords."""
        return self._encode_words(_pretokenize_chunks(chunks))

    def train_and_encode(self, chunks: EncodedText) -> tuple[Self, EncodedText]:
        """Return a copy with merges learnt from `chunks`, and `chunks` encoded by it."""
        with scope_progress(0, 0.15):
            words = _pretokenize_chunks(chunks)
        with scope_progress(0.15, 0.85):
            counts = dict(zip(words.tokens, np.bincount(words.ids).tolist(), strict=True))
            tokenizer = self.copy_with_state(Bpe(counts, self.size))
        with scope_progress(0.85, 1):
            return tokenizer, tokenizer._encode_words(words)

    def _split_word(self, word: str) -> list[str]:
        return self.trained.split_word(word) if self.trained else list(split_graphemes(word))

    def _encode_words(self, words: EncodedText) -> EncodedText:
        def iterate_parts() -> Iterator[str]:
            for word in iterate_with_checkpoints(words.tokens):
                yield from (*self._split_word(word), SEPARATOR)

        return words.subdivide_tokens(iterate_parts())


def _pretokenize_sentence(sentence: str) -> list[str]:
    return _WORD.find_tokens(sentence.replace(" ", f"{SEPARATOR} "))


def _pretokenize_chunks(chunks: EncodedText) -> EncodedText:
    chunks = chunks.add_leading_spaces()
    return chunks.subdivide_tokens(_WORD.iterate_parts(SEPARATOR.join(chunks.tokens)))
