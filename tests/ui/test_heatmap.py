import json
from dataclasses import replace

import numpy as np
import pytest

import playground as pg
from playground.ngram.cells import select_default_cell
from playground.ngram.ngrams import Ngrams
from playground.ngram.window import build_window
from playground.settings import ModelSettings, Settings, Source
from playground.settings.paths import replace_path_value
from playground.settings.views.heatmap import HeatmapView
from playground_ui.views.heatmap.colours import ColourScale
from playground_ui.views.heatmap.data import HeatmapData
from tests.ui.app import (
    get_app_settings,
    get_frame,
    get_page_text,
    list_charts,
    list_page_errors,
    open_page,
    rerun_app,
)

SAM = "I am Sam\nSam I am\nI do not like eggs"
EXERCISE = "I am Sam\nSam I am\nI am Sam\nI do not like green eggs and Sam"
ADD_ONE = pg.AddK(1)


def open_heatmap(text=SAM, order=2, smoother=ADD_ONE, language="en", boundaries="standard", **view):
    settings = replace(
        Settings().with_text(text), model=ModelSettings(order, smoother, boundaries=boundaries)
    )
    app = open_page(
        "heatmap", replace_path_value(settings, "views.heatmap", HeatmapView(**view)), language
    )
    assert not list_page_errors(app)
    return app


def get_heatmap_table(app, name):
    return dict(json.loads(get_frame(app)["heatmap"])["tables"][name])


def open_picker(app):
    app.session_state["picker"] = True
    return app


def test_the_default_view_derives_a_cell():
    text = get_page_text(open_heatmap())
    assert "P ( I | <s> )" not in text
    assert "P ( am | I ) = (2 + 1) / (3 + 1 × 8) = 0.2727" in text
    assert "Every sentence that holds this n-gram, 2 in all." in text


def test_the_default_cell_has_the_length_of_the_order():
    assert "P ( </s> | <s> I am )" in get_page_text(open_heatmap("I am Sam\nI am\nI am", order=4))


def test_the_mass_summary_describes_the_selected_row():
    # 6 of 8 tokens never follow "I", and get 6 / (3 + 8). The other rows give
    # 6/11 once, 6/10 twice and 7/9 four times.
    text = get_page_text(open_heatmap(context=("I",), token="am"))
    assert "Of the selected row: Given to unseen tokens 54.5% All rows: 67.5%" in text


def test_only_symbols_in_the_formula_are_explained():
    add_k, witten_bell = (
        get_page_text(open_heatmap()),
        get_page_text(open_heatmap(smoother=pg.WittenBell())),
    )
    assert ("V is the size" in add_k, "T counts" in add_k) == (True, False)
    assert ("V is the size" in witten_bell, "T counts" in witten_bell) == (False, True)


def test_seen_filled_and_zero_cells_have_distinct_shades():
    smoothed, unsmoothed = open_heatmap(), open_heatmap(values="unsmoothed")
    assert sorted(np.sign(get_heatmap_table(smoothed, "cells")["shade"])) == [-1] * 52 + [1] * 12
    assert sorted(np.sign(get_heatmap_table(unsmoothed, "cells")["shade"])) == [0] * 52 + [1] * 12
    assert "I → am: 0.6667" in get_heatmap_table(unsmoothed, "targets")["note"]
    counts = get_heatmap_table(open_heatmap(values="counts"), "numbers")["label"]
    assert sorted(counts) == ["0"] * 52 + ["1"] * 10 + ["2"] * 2


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_more_smoothing_fades_seen_cells_and_darkens_the_rest(scale):
    low_k_app, high_k_app = (open_heatmap(smoother=pg.AddK(k), scale=scale) for k in (0.01, 1))
    pairs = zip(
        get_heatmap_table(low_k_app, "cells")["shade"],
        get_heatmap_table(high_k_app, "cells")["shade"],
        strict=True,
    )
    assert all(after < before for before, after in pairs)  # A filled cell's shade is negative.


