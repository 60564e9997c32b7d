"""Bead positions on a regular clock."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import AnalysisError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def rotation(angle: float) -> Floats:
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


class Mover(StrEnum):
    """Whose motion is recorded beside the bead's."""

    STAGE = auto()
    TRAP = auto()
    REFERENCE = auto()
    """A bead stuck to the coverslip, in the same frames. It shows the stage's motion, and the camera's."""


@dataclass(frozen=True, eq=False)
class Drive:
    mover: Mover
    positions: Floats
    """In metres, with the rows and columns of the bead's. Zero along an axis that stands still; NaN where unknown."""


@dataclass(frozen=True, init=False, eq=False)
class Trajectory:
    """Positions in metres, one row a frame and one or two columns. A frame without a position is a row of NaN.

    `numbered` says that times or frame numbers placed the rows, so that none can have been deleted without a gap.
    """

    positions: Floats
    rate: float
    drive: Drive | None
    numbered: bool

    def __init__(self, positions: ArrayLike, rate: float, drive: Drive | None = None, numbered: bool = False) -> None:
        array = np.asarray(positions, dtype=np.float64)
        if array.ndim == 1:
            array = array[:, None]
        if array.ndim != 2 or array.shape[1] not in (1, 2):
            raise AnalysisError(f"Positions need one row a frame and one or two columns, not the shape {array.shape}.")
        if not 0 < rate < math.inf:
            raise AnalysisError(f"The frame rate must be positive, not {rate}.")
        if drive is not None:
            moved = np.asarray(drive.positions, dtype=np.float64)
            if moved.size != array.size or len(moved) != len(array):
                raise AnalysisError(f"The {drive.mover}'s positions need the rows and columns of the bead's.")
            drive = Drive(Mover(drive.mover), moved.reshape(array.shape))
        object.__setattr__(self, "drive", drive)
        object.__setattr__(self, "numbered", numbered)
        object.__setattr__(self, "positions", array)
        object.__setattr__(self, "rate", float(rate))

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def axes(self) -> int:
        return self.positions.shape[1]

    @property
    def duration(self) -> float:
        return len(self) / self.rate

    @property
    def samples(self) -> int:
        """Frames with a position."""
        return int(np.isfinite(self.positions).all(axis=1).sum())

    def mapped(self, change: Callable[[Floats], Floats], rate: float | None = None) -> "Trajectory":
        """With the same change to the bead's positions and to the drive's."""
        drive = self.drive and Drive(self.drive.mover, change(self.drive.positions))
        return Trajectory(change(self.positions), rate or self.rate, drive, self.numbered)

    def rotated(self, angle: float) -> "Trajectory":
        """Seen from axes that are turned by `angle`."""
        return self.mapped(lambda rows: rows @ rotation(angle).T) if angle else self

    def between(self, start: float, end: float) -> "Trajectory":
        """The stretch from `start` to `end`, in seconds from the first frame."""
        return self.mapped(lambda rows: rows[max(0, round(start * self.rate)) : max(0, round(end * self.rate))])
