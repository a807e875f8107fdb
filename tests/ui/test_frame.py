import pytest

from playground.ngram import AddK, KneserNey
from playground.settings import PAGES, ModelSettings, Settings
from playground.settings.limits import Limits
from playground.settings.links import Link
from playground.text import Reading
from playground_ui.runtime import models, navigation
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page, rerun_app


def find_by_label(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_the_menu_lists_every_page():
    assert set(navigation.PAGE_ICONS) <= set(PAGES)


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("name", PAGES)
def test_every_page_opens_with_a_heading_and_no_error(name, language):
    app = open_page(name, Settings().select_example(f"tiny_{language}"), language)
    assert any('class="pg-head"' in element.value for element in app.html)
    assert not list_page_errors(app)


def test_selecting_an_example_sets_its_prompt():
    app = open_page("corpus")
    find_by_label(app.sidebar.selectbox, "Corpus").select("A few sentences (Korean)")
    assert get_app_settings(rerun_app(app)).prompt == "우리"


def test_a_smoother_keeps_its_parameters_while_another_is_selected():
    settings = Settings(model=ModelSettings(smoother=AddK(7.5)))
    app = open_page("corpus", settings)
    original_option = find_by_label(app.sidebar.selectbox, "Smoothing").value
    find_by_label(app.sidebar.selectbox, "Smoothing").select("Kneser-Ney")
    assert get_app_settings(rerun_app(app)).model.smoother == KneserNey()
    find_by_label(app.sidebar.selectbox, "Smoothing").select(original_option)
    assert get_app_settings(rerun_app(app)).model.smoother == AddK(7.5)


def test_a_link_applies_its_settings_and_is_removed_from_the_url():
    settings = Settings(seed=9, samples=33).with_text("a b. a c.")
    link = Link("corpus", settings)
    app = open_page("corpus")
    app.query_params["s"] = link.to_code(link.list_texts())
    assert get_app_settings(rerun_app(app)) == settings
    assert not app.query_params


def test_a_corpus_over_the_token_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(models, "LIMITS", Limits(corpus_tokens=10))
    word_settings, character_settings = (
        Settings().with_text("otters swim", Reading("lines", tokenizer))
        for tokenizer in ("words", "characters")
    )
    assert not list_page_errors(open_page("corpus", word_settings))
    assert "has 12 tokens" in list_page_errors(open_page("corpus", character_settings))[0]


def test_an_invalid_link_shows_an_error():
    app = open_page("corpus")
    app.query_params["s"] = "1.abc"
    assert "cut off or changed" in get_page_text(rerun_app(app))
