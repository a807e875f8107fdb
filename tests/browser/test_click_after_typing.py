"""A click immediately after typing uses the typed value."""

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES
from tests.browser.assertions import expect
from tests.browser.test_deletion import read_lesson_link

# Sends only the last of the requests made within 500 ms, as a busy server merges them.
MERGE_REQUESTS_SCRIPT = """() => {
  const send = WebSocket.prototype.send;
  let timeout;
  WebSocket.prototype.send = function (message) {
    clearTimeout(timeout);
    timeout = setTimeout(() => {
      WebSocket.prototype.send = send;
      send.call(this, message);
    }, 500);
  };
}"""


def test_the_lesson_link_has_the_last_answer_and_starts_no_lesson(visitor):
    visitor.open_page("heatmap").click_button("Share").click_button("Add to my lesson")
    for answer in ("one", "two", "three"):
        visitor.app.get_by_role("textbox", name="Answer 1").fill(answer)
        assert read_lesson_link(visitor).settings.lesson.parts[0].answer == answer
    expect(visitor.app.locator(".pg-lesson")).to_have_count(0)
    visitor.switch_page("step").click_button("Share")
    expect(visitor.app.get_by_role("button", name="Add to my lesson")).to_be_visible()


def test_weights_are_fitted_for_the_order_in_the_same_request(visitor):
    settings = replace_path_value(
        Settings().select_example("town_en"), "model.smoother", pg.Interpolation()
    )
    visitor.open_page("lessons", settings).page.evaluate(MERGE_REQUESTS_SCRIPT)
    visitor.get_slider_input("Order (n)").fill("3")
    visitor.app.get_by_role("button", name="Fit the weights").click()
    weights = pg.fit_interpolation(EXAMPLES["town_en"].corpus(), 3).weights
    last_input = visitor.app.get_by_test_id("stSidebar").locator(".pg-slider [type=text]").last
    expect(last_input).to_have_value(str(weights[2]))


def test_a_download_has_the_text_that_was_just_typed(visitor):
    visitor.open_page().app.get_by_role("textbox", name="Your text").fill("otters swim")
    with visitor.page.expect_download() as download:
        visitor.app.get_by_role("button", name="Model as ARPA").click()
    assert "otters swim" in download.value.path().read_text()


def test_integer_inputs_parse_thousands_separators(visitor):
    visitor.open_page("sparsity").fill_textbox("Seed", "10.000")
    expect(visitor.app.get_by_role("textbox", name="Seed")).to_have_value("10000")
    expect(
        visitor.switch_page("compare").set_slider("Samples", "1.000").get_slider_input("Samples")
    ).to_have_value("1000")
