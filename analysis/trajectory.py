"""Bead positions on a regular clock."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import AnalysisError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]


def rotation(angle: float) -> Floats:
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


@dataclass(frozen=True, init=False, eq=False)
class Trajectory:
    """Positions in metres, one row a frame and one or two columns. A frame without a position is a row of NaN."""

    positions: Floats
    rate: float

    def __init__(self, positions: ArrayLike, rate: float) -> None:
        array = np.asarray(positions, dtype=np.float64)
        if array.ndim == 1:
            array = array[:, None]
        if array.ndim != 2 or array.shape[1] not in (1, 2):
            raise AnalysisError(f"Positions need one row a frame and one or two columns, not the shape {array.shape}.")
        if not 0 < rate < math.inf:
            raise AnalysisError(f"The frame rate must be positive, not {rate}.")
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

    def rotated(self, angle: float) -> "Trajectory":
        """Seen from axes that are turned by `angle`."""
        return Trajectory(self.positions @ rotation(angle).T, self.rate) if angle else self

    def between(self, start: float, end: float) -> "Trajectory":
        """The stretch from `start` to `end`, in seconds from the first frame."""
        return Trajectory(self.positions[max(0, round(start * self.rate)) : max(0, round(end * self.rate))], self.rate)
