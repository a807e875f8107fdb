"""Sentence segmentation of normalised text."""

from typing import Literal, NamedTuple

from playground.text.sentences.blocks import split_blocks
from playground.text.sentences.ends import insert_sentence_breaks
from playground.text.sentences.gutenberg import strip_boilerplate
from playground.text.sentences.hyphenation import join_hyphenated_words
from playground.text.sentences.wrapping import detect_wrap_width, unwrap_paragraphs

Split = Literal["auto", "sentences", "lines", "wrapped"]


class Layout(NamedTuple):
    """The properties of a text that segmentation detected.

    Attributes:
        split: The split that was applied: "sentences", "lines" or "wrapped", never "auto".
        boilerplate: The number of characters of Project Gutenberg's header and licence removed.
    """

    split: Split
    boilerplate: int = 0


def segment_sentences(text: str, split: Split) -> tuple[str, Layout]:
    """Return `text` with one sentence per line, and its layout. Some lines may be blank."""
    body = strip_boilerplate(text)
    width = detect_wrap_width(body) if split in ("auto", "wrapped") else None
    if split == "auto":
        split = "wrapped" if width else "sentences"
    layout = Layout(split, len(text) - len(body))
    if split == "wrapped":
        body = join_hyphenated_words(body)
        body = "".join(
            unwrap_paragraphs(block, width) for block in split_blocks(body, "\n\n", 0, 0.5)
        )
    if split != "lines":
        body = "".join(map(insert_sentence_breaks, split_blocks(body, "\n", 0.5, 1)))
    return body, layout
