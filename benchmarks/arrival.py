"""The time to a new visitor's first chart, with an empty cache and a 150 ms round trip."""

import statistics
from collections.abc import Iterator

from benchmarks.chromium import time_first_chart
from benchmarks.relay import start_delay_proxy
from benchmarks.timing import Row, build_time_ratio_row
from playground.settings import Settings
from playground.settings.links import Link
from tests.browser.harness import launch_chromium, start_server

ROUND_COUNT = 5


def run_benchmarks() -> Iterator[Row]:
    with (
        launch_chromium() as browser,
        start_server() as local_address,
        start_server(script="benchmarks/bare_page.py") as local_bare_address,
        start_delay_proxy(local_address) as app_address,
        start_delay_proxy(local_bare_address) as bare_address,
    ):
        link = Link("heatmap", Settings.create_for_first_visit("en")).address(app_address).url
        urls = f"{bare_address}/?chart=heatmap", f"{app_address}/heatmap", link
        rounds = [[time_first_chart(browser, url) for url in urls] for _ in range(ROUND_COUNT + 1)]
        bare_duration, *durations = map(
            statistics.median, zip(*rounds[1:], strict=True)
        )  # Servers warm.
        for route, duration in zip(("by its address", "from a link"), durations, strict=True):
            yield build_time_ratio_row(
                f"A new visitor's heatmap, {route}", duration, "a bare page", bare_duration, 1.25
            )
