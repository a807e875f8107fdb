import math
from itertools import product

import pytest

import playground as pg
from playground.experiments import model_search
from playground.experiments.held_out import split_corpus
from playground.experiments.model_search import find_best_models
from playground.text import EXAMPLES

TOWN_CORPUS = pg.Corpus.from_text(EXAMPLES["town_en"].text(), "lines", "whitespace")


@pytest.fixture(scope="module")
def ranking():
    return find_best_models(TOWN_CORPUS)


def train_on_split(tokenizer, order, smoother):
    """Return a model of the training sentences, and the tuning and test texts."""
    training, *held_out = ("\n".join(part.texts()) for part in split_corpus(TOWN_CORPUS))
    corpus = pg.Corpus.from_text(training, "lines", tokenizer)
    return pg.NgramModel(corpus, order, smoother), *held_out


def test_candidates_match_evaluate_and_are_sorted(ranking):
    bits = [row.bits_per_character for row in ranking.candidates]
    assert bits == sorted(bits)
    for row in ranking.candidates:
        model, _, test = train_on_split(*row[:3])
        assert row.bits_per_character == pytest.approx(model.evaluate(test).bits_per_character)
        assert row.sample
    table = ranking.to_frame()
    assert dict(table.tokenizer.value_counts()) == dict.fromkeys(
        ["words", "whitespace", "characters", "subwords"], 2
    )


def test_no_default_smoother_outperforms_the_candidates_on_the_tuning_text(ranking):
    rows = [row for row in ranking.candidates if row.tokenizer.name == "words"]
    model, tuning, _ = train_on_split("words", 1, pg.Mle())

    def compute_perplexity(order, smoother):
        return model.replace_arguments(order=order, smoother=smoother).evaluate(tuning).perplexity

    best = min(compute_perplexity(row.order, row.smoother) for row in rows)
    smoother_classes = [
        smoother_class
        for smoother_class in pg.Smoother.get_subclasses().values()
        if smoother_class.is_normalized
    ]
    assert all(
        best <= 1.003 * compute_perplexity(order, smoother_class())
        for order, smoother_class in product(range(1, 7), smoother_classes)
    )


def test_limits_on_order_token_count_and_text_size_are_applied(monkeypatch):
    monkeypatch.setattr(model_search, "MAX_TEXT_BYTES", 5_000)
    result = find_best_models(
        TOWN_CORPUS, highest_order=2, max_token_count=2 * len(TOWN_CORPUS.ids)
    )
    assert result.text_fraction == pytest.approx(5_000 / len(EXAMPLES["town_en"].text()), rel=0.01)
    assert max(row.order for row in result.candidates) == 2
    assert "characters" not in {row.tokenizer.name for row in result.candidates}


@pytest.mark.parametrize("text", ["a\n" * 10, "\n".join("abcdefghijkl")])
@pytest.mark.parametrize("boundaries", ["standard", "none"])
def test_minimal_corpora_have_finite_bits_per_character(text, boundaries):
    options = model_search.VocabularyOptions(boundaries=boundaries)
    result = find_best_models(pg.Corpus.from_text(text, "lines"), options=options)
    assert math.isfinite(result.best.bits_per_character)
    assert len(result.candidates) == 2  # All tokenisers split these texts identically.


def test_the_best_tokenizer_for_korean_prose_is_finer_than_words(read_corpus_text, monkeypatch):
    # Skip Kiwi, which takes seconds to load.
    monkeypatch.setattr(model_search, "_MAX_TOKENIZATION_SECONDS", 0.1)
    result = find_best_models(pg.Corpus.from_text(read_corpus_text("story_ko.txt")))
    assert result.best.tokenizer.granularity != "word"
    assert "jamo" in {row.tokenizer.name for row in result.candidates}


def test_too_few_sentences_raise_an_error():
    with pytest.raises(pg.PlaygroundError, match="too small to split"):
        find_best_models(TOWN_CORPUS.select_sentences(range(9)))
