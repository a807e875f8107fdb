"""The base class of n-gram models, which scores and decodes from a back-off table."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playground.arrays import Bools, Floats, Ints, Ragged, compute_offsets
from playground.decoding.candidates.runs import Candidates
from playground.display import Tabular, get_top_probabilities
from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.ngram.arpa.writer import compress_chunks, serialize_arpa
from playground.ngram.candidate_cache import CandidateCache, get_cache, get_cached_bytes
from playground.ngram.lookup import Lookup
from playground.ngram.scoring import Evaluation, Score, compute_surprisals
from playground.ngram.spelling import compute_escape_bits
from playground.ngram.states import BackoffStates
from playground.ngram.trie import UNSEEN
from playground.text import END, START, Corpus

Sentence = str | Sequence[str]
"""A sentence or a prefix of one, as text or as tokens."""


class BackoffModel(BackoffStates, Tabular):
    """A model of P(token | the preceding order − 1 tokens), stored as a back-off table."""

    @property
    def is_normalized(self) -> bool:
        """Whether the scores after each context sum to 1."""
        return True

    @property
    def unknown_rate(self) -> float:
        """The expected fraction of out-of-vocabulary tokens in a new text."""
        return 1 / (len(self.vocabulary) + 1)

    @property
    def nbytes(self) -> int:
        """The size of the table and candidate cache. The corpus owns the trie, so it is omitted."""
        return self.table.nbytes + self.cached_bytes

    @property
    def cached_bytes(self) -> int:
        """The size of the candidate cache, in bytes."""
        return get_cached_bytes(self)

    def get_candidate_cache(self) -> CandidateCache:
        """Return the model's candidate cache, creating it if there is none."""
        return get_cache(self)

    def candidates(self, states: Ints) -> Iterator[Candidates]:
        """Yield one row of candidates per state, in consecutive batches."""
        return self.get_candidate_cache().iterate_candidates(self, states)

    def distribution(self, start: Sentence = "") -> Floats:
        """Return the next-token distribution after a sentence prefix.

        Args:
            start: The prefix, as text or tokens. Defaults to "", the start of a sentence.

        Returns:
            The probability of each token of `vocabulary`. Stupid backoff's scores are normalised.

        Raises:
            PlaygroundError: If `start` is neither text nor a sequence of strings.

        Examples:
            >>> import playground as pg
            >>> model = pg.NgramModel(pg.Corpus.from_text("a b a b a c"), 2, pg.Mle())
            >>> model.vocabulary
            ('</s>', 'a', 'b', 'c')
            >>> model.distribution("a").round(3).tolist()
            [0.0, 0.0, 0.667, 0.333]
        """
        scores = self.compute_row(self.find_state(self.ids_of(self.reading.tokens(start))))
        return scores if self.is_normalized else scores / scores.sum()

    def next_tokens(self, start: Sentence = "", count: int = 10) -> dict[str, float]:
        """Return the most probable tokens after a sentence prefix.

        Args:
            start: The prefix, as text or tokens. Defaults to "", the start of a sentence.
            count: The maximum number of tokens, at least 1. Defaults to 10.

        Returns:
            The nonzero probabilities by token, in descending order with ties in vocabulary order.

        Raises:
            PlaygroundError: If `start` has the wrong type or `count` is out of range.

        Examples:
            >>> import playground as pg
            >>> pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.Mle()).next_tokens("a")
            {'b': 0.5, 'c': 0.5}
        """
        return get_top_probabilities(self.vocabulary, self.distribution(start), count)

    def score(self, sentence: Sentence) -> Score:
        """Score each token of one sentence.

        Args:
            sentence: The sentence, as text or tokens.

        Returns:
            A `Score` with one entry per token, and one for `</s>` if the model has that token.

        Raises:
            PlaygroundError: If `sentence` is neither text nor a sequence of strings.

        Examples:
            >>> import playground as pg
            >>> score = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.Mle()).score("a c")
            >>> score.tokens, score.probabilities.tolist()
            (['a', 'c', '</s>'], [1.0, 0.5, 1.0])
        """
        words = self.reading.tokenize_sentence(sentence)
        tokens, start_tokens = [*words, *self.lexicon.end_tokens], self.lexicon.start_tokens
        rows = Ragged(np.array([0, len(tokens)]))
        lookup = Lookup.from_ids(self.trie, self.order, self.ids_of(tokens), rows)
        probabilities, padded_tokens = (
            lookup.compute_probabilities(self.table),
            [*start_tokens, *tokens],
        )
        ends = range(len(start_tokens), len(padded_tokens))
        is_listed = (lookup.ngram_nodes != UNSEEN) & self.is_listed(lookup.ngram_nodes)
        score = Score(
            tokens=tokens,
            probabilities=probabilities,
            is_probability=self.is_normalized,
            unknown=lookup.is_unknown,
            bits=self._compute_bits(
                probabilities, lookup.is_unknown, tokens, np.arange(len(tokens))
            ),
            characters=self._count_characters(sentence, words) + len(self.lexicon.end_tokens),
            contexts=[padded_tokens[max(end - self.order + 1, 0) : end] for end in ends],
            matched_orders=(is_listed.T * np.arange(1, self.order + 1)).max(axis=1),
        )
        return self._attach_counts(score, lookup)

    def evaluate(self, text: str | Corpus | Iterable[Sentence]) -> Evaluation:
        """Compute the perplexity and bits per character of a text.

        Args:
            text: A text, which is split and tokenised as the training text was; a `Corpus`; or
                sentences, each as text or tokens.

        Returns:
            An `Evaluation` over all sentences.

        Raises:
            PlaygroundError: If `text` is empty or has the wrong type, or if the model's scores
                are not probabilities, as with `StupidBackoff`.

        Examples:
            >>> import playground as pg
            >>> model = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.Mle())
            >>> round(model.evaluate("a c").perplexity, 3)
            1.26
        """
        if not self.is_normalized:
            raise PlaygroundError("arguments.no_perplexity")
        tokens, ids, sentences, character_count = self._encode_text(text)
        lookup = Lookup.from_ids(self.trie, self.order, self.ids_of(tokens).take(ids), sentences)
        probabilities = lookup.compute_probabilities(self.table)
        bits = self._compute_bits(probabilities, lookup.is_unknown, tokens, ids)
        return Evaluation.from_probabilities(
            probabilities, lookup.is_unknown, bits, character_count
        )

    @abstractmethod
    def is_listed(self, nodes: Ints) -> Bools:
        """Return a mask of the `nodes` that occur in the corpus or file, not only in the trie."""

    def arpa(self) -> str:
        """Serialise the model in the ARPA format, which KenLM and SRILM read.

        Returns:
            The content of the ARPA file.

        Raises:
            PlaygroundError: If the model's scores are not probabilities, as with `StupidBackoff`.

        Examples:
            >>> import playground as pg
            >>> "ngram 2=3" in pg.NgramModel(pg.Corpus.from_text("a b")).arpa()
            True
        """
        return b"".join(self.iterate_arpa_chunks()).decode()

    def write_arpa(self, path: str | PathLike[str]) -> None:
        """Write the model to an ARPA file.

        Args:
            path: The output file, which is gzipped if its name ends in `.gz`.

        Raises:
            PlaygroundError: If `path` is not a path, or the model's scores are not probabilities.
            OSError: If the file cannot be written.

        Examples:
            >>> import playground as pg
            >>> pg.NgramModel(pg.Corpus.from_text("a b")).write_arpa("model.arpa.gz")
            >>> pg.read_arpa("model.arpa.gz").vocabulary
            ('</s>', 'a', 'b')
        """
        validate_type(str | PathLike, "path", path, '"model.arpa"')
        chunks = self.iterate_arpa_chunks(is_compressed=Path(path).suffix == ".gz")
        with Path(path).open("wb") as file:
            file.writelines(chunks)

    def iterate_arpa_chunks(self, is_compressed: bool = False) -> Iterator[bytes]:
        """Return the ARPA file in chunks of a few megabytes, gzipped if `is_compressed`."""
        if not self.is_normalized:
            raise PlaygroundError("arguments.no_arpa")
        chunks = serialize_arpa(self.table, self.reading, self.unknown_rate)
        return compress_chunks(chunks) if is_compressed else chunks

    def _attach_counts(self, score: Score, lookup: Lookup) -> Score:
        return score

    def _count_characters(self, sentence: Sentence, tokens: list[str]) -> int:
        if not isinstance(sentence, str):
            return len(self.reading.join(tokens))
        return len(
            " ".join(replace(self.reading, split="lines").to_sentence_lines(sentence).split())
        )

    def _compute_bits(
        self, probabilities: Floats, is_unknown: Bools, tokens: Sequence[str], ids: Ints
    ) -> Floats:
        """Return −log2 p for each of `ids`, plus the spelling cost of unknown tokens."""
        bits = compute_surprisals(probabilities) / math.log(2)
        if len(indices := is_unknown.nonzero()[0]):
            bits[indices[probabilities[indices] == 0]] = compute_escape_bits(self.unknown_rate)
            bits[indices] += self.lexicon.spelling_model.compute_bits(
                [tokens[n] for n in ids[indices].tolist()]
            )
        return bits

    def _encode_text(
        self, text: str | Corpus | Iterable[Sentence]
    ) -> tuple[Sequence[str], Ints, Ragged, int]:
        """Return a token list, `text` as indices into it, its sentences and its character count."""
        if isinstance(text, str | Corpus):
            encoded = self.reading.encode_text(text) if isinstance(text, str) else text
            tokens = encoded.vocabulary if isinstance(encoded, Corpus) else encoded.tokens
            ids, bounds, character_counts = encoded.ids, encoded.bounds, encoded.character_counts
        else:
            sentences = self._tokenize_sentences(text)
            tokens = tuple(token for _, words in sentences for token in (*words, END))
            ids = np.arange(len(tokens))
            bounds = compute_offsets(np.array([len(words) + 1 for _, words in sentences]))
            character_counts = np.array([self._count_characters(*pair) for pair in sentences])
        end_count = len(character_counts) * len(self.lexicon.end_tokens)
        return (
            tokens,
            *self.lexicon.select_scored_ids(ids, bounds),
            int(character_counts.sum()) + end_count,
        )

    def _tokenize_sentences(self, text: Iterable[Sentence]) -> list[tuple[Sentence, list[str]]]:
        """Return (sentence, tokens) pairs, dropping blank strings but not empty token lists."""
        validate_type(Iterable, "text", text, '"Some sentences."')
        tokenized = ((sentence, self.reading.tokenize_sentence(sentence)) for sentence in text)
        if pairs := [
            (sentence, tokens)
            for sentence, tokens in tokenized
            if tokens or not isinstance(sentence, str)
        ]:
            return pairs
        raise PlaygroundError("text.empty")

    def _build_node_columns(self, nodes: Ints) -> dict[str, Any]:
        """Return the `to_frame` columns for `nodes`. The first is the sort key within an order."""
        return {"probability" if self.is_normalized else "score": self.table.probabilities[nodes]}

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        """Return one row per listed n-gram, from the highest order down."""
        token_by_id, parts = np.array([*self.vocabulary, START], object), []
        for order in range(self.order, 0, -1):
            nodes = np.arange(self.trie.offsets[order], self.trie.get_node_slice(order).stop)
            nodes = nodes[self.is_listed(nodes)]
            sort_keys, *_ = self._build_node_columns(nodes).values()
            nodes = nodes[np.argsort(-sort_keys, kind="stable")[:rows]]
            ngrams = token_by_id[self.trie.get_ngram_ids(nodes, order)]
            contexts = np.array(list(map(" ".join, ngrams[:, :-1].tolist())), object)
            labels = {
                "order": np.full(len(nodes), order),
                "context": contexts,
                "token": ngrams[:, -1],
            }
            parts.append(labels | self._build_node_columns(nodes))
            if rows is not None and (rows := rows - len(nodes)) <= 0:
                break
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
