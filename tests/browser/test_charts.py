"""Behaviour that all charts share: clicks, the data view and the toolbar."""

from playground.settings import Settings
from tests.browser.assertions import expect

SAM_SETTINGS = Settings().with_text("I am Sam\nSam I am\nI do not like eggs")


def test_mark_handles_repeated_clicks_and_the_data_view_has_column_titles(visitor):
    visitor.open_page("markov", SAM_SETTINGS)
    chart = visitor.app.locator(".st-key-markov-flow")
    cell = chart.locator(".mark-rect.role-mark path").first
    for _ in range(3):
        cell.click()
        expect(visitor.get_slider_input("Steps k")).to_have_value("1")
        visitor.wait_until_idle().set_slider("Steps k", 4)
    chart.hover()
    chart.get_by_role("button", name="Show data").click()
    expect(chart.locator("th")).to_have_text(["Token", "Probability", "k"])


def test_on_a_phone_the_toolbar_is_between_the_text_and_its_chart(new_visitor):
    visitor = new_visitor(width=390).open_page("markov", SAM_SETTINGS)
    chart = visitor.app.locator(".st-key-markov-flow")
    chart.hover()
    toolbar_box = chart.locator(".pg-data-toggle").bounding_box()
    text_box = visitor.app.get_by_text("Each column is one X(k)").bounding_box()
    chart_box = chart.locator(".pg-chart").bounding_box()
    assert (
        text_box["y"] + text_box["height"]
        <= toolbar_box["y"]
        <= chart_box["y"] - toolbar_box["height"] + 1
    )
