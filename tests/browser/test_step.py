import re
from dataclasses import replace

import numpy as np
import pytest

import playground as pg
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect
from tests.browser.test_dragging import preload_frames
from tests.ui.test_step import build_step_settings


@pytest.fixture
def step_visitor(visitor):
    return visitor.open_page(
        "step", build_step_settings(pg.Strategy(pg.Greedy()), pg.Strategy(pg.TopP(0.9)))
    )


def get_tokens(visitor, slot=0):
    return visitor.app.locator(f".step-panel[data-scope='{slot}'] .step-sentence [data-pick]")


def click_bar(visitor, token):
    visitor.app.locator(f'[data-slot=step-bars-0] [aria-label^="{token} ·"]').click()
    visitor.wait_until_idle()


def test_forcing_branching_and_keys(step_visitor):
    click_bar(step_visitor, "e")
    expect(get_tokens(step_visitor)).to_have_text(["e"])
    expect(get_tokens(step_visitor)).to_have_class([re.compile("forced")])
    step_visitor.page.keyboard.press("Home")
    expect(get_tokens(step_visitor)).to_have_count(0)
    click_bar(step_visitor.wait_until_idle(), "e")
    step_visitor.page.keyboard.press("ArrowRight")
    expect(get_tokens(step_visitor)).to_have_text(["e", "</s>"])

    get_tokens(step_visitor).first.click()
    expect(get_tokens(step_visitor)).to_have_count(0)
    click_bar(step_visitor.wait_until_idle(), "c")
    step_visitor.page.reload()
    expect(get_tokens(step_visitor.wait_until_idle())).to_have_text(["c"])

    step_visitor.page.keyboard.press("p")
    expect(get_tokens(step_visitor)).to_have_text(["c", "</s>"])
    step_visitor.wait_until_idle().page.keyboard.press("p")
    expect(get_tokens(step_visitor)).to_have_count(0)
    expect(get_tokens(step_visitor)).to_have_text(["c", "</s>"], timeout=20_000)


def test_kept_tokens_update_during_a_drag(step_visitor):
    summary, mouse = (
        step_visitor.app.locator(".step-panel[data-scope='1'] .step-words"),
        step_visitor.page.mouse,
    )
    expect(summary).to_contain_text("4 of 5 kept")
    move_pointer = preload_frames(step_visitor, "p")
    move_pointer(0.9)
    mouse.down()
    move_pointer(0.5)
    expect(summary).to_contain_text("2 of 5 kept")
    expect(step_visitor.app.locator("[data-slot=step-bars-1] svg.marks")).to_contain_text(
        "42% → 71%"
    )
    assert step_visitor.page.evaluate("requestCount") == 0
    mouse.up()

    step_visitor.wait_until_idle().set_slider("p", 7)
    expect(step_visitor.app.get_by_role("alert")).to_be_visible()
    step_visitor.set_slider("p", 1)
    expect(step_visitor.app.get_by_role("alert")).to_have_count(0)

    step_visitor.app.get_by_role("button", name="Stages").last.click()
    expect(step_visitor.app.locator(".st-key-step-funnel h3")).to_have_text(["Model", "1. Top-p"])
    step_visitor.wait_until_idle().set_slider("p", 0.3)
    expect(step_visitor.app.locator(".st-key-step-funnel")).to_contain_text("5 → 1")

    move_pointer = preload_frames(step_visitor, "p")
    move_pointer(0.3)
    mouse.down()
    move_pointer(0.7)
    funnel = step_visitor.app.locator(".st-key-step-funnel")
    expect(funnel).to_contain_text("5 → 3")
    expect(funnel.locator("svg.marks").last).to_contain_text("56%")  # 5 / (5 + 2 + 2)
    expect(step_visitor.app.locator(".st-key-step-result")).to_contain_text("3 of 5 kept")
    assert step_visitor.page.evaluate("requestCount") == 0
    mouse.up()


def test_two_strategies_fill_the_page(step_visitor):
    page_width = step_visitor.app.locator(".pg-head").bounding_box()["width"]
    for panel in step_visitor.app.locator(".step-panel").all():
        assert panel.bounding_box()["width"] > 0.48 * page_width
        assert panel.locator(".role-axis-domain line").bounding_box()["width"] > 250


