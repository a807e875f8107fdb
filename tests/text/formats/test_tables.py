import csv
import datetime
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import PlaygroundError
from playground.text.formats import read_document
from tests.text.formats.files import (
    ENGLISH_PARAGRAPHS,
    KOREAN_PARAGRAPHS,
    build_xlsx,
    read_paragraphs,
)

HEADER = ["id", "who", "What did you think of it?", "link", "day"]
PROSE = [*ENGLISH_PARAGRAPHS, *KOREAN_PARAGRAPHS, 'He said "no; never", twice.']
ROWS = [
    [
        index,
        f"Guest {chr(65 + index)}",
        text,
        f"https://example.org/{'review' * 20}{index}",
        f"2025-12-0{index + 1}",
    ]
    for index, text in enumerate(PROSE)
]


def format_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["Reviews, in May"], []], [["Reviews", "", "", "", ""], ["By", "us"]]]),
    st.sampled_from([[], [HEADER]]),
    st.sampled_from([[], [[]], [[""] * 5, [8, "", "", "", ""]]]),
)
def test_a_table_is_read_in_any_dialect_and_encoding(
    delimiter, quoting, line_end, encoding, title_rows, header_rows, footer_rows
):
    text = format_csv(
        [*title_rows, *header_rows, *ROWS, *footer_rows],
        delimiter=delimiter,
        quoting=quoting,
        lineterminator=line_end,
    )
    assert read_paragraphs(text.encode(encoding), "a.csv") == PROSE


def test_a_column_is_selected_by_name_or_index():
    text = format_csv([HEADER, *ROWS])
    document = read_document(text.encode(), "a.csv")
    assert (document.columns, document.column) == (tuple(HEADER), HEADER[2])
    assert read_paragraphs(text, "a.csv", column="who") == read_paragraphs(text, "a.csv", column=1)
    assert read_paragraphs(format_csv(ROWS), "a.csv", column="B")[:2] == ["Guest A", "Guest B"]
    with pytest.raises(PlaygroundError, match=r"no column “text”.*id, who"):
        read_paragraphs(text, "a.csv", column="text")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(ENGLISH_PARAGRAPHS),
        "\n".join(["text", *ENGLISH_PARAGRAPHS]),
        format_csv([["review"], *([line] for line in ENGLISH_PARAGRAPHS)]),
        format_csv([["Reviews, in May"], [], ["review"], *([line] for line in ENGLISH_PARAGRAPHS)]),
        format_csv(zip(["ham", "spam", "ham", "ham"], ENGLISH_PARAGRAPHS, strict=True)),
        format_csv(
            [
                ["label", "text"],
                *zip(["ham", "spam", "ham", "ham"], ENGLISH_PARAGRAPHS, strict=True),
            ]
        ),
        "sep=;\n" + format_csv(enumerate(ENGLISH_PARAGRAPHS), delimiter=";"),
    ],
)
def test_narrow_tables_are_read_with_and_without_a_header(text):
    assert read_paragraphs(text, "a.csv") == ENGLISH_PARAGRAPHS


def test_sentences_that_all_contain_a_comma_are_one_column():
    lines = ["The oven was cold, and so were we.", "By noon, it was lit.", "We ate, at last."]
    assert read_paragraphs("\n".join(lines), "a.csv") == lines
    assert read_paragraphs("1, Good bread.\n2, Too salty.\n", "a.csv") == [
        "Good bread.",
        "Too salty.",
    ]


def test_tab_separated_text_keeps_unpaired_quotation_marks():
    lines = ['"so it begins', "and goes on", 'and so it ends"', "for good"]
    text = "id\ttext\tlabel\n" + "".join(f"{n}\t{line}\t0\n" for n, line in enumerate(lines))
    assert read_paragraphs(text, "ratings.txt") == lines


def test_an_unclosed_quotation_mark_is_reported_with_its_line_number():
    with pytest.raises(PlaygroundError, match="starts on line 5"):
        read_paragraphs('id,text\n1,a b\n2,c d\n3,e f\n4,"g h\n5,i j\n', "a.csv")


def test_html_markup_in_a_cell_is_removed():
    text = 'id,review\n1,"Salt &amp; <b>rye</b>.<br /><br />1 < 2 > 0"\n2,Fine by me\n'
    assert read_paragraphs(text, "a.csv") == ["Salt & rye.", "1 < 2 > 0", "Fine by me"]


def test_a_numeric_table_has_no_text():
    with pytest.raises(PlaygroundError, match="holds no text"):
        read_paragraphs("x,y\n1,2.5\n3,4.5\n", "a.csv")


def test_the_prose_column_is_found_on_any_sheet_of_a_workbook():
    dated_rows = [[*row[:4], datetime.date(2025, 12, 1)] for row in ROWS]
    data = build_xlsx(Totals=[["stars", "n"], [5, 2.5]], Reviews=[["May"], [], HEADER, *dated_rows])
    assert read_paragraphs(data, "a.xlsx") == PROSE
    assert read_document(data).column == f"Reviews: {HEADER[2]}"
    assert read_paragraphs(data, "a.xlsx", column="Totals: stars") == ["5"]
