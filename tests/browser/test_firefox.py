"""The main workflow in Firefox, including storage, a lost session and a link."""

import os

import pytest

import playground as pg
from playground.settings.links import Link
from tests.browser import firefox
from tests.browser.firefox import ARROW_RIGHT, ENTER, TAB
from tests.browser.test_journey import USER_TEXT
from tests.browser.test_stepping import CHAIN_SETTINGS

TEXTAREA_SELECTOR = 'textarea[aria-label="Your text"]'


def test_from_pasted_text_to_a_shared_comparison(server):
    if firefox.find_firefox() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on the PATH")
    model = pg.suggest_model(pg.Corpus.from_text(USER_TEXT))
    with firefox.launch_firefox() as tab:
        tab.open_url(server).type_text(TEXTAREA_SELECTOR, USER_TEXT.replace("\n", ENTER) + TAB)
        tab.wait_for_text(".pg-sentences", "otters").wait_until_idle()
        tab.open_url(f"{server}/heatmap").wait_for_text(".st-key-page-heatmap", "zebras")

        tab.open_url(f"{server}/step").type_text(
            'input[aria-label="Prompt"]', "otters" + ENTER
        ).wait_until_idle()
        tab.evaluate_expression("socketControl.dropSession = true; socketControl.socket.close()")
        tab.wait_until("socketControl.socket.readyState === WebSocket.OPEN").wait_until_idle()
        tab.type_text('input[aria-label="p: exact value"]', "0.5" + ENTER)
        kept_count = (pg.Strategy(pg.TopP(0.5)).apply(model.distribution("otters")) > 0).sum()
        tab.wait_for_text(
            ".step-panel[data-scope='5']", f"{kept_count} of {len(model.vocabulary)} kept"
        ).wait_until_idle()

        tab.open_url(f"{server}/compare").wait_for_text(".pg-comparison", "Top-p 0.5")
        tab.click_element(".st-key-share button").wait_until(
            "document.querySelector('.pg-link input')"
        )
        link = tab.evaluate_expression("document.querySelector('.pg-link input').value")
        tab.open_url(server).type_text(TEXTAREA_SELECTOR, "moles dig").reload_page().wait_for_text(
            ".pg-sentences", "moles"
        ).wait_until_idle()
        tab.open_url(link).wait_for_text(".pg-comparison", "otters")
        assert tab.evaluate_expression("location.search") == ""


def test_quick_presses_step_and_move_a_slider(server):
    if firefox.find_firefox() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on the PATH")
    with firefox.launch_firefox() as tab:
        tab.open_url(Link("step", CHAIN_SETTINGS).address(server).url).press_keys(ARROW_RIGHT * 5)
        tab.wait_for_text(".step-sentence", "w4").wait_for_text("svg.marks", "► w5")
        tab.open_url(f"{server}/markov").evaluate_expression(
            "document.querySelector('.stMain [type=range]').focus()"
        )
        tab.press_keys(ARROW_RIGHT * 4).wait_for_text(".st-key-markov-now-heading", "X(7)")
        tab.wait_for_text(".st-key-markov-now svg.marks", "w6")
