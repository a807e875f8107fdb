"""Browser storage: what it persists, and the messages shown when it fails."""

import json
from copy import copy
from pathlib import Path

import pytest

from playground.settings import Settings, Text
from playground_ui.lessons import LESSONS
from tests.browser.assertions import expect
from tests.browser.test_links import SHORT_TEXT, expect_token

RELEASED_STORAGE_DIRECTORY = Path(__file__).with_name("released_storage")
"""The storage contents of each release after the visit in freeze_storage.py."""
RELEASE_1_STORAGE = json.loads((RELEASED_STORAGE_DIRECTORY / "1.0.0.json").read_text("utf-8"))

RUN_TRANSACTION_SCRIPT = """async ([operation, argument]) => {
  const waitForResult = (request) => new Promise((resolve) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
  });
  const openRequest = indexedDB.open("ngram-playground");
  openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("kept");
  const database = await waitForResult(openRequest);
  const transaction = database.transaction("kept", "readwrite");
  const requests = eval(operation)(transaction.objectStore("kept"), argument) ?? [];
  await waitForResult(transaction);
  database.close();
  return requests.map((request) => request.result);
}"""
STORAGE_FAULTS = {
    "does not let the app store": "IDBFactory.prototype.open = () => { throw new DOMException() }",
    "does not answer": "IDBFactory.prototype.open = () => ({})",
}
SELECT_OVERSIZED_FILE_SCRIPT = """input => {
  const transfer = new DataTransfer();
  transfer.items.add(Object.defineProperty(new File(["a"], "huge.txt"), "size", { value: 1e9 }));
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}"""
SMALL_QUOTA_SCRIPT = """
const put = IDBObjectStore.prototype.put;
IDBObjectStore.prototype.put = function (value, key) {
  if (value.length > 1000 && !window.hasSpace) throw new DOMException("", "QuotaExceededError");
  return put.call(this, value, key);
};
"""
DELAY_DATABASE_OPEN_SCRIPT = """
const open = IDBFactory.prototype.open;
const released = new Promise((resolve) => (window.release = resolve));
IDBFactory.prototype.open = function (name) {
  const delayedRequest = {}, request = open.call(this, name);
  const reportSuccess = () => Object.assign(delayedRequest, { result: request.result }).onsuccess();
  request.onsuccess = () => released.then(reportSuccess);
  return delayedRequest;
};
"""


def read_indexed_db(visitor):
    keys, values = visitor.page.evaluate(
        RUN_TRANSACTION_SCRIPT, ["s => [s.getAllKeys(), s.getAll()]", None]
    )
    return dict(zip(keys, values, strict=True))


def write_storage(visitor, entries, session_entries=()):
    """Write to storage from a page of the same origin that does not run the app."""
    visitor.page.goto(f"{visitor.base_url}/_stcore/health")
    operation_script = "(s, all) => { s.clear(); for (const key in all) s.put(all[key], key) }"
    visitor.page.evaluate(RUN_TRANSACTION_SCRIPT, [operation_script, entries])
    session_script = "all => { sessionStorage.clear(); Object.assign(sessionStorage, all) }"
    visitor.page.evaluate(session_script, dict(session_entries))


def build_release_1_record():
    """Return the record of release 1.0.0 as it was before the lesson, in English."""
    record = RELEASE_1_STORAGE["indexedDB"]["record"]
    return {**record, "settings": record["aside"], "aside": "null", "language": "null"}


def get_textbox(visitor):
    return visitor.app.get_by_role("textbox", name="Your text")


def clear_data(visitor):
    return visitor.click_button("Clear my data").click_button("Clear texts and settings")


