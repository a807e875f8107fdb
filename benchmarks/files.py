"""Uploads: the time to a first chart and its growth, and what the parser's limits cost and save."""

import csv
import io
import random
import statistics
import textwrap
import time
from collections.abc import Callable, Iterator
from html import escape
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor, sample_server_memory
from benchmarks.load import MEMORY_LIMIT_ENVIRONMENT, measure_concurrent_latency
from benchmarks.timing import (
    Row,
    build_duration_row,
    build_memory_row,
    build_time_ratio_row,
    measure_medians,
    measure_seconds,
)
from playground import Corpus
from playground.text.formats import Selection, read_document
from playground_ui.runtime.parsing.dispatch import parse_file
from tests.browser.harness import Visitor, launch_chromium, start_server
from tests.runtime.oversized_files import OVERSIZED_FILES, build_distinct_words, build_workbook
from tests.text.formats.files import build_docx, build_pdf

LINES_PER_PAGE, WORDS_PER_PAGE = 45, 500
LIMIT_ERROR_TEXT = "more than the limit"


def _iterate_sentences(word_count: int) -> Iterator[str]:
    for line in cycle(corpora.read_brown().splitlines()):
        yield line.capitalize()
        if (word_count := word_count - line.count(" ") - 1) <= 0:
            return


def _build_paragraphs(page_count: int) -> list[str]:
    sentences = list(_iterate_sentences(page_count * WORDS_PER_PAGE))
    return [" ".join(sentences[first : first + 5]) for first in range(0, len(sentences), 5)]


def _build_pdf(page_count: int) -> bytes:
    lines = (
        line
        for paragraph in _build_paragraphs(2 * page_count)
        for line in textwrap.wrap(paragraph, 90)
    )
    return build_pdf(
        [[*islice(lines, LINES_PER_PAGE), "", str(page)] for page in range(page_count)]
    )


def _build_chat(message_count: int) -> bytes:
    words = cycle(corpora.build_korean_prose().split())
    line = "[{}] [오후 9:{:02}] {}\r\n".format
    texts = (" ".join(islice(words, 1 + number % 7)) for number in range(message_count))
    return "".join(map(line, cycle(["참새", "까치"]), cycle(range(60)), texts)).encode()


def _build_csv(row_count: int) -> bytes:
    file = io.StringIO()
    reviews = islice(enumerate(_iterate_sentences(30 * row_count)), row_count)
    csv.writer(file).writerows([("id", "review"), *reviews])
    return file.getvalue().encode()


FILE_CASES: list[tuple[str, str, Callable[[int], bytes], int]] = [
    ("A PDF of {:,} pages", "a.pdf", _build_pdf, 300),
    (
        "A Word file of {:,} pages",
        "a.docx",
        lambda pages: build_docx(_build_paragraphs(pages)),
        300,
    ),
    ("A chat of {:,} messages", "a.txt", _build_chat, 200_000),
    ("A CSV file of {:,} reviews", "a.csv", _build_csv, 50_000),
]


def _build_large_workbook(row_count: int) -> bytes:
    """Return a workbook with a sentence and thirty numbers in each row."""
    numbers, rows = random.Random(0), []
    for sentence in islice(_iterate_sentences(30 * row_count), row_count):
        cells = "".join(f"<c><v>{numbers.randrange(10**6)}</v></c>" for _ in range(30))
        rows.append(f'<row><c t="inlineStr"><is><t>{escape(sentence)}</t></is></c>{cells}</row>')
    return build_workbook("".join(rows))


def run_benchmarks() -> Iterator[Row]:
    yield from measure_formats()
    yield from measure_parser_overhead()
    yield from measure_limits()


