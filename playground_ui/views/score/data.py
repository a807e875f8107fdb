"""The scored sentences, and the selected sentence and token."""

import math
from dataclasses import dataclass
from typing import Any

from playground.experiments.alignment import AlignedWord, align_words
from playground.neural import NeuralModel
from playground.ngram import BackoffModel, NgramModel, Score, Smoother
from playground.ngram.chain_rule import (
    SentenceScore,
    convert_log_base,
    score_sentences,
    split_input_sentences,
)
from playground.progress import track_progress
from playground.settings import Text
from playground.settings.views.score import ScoreView
from playground.text import Reading
from playground_ui import t
from playground_ui.runtime import jobs, state
from playground_ui.runtime.cache import call_cached
from playground_ui.views.score.example_sentences import (
    build_example_sentences,
    generate_sample_corpus,
)

TOKEN_PAGE_SIZE = 25
"""The number of tokens of a long sentence that are visible at once."""
_CHARACTERS_PER_TOKEN = 3
"""A low estimate for a neural tokenizer, used to estimate the memory for scoring."""


@dataclass(frozen=True, eq=False)
class ScoreData:
    """The input sentences, their scores under `model`, and the page's view settings."""

    model: BackoffModel | NeuralModel
    view: ScoreView
    sentences: tuple[str, ...]
    scores: list[SentenceScore]

    @property
    def sentence_index(self) -> int:
        """The selected sentence. Among the examples it defaults to 1, which has unseen pairs."""
        default = 0 if self.view.text else 1
        return min(
            default if self.view.sentence is None else self.view.sentence, len(self.scores) - 1
        )

    @property
    def score(self) -> SentenceScore:
        """The score of the selected sentence."""
        return self.scores[self.sentence_index]

    @property
    def position(self) -> int:
        """The selected token's index: by default, the highest surprisal that has a context."""
        if self.view.position is None:
            start = 1 if isinstance(self.model, NeuralModel) and len(self.score.tokens) > 1 else 0
            return start + int(self.score.surprisals[start:].argmax())
        return min(self.view.position, len(self.score.tokens) - 1)

    @property
    def visible_indices(self) -> range:
        """The token indices of the page that contains the selected token."""
        return compute_page_range(self.position, len(self.score.tokens), TOKEN_PAGE_SIZE)

    @property
    def unit_label(self) -> str:
        """The localized name of the unit of surprisal."""
        return t(f"score.unit.{self.view.base}")

    def convert_nats(self, nats: Any) -> Any:
        """Convert a natural logarithm, or an array of them, to the selected base."""
        return convert_log_base(nats, math.e if self.view.base == "e" else int(self.view.base))


def load_score_data(text: Text) -> ScoreData:
    """Split `text` into sentences and score them with the selected model."""
    model = state.get_selected_model()
    sentences = call_cached(_split_sentences, text, state.get_backoff_model().reading)
    with jobs.declare_job(
        t("score.working"), _estimate_bytes(model, len(text.content)), t("score.shorten")
    ):
        scores = call_cached(_score_sentences, model, sentences)
    return ScoreData(model, state.get_settings().views.score, sentences, scores)


def load_example_text() -> Text:
    """Return the example sentences for the current n-gram model, one per line."""
    model = state.get_backoff_model()
    corpus = (
        model.corpus
        if isinstance(model, NgramModel)
        else call_cached(generate_sample_corpus, model)
    )
    return Text("\n".join(call_cached(build_example_sentences, corpus)))


def score_with_all_smoothers(data: ScoreData, model: NgramModel) -> dict[Smoother, Score]:
    """Score the selected sentence with each smoother class, using its last parameter values."""
    smoothers = [
        state.get_settings().get_tuned_smoother(cls) for cls in Smoother.get_subclasses().values()
    ]
    node_count, results = len(model.table.probabilities), {}
    with jobs.declare_job(t("score.smoothing"), 30 * node_count, t("jobs.lower_order")):
        for smoother in track_progress(smoothers):
            options = model.get_arguments() | {"smoother": smoother}
            results[smoother] = call_cached(
                score_sentences, model.corpus, data.sentences, **options
            )
    return {smoother: scores[data.sentence_index] for smoother, scores in results.items()}


def load_aligned_words(
    ngram: BackoffModel, network: NeuralModel, sentence: str
) -> list[AlignedWord]:
    """Return the words of `sentence` with their surprisals under both models, as a cached job."""
    nbytes = _estimate_bytes(network, len(sentence) * (1 + ngram.order))
    with jobs.declare_job(t("score.working"), nbytes, t("score.shorten")):
        return call_cached(align_words, ngram, network, sentence)


def compute_page_range(index: int, item_count: int, page_size: int) -> range:
    """Return the indices of the page that contains `index`. A short last page starts earlier."""
    start = max(min(index - index % page_size, item_count - page_size), 0)
    return range(start, min(start + page_size, item_count))


def _split_sentences(text: Text, reading: Reading) -> tuple[str, ...]:
    return tuple(split_input_sentences(text.content, reading))


def _score_sentences(
    model: BackoffModel | NeuralModel, sentences: tuple[str, ...]
) -> list[SentenceScore]:
    if isinstance(model, NeuralModel):
        return [*model.score_all(sentences)]
    return [model.score(sentence) for sentence in track_progress(sentences)]


def _estimate_bytes(model: BackoffModel | NeuralModel, character_count: int) -> float:
    token_count = character_count / _CHARACTERS_PER_TOKEN
    return model.estimate_logit_bytes(token_count) if isinstance(model, NeuralModel) else 0
