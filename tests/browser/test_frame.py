"""The app shell in a browser: deep links, sliders, uploads and the escaping of user text."""

import pytest

from playground import Strategy, TopK, TopP
from playground.settings import PAGES, Entry, Settings
from playground.text import Reading
from tests.browser.assertions import expect
from tests.browser.harness import start_server

UNSAFE_TOKENS = [
    "constructor",
    "__proto__",
    "**x**",
    "$a$",
    ":red[x]",
    "![x](http://example.invalid/x.png)",
    "<img/src=x>",
]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_opens_by_deep_link_on_a_cold_server(new_visitor, name):
    with start_server() as address:
        visitor = new_visitor(address).open_page(name)
        expect(visitor.app.locator(f".st-key-page-{name} .pg-head")).to_be_visible()
        expect(
            visitor.app.get_by_test_id("stSidebar").get_by_role("button", name="Share")
        ).to_be_visible()
        expect(visitor.app.locator(".pg-notice.error")).to_have_count(0)
        visitor.page.goto("about:blank")


@pytest.mark.parametrize("name", PAGES)
def test_tokens_names_and_prompts_are_escaped(visitor, name):
    text = "\n".join(
        " ".join(UNSAFE_TOKENS[start:] + UNSAFE_TOKENS[:start])
        for start in range(len(UNSAFE_TOKENS))
    )
    chains = (Strategy(TopP(), TopK(k)) for k in range(2, 9))
    entries = tuple(map(Entry, range(7), chains, UNSAFE_TOKENS))
    settings = Settings(strategies=entries, prompt=UNSAFE_TOKENS[-2])
    visitor.open_page(
        name, settings.with_text("\n".join([text] * 6), Reading("lines", "whitespace"))
    )
    visitor.set_slider("Order (n)", 1).set_slider("Order (n)", 2)
    expect(visitor.app.locator(".pg-notice.error")).to_have_count(0)
    expect(visitor.app.locator('img[src="x"], img[src*="example.invalid"]')).to_have_count(0)
    expect(
        visitor.app.locator("strong, .stMarkdownColoredText").get_by_text("x", exact=True)
    ).to_have_count(0)
    if name in ("corpus", "heatmap", "step", "compare"):
        assert [token for token in UNSAFE_TOKENS[:-2] if token not in visitor.get_main_text()] == []


def test_browser_locale_selects_the_language_and_the_first_example(new_visitor):
    visitor = new_visitor(language="ko-KR").open_page()
    expect(visitor.app.locator(".pg-head")).to_contain_text("언어 모델")
    expect(visitor.app.locator(".pg-sentences")).to_contain_text("우리")


def test_a_slider_redraws_while_it_is_dragged_and_ends_on_its_last_value(visitor):
    visitor.open_page("heatmap")
    canvas_expression = "document.querySelector('.pg-chart canvas').toDataURL()"
    initial_image = visitor.app.evaluate(canvas_expression)
    track, mouse = visitor.get_slider("k").bounding_box(), visitor.page.mouse
    center_y = track["y"] + track["height"] / 2
    mouse.move(track["x"] + track["width"] / 2, center_y)
    mouse.down()
    mouse.move(track["x"] + 0.8 * track["width"], center_y, steps=10)
    visitor.app.wait_for_function(f"old => {canvas_expression} !== old", arg=initial_image)
    mouse.move(track["x"] + 0.3 * track["width"], center_y, steps=20)
    visitor.page.wait_for_function("!document.documentElement.hasAttribute('data-loading')")
    last_value = visitor.get_slider_input("k").input_value()
    mouse.up()
    assert last_value != "0.01"
    expect(visitor.wait_until_idle().switch_page("corpus").get_slider_input("k")).to_have_value(
        last_value
    )


def test_slider_accepts_keys_and_typed_values(visitor):
    visitor.open_page()
    visitor.get_slider("Order (n)").press("ArrowRight")
    visitor.get_slider("Order (n)").press("ArrowRight")
    visitor.wait_until_idle().set_slider("k", "1234,5").set_slider("k", "-1")
    assert "at least 0" in visitor.get_main_text()
    expect(visitor.get_slider_input("k")).to_have_value("1234.5")
    visitor.page.reload()
    expect(visitor.wait_until_idle().get_slider_input("Order (n)")).to_have_value("4")


