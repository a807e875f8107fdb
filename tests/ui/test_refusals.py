"""Every page opens with each kind of unusable settings, and shows the reason."""

from dataclasses import replace

import pytest

from playground.errors import PlaygroundError
from playground.settings import PAGES, Settings, Source
from playground_ui.runtime import models
from tests.ui.app import list_page_errors, open_page

UNUSABLE_SETTINGS = {
    "no text": Settings().with_text(""),
    "only marks": Settings().with_text("<s> </s>"),
    "a token too long": Settings().with_text("x" * 1001),
    "a broken model file": Settings().replace_source(Source.from_arpa("\\data\\\nngram 1=3\n")),
    "an unlisted network": replace(Settings(), model_kind="neural", neural_model="unlisted"),
}
PAGES_WITHOUT_NEURAL_MODEL = ("corpus", "sparsity")
SETTINGS_WITHOUT_STRATEGIES = Settings(strategies=())


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_the_reason_for_unusable_settings(page, monkeypatch):
    for case_name, settings in UNUSABLE_SETTINGS.items():
        app = open_page(page, settings)
        is_unaffected = page == "lessons" or (
            case_name == "an unlisted network" and page in PAGES_WITHOUT_NEURAL_MODEL
        )
        has_notice = list_page_errors(app) or any(
            "pg-notice" in element.value[:40] for element in app.main.html
        )
        assert has_notice or is_unaffected, case_name
        assert app.sidebar.selectbox[0].options, case_name
    assert not list_page_errors(open_page(page, SETTINGS_WITHOUT_STRATEGIES))

    def fail_to_load(source):
        raise PlaygroundError("session.text_lost")

    monkeypatch.setattr(models, "load_corpus", fail_to_load)
    errors = list_page_errors(open_page(page, Settings().select_example("brown")))
    assert page == "lessons" or str(PlaygroundError("session.text_lost")) in errors
