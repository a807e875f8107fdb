"""After the server has lost the session, the page recovers and the first action works."""

from functools import partial

import pytest

from playground.settings import ModelSettings, Settings
from tests.browser.assertions import expect
from tests.browser.harness import RestartableServer
from tests.browser.test_links import SHORT_TEXT, expect_token, read_share_link

USER_SETTINGS = Settings(model=ModelSettings(order=3)).with_text(SHORT_TEXT)


def check_first_actions(visitor, lose_session):
    """Assert that each type of action works as the first one after `lose_session()`."""
    lose_session().fill_textbox("Your text", "otters swim")
    expect_token(visitor, "otters").to_be_visible()
    lose_session().wait_until_idle().upload_file(b"moles dig deep", "moles.txt")
    expect(visitor.app.get_by_text("“moles.txt” was read")).to_be_visible()
    visitor.wait_until_idle()
    lose_session().set_slider("Order (n)", 4)
    with visitor.page.expect_download() as download:
        lose_session().click_button("Model as ARPA")
    assert "ngram 4=" in download.value.path().read_text()
    assert "?s=1." in read_share_link(lose_session())
    visitor.page.keyboard.press("Escape")

    sentence = visitor.wait_until_idle().switch_page("step").app.locator(".step-sentence").first
    expect(sentence).not_to_contain_text("moles")
    lose_session().app.get_by_role("button", name="Run to the end").first.click()
    expect(sentence).to_contain_text("moles")
    visitor.wait_until_idle()
    lose_session().set_slider("p", 0.35)
    expect(visitor.app.get_by_text("Top-p 0.35")).to_be_visible()

    visitor.switch_page("corpus")
    assert (
        lose_session()
        .click_button("Clear my data")
        .click_button("Clear texts and settings")
        .list_saved_texts()
        == []
    )


def test_the_first_action_in_a_new_session_works(visitor):
    check_first_actions(visitor.open_page("corpus", USER_SETTINGS), visitor.reconnect_socket)


def test_the_first_action_after_a_restart_works(new_visitor):
    with RestartableServer() as server:
        visitor = new_visitor(server.address).open_page("corpus", USER_SETTINGS)
        check_first_actions(visitor, partial(server.restart_server, visitor))
        visitor.page.goto("about:blank")


@pytest.mark.parametrize("is_new_session", [True, False])
def test_text_sent_over_an_unresponsive_connection_is_not_lost(visitor, is_new_session):
    visitor.open_page("corpus", USER_SETTINGS).page.evaluate("socketControl.dropMessages = true")
    textbox = visitor.app.get_by_role("textbox", name="Your text")
    textbox.fill("otters swim")
    textbox.blur()
    expect_token(visitor.reconnect_socket(is_new_session=is_new_session), "otters").to_be_visible(
        timeout=30_000
    )
    expect(visitor.wait_until_idle().get_slider_input("Order (n)")).to_have_value("3")
    expect_token(visitor.click_button("Undo"), "zebras").to_be_visible()