def test_a_long_upload_replaces_the_pasted_text_and_both_are_kept(visitor):
    visitor.open_page().fill_textbox("Your text", "zebras hum")
    visitor.upload_file(b"otters swim\n" * 50_000)
    expect(visitor.app.locator(".pg-figures")).to_contain_text("50,000")
    assert "otters" in visitor.wait_until_idle().set_slider("Order (n)", 3).get_main_text()
    assert "zebras" in visitor.select_option("Corpus", "zebras hum").get_main_text()


def test_a_menu_that_was_replaced_does_not_undo_an_upload(visitor):
    """While a long text is read, the browser sends a request that still holds the old menu."""
    visitor.open_page().upload_file(b"otters swim far away\n" * 250_000)
    expect(visitor.app.locator(".pg-figures")).to_contain_text("250,000", timeout=30_000)
    assert "otters" in visitor.wait_until_idle().switch_page("score").get_main_text()


@pytest.mark.parametrize("action", ["page", "slider"])
def test_upload_survives_an_action_during_decoding(visitor, action):
    visitor.open_page().upload_file((f"{action} 하늘이 높고 맑습니다.\n" * 400_000).encode("cp949"))
    visitor.app.locator('.stApp[data-test-script-state="running"]').wait_for()
    if action == "page":
        visitor.app.locator('header a[href$="/lessons"]:visible').first.click()
    else:
        visitor.get_slider("Order (n)").press("ArrowRight")
    menu = visitor.app.get_by_role("combobox", name="Corpus").first
    expect(menu).to_have_value("corpus.txt", timeout=30_000)
    expect(visitor.wait_until_idle().get_slider_input("Order (n)")).to_have_value(
        "2" if action == "page" else "3"
    )
    visitor.page.reload()
    expect(menu).to_have_value("corpus.txt", timeout=30_000)


def test_an_upload_shows_its_encoding_and_can_be_read_in_another(visitor):
    main = visitor.open_page().app.get_by_test_id("stMain")
    visitor.upload_file(
        "가을 하늘이 높고 맑습니다. 바람이 시원하게 붑니다.".encode("cp949"), "**가을**.txt"
    )
    expect(main).to_contain_text("“**가을**.txt” was read as CP949")
    expect(main.locator(".pg-sentences")).to_contain_text("하늘이")
    expect(visitor.select_option("Encoding", "ASCII").app.get_by_role("alert")).to_contain_text(
        "line 1"
    )
    visitor.upload_file(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "photo.txt")
    expect(main).to_contain_text("“photo.txt” is not plain text")
    expect(main.locator(".pg-sentences")).to_contain_text("하늘이")
    with visitor.page.expect_download() as download:
        visitor.wait_until_idle().click_button("Model as ARPA")
    assert "가을 하늘이" in download.value.path().read_text(encoding="utf-8")


def test_on_a_phone_an_error_shows_over_the_open_sidebar(new_visitor):
    visitor = new_visitor(width=390).open_page()
    visitor.app.get_by_test_id("stExpandSidebarButton").click()
    error = visitor.wait_until_idle().set_slider("Order (n)", -1).app.get_by_role("alert")
    expect(error).to_be_in_viewport(ratio=1)
    is_topmost_script = """error => {
        const { x, y } = error.getBoundingClientRect();
        return document.elementFromPoint(x + 20, y + 10) === error }"""
    assert error.evaluate(is_topmost_script)


def test_every_page_is_in_the_menu_and_leads_to_the_next(new_visitor):
    visitor = new_visitor(width=1280, language="ko").open_page("markov")
    expect(visitor.app.locator("header a:visible")).to_have_count(len(PAGES))
    for name in ("step", "beam"):
        visitor.app.locator(".st-key-next-step a").click()
        expect(visitor.app.locator(f".st-key-page-{name}")).to_be_visible(timeout=30_000)
        visitor.wait_until_idle()


def test_streamlit_built_in_labels_are_translated(new_visitor):
    visitor = new_visitor(width=1000, language="ko").open_page("heatmap")
    header = visitor.app.get_by_test_id("stHeader")
    expect(header).to_contain_text("그 외")
    visitor.app.get_by_role("combobox", name="말뭉치").fill("no such corpus")
    expect(visitor.app.get_by_role("listbox")).to_have_text("결과 없음")
    visitor.page.keyboard.press("Escape")
    visitor.app.get_by_test_id("stMainMenuButton").click()
    expect(visitor.app.get_by_test_id("stMainMenuPopover")).to_contain_text("인쇄")
    visitor.page.keyboard.press("Escape")
    visitor.app.get_by_text("English", exact=True).click()
    expect(header).to_contain_text("more")
