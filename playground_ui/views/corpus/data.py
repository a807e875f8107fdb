"""The Corpus page's data: the draft sentence, next-token candidates and token frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from playground.decoding.traces.trace import trim_prefix
from playground.display import get_top_probabilities
from playground.ngram import BackoffModel
from playground.ngram.ngrams import Ngrams
from playground.settings import Settings
from playground.text import END, Corpus, format_token
from playground_ui.widgets import plot

FREQUENT_TOKEN_COUNT = 15
CANDIDATE_COUNT = 7


@dataclass(frozen=True)
class Draft:
    """A prompt and the tokens generated after it so far."""

    prompt: tuple[str, ...]
    generated_tokens: tuple[str, ...] = ()
    position: int = 0
    """The selected index in `generated_tokens`."""

    @classmethod
    def from_settings(cls, model: BackoffModel, settings: Settings) -> Self:
        """Return the stored draft, or an empty one if its prompt or vocabulary has changed."""
        view, prompt = settings.views.corpus, tuple(model.reading.tokens(settings.prompt))
        if (
            view.written_after != settings.prompt
            or trim_prefix(model, view.written) != view.written
        ):
            return cls(prompt)
        last_position = len(view.written) - 1 if END in view.written else len(view.written)
        return cls(prompt, view.written, min(view.at, last_position))

    @property
    def preceding_tokens(self) -> tuple[str, ...]:
        """The prompt and the generated tokens before `position`."""
        return self.prompt + self.generated_tokens[: self.position]

    @property
    def selected_token(self) -> str | None:
        """The generated token at `position`, or None if there is none yet."""
        return (
            self.generated_tokens[self.position]
            if self.position < len(self.generated_tokens)
            else None
        )

    def replace_suffix(self, tokens: Sequence[str], *, should_advance: bool) -> Self:
        """Return a copy with `tokens` replacing the generated tokens from `position` on.

        With `should_advance`, `position` moves past them.
        """
        generated_tokens = (*self.generated_tokens[: self.position], *tokens)
        return replace(
            self,
            generated_tokens=generated_tokens,
            position=len(generated_tokens) if should_advance else self.position,
        )


class Candidate(NamedTuple):
    """A possible next token, with its probability and count."""

    token: str
    probability: float
    occurrence_count: int | None
    """The number of times that the token follows the context; None if the model has no counts."""


@dataclass(frozen=True)
class NextTokens:
    """The top candidates after a context, and a summary of the other tokens."""

    context: tuple[str, ...]
    """The tokens on which the model conditions."""
    context_count: int | None
    """The total count of tokens after `context`; None if the model has no counts."""
    candidates: tuple[Candidate, ...]
    other_token_count: int
    """The number of tokens outside `candidates` with a probability above 0."""
    is_uniform: bool

    @property
    def remaining_probability(self) -> float:
        """The total probability of the tokens outside `candidates`."""
        return (
            max(1 - sum(candidate.probability for candidate in self.candidates), 0)
            if self.other_token_count
            else 0
        )

    @property
    def is_smoothed(self) -> bool:
        """Whether the context has counts, and the probabilities differ from their ratios."""
        total = self.context_count or 0
        return total > 0 and not np.allclose(
            [(candidate.occurrence_count or 0) / total for candidate in self.candidates],
            [candidate.probability for candidate in self.candidates],
            atol=1e-9,
        )

    @property
    def remaining_occurrence_count(self) -> int | None:
        """The total count of the tokens outside `candidates`; None if the model has no counts."""
        listed_count = sum(candidate.occurrence_count or 0 for candidate in self.candidates)
        return None if self.context_count is None else self.context_count - listed_count


def compute_next_tokens(
    model: BackoffModel, preceding_tokens: tuple[str, ...], selected_token: str | None
) -> NextTokens:
    """Return the most probable tokens after `preceding_tokens`, plus `selected_token`."""
    probabilities = model.distribution(preceding_tokens)
    allowed_probabilities = probabilities.copy()
    allowed_probabilities[list(model.excluded_ids)] = 0
    history = (*model.lexicon.start_tokens, *preceding_tokens)
    context, ngrams = history[max(len(history) - model.order + 1, 0) :], Ngrams.from_model(model)
    follower_ids, counts = ngrams.get_follower_counts(context)

    def build_candidate(token: str) -> Candidate:
        token_id = model.ids_of([token])[0]
        count = None if ngrams.imported_model else int(counts[follower_ids == token_id].sum())
        return Candidate(token, float(probabilities[token_id]), count)

    candidates = list(
        map(
            build_candidate,
            get_top_probabilities(model.vocabulary, allowed_probabilities, CANDIDATE_COUNT),
        )
    )
    # Tokens that tie at count 0 go into the row of other tokens.
    if any(candidate.occurrence_count for candidate in candidates):
        while not candidates[-1].occurrence_count:
            candidates.pop()
    if selected_token and selected_token not in (candidate.token for candidate in candidates):
        candidates.append(build_candidate(selected_token))
    total = None if ngrams.imported_model else int(counts.sum())
    other_count = np.count_nonzero(probabilities) - sum(
        candidate.probability > 0 for candidate in candidates
    )
    is_uniform = bool(probabilities.min() == probabilities.max())
    return NextTokens(context, total, tuple(candidates), int(other_count), is_uniform)


def build_frequency_table(corpus: Corpus) -> pd.DataFrame:
    """Return `rank`, `token`, `count` and `share` of the most frequent tokens, without `</s>`."""
    counts = pd.Series(corpus.frequencies).drop(corpus.end_id).nlargest(FREQUENT_TOKEN_COUNT)
    return pd.DataFrame(
        {
            "rank": range(len(counts)),
            "token": [
                plot.escape_category(format_token(corpus.vocabulary[token_id]))
                for token_id in counts.index
            ],
            "count": counts.to_numpy(),
            "share": counts.to_numpy() / corpus.token_count,
        }
    )
