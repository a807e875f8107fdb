"""From a gesture in Chromium to the first paint of its result. No click repeats a value."""

import statistics
from collections.abc import Callable, Iterator
from typing import NamedTuple

from playwright.sync_api import Browser

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor, sample_server_memory
from benchmarks.figures import SLIDER_LABELS
from benchmarks.timing import Row, build_duration_row, build_memory_row, build_time_ratio_row
from playground.settings import PAGES, Settings
from tests.browser.harness import launch_chromium, start_server

ROUND_COUNT = 11
SLIDER_FRACTIONS = [
    0.15 + 0.7 * (7 * number % ROUND_COUNT) / ROUND_COUNT for number in range(ROUND_COUNT)
]

TimedAction = Callable[[TimedVisitor, float], float]


class Gesture(NamedTuple):
    name: str
    page: str
    app_action: TimedAction
    baseline_action: TimedAction
    max_ratio: float = 1.5
    """The target for the app's time divided by the bare page's."""


def _create_slider_action(page: str) -> TimedAction:
    return lambda visitor, fraction: visitor.measure_click(
        visitor.get_slider(SLIDER_LABELS[page]), fraction
    )[0]


def _click_bare_slider(visitor: TimedVisitor, fraction: float) -> float:
    return visitor.measure_click(
        visitor.app.get_by_test_id("stSlider").locator("> div").last, fraction
    )[0]


def _click_bare_button(visitor: TimedVisitor, _: float) -> float:
    return visitor.measure_click(visitor.app.get_by_role("button", name="Next"))[0]


def _click_step_button(visitor: TimedVisitor, _: float) -> float:
    visitor.click_button("New draws").click_button("Reset")
    return visitor.measure_click(visitor.app.locator("[data-transport=next]"))[0]


GESTURES = [
    Gesture(
        "Heatmap, the smoother's slider",
        "heatmap",
        _create_slider_action("heatmap"),
        _click_bare_slider,
    ),
    Gesture(
        "Step, the slider for top-p", "step", _create_slider_action("step"), _click_bare_slider
    ),
    Gesture(
        "Step, the button that moves six strategies",
        "step",
        _click_step_button,
        _click_bare_button,
        1.3,
    ),
]


def run_benchmarks() -> Iterator[Row]:
    with launch_chromium() as browser:
        yield from _measure_first_views(browser)
        with (
            start_server() as address,
            start_server(script="benchmarks/bare_page.py") as bare_address,
        ):
            small = TimedVisitor(browser, address).open_page("corpus", _build_reference_settings())
            brown = TimedVisitor(browser, address).open_page()
            _upload_brown(brown)
            bare = TimedVisitor(browser, bare_address)
            for gesture in GESTURES:
                bare.open_url(f"{bare_address}/?chart={gesture.page}")
                yield from _compare_with_bare_page(
                    gesture, small.switch_page(gesture.page), brown.switch_page(gesture.page), bare
                )


def _compare_with_bare_page(
    gesture: Gesture, small: TimedVisitor, brown: TimedVisitor, bare: TimedVisitor
) -> Iterator[Row]:
    trials = (
        (gesture.app_action, small),
        (gesture.app_action, brown),
        (gesture.baseline_action, bare),
    )
    times = [
        [action(visitor, fraction) for action, visitor in trials] for fraction in SLIDER_FRACTIONS
    ]
    small_duration, brown_duration, bare_duration = map(statistics.median, zip(*times, strict=True))
    yield build_time_ratio_row(
        gesture.name, small_duration, "a bare page", bare_duration, gesture.max_ratio
    )
    yield build_time_ratio_row(
        "The same on Brown", brown_duration, "12 sentences", small_duration, 1.25
    )


def _measure_first_views(browser: Browser) -> Iterator[Row]:
    with start_server() as address, sample_server_memory() as sizes:
        visitor = TimedVisitor(browser, address).open_page()
        yield build_duration_row("The first chart of a cold server", visitor.get_paint_times()[0])
        total_duration = (
            _upload_brown(visitor) + visitor.switch_page("heatmap").get_paint_times()[-1]
        )
        yield build_duration_row("Brown uploaded, and then its heatmap shown", total_duration, 3)
        yield build_memory_row("The server's peak memory meanwhile", max(sizes), 600)
        for page in PAGES:
            if page not in ("corpus", "lessons", "heatmap"):
                paints, limit = (
                    visitor.switch_page(page).get_paint_times(),
                    4 if page == "sparsity" else None,
                )
                yield build_duration_row(f"The first view on Brown: {page}", paints[-1], limit)
                if page == "sparsity":
                    yield build_duration_row("The same, to its first chart", paints[0], 1)
    visitor.context.close()


def _build_reference_settings() -> Settings:
    text, prompt = corpora.read_reference_text()
    return Settings(prompt=prompt).with_text(text)


def _upload_brown(visitor: TimedVisitor) -> float:
    return visitor.measure_upload(corpora.read_brown().encode())