def measure_parser_overhead() -> Iterator[Row]:
    for description, name, build_file, size in FILE_CASES:
        data = build_file(size // 100)
        in_child, in_process = measure_medians(
            lambda _, data=data, name=name: parse_file(data, name, Selection(), None),
            lambda _, data=data, name=name: read_document(data, name),
        )
        label = f"{description.format(size // 100)}: time added by the child process"
        yield build_duration_row(label, max(in_child - in_process, 0), 0.3)


def measure_limits() -> Iterator[Row]:
    """Measure uploads on a server with a 1 GB budget, while another visitor works."""
    oversized = {name: build() for name, build in OVERSIZED_FILES.items()}
    too_many_words = {"distinct-words.txt": build_distinct_words(2_600_000)}
    large = {"large.xlsx": _build_large_workbook(100_000), "long.pdf": _build_pdf(3_000)}
    with (
        start_server(environment=MEMORY_LIMIT_ENVIRONMENT) as address,
        sample_server_memory() as sizes,
        launch_chromium() as browser,
    ):
        visitors = [Visitor(browser, address).open_page() for _ in oversized]
        with measure_concurrent_latency(address) as step_times:
            for name, data in oversized.items():
                duration = _time_uploads(visitors, {name: data}, LIMIT_ERROR_TEXT)
                yield build_duration_row(
                    f"{name}, {len(data) / 1e3:,.0f} kB, to its refusal", duration, 10
                )
            duration = _time_uploads(visitors, oversized, LIMIT_ERROR_TEXT)
            yield build_duration_row("All four at once, to the last refusal", duration, 10)
            duration = _time_uploads(visitors, too_many_words, LIMIT_ERROR_TEXT)
            yield build_duration_row("18 MB of distinct words, to the refusal", duration, 10)
        yield build_duration_row(
            f"A bystander's {len(step_times)} new draws", statistics.median(step_times), 0.5
        )
        yield build_duration_row("The slowest of them", max(step_times))
        for visitor, (name, data) in zip(visitors[1:], large.items(), strict=False):
            duration = _time_uploads([visitor], {name: data}, "was read as")
            yield build_duration_row(
                f"{name}, {len(data) / 1e6:.0f} MB, until it is read", duration
            )
            visitor.wait_until_idle()
    yield build_memory_row(
        "Peak memory of the server and its parsers in all that", max(sizes), 1_000
    )


def _time_uploads(visitors: list[Visitor], files: dict[str, bytes], expected_text: str) -> float:
    """Give each visitor one of `files`, and return the seconds until all show `expected_text`."""
    visitors = [visitor.open_page() for visitor in visitors[: len(files)]]
    with TemporaryDirectory() as directory:  # Playwright takes seconds to send a large buffer.
        for name, data in files.items():
            Path(directory, name).write_bytes(data)
        start = time.perf_counter()
        for visitor, name in zip(visitors, files, strict=True):
            visitor.app.locator("input[type=file]").set_input_files(Path(directory, name))
        for page in (visitor.app for visitor in visitors):
            outcome = page.get_by_text("was read as").or_(page.locator(".pg-notice.error"))
            if expected_text not in (message := outcome.inner_text(timeout=180_000)):
                raise RuntimeError(message)
        return time.perf_counter() - start


def measure_formats() -> Iterator[Row]:
    with start_server() as address, launch_chromium() as browser:
        for description, name, build_file, size in FILE_CASES:
            visitor, data = TimedVisitor(browser, address).open_page(), build_file(size)
            yield build_duration_row(
                f"{description.format(size)}, upload to chart",
                visitor.measure_upload(data, name),
                5,
            )
            visitor.context.close()
            yield _measure_scaling(name, data, build_file(10 * size))


def _measure_scaling(name: str, small: bytes, large: bytes) -> Row:
    def create_reader(data: bytes) -> Callable[[int], object]:
        return lambda _: Corpus.from_text(read_document(data, name).text)

    (once,), ten_times = (
        measure_medians(create_reader(small), round_count=3),
        measure_seconds(create_reader(large)),
    )
    return build_time_ratio_row("Ten times that, to a corpus", ten_times, "that size", once, 13)