def test_colour_scales_have_the_expected_ranges():
    def build_scale(selected_tokens=(), **view):
        model = pg.NgramModel(pg.Corpus.from_text(SAM))
        window = build_window(Ngrams.from_model(model), 30, selected_tokens)
        return ColourScale.from_data(
            HeatmapData(model, HeatmapView(**view), window, select_default_cell(window))
        )

    assert build_scale(["am", "do"], values="counts") == (1, 10)
    assert build_scale(values="counts", scale="linear") == (0, 2)
    positions = build_scale(["am", "do"]).normalize_values(np.array([0, 1e-9, 1e-3, 1e-2, 1]))
    assert positions == pytest.approx([0, 0, 0.25, 0.5, 1])
    assert ColourScale(0, 0.5).normalize_values(np.array([0.1, 0.9])) == pytest.approx([0.2, 1])


@pytest.mark.parametrize(
    ("values", "expected_labels"),
    [  # After "I": 0 of I, 2 of am and 1 of do, with C = 3 and V = 8.
        ("counts", ["0", "2", "1"]),
        ("unsmoothed", ["0", "0.667", "0.333"]),
        ("smoothed", ["0.0909", "0.273", "0.182"]),
        ("reconstituted", ["0.273", "0.818", "0.545"]),
    ],
)
def test_selected_tokens_reproduce_the_textbook_tables(values, expected_labels):
    app = open_heatmap(picked=("I", "am", "do"), values=values)
    assert get_heatmap_table(app, "numbers")["label"][3:6] == expected_labels
    assert get_heatmap_table(app, "contexts")["total"] == ["3", "3", "2", "1"]
    matrix = get_heatmap_table(app, "matrix")
    assert list(matrix) == ["Context", "I", "am", "do", "Total"]
    assert (matrix["Context"][1], matrix["Total"][1]) == ("I", 3)
    assert matrix["am"][1] == pytest.approx(float(expected_labels[1]), abs=5e-4)


def test_a_token_named_like_a_heading_keeps_its_column():
    matrix = get_heatmap_table(open_heatmap("Total Context", values="counts"), "matrix")
    assert list(matrix) == ["Context (2)", "Context", "Total", "</s>", "Total (2)"]


@pytest.mark.parametrize(
    ("smoother", "boundaries", "expected_derivation"),
    [
        (pg.AddK(1), "standard", "= (2 + 1) / (3 + 1 × 10) = 0.2308"),
        (pg.AddK(1), "counted", "= (2 + 1) / (3 + 1 × 11) = 0.2143"),
        (pg.Interpolation((1, 1)), "counted", "= 0.5 × 2 / 3 + 0.5 × 4 / 25 = 0.4133"),
    ],
)
def test_derivations_match_the_textbook_exercises(smoother, boundaries, expected_derivation):
    app = open_heatmap(EXERCISE, 2, smoother, boundaries=boundaries, context=("am",), token="Sam")
    assert f"P ( Sam | am ) {expected_derivation}" in get_page_text(app)


@pytest.mark.parametrize("boundaries", ["counted", "none"])
@pytest.mark.parametrize(("text", "order"), [("word", 1), ("word", 3), (SAM, 2), (SAM, 4)])
def test_boundary_tokens_follow_the_convention(boundaries, text, order):
    app = open_heatmap(text, order, boundaries=boundaries, context=("<s>",), token="<s>")
    boundary_tokens = {"<s>", "</s>"} & set(get_heatmap_table(app, "tokens")["label"])
    assert len(boundary_tokens) == (2 if boundaries == "counted" else 0)
    assert boundaries == "counted" or "<s>" not in " ".join(
        get_heatmap_table(app, "contexts")["label"]
    )


def test_add_k_shows_its_derivation_for_an_unseen_context():
    text = get_page_text(open_heatmap(order=3, context=("Sam", "eggs"), token="am"))
    assert "P ( am | Sam eggs ) = (0 + 1) / (0 + 1 × 8) = 0.1250" in text
    assert "Context never seen, so (0 + 1) / (0 + 1 × 8) = 0.1250 0.125 100.0%" in text