@pytest.mark.parametrize("tab", ["the same", "a new one"])
@pytest.mark.parametrize(
    "path", sorted(RELEASED_STORAGE_DIRECTORY.iterdir()), ids=lambda path: path.stem
)
def test_storage_of_every_release_is_restored_without_loss(visitor, path, tab):
    sample = json.loads(path.read_text("utf-8"))
    write_storage(
        visitor, sample["indexedDB"], sample["sessionStorage"] if tab == "the same" else ()
    )
    expect(visitor.open_page("heatmap").app.locator(".pg-lesson.here")).to_be_visible()
    visitor.app.get_by_text("English", exact=True).click()
    visitor.wait_until_idle().reload_page().click_button("Leave")
    expect(visitor.get_slider_input("Order (n)")).to_have_value("3")
    expect(visitor.get_slider_input("k")).to_have_value("0.5")
    expect(visitor.switch_page("score").app.locator("textarea")).to_have_value(
        "Zebras dance softly."
    )
    expect(visitor.switch_page("step").app.get_by_role("textbox", name="Prompt")).to_have_value(
        "Zebras"
    )
    expect(visitor.get_slider_input("p")).to_have_value("0.6")
    visitor.switch_page("corpus").select_option("Corpus", "가을 하늘이")
    expect(visitor.app.get_by_role("combobox", name="Tokens")).to_have_value("Characters")
    assert len(visitor.list_saved_texts()) == 2
    expect(visitor.app.locator(".pg-notice.error")).to_have_count(0)


def test_a_browser_that_holds_two_long_texts_recovers(visitor):
    texts = [Text(f'"{word}" 🦦 swim far\n' * 620_000) for word in ("otters", "zebras")]
    assert all(len(text.content.encode()) > 14e6 for text in texts)
    record = build_release_1_record()
    settings = json.loads(record["settings"])
    sources = [{**settings["source"], "text": text.fingerprint} for text in texts]
    record |= {"settings": json.dumps({"source": sources[0]}), "shelf": json.dumps(sources)}
    write_storage(visitor, {"record": record, **{text.fingerprint: text.content for text in texts}})
    visitor.context.set_default_timeout(120_000)
    expect_token(visitor.open_page(), "otters").to_be_visible()
    expect(visitor.app.locator(".pg-figures")).to_contain_text("620,000")
    expect_token(visitor.select_option("Corpus", "zebras"), "zebras").to_be_visible(timeout=120_000)
    expect_token(visitor.wait_until_idle().reload_page(), "zebras").to_be_visible()
    assert len(visitor.list_saved_texts()) == 2


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ({"text": "0" * 32}, "could not be read from this browser"),
        ({"example": "of_a_later_version"}, "cannot be read here"),
        ({"example": "brown", "text": ""}, ""),
    ],
    ids=["lost text", "unreadable", "cannot be fetched"],
)
def test_partial_restore_keeps_the_other_settings_and_does_not_modify_storage(
    visitor, source, expected_message
):
    record = build_release_1_record()
    settings = json.loads(record["settings"])
    settings["source"] |= source
    record |= {"settings": json.dumps(settings), "shelf": "[]"}
    write_storage(visitor, initial_storage := {**RELEASE_1_STORAGE["indexedDB"], "record": record})
    expect(visitor.open_page("score").app.get_by_role("alert").first).to_contain_text(
        expected_message
    )
    expect(visitor.get_slider_input("Order (n)")).to_have_value("3")
    assert read_indexed_db(visitor.reload_page()) == initial_storage


def test_upload_is_stored_before_its_confirmation_appears(visitor):
    visitor.open_page().set_slider("Order (n)", 3)
    for name in ("first.txt", "second.txt"):
        visitor.upload_file(f"{name} swims\n".encode() * 30_000, name)
        visitor.app.get_by_text(f"“{name}” was read as").first.wait_for()
        expect(visitor.reload_page().get_corpus_menu()).to_have_value(name)
    expect(visitor.get_slider_input("Order (n)")).to_have_value("3")


def test_each_upload_is_saved_separately_and_an_invalid_one_replaces_nothing(visitor):
    main = visitor.open_page().app.get_by_test_id("stMain")
    visitor.upload_file(b"otters swim", "a.txt")
    expect_token(visitor, "otters").to_be_visible()
    visitor.wait_until_idle().fill_textbox("Your text", SHORT_TEXT).upload_file(
        b"moles dig", "b.txt"
    )
    expect(get_textbox(visitor)).to_have_value("moles dig")
    visitor.wait_until_idle().upload_file(b" \n", "empty.txt")
    expect(main).to_contain_text("“empty.txt” holds no text")
    expect(get_textbox(visitor)).to_have_value("moles dig")
    assert visitor.wait_until_idle().list_saved_texts() == [
        "b.txt",
        "Text: zebras hum softly. zebra…",
        "a.txt",
    ]
    expect(visitor.select_option("Corpus", "a.txt").app.get_by_role("alert")).to_have_count(0)
    visitor.app.locator("input[type=file]").evaluate(SELECT_OVERSIZED_FILE_SCRIPT)
    visitor.app.locator('[data-testid="stFileChip"][aria-invalid]').first.wait_for()
    after_content_script = "element => getComputedStyle(element, '::after').content"
    assert "was not taken" in visitor.app.get_by_test_id("stFileUploader").evaluate(
        after_content_script
    )


