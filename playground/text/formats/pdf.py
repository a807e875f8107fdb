"""A reader for PDF files."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.columns import order_by_column
from playground.text.formats.document import Document, Omission, join_paragraphs
from playground.text.formats.reflow import (
    PARAGRAPH_GAP_RATIO,
    Line,
    compute_line_pitch,
    reflow_pages,
)

_PDFIUM_LOCK = threading.Lock()
"""PDFium must not be called from two threads at once, even on different files."""
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:page |p\. ?)?(?:\d+|[ivx]+)(?: ?(?:/|of) ?\d+)? ?(?:쪽|페이지)?\W*"
)
_LINE = re.compile(r"\S[^\r\n\ufffe]*\ufffe?")
"""PDFium writes a hyphen at the end of a line as U+FFFE, with no line end after it."""
_SPACES = re.compile(r"\s+(?=\S)")
_MIN_GAP = 0.7
"""In font heights. A wider space may be the gutter between two columns."""
_SAMPLE_LINE_COUNT = 4


def read_pdf(data: bytes, name: str, check_size: Callable[[int], None]) -> Document:
    """Return the paragraphs of a PDF, without running heads or page numbers.

    `check_size` is called with the text's length after each page.
    """
    pages, text_length = [], 0
    for page in _iterate_pages(data, name):
        pages.append(page)
        check_size(text_length := text_length + sum(len(line.text) for line in page))
    blank_page_count = sum(not page for page in pages)
    if 10 * blank_page_count > 9 * len(pages) or not pages:
        raise PlaygroundError("files.scanned", name=name)
    bodies = _remove_running_heads([page for page in pages if page])
    running_head_count = sum(map(len, pages)) - sum(map(len, bodies))
    text = reflow_pages(list(map(order_by_column, bodies)))
    left_out: dict[Omission, int] = {
        "running_heads": running_head_count,
        "blank_pages": blank_page_count,
    }
    return Document("pdf", join_paragraphs([text]), left_out)


def _iterate_pages(data: bytes, name: str) -> Iterator[list[Line]]:
    import pypdfium2 as pdfium

    try:
        with _PDFIUM_LOCK:
            pdf_document = pdfium.PdfDocument(data)
            page_indices = range(len(pdf_document))
        try:
            for page_index in progress.track_progress(page_indices):
                with (
                    _PDFIUM_LOCK,
                    closing(pdf_document[page_index]) as page,
                    closing(page.get_textpage()) as text_page,
                ):
                    lines = _extract_lines(text_page)
                yield lines
        finally:
            with _PDFIUM_LOCK:
                pdf_document.close()
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise PlaygroundError("files.locked" if is_locked else "files.damaged", name=name) from None


def _extract_lines(page: Any) -> list[Line]:
    """Return the lines of a PDFium text page. Their `parts` are set if a sample of them has any."""
    text, last_index = page.get_text_range(), page.count_chars() - 1

    def get_box(index: int) -> tuple[float, float, float, float]:
        return page.get_charbox(min(index, last_index), loose=True)

    def build_line(start: int, stop: int) -> Line:
        content = text[start:stop]
        left, bottom, _, top = get_box(start)
        right = get_box(start + len(content.rstrip()) - 1)[2]
        return Line(content.replace("\ufffe", "-"), left, right, bottom, top - bottom)

    def split_line(line: Line, start: int, stop: int) -> tuple[Line, ...]:
        bounds = [start]
        for space in _SPACES.finditer(text, start, stop):
            if get_box(space.end())[0] - get_box(space.start() - 1)[2] > _MIN_GAP * line.height:
                bounds += space.span()
        return tuple(map(build_line, bounds[::2], [*bounds[1::2], stop])) if bounds[1:] else ()

    rows = [(build_line(*match.span()), *match.span()) for match in _LINE.finditer(text)]
    # Measuring every space would triple the time. Rows that span columns are among the widest.
    widest_rows = sorted(rows, key=lambda row: row[0].left - row[0].right)[: len(rows) // 2 + 1]
    sample = widest_rows[:: len(widest_rows) // _SAMPLE_LINE_COUNT + 1]
    if any(split_line(*row) for row in sample):
        return [row[0]._replace(parts=split_line(*row)) for row in rows]
    return [line for line, _, _ in rows]


def _remove_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and isolated lines that recur at the top or bottom of many pages."""

    def mask_numbers(line: Line) -> str:
        return re.sub(r"\d+", "0", line.text.strip())

    line_counts = Counter(mask_numbers(line) for page in pages for line in page)
    edge_counts = Counter(
        template for page in pages for template in set(map(mask_numbers, page[:2] + page[-2:]))
    )
    min_edge_count = max(2, min(len(pages) // 3, 5))

    def iterate_body_lines(page: list[Line]) -> Iterator[Line]:
        paragraph_gap = PARAGRAPH_GAP_RATIO * compute_line_pitch(page)
        for index, line in enumerate(page):
            if 2 <= index < len(page) - 2:
                yield line
            elif not _PAGE_NUMBER.fullmatch(line.text):
                is_recurring = edge_counts[mask_numbers(line)] >= max(
                    min_edge_count, 0.8 * line_counts[mask_numbers(line)]
                )
                if not is_recurring or any(
                    2 < abs(line.bottom - other_line.bottom) < paragraph_gap for other_line in page
                ):
                    yield line

    return [list(iterate_body_lines(page)) for page in pages]
