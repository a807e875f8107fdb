"""Limits on uploaded files and texts, and the state that a rejected upload preserves."""

import gzip

import pytest

import playground as pg
from playground.settings import PAGES, Settings, Source
from playground.settings.limits import MEGABYTE, Limits
from playground.size_checks import check_size
from playground.text import EXAMPLES, Reading
from playground_ui.runtime import jobs, memory, models
from tests.ngram.test_arpa_round_trip import build_single_ngram_file
from tests.runtime.oversized_files import build_distinct_words
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page
from tests.ui.test_corpus import upload_file

MODEL = pg.NgramModel(EXAMPLES["tiny_en"].corpus())
CUSTOM_MODEL = pg.NgramModel(pg.Corpus.from_text("a-b", tokenizer=lambda text: text.split("-")))
WORDS = build_distinct_words(300).decode()


@pytest.fixture
def _small_limits(monkeypatch):
    limits = Limits(vocabulary=200, subword_characters=500, arpa_missing_ngrams=50)
    monkeypatch.setattr(jobs, "LIMITS", limits)


@pytest.mark.usefixtures("_small_limits")
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.arpa", MODEL.arpa()[:-200], "cut off"),
        ("a.txt", MODEL.arpa()[:100], "cut off"),
        ("a.arpa", "Not a model.", "not an ARPA file"),
        ("a.arpa", CUSTOM_MODEL.arpa(), "custom tokeniser"),
        ("a.arpa", build_single_ngram_file(300)[0], "order is past the limit"),
        ("a.arpa", build_single_ngram_file(20)[0], "lacks more than 50"),
        ("a.arpa", pg.NgramModel(pg.Corpus.from_text(WORDS)).arpa(), "200 different words"),
        ("a.txt", WORDS, "200 different words"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_upload_leaves_the_source_unchanged(name, content, cause):
    app = open_page("corpus", Settings().with_text("The working text."))
    initial_source = get_app_settings(app).source
    (error,) = list_page_errors(upload_file(app, name, content.encode()))
    assert cause in error
    assert get_app_settings(app).source == initial_source
    assert "was read as" not in get_page_text(app)


@pytest.mark.parametrize("tokenizer", ["subwords", "jamo", "morphemes"])
def test_an_exported_arpa_file_keeps_its_perplexity_and_opens_every_page(tokenizer):
    if tokenizer == "morphemes" and not pg.Morphemes.is_available():
        pytest.skip("kiwipiepy is not installed")
    text = EXAMPLES["garden_ko"].text()
    model = pg.NgramModel(pg.Corpus.from_text(text, tokenizer=tokenizer), 3, pg.KneserNey())
    app = upload_file(open_page("corpus"), "lm.gz", gzip.compress(model.arpa().encode()))
    settings = get_app_settings(app)
    restored = models.load_backoff_model(settings.source, settings.model)
    assert restored.evaluate(text).perplexity == pytest.approx(model.evaluate(text).perplexity)
    for page in PAGES if tokenizer == "subwords" else ["score"]:
        assert list_page_errors(open_page(page, settings)) == []


@pytest.mark.usefixtures("_small_limits")
@pytest.mark.parametrize("separator", [" ", ","])
@pytest.mark.parametrize("tokenizer_class", pg.Tokenizer.get_subclasses().values())
def test_the_vocabulary_is_bounded_with_every_tokenizer(tokenizer_class, separator):
    if not tokenizer_class.is_available():
        pytest.skip("its library is not installed")
    text = WORDS.replace(" ", separator)
    source = Source.from_text(text, Reading("lines", tokenizer_class()))
    app = open_page("corpus", Settings().replace_source(source))
    splits_at_commas = tokenizer_class in (pg.Words, pg.Morphemes, pg.Subwords)
    is_rejected = any("limit of 200 different words" in error for error in list_page_errors(app))
    assert is_rejected == (separator == " " or splits_at_commas)
    assert get_app_settings(app).source.text.content == text
    assert len(pg.Corpus.from_text(text, "lines").vocabulary) > 300  # The package has no limit.


@pytest.mark.usefixtures("_small_limits")
def test_subwords_and_scored_text_are_bounded():
    source = Source.from_text(WORDS[:700], Reading("lines", "subwords"))
    with pytest.raises(pg.PlaygroundError, match="at most 500"):
        models.load_corpus(source)
    with pytest.raises(pg.PlaygroundError, match="200 different"), jobs.start_job():
        MODEL.evaluate(WORDS)


def test_a_job_increases_its_reservation_to_the_reported_size(monkeypatch):
    monkeypatch.setattr(memory, "BUDGET", budget := memory.MemoryBudget(10**12, 1))
    with jobs.declare_job("", 30 * MEGABYTE), jobs.start_job():
        check_size("vocabulary", 1, 10 * MEGABYTE)
        assert budget._reserved_bytes == 30 * MEGABYTE
        check_size("vocabulary", 1, 80 * MEGABYTE)
        assert budget._reserved_bytes == 80 * MEGABYTE
    with pytest.raises(pg.PlaygroundError, match="needs about 2,000,000 MB"), jobs.start_job():
        check_size("vocabulary", 1, 2e12)
    assert budget._reserved_bytes == 0