def test_text_in_a_focused_textbox_survives_a_reload_and_a_closed_tab(visitor):
    get_textbox(visitor.open_page()).fill(SHORT_TEXT)
    expect_token(visitor.reload_page(), "zebras").to_be_visible()
    get_textbox(visitor.wait_until_idle()).fill("otters swim")
    visitor.page.close(run_before_unload=True)
    expect_token(visitor.open_tab().open_page(), "otters").to_be_visible()
    visitor.wait_until_idle().click_button("Undo")
    expect(get_textbox(visitor.reload_page())).to_have_value(SHORT_TEXT)


def test_paste_that_would_break_the_connection_is_rejected(visitor):
    get_textbox(visitor.open_page().fill_textbox("Your text", SHORT_TEXT)).focus()
    paste_script = """box => box.dispatchEvent(
        new InputEvent('beforeinput', {data: '가'.repeat(9e6), bubbles: true, cancelable: true}))"""
    assert get_textbox(visitor).evaluate(paste_script) is False
    expect(visitor.app.get_by_role("alert")).to_contain_text("at most 20 MB")


def test_a_text_is_named_and_deleted_in_every_tab(visitor):
    visitor.open_page().fill_textbox("Your text", "otters swim").fill_textbox(
        "Your text", SHORT_TEXT
    )
    other_tab = copy(visitor).open_tab().open_page()
    visitor.app.get_by_text("Saved texts (2)").click()
    visitor.fill_textbox(f"Name of text {Text('otters swim').fingerprint[:8]}", "river.txt")
    visitor.app.get_by_role("button", name="Delete", exact=True).first.click()
    visitor.click_button("Delete the text")
    expect(other_tab.app.get_by_text("was deleted in another tab")).to_be_visible()
    assert other_tab.wait_until_idle().set_slider("Order (n)", 3).list_saved_texts() == [
        "river.txt"
    ]
    assert "zebras" not in str(read_indexed_db(visitor))
    expect_token(
        visitor.reload_page().select_option("Corpus", "river.txt"), "otters"
    ).to_be_visible()


def test_clearing_propagates_to_open_tabs_and_one_that_navigated_away(visitor):
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT).set_slider("Order (n)", 4)
    open_tab, navigated_tab = (copy(visitor).open_tab().open_page() for _ in range(2))
    navigated_tab.page.goto("about:blank")
    expect(clear_data(visitor).app.get_by_text("were cleared from this browser")).to_be_visible()
    expect(open_tab.app.get_by_text("cleared in another tab")).to_be_visible()
    assert open_tab.wait_until_idle().set_slider("Order (n)", 1).list_saved_texts() == []
    assert navigated_tab.open_page().list_saved_texts() == []
    expect(navigated_tab.get_slider_input("Order (n)")).to_have_value("1")
    assert "zebras" not in str(read_indexed_db(visitor))


def test_a_tab_that_missed_the_clearing_does_not_undo_it(visitor):
    visitor.context.add_init_script("BroadcastChannel.prototype.postMessage = () => {}")
    other_tab = (
        copy(visitor.open_page().fill_textbox("Your text", SHORT_TEXT)).open_tab().open_page()
    )
    clear_data(visitor)
    assert "cleared in another tab" in other_tab.set_slider("Order (n)", 4).get_main_text()
    assert "zebras" not in str(read_indexed_db(visitor))


@pytest.mark.parametrize("expected_message", STORAGE_FAULTS)
def test_app_reports_unavailable_storage_and_works(visitor, expected_message):
    visitor.context.add_init_script(STORAGE_FAULTS[expected_message])
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT).fill_textbox(
        "Your text", "otters swim"
    )
    assert expected_message in visitor.get_main_text()
    expect_token(visitor.reconnect_socket().wait_until_idle(), "otters").to_be_visible()
    expect_token(visitor.select_option("Corpus", "zebras"), "zebras").to_be_visible()


def test_slow_storage_is_restored_when_it_responds(visitor):
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT)
    visitor.context.add_init_script(DELAY_DATABASE_OPEN_SCRIPT)
    assert "does not answer" in visitor.open_tab().open_page().get_main_text()
    visitor.page.evaluate("release()")
    expect_token(visitor, "zebras").to_be_visible()
    assert "does not answer" not in visitor.wait_until_idle().get_main_text()


