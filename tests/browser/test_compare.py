from itertools import combinations

from playground import EXAMPLES, MinP, NgramModel, Strategy, Temperature, TopK, TopP, run
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.text import Reading
from tests.browser.assertions import expect
from tests.browser.test_dragging import preload_frames


def get_trade_off_labels(visitor):
    """Return the point labels of the first chart, excluding the halo drawn behind each."""
    chart = visitor.app.locator(".pg-chart").first
    return chart.locator(".role-mark text:not([stroke])")


def test_a_sample_opens_in_the_step_page(visitor):
    visitor.open_page("compare", Settings())
    row = visitor.app.locator(".pg-sample").nth(2)
    tokens = row.locator(".pg-chip").all_inner_texts()
    row.click()
    visitor.app.locator(".st-key-page-step").first.wait_for()
    rows = visitor.wait_until_idle().app.locator(".pg-chips").all()
    sentences = [" ".join(chip_row.locator(".pg-chip").all_inner_texts()) for chip_row in rows]
    assert any(" ".join(tokens) in sentence for sentence in sentences)


def test_tuning_a_strategy_from_the_table_redraws_the_chart(visitor):
    visitor.open_page("compare", Settings())
    visitor.app.locator(".pg-comparison button", has_text="Temperature 2").click()
    visitor.wait_until_idle().set_slider("Temperature", 1.5)
    expect(visitor.app.locator(".pg-comparison")).to_contain_text("Temperature 1.5")
    labels = get_trade_off_labels(visitor)
    expect(labels.filter(has_text="Temperature 1.5")).to_have_count(1)
    tops = {label.text_content(): label.bounding_box()["y"] for label in labels.all()}
    assert max(tops, key=tops.get) == "Temperature 1.5"  # It is the least natural.
    boxes = [label.bounding_box() for label in labels.all()]
    assert len(boxes) == 8
    for a, b in combinations(sorted(boxes, key=lambda box: box["x"]), 2):
        assert abs(a["y"] - b["y"]) >= 14 or a["x"] + a["width"] <= b["x"]


def test_downloads_contain_the_visitors_text(visitor):
    text = "=1+1 constructor 한국어\n=1+1 <img src=x> 한국어"
    settings = Settings().with_text(text, Reading("lines", "whitespace"))
    visitor.open_page("compare", settings.add_strategy(Strategy(), "constructor"))
    expect(get_trade_off_labels(visitor).last).to_have_text("constructor")
    visitor.app.get_by_text("Export as CSV or Python").click()

    def download_text(button_name):
        with visitor.page.expect_download() as download:
            visitor.app.get_by_role("button", name=button_name).click()
        return download.value.path().read_bytes().decode()

    assert '"\'=1+1 constructor 한국어"' in download_text("All samples")
    assert download_text("Your text") == text


def test_bar_labels_distinguish_chains_with_a_common_prefix(new_visitor):
    settings = replace_path_value(Settings(), "views.compare.details", True)
    for last_stage in (TopP(0.9), MinP(0.1)):
        settings = settings.add_strategy(Strategy(Temperature(0.7), TopK(40), last_stage))
    visitor = new_visitor(width=1280).open_page("compare", settings)
    chart = visitor.app.locator(".pg-chart").nth(1)
    labels = chart.locator(".role-mark text").filter(has_text="Top-k 40")
    prefix = "Temperature 0.7 → Top-k 40"
    assert labels.all_text_contents() == [f"{prefix}→ Top-p 0.9", f"{prefix}→ Min-p 0.1"]
    first, second = (label.bounding_box() for label in labels.all())
    chart_box = chart.bounding_box()
    assert first["y"] + first["height"] < second["y"]
    assert (
        chart_box["x"] - 1
        <= first["x"]
        < first["x"] + first["width"]
        <= chart_box["x"] + chart_box["width"]
    )


def test_drag_updates_a_point_and_its_metrics_without_a_request(visitor):
    visitor.open_page("compare", Settings())
    visitor.app.locator(".pg-comparison button", has_text="Temperature 2").click()
    move_pointer = preload_frames(visitor.wait_until_idle(), "Temperature")
    model = NgramModel(EXAMPLES["tiny_en"].corpus())
    naturalness = run(model, Strategy(Temperature(3)), "the")[1].naturalness
    row = visitor.app.locator(".pg-comparison tr", has_text="Temperature 3")
    move_pointer(0.66)
    visitor.page.mouse.down()
    move_pointer(1.1)
    expect(row).to_contain_text(f"{naturalness:.3f}")
    label = get_trade_off_labels(visitor).filter(has_text="Temperature 3")
    state_during_drag = row.inner_text(), label.bounding_box()
    assert visitor.page.evaluate("requestCount") == 0
    visitor.page.mouse.up()
    visitor.wait_until_idle()
    assert (row.inner_text(), label.bounding_box()) == state_during_drag


def test_table_does_not_overflow_beside_the_editor(new_visitor):
    visitor = new_visitor(width=1280).open_page("compare", Settings()).click_button("Strategies")
    table = visitor.app.locator(".pg-comparison .pg-table")
    assert table.evaluate("table => table.scrollWidth - table.clientWidth") <= 1
