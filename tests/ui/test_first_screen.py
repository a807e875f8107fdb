"""The Corpus page's next-token view: counts, probabilities and generation."""

import re
from dataclasses import replace

import pytest

from playground import AddK, Corpus, Katz, Mle, NgramModel, StupidBackoff
from playground.settings import ModelSettings, Settings, Source
from playground.settings.paths import replace_path_value
from playground.settings.views.corpus import CorpusView
from playground.text import END
from tests.ui.app import (
    get_app_settings,
    get_page_markup,
    get_page_text,
    list_page_errors,
    open_page,
    rerun_app,
)

SAM = "I am Sam\nSam I am\nI do not like ham"


def build_sam_settings(prompt="I", **model):
    return replace(Settings().with_text(SAM), prompt=prompt, model=ModelSettings(**model))


def press_button(app, label):
    next(button for button in app.button if button.label == label).click()
    return get_app_settings(rerun_app(app)).views.corpus


def test_the_bars_show_counts_and_probabilities():
    # V = 8, so add-one gives (2 + 1) / 11, (1 + 1) / 11, and 1 / 11 to each of the other six.
    page_text = get_page_text(open_page("corpus", build_sam_settings(smoother=AddK(1))))
    assert "am 2 of 3 27.3% do 1 of 3 18.2% 6 more 0 of 3 54.5%" in page_text
    assert "looks only at “I”" in page_text
    assert "Smoothing gives" in page_text
    page_text = get_page_text(
        open_page("corpus", build_sam_settings("Sam I", order=3, smoother=Mle()))
    )
    assert "Probability am 1 of 1 100.0% SVG PNG" in page_text
    assert "looks only at “Sam I”" in page_text
    assert "Smoothing gives" not in page_text


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        (build_sam_settings(""), "I 2 of 3"),
        (build_sam_settings("Pam"), "every token gets the same chance"),
        (build_sam_settings(order=1), "I 3 of 14"),
        (build_sam_settings("", boundaries="none"), "I 3 of 11"),
        (
            build_sam_settings("am", boundaries="counted", open_vocabulary=True),
            "</s> the end 1 of 2",
        ),
        (build_sam_settings(smoother=StupidBackoff()), "am 2 of 3"),
        (build_sam_settings("ham " * 200 + "I", order=6, smoother=Katz()), "a shorter context"),
        (Settings(source=Source.from_arpa(NgramModel(Corpus.from_text(SAM)).arpa())), "no counts"),
    ],
)
def test_every_context_type_is_explained_and_supports_generation(settings, expected_text):
    app = open_page("corpus", settings)
    assert expected_text in get_page_text(app)
    assert press_button(app, "Write a sentence").written
    assert press_button(app, "One token").written
    assert list_page_errors(app) == []


def test_each_click_generates_a_token_or_sentence_with_a_new_seed():
    app = open_page("corpus", build_sam_settings("do", smoother=Mle()))
    assert (view := press_button(app, "One token")).written == ("not",)
    assert (view.at, "like 1 of 1" in get_page_text(app)) == (1, True)
    assert press_button(app, "Write a sentence").written == ("not", "like", "ham", END)
    app = open_page("corpus", build_sam_settings("", smoother=Mle()))
    assert len({press_button(app, "Write a sentence").written for _ in range(4)}) > 1


def test_a_draft_is_tied_to_its_prompt_and_marks_unseen_pairs():
    view = CorpusView(("am", "ham", END), "I", at=99)
    settings = replace_path_value(build_sam_settings(), "views.corpus", view)
    page = get_page_markup(open_page("corpus", settings))
    chips = re.findall(r'class="pg-chip ?([\w ]*)" data-pick="at:\d">(.*?)<', page)
    assert chips == [("", "am"), ("unseen", "ham"), ("boundary marked", "&lt;/s&gt;")]
    for stale_settings in (
        replace(settings, prompt="Sam"),
        replace_path_value(settings, "views.corpus.written", ("x",)),
    ):
        assert "at:1" not in get_page_markup(open_page("corpus", stale_settings))
