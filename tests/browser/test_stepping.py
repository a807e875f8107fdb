"""The cursor of Step, Beam and Markov: quick presses, a suspended server, and saving."""

from contextlib import contextmanager
from dataclasses import replace

import psutil
import pytest

import playground as pg
from playground.settings import Entry, Settings
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect
from tests.browser.test_links import read_share_link

WORDS = [f"w{index}" for index in range(60)]
CHAIN_SETTINGS = replace(
    replace_path_value(Settings().with_text(" ".join(WORDS)), "model.smoother", pg.Mle()),
    prompt="",
    max_new_tokens=50,
    strategies=(Entry(0, pg.Strategy(pg.Greedy())), Entry(1, pg.Beam(2))),
)


def open_at_start(visitor, page):
    visitor.open_page(
        page,
        replace_path_value(
            replace_path_value(CHAIN_SETTINGS, "views.beam.step", 0), "views.markov.steps", 0
        ),
    )
    if page == "markov":
        visitor.get_slider("Steps k").focus()
    return visitor


def press_key(visitor, key, count):
    for _ in range(count):
        visitor.page.keyboard.press(key)


def expect_step(visitor, page, step):
    """Assert that the page's text and its chart both show `step`."""
    app, chart = visitor.app, visitor.app.locator("svg.marks").first
    if page == "step":
        sentence = app.locator(".step-sentence").first.locator("[data-pick]")
        expect(sentence).to_have_text(WORDS[:step])
    elif page == "beam":
        expect(app.get_by_text(f"Step {step} took")).to_be_visible()
    else:
        expect(app.get_by_role("heading", name=f"X({step})")).to_be_visible()
    expect(
        chart.get_by_text(f"► w{step}" if page == "step" else f"w{step - 1}").first
    ).to_be_attached()


@contextmanager
def suspend_server(address):
    port_flag = f"--server.port={address.rpartition(':')[2]}"
    (process,) = (child for child in psutil.Process().children() if port_flag in child.cmdline())
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.mark.parametrize("page", ["step", "beam", "markov"])
def test_steps_need_no_server_and_later_ones_wait_for_it(visitor, server, page):
    open_at_start(visitor, page)
    with suspend_server(server):
        press_key(visitor, "ArrowRight", 5)
        expect_step(visitor, page, 5)
        press_key(visitor, "ArrowLeft", 2)
        expect_step(visitor, page, 3)
        press_key(visitor, "ArrowRight", 40)  # Beyond the prefetched frames.
    expect_step(visitor, page, 43)
    expect_step(visitor.reload_page(), page, 43)


@pytest.mark.parametrize("page", ["step", "beam"])
def test_current_step_is_kept_in_a_link_and_across_pages(visitor, page):
    press_key(open_at_start(visitor, page), "ArrowRight", 4)
    link = Link.from_code(read_share_link(visitor).partition("?s=")[2])
    assert getattr(link.settings.views, page).step == 4
    visitor.page.keyboard.press("Escape")
    visitor.wait_until_idle().app.locator("[data-transport=next]").click(click_count=2)
    expect_step(visitor.switch_page("heatmap").switch_page(page), page, 6)


def test_key_presses_immediately_after_another_action_are_kept(visitor):
    open_at_start(visitor, "step").page.keyboard.press("n")
    press_key(visitor, "ArrowRight", 3)
    expect_step(visitor, "step", 3)
    expect(visitor.app.locator(".step-legend")).to_contain_text("Sample 2")


def test_new_sample_stops_playback(visitor):
    open_at_start(visitor, "step").page.keyboard.press("p")
    expect(visitor.app.get_by_role("button", name="Pause")).to_be_visible()
    visitor.page.keyboard.press("n")
    expect(visitor.app.get_by_role("button", name="Play")).to_be_visible()


def test_step_survives_a_lost_session(visitor):
    press_key(open_at_start(visitor, "step"), "ArrowRight", 2)
    expect_step(visitor.reconnect_socket().wait_until_idle(), "step", 2)
    press_key(visitor, "ArrowRight", 1)
    expect_step(visitor, "step", 3)


def test_a_step_that_is_reported_without_a_connection_is_kept(visitor):
    press_key(open_at_start(visitor, "step"), "ArrowRight", 2)
    report_cursor_on_disconnection = """app => new MutationObserver(
        () => document.dispatchEvent(new Event('visibilitychange'))
    ).observe(app, { attributeFilter: ['data-test-connection-state'] })"""
    visitor.app.locator(".stApp").evaluate(report_cursor_on_disconnection)
    expect_step(visitor.reconnect_socket().wait_until_idle(), "step", 2)
    expect_step(visitor.click_button("Share").reload_page(), "step", 2)


def test_click_in_the_same_tick_as_the_cursor_report_takes_effect(visitor):
    press_key(open_at_start(visitor, "step"), "ArrowRight", 1)
    visitor.app.locator(".st-key-editor-button button:visible").evaluate(
        "button => { document.dispatchEvent(new Event('visibilitychange')); button.click(); }"
    )
    expect(visitor.app.locator(".st-key-editor-panel")).to_be_visible()


@pytest.mark.parametrize("page", ["step", "beam"])
def test_stepped_charts_equal_those_of_a_fresh_page(visitor, page):
    def list_marks():
        describe_marks_script = """marks => marks.map((mark) => mark.textContent
            + [...mark.attributes].map(({ name, value }) => `${name}=${value}`).sort())"""
        return sorted(
            visitor.app.locator("svg.marks .role-mark > *").evaluate_all(describe_marks_script)
        )

    settings = replace_path_value(Settings.create_for_first_visit("en"), "views.beam.step", 0)
    visitor.open_page(page, replace_path_value(settings, "views.step.opened", 5))
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        visitor.page.keyboard.press(key)
        visitor.wait_until_idle()
    stepped_marks = list_marks()
    visitor.click_button("Share").reload_page()
    assert list_marks() == stepped_marks
