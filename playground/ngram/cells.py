"""Heatmap cells: selecting one, summarising its row and finding its n-gram in the corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playground.arrays import find_top_indices
from playground.errors import PlaygroundError
from playground.ngram.backoff import BackoffModel
from playground.ngram.lexicon import CorpusLexicon
from playground.ngram.model import NgramModel
from playground.ngram.ngrams import Context, Ngrams
from playground.ngram.trie import UNSEEN
from playground.ngram.window import Row, Window
from playground.text import END, START, UNKNOWN, Corpus, format_token

MAX_TOKENS_IN_ERROR = 8


class Cell(NamedTuple):
    """A cell of the heatmap: the `context` of its row and the `token` of its column."""

    context: Context
    token: str


class RowEntry(NamedTuple):
    """One token of a row or, if `token` is None, the sum over `token_count` tokens."""

    token: str | None
    token_count: int
    is_seen: bool
    unsmoothed: float
    smoothed: float


class Excerpt(NamedTuple):
    """An n-gram with its surrounding tokens, and whether the sentence is truncated on each side."""

    tokens_before: list[str]
    ngram: list[str]
    tokens_after: list[str]
    is_start_truncated: bool
    is_end_truncated: bool


def select_default_cell(window: Window) -> Cell:
    """Return the most frequent of the longest seen n-grams, preferring alphanumeric ones."""

    def compute_sort_key(cell: Cell, count: int) -> tuple[int, ...]:
        is_alphanumeric = "".join([*cell.context, cell.token]).replace(" ", "").isalnum()
        return count > 0, len(cell.context), is_alphanumeric, count

    counts = window.counts.ravel().tolist()
    cells = (Cell(context, token) for context in window.contexts for token in window.tokens)
    return max(zip(cells, counts, strict=True), key=lambda pair: compute_sort_key(*pair))[0]


def find_nearest_cell(ngrams: Ngrams, context: Sequence[str], token: str) -> Cell | None:
    """Adapt `context` and `token` to the order and vocabulary of `ngrams`, or return None.

    A context that is too short is extended with its most frequent preceding tokens.
    """
    start_tokens = ngrams.trie.lexicon.start_tokens
    context = tuple(context[max(len(context) - ngrams.order + 1, 0) :])
    if not (tokens := ngrams.map_to_vocabulary([token])) or END in context or START in context[1:]:
        return None
    if context[:1] == (START,) and not start_tokens:
        context = context[1:]
    context = tuple((ngrams.map_to_vocabulary([word]) or (word,))[0] for word in context)
    while len(context) < ngrams.order - 1 and context[:1] != (START,):
        if not (extended_context := _extend_context(ngrams, context)):
            return Cell((*start_tokens, *context), tokens[0])
        context = extended_context
    return Cell(context, tokens[0])


def parse_input_tokens(model: BackoffModel, text: str) -> list[str]:
    """Tokenise `text`, keeping a leading `<s>` and a trailing `</s>`.

    `text` may also be a single token of the vocabulary, or its label, such as ␣ for a space.
    """
    if isinstance(model, NgramModel):
        text = model.corpus.parse_token_labels(text)
    if model.ids_of([text])[0] >= 0:
        return [text]
    stripped_text, tokens = text.strip(), model.reading.tokens(text)
    tokens = [START, *tokens] if stripped_text.startswith(START) else tokens
    return [*tokens, END] if stripped_text.endswith(END) else tokens


def require_known_tokens(ngrams: Ngrams, tokens: Sequence[str]) -> None:
    """Raise a PlaygroundError that names the first few out-of-vocabulary `tokens`, if any."""
    words = [token for token in dict.fromkeys(tokens) if token != START]
    if missing := [token for token in words if not ngrams.map_to_vocabulary([token])]:
        labels = ", ".join(map(format_token, missing[:MAX_TOKENS_IN_ERROR]))
        raise PlaygroundError("score.not_in_vocabulary", tokens=labels)


def build_row_entries(model: BackoffModel, row: Row, token: str, top_count: int) -> list[RowEntry]:
    """Return the top tokens and `token`, then one entry each for other seen and unseen tokens."""
    unsmoothed, smoothed = row.compute_unsmoothed(), row.compute_smoothed(model)
    top_ids = [i for i in find_top_indices(smoothed, top_count).tolist() if smoothed[i]]
    ids = list(dict.fromkeys([*top_ids, int(Ngrams.from_model(model).get_token_ids([token])[0])]))
    entries = [
        RowEntry(model.vocabulary[i], 1, bool(unsmoothed[i]), unsmoothed[i], smoothed[i])
        for i in ids
    ]
    for is_seen in (True, False):
        mask = (unsmoothed > 0) == is_seen
        mask[ids] = False
        if count := int(np.count_nonzero(mask)):
            sums = unsmoothed.sum(where=mask), smoothed.sum(where=mask)
            entries.append(RowEntry(None, count, is_seen, *sums))
    return entries


def find_excerpts(
    corpus: Corpus, lexicon: CorpusLexicon, cell: Cell, max_count: int, context_radius: int
) -> tuple[int, list[Excerpt]]:
    """Return the number of sentences that contain the n-gram of `cell`, and their excerpts.

    There are at most `max_count` excerpts, with up to `context_radius` tokens on each side.
    """
    ngram, mapped_corpus = [*cell.context, cell.token], corpus
    if cell.token == START:  # A counted `<s>` starts every sentence and follows no context.
        sentence_indices = np.arange(0 if cell.context else len(corpus))
    else:
        if UNKNOWN in ngram:  # `<unk>` also matches the tokens below `min_count`.
            mapped_corpus = _replace_rare_tokens(corpus, lexicon)
        sentence_indices = mapped_corpus.find_sentences(ngram)
    excerpts = []
    for index in sentence_indices[:max_count].tolist():
        tokens = np.array(
            [*lexicon.start_tokens, *mapped_corpus[index], *lexicon.end_tokens], object
        )
        matches = sliding_window_view(tokens, len(ngram)) == np.array(ngram, object)
        start = int(matches.all(axis=1).argmax())
        original_tokens = [*lexicon.start_tokens, *corpus[index], *lexicon.end_tokens]
        stop = start + len(ngram)
        excerpts.append(
            Excerpt(
                tokens_before=original_tokens[max(start - context_radius, 0) : start],
                ngram=original_tokens[start:stop],
                tokens_after=original_tokens[stop : stop + context_radius],
                is_start_truncated=start > context_radius,
                is_end_truncated=stop + context_radius < len(original_tokens),
            )
        )
    return len(sentence_indices), excerpts


def _replace_rare_tokens(corpus: Corpus, lexicon: CorpusLexicon) -> Corpus:
    vocabulary = tuple(sorted({*lexicon.tokens, END} - {START}))
    id_by_token = {token: index for index, token in enumerate(vocabulary)}
    new_ids = np.array(
        [id_by_token.get(token, id_by_token[UNKNOWN]) for token in corpus.vocabulary], np.int32
    )
    return Corpus(vocabulary, new_ids.take(corpus.ids), corpus.reading)


def _extend_context(ngrams: Ngrams, context: Context) -> Context | None:
    """Return the most frequent seen context that is `context` with one token prepended, or None."""
    trie, node = ngrams.trie, ngrams.find_node(context)
    nodes = trie.get_node_slice(len(context) + 1)
    extensions = (trie.suffixes[nodes] == node).nonzero()[0] + nodes.start
    if node == UNSEEN or not context or not len(extensions):
        return None
    return trie.get_ngram_tokens(int(extensions[ngrams.compute_frequencies()[extensions].argmax()]))
