"""Uploads in a browser: rejection, Stop, a closed tab, and the round trip of an ARPA file."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from playground.settings import Settings
from playground.settings.paths import replace_path_value
from tests.browser.assertions import expect
from tests.browser.harness import Visitor, start_server
from tests.browser.test_links import read_share_link
from tests.runtime.oversized_files import build_distant_cell_workbook
from tests.text.formats.files import ENGLISH_PARAGRAPHS, build_pdf


def wait_for_busy_parser(server):
    """Return the child of `server` that is using CPU time."""
    for _ in range(300):
        for child in server.children():
            with suppress(psutil.NoSuchProcess):
                if child.cpu_percent(0.1) > 0:
                    return child
        time.sleep(0.05)
    raise AssertionError("no parser is running")


def test_rejection_stop_and_a_closed_tab_keep_the_text_and_terminate_the_parser(browser):
    long_pdf = build_pdf([ENGLISH_PARAGRAPHS * 12] * 2_000)
    with start_server(environment={"PLAYGROUND_MAX_PARSER_SECONDS": "100"}) as address:
        port_flag = f"--server.port={address.rpartition(':')[2]}"
        (server,) = (child for child in psutil.Process().children() if port_flag in child.cmdline())
        visitor = Visitor(browser, address).open_page(
            "corpus", Settings().with_text("Working text.")
        )
        text_box = visitor.app.get_by_role("textbox", name="Your text")
        visitor.upload_file(build_distant_cell_workbook(), "far.xlsx")
        expect(visitor.app.locator(".pg-notice.error")).to_contain_text(
            "Reading “far.xlsx” needs more than the limit", timeout=60_000
        )
        expect(text_box).to_have_value("Working text.")

        stop_button = visitor.app.locator('[class*="st-key-job-"]').get_by_role("button")
        visitor.wait_until_idle().upload_file(long_pdf, "long.pdf")
        stop_button.first.wait_for()
        parser = wait_for_busy_parser(server)
        stop_button.click()
        visitor.app.get_by_text("Stopped.").first.wait_for()
        assert not parser.is_running()
        expect(text_box).to_have_value("Working text.")

        visitor.wait_until_idle().app.get_by_role("button", name="Run", exact=True).first.click()
        stop_button.first.wait_for()
        parser = wait_for_busy_parser(server)
        visitor.page.close()
        parser.wait(30)
        visitor.close()


def test_an_arpa_file_keeps_its_scores_through_download_upload_reload_and_link(
    visitor, new_visitor
):
    def get_scores(visitor):
        """Return the last token's probability and surprisal, and the sentence's probability."""
        return visitor.app.locator(".st-key-score-chain").inner_text().split()[-3:]

    settings = Settings().select_example("garden_ko")
    settings = replace_path_value(settings, "source.reading.tokenizer", "subwords")
    visitor.open_page("corpus", settings)
    with visitor.page.expect_download() as download:
        visitor.app.get_by_role("button", name="Model as ARPA").click()
    arpa_bytes = Path(download.value.path()).read_bytes()
    visitor.switch_page("score")
    visitor.fill_textbox("Sentences to score", "우리 고양이는 생선을 잡니다")
    expected = get_scores(visitor)
    assert float(expected[-1]) > 0

    visitor.switch_page("corpus").upload_file(arpa_bytes, "model.arpa")
    visitor.app.get_by_text("was read as an ARPA model").first.wait_for()
    visitor.wait_until_idle().switch_page("score")
    visitor.fill_textbox("Sentences to score", "우리 고양이는 생선을 잡니다")
    assert get_scores(visitor) == expected
    visitor.reload_page()
    assert get_scores(visitor) == expected
    recipient = new_visitor().open_url(read_share_link(visitor))
    assert get_scores(recipient) == expected
