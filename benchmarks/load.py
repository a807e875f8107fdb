"""The heaviest work that the limits allow, on a server that is told it has 1 GB."""

import asyncio
import statistics
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace

from benchmarks import corpora
from benchmarks.chromium import find_server_process, sample_server_memory
from benchmarks.client import connect_client
from benchmarks.timing import Row, build_duration_row, build_memory_row
from playground import KneserNey, RepetitionPenalty, Strategy, Temperature
from playground.metrics.definitions import METRICS
from playground.settings import PAGES, Entry, Settings
from playground.settings.limits import LIMITS
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES
from tests.browser.harness import Visitor, launch_chromium, start_server

MEMORY_LIMIT_ENVIRONMENT = {"PLAYGROUND_MAX_MEMORY_BYTES": "1000000000"}
VISIT_COUNT = 300
LoadCase = Generator[Row, None, str]
"""Yields its rows, and returns the description for the row of its peak memory."""
PROGRESS_BAR_SELECTOR = '[class*="st-key-job-"]'


def apply_overrides(settings: Settings, values: dict[str, object]) -> Settings:
    for path, value in values.items():
        settings = replace_path_value(settings, path, value)
    return settings


BROWN_SETTINGS = Settings().select_example("brown")
HIGH_TEMPERATURE_SETTINGS = apply_overrides(
    BROWN_SETTINGS,
    {
        "model.order": 6,
        "model.smoother": KneserNey(),
        "strategies": (Entry(0, Strategy(Temperature(2))),),
        "samples": 6_000,
        "max_new_tokens": 500,
    },
)
LONG_PROMPT_SETTINGS = apply_overrides(
    Settings().select_example("town_en"),
    {
        "source.reading.tokenizer": "characters",
        "prompt": " ".join(EXAMPLES["town_en"].text().split())[:2_000],
        "samples": 10_000,
        "views.compare.metrics": tuple(METRICS),
    },
)
PENALTY_SWEEP_SETTINGS = apply_overrides(
    BROWN_SETTINGS,
    {
        "model.order": 3,
        "model.smoother": KneserNey(),
        "strategies": (Entry(0, Strategy(RepetitionPenalty())),),
        "samples": 1_000,
        "max_new_tokens": 200,
    },
)


