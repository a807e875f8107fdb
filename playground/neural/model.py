"""A causal language model from transformers that implements the decoders' protocol."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from playground.arrays import Floats, Ints, Ragged
from playground.decoding.candidates.logits import Logits
from playground.decoding.dense import DenseModel, Prefix, compute_log_softmax
from playground.decoding.protocol import States
from playground.display import Tabular
from playground.errors import PlaygroundError
from playground.knobs import validate_type
from playground.neural.model_list import DEFAULT_MODEL, is_available
from playground.neural.scoring import NeuralEvaluation, NeuralScore
from playground.neural.tokens import NeuralCodec
from playground.progress import report_checkpoint, scope_progress

LOGIT_CACHE_BYTES = 128 << 20
"""The capacity of the cache of logits for recent prefixes."""

_END_OF_TEXT = "<|endoftext|>", "<|end_of_text|>"
_MAX_CACHED_BATCH_SIZE = 32
"""Larger batches are not cached, since one sampling run would evict all other entries."""


class NeuralModel(DenseModel, Tabular):
    """A causal language model from the Hugging Face hub or a local directory.

    It needs the extra `neural`, and is thread-safe. Weights are float32 if they fit the device.
    Only safetensors weights are read, and no code from the model is run.

    Args:
        name: A hub name, which is downloaded on first use, or a directory. Defaults to
            "HuggingFaceTB/SmolLM2-135M".
        device: A torch device such as "cpu". Defaults to None: a GPU if available, else the CPU.

    Attributes:
        vocabulary: The tokens in id order, each as its text, including any leading space.
        context_size: The maximum number of tokens that the model conditions on, at most 4,096.

    Raises:
        PlaygroundError: If the extra is not installed, or the model cannot be found, downloaded or
            loaded, is not causal, or has no tokenizer or safetensors weights.

    Examples:
        >>> import playground as pg
        >>> model = pg.NeuralModel("distilbert/distilgpt2")  # doctest: +SKIP
        >>> probabilities = model.next_tokens("The capital of France is", 3)  # doctest: +SKIP
    """

    reading: NeuralCodec

    def __init__(
        self, name: str | os.PathLike[str] = DEFAULT_MODEL, device: str | None = None
    ) -> None:
        validate_type(str | os.PathLike, "name", name, f'"{DEFAULT_MODEL}"')
        self.name = os.fspath(name)
        if not self.name.strip():
            raise PlaygroundError("neural.not_found", name=repr(self.name))
        if not is_available():
            raise PlaygroundError("neural.missing_extra")
        from playground.neural.download import resolve_model_directory

        with scope_progress(0, 0.8):
            directory = resolve_model_directory(self.name)
        report_checkpoint(0.8)
        from playground.neural.network import load_network_and_tokenizer

        report_checkpoint(0.9)
        self._network, tokenizer = load_network_and_tokenizer(directory, self.name, device)
        self.reading = NeuralCodec(tokenizer, self._network.vocabulary_size)
        self.vocabulary = self.reading.vocabulary
        self.context_size = self._network.context_size

        config = self._network.module.generation_config
        # An instruct model's BOS and EOS tokens delimit a chat turn, not a text.
        added_ids = tokenizer.get_added_vocab()
        end_of_text_ids = self._filter_valid_ids(
            [added_ids[token] for token in _END_OF_TEXT if token in added_ids]
        )
        eos_ids = self._filter_valid_ids(config.eos_token_id) or self._filter_valid_ids(
            tokenizer.eos_token_id
        )
        self.end_ids = tuple(dict.fromkeys(end_of_text_ids + eos_ids))
        unknown_ids = set(self._filter_valid_ids(tokenizer.unk_token_id)) - set(self.end_ids)
        self.excluded_ids = (*unknown_ids, *self.reading.unused_ids)
        start_candidates = (
            self.end_ids
            + self._filter_valid_ids(tokenizer.bos_token_id)
            + self._filter_valid_ids(config.bos_token_id)
        )
        self._start_ids = self.reading.leading_ids or start_candidates[:1]
        if not self._start_ids:
            raise PlaygroundError("neural.no_tokenizer", name=self.name)
        self._logit_cache: OrderedDict[Prefix, Logits] = OrderedDict()
        self._logit_cache_capacity = min(
            max(LOGIT_CACHE_BYTES // (4 * len(self.vocabulary)), _MAX_CACHED_BATCH_SIZE), 2048
        )
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return (
            f"<NeuralModel {self.name}, {self._network.parameter_count:,} parameters, "
            f"V = {len(self.vocabulary):,}>"
        )

    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        """Return the vocabulary, sorted by each token's probability of starting a text."""
        probabilities = self.distribution()
        ids = np.argsort(-probabilities, kind="stable")[:rows]
        tokens = [self.vocabulary[index] for index in ids]
        return {"token": tokens, "id": ids, "probability_at_start": probabilities[ids]}

    @property
    def nbytes(self) -> int:
        """The size in bytes of the weights and of the caches at full capacity."""
        return self._network.nbytes + 4 * len(self.vocabulary) * self._logit_cache_capacity

    @property
    def forward_pass_count(self) -> int:
        """The number of forward passes run so far."""
        return self._network.forward_pass_count

    def distribution(self, start: str | Sequence[str] = "") -> Floats:
        """Return the next-token distribution, computed by transformers without any cache.

        Args:
            start: The prompt, as text or tokens. Defaults to "", the start of a text.

        Returns:
            The probability of each token of `vocabulary`.

        Raises:
            PlaygroundError: If `start` has a lone surrogate or a token outside the vocabulary.

        Examples:
            >>> import playground as pg
            >>> probabilities = pg.NeuralModel().distribution("Once upon a")  # doctest: +SKIP
        """
        (prefix,) = self.start(self.ids_of(self.reading.tokens(start)))
        return np.exp(compute_log_softmax(self._network.compute_reference_logits(prefix)))

    def score(self, text: str | Sequence[str]) -> NeuralScore:
        """Score each token of a text, after the start token and with no end token.

        Args:
            text: The text, or its tokens.

        Returns:
            A `NeuralScore` with one entry per token.

        Raises:
            PlaygroundError: If `text` has a lone surrogate or a token outside the vocabulary.

        Examples:
            >>> import playground as pg
            >>> pg.NeuralModel().score("The cat sat").tokens  # doctest: +SKIP
            ['The', ' cat', ' sat']
        """
        return self.score_all([text])[0]

    def score_all(self, texts: Iterable[str | Sequence[str]]) -> list[NeuralScore]:
        """Score many texts in batches.

        Args:
            texts: The texts, each as text or tokens. A single string counts as one text.

        Returns:
            One `NeuralScore` per text, as from `score`.

        Raises:
            PlaygroundError: If `texts` is not iterable, or `score` would reject one of them.

        Examples:
            >>> import playground as pg
            >>> first, second = pg.NeuralModel().score_all(["One.", "Two."])  # doctest: +SKIP
        """
        validate_type(Iterable, "texts", texts, '["One text.", "Another."]')
        sentences = [
            self.reading.tokens(text) for text in ([texts] if isinstance(texts, str) else texts)
        ]
        log_probabilities = self._score_sequences(
            [tuple(self.ids_of(tokens).tolist()) for tokens in sentences]
        )
        return [
            NeuralScore(
                self.reading.join(tokens), tokens, 0.0 - log_p, self.reading.compute_offsets(tokens)
            )
            for tokens, log_p in zip(sentences, log_probabilities, strict=True)
        ]

    def evaluate(self, text: str | Iterable[str | Sequence[str]]) -> NeuralEvaluation:
        """Compute the perplexity and bits per character of one or more texts.

        Args:
            text: One continuous text, or several that are scored independently.

        Returns:
            A `NeuralEvaluation` over all tokens.

        Raises:
            PlaygroundError: If there are no tokens, or `score_all` would reject `text`.

        Examples:
            >>> import playground as pg
            >>> bits = pg.NeuralModel().evaluate("One.").bits_per_character  # doctest: +SKIP
        """
        result = NeuralEvaluation.from_scores(self.score_all(text))
        if not result.tokens:
            raise PlaygroundError("text.empty")
        return result

    def estimate_logit_bytes(self, token_count: float) -> float:
        """Estimate the peak memory of computing the logits after `token_count` tokens in total."""
        return 3 * super().estimate_logit_bytes(token_count)

    # The `LanguageModel` protocol.

    def start(self, ids: Ints) -> States:
        """Return the state after the prompt `ids`, prefixed with any start tokens it needs."""
        start_ids = self.reading.leading_ids if len(ids) else self._start_ids
        return super().start(np.array([*start_ids, *ids]))

    def batch_size(self, length: int) -> int:
        """Return how many samples of `length` tokens fit the key-value cache beside a prompt."""
        capacity = self._network.cache_capacity
        return min(
            super().batch_size(length), max(capacity // (length + 1), 1) if capacity else 256
        )

    def logits(self, prefixes: Sequence[Prefix]) -> list[Logits]:
        """Return the next-token logits after each of `prefixes`, using the logit cache."""
        with self._lock:
            logits_by_prefix = {
                prefix: self._logit_cache[prefix]
                for prefix in prefixes
                if prefix in self._logit_cache
            }
        missing = [prefix for prefix in prefixes if prefix not in logits_by_prefix]
        logits_by_prefix.update(
            zip(missing, self._network.compute_next_logits(missing), strict=True)
        )
        if len(logits_by_prefix) <= _MAX_CACHED_BATCH_SIZE:
            self._cache_logits(logits_by_prefix)
        return [logits_by_prefix[prefix] for prefix in prefixes]

    def log_probabilities(self, ids: Ints, rows: Ragged) -> Floats:
        """Return ln p of each of `ids` given the preceding tokens in its row; −inf for id -1."""
        valid_ids = ids.clip(0).tolist()
        row_scores = self._score_sequences(
            [tuple(valid_ids[a:b]) for a, b in pairwise(rows.bounds.tolist())]
        )
        return np.where(ids < 0, -np.inf, np.concatenate([np.empty(0), *row_scores]))

    def _score_sequences(self, sentences: list[Prefix]) -> list[Floats]:
        unique_sentences = list(dict.fromkeys(sentences))
        scores = self._network.compute_log_probabilities(
            [self._start_ids + sentence for sentence in unique_sentences]
        )
        scores_by_sentence = dict(zip(unique_sentences, scores, strict=True))
        return [scores_by_sentence[sentence][len(self._start_ids) - 1 :] for sentence in sentences]

    def _cache_logits(self, logits_by_prefix: dict[Prefix, Logits]) -> None:
        with self._lock:
            for prefix, logits in logits_by_prefix.items():
                if prefix not in self._logit_cache:
                    self._logit_cache[prefix] = (
                        logits.copy()
                    )  # A view would retain its whole batch.
                self._logit_cache.move_to_end(prefix)
            while len(self._logit_cache) > self._logit_cache_capacity:
                self._logit_cache.popitem(last=False)

    def _filter_valid_ids(self, ids: int | list[int] | None) -> tuple[int, ...]:
        """Return the `ids` within the vocabulary. A configuration gives one id, a list or None."""
        id_list = [] if ids is None else np.atleast_1d(ids).tolist()
        return tuple(index for index in id_list if 0 <= index < len(self.vocabulary))
