"""The main workflow from end to end: paste, heatmap, step, compare."""

import pytest

import playground as pg
from playground.metrics.sample_annotations import find_typical_sample
from playground.settings import Settings
from tests.browser.assertions import expect

USER_TEXT = "otters swim far\notters swim home\notters dive deep\notters nap\nzebras swim home"


@pytest.fixture(params=["own text", "office_ko.txt"])
def text_and_prompt(request):
    """Return a text, and the word that most of its sentences start with."""
    if request.param == "own text":
        return USER_TEXT, "otters"
    return request.getfixturevalue("outside").read_text(request.param), "오늘"


def test_from_pasted_text_to_the_comparison(visitor, text_and_prompt):
    text, prompt = text_and_prompt
    model, app = pg.suggest_model(pg.Corpus.from_text(text)), visitor.app
    narrow_strategy = pg.Strategy(pg.TopP(0.5))

    visitor.open_page().fill_textbox("Your text", text).switch_page("heatmap")
    columns = app.get_by_text("Rows: <s>;").text_content().partition("Columns: ")[2]
    assert sorted(columns.strip().removesuffix(".").split("; ")) == list(model.vocabulary)
    expect(app.locator(".pg-chart").first).to_be_visible()

    visitor.switch_page("step").fill_textbox("Prompt", prompt)
    panel = app.locator(".step-panel[data-scope='5']")
    wide_count, narrow_count = (
        (strategy.apply(model.distribution(prompt)) > 0).sum()
        for strategy in (pg.Strategy(pg.TopP(0.9)), narrow_strategy)
    )
    assert narrow_count < wide_count
    expect(panel).to_contain_text(f"{wide_count} of {len(model.vocabulary)} kept")
    visitor.set_slider("p", 0.5)
    expect(panel).to_contain_text(f"{narrow_count} of {len(model.vocabulary)} kept")

    samples = pg.generate(
        model, narrow_strategy, prompt, seed=Settings.create_for_first_visit("en").seed
    )
    visitor.click_button("Run to the end")
    expect(panel.locator(".step-sentence .pg-chip")).to_have_text([*samples[0], "</s>"])

    row = visitor.switch_page("compare").app.locator(".pg-comparison tr", has_text="Top-p 0.5")
    metrics = pg.measure(samples, model)
    values = metrics.distinct_2, metrics.repetition, metrics.naturalness, metrics.copy_rate
    expect(row).to_contain_text(samples.texts()[find_typical_sample(samples)])
    expect(row.locator("td.number")).to_have_text([f"{value:.3f}" for value in values])
