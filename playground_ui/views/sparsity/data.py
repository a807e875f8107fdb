"""The sparsity study for the current settings, and its separately cached results."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace

import pandas as pd

from playground.experiments import sparsity
from playground.experiments.held_out import can_split
from playground.experiments.model_search import (
    ModelRanking,
    estimate_search_bytes,
    find_best_models,
)
from playground.experiments.sparsity import SparsityStudy, StudySizes, TuningResult
from playground.experiments.tuning import get_tunable_smoother_classes
from playground.ngram import MAX_MODEL_ORDER, KneserNey, Mle, Smoother
from playground.ngram.lexicon import VocabularyOptions
from playground.progress import scope_progress, track_progress
from playground.settings import Settings, Source
from playground.settings.limits import LIMITS
from playground.text import EXAMPLES, Corpus
from playground.text.tokenizers import Whitespace
from playground_ui import t
from playground_ui.runtime import jobs, models
from playground_ui.runtime.cache import call_cached


class SparsityReport:
    """The data of the Sparsity page. Each property is computed and cached on first access.

    `playground.experiments.sparsity` describes the tables.
    """

    def __init__(self, settings: Settings) -> None:
        corpus, options = (
            models.load_corpus(settings.source),
            VocabularyOptions.from_settings(settings.model),
        )
        test_corpus = models.read_test_corpus(settings)
        self.study = call_cached(
            SparsityStudy, corpus, test_corpus, options, settings.seed, get_max_order()
        )
        self.model, self.tuned_smoother_class = settings.model, get_tuned_smoother_class(settings)
        self.smoothers = {
            name: settings.get_tuned_smoother(smoother_class)
            for name, smoother_class in Smoother.get_subclasses().items()
        }
        """An instance of each smoother class, with its last parameter values, by class name."""

    def create_job(self) -> AbstractContextManager[None]:
        """Return the job context within which the properties must be read."""
        return jobs.declare_job(
            t("sparsity.working"), self.study.estimate_peak_bytes(), t("sparsity.lower")
        )

    @property
    def sizes(self) -> StudySizes:
        """The sizes of the splits and the vocabulary, and the unknown-token rate."""
        with scope_progress(0, 0.1):
            return call_cached(sparsity.compute_sizes, self.study)

    @property
    def coverage(self) -> pd.DataFrame:
        """The possible and observed n-gram counts and the unseen fraction, by order."""
        return call_cached(sparsity.compute_coverage, self.study)

    @property
    def copying(self) -> pd.DataFrame:
        """The copying metrics by order, for the current smoother and for `Mle`."""
        with scope_progress(0.5, 1):
            return self._concatenate_smoother_tables(
                sparsity.measure_copying, dict.fromkeys([self.model.smoother, Mle()])
            )

    @property
    def perplexities(self) -> pd.DataFrame:
        """The training and held-out perplexities, by smoother and order."""
        with scope_progress(0.1, 0.4):
            return self._concatenate_smoother_tables(
                sparsity.compute_perplexities, self.smoothers.values()
            )

    @property
    def tuning(self) -> TuningResult | None:
        """The tuning result, or None if the corpus has too few sentences to tune on."""
        if not self.study.tuning_pair:
            return None
        with scope_progress(0.4, 0.5):
            return call_cached(
                sparsity.tune_smoother, self.study, self.model.order, self.tuned_smoother_class
            )

    @property
    def current_perplexities(self) -> tuple[float, float] | None:
        """The current model's (tuning, test) perplexities, or None if it is not normalized."""
        if not self.model.smoother.is_normalized:
            return None
        return call_cached(
            sparsity.compute_tuning_perplexities, self.study, self.model.order, self.model.smoother
        )

    def _concatenate_smoother_tables(
        self,
        compute_table: Callable[[SparsityStudy, Smoother], pd.DataFrame],
        smoothers: Collection[Smoother],
    ) -> pd.DataFrame:
        tables = [
            call_cached(compute_table, self.study, smoother)
            for smoother in track_progress(smoothers)
        ]
        return pd.concat(tables, ignore_index=True)


def can_run_study(settings: Settings) -> bool:
    """Return True if there is a test text, or the corpus is large enough to split."""
    test_text = settings.views.sparsity.get_active_test_text()
    return bool(test_text) or can_split(models.load_corpus(settings.source))


def load_model_ranking(settings: Settings) -> ModelRanking:
    """Search for the best models of the text, regardless of the current tokenizer and model."""
    source = replace(
        settings.source, reading=replace(settings.source.reading, tokenizer=Whitespace())
    )
    with jobs.declare_job(
        t("sparsity.search.working"),
        call_cached(_estimate_search_bytes, source),
        t("jobs.lower_text"),
    ):
        return call_cached(
            _search_models, source, settings.seed, VocabularyOptions.from_settings(settings.model)
        )


def get_text_id(source: Source) -> str:
    """Return the example's name, or a prefix of the fingerprint of the user's text."""
    return source.example or source.text.fingerprint[:8]


def get_tuned_smoother_class(settings: Settings) -> type[Smoother]:
    """Return the class to tune: the selected one, else the model's if tunable, else `KneserNey`."""
    classes = get_tunable_smoother_classes()
    default_class = classes.get(type(settings.model.smoother).__name__, KneserNey)
    return classes.get(settings.views.sparsity.tuned, default_class)


def get_max_order() -> int:
    """Return the highest n-gram order that the study may use on this server."""
    return min(MAX_MODEL_ORDER, LIMITS.order)


def _load_text(source: Source) -> str:
    return EXAMPLES[source.example].text() if source.example else source.text.content


def _estimate_search_bytes(source: Source) -> float:
    return estimate_search_bytes(_load_text(source))


def _search_models(source: Source, seed: int, options: VocabularyOptions) -> ModelRanking:
    with scope_progress(0, 0.05):
        corpus = Corpus.from_text(_load_text(source), **vars(source.reading))
    with scope_progress(0.05, 1):
        return find_best_models(
            corpus,
            seed,
            highest_order=get_max_order(),
            max_token_count=LIMITS.corpus_tokens,
            options=options,
        )
