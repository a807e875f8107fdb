"""Dragging and stepping with 150 ms to the server, beside release 2.0.0 in the same run."""

import io
import re
import statistics
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor, measure_server_cpu, time_first_chart
from benchmarks.relay import start_delay_proxy
from benchmarks.timing import Row, build_time_ratio_row, format_duration
from playground.settings import Settings
from tests.browser.harness import ROOT, launch_chromium, start_server

BASELINE_COMMIT, BASELINE_NAME = "688ebdd", "2.0.0"
SLIDER_LABELS: dict[str, Any] = {
    "heatmap": re.compile("^(k|Discount.*)$"),
    "step": "p",
    "markov": "Steps k",
    "compare": "Temperature",
}
"""A tiny text gets add-k, and Brown gets Kneser-Ney."""
STEP_COUNT, ARRIVAL_ROUNDS = 5, 5
TARGET_SECONDS = {"paint": 0.033, "step CPU": 0.015, "hover CPU": 0.25, "repeated hover CPU": 0.05}
DESCRIPTIONS = {
    "paint": "a step, to its paint",
    "step CPU": "the server's CPU for a step",
    "hover CPU": "the server's CPU for a slider's first frames",
    "repeated hover CPU": "the same for a second visitor",
}

Measurements = dict[tuple[str, str], float]
"""By subject and quantity."""


def run_benchmarks() -> Iterator[Row]:
    with launch_chromium() as browser, _check_out_baseline() as baseline_directory:
        ours, theirs = (_measure_checkout(browser, path) for path in (ROOT, baseline_directory))
    for (subject, quantity), value in ours.items():
        baseline = theirs[subject, quantity]
        if quantity == "redraws":
            work, ratio = f"{subject}, redraws a second in a drag", value / max(baseline, 0.1)
            cells = f"{value:.1f}", f"{BASELINE_NAME}, {baseline:.1f}", f"{ratio:.3g}× the rate"
            yield Row(work, *cells, "≥ 50, or 3×", value >= 50 or ratio >= 3)
        elif quantity == "arrival":
            yield build_time_ratio_row(
                f"{subject}, a new visitor's first chart", value, BASELINE_NAME, baseline, 1
            )
        else:
            work, limit = f"{subject}, {DESCRIPTIONS[quantity]}", TARGET_SECONDS[quantity]
            beside = f"{BASELINE_NAME}, {format_duration(baseline)}"
            yield Row(
                work,
                format_duration(value),
                beside,
                "",
                f"≤ {format_duration(limit)}",
                value <= limit,
            )


@contextmanager
def _check_out_baseline() -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", BASELINE_COMMIT], cwd=ROOT)
    with TemporaryDirectory() as directory, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(directory, filter="data")
        yield Path(directory)


def _measure_checkout(browser: Browser, directory: Path) -> Measurements:
    results: Measurements = {}
    environment = {"PYTHONPATH": str(directory)}
    with (
        start_server(directory=directory, environment=environment) as local_address,
        start_delay_proxy(local_address) as address,
    ):
        durations = [
            time_first_chart(browser, f"{address}/heatmap") for _ in range(ARRIVAL_ROUNDS + 1)
        ]
        results["Heatmap", "arrival"] = statistics.median(
            durations[1:]
        )  # The first warms the server.
        text, prompt = corpora.read_reference_text()
        settings = Settings(prompt=prompt).with_text(text)
        for quantity in ("hover CPU", "repeated hover CPU"):
            visitor = TimedVisitor(browser, address).open_page("corpus", settings)
            for page in ("heatmap", "step"):
                results[page.capitalize(), quantity] = _measure_hover(
                    visitor.switch_page(page), page
                )
            visitor.context.close()
        visitor = TimedVisitor(browser, address).open_page("corpus", settings)
        visitor.context.set_default_timeout(120_000)
        for page in ("step", "beam", "markov"):
            results |= _measure_steps(visitor.switch_page(page), page)
        visitor.switch_page("step").click_button("Reset")
        for corpus in ("12 sentences", "Brown"):
            if corpus == "Brown":
                visitor.switch_page("corpus").measure_upload(corpora.read_brown().encode())
            for page in SLIDER_LABELS:
                subject = f"{page.capitalize()} on {corpus}"
                results[subject, "redraws"] = _measure_drag(visitor.switch_page(page), page)
        visitor.context.close()
    return results


def _measure_hover(visitor: TimedVisitor, page: str) -> float:
    with measure_server_cpu() as get_cpu_seconds:
        visitor.get_slider(SLIDER_LABELS[page]).hover()
        visitor.page.wait_for_timeout(4_000)
        visitor.wait_until_idle().page.mouse.move(0, 0)
        return get_cpu_seconds()


def _measure_steps(visitor: TimedVisitor, page: str) -> Measurements:
    """Measure steps 2 s apart. The CPU time includes the report of the last position."""
    if page == "markov":
        visitor.get_slider("Steps k").focus()
    else:
        visitor.page.keyboard.press("Home")
    visitor.page.wait_for_timeout(5_000)
    paints = []
    with measure_server_cpu() as get_cpu_seconds:
        for _ in range(STEP_COUNT):
            visitor.page.keyboard.press("ArrowRight")
            visitor.page.wait_for_timeout(2_000)
            paints.append(visitor.get_paint_times()[0])
        visitor.page.wait_for_timeout(3_000)
        values = {"paint": statistics.median(paints), "step CPU": get_cpu_seconds() / STEP_COUNT}
    return {(page.capitalize(), quantity): value for quantity, value in values.items()}


def _measure_drag(visitor: TimedVisitor, page: str) -> float:
    if page == "compare":
        visitor.app.locator(".pg-comparison button", has_text="Temperature").last.click()
    return visitor.wait_until_idle().measure_drag_rate(visitor.get_slider(SLIDER_LABELS[page]))
