import pytest

from tests.text.formats.test_subtitles import SAMI
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page, rerun_app
from tests.ui.test_corpus import paste_text, select_option, upload_file

LATEX = "\\documentclass{article}\nBread is \\emph{good}."


def enable_toggle(app, label):
    next(toggle for toggle in app.toggle if toggle.label.startswith(label)).set_value(True)
    return rerun_app(app)


def get_text(app):
    return get_app_settings(app).source.text.content


@pytest.mark.parametrize("is_pasted", [True, False])
def test_rejected_markup_can_be_kept_as_plain_text(is_pasted):
    app = open_page("corpus")
    app = paste_text(app, LATEX) if is_pasted else upload_file(app, "a.tex", LATEX.encode())
    assert "is LaTeX" in list_page_errors(app)[0]
    assert get_text(enable_toggle(app, "Keep everything")) == LATEX
    assert list_page_errors(app) == []


def test_a_web_page_can_be_imported_in_full():
    app = upload_file(open_page("corpus"), "a.html", b"<nav>Home</nav><p>Good bread.</p>")
    assert (get_text(app), "menus and footers (1)" in get_page_text(app)) == ("Good bread.", True)
    assert get_text(enable_toggle(app, "Keep the whole page")) == "Home\n\nGood bread."


def test_pasted_json_offers_its_fields():
    app = paste_text(open_page("corpus"), '[{"user": {"name": "Wren"}, "said": "Good bread."}]')
    assert get_text(app) == "Good bread."
    assert get_text(select_option(app, "Column", "user.name")) == "Wren"


def test_subtitles_offer_their_languages():
    app = upload_file(open_page("corpus"), "a.smi", SAMI.encode())
    assert get_text(select_option(app, "Language", "ENCC")) == "Salt & rye."
