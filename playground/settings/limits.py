"""Resource limits of the app. The package's public functions are not limited.

An operator overrides a limit with an environment variable: `PLAYGROUND_MAX_SAMPLES=500` sets
`samples`.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Self

from playground.decoding import Beam, Strategy
from playground.errors import PlaygroundError

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limits:
    """The maximum sizes of a visitor's inputs and jobs, and the server's memory budget."""

    text_bytes: int = 20 * MEGABYTE
    """The size of a corpus or a test text, as UTF-8."""
    corpus_tokens: int = 6_500_000
    """Includes end-of-sentence tokens. Memory use depends on the token count, not on the bytes."""
    vocabulary: int = 600_000
    """The distinct tokens, or distinct space-separated words, of a text or an ARPA file."""
    subword_characters: int = 3_000_000
    """The total length of the distinct words on which a subword tokenizer is trained."""
    arpa_missing_ngrams: int = 500_000
    """The prefixes and suffixes that a pruned ARPA file lacks, which the reader must add."""
    parser_bytes: int = 1_000 * MEGABYTE
    """The memory of the process that parses an upload. A small memory budget lowers it."""
    parser_seconds: int = 7
    """The CPU time for a file's first megabyte. Each further megabyte adds twice as much."""
    token_characters: int = 1_000
    sentence_tokens: int = 100_000
    typed_characters: int = 2_000
    """The length of a prompt, a name or any other short text field."""
    order: int = 6
    strategies: int = 12
    stages: int = 12
    """The number of stages in one strategy."""
    beam_width: int = 16
    samples: int = 10_000
    new_tokens: int = 500
    run_tokens: int = 3_000_000
    """Samples × length × strategies."""
    prompt_tokens: int = 1_000_000
    """Samples × prompt length, because the metrics process the prompt in every sample."""
    history_tokens: int = 300_000
    """The tokens of a run's history-dependent strategies, whose samples share no computation."""
    sweep_points: int = 400
    sweep_tokens: int = 10_000_000
    """Points × samples × length."""
    link_bytes: int = 25 * MEGABYTE
    """The decompressed size of a link."""
    download_bytes: int = 150 * MEGABYTE
    """The compressed size of a downloaded ARPA file."""
    memory_bytes: int = sys.maxsize
    """The memory of the server and its parsers. The machine's or container's limit also applies."""
    cache_bytes: int = 400 * MEGABYTE
    """The cached corpora, models and results of all visitors; at most a quarter of the memory."""

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Return the defaults overridden by `PLAYGROUND_MAX_*`, which must be positive integers."""
        values = {}
        for field in fields(cls):
            variable = f"PLAYGROUND_MAX_{field.name.upper()}"
            value = environment.get(variable, str(field.default)).strip()
            if not value.isdecimal() or int(value) < 1:
                raise PlaygroundError("limits.variable", variable=variable, value=value)
            values[field.name] = int(value)
        return cls(**values)

    def check_limit(self, name: str, amount: int) -> None:
        """Raise PlaygroundError if `amount` exceeds the limit `name`."""
        limit = getattr(self, name)
        if amount > limit:
            raise PlaygroundError(f"limits.{name}", amount=amount, limit=limit)

    def check_history_tokens(
        self, methods: Iterable[Strategy | Beam], tokens_per_method: int
    ) -> None:
        """Raise PlaygroundError if the history-dependent `methods` exceed `history_tokens`."""
        history_dependent_count = sum(
            isinstance(method, Strategy) and not method.is_history_independent for method in methods
        )
        self.check_limit("history_tokens", history_dependent_count * tokens_per_method)


LIMITS = Limits.from_environment(os.environ)
DEFAULT_BEAM = Beam(min(3, LIMITS.beam_width))
