"""Sharing a view, and opening a link."""

import random
from functools import partial

from playground.settings import ModelSettings, Settings, Text
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect
from tests.browser.harness import find_free_port, start_server

SHORT_TEXT = "zebras hum softly. zebras dance."


def generate_random_text(word_count):
    """Return nearly incompressible text that starts with "zebras", for tests to search for."""
    rng = random.Random(word_count)
    lines = (" ".join(rng.randbytes(4).hex() for _ in range(10)) for _ in range(word_count // 10))
    return "zebras hum\n" + "\n".join(lines)


def read_share_link(visitor):
    visitor.click_button("Share")
    return visitor.app.get_by_role("textbox", name="Link").input_value()


def expect_token(visitor, word):
    return expect(visitor.app.locator(".pg-chip", has_text=word).first)


def test_a_link_reopens_in_a_fresh_profile_on_a_restarted_server_under_a_base_path(new_visitor):
    start_with_base_path = partial(
        start_server, "--server.baseUrlPath=class/ngram", port=find_free_port()
    )
    with start_with_base_path() as address:
        sender = new_visitor(f"{address}/class/ngram").open_page()
        sender.fill_textbox("Your text", SHORT_TEXT).set_slider("Order (n)", 3).set_slider("k", 250)
        assert "?" not in sender.page.url
        link = read_share_link(sender.switch_page("heatmap"))
        expect(sender.app.get_by_text("Anyone who has the link can read it")).to_be_visible()
        sender.page.goto("about:blank")
    assert link.startswith(f"{address}/class/ngram/heatmap?s=1.")
    with start_with_base_path():
        recipient = new_visitor(language="ko").open_url(link)
        expect(recipient.app.locator(".st-key-page-heatmap")).to_contain_text("zebras")
        expect(recipient.get_slider_input("차수 (n)")).to_have_value("3")
        expect(recipient.get_slider_input("k")).to_have_value("250")
        recipient.page.goto("about:blank")


def test_long_text_is_encoded_in_the_fragment(visitor, new_visitor):
    link = read_share_link(
        visitor.open_page().fill_textbox("Your text", generate_random_text(5_000))
    )
    assert "?s=fragment#1." in link
    recipient = new_visitor().open_url(link)
    expect_token(recipient, "zebras").to_be_visible()
    assert "fragment" not in recipient.page.url
    assert "did not arrive" in new_visitor().open_url(link.partition("#")[0]).get_main_text()


def test_text_too_long_for_a_link_is_requested_from_the_recipient(visitor):
    text = generate_random_text(200_000)
    visitor.open_page("corpus", Settings().with_text(text))
    assert "too long to travel" in visitor.get_main_text()

    visitor.fill_textbox("Or paste the text", SHORT_TEXT)
    assert "not the text that the link was made with" in visitor.get_main_text()
    visitor.upload_file(text.replace("\n", "\r\n").encode("utf-8-sig"))
    expect_token(visitor, "zebras").to_be_visible(timeout=30_000)
    visitor.wait_until_idle().click_button("Share")
    with visitor.page.expect_download() as download:
        visitor.click_button("Download the text")
    assert download.value.path().read_text() == text

    visitor.open_page("corpus", Settings()).open_page("corpus", Settings().with_text(text))
    expect_token(visitor, "zebras").to_be_visible(timeout=30_000)  # It is now in browser storage.


def test_truncated_link_shows_a_message_and_no_page(visitor):
    url = Link("corpus", Settings()).address(visitor.base_url).url
    assert "cut off or changed" in visitor.open_url(url[:-20]).get_main_text()
    expect(visitor.app.locator(".pg-head")).to_have_count(0)
    expect(visitor.click_button("Go on without the link").app.locator(".pg-head")).to_be_visible()


def test_link_survives_a_reload_and_keeps_the_visitors_text(visitor):
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT)
    expect_token(
        visitor.open_page("corpus", Settings().with_text("otters swim.")), "otters"
    ).to_be_visible()
    visitor.page.reload()
    expect_token(visitor.wait_until_idle(), "otters").to_be_visible()
    expect_token(visitor.select_option("Corpus", "zebras hum"), "zebras").to_be_visible()


def test_back_does_not_open_a_link_again(visitor):
    visitor.open_page("heatmap", Settings(model=ModelSettings(order=3))).set_slider("Order (n)", 4)
    visitor.switch_page("score").page.go_back()
    expect(visitor.app.locator(".st-key-page-heatmap")).to_be_visible()
    expect(visitor.wait_until_idle().get_slider_input("Order (n)")).to_have_value("4")
    visitor.page.go_back()
    assert visitor.page.url == "about:blank"
    visitor.page.go_forward()
    expect(visitor.wait_until_idle().get_slider_input("Order (n)")).to_have_value("4")


def test_score_link_keeps_the_previous_text_and_can_be_undone_in_a_later_tab(visitor):
    visitor_settings, link_settings = (
        replace_path_value(Settings(), "views.score.text", Text(text))
        for text in ("my dog", "a cat")
    )
    visitor.open_page("score", visitor_settings).open_page("score", link_settings)
    expect(visitor.app.get_by_text("The link replaced your settings.")).to_be_visible()
    visitor.page.close()
    textbox = visitor.open_tab().open_page("score").app.locator("textarea").first
    expect(textbox).to_have_value("a cat")
    assert visitor.list_saved_texts() == ["Text: my dog…"]
    visitor.click_button("Undo")
    expect(textbox).to_have_value("my dog")


def test_complete_link_opens_after_a_truncated_one(visitor):
    url = (
        Link("corpus", Settings().with_text(generate_random_text(5_000)))
        .address(visitor.base_url)
        .url
    )
    assert "cut off or changed" in visitor.open_url(url[:-20]).get_main_text()
    visitor.page.goto(url)
    expect_token(visitor, "zebras").to_be_visible(timeout=30_000)


def test_link_over_a_limit_still_opens_its_text_and_settings(visitor):
    visitor.open_page("corpus", Settings(model=ModelSettings(order=4)).with_text("x" * 1001))
    expect(visitor.app.get_by_role("alert").first).to_contain_text("1,001 characters")
    expect(visitor.app.get_by_role("textbox", name="Your text")).to_have_value("x" * 1001)
    expect(visitor.get_slider_input("Order (n)")).to_have_value("4")
