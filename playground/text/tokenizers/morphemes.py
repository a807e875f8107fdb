"""The Korean morpheme tokeniser, which uses Kiwi."""

import re
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

from playground.errors import PlaygroundError
from playground.progress import report_checkpoint
from playground.text.scripts import HANGUL_SYLLABLE
from playground.text.token_ids import EncodedText
from playground.text.tokenizers.addresses import is_address
from playground.text.tokenizers.base import Tokenizer
from playground.text.tokenizers.words import Words

_TEXT_CHUNK = re.compile(r".{1,2000}(?: |$)|.{2000}")  # Kiwi analyses one chunk in about 40 ms.
_LOADING_BYTES = 450e6
_lock = threading.Lock()


@dataclass(frozen=True)
class Morphemes(Words):
    """A tokeniser like `Words` that also splits Korean words at morpheme boundaries.

    The tokens keep their spelling in the text, so a syllable that fuses two morphemes is not
    split: 갔다 is 갔 and 다. It needs the `korean` extra and about 450 MB of memory.

    Raises:
        PlaygroundError: On use, if the `korean` extra is not installed.

    Examples:
        >>> import playground as pg
        >>> pg.Morphemes().tokenize("학교에 갔다.")  # doctest: +SKIP
        ['학교', '에', '갔', '다', '.']
    """

    name = "morphemes"
    granularity = "subword"
    characters_per_second = 6e4
    source = ("Kiwi", "https://github.com/bab2min/Kiwi")

    @classmethod
    def get_dependency_error(cls) -> PlaygroundError | None:
        """Return an error with installation instructions if kiwipiepy is missing, else None."""
        return None if find_spec("kiwipiepy") else PlaygroundError("text.no_kiwi")

    @classmethod
    def is_applicable(cls, text: str) -> bool:
        """Return True if `text` contains a Hangul syllable."""
        return bool(HANGUL_SYLLABLE.search(text))

    @classmethod
    def estimate_reading_bytes(cls, character_count: int) -> float:
        """Return the peak memory of reading a text or, if larger, of a pending load of Kiwi."""
        return max(0 if _load_kiwi.cache_info().currsize else _LOADING_BYTES, 30 * character_count)

    def tokenize(self, sentence: str) -> list[str]:
        """Return the words of `sentence`, split at morpheme ends. An address is not split."""
        sentence = self.normalize_spelling(sentence)
        morpheme_ends, position = _find_morpheme_ends(sentence), 0
        tokens: list[str] = []
        for word in super().tokenize(sentence):
            position = sentence.index(word, position)
            inner_offsets = (
                offset for offset in range(1, len(word)) if position + offset in morpheme_ends
            )
            bounds = (0, *(() if is_address(word) else inner_offsets), len(word))
            tokens += (word[start:stop] for start, stop in pairwise(bounds))
            position += len(word)
        return tokens

    def encode_chunks(self, chunks: EncodedText) -> EncodedText:
        """Tokenise one sentence at a time, since Kiwi needs the context of each word."""
        if error := self.get_dependency_error():
            raise error
        return Tokenizer.encode_chunks(self, chunks)


def _find_morpheme_ends(sentence: str) -> set[int]:
    """Return the offsets in `sentence` at which a morpheme ends and a Hangul syllable follows."""
    ends: set[int] = set()
    for chunk in _TEXT_CHUNK.finditer(sentence):
        if HANGUL_SYLLABLE.search(chunk[0]):
            report_checkpoint()
            with _lock:
                morphemes = _load_kiwi().tokenize(chunk[0])
            ends.update(chunk.start() + morpheme.start + morpheme.len for morpheme in morphemes)
    return {end for end in ends if HANGUL_SYLLABLE.match(sentence, end)}


@cache
def _load_kiwi() -> Any:
    if error := Morphemes.get_dependency_error():
        raise error
    from kiwipiepy import Kiwi

    # Names of several words would each be one morpheme, and their dictionary is slow to load.
    return Kiwi(num_workers=1, load_multi_dict=False)
