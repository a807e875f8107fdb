"""The Corpus page's sentence splitting and tokenization controls."""

import textwrap

import pytest

from playground.settings import PAGES, Settings
from playground.settings.links import Link
from playground.text import EXAMPLES, Reading, Subwords, Tokenizer
from playground.text.tokenizers import morphemes
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page, rerun_app

BPE_TEXT = "low lower lowest low."


def select_tokenizer(app, name):
    next(selectbox for selectbox in app.selectbox if selectbox.label == "Tokens").select(name)
    return rerun_app(app)


def test_the_page_reports_the_detected_split_and_omitted_boilerplate():
    book = textwrap.fill(" ".join(EXAMPLES["town_en"].text().split()[:200]), 70)
    markers = [
        f"*** {position} OF THE PROJECT GUTENBERG EBOOK X ***" for position in ("START", "END")
    ]
    page_text = get_page_text(
        open_page("corpus", Settings().with_text(f"\n{book}\n".join(markers)))
    )
    assert "so they were joined" in page_text
    assert "header and licence" in page_text
    assert "a line end also ends" in get_page_text(
        open_page("corpus", Settings().with_text("a\nb"))
    )
    explicit_settings = Settings().with_text(book, Reading("lines"))
    assert "wrapped" not in get_page_text(open_page("corpus", explicit_settings))


def test_the_merges_are_listed_and_applied_to_a_typed_word():
    app = select_tokenizer(open_page("corpus", Settings().with_text(BPE_TEXT)), "Subwords")
    assert "1 l + o → lo 4 2 lo + w → low 4 3 ␣ + low → ␣low 3" in get_page_text(app)
    next(
        text_input for text_input in app.text_input if "come together" in text_input.label
    ).set_value("slow")
    assert "– ␣ s l o w 1 ␣ s lo w 2 ␣ s low" in get_page_text(rerun_app(app))


def test_an_explicit_size_round_trips_through_a_link_and_can_be_reset():
    settings = Settings().with_text(BPE_TEXT, Reading(tokenizer=Subwords(10)))
    link = Link("corpus", settings)
    assert Link.from_code(link.to_code(link.list_texts())).settings.source == settings.source
    app = open_page("corpus", settings)
    assert "1 in all" in get_page_text(app)
    next(button for button in app.button if button.label == "Fit to the text").click()
    assert get_app_settings(rerun_app(app)).source.reading.tokenizer == Subwords()


def test_an_unavailable_tokenizer_reports_its_install_command(monkeypatch):
    monkeypatch.setattr(morphemes, "find_spec", lambda name: None)
    app = select_tokenizer(open_page("corpus"), "Korean morphemes (not installed)")
    assert "pip install '.[korean]'" in list_page_errors(app)[0]
    assert get_app_settings(app).source == Settings().source


@pytest.mark.parametrize(
    "name",
    [subclass.name for subclass in Tokenizer.get_subclasses().values() if subclass.is_available()],
)
def test_every_page_opens_with_every_tokenizer(name):
    settings = Settings(samples=5).with_text(EXAMPLES["tiny_ko"].text(), Reading(tokenizer=name))
    app = open_page("corpus", settings)
    for page in PAGES:
        assert list_page_errors(rerun_app(app.switch_page(f"pages/{page}.py"))) == []


def test_subwords_are_suggested_for_a_text_of_rare_words():
    app = open_page("corpus", Settings().with_text("\n".join(f"we saw w{n}" for n in range(400))))
    assert "about 33% of the tokens" in get_page_text(app)
    next(button for button in app.button if button.label == "Read as subwords").click()
    assert get_app_settings(rerun_app(app)).source.reading.tokenizer == Subwords()
    assert "occur only once" not in get_page_text(app)
