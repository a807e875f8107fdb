"""A link from an earlier release may contain tokens that its text no longer yields."""

import pytest

from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.settings.views.step import Branch
from tests.ui.app import get_page_text, list_page_errors, open_page

URL_TOKENS = ("http", ":", "/")


@pytest.mark.parametrize(
    ("page", "field", "value"),
    [
        ("step", "branches", "branch"),
        ("beam", "branches", "branch"),
        ("heatmap", "picked", ("See", *URL_TOKENS)),
        ("heatmap", "context", URL_TOKENS[:1]),
        ("heatmap", "token", ":"),
        ("corpus", "written", URL_TOKENS),
        ("markov", "start", "http"),
    ],
)
def test_a_page_opens_with_stale_url_tokens(page, field, value):
    settings = Settings(prompt="See").with_text("See http://example.org today. See us soon.")
    if value == "branch":
        value = tuple(Branch(entry.slot, "See", URL_TOKENS) for entry in settings.strategies[:1])
    settings = replace_path_value(settings, "views.corpus.written_after", "See")
    app = open_page(page, replace_path_value(settings, f"views.{page}.{field}", value))
    assert list_page_errors(app) == []
    assert get_page_text(app)
