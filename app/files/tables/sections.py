"""The columns of a small file that may hold several tables one below the other, as a rheometer's export does."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from ...errors import InputError
from .cells import is_number
from .headings import Heading
from .opening import reader_for
from .table import Floats, Table, reading
from .text import parse_text, text_opener
from .workbook import open_workbook, sheets_as_lines

MAX_LINES = 200_000
_CELL_BREAK = re.compile(r'[\s;|"]+|,(?![0-9]+(?:[eE][-+]?[0-9]+)?(?:[\s;|"]))')


@dataclass(frozen=True)
class Column:
    heading: str
    name: str
    unit: str | None
    values: Floats


def read_sections(path: str | PathLike[str], is_heading: Callable[[str], bool]) -> list[tuple[Column, ...]]:
    """The columns of numbers, without empty rows, in each table that has a line above it that `is_heading`."""
    path = Path(path)
    with reading(path):
        reader = reader_for(path)
        if reader and reader is not open_workbook:
            return [_columns(reader(path, None))]
        with contextlib.ExitStack() as files:
            lines = sheets_as_lines(path) if reader else files.enter_context(text_opener(path)())
            sections = list(_sections(lines, is_heading))
        return [_columns(parse_text(partial(io.StringIO, "\n".join(section)))) for section in sections]


def _sections(lines: Iterator[str], is_heading: Callable[[str], bool]) -> Iterator[list[str]]:
    """Each runs from its heading to the last row of numbers before the next line of words."""
    section: list[str] = []
    end = 0
    for count, line in enumerate(lines):
        if count > MAX_LINES:
            raise InputError(f"It has more lines than the limit of {MAX_LINES:,}.")
        cells = [cell for cell in _CELL_BREAK.split(line[:2000]) if cell]
        numbers = sum(is_number(cell) or all(map(is_number, cell.split(","))) for cell in cells)
        if not numbers and len(cells) > 1 and (end or is_heading(line)):
            if end:
                yield section[:end]
            section, end = [line.rstrip("\n")] * is_heading(line), 0
        elif section or is_heading(line):
            section.append(line.rstrip("\n"))
            end = len(section) if cells and numbers > len(cells) / 2 else end
    if end:
        yield section[:end]


def _columns(table: Table) -> tuple[Column, ...]:
    if table.doubt:
        raise InputError(table.doubt)
    contents = table.load([index for index, numeric in enumerate(table.numeric) if numeric])
    if contents.warnings:
        # In so short a table, no row may be passed over.
        raise InputError(f"{contents.warnings[0].message} Write plain numbers there, with no thousands separator.")
    columns = contents.columns
    filled = np.any([np.isfinite(values) for values in columns.values()], axis=0)
    headings = {index: Heading.of(table.headings[index]) for index in columns}
    return tuple(
        Column(table.headings[index], headings[index].name, headings[index].unit, values[filled])
        for index, values in columns.items()
        if np.isfinite(values).any()
    )
