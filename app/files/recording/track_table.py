"""A track as a CSV file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from ....tracking import usable
from .track import COLUMN_NAMES, REFERENCE_COLUMNS, Track

_BLOCK = 2**16


def csv_lines(columns: Sequence[NDArray]) -> bytes:
    """Numbers that read back exactly, and empty cells for NaN. A JSON encoder is much faster at it than repr."""
    if not len(columns[0]):
        return b""
    text = to_json(list(zip(*(column.tolist() for column in columns), strict=True)), inf_nan_mode="null")
    return text[2:-2].replace(b"],[", b"\n").replace(b"null", b"") + b"\n"


def write_track_table(
    path: Path,
    track: NDArray[np.void],
    rate: float | None,
    pixel_size: float | None,
    lossy: bool = False,
    **more: float,
) -> None:
    """A `rate` replaces the rows' times.

    A flagged frame gets no position, so that no program that reads the table takes it into a fit. The pixel size,
    that a video was `lossy`, and what the frames said about the errors stand in columns, which outlast a spreadsheet
    as a comment would not.
    """
    constants = {"pixel_size_nm": pixel_size and float(f"{pixel_size * 1e9:.12g}"), "lossy": int(lossy)}
    constants = {name: value for name, value in constants.items() if value} | Track(track).errors.columns() | more
    reference = {name: column for name, column in REFERENCE_COLUMNS.items() if name in (track.dtype.names or ())}
    with path.open("wb") as file:
        file.write(",".join([*COLUMN_NAMES.values(), *reference.values(), *constants]).encode() + b"\n")
        for rows in np.split(Track(track).corrected, range(_BLOCK, len(track), _BLOCK)):
            times = rows["frame"] / rate if rate else rows["t"]
            x, y = (np.where(usable(rows["flags"]), rows[axis], np.nan) for axis in "xy")
            columns = [rows["frame"], times, x, y, rows["quality"].astype(float).round(4), rows["flags"]]
            columns += [rows[name] for name in reference]
            file.write(csv_lines(columns + [np.full(len(rows), value) for value in constants.values()]))
