from dataclasses import replace

from playground.decoding import RepetitionPenalty, Strategy
from playground.settings import Entry, Settings
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect


def get_selected_point_menu(visitor):
    return visitor.app.get_by_role("combobox", name="Selected point")


def test_a_point_shows_its_samples_and_a_sample_opens_in_step(visitor):
    visitor.open_page("tradeoffs", Settings())
    for _ in range(2):  # The same click must work again after the menu has moved the selection.
        visitor.select_option("Selected point", "Temperature 0.9")
        visitor.app.locator('path[aria-label*="Temperature 1.5"]').last.click(force=True)
        expect(get_selected_point_menu(visitor)).to_have_value("Temperature 1.5", timeout=30_000)
        visitor.wait_until_idle()
    sample = visitor.app.locator(".pg-sample").nth(2)
    tokens = sample.locator(".pg-chip").all_inner_texts()
    sample.click()
    step = visitor.app.locator(".st-key-page-step")
    expect(step).to_contain_text("Temperature 1.5", timeout=30_000)
    assert " ".join(tokens) in " ".join(
        visitor.wait_until_idle().app.locator(".pg-chip").all_inner_texts()
    )


def test_slow_sweep_from_a_link_waits_for_a_click_and_shows_partial_results(visitor):
    settings = Settings(strategies=(Entry(0, Strategy(RepetitionPenalty())),))
    settings = replace(settings.select_example("town_en"), samples=2_000, max_new_tokens=40)
    visitor.open_page("tradeoffs", replace_path_value(settings, "views.tradeoffs.points", 90))
    assert not visitor.app.locator(".pg-chart").count()
    visitor.app.get_by_role("button", name="Run", exact=True).click()
    expect(visitor.app.locator('path[aria-label*="Repetition"]').first).to_be_attached(
        timeout=30_000
    )
    expect(visitor.app.get_by_role("progressbar")).to_be_visible()
    visitor.app.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    assert "Stopped" in visitor.wait_until_idle().get_main_text()
    expect(visitor.app.get_by_role("progressbar")).to_have_count(0)


def test_menus_fit_a_laptop_and_nothing_covers_the_verdict_on_a_phone(new_visitor):
    visitor = new_visitor(width=1280, height=720)
    visitor.open_page("tradeoffs", replace_path_value(Settings(), "views.tradeoffs.tab", "matched"))
    for name in ("Sweep", "Samples", "Export"):
        visitor.click_button(name)
        box = visitor.app.get_by_test_id("stPopoverBody").bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= 720, name
        assert 0 <= box["x"] < box["x"] + box["width"] <= 1280, name
        visitor.page.keyboard.press("Escape")
        expect(visitor.wait_until_idle().app.get_by_test_id("stPopoverBody")).to_be_hidden()

    visitor.page.set_viewport_size({"width": 390, "height": 800})
    figure = visitor.wait_until_idle().app.locator(".st-key-sweep-picture")
    verdict = figure.locator(".pg-notice").bounding_box()
    toolbar = figure.locator(".pg-data-toggle").first.bounding_box()
    assert verdict["y"] + verdict["height"] <= toolbar["y"]
