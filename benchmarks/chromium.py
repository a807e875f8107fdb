"""A visitor whose gestures are timed inside the page, and the server's memory meanwhile."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from playwright.sync_api import Browser, Locator

from tests.browser.harness import Visitor

PROBE_SCRIPT = Path(__file__).with_name("probe.js")


class TimedVisitor(Visitor):
    def __init__(self, browser: Browser, base_url: str) -> None:
        super().__init__(browser, base_url)
        self.context.add_init_script(path=PROBE_SCRIPT)

    def get_paint_times(self) -> list[float]:
        """Return the paint times in seconds since the last input, or else since navigation."""
        self.app.wait_for_function("probe.painted.length")
        probe = self.wait_until_idle().app.evaluate("probe")
        return [(timestamp - probe["pressed"]) / 1000 for timestamp in probe["painted"]]

    def measure_click(self, target: Locator, fraction: float = 0.5) -> list[float]:
        """Click at `fraction` of the width of `target`, and return the paint times."""
        self.page.mouse.move(*_get_point_in_box(target.bounding_box(), fraction))
        self.wait_until_idle().page.mouse.down()
        self.page.mouse.up()
        return self.get_paint_times()

    def measure_upload(self, content: bytes, name: str = "corpus.txt") -> float:
        """Upload a file, and return the seconds until the first chart of its text."""
        with TemporaryDirectory() as directory:  # Playwright is slow to send a large buffer.
            (path := Path(directory, name)).write_bytes(content)
            self.app.locator("input[type=file]").set_input_files(path)
            self.app.get_by_text("was read as").wait_for()
        return self.get_paint_times()[-1]

    def measure_drag_rate(
        self, slider: Locator, crossing_count: int = 4, move_count: int = 60
    ) -> float:
        """Return the redraws per second while the pointer drags `slider` back and forth.

        Each move waits until the browser has handled the previous one, once per display frame.
        """
        box, mouse = slider.bounding_box(), self.page.mouse
        mouse.move(*_get_point_in_box(box, 0.1))
        time.sleep(0.3)
        start = time.perf_counter()
        mouse.down()
        for crossing in range(crossing_count):
            mouse.move(*_get_point_in_box(box, 0.1 if crossing % 2 else 0.9), steps=move_count)
        duration = time.perf_counter() - start
        mouse.up()
        probe = self.wait_until_idle().app.evaluate("probe")
        end = probe["pressed"] + 1000 * duration
        return sum(timestamp < end for timestamp in probe["redrawn"]) / duration


def _get_point_in_box(box: Any, fraction: float) -> tuple[float, float]:
    return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


def find_server_process() -> psutil.Process:
    [server] = (child for child in psutil.Process().children() if "streamlit" in child.cmdline())
    return server


@contextmanager
def measure_server_cpu() -> Iterator[Callable[[], float]]:
    """Yield a function that returns the server's CPU seconds since the block began."""
    server = find_server_process()
    start = sum(server.cpu_times()[:2])
    yield lambda: sum(server.cpu_times()[:2]) - start


@contextmanager
def sample_server_memory() -> Iterator[list[int]]:
    """Yield a list that receives the resident bytes of the server and its parsers at 50 Hz."""
    server = find_server_process()
    sizes: list[int] = []
    finished = threading.Event()

    def sample_sizes() -> None:
        while not finished.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                sizes.append(
                    sum(process.memory_info().rss for process in [server, *server.children()])
                )

    sampler = threading.Thread(target=sample_sizes)
    sampler.start()
    try:
        yield sizes
    finally:
        finished.set()
        sampler.join()


def time_first_chart(browser: Browser, url: str) -> float:
    """Return the seconds that a visitor with an empty cache waits for a chart."""
    visitor = TimedVisitor(browser, url)
    seconds = visitor.open_url(url).get_paint_times()[0]
    visitor.context.close()
    return seconds
