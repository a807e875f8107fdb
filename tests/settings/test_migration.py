"""Links that release 1.0.0 wrote for "I don’t know. I don’t, can’t go. We can’t stay."."""

from dataclasses import replace
from pathlib import Path

from playground.settings import ModelSettings, Settings
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.settings.views import Views
from playground.settings.views.heatmap import HeatmapView
from playground.settings.views.step import Branch, StepView
from playground.text import Corpus

CODES = (Path(__file__).with_name("released") / "1.0.0-apostrophes.txt").read_text().split()


def test_forced_and_selected_tokens_are_normalized():
    step, heatmap = (Link.from_code(code).settings for code in CODES)
    (branch,) = step.views.step.branches
    assert (branch.prompt, branch.tokens) == (step.prompt, (",", "can't"))
    view = heatmap.views.heatmap
    assert (view.context, view.token, view.picked) == (("don't",), "can't", ("I", "don't"))
    corpus = Corpus.from_text(step.source.text.content, **vars(step.source.reading))
    assert {*branch.tokens, *view.picked} <= {*corpus.vocabulary}


def test_options_are_kept_and_the_model_is_not_automatic():
    settings = Link.from_code(CODES[0]).merge_settings(Settings.create_for_first_visit("en"))
    assert (settings.source.reading.split, settings.model) == ("sentences", ModelSettings())
    assert settings.with_text("Another text.").automatic.list_active_names() == []


def test_the_defaults_of_other_pages_do_not_replace_the_visitors_choices():
    visitor_settings = replace_path_value(Settings(), "views.compare.metrics", ("copy_rate",))
    visitor_settings = replace_path_value(visitor_settings, "views.tradeoffs.y", "copy_rate")
    views = Link.from_code(CODES[0]).merge_settings(visitor_settings).views
    assert (views.compare.metrics, views.tradeoffs.y) == (("copy_rate",), "copy_rate")


def test_ligatures_and_italics_in_stored_tokens_are_normalized():
    """Earlier releases read the text below with the tokens `_very_` and `ﬁne`."""
    settings = Settings(prompt="It _is_").with_text("It _is_ _very_ ﬁne.")
    branches = Branch(5, "It _is_", ("_very_", "ﬁne")), Branch(5, "It", ("ﬁ",), model="GPT-2")
    views = Views(
        step=StepView(branches=branches), heatmap=HeatmapView(context=("_very_",), token="ﬁne")
    )
    link = Link("step", replace(settings, views=views))
    decoded_views = Link.from_code(link.to_code(link.list_texts())).settings.views
    assert decoded_views.step.branches == (Branch(5, "It _is_", ("very", "fine")), branches[1])
    link = replace(link, page="heatmap")
    decoded_views = Link.from_code(link.to_code(link.list_texts())).settings.views
    assert (decoded_views.heatmap.context, decoded_views.heatmap.token) == (("very",), "fine")
