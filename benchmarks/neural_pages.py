"""The Step page on the default neural model, from a gesture in Chromium to the painted result."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.chromium import TimedVisitor, sample_server_memory
from benchmarks.timing import Row, build_duration_row, build_memory_row
from playground.settings import Settings
from tests.browser.harness import launch_chromium, start_server

STEP_COUNT = 11
SETTINGS = replace(
    Settings(),
    model_kind="neural",
    prompt="The best way to learn is",
    max_new_tokens=2 * STEP_COUNT,
)


def run_benchmarks() -> Iterator[Row]:
    with launch_chromium() as browser, start_server() as address, sample_server_memory() as sizes:
        visitor = TimedVisitor(browser, address)
        visitor.context.set_default_timeout(600_000)  # The weights may have to be downloaded.
        visitor.open_page("step", SETTINGS)
        visitor.app.get_by_role("button", name="Run", exact=True).click()  # To load the model.
        visitor.wait_until_idle()
        slider = visitor.get_slider("p")
        moves = [
            visitor.measure_click(slider, 0.5 + 0.04 * number)[0] for number in range(STEP_COUNT)
        ]
        yield build_duration_row(
            "Step on a network, a slider that changes no token", statistics.median(moves)
        )
        button = visitor.app.locator("[data-transport=next]")
        clicks = [visitor.measure_click(button)[0] for _ in range(STEP_COUNT)]
        yield build_duration_row(
            "The button that moves six strategies", statistics.median(clicks), 0.3
        )
        yield build_duration_row("The slowest of those clicks", max(clicks))
        yield build_memory_row("The server's peak memory meanwhile", max(sizes), 2_000)
