"""Excel workbooks in which text stays text."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from .output import new_file

WIDEST_COLUMN = 60
MOST_ROWS = 2**20 - 1


def write_workbook(sheets: Mapping[str, Sequence[Mapping[str, Any]]], path: Path, overwrite: bool = False) -> None:
    """A sheet has one column for each key that any of its records has. None and NaN are empty cells."""
    from xlsxwriter import Workbook

    if path.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook is an Excel file: name it {path.stem}.xlsx.")
    if any(len(records) > MOST_ROWS for records in sheets.values()):
        raise InputError("A table has more rows than Excel holds. Save it as CSV.")
    written = io.BytesIO()
    with Workbook(written, {"in_memory": True}) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        for name, records in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 1)
            for column, heading in enumerate(dict.fromkeys(key for record in records for key in record)):
                cells = [record.get(heading) for record in records]
                width = max(10, len(heading), *(len(cell) for cell in cells if isinstance(cell, str))) + 2
                sheet.set_column(column, column, min(width, WIDEST_COLUMN), wrapped if width > WIDEST_COLUMN else None)
                sheet.write_string(0, column, heading, bold)
                for row, cell in enumerate(cells, 1):
                    _write(sheet, row, column, cell)
    with new_file(path, overwrite) as temporary:
        temporary.write_bytes(written.getvalue())


def _write(sheet: Any, row: int, column: int, cell: Any) -> None:
    """By its type, and never by its looks: the library's own `write` takes some text for formulas and links."""
    if isinstance(cell, str):
        if cell.startswith("<r>"):  # the library would pass this on as markup
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        elif cell:
            sheet.write_string(row, column, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif cell is not None and math.isfinite(cell):
        sheet.write_number(row, column, cell)
