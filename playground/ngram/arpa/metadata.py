r"""The comment lines before `\data\` that let an exported ARPA file score exactly as its model.

After `SIGNATURE`, each line is `# key: value` with a JSON value, so no token can end its line.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from playground.errors import PlaygroundError
from playground.knobs import validate_bool, validate_float
from playground.text import END, START, UNKNOWN, Reading, Subwords, Tokenizer
from playground.text.tokenizers.bpe import Bpe

SIGNATURE = b"# ngram-playground ARPA model"
SPECIAL_TOKENS = START, END, UNKNOWN

_ENTRY_PATTERN = re.compile(rb"^[ \t]*# (\w+): (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Metadata:
    """The model settings that the n-gram sections of a file cannot express."""

    reading: Reading
    special_tokens: tuple[str, ...]
    """The special tokens in the vocabulary. The unigrams list all three, for other readers."""
    unknown_rate: float
    is_escaped: bool
    """Whether the words are spelt by `escaping.escape_token`."""


@dataclass(frozen=True)
class UnavailableTokenizer(Tokenizer):
    """A placeholder for a custom tokenizer, which a file cannot store. It rejects all text."""

    @classmethod
    def get_dependency_error(cls) -> PlaygroundError:
        """Return the error that asks for the custom tokenizer."""
        return PlaygroundError("arpa.custom_tokenizer")

    def tokenize(self, sentence: str) -> NoReturn:
        """Raise the error that asks for the custom tokenizer."""
        raise self.get_dependency_error()


def format_metadata(metadata: Metadata) -> bytes:
    """Return the comment lines, from `SIGNATURE` to the last line end."""
    reading, tokenizer = metadata.reading, metadata.reading.tokenizer
    entries = {
        # An inherited name would read the file with the base class.
        "tokenizer": vars(type(tokenizer)).get("name") or "custom",
        "tokenizer_options": tokenizer.get_knob_values(),
        "split": reading.split,
        "lowercase": reading.lowercase,
        "special_tokens": metadata.special_tokens,
        "unknown_rate": metadata.unknown_rate,
        "escaped": metadata.is_escaped,
    }
    if isinstance(tokenizer, Subwords):
        entries["bpe"] = tokenizer.trained and tokenizer.trained.export_state()
    lines = (
        f"\n# {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()
    )
    return SIGNATURE + "".join(lines).encode() + b"\n"


def parse_metadata(preamble: bytes) -> Metadata | None:
    r"""Return the metadata in the bytes before `\data\`, or None for another tool's file."""
    _, signature, lines = preamble.partition(SIGNATURE)
    if not signature:
        return None
    try:
        entries = {key.decode(): json.loads(value) for key, value in _ENTRY_PATTERN.findall(lines)}
        return Metadata(
            Reading(entries["split"], _build_tokenizer(entries), entries["lowercase"]),
            tuple(token for token in SPECIAL_TOKENS if token in entries["special_tokens"]),
            validate_float("unknown_rate", entries["unknown_rate"], 1e-12, 1 - 1e-12),
            validate_bool("escaped", entries["escaped"]),
        )
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise PlaygroundError("arpa.metadata") from error


def _build_tokenizer(entries: dict[str, Any]) -> Tokenizer:
    classes_by_name = {cls.name: cls for cls in Tokenizer.get_subclasses().values()}
    if entries["tokenizer"] not in classes_by_name:
        return UnavailableTokenizer()
    tokenizer = classes_by_name[entries["tokenizer"]](**entries["tokenizer_options"])
    if isinstance(tokenizer, Subwords) and entries["bpe"] is not None:
        return tokenizer.copy_with_state(Bpe.from_state(entries["bpe"]))
    return tokenizer
