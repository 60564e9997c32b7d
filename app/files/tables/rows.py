"""Which rows of a table are frames."""

import numpy as np
from numpy.typing import NDArray

from ....analysis.notices import Notice
from ...errors import InputError, MissingInput
from .layout import Layout
from .repeats import interleaved, written_twice
from .table import Floats

MIXED = "If it holds several beads or runs, the column that tells them apart has to be named 'bead'."

Columns = dict[int, Floats]


def usable_rows(columns: Columns, layout: Layout, warnings: list[Notice]) -> Columns:
    """Drop, in place, empty time columns, the rows that are no frame, and those that were written twice."""
    places = [field.column for axes in layout.positions.values() for field in axes]
    placed = np.any([np.isfinite(columns[index]) for index in places], axis=0)
    if not placed.any():
        raise InputError("It holds no positions.")
    for field in (layout.time, layout.frame):
        if field and field.column not in places and not np.isfinite(columns[field.column]).any():
            del columns[field.column]
    clocks = [field.column for field in (layout.frame, layout.time) if field and field.column in columns]
    if clocks:
        _keep(columns, _timed([columns[index] for index in clocks], placed, layout.bead is not None, warnings))
    else:
        _keep(columns, placed if layout.bead else _inner(placed, warnings))
    for index in places:
        values = columns[index]
        if len(values) > 30 and (values[1:] >= values[:-1]).all() and len(np.unique(values[:1000])) > 20:
            raise MissingInput(f"Column {index + 1} only ever rises, like a time.", "columns")
    if layout.time and clocks == [layout.time.column] and not layout.bead:
        times = columns[layout.time.column]
        if (times[1:] == times[:-1]).any():
            positions = np.stack([columns[index] for index in places[:2]], axis=1)
            again = written_twice(positions, times)
            if interleaved(positions[~again], times[~again]):
                raise MissingInput(f"Rows of the same time lie far apart. {MIXED}", "columns")
            warnings.extend(repeated_rows(int(again.sum())))
            _keep(columns, ~again)
    return columns


def repeated_rows(count: int) -> list[Notice]:
    return [Notice("repeated_rows", f"{count:,} of the rows are written twice and are used once.")] if count else []


def _keep(columns: Columns, rows: NDArray[np.bool_]) -> None:
    if not rows.all():
        for index in columns:
            columns[index] = columns[index][rows]


def _timed(clocks: list[Floats], placed: NDArray[np.bool_], shared: bool, warnings: list[Notice]) -> NDArray[np.bool_]:
    timed = np.all([np.isfinite(values) for values in clocks], axis=0)
    if not (placed & timed).any():
        raise InputError("No row has both a time and a position.")
    if untimed := np.count_nonzero(placed & ~timed):
        warnings.append(Notice("untimed_rows", f"{untimed:,} of the rows have no time or frame and are left out."))
    rows = np.flatnonzero(timed)
    stamps = clocks[0][rows]
    if not shared and len(rows) > 10 and stamps[-1] < stamps[-2] and (stamps[1:-1] >= stamps[:-2]).all():
        # The writer stopped in the middle of this number.
        timed[rows[-1]] = False
        warnings.append(Notice("cut_short", "The last row is cut short and is left out."))
    return timed


def _inner(placed: NDArray[np.bool_], warnings: list[Notice]) -> NDArray[np.bool_]:
    """Without times, an empty row between the first position and the last is a frame that has none."""
    filled = np.flatnonzero(placed)
    if (np.diff(filled) == 2).all():
        # An empty row after every row is only spacing.
        return placed
    inner = np.zeros(len(placed), bool)
    inner[filled[0] : filled[-1] + 1] = True
    if empty := np.count_nonzero(inner & ~placed):
        message = f"{empty:,} of the rows are empty. With no times to tell, each counts as a lost frame."
        warnings.append(Notice("empty_rows", message))
    return inner
