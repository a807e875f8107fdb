from tests.browser.assertions import expect


def test_paste_is_counted_immediately_and_bars_and_tokens_are_clickable(visitor):
    visitor.open_page()
    bars, sentence = visitor.app.locator(".pg-next"), visitor.app.locator(".pg-draft")
    expect(bars).to_be_in_viewport(ratio=1)
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.page.evaluate("navigator.clipboard.writeText('we sail home\\nwe sail on\\nwe <b>row')")
    visitor.app.get_by_role("textbox", name="Your text", exact=True).click()
    visitor.page.keyboard.press("Control+V")
    expect(bars).to_contain_text("sail2 of 3")
    visitor.fill_textbox("Prompt", "we")

    bars.get_by_role("button", name="sail").click()
    expect(bars).to_contain_text("home1 of 2")
    expect(sentence).to_have_text("<s>wesail…")
    sentence.get_by_role("button", name="sail").click()
    expect(bars.locator(".marked")).to_have_text("sail")
    visitor.click_button("Write a sentence")
    expect(sentence).to_contain_text("</s>")

    visitor.select_option("Tokens", "Subwords")
    visitor.set_slider("Number of subwords", 16)
    expect(visitor.app.get_by_text("1 in all")).to_be_visible()
