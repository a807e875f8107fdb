"""The server's memory while one visitor uploads fifty different corpora and uses each."""

from collections.abc import Iterator

from benchmarks import corpora
from benchmarks.chromium import sample_server_memory
from benchmarks.timing import Row, build_memory_row
from playground.settings.limits import MEGABYTE
from tests.browser.harness import Visitor, launch_chromium, start_server

CORPUS_COUNT, CORPUS_BYTES = 50, 5 * MEGABYTE


def run_benchmarks() -> Iterator[Row]:
    with start_server() as address, sample_server_memory() as sizes, launch_chromium() as browser:
        visitor = Visitor(browser, address).open_page().set_slider("Order (n)", 3)
        for number in range(CORPUS_COUNT):
            visitor.upload_file(_build_corpus(number), f"{number}.txt")
            visitor.app.locator(".pg-chip", has_text=f"corpus{number}").wait_for()
            visitor.wait_until_idle().switch_page("step").switch_page("corpus")
    yield build_memory_row(
        "The server's peak memory over fifty 5 MB corpora, order 3", max(sizes), 1_500
    )


def _build_corpus(number: int) -> bytes:
    """Return a prefix of Brown whose vocabulary depends on `number`."""
    text = f"corpus{number}\n" + corpora.read_brown().replace("e ", f"e{number} ")
    return text.encode()[:CORPUS_BYTES]