def test_katz_shows_the_counts_of_counts():
    # Of the 12 bigrams, 10 occur once and 2 twice, so 1* = 2 · 2 / 10.
    text = get_page_text(open_heatmap(smoother=pg.Katz()))
    assert "2-grams seen r times 1 2 3 4 5 6 How many, n(r) 10 2 0 0 0 0" in text
    assert "Good-Turing count r* 0.400 0 –" in text
    assert "no valid discounts for 2-grams" in text


@pytest.mark.parametrize("order", [1, 3, 6])
@pytest.mark.parametrize("smoother_class", pg.Smoother.get_subclasses().values())
def test_every_smoother_renders_on_a_one_word_corpus(smoother_class, order):
    text = get_page_text(
        open_heatmap("word", order, smoother_class(), context=("word",), token="word")
    )
    assert ("scores, not probabilities" in text) == (smoother_class is pg.StupidBackoff)
    assert ("fixed discounts 0.5, 1, 1.5" in text) == (smoother_class is pg.ModifiedKneserNey)


def test_the_contribution_of_each_order_is_displayed():
    text = get_page_text(
        open_heatmap(order=3, smoother=pg.JelinekMercer(0.5), context=("I", "am"), token="Sam")
    )
    # ½ · 1/2 + ¼ · 1/2 + ⅛ · 2/14 + ⅛ · 1/8
    assert all(part in text for part in ("0.250", "0.125", "0.0179", "0.0156", "= 0.4085"))


def test_a_stale_view_falls_back_to_the_default():
    stale_app = open_heatmap(picked=("gone",), context=("</s>",), token="gone", language="ko")
    assert get_page_text(stale_app) == get_page_text(open_heatmap(language="ko"))


def test_the_token_menu_is_limited_but_accepts_any_known_token():
    app = rerun_app(open_picker(open_heatmap(" ".join(f"w{number}" for number in range(1_000)))))
    assert len(app.multiselect[0].options) == 200
    assert "Outside the view" in get_page_text(app)
    app.multiselect[0].set_value(["w998 w999 nope"])
    rerun_app(open_picker(app))
    assert get_app_settings(app).views.heatmap.picked == ("w998", "w999")
    assert get_heatmap_table(app, "tokens")["label"] == ["w998", "w999"]
    assert "nope" in list_page_errors(app)[0]


def test_looking_up_an_ngram_adds_its_row():
    app = rerun_app(open_picker(open_heatmap(order=3)))
    app.text_input(key="heatmap-look-up").set_value("eggs like Sam")
    rerun_app(open_picker(app))
    assert get_heatmap_table(app, "contexts")["label"][-1] == "eggs like"
    assert "never has this context" in get_page_text(app)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_an_imported_model_has_probabilities_and_no_counts(order):
    model = pg.NgramModel(pg.Corpus.from_text(SAM), order, pg.WittenBell(), open_vocabulary=True)
    settings = Settings().replace_source(Source.from_arpa(model.arpa()))
    app = open_page("heatmap", replace_path_value(settings, "views.heatmap.values", "counts"))
    matrix = get_heatmap_table(app, "matrix")
    for row, context in enumerate(matrix.pop("Context")):
        expected = model.distribution(context.removeprefix("(no context)").split())
        assert [matrix[token][row] for token in model.vocabulary] == pytest.approx(expected, 1e-4)
    assert "The file lists this n-gram." in get_page_text(app)
    assert "corpus" not in get_page_text(app)


@pytest.mark.parametrize("page", ["heatmap", "markov"])
def test_an_ngram_only_page_offers_to_switch_from_a_neural_model(page, listed_neural_model):
    app = open_page(page, replace(Settings(), model_kind="neural"))
    assert not list_charts(app)
    next(button for button in app.main.button if "n-gram" in button.label).click()
    assert list_charts(rerun_app(app))
