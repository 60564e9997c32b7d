"""Every position of a record as a CSV file, in nanometres."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analysis.roles import AXES
from ...analysis.trajectory import Floats
from .output import new_file
from .recording import csv_lines

BLOCK = 2**16
Tracks = Sequence[tuple[int, Floats]]
"""For each bead, its first frame and its positions in metres from there on."""


def save_positions_csv(tracks: Tracks, rate: float, path: Path, overwrite: bool = False) -> None:
    """As they were tracked, with drift and glitches. A frame without a position has empty cells."""
    several = len(tracks) > 1
    headings = ["t_s", *(f"{axis}_nm" for axis in AXES[: tracks[0][1].shape[1]]), *["bead"] * several]
    with new_file(path, overwrite) as temporary, temporary.open("wb") as file:
        file.write(",".join(headings).encode() + b"\n")
        for bead, (first, positions) in enumerate(tracks, 1):
            for start in range(0, len(positions), BLOCK):
                block = positions[start : start + BLOCK]
                times = (first + start + np.arange(len(block))) / rate
                file.write(
                    csv_lines([times.round(12), *(block.T * 1e9).round(6), *[np.full(len(block), bead)] * several])
                )
