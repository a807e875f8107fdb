"""Dragging a slider through precomputed frames."""

import re

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect

SAM_SETTINGS = Settings().with_text("I am Sam\nSam I am\nI do not like eggs")


def preload_frames(visitor, label):
    """Load all frames of the slider `label`, and start counting requests.

    Return a function that moves the pointer to a fraction of the slider's width.
    """
    visitor.get_slider(label).hover()
    visitor.wait_until_idle().get_slider(label).dispatch_event("pointerdown")
    visitor.page.wait_for_function("!document.documentElement.hasAttribute('data-loading')")
    visitor.get_slider(label).dispatch_event("pointerup")
    visitor.wait_until_idle()
    visitor.page.evaluate("""() => {
      const send = WebSocket.prototype.send;
      window.requestCount = 0;
      WebSocket.prototype.send = function (message) { requestCount++; send.call(this, message); };
    }""")
    box = visitor.get_slider(label).bounding_box()
    return lambda fraction: visitor.page.mouse.move(
        box["x"] + fraction * box["width"], box["y"] + 10
    )


def read_chart_paths(visitor):
    return visitor.app.locator("svg.marks .role-mark path").evaluate_all(
        "paths => paths.map((path) => [path.getAttribute('d'), path.getAttribute('fill')])"
    )


def test_drag_updates_the_heatmap_and_its_numbers_without_a_request(visitor):
    visitor.open_page("heatmap", SAM_SETTINGS)
    equation, numbers = visitor.app.locator(".pg-equation"), visitor.app.locator("svg.marks text")
    initial_paths, move_pointer = read_chart_paths(visitor), preload_frames(visitor, "k")
    move_pointer(0.5)
    visitor.page.mouse.down()
    move_pointer(1.1)
    expect(equation).to_contain_text("(2 + 10) / (3 + 10 × 8)= 0.1446")
    expect(numbers.filter(has_text="0.145")).to_have_count(2)
    expect(visitor.app.locator(".st-key-heatmap-knobs dd")).to_contain_text("72.3%")  # 60 / 83
    assert visitor.page.evaluate("requestCount") == 0
    visitor.page.mouse.up()
    expect(visitor.wait_until_idle().app.locator(".pg-table").first).to_contain_text(
        "(2 + 10) / (3 + 10 × 8)"
    )
    visitor.click_button("Undo")
    expect(equation).to_contain_text("(2 + 0.01)")
    assert read_chart_paths(visitor) == initial_paths


def test_rejected_value_leaves_the_chart_unchanged(visitor):
    visitor.open_page(
        "heatmap", replace_path_value(SAM_SETTINGS, "model.smoother", pg.Interpolation((0, 1)))
    )
    label = (
        visitor.app.locator(".st-key-heatmap-knobs")
        .get_by_role("slider")
        .last.get_attribute("aria-label")
    )
    equation = visitor.app.locator(".pg-equation")
    initial_state, move_pointer = (
        (equation.inner_text(), read_chart_paths(visitor)),
        preload_frames(visitor, label),
    )
    move_pointer(0.9)
    visitor.page.mouse.down()
    move_pointer(-0.1)  # All weights are 0.
    visitor.page.mouse.up()
    expect(visitor.wait_until_idle().app.get_by_role("alert")).to_be_visible()
    assert (equation.inner_text(), read_chart_paths(visitor)) == initial_state


def test_arrow_keys_update_the_chain_immediately_and_match_the_server_render(visitor):
    visitor.open_page("markov", replace_path_value(SAM_SETTINGS, "model.smoother", pg.Mle()))
    preload_frames(visitor, "Steps k")
    visitor.get_slider("Steps k").focus()
    end_node = visitor.app.locator(".markov-diagram .state", has_text="</s>")
    for _ in range(2):
        visitor.page.keyboard.down("ArrowLeft")
    expect(visitor.app.get_by_role("heading", name="X(1)")).to_be_visible()
    expect(end_node.locator("text").last).to_have_text("0%")
    expect(visitor.app.locator("svg.marks").first.locator("text", has_text="66.7%")).to_have_count(
        1
    )
    visitor.page.keyboard.up("ArrowLeft")
    client_paths = read_chart_paths(visitor.wait_until_idle())
    expect(visitor.reload_page().get_slider_input("Steps k")).to_have_value("1")
    assert sorted(map(str, read_chart_paths(visitor))) == sorted(map(str, client_paths))


def test_a_drag_after_a_change_of_smoother_shows_the_new_smoother(visitor):
    """Neither smoother has a parameter, so `hash` does not distinguish them."""
    settings = replace_path_value(SAM_SETTINGS, "model.smoother", pg.Mle())
    visitor.open_page("markov", replace_path_value(settings, "views.markov.steps", 2))
    preload_frames(visitor, "Steps k")
    visitor.select_option("Smoothing", "Witten-Bell")
    visitor.get_slider("Steps k").focus()
    visitor.page.keyboard.down("ArrowLeft")
    expect(visitor.app.get_by_role("heading", name="X(1)")).to_be_visible()
    # P(</s> | <s>) = (0 + 2 × P(</s>)) / (3 + 2), with P(</s>) = (3 + 8 / 8) / (14 + 8).
    end_node = visitor.app.locator(".markov-diagram .state", has_text="</s>")
    expect(end_node.locator("text").last).to_have_text(re.compile(r"^7(\.3)?%"), timeout=2_000)
    visitor.page.keyboard.up("ArrowLeft")


def test_slider_input_and_equation_agree_throughout_a_drag(visitor):
    """The drag starts before any frame is loaded."""
    visitor.open_page("heatmap", SAM_SETTINGS)
    box, mouse = visitor.get_slider("k").bounding_box(), visitor.page.mouse
    read_values_script = """() => [
      document.querySelector('.st-key-heatmap-knobs [type=text]').value,
      document.querySelector('.pg-equation').textContent.match(/\\(2 \\+ ([^)]*)\\)/)[1],
    ]"""
    mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 10)
    mouse.down()
    values = []
    for index in range(60):
        mouse.move(box["x"] + (0.5 + index / 130) * box["width"], box["y"] + 10)
        values.append(visitor.page.evaluate(read_values_script))
        visitor.page.wait_for_timeout(30)
    mouse.up()
    assert [pair for pair in values if float(pair[0]) != float(pair[1])] == []
    assert len({pair[0] for pair in values}) > 5


def test_a_touch_drags_a_slider(new_visitor):
    visitor = new_visitor(width=390).open_page("heatmap", SAM_SETTINGS)
    box, devtools = (
        visitor.get_slider("k").bounding_box(),
        visitor.context.new_cdp_session(visitor.page),
    )
    devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for phase, fraction in [
        ("Start", 0.5),
        ("Move", 0.7),
        ("Move", 0.9),
        ("Move", 1),
        ("End", None),
    ]:
        points = [{"x": box["x"] + fraction * box["width"], "y": box["y"] + 10}] if fraction else []
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})
    expect(visitor.wait_until_idle().app.locator(".pg-equation")).to_contain_text("(2 + 10)")
    expect(visitor.reload_page().get_slider_input("k")).to_have_value("10")
