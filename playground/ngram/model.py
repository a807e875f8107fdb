"""A smoothed n-gram model of a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from playground.arrays import Bools, Ints
from playground.knobs import validate_int, validate_type
from playground.ngram.backoff import BackoffModel
from playground.ngram.counts import get_counts
from playground.ngram.lexicon import Boundaries, CorpusLexicon, VocabularyOptions
from playground.ngram.lookup import Lookup
from playground.ngram.scoring import Score
from playground.ngram.smoothers import AddK, Smoother
from playground.ngram.table import build_backoff_table
from playground.ngram.trie import ROOT, UNSEEN
from playground.progress import scope_progress
from playground.text import Corpus

MAX_MODEL_ORDER = 6


class NgramModel(BackoffModel):
    """A smoothed model of P(token | the preceding order − 1 tokens), trained on a corpus.

    Args:
        corpus: The training text.
        order: The n-gram order, from 1 to 6. Defaults to 2.
        smoother: The method that turns counts into probabilities. Defaults to `AddK(0.01)`.
        open_vocabulary: Whether `<unk>` is in the vocabulary even if the corpus lacks it. Defaults
            to False.
        boundaries: How sentences are marked. With "standard", the default, `<s>` is only a context
            and `</s>` is scored. With "counted", `<s>` is also in the vocabulary and the unigram
            counts. With "none", sentences have neither `<s>` nor `</s>`.
        min_count: Tokens with fewer occurrences are counted as `<unk>`. At least 1. Defaults to 1.

    Attributes:
        vocabulary: The tokens that can be predicted, in code point order.

    Raises:
        PlaygroundError: If an argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> model = pg.NgramModel(pg.Corpus.from_text("a b a c"), 2, pg.AddK(1))
        >>> model
        <NgramModel of order 2, AddK(k=1.0), V = 4>
        >>> model.next_tokens("b", count=2)
        {'a': 0.4, '</s>': 0.2}
    """

    lexicon: CorpusLexicon

    def __init__(
        self,
        corpus: Corpus,
        order: int = 2,
        smoother: Smoother = AddK(),  # noqa: B008 (it is frozen)
        open_vocabulary: bool = False,
        boundaries: Boundaries = "standard",
        min_count: int = 1,
    ) -> None:
        validate_type(Corpus, "corpus", corpus, "Corpus.from_text(text)")
        validate_type(Smoother, "smoother", smoother, "AddK(0.01)")
        order = validate_int("order", order, 1, MAX_MODEL_ORDER)
        self.corpus, self.smoother = corpus, smoother
        self.options = VocabularyOptions(open_vocabulary, min_count, boundaries).validate_options()
        self.open_vocabulary, self.min_count, _ = self.options
        with scope_progress(0, 0.6):
            self.counts = get_counts(corpus, order, *self.options)
        with scope_progress(0.6, 1):
            super().__init__(build_backoff_table(self.counts, smoother, order), corpus.reading)

    def __repr__(self) -> str:
        suffix = "" if self.boundaries == "standard" else f", boundaries {self.boundaries!r}"
        size = len(self.vocabulary)
        return f"<NgramModel of order {self.order}, {self.smoother}, V = {size:,}{suffix}>"

    def get_arguments(self) -> dict[str, Any]:
        """Return the constructor's keyword arguments, except `corpus`."""
        return {"order": self.order, "smoother": self.smoother, **self.options._asdict()}

    def replace_arguments(self, **changes: Any) -> "NgramModel":
        """Return a new model with the constructor arguments in `changes`, such as `corpus`."""
        return NgramModel(**{"corpus": self.corpus, **self.get_arguments(), **changes})

    @property
    def is_normalized(self) -> bool:
        """Whether the smoother's scores after each context sum to 1."""
        return self.smoother.is_normalized

    @property
    def unknown_rate(self) -> float:
        """The Good-Turing estimate: the fraction of tokens seen once, smoothed to lie in (0, 1)."""
        return (self.counts.get_level(1).get_count_of_count(1) + 1) / (
            int(self.counts.counts[ROOT]) + 2
        )

    def ids_of(self, tokens: Sequence[str]) -> Ints:
        """Return the id of each token, or -1 for an unknown token."""
        if self.lexicon.start_id >= 0:
            return super().ids_of(tokens)
        # Reusing the corpus's token index avoids building a second one.
        return self.lexicon.id_by_corpus_id[self.corpus.get_token_ids(tokens)]

    def is_listed(self, nodes: Ints) -> Bools:
        """Return a mask of the `nodes` whose n-grams occur in the corpus."""
        return self.counts.counts[nodes] > 0

    def _attach_counts(self, score: Score, lookup: Lookup) -> Score:
        full_order_index = (
            np.minimum(lookup.max_orders, self.order) - 1,
            np.arange(len(score.tokens)),
        )
        ngrams = lookup.ngram_nodes[full_order_index]
        counts = np.where(ngrams == UNSEEN, 0, self.counts.counts[ngrams])
        return replace(
            score,
            counts=counts,
            context_counts=self.counts.compute_totals(lookup.context_nodes[full_order_index]),
        )

    def _build_node_columns(self, nodes: Ints) -> dict[str, Any]:
        return {"count": self.counts.counts[nodes], **super()._build_node_columns(nodes)}
