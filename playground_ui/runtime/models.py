"""Builds the corpora and models for given settings, cached for all visitors."""

import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from playground.errors import PlaygroundError
from playground.experiments.tuning import fit_interpolation
from playground.ngram import MAX_MODEL_ORDER, ArpaModel, Boundaries, Interpolation, NgramModel
from playground.ngram.costs import (
    estimate_arpa_reading_bytes,
    estimate_counting_bytes,
    estimate_training_bytes,
)
from playground.ngram.lexicon import CorpusLexicon, VocabularyOptions
from playground.ngram.suggest import (
    extend_prompt,
    suggest_length,
    suggest_order,
    suggest_prompt,
    suggest_smoother,
)
from playground.settings import ModelSettings, Settings, Source, Text
from playground.settings.automatic import Automatic
from playground.settings.limits import LIMITS
from playground.text import EXAMPLES, Corpus
from playground_ui.locale.language import t
from playground_ui.runtime import jobs
from playground_ui.runtime.cache import call_cached

Value = TypeVar("Value")


def load_corpus(source: Source) -> Corpus:
    """Return the tokenized corpus of `source`. Raise for an ARPA file or a text over a limit."""
    if source.kind == "arpa":
        raise PlaygroundError("models.needs.corpus")
    with jobs.declare_job(
        _format_reading_label(source), _estimate_reading_bytes(source), t("jobs.lower_text")
    ):
        return _raise_if_error(call_cached(_read_corpus, source))


def load_backoff_model(source: Source, settings: ModelSettings) -> NgramModel | ArpaModel:
    """Return the n-gram model trained on a text source, or the model in an ARPA source."""
    if source.kind == "text":
        return train_ngram_model(source, settings)
    return load_arpa(source.text)


def load_arpa(text: Text) -> ArpaModel:
    """Return the model in an ARPA file's `text`, or raise if it or its tokeniser is unusable."""
    label, remedy = t("models.reading_arpa"), t("jobs.lower_text")
    with jobs.declare_job(label, estimate_arpa_reading_bytes(len(text.content)), remedy):
        model = _raise_if_error(call_cached(_read_arpa, text))
    tokenizer = model.reading.tokenizer
    if error := tokenizer.get_dependency_error():
        raise error
    if loading_bytes := tokenizer.estimate_reading_bytes(0):
        with jobs.declare_job(label, loading_bytes), jobs.start_job():
            tokenizer.tokenize("가")  # Kiwi loads on its first Korean text.
    return model


def train_ngram_model(source: Source, settings: ModelSettings) -> NgramModel:
    """Return the n-gram model with `settings`, trained on the corpus of `source`."""
    corpus = load_corpus(source)
    nbytes = estimate_training_bytes(
        corpus, settings.order, VocabularyOptions.from_settings(settings)
    )
    with jobs.declare_job(t("jobs.training"), nbytes, t("jobs.lower_order")):
        return call_cached(NgramModel, corpus, **vars(settings))


def get_boundaries_and_vocabulary_size(
    source: Source, settings: ModelSettings
) -> tuple[Boundaries, int]:
    """Return the n-gram's sentence boundaries and vocabulary size, without training it."""
    if source.kind == "arpa":
        model = load_backoff_model(source, settings)
        return "standard" if model.end_ids else "none", len(model.vocabulary)
    return settings.boundaries, call_cached(
        _count_vocabulary, load_corpus(source), VocabularyOptions.from_settings(settings)
    )


def suggest_automatic_values(settings: Settings) -> Automatic:
    """Return the suggested values for the corpus, within the limits. Examples define a prompt."""
    if settings.source.kind == "arpa":
        return replace(settings.automatic, prompt="")
    corpus, source, automatic = load_corpus(settings.source), settings.source, settings.automatic
    order, smoother = settings.model.order, None
    searches_orders = automatic.order and source.reading.tokenizer.granularity != "word"
    nbytes = estimate_training_bytes(
        corpus, MAX_MODEL_ORDER if searches_orders else order, VocabularyOptions()
    )
    with jobs.declare_job(t("models.suggesting"), nbytes, t("jobs.lower_text")):
        if automatic.order:
            order = min(call_cached(suggest_order, corpus), LIMITS.order)
        if automatic.smoother:
            smoother = call_cached(suggest_smoother, corpus, order)
    length = min(call_cached(suggest_length, corpus), LIMITS.new_tokens)
    prompt = (
        EXAMPLES[source.example].prompt if source.example else call_cached(suggest_prompt, corpus)
    )
    if settings.model_kind == "neural":
        prompt = call_cached(extend_prompt, prompt, corpus)
    return Automatic(order, smoother, length, prompt[: LIMITS.typed_characters])


def fit_interpolation_weights(settings: Settings) -> Interpolation:
    """Fit the weights by EM on the pasted test text, else on a held-out part of the corpus."""
    corpus, model_settings = load_corpus(settings.source), settings.model
    held_out = read_test_corpus(settings)
    with jobs.declare_job(
        t("models.fit.working"),
        estimate_counting_bytes(corpus, model_settings.order),
        t("jobs.lower_order"),
    ):
        options = VocabularyOptions.from_settings(model_settings)._asdict()
        return call_cached(
            fit_interpolation,
            corpus,
            model_settings.order,
            **options,
            held_out=held_out,
            seed=settings.seed,
        )


def read_test_corpus(settings: Settings) -> Corpus | None:
    """Return Sparsity's pasted test text, tokenized like the corpus, or None if none is in use."""
    if not (test_text := settings.views.sparsity.get_active_test_text()):
        return None
    return load_corpus(Source(None, test_text, load_corpus(settings.source).reading))


def _count_vocabulary(corpus: Corpus, options: VocabularyOptions) -> int:
    return len(CorpusLexicon(corpus, *options).tokens)


def _format_reading_label(source: Source) -> str:
    if source.example and not EXAMPLES[source.example].is_ready():
        return t("frame.loading", title=t(f"examples.{source.example}.title"))
    return t("jobs.reading")


def _estimate_reading_bytes(source: Source) -> float:
    return source.reading.tokenizer.estimate_reading_bytes(len(source.text.content))


def _read_corpus(source: Source) -> Corpus | PlaygroundError:
    """Return the corpus or the error. Caching the error avoids rereading a long text per rerun."""
    name = source.example
    text = source.text.content if name is None else EXAMPLES[name].text()
    try:
        corpus = Corpus.from_text(text, **vars(source.reading))
        LIMITS.check_limit("corpus_tokens", len(corpus.ids))
        LIMITS.check_limit("token_characters", max(map(len, corpus.vocabulary)))
        LIMITS.check_limit("sentence_tokens", int(np.diff(corpus.bounds).max()) - 1)
    except PlaygroundError as error:
        return copy.copy(error)  # Without its traceback, which holds the text.
    return corpus


def _read_arpa(text: Text) -> ArpaModel | PlaygroundError:
    try:
        return ArpaModel.from_text(text.content)
    except PlaygroundError as error:
        return copy.copy(error)


def _raise_if_error(result: Value | PlaygroundError) -> Value:
    if isinstance(result, PlaygroundError):
        raise copy.copy(result)
    return result