def test_full_storage_is_reported_and_keeps_the_last_complete_record(visitor):
    visitor.context.add_init_script(SMALL_QUOTA_SCRIPT)
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT).fill_textbox(
        "Your text", "otters swim\n" * 100
    )
    assert "storage is full" in visitor.get_main_text()
    expect_token(copy(visitor).open_tab().open_page(), "zebras").to_be_visible()
    visitor.page.evaluate("window.hasSpace = true")
    assert "storage is full" not in visitor.set_slider("Order (n)", 3).get_main_text()
    expect_token(visitor.reload_page(), "otters").to_be_visible()


def test_leaving_a_lesson_restores_the_settings_in_each_tab(visitor):
    visitor.open_page("corpus", Settings().with_text(SHORT_TEXT)).set_slider("Order (n)", 4)
    visitor.open_page("heatmap", LESSONS["giveaway"].build_settings("en"))
    second = copy(visitor).open_tab().open_page("heatmap")
    visitor.click_button("Leave")
    second.set_slider("Order (n)", 1).page.close()
    third = second.open_tab().open_page().click_button("Leave")
    for tab in (visitor, third):
        expect(tab.get_slider_input("Order (n)")).to_have_value("4")
        expect(tab.get_corpus_menu()).to_have_value("Text: zebras hum softly. zebra…")


def test_a_reload_keeps_everything_until_it_is_cleared(visitor, new_visitor):
    visitor.open_page().fill_textbox("Your text", SHORT_TEXT).set_slider("Order (n)", 4)
    visitor.app.get_by_text("한국어", exact=True).click()
    visitor.wait_until_idle().page.reload()
    expect_token(visitor.wait_until_idle(), "zebras").to_be_visible()
    expect(visitor.get_slider_input("차수 (n)")).to_have_value("4")
    expect(visitor.app.get_by_role("textbox", name="내 텍스트")).to_have_value(SHORT_TEXT)
    assert "zebras" not in new_visitor().open_page().page.content()

    visitor.page.evaluate("sessionStorage.clear()")  # As after closing the tab.
    expect_token(visitor.open_page(), "zebras").to_be_visible()

    visitor.click_button("내 데이터 지우기").click_button("텍스트와 설정 지우기")
    assert "zebras" not in visitor.page.content()
    storage_state = visitor.context.storage_state(indexed_db=True)
    assert "ngram-playground" in str(storage_state)
    assert "zebras" not in str(storage_state)
    assert "zebras" not in visitor.open_page().page.content()


def test_texts_pasted_in_two_tabs_are_both_kept(visitor):
    first = copy(visitor.open_page())
    visitor.open_tab().open_page().fill_textbox("Your text", SHORT_TEXT).page.close()
    first.fill_textbox("Your text", "otters swim.").fill_textbox(
        "Your text", "otters dive."
    ).page.close()
    expect_token(visitor.open_tab().open_page(), "dive").to_be_visible()
    expect_token(visitor.select_option("Corpus", "zebras hum"), "zebras").to_be_visible()
    visitor.app.get_by_role("combobox", name="Corpus").first.click()
    expect(visitor.app.get_by_role("option", name="otters")).to_have_count(2)


def test_slider_does_not_restore_cleared_settings(visitor):
    visitor.open_page().set_slider("Order (n)", 4).click_button("Clear my data")
    visitor.app.get_by_test_id("stPopoverBody").get_by_role("button").click()
    expect(
        visitor.wait_until_idle().set_slider("k", 2).get_slider_input("Order (n)")
    ).to_have_value("2")


def test_a_change_in_an_older_tab_does_not_discard_a_lesson_written_in_another(visitor):
    author = copy(visitor.open_page().set_slider("Order (n)", 3)).open_tab().open_page("heatmap")
    author.click_button("Share").click_button("Add to my lesson").fill_textbox(
        "Question 1", "Why?"
    ).page.close()
    visitor.set_slider("Order (n)", 4).page.close()
    visitor.open_tab().open_page("lessons")
    expect(visitor.get_slider_input("Order (n)")).to_have_value("4")
    expect(visitor.app.get_by_role("textbox", name="Question 1")).to_have_value("Why?")
