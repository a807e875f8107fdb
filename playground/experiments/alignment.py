"""Word-by-word alignment of one sentence's surprisals under an n-gram and a neural model.

The two models tokenize differently, so each word gets the summed surprisal of its tokens. The end
of the sentence is excluded, since the neural model does not score one.
"""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playground.arrays import Ints
from playground.neural import NeuralModel
from playground.ngram import BackoffModel
from playground.progress import scope_progress


class AlignedWord(NamedTuple):
    """One word's tokens and surprisals in bits. An unknown n-gram token includes its spelling."""

    text: str
    """The word, including its leading space."""
    ngram_tokens: list[str]
    network_tokens: list[str]
    has_unknown_token: bool
    window_start: int
    """The index of the first word that overlaps the n-gram context of this word."""
    ngram: float
    network: float
    network_in_window: float
    """The neural model's surprisal given only the words from `window_start` on."""


def align_words(ngram: BackoffModel, network: NeuralModel, sentence: str) -> list[AlignedWord]:
    """Score each word of `sentence`, which must be single-spaced, under both models.

    A sentence without spaces is split at the token boundaries that both models share.
    """
    ngram_score = ngram.score(sentence)
    tokens = ngram_score.tokens[: len(ngram_score.tokens) - len(ngram.lexicon.end_tokens)]
    with scope_progress(0, 0.3):
        network_score = network.score(sentence)

    # Positions are offsets in letters, which are the same for every tokeniser.
    letter_offsets = _compute_letter_offsets(sentence)
    ngram_starts, network_starts = (
        _compute_letter_offsets(tokens)[:-1],
        letter_offsets[network_score.offsets[:, 0]],
    )
    word_starts = np.intersect1d(ngram_starts, network_starts)
    if space_indices := [index for index, character in enumerate(sentence) if character == " "]:
        word_starts = np.intersect1d(word_starts, letter_offsets[space_indices])
    word_starts = np.union1d([0], word_starts)

    def slice_by_word(starts: Ints) -> list[slice]:
        return [slice(*ends) for ends in pairwise([*starts.searchsorted(word_starts), len(starts)])]

    text_slices, ngram_slices, network_slices = map(
        slice_by_word, (letter_offsets[:-1], ngram_starts, network_starts)
    )
    context_starts = [
        max(span.start - len(ngram_score.contexts[span.start]), 0) for span in ngram_slices
    ]
    window_starts = (word_starts.searchsorted(ngram_starts[context_starts], "right") - 1).tolist()
    pairs = zip(window_starts, network_slices, strict=True)
    windows = [
        network_score.tokens[network_slices[first].start : span.stop] for first, span in pairs
    ]
    with scope_progress(0.3, 1):
        window_scores = network.score_all(windows)
    return [
        AlignedWord(
            text=sentence[text_slices[index]],
            ngram_tokens=tokens[ngram_slice],
            network_tokens=network_score.tokens[network_slice],
            has_unknown_token=bool(ngram_score.unknown[ngram_slice].any()),
            window_start=window_starts[index],
            ngram=float(ngram_score.bits[ngram_slice].sum()),
            network=float(network_score.bits[network_slice].sum()),
            network_in_window=float(
                window_scores[index].bits[network_slice.start - network_slice.stop :].sum()
            ),
        )
        for index, (ngram_slice, network_slice) in enumerate(
            zip(ngram_slices, network_slices, strict=True)
        )
    ]


def _compute_letter_offsets(strings: Sequence[str]) -> Ints:
    """Return the cumulative letter counts from 0, with Hangul as jamo and without spaces."""
    decomposed = (
        unicodedata.normalize("NFD", string.lower()).replace(" ", "") for string in strings
    )
    return np.cumsum([0, *map(len, decomposed)])
