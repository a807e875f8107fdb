"""A deleted or cleared text is not restored from a draft, a lesson or another tab."""

from copy import copy

import pytest

from playground.settings import Settings
from playground.settings.links import Link
from tests.browser.assertions import expect
from tests.browser.test_links import SHORT_TEXT, expect_token, read_share_link
from tests.browser.test_storage import (
    DELAY_DATABASE_OPEN_SCRIPT,
    clear_data,
    get_textbox,
    read_indexed_db,
)

DROP_BROADCASTS_SCRIPT = "BroadcastChannel.prototype.postMessage = () => {}"


def dump_storage(visitor):
    web_storage = visitor.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    return web_storage + str(read_indexed_db(visitor))


def close_tab(visitor):
    with visitor.page.expect_event("close"):
        visitor.page.close(run_before_unload=True)


def delete_text(visitor, text_prefix):
    visitor.page.bring_to_front()
    row = visitor.app.locator('[class*="st-key-saved-"]:not(.st-key-saved-texts)').filter(
        has=visitor.app.get_by_placeholder(text_prefix)
    )
    if not visitor.app.locator(".st-key-saved-texts details[open]").count():
        visitor.app.get_by_text("Saved texts (").click()
        visitor.page.wait_for_timeout(600)  # The expander's animation would close the popover.
    row.get_by_role("button", name="Delete", exact=True).click()
    return visitor.click_button("Delete the text")


def read_lesson_link(visitor):
    url = visitor.click_button("Get the link").app.get_by_role("textbox", name="Link").input_value()
    visitor.page.keyboard.press("Escape")
    expect(visitor.app.get_by_role("dialog")).to_have_count(0)
    visitor.wait_until_idle()
    return Link.from_code(url.partition("?s=")[2])


@pytest.mark.parametrize("writer_state", ["closed", "away", "open", "open and unaware"])
def test_clearing_deletes_unsent_typing(visitor, writer_state):
    if writer_state == "open and unaware":
        visitor.context.add_init_script(DROP_BROADCASTS_SCRIPT)
    writer = copy(visitor.open_page()).open_tab().open_page()
    get_textbox(writer).fill(SHORT_TEXT)
    if writer_state == "closed":
        close_tab(writer)
    elif writer_state == "away":
        writer.page.goto("about:blank")
    clear_data(visitor)
    if writer_state != "closed":
        assert writer.open_page().list_saved_texts() == []
        expect(get_textbox(writer)).to_have_value("")
        assert "zebras" not in dump_storage(writer)
    expect(get_textbox(visitor.reload_page())).to_have_value("")
    assert "zebras" not in dump_storage(visitor)
    assert Link.from_code(read_share_link(visitor).partition("?s=")[2]).list_texts() == []


def test_deleting_a_text_deletes_an_unsent_edit_of_it(visitor):
    writer = copy(
        visitor.open_page()
        .fill_textbox("Your text", SHORT_TEXT)
        .fill_textbox("Your text", "otters")
    ).open_tab()
    get_textbox(writer.open_page()).fill(SHORT_TEXT.replace(" ", " all ", 1))
    close_tab(writer)
    assert delete_text(visitor, "zebras").reload_page().list_saved_texts() == ["Text: otters…"]
    assert "zebras" not in dump_storage(visitor)


@pytest.mark.parametrize("tab", ["same", "new"])
def test_link_overrides_unsent_typing_which_becomes_a_saved_text(visitor, tab):
    get_textbox(visitor.open_page()).fill(SHORT_TEXT)
    if tab == "new":
        close_tab(visitor)
        visitor.open_tab()
    visitor.open_page("corpus", Settings().with_text("otters swim"))
    expect(visitor.app.get_by_text("is now in the Corpus menu")).to_be_visible()
    expect(get_textbox(visitor.wait_until_idle())).to_have_value("otters swim")
    assert "zebras" not in visitor.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    expect_token(visitor.reload_page().select_option("Corpus", "zebras"), "zebras").to_be_visible()


def test_typing_of_several_closed_tabs_is_kept_whatever_page_opens_next(visitor):
    tabs = [visitor.open_page(), copy(visitor).open_tab().open_page()]
    for tab, text in zip(tabs, ["otters swim", "moles dig"], strict=True):
        get_textbox(tab).fill(text)
        close_tab(tab)
    visitor.open_tab().open_page("heatmap")
    visitor.page.wait_for_function(
        "!JSON.stringify([localStorage, sessionStorage]).match(/otters|moles/)"
    )
    assert sorted(visitor.wait_until_idle().list_saved_texts()) == [
        "Text: moles dig…",
        "Text: otters swim…",
    ]
    expect(get_textbox(visitor.switch_page("corpus"))).to_have_value("")


def test_draft_stored_by_release_2_is_restored(visitor):
    visitor.page.goto(f"{visitor.base_url}/_stcore/health")
    draft = '{"place": " Your text", "value": "otters swim"}'
    visitor.page.evaluate("draft => localStorage.setItem('ngram-playground:draft', draft)", draft)
    expect_token(visitor.open_page(), "otters").to_be_visible()


@pytest.mark.parametrize("author_state", ["deleting", "open", "away", "closed", "unaware"])
def test_deleted_text_is_removed_from_the_lesson_and_its_question_is_kept(visitor, author_state):
    if author_state == "unaware":
        visitor.context.add_init_script(DROP_BROADCASTS_SCRIPT)
    other_tab = copy(visitor).open_tab().open_page().set_slider("Order (n)", 3)
    author = visitor.open_page("heatmap", Settings().with_text(SHORT_TEXT))
    author.click_button("Share").click_button("Add to my lesson").fill_textbox("Question 1", "Why?")
    if author_state == "deleting":
        delete_text(author.switch_page("corpus"), "zebras").switch_page("lessons")
    else:
        if author_state == "away":
            author.page.goto("about:blank")
        elif author_state == "closed":
            close_tab(author)
        delete_text(other_tab.reload_page(), "zebras")
        if author_state == "closed":
            author.open_tab()
        if author_state in ("away", "closed"):
            author.open_page("lessons")
    link = read_lesson_link(author.fill_textbox("Answer 1", "Because."))
    [part] = link.settings.lesson.parts
    assert (link.list_texts(), part.question, part.answer) == ([], "Why?", "Because.")
    assert author.reload_page().list_saved_texts() == []
    expect(author.app.locator(".pg-notice.error")).to_have_count(0)
    assert "zebras" not in dump_storage(author)


def test_a_deleted_text_can_be_pasted_or_linked_again(visitor):
    other_tab = (
        copy(visitor.open_page().fill_textbox("Your text", SHORT_TEXT)).open_tab().open_page()
    )
    delete_text(visitor, "zebras").fill_textbox("Your text", SHORT_TEXT)
    expect(get_textbox(visitor.reload_page())).to_have_value(SHORT_TEXT)
    delete_text(other_tab, "zebras")
    visitor.open_tab().open_page("corpus", Settings().with_text(SHORT_TEXT))
    expect(get_textbox(visitor.reload_page())).to_have_value(SHORT_TEXT)


def test_slow_storage_does_not_discard_a_draft_typed_after_clearing(visitor):
    get_textbox(clear_data(visitor.open_page()).reload_page()).fill("otters swim")
    close_tab(visitor)
    visitor.context.add_init_script(DELAY_DATABASE_OPEN_SCRIPT)
    expect_token(visitor.open_tab().open_page(), "otters").to_be_visible()
