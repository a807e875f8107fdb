"""A parser for Excel workbooks."""

import io
from itertools import chain
from typing import Any

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.tables import Rows


def parse_sheets(data: bytes, name: str) -> dict[str, Rows]:
    """Return the rows of each visible sheet, by sheet name. `name` is the filename in errors."""
    import python_calamine as calamine

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible_names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheets = (
            workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
            for sheet_name in progress.track_progress(visible_names)
        )
        rows_by_sheet: dict[str, list[list[Any]]] = {
            sheet.name: sheet.to_python(False) for sheet in sheets
        }
    except calamine.PasswordError:
        raise PlaygroundError("files.locked", name=name) from None
    except calamine.CalamineError:
        raise PlaygroundError("files.damaged", name=name) from None
    # Convert in place, after calamine's copy is freed: a workbook can hold millions of cells.
    for row in chain.from_iterable(rows_by_sheet.values()):
        row[:] = map(_format_cell, row)
    return dict(rows_by_sheet)


def _format_cell(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
