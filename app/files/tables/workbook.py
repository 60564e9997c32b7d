"""Spreadsheets."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from .cells import Collector, as_text, decimal_mark, is_number
from .header import find_body, read_header
from .table import MAX_WORKBOOK_BYTES, SAMPLE_ROWS, Contents, Table, choose_sheet, parsing


def _sheets(path: Path) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook

    with parsing("a spreadsheet"):
        if _unpacked_size(path) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"Unpacked, it is over the limit of {MAX_WORKBOOK_BYTES / 1e6:g} MB. Save the data as CSV."
            )
        with CalamineWorkbook.from_path(path) as book:
            return {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}


def sheets_as_lines(path: Path) -> Iterator[str]:
    """One sheet after the other, as tab-separated text."""
    for sheet in _sheets(path).values():
        yield from ("\t".join(map(as_text, row)) for row in sheet.to_python())
        yield "next sheet"


def open_workbook(path: Path, wanted: str | None) -> Table:
    sheets = _sheets(path)
    with parsing("a spreadsheet"):
        tops = {name: sheet.to_python(nrows=SAMPLE_ROWS) for name, sheet in sheets.items()}
    samples = {name: [[as_text(cell) for cell in row] for row in top] for name, top in tops.items()}
    lengths = {
        name: count for name, rows in samples.items() if (count := sum(any(map(is_number, row)) for row in rows))
    }
    name = choose_sheet(lengths, wanted)
    body = find_body(samples[name])
    header = read_header(samples[name][: body.start], body)
    # Only numbers that are stored as text have a decimal mark.
    mark = decimal_mark([cell.strip() for cell in row if isinstance(cell, str)] for row in tops[name][body.start :])

    def load(columns: Collection[int]) -> Contents:
        rows = sheets[name].to_python()[body.start :]
        collector = Collector(columns, body.numeric, mark)
        collector.add({index: np.array([row[index] for row in rows], object) for index in columns})
        return collector.contents()

    data = samples[name][body.start :]
    return Table(
        header.headings, body.numeric, data, load, header.groups, header.doubt, sheets=tuple(lengths), sheet=name
    )


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
