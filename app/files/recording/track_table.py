"""A track as a CSV file, written as it streams by."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from ....tracking import usable
from .track import COLUMN_NAMES


def csv_lines(columns: Sequence[NDArray]) -> bytes:
    """Numbers that read back exactly, and empty cells for NaN. A JSON encoder is much faster at it than repr."""
    if not len(columns[0]):
        return b""
    text = to_json(list(zip(*(column.tolist() for column in columns), strict=True)), inf_nan_mode="null")
    return text[2:-2].replace(b"],[", b"\n").replace(b"null", b"") + b"\n"


def write_track_table(
    path: Path, blocks: Iterable[NDArray[np.void]], rate: float | None = None, lossy: bool = False
) -> tuple[int, int]:
    """Returns how many rows there were, and how many of them have a position. A `rate` replaces the rows' times.

    A flagged frame gets no position, so that no program that reads the table takes it into a fit. A `lossy`
    video is marked by a column, which outlasts a spreadsheet as a comment would not.
    """
    total = placed = 0
    with path.open("wb") as file:
        file.write(",".join(COLUMN_NAMES.values()).encode() + b",lossy" * lossy + b"\n")
        for rows in blocks:
            good = usable(rows["flags"])
            times = rows["frame"] / rate if rate else rows["t"]
            x, y = (np.where(good, rows[axis], np.nan) for axis in "xy")
            columns = [rows["frame"], times, x, y, rows["quality"].astype(float).round(4), rows["flags"]]
            file.write(csv_lines(columns + [np.ones(len(rows), int)] * lossy))
            total, placed = total + len(rows), placed + int(good.sum())
    return total, placed
