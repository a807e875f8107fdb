"""A codec that presents a transformers tokenizer's tokens as readable strings.

A token is written as its text, including spaces. A byte of an incomplete character is written
like `<0xEC>`.
"""

import re
import reprlib
import threading
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from playground.arrays import Ints, compute_offsets
from playground.errors import PlaygroundError
from playground.text.reading import validate_tokens

_UNDECODABLE = re.compile("[\udc80-\udcff\ufffd]")
_BYTE_TOKEN = re.compile("<0x([0-9A-F]{2})>")
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_BY_CHARACTER = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(code): byte for code, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}), 256)
}
"""The byte for each character of the byte-level BPE alphabet."""


class NeuralCodec:
    """The `TextCodec` of a neural model whose network outputs `vocabulary_size` logits."""

    def __init__(self, tokenizer: Any, vocabulary_size: int) -> None:
        self._tokenizer = tokenizer
        self._lock = threading.Lock()
        probe_ids, ids_with_special = self._encode_text("a"), tokenizer("a")["input_ids"]
        self.leading_ids = tuple(ids_with_special[: ids_with_special.index(probe_ids[0])])
        """The special token ids that the tokenizer prepends to every text."""

        spellings = tokenizer.convert_ids_to_tokens(
            list(range(min(len(tokenizer), vocabulary_size)))
        )
        self.unused_ids = tuple(range(len(spellings), vocabulary_size))
        """The network's output ids for which the tokenizer has no token."""
        self._bytes_by_token: dict[str, bytes] = {}
        for index, (spelling, text) in enumerate(
            zip(spellings, self._decode_vocabulary(probe_ids, len(spellings)), strict=True)
        ):
            token_bytes = _recover_token_bytes(spelling or "", text)
            label = (
                spelling if _BYTE_TOKEN.fullmatch(spelling or "") else _format_bytes(token_bytes)
            )
            self._bytes_by_token[
                label if label and label not in self._bytes_by_token else f"{label}<{index}>"
            ] = token_bytes
        self._bytes_by_token |= {f"<unused {index}>": b"" for index in self.unused_ids}
        self.vocabulary = tuple(self._bytes_by_token)
        self._has_prefix_space = self._bytes_by_token[self.vocabulary[probe_ids[0]]].startswith(
            b" "
        )

    def tokens(self, sentence: str | Iterable[str]) -> list[str]:
        """Tokenise `sentence` if it is text, else validate its tokens against the vocabulary."""
        if isinstance(sentence, str):
            if re.search("[\ud800-\udfff]", sentence):
                raise PlaygroundError("neural.surrogate")
            return [self.vocabulary[index] for index in self._encode_text(sentence)]
        tokens = validate_tokens(sentence)
        for token in tokens:
            if token not in self._bytes_by_token:
                raise PlaygroundError("neural.not_a_token", token=reprlib.repr(token))
        return tokens

    def join(self, tokens: Iterable[str]) -> str:
        """Return `tokens` as text. Bytes of incomplete characters are written like `<0xEC>`."""
        return _format_bytes(b"".join(self._to_byte_strings(tokens)))

    def decode_token(self, token: str) -> str:
        """Return the text that `token` stands for, such as a newline for `<0x0A>`."""
        return self._bytes_by_token[token].decode(errors="replace")

    def join_all(self, vocabulary: Sequence[str], ids: Ints, bounds: Ints) -> list[str]:
        """Return `join` of each sentence, where the i-th is `ids[bounds[i] : bounds[i + 1]]`."""
        tokens = [vocabulary[index] for index in ids.tolist()]
        return [self.join(tokens[start:end]) for start, end in pairwise(bounds.tolist())]

    def compute_offsets(self, tokens: Iterable[str]) -> Ints:
        """Return each token's start and end in `join(tokens)`, widened to whole characters."""
        byte_strings = self._to_byte_strings(tokens)
        characters = [
            _encode_character(character)
            for character in b"".join(byte_strings).decode(errors="surrogateescape")
        ]
        token_offsets, byte_offsets, text_offsets = (
            compute_offsets(np.array([len(item) for item in items], np.int64))
            for items in (byte_strings, characters, map(_format_bytes, characters))
        )
        starts = byte_offsets.searchsorted(token_offsets[:-1], "right") - 1
        return text_offsets[
            np.stack([starts, byte_offsets.searchsorted(token_offsets[1:])], axis=1)
        ]

    def _to_byte_strings(self, tokens: Iterable[str]) -> list[bytes]:
        byte_strings = [
            self._bytes_by_token[token] for token in self.tokens(validate_tokens(tokens))
        ]
        if byte_strings and self._has_prefix_space:
            byte_strings[0] = byte_strings[0].removeprefix(b" ")
        return byte_strings

    def _encode_text(self, text: str) -> list[int]:
        with self._lock:  # A call may set options of the shared Rust tokenizer.
            return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def _decode_vocabulary(self, prefix_ids: list[int], count: int) -> list[str]:
        """Decode each token after `prefix_ids`, since alone it may lose its leading space."""
        sequences = [prefix_ids, *([*prefix_ids, index] for index in range(count))]
        prefix_text, *texts = self._tokenizer.batch_decode(
            sequences, clean_up_tokenization_spaces=False
        )
        return [text.removeprefix(prefix_text) for text in texts]


def _recover_token_bytes(spelling: str, text: str) -> bytes:
    """Return a token's bytes from its decoded `text` or, if that is lossy, from its `spelling`."""
    if "\ufffd" not in text or "\ufffd" in spelling:
        return text.encode()
    if match := _BYTE_TOKEN.fullmatch(spelling):
        return bytes.fromhex(match[1])
    return bytes(_BYTE_BY_CHARACTER.get(character, ord("?")) for character in spelling)


def _format_bytes(data: bytes) -> str:
    return _UNDECODABLE.sub(
        lambda match: "".join(f"<0x{byte:02X}>" for byte in _encode_character(match[0])),
        data.decode(errors="surrogateescape"),
    )


def _encode_character(character: str) -> bytes:
    return character.encode(errors="surrogateescape")
