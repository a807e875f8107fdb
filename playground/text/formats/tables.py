"""Header detection and selection of the prose column in a table."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import regex

from playground.text.formats import chats
from playground.text.formats.document import Document, Selection, join_paragraphs, resolve_column
from playground.text.normalization import replace_surrogates

Rows = Sequence[Sequence[str]]

_SAMPLE_ROW_COUNT = 2_000
"""The number of evenly spaced rows from which the prose column is detected."""
_MAX_CELL_LENGTH = 2_000
"""Only this prefix of a cell is counted."""
# Scraped reviews and exported forms leave these in their cells.
_TAG = re.compile(r"</?(?:b|i|em|strong|span)>|<a href=[^<>]*>|</a>")
_BREAK = re.compile(r"<br ?/?>|</?p>")
_ENTITY = re.compile(r"&#?\w+;")
_LETTER = regex.compile(r"\p{L}")
_RUNNING_TEXT = regex.compile(r"\p{L}\p{P}* +\p{P}*\p{L}|[\p{Han}\p{Hiragana}\p{Thai}]{2}")


def read_sheets(sheets: Mapping[str, Rows], selection: Selection) -> Document:
    """Return a chat or one column. If several sheets have cells, names are "sheet: column"."""
    tables = {name: table for name, rows in sheets.items() if (table := name_columns(rows))}
    columns = {
        f"{sheet}: {name}" if len(tables) > 1 else name: cells
        for sheet, table in tables.items()
        for name, cells in table.items()
    }
    return chats.read_table(columns, selection) or read_column(columns, selection)


def read_column(columns: Mapping[str, Sequence[object]], selection: Selection) -> Document:
    """Return the cells of `selection.column`, or of the column with the most running text."""
    if not columns:
        return Document("table", "")
    name = resolve_column(list(columns), selection.column)
    if name is None:
        name = max(columns, key=lambda name: _score_prose(columns[name]))
        if not any(_score_prose(columns[name])):
            return Document("table", "")
    text = _TAG.sub("", "\n".join(map(str, columns[name])))
    text = _BREAK.sub("\n", _ENTITY.sub(lambda match: html.unescape(match[0]), text))
    return Document(
        "table", join_paragraphs([replace_surrogates(text)]), columns=tuple(columns), column=name
    )


def _score_prose(cells: Sequence[object]) -> tuple[int, int]:
    """Estimate the letters in a column's distinct cells of running text, and in all of them."""
    step = len(cells) // _SAMPLE_ROW_COUNT + 1
    sample = {cell for cell in cells[::step] if isinstance(cell, str) and not _is_numeric(cell)}
    letter_counts = {
        cell: step * len(_LETTER.findall(cell, 0, _MAX_CELL_LENGTH)) for cell in sample
    }
    running_count = sum(
        count for cell, count in letter_counts.items() if _RUNNING_TEXT.search(cell)
    )
    return running_count, sum(letter_counts.values())


def name_columns(rows: Rows) -> dict[str, Sequence[str]]:
    """Return the cells of each non-empty column, by its heading or else its column letter."""
    body = [row for row in rows[_find_first_row(rows) :] if any(row)]
    columns = dict(enumerate(zip_longest(*body, fillvalue="")))
    columns = {index: cells for index, cells in columns.items() if any(cells)}
    has_header = _has_header(list(columns.values()))
    columns_by_name: dict[str, Sequence[str]] = {}
    for index, cells in columns.items():
        name = " ".join(cells[0].split()) if has_header else ""
        while not name or name in columns_by_name:
            name = (
                f"{name} ({_format_column_letter(index)})" if name else _format_column_letter(index)
            )
        columns_by_name[name] = cells[1:] if has_header else cells
    return columns_by_name


def _find_first_row(rows: Rows) -> int:
    """Return the index of the first row below any title.

    Title rows have fewer cells than the table's rows, or are followed by a blank row.
    """
    cell_counts = [sum(map(bool, row)) for row in rows[:200]]
    width_counts = Counter(filter(None, cell_counts))
    modal_width = max(width_counts, key=lambda width: (width_counts[width], width), default=0)
    if modal_width > 1:
        return next(
            index for index, width in enumerate(cell_counts) if width >= min(modal_width, 3)
        )
    has_title = 0 in cell_counts[1:4] and 0 not in cell_counts[4:-1] and len(cell_counts) > 4
    return (
        cell_counts.index(0, 1)
        if has_title
        else next((index for index, width in enumerate(cell_counts[:4]) if width > 1), 0)
    )


def _has_header(columns: Sequence[Sequence[str]]) -> bool:
    """Return True if the first row differs in type or length from the rows below it."""
    first_cells, column_bodies = (
        [cells[0] for cells in columns],
        [cells[1:200] for cells in columns],
    )
    if not columns or not column_bodies[0]:
        return len(columns) > 1 and not any(map(_RUNNING_TEXT.search, first_cells))
    pairs = list(zip(first_cells, column_bodies, strict=True))
    numeric_column_heads = [
        cell for cell, body in pairs if 2 * sum(map(_is_numeric, body)) > sum(map(bool, body))
    ]
    if any(numeric_column_heads):
        return not all(_is_numeric(cell) for cell in numeric_column_heads if cell)
    first_cell, body_cells = max(pairs, key=lambda pair: _score_prose(pair[1]))
    if any(cell and cell in body for cell, body in pairs):  # A label, such as "spam".
        return False
    is_name = len(first_cell.split()) <= 2 and not regex.search(r"\p{STerm}$", first_cell)
    longer_count = sum(len(cell) > 1.5 * len(first_cell) for cell in body_cells)
    return is_name and (len(columns) > 1 or 2 * longer_count > len(body_cells))


def _is_numeric(cell: str) -> bool:
    """Return True if `cell` is mostly digits: a number, a date, a time or a code."""
    return len(cell) < 40 and sum(map(str.isdigit, cell)) > sum(map(str.isalpha, cell))


def _format_column_letter(index: int) -> str:
    """Return the spreadsheet name of the column at `index`: A to Z, then AA."""
    return (_format_column_letter(index // 26 - 1) if index >= 26 else "") + chr(
        ord("A") + index % 26
    )