def test_a_long_run_to_the_end_can_be_stopped(visitor):
    chains = (pg.Strategy(*[pg.RepetitionPenalty(1 + n / 9), pg.Dry()] * 6) for n in range(12))
    settings = replace_path_value(build_step_settings(*chains), "model.boundaries", "none")
    visitor.open_page("step", replace(settings, max_new_tokens=500)).page.keyboard.press("End")
    visitor.app.get_by_role("button", name="Stop").click()
    expect(visitor.wait_until_idle().app.get_by_text("Stopped. Change a setting")).to_be_visible()
    visitor.page.keyboard.press("Home")
    expect(visitor.wait_until_idle().app.locator(".st-key-step-panels svg.marks")).to_have_count(12)
    expect(visitor.app.locator("[data-transport=next]")).to_be_enabled()


def test_the_keys_step_after_a_click_or_a_drag_on_any_control(step_visitor):
    keyboard, mouse = step_visitor.page.keyboard, step_visitor.page.mouse
    step_visitor.app.get_by_text("Same context").click()
    step_visitor.wait_until_idle()
    keyboard.press("ArrowRight")
    expect(get_tokens(step_visitor, 1)).to_have_text(["a"])
    expect(step_visitor.app.get_by_text("Leads")).to_be_visible()

    box = step_visitor.wait_until_idle().get_slider("p").bounding_box()
    mouse.move(box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2)
    mouse.down()
    mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 60, steps=3)
    mouse.up()
    step_visitor.wait_until_idle()
    keyboard.press("End")
    expect(get_tokens(step_visitor, 1)).to_have_text(["a", "</s>"])
    expect(step_visitor.get_slider_input("p")).to_have_value("0.5")

    step_visitor.wait_until_idle().click_button("Strategies")
    step_visitor.app.locator(".st-key-editor-panel label:has([type=checkbox])").last.click()
    expect(get_tokens(step_visitor, 1)).to_have_count(0)
    step_visitor.wait_until_idle()
    keyboard.press("ArrowLeft")
    expect(get_tokens(step_visitor)).to_have_text(["a"])


def test_opened_or_edited_panel_is_in_the_viewport_with_the_transport_buttons(visitor):
    stages = pg.RepetitionPenalty(), pg.Temperature(), pg.TopK(4), pg.TopP()
    methods = *[pg.Strategy(pg.Greedy())] * 7, pg.Strategy(*stages * 3), pg.Strategy(*stages)
    visitor.page.set_viewport_size({"width": 1280, "height": 800})
    app = visitor.open_page("step", build_step_settings(*methods)).app
    next_button = app.locator("[data-transport=next]")

    for slot, column_count in ((8, 5), (7, 13)):
        app.locator(f'.step-panel[data-scope="{slot}"] [data-pick="open"]').click()
        app.locator(".st-key-step-funnel").first.wait_for()
        expect(
            visitor.wait_until_idle().app.locator(".st-key-step-funnel svg.marks")
        ).to_have_count(column_count)
        expect(app.get_by_role("heading", name="Step by step")).to_be_in_viewport(ratio=1)
        charts = app.locator(".st-key-step-funnel svg.marks")
        boxes = [chart.bounding_box() for chart in charts.all()]
        assert max(box["x"] + box["width"] for box in boxes) <= 1280
        expect(charts.last).to_contain_text("►")
        assert len({round(box["y"]) for box in boxes[:4]}) == 1
        axes = app.locator(".st-key-step-funnel .role-axis-domain line").all()
        assert np.ptp([axis.bounding_box()["width"] for axis in axes]) < 2
        expect(charts.last.locator(".role-axis")).to_contain_text("100%")
        visitor.click_button("All strategies")

    app.locator('.step-panel[data-scope="0"] [data-pick="edit"]').click()
    visitor.wait_until_idle()
    expect(app.locator("[data-slot=step-bars-8]")).not_to_be_in_viewport()
    app.locator('.step-panel[data-scope="8"] [data-pick="edit"]').dispatch_event("click")
    expect(app.locator("[data-slot=step-bars-8] svg.marks")).to_be_in_viewport(ratio=0.99)
    next_button.click(trial=True)
    expect(next_button).to_be_in_viewport(ratio=1)


def test_the_prompt_label_stays_beside_its_box_after_undo(visitor):
    visitor.open_page("step").fill_textbox("Prompt", "zebra").click_button("Undo")
    box = visitor.app.get_by_role("textbox", name="Prompt", exact=True)
    expect(box).not_to_have_value("zebra")
    label_bounds = visitor.app.get_by_text("Prompt", exact=True).first.bounding_box()
    assert label_bounds["x"] + label_bounds["width"] <= box.bounding_box()["x"]
