from playground.settings import Settings
from tests.browser.assertions import expect


def test_typed_sentence_is_scored_and_an_open_vocabulary_removes_its_zero(visitor):
    visitor.open_page("score", Settings().with_text("I am Sam\nSam I am"))
    visitor.fill_textbox("Sentences to score", "I am Sam\nI am Pam")
    visitor.click_button("Use an open vocabulary")
    visitor.click_button("I am Pam")
    equation = visitor.app.locator(".pg-equation")
    expect(equation).to_contain_text("P( Pam | am )= (0 + 0.01) / (2 + 0.01 × 5)")
    for _ in range(2):  # The same bar, before and after a click elsewhere.
        visitor.app.locator("svg.marks .mark-rect").last.locator("path").first.click()
        expect(equation).to_contain_text("P( I | <s> )")
        visitor.wait_until_idle().app.locator(".st-key-score-chain button", has_text="Pam").click()
        expect(equation).to_contain_text("P( Pam | am )")
        visitor.wait_until_idle()
