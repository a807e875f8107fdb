"""The benchmark texts. Without PLAYGROUND_TEST_DATA, the app's examples replace them."""

import gzip
import os
import random
from collections.abc import Callable
from functools import cache
from pathlib import Path

from playground import Corpus
from playground.text import EXAMPLES


def _read_text(file: str, example: str) -> str:
    data_directory = os.environ.get("PLAYGROUND_TEST_DATA")
    if not data_directory:
        return EXAMPLES[example].text()
    data = (Path(data_directory) / "data" / file).read_bytes()
    return (gzip.decompress(data) if file.endswith(".gz") else data).decode()


def parse_tokenized_text(text: str) -> Corpus:
    return Corpus.from_text(text, "lines", "whitespace")


@cache
def read_brown() -> str:
    return _read_text("brown.tokens.txt.gz", "brown").lower()


def split_brown() -> tuple[str, str]:
    """Return the training text and the held-out text, which is every tenth line."""
    lines = read_brown().splitlines(keepends=True)
    return "".join(line for i, line in enumerate(lines) if i % 10 != 9), "".join(lines[9::10])


def read_reference_text() -> tuple[str, str]:
    """Return twelve Korean sentences, and their first word as a prompt."""
    text = _read_text("office_ko.txt", "tiny_ko")
    return text, text.split()[0]


def read_names() -> str:
    return _read_text("names.txt", "names")


def build_korean_prose() -> str:
    """Return about a million words: copies of a short story, each with new words."""
    story = _read_text("story_ko.txt", "udhr_ko")
    return enlarge_text(
        story, 1_000_000 // len(story.split()), lambda copy: chr(ord("가") + 28 * copy)
    )


def enlarge_text(
    text: str, copy_count: int, format_suffix: Callable[[int], str] = "_{}".format
) -> str:
    """Return `copy_count` copies of `text`, each with a suffix on a random third of its words."""
    lines = [line.split() for line in text.splitlines()]
    words = sorted({word for line in lines for word in line if word.isalpha()})
    copies = [text]
    for copy in range(1, copy_count):
        replacements = {
            w: w + format_suffix(copy) for w in random.Random(copy).sample(words, len(words) // 3)
        }
        copies.append("\n".join(" ".join(map(replacements.get, line, line)) for line in lines))
    return "\n".join(copies)