def run_benchmarks() -> Iterator[Row]:
    with launch_chromium() as browser:
        for case in (
            _measure_brown_pages,
            _measure_high_temperature_run,
            _measure_long_prompt,
            _measure_penalty_sweep,
            _measure_large_text,
        ):
            with (
                start_server(environment=MEMORY_LIMIT_ENVIRONMENT) as address,
                sample_server_memory() as sizes,
            ):
                visitor = Visitor(browser, address)
                visitor.context.set_default_timeout(120_000)
                work = yield from case(visitor)
                visitor.context.close()
            yield build_memory_row(f"{work}: peak memory", max(sizes), 1_000)
    with start_server(environment=MEMORY_LIMIT_ENVIRONMENT) as address:
        sizes = asyncio.run(_measure_short_visits(address))
    middle, last = (f"{size / 1e6:,.0f} MB" for size in (sizes[VISIT_COUNT // 2], sizes[-1]))
    growth = sizes[-1] / sizes[VISIT_COUNT // 2]
    work, beside = f"Memory after {VISIT_COUNT} short visits", f"after {VISIT_COUNT // 2}, {middle}"
    yield Row(work, last, beside, f"{growth:.3g}× the memory", "≤ 1.1×", growth <= 1.1)


def _measure_brown_pages(visitor: Visitor) -> LoadCase:
    visitor.open_page("corpus", BROWN_SETTINGS)
    refusals = sum(len(_run_postponed_jobs(visitor.switch_page(page))) for page in PAGES)
    yield Row(
        "Refusals on Brown's ten pages", str(refusals), target="0", is_target_met=not refusals
    )
    return "Brown on every page"


def _measure_high_temperature_run(visitor: Visitor) -> LoadCase:
    run_button = visitor.open_page("compare", HIGH_TEMPERATURE_SETTINGS).app.get_by_role(
        "button", name="Run", exact=True
    )
    start = time.perf_counter()
    run_button.click()
    visitor.app.wait_for_function("bar => document.querySelector(bar)", arg=PROGRESS_BAR_SELECTOR)
    yield build_duration_row(
        "Brown 6-gram, 6,000 × 500 tokens: to the progress bar", _get_elapsed_seconds(start), 1
    )
    visitor.app.locator(PROGRESS_BAR_SELECTOR).get_by_role("button").click()
    yield build_duration_row("From Stop to an idle server", _wait_until_server_idle(), 1)
    run_button.click()
    for seed in "123":
        visitor.app.locator(PROGRESS_BAR_SELECTOR).wait_for()
        visitor.app.get_by_role("textbox", name="Seed").fill(seed)
        visitor.page.keyboard.press("Enter")
    time.sleep(2)
    visitor.page.close()
    yield build_duration_row(
        "From closing the tab, after three edits, to an idle server", _wait_until_server_idle(), 1
    )
    with measure_concurrent_latency(visitor.base_url) as times:
        _run_postponed_jobs(visitor.open_tab().open_page("compare", HIGH_TEMPERATURE_SETTINGS))
    yield build_duration_row(
        f"A bystander's {len(times)} new draws meanwhile", statistics.median(times), 0.5
    )
    yield build_duration_row("The slowest of them", max(times), 0.5)
    return "That run"


def _measure_long_prompt(visitor: Visitor) -> LoadCase:
    yield from _measure_completion(
        "A 2,000-character prompt, 10,000 samples",
        visitor.open_page("compare", LONG_PROMPT_SETTINGS),
    )
    return "That run"


def _measure_penalty_sweep(visitor: Visitor) -> LoadCase:
    start = time.perf_counter()
    visitor.open_page("tradeoffs", PENALTY_SWEEP_SETTINGS).app.get_by_role(
        "button", name="Run"
    ).wait_for()
    yield build_duration_row(
        "A link to a sweep with a penalty, to its Run button", _get_elapsed_seconds(start)
    )
    return "That link"


def _measure_large_text(visitor: Visitor) -> LoadCase:
    text = corpora.enlarge_text(corpora.read_brown(), 4).encode()[: LIMITS.text_bytes - 1_000]
    visitor.open_page().upload_file(text)
    visitor.app.get_by_text("was read as").wait_for()
    yield from _measure_completion(
        "Sparsity on 20 MB", visitor.wait_until_idle().switch_page("sparsity")
    )
    visitor.switch_page("corpus").set_slider("Order (n)", 6)
    yield from _measure_completion(
        "A 6-gram of it, and its ARPA file", visitor.click_button("ARPA")
    )
    return "Both"


def _measure_completion(work: str, visitor: Visitor) -> Iterator[Row]:
    start = time.perf_counter()
    refusals = _run_postponed_jobs(visitor)
    yield (
        Row(work, "refused, with what to lower")
        if refusals
        else build_duration_row(work, _get_elapsed_seconds(start))
    )


def _run_postponed_jobs(visitor: Visitor) -> list[str]:
    """Click every Run button, and return the errors that the page then shows."""
    while visitor.app.get_by_role("button", name="Run", exact=True).count():
        visitor.app.get_by_role("button", name="Run", exact=True).first.click()
        visitor.wait_until_idle()
    return visitor.app.locator(".pg-notice.error").all_inner_texts()


def _get_elapsed_seconds(start: float) -> float:
    return time.perf_counter() - start


def _wait_until_server_idle() -> float:
    """Return the seconds until the server uses under a fifth of a core."""
    server, start = find_server_process(), time.perf_counter()
    while server.cpu_percent(0.1) > 20:
        pass
    return _get_elapsed_seconds(start)


@contextmanager
def measure_concurrent_latency(address: str) -> Iterator[list[float]]:
    """Yield a list that receives another visitor's New draws latency twice a second."""
    times: list[float] = []
    connected, finished = threading.Event(), threading.Event()

    async def request_draws() -> None:
        async with connect_client(address) as client:
            await client.open_link(Link("step", Settings()))
            connected.set()
            while not await asyncio.to_thread(finished.wait, 0.5):
                times.append(await client.request_new_draws())

    thread = threading.Thread(target=asyncio.run, args=[request_draws()])
    thread.start()
    connected.wait(60)
    try:
        yield times
    finally:
        finished.set()
        thread.join()


async def _measure_short_visits(address: str) -> list[int]:
    """Return the server's resident bytes after each visit: a new text and two steps."""
    server, sizes, lines = find_server_process(), [], corpora.read_brown().splitlines()
    for visit in range(VISIT_COUNT):
        text = "\n".join(lines[100 * visit :][:3_000])
        async with connect_client(address) as client:
            await client.open_link(Link("step", replace(Settings().with_text(text), seed=visit)))
            await client.advance_step()
            await client.advance_step()
        sizes.append(server.memory_info().rss)
    return sizes
