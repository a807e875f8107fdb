from dataclasses import replace

from playground.decoding import Beam
from playground.settings import Entry, Settings
from tests.browser.assertions import expect


def test_step_through_the_looping_example(visitor):
    visitor.open_page("beam").click_button("Looping example")
    tree = visitor.app.locator(".pg-beam-tree")
    expect(tree).to_contain_text("★ </s>")
    tree.get_by_text("★ </s>").hover(force=True)
    expect(visitor.app.locator("#vg-tooltip-element")).to_contain_text("i want to go home </s>")
    visitor.click_button("To the start")
    visitor.page.keyboard.press("ArrowRight")
    expect(tree).to_contain_text("want")
    expect(tree).not_to_contain_text("home")
    visitor.wait_until_idle().set_slider("Width", 1).click_button("To the end")
    expect(visitor.app.get_by_text("Both end with the same sentence")).to_be_visible()


def test_wide_tree_opens_at_its_start_and_scrolls_to_the_current_step(visitor):
    settings = Settings().select_example("loop_ko")
    visitor.open_page(
        "beam", replace(settings, max_new_tokens=20, strategies=(Entry(0, Beam(8, 3)),))
    )
    tree = visitor.app.locator(".pg-beam-tree")
    expect(tree.get_by_text("Prompt")).to_be_in_viewport()
    visitor.click_button("To the end")
    expect(tree.get_by_text("20", exact=True)).to_be_in_viewport()
    expect(tree.get_by_text("Prompt")).not_to_be_in_viewport()
    tree.evaluate("tree => tree.scrollBy(-9999, 0)")
    expect(tree.get_by_text("Prompt")).to_be_in_viewport()
