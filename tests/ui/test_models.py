"""The sidebar's model menu, and the automatic settings."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import playground as pg
from playground.errors import PlaygroundError
from playground.neural import list_models
from playground.settings import ModelSettings, Settings, Source
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES
from playground_ui.runtime import neural_models
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page, rerun_app

FIRST_VISIT_SETTINGS = Settings.create_for_first_visit("en")
TYPED_PROMPT_SETTINGS = replace_path_value(FIRST_VISIT_SETTINGS, "prompt", "the moon")
TOWN = EXAMPLES["town_en"].text()
SAM = "I am Sam\nSam I am\nI am Sam\nI do not like green eggs and Sam"


def select_option(app, label, option):
    next(menu for menu in app.sidebar.selectbox if menu.label == label).select(option)
    return get_app_settings(rerun_app(app))


def click_and_get_settings(app, key):
    app.button(key=key).click()
    return get_app_settings(rerun_app(app))


def get_sidebar_markup(app):
    return " ".join(element.value for element in app.sidebar.html)


def test_automatic_settings_apply_until_overridden_and_can_be_reset():
    app = open_page("lessons", FIRST_VISIT_SETTINGS.with_text(TOWN))
    settings, corpus = get_app_settings(app), pg.Corpus.from_text(TOWN)
    assert settings.model.smoother == pg.suggest_model(corpus).smoother != pg.AddK(0.01)
    assert settings.prompt in corpus.vocabulary
    assert "to suit the text: order, smoothing, new tokens, prompt." in get_sidebar_markup(app)

    select_option(app, "Smoothing", "Witten-Bell")
    assert "Set by you: smoothing." in get_sidebar_markup(app)
    assert (
        select_option(app, "Corpus", "A few sentences (English)").model.smoother == pg.WittenBell()
    )
    assert click_and_get_settings(app, "back-to-automatic").model == ModelSettings(2, pg.AddK(0.01))
    assert "Set by you" not in get_sidebar_markup(app)


def test_character_tokens_get_a_higher_order_and_keep_a_typed_prompt():
    settings = replace_path_value(FIRST_VISIT_SETTINGS, "prompt", "We ").with_text(TOWN)
    app = open_page(
        "lessons", replace_path_value(settings, "source.reading.tokenizer", "characters")
    )
    assert (get_app_settings(app).model.order > 2, get_app_settings(app).prompt) == (True, "We ")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_first_visit_settings_equal_the_suggested_values(language):
    settings = Settings.create_for_first_visit(language)
    assert get_app_settings(open_page("lessons", settings.reset_to_automatic())) == settings


def test_a_neural_model_gets_a_longer_prompt_unless_one_was_typed(listed_neural_model):
    app = open_page("lessons", Settings.create_for_first_visit("en"))
    assert select_option(app, "Model", "tiny (neural)").prompt == "the dog barks at"
    assert select_option(app, "Model", "n-gram").prompt == "the"
    app = open_page("lessons", TYPED_PROMPT_SETTINGS)
    assert select_option(app, "Model", "tiny (neural)").prompt == "the moon"


def test_the_heading_shows_the_boundaries_and_the_vocabulary_size():
    app = open_page("lessons", Settings().with_text(SAM))  # Nine words.
    assert "Standard boundaries: V = 10, with </s> but not <s>" in get_page_text(app)
    select_option(app, "Sentence boundaries", "Counted: <s> is in V")
    assert "Counted boundaries: V = 11" in get_page_text(app)
    select_option(app, "Sentence boundaries", "None: no <s> or </s>")
    assert "No boundaries: V = 9" in get_page_text(app)


def test_one_button_fits_the_weights_of_interpolation():
    model = ModelSettings(3, pg.Interpolation((1, 0, 0)))
    app = open_page("lessons", Settings(model=model).select_example("town_en"))
    expected_smoother = pg.fit_interpolation(EXAMPLES["town_en"].corpus(), 3)
    assert (
        click_and_get_settings(app, "fit-weights").model.smoother
        == expected_smoother
        != model.smoother
    )


def test_an_arpa_model_from_a_link_replaces_the_ngram():
    source = Source.from_arpa(pg.NgramModel(pg.Corpus.from_text(SAM), 3, pg.KneserNey()).arpa())
    link = Link("lessons", FIRST_VISIT_SETTINGS.replace_source(source))
    app = open_page("lessons", Link.from_code(link.to_code(link.list_texts())).settings)
    assert (get_app_settings(app).source, get_app_settings(app).prompt) == (source, "")
    assert "V = 10" in get_page_text(app)  # Nine words and </s>, as in the model that was exported.
    assert [menu.label for menu in app.sidebar.selectbox] == ["Corpus", "Model"]


def test_the_menu_switches_between_a_neural_model_and_the_ngram(listed_neural_model):
    app = open_page("lessons", TYPED_PROMPT_SETTINGS)
    neural_settings = replace(
        TYPED_PROMPT_SETTINGS, model_kind="neural", neural_model=listed_neural_model
    )
    assert select_option(app, "Model", "tiny (neural)") == neural_settings
    assert select_option(app, "Model", "n-gram") == replace(neural_settings, model_kind="ngram")


def test_threads_share_one_instance_and_unlisted_models_are_rejected(listed_neural_model):
    with ThreadPoolExecutor(3) as pool:
        first_model, *other_models = pool.map(
            neural_models.get_model, [listed_neural_model, "", listed_neural_model]
        )
    assert all(model is first_model for model in other_models)
    with pytest.raises(PlaygroundError, match="does not offer"):
        neural_models.get_model(list_models()[listed_neural_model])


def test_a_missing_neural_extra_shows_installation_instructions(monkeypatch):
    monkeypatch.setattr("playground.neural.model_list.find_spec", lambda name: None)
    app = open_page("lessons", FIRST_VISIT_SETTINGS)
    select_option(app, "Model", "GPT-2 (neural)")
    assert "pip install" in get_sidebar_markup(app)
    with pytest.raises(PlaygroundError, match="pip install"):
        neural_models.get_model("GPT-2")


def test_an_unmet_model_requirement_shows_a_notice_and_a_fix_button():
    arpa = Source.from_arpa(pg.NgramModel(pg.Corpus.from_text(SAM)).arpa())
    app = open_page(
        "markov", replace(FIRST_VISIT_SETTINGS.replace_source(arpa), model_kind="neural")
    )
    assert "a neural model, has none" in get_page_text(app)
    assert click_and_get_settings(app, "use-ngram").model_kind == "ngram"
    assert "an ARPA file holds only probabilities" in get_page_text(app)
    assert click_and_get_settings(app, "use-text").source == Source.from_example("town_en")
    assert "The likeliest moves" in get_page_text(app)


def test_a_model_load_failure_leaves_the_settings_unchanged(monkeypatch, tmp_path):
    pytest.importorskip("transformers")
    monkeypatch.setenv("PLAYGROUND_NEURAL_MODELS", f"empty={tmp_path}")
    app = open_page("step", TYPED_PROMPT_SETTINGS)
    settings = select_option(app, "Model", "empty (neural)")
    assert settings == replace(TYPED_PROMPT_SETTINGS, model_kind="neural", neural_model="empty")
    assert "safetensors" in list_page_errors(app)[0]
    select_option(app, "Model", "n-gram")
    assert not list_page_errors(app)
