"""A parser for CSV and TSV text, with delimiter detection."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats import chats
from playground.text.formats.document import unify_line_ends
from playground.text.formats.tables import Rows
from playground.text.normalization import normalize_nfc

_DELIMITERS = "\t;,|"
_PREFIX_LENGTH = 100_000
"""The number of leading characters from which the delimiter is detected."""


def is_table(text: str) -> bool:
    """Return True if `text` has a chat's CSV header, or equally many tabs on most lines."""
    prefix = unify_line_ends(text[:_PREFIX_LENGTH])
    tab_counts = Counter(line.strip().count("\t") for line in prefix.split("\n") if line.strip())
    tab_count, line_count = max(tab_counts.items(), key=lambda item: item[1], default=(0, 0))
    return bool(
        any(map(chats.is_table_header, prefix[:500].split("\n")))
        or (tab_count and line_count >= max(3, 0.8 * tab_counts.total()))
    )


def parse_rows(text: str, name: str) -> Rows:
    """Parse `text` with the delimiter that gives the most rows of equal width."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = re.sub(r"\Asep=.\n", "", normalize_nfc(unify_line_ends(text)))  # Excel's hint.
    rows_by_delimiter = {
        candidate: _parse_with_delimiter(text[:_PREFIX_LENGTH], candidate, name)
        for candidate in _DELIMITERS
    }
    delimiter = max(
        rows_by_delimiter, key=lambda candidate: _count_regular_rows(rows_by_delimiter[candidate])
    )
    is_irregular = _count_regular_rows(rows_by_delimiter[delimiter]) < 0.6 * sum(
        map(any, rows_by_delimiter[delimiter])
    )
    if is_irregular or (delimiter == "," and _has_prose_commas(text[:_PREFIX_LENGTH])):
        delimiter = "\0"  # A single column, in which commas are text.
    if delimiter in "\t\0":  # Tab-separated and single-column files often use no quoting.
        unquoted_rows = _parse_with_delimiter(text, delimiter, name, quoting=csv.QUOTE_NONE)
        with suppress(PlaygroundError):
            quoted_rows = _parse_with_delimiter(text, delimiter, name, strict=True)
            return (
                quoted_rows
                if _count_regular_rows(quoted_rows) >= _count_regular_rows(unquoted_rows)
                else unquoted_rows
            )
        return unquoted_rows
    return _parse_with_delimiter(text, delimiter, name, strict=True)


def _parse_with_delimiter(text: str, delimiter: str, name: str, **dialect: int) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **dialect)  # type: ignore[arg-type]
    rows, line_number = [], 1
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line_number = reader.line_num + 1
            if not len(rows) % 50_000:
                progress.report_checkpoint()
    except csv.Error:
        raise PlaygroundError("files.bad_quote", name=name, line=line_number) from None
    return rows


def _has_prose_commas(text: str) -> bool:
    """Return True if all commas are spaced as in prose, and most lines with one end a sentence."""
    lines = [line for line in text.split("\n") if "," in line]
    terminated_count = sum(line.rstrip()[-1] in ".!?" for line in lines)
    return not re.search(r"(?m),(?! )|^\w+, [A-Z\d]|^\d+,", text) and 2 * terminated_count > len(
        lines
    )


def _count_regular_rows(rows: Rows) -> int:
    """Return the number of rows that have the most common width above one cell."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
