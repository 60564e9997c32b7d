"""Every position of a record as a CSV file, in nanometres."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analysis.roles import AXES
from ...analysis.trajectory import Drive, Floats
from .output import new_file
from .recording import csv_lines

BLOCK = 2**16
Tracks = Sequence[tuple[int, Floats]]
"""For each bead, its first frame and its positions in metres from there on."""


def named_columns(positions: Floats, drive: Drive | None) -> dict[str, Floats]:
    """By the names that a table gives them, less the unit."""
    columns = dict[str, Floats](zip(AXES, positions.T, strict=False))
    if drive:
        columns |= {f"{drive.mover}_{axis}": column for axis, column in zip(AXES, drive.positions.T, strict=False)}
    return columns


def save_positions_csv(
    tracks: Tracks, rate: float, path: Path, overwrite: bool = False, drive: Drive | None = None
) -> None:
    """As they were tracked, with drift and glitches. A frame without a position has empty cells."""
    several = len(tracks) > 1
    headings = ["t_s", *(f"{name}_nm" for name in named_columns(tracks[0][1], drive)), *["bead"] * several]
    with new_file(path, overwrite) as temporary, temporary.open("wb") as file:
        file.write(",".join(headings).encode() + b"\n")
        for bead, (first, positions) in enumerate(tracks, 1):
            for start in range(0, len(positions), BLOCK):
                block = positions[start : start + BLOCK]
                if drive:
                    block = np.hstack([block, drive.positions[start : start + BLOCK]])
                times = (first + start + np.arange(len(block))) / rate
                file.write(
                    csv_lines([times.round(12), *(block.T * 1e9).round(6), *[np.full(len(block), bead)] * several])
                )
