import re

from playground.settings import Settings
from playground_ui.lessons import LESSONS
from tests.browser.assertions import expect


def test_next_opens_the_next_lesson_and_leave_restores_the_settings(visitor):
    visitor.open_page("lessons", Settings().with_text("my own words")).click_button("Start")
    expect(visitor.app.get_by_text(f"Lesson 1 of {len(LESSONS)}")).to_be_visible()
    expect(visitor.app.locator(".st-key-page-heatmap")).to_be_visible()
    visitor.click_button("Next")
    expect(visitor.app.locator(".st-key-page-corpus")).to_be_visible()
    visitor.click_button("Leave")
    expect(visitor.app.locator(".st-key-page-lessons")).to_be_visible()
    assert "own" in visitor.switch_page("corpus").app.locator(".pg-chip").all_inner_texts()


def test_settings_are_restored_after_a_lesson_link_and_a_reload(visitor):
    visitor.open_page("corpus", Settings().with_text("my own words")).set_slider("Order (n)", 4)
    visitor.open_page("heatmap", LESSONS["giveaway"].build_settings("en")).click_button("Previous")
    expect(visitor.app.get_by_text("Lesson 4 of")).to_be_visible()
    visitor.wait_until_idle().page.reload()
    visitor.wait_until_idle().click_button("Leave")
    expect(visitor.get_slider_input("Order (n)")).to_have_value("4")
    expect(visitor.app.get_by_role("combobox", name="Corpus")).to_have_value(re.compile("my own"))


def test_heatmap_fits_the_viewport_below_the_banner(visitor):
    visitor.open_page("heatmap", LESSONS["giveaway"].build_settings("en"))
    expect(visitor.app.locator(".pg-chart")).to_be_in_viewport(ratio=1)


def test_the_sidebar_does_not_undo_a_lesson_on_another_page(visitor):
    visitor.open_page("markov", LESSONS["markov"].build_settings("en")).set_slider("Order (n)", 3)
    visitor.click_button("Next").set_slider("Samples", 50)
    expect(visitor.app.get_by_role("combobox", name="Corpus")).to_have_value(re.compile("harbour"))
    expect(visitor.app.get_by_role("combobox", name="Smoothing")).to_have_value("No smoothing")
    expect(visitor.get_slider_input("Order (n)")).to_have_value("2")


def test_custom_lesson_opens_from_its_link_in_another_profile(new_visitor):
    question, answer = "Why **this** ![x](https://example.org/x.png)?", "<i>Because.</i>"
    author = new_visitor().open_page("heatmap", Settings().with_text("otters swim. otters eat."))
    author.click_button("Share").click_button("Add to my lesson")
    author.fill_textbox("Title", "Week 3").fill_textbox("Question 1", question).fill_textbox(
        "Answer 1", answer
    )
    author.switch_page("step").select_option("Corpus", "A few sentences (English)")
    author.click_button("Share").click_button("Add to my lesson").fill_textbox(
        "Question 2", "And now?"
    )
    author.page.reload()
    author.wait_until_idle().click_button("Get the link")
    url = author.app.get_by_role("textbox", name="Link").input_value()

    recipient = new_visitor().open_url(url)
    banner = recipient.app.locator(".pg-lesson")
    expect(banner).to_contain_text("Week 3 1 of 2 · Heatmap · Standard boundaries: V = 5")
    expect(banner.get_by_text(question)).to_be_visible()
    assert "otters" in recipient.get_main_text()
    expect(banner.get_by_text(answer)).to_be_hidden()
    banner.get_by_text("Show the answer").click()
    expect(banner.get_by_text(answer)).to_be_visible()
    recipient.click_button("Next").page.reload()
    expect(recipient.wait_until_idle().app.locator(".st-key-page-step .pg-lesson")).to_contain_text(
        "And now?"
    )
    assert "otters" in recipient.click_button("Previous").get_main_text()
