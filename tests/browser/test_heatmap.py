import csv

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect

SAM_SETTINGS = Settings().with_text("I am Sam\nSam I am\nI do not like eggs")


def click_cell(visitor, row, column):
    """Click near a corner of the cell, which its disc does not cover."""
    cell = visitor.app.locator("svg.marks .mark-rect").first.locator("path").nth(8 * row + column)
    box = cell.bounding_box()
    visitor.page.mouse.click(box["x"] + 4, box["y"] + 4)
    visitor.wait_until_idle()


def test_the_knob_redraws_the_chart_before_it_is_released(visitor):
    visitor.open_page("heatmap", SAM_SETTINGS)
    disc = visitor.app.locator("svg.marks .mark-symbol path").first
    initial_fill, track = disc.get_attribute("fill"), visitor.get_slider("k").bounding_box()
    mouse, center_y = visitor.page.mouse, track["y"] + track["height"] / 2
    mouse.move(track["x"] + track["width"] / 2, center_y)
    mouse.down()
    mouse.move(track["x"] + track["width"] + 5, center_y, steps=4)
    expect(disc).not_to_have_attribute("fill", initial_fill, timeout=30_000)
    mouse.up()
    visitor.wait_until_idle()
    expect(visitor.app.locator(".pg-equation")).to_contain_text("(2 + 10) / (3 + 10 × 8)")


def test_a_cell_is_selected_from_the_chart_and_from_its_row(visitor):
    visitor.open_page("heatmap", SAM_SETTINGS)
    equation = visitor.app.locator(".pg-equation")
    for _ in range(2):
        click_cell(visitor, 0, 2)
        expect(equation).to_contain_text("P( am | <s> )")
        visitor.click_button("Sam")
        expect(equation).to_contain_text("P( Sam | <s> )")


def test_numbers_hover_data_and_csv_give_tokens_and_values(visitor):
    settings = replace_path_value(
        Settings().with_text("a b\n" * 1_500 + "b c"), "model.smoother", pg.AddK(1)
    )
    visitor.open_page("heatmap", replace_path_value(settings, "views.heatmap.values", "counts"))
    texts = visitor.app.locator("svg.marks text")
    expect(texts.filter(has_text="1,500").first).to_be_visible()
    visitor.app.get_by_role("radio", name="Reconstituted counts").click()
    # In each row, about (1,500 + 1) / (1,500 + 4) × 1,500.
    expect(texts.filter(has_text="1,497")).to_have_count(3)
    visitor.wait_until_idle()
    cell = visitor.app.locator("svg.marks .mark-rect").first.locator("path").nth(1 * 4 + 2)
    cell.hover(position={"x": 3, "y": 30})
    expect(visitor.app.locator("#vg-tooltip-element")).to_have_text("b → c: 1.99468")
    with visitor.page.expect_download() as download:
        visitor.click_button("CSV")
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["Context", "b", "a", "c", "</s>", "Total"]
    assert (rows[3][0], float(rows[3][1]), rows[3][-1]) == ("a", 1_501 / 1_504 * 1_500, "1500")
    cell.hover()
    visitor.click_button("Show data")
    expect(visitor.app.locator(".st-key-heatmap th").first).to_have_text("Context")


def test_on_a_phone_the_labels_can_be_read_and_the_page_does_not_scroll_sideways(new_visitor):
    visitor = new_visitor(width=390).open_page("heatmap", Settings())
    font_sizes_script = "texts => texts.map(text => parseFloat(getComputedStyle(text).fontSize))"
    assert min(visitor.app.locator("svg.marks text").evaluate_all(font_sizes_script)) >= 10
    assert visitor.app.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390


def test_range_error_uses_the_label_of_the_control(visitor):
    visitor.open_page("heatmap").set_slider("Order (n)", 7)
    assert "Order (n) must be a whole number from 1 to 6, not 7." in visitor.get_main_text()
    assert (
        "k must be a finite number of at least 0, not -1."
        in visitor.set_slider("k", -1).get_main_text()
    )
