"""Which reader serves which file."""

from collections.abc import Callable
from pathlib import Path

from ....drivers.video.arrays import is_hdf5
from ...errors import InputError
from .arrays import open_hdf5, open_matlab, open_numpy, open_tdms
from .table import Table, check_bytes
from .text import open_text
from .workbook import open_workbook

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), open_workbook),
    **dict.fromkeys((".npy", ".npz"), open_numpy),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), open_hdf5),
    ".mat": open_matlab,
    ".tdms": open_tdms,
}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".lvm", *_READERS)
"""A file with any other suffix is read as HDF5 if it is that, and else as text."""


def open_table(path: Path, sheet: str | None, columns_given: int | None = None) -> Table:
    reader = reader_for(path)
    return reader(path, sheet) if reader else open_text(path, columns_given)


def reader_for(path: Path) -> Callable[[Path, str | None], Table] | None:
    """`None` for text."""
    if not path.is_file():
        raise InputError("It is not a file." if path.exists() else f"There is no such file in {path.parent.resolve()}.")
    if not (size := path.stat().st_size):
        raise InputError("It is empty.")
    check_bytes(size)
    if is_hdf5(path):
        return open_hdf5
    if path.suffix.lower() == ".xls":
        # ImageJ and many instruments give this suffix to tab-separated text.
        with path.open("rb") as file:
            return open_workbook if file.read(2) == b"\xd0\xcf" else None
    return _READERS.get(path.suffix.lower())
