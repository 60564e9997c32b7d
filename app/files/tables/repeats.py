"""Rows that were written twice."""

import numpy as np
from numpy.typing import NDArray

from ....analysis.regular_clock import repeated, same_place
from .table import Floats

_SAMPLE = 200_000
_MOST_BEADS = 8
_APART = 0.5e-6
"""In metres. Vibration may also bring a bead back every few frames, but does not carry it this far."""


def written_twice(positions: Floats, times: Floats) -> NDArray[np.bool_]:
    """The rows that copy the one before, time and all. Where rounded times repeat anyway, chance is ruled out first."""
    same_time = np.append(False, times[1:] == times[:-1])
    copied = np.append(False, same_place(positions[1:], positions[:-1]))
    rounded = (same_time & ~copied).sum() > (same_time & copied).sum()
    return same_time & (repeated(positions) if rounded else copied)


def interleaved(positions: Floats, times: Floats) -> bool:
    """Whether rows of the same time belong to different beads: then a row is far closer to one of the next time."""
    positions, times = positions[:_SAMPLE], times[:_SAMPLE]
    beads = round(len(times) / (1 + np.count_nonzero(np.diff(times))))
    if not 2 <= beads < len(times) / 2:
        return False
    near, far = (np.nansum((positions[lag:] - positions[:-lag]) ** 2) for lag in (beads, 1))
    return bool(far > 2 * near)


def taking_turns(positions: Floats) -> int:
    """How many beads take turns in rows without times: a row is far closer to the one that many further on."""
    positions = positions[: _SAMPLE // 50]
    lags = range(1, min(_MOST_BEADS + 1, len(positions) // 8))
    squares = np.array([np.nansum((positions[lag:] - positions[:-lag]) ** 2) for lag in lags])
    near = np.flatnonzero(squares < 0.05 * squares[:1])
    return int(near[0]) + 1 if len(near) and squares[0] > len(positions) * _APART**2 else 1
