"""Which reader serves which file, and plain access to a table's columns."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ...errors import InputError
from .arrays import open_hdf5, open_matlab, open_numpy, open_tdms
from .headings import Heading
from .table import Floats, Table, check_bytes, reading
from .text import open_text
from .workbook import open_workbook

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), open_workbook),
    **dict.fromkeys((".npy", ".npz"), open_numpy),
    **dict.fromkeys((".h5", ".hdf5"), open_hdf5),
    ".mat": open_matlab,
    ".tdms": open_tdms,
}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *_READERS)
"""A file with any other suffix is read as text."""


def open_table(path: Path, sheet: str | None, columns_given: int | None = None) -> Table:
    if not path.is_file():
        raise InputError("It is not a file." if path.exists() else f"There is no such file in {path.parent.resolve()}.")
    if not (size := path.stat().st_size):
        raise InputError("It is empty.")
    check_bytes(size)
    reader = _READERS.get(path.suffix.lower())
    if path.suffix.lower() == ".xls":
        # ImageJ and many instruments give this suffix to tab-separated text.
        with path.open("rb") as file:
            reader = reader if file.read(2) == b"\xd0\xcf" else None
    return reader(path, sheet) if reader else open_text(path, columns_given)


@dataclass(frozen=True)
class Column:
    heading: str
    name: str
    unit: str | None
    values: Floats


def read_columns(path: str | PathLike[str], sheet: str | None = None) -> tuple[Column, ...]:
    """The columns of numbers in any table, without its empty rows."""
    path = Path(path)
    with reading(path):
        table = open_table(path, sheet)
        if table.doubt:
            raise InputError(table.doubt)
        columns = table.load([index for index, numeric in enumerate(table.numeric) if numeric]).columns
    filled = np.any([np.isfinite(values) for values in columns.values()], axis=0)
    headings = {index: Heading.of(table.headings[index]) for index in columns}
    return tuple(
        Column(table.headings[index], headings[index].name, headings[index].unit, values[filled])
        for index, values in columns.items()
        if np.isfinite(values).any()
    )
