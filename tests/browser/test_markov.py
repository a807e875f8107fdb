import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.text import Reading
from tests.browser.assertions import expect


def read_texts_top_to_bottom(labels):
    positioned_texts = [(label.bounding_box()["y"], label.text_content()) for label in labels.all()]
    return [text for _, text in sorted(positioned_texts)]


def test_diagram_shows_step_k_and_escapes_tokens(visitor):
    tokens = ["constructor", "NaN", '"\\N', "&amp;<b>", "__proto__"]
    settings = Settings().with_text(" ".join(tokens), Reading("lines", "whitespace"))
    visitor.open_page("markov", replace_path_value(settings, "model.smoother", pg.Mle()))
    visitor.set_slider("Steps k", 4)
    expect(visitor.app.get_by_role("heading", name="X(4)")).to_be_visible()
    states = visitor.app.locator(".markov-diagram .state")
    expect(states.locator("text:first-of-type")).to_have_text(["<s>", *tokens, "</s>"])
    expect(states.locator("text:last-of-type")).to_have_text([*["0%"] * 4, "100.0%", "0%", "0%"])
    assert (
        read_texts_top_to_bottom(visitor.app.locator(".st-key-markov-flow .role-mark text"))
        == tokens
    )


def test_the_bars_stay_in_order_as_the_keyboard_steps(visitor):
    visitor.open_page("markov")
    percent_labels = visitor.app.locator("svg.marks").first.locator(".role-mark text", has_text="%")
    for step in (4, 5, 6):
        visitor.get_slider("Steps k").press("ArrowRight")
        expect(visitor.app.get_by_role("heading", name=f"X({step})")).to_be_visible()
        visitor.wait_until_idle()
        percentages = [float(text.rstrip("%")) for text in read_texts_top_to_bottom(percent_labels)]
        assert len(percentages) == 12
        assert percentages == sorted(percentages, reverse=True)
