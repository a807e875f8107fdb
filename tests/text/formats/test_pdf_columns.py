import io
import textwrap
from itertools import zip_longest

import pytest
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from tests.text.formats.files import ENGLISH_PARAGRAPHS, KOREAN_PARAGRAPHS, read_paragraphs

TEXT = " ".join(f"Day {day} went so. {ENGLISH_PARAGRAPHS[day % 4]}" for day in range(24))


def build_pdf(pages, font="Helvetica"):
    """Return a PDF in which each of `pages` is a list of (x, y, text), in drawing order."""
    canvas = Canvas(io.BytesIO())
    for strings in pages:
        canvas.setFont(font, 9)
        for string in strings:
            canvas.drawString(*string)
        canvas.showPage()
    return canvas.getpdfdata()


def arrange_rows(lines, column_count, row_count, y_offset=0):
    """Fill the columns in turn, and return the strings row by row."""
    columns = [lines[start : start + row_count] for start in range(0, len(lines), row_count)]
    return [
        (40 + 520 / column_count * column, 740 - 12 * row - y_offset * column, line)
        for row, cells in enumerate(zip_longest(*columns))
        for column, line in enumerate(cells)
        if line
    ]


@pytest.mark.parametrize(("column_count", "width"), [(2, 56), (3, 36)])
@pytest.mark.parametrize("y_offset", [0, 5])
@pytest.mark.parametrize("row_count", [5, 8, 14, 31, 35])
@pytest.mark.parametrize("is_drawn_by_row", [True, False])
def test_columns_are_read_in_order(column_count, width, y_offset, row_count, is_drawn_by_row):
    lines, page_size = textwrap.wrap(TEXT, width), column_count * row_count
    pages = [
        arrange_rows(lines[start : start + page_size], column_count, row_count, y_offset)
        for start in range(0, len(lines), page_size)
    ]
    if not is_drawn_by_row:
        pages = [sorted(page, key=lambda string: string[0]) for page in pages]
    assert " ".join(read_paragraphs(build_pdf(pages), "a.pdf")) == TEXT


def test_a_title_spans_the_columns_and_a_page_number_splits_no_sentence():
    lines = textwrap.wrap(TEXT, 56)
    title = "The Year of the Bakery on the Corner"
    page = [(220, 770, title), *arrange_rows(lines, 2, len(lines) // 2 + 1), (40, 30, "7")]
    first_paragraph, *other_paragraphs = read_paragraphs(build_pdf([page]), "a.pdf")
    assert (first_paragraph, " ".join(other_paragraphs)) == (title, TEXT)


def test_korean_columns_are_read_in_order():
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HYSMyeongJo-Medium"))
    text = " ".join(f"{day}일에는 {KOREAN_PARAGRAPHS[day % 3]}." for day in range(12))
    lines = textwrap.wrap(text, 26)
    data = build_pdf([arrange_rows(lines, 2, len(lines) // 2 + 1)], "HYSMyeongJo-Medium")
    assert "".join("".join(read_paragraphs(data, "a.pdf")).split()) == "".join(text.split())


def test_labels_beside_sentences_keep_their_rows():
    rows = list(zip(["Rye", "Spelt", "Oat", "Corn"], ENGLISH_PARAGRAPHS, strict=True))
    page = [
        (40 + 100 * column, 740 - 12 * row, cell)
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    ]
    assert " ".join(read_paragraphs(build_pdf([page]), "a.pdf")) == " ".join(map(" ".join, rows))
