import pytest

import playground as pg
from playground.ngram import model
from playground.settings import Settings, Text
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES
from playground_ui.views.sparsity import data
from playground_ui.widgets import formats
from tests.ui.app import (
    get_app_settings,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)

TOWN_SETTINGS = Settings().select_example("town_en")


def set_test_text(settings, text):
    settings = replace_path_value(settings, "views.sparsity.test_on", "text")
    return replace_path_value(settings, "views.sparsity.test_text", Text(text))


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("smoother", [pg.Mle(), pg.AddK(0), pg.StupidBackoff()], ids=repr)
def test_every_chart_is_rendered(smoother, language):
    app = open_page(
        "sparsity", replace_path_value(Settings(), "model.smoother", smoother), language
    )
    assert len(list_charts(app)) == 6
    assert "∞" in get_page_text(app)


@pytest.mark.parametrize(
    ("language", "expected"), [("en", "only known tokens count"), ("ko", "미등록어는 제외합니다")]
)
def test_perplexity_caption_says_that_unknown_tokens_are_excluded(language, expected):
    assert expected in get_page_text(open_page("sparsity", Settings(), language))


def test_button_applies_the_best_value():
    app = open_page(
        "sparsity", replace_path_value(TOWN_SETTINGS, "views.sparsity.tuned", "JelinekMercer")
    )
    app.button(key="take-best").click()
    rerun_app(app)
    smoother = get_app_settings(app).model.smoother
    assert f"Best value {smoother.weight:g}" in get_page_text(app)
    assert app.button(key="take-best").disabled


def test_tuned_smoother_is_not_offered_if_the_current_one_is_better():
    settings = replace_path_value(TOWN_SETTINGS, "model.smoother", pg.ModifiedKneserNey())
    app = open_page("sparsity", replace_path_value(settings, "views.sparsity.tuned", "AddK"))
    assert (
        "Your Modified Kneser-Ney predicts the test text at least as well as Add-k"
        in get_page_text(app)
    )
    assert "take-best" not in [button.key for button in app.button]


def test_em_fits_the_weights_of_interpolation():
    app = open_page(
        "sparsity", replace_path_value(TOWN_SETTINGS, "model.smoother", pg.Interpolation((9, 1)))
    )
    app.button(key="take-best").click()
    smoother = get_app_settings(rerun_app(app)).model.smoother
    assert smoother == pg.fit_interpolation(EXAMPLES["town_en"].corpus(), 2)


def test_changing_the_smoother_class_resets_the_tuned_class():
    settings = replace_path_value(TOWN_SETTINGS, "views.sparsity.tuned", "JelinekMercer")
    assert (
        data.get_tuned_smoother_class(replace_path_value(settings, "model.smoother.k", 1.0))
        is pg.JelinekMercer
    )
    for smoother in (pg.Katz(), pg.AddK()):
        settings = replace_path_value(settings, "model.smoother", smoother)
        assert data.get_tuned_smoother_class(settings) is type(smoother)


def test_changing_a_parameter_rebuilds_only_the_tables_of_that_smoother(monkeypatch):
    built_smoothers, build_table = [], model.build_backoff_table
    open_page("sparsity", TOWN_SETTINGS)
    monkeypatch.setattr(
        model,
        "build_backoff_table",
        lambda *args: built_smoothers.append(args[1]) or build_table(*args),
    )
    open_page("sparsity", replace_path_value(TOWN_SETTINGS, "model.smoother.k", 0.123))
    assert set(built_smoothers) == {pg.AddK(0.123)}


@pytest.mark.parametrize("boundaries", ["standard", "counted", "none"])
def test_unknown_rate_excludes_boundary_tokens(boundaries):
    settings = replace_path_value(Settings(), "model.boundaries", boundaries)
    app = open_page("sparsity", set_test_text(settings, "zzz yyy"))
    page_text = get_page_text(app)
    assert len(list_charts(app)) == 6
    assert "Test tokens 2 " in page_text
    assert "Unknown words 100.0%" in page_text


def test_custom_test_text_is_evaluated_with_a_model_of_the_full_corpus():
    sentence = "The zzz is late."
    expected = pg.NgramModel(EXAMPLES["town_en"].corpus(), 1).evaluate(sentence)
    text = get_page_text(open_page("sparsity", set_test_text(TOWN_SETTINGS, sentence)))
    assert f"Add-k 0.01 {formats.format_number(expected.perplexity)}" in text
    assert f"Unknown words {formats.format_percent(expected.unknown_tokens / 5)}" in text


def test_split_sizes_sum_to_the_corpus_size():
    page_text = get_page_text(open_page("sparsity", Settings().with_text("a b c\n" * 20)))
    assert "Training tokens 48 Test tokens 6 Tuning tokens 6" in page_text


def test_corpus_too_small_to_split_shows_a_notice():
    settings = Settings().with_text("word")
    app = open_page("sparsity", settings)
    assert "too small to split" in get_page_text(app)
    assert not list_page_errors(app)
    assert "too few sentences" in get_page_text(
        open_page("sparsity", set_test_text(settings, "other"))
    )


def test_high_unknown_rate_suggests_the_search_which_needs_a_click_per_text():
    lines = (f"walk{a} talk{b}" for a, b in zip(range(60), range(100, 160), strict=True))
    app = open_page("sparsity", Settings().with_text("\n".join(lines)))
    assert "Smaller tokens avoid this" in get_page_text(app)
    app.button(key="search").click()
    assert "Bits per character" in get_page_text(rerun_app(app))
    assert "Bits per character" not in get_page_text(
        open_page("sparsity", get_app_settings(app).select_example("tiny_en"))
    )


def test_fit_the_weights_uses_a_pasted_test_text_even_if_the_corpus_cannot_be_split():
    """No bigram of "b a" is seen, so EM gives all the weight to the unigram."""
    settings = replace_path_value(Settings().with_text("a b"), "model.smoother", pg.Interpolation())
    app = open_page("sparsity", set_test_text(settings, "b a"))
    app.button(key="fit-weights").click()
    assert get_app_settings(rerun_app(app)).model.smoother == pg.Interpolation((1, 0.001))


def test_best_value_uses_an_order_that_was_changed_just_before_the_click():
    app = open_page(
        "sparsity", replace_path_value(TOWN_SETTINGS, "model.smoother", pg.Interpolation((9, 1)))
    )
    app.session_state["settings"] = replace_path_value(get_app_settings(app), "model.order", 3)
    app.button(key="take-best").click()
    model = get_app_settings(rerun_app(app)).model
    assert (model.order, model.smoother) == (
        3,
        pg.fit_interpolation(EXAMPLES["town_en"].corpus(), 3),
    )
