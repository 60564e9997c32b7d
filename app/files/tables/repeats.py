"""Rows and frames that were written twice."""

import numpy as np
from numpy.typing import NDArray

from .table import Floats

_SAMPLE = 200_000


def repeated(positions: Floats) -> NDArray[np.bool_]:
    """The rows that copy the one before. None does if the numbers are so coarse that they repeat by chance."""
    same = np.zeros(len(positions), bool)
    same[1:] = _equal(positions[1:], positions[:-1])
    if same.any() and _by_chance(positions, same):
        same[:] = False
    return same


def _equal(first: Floats, second: Floats) -> NDArray[np.bool_]:
    return (first[:, 0] == second[:, 0]) & (first[:, -1] == second[:, -1])


def _by_chance(positions: Floats, same: NDArray[np.bool_]) -> bool:
    """A bead that lands on the same value by chance also comes back to it a few frames later."""
    distinct = positions[: 2 * _SAMPLE][~same[: 2 * _SAMPLE]][:_SAMPLE]
    if len(distinct) < 10:
        return True
    returns = sum(int(_equal(distinct[lag:], distinct[:-lag]).sum()) for lag in range(2, 10)) / (8 * len(distinct))
    expected = returns * len(positions)
    # In a single column, a few equal values prove nothing and change nothing.
    few = max(2, len(positions) / 1000) if positions.shape[1] == 1 else 0
    return returns > 0.01 or same.sum() <= 10 * expected + few


def written_twice(positions: Floats, times: Floats) -> NDArray[np.bool_]:
    """The rows that copy the one before, time and all. Where rounded times repeat anyway, chance is ruled out first."""
    same_time = np.append(False, times[1:] == times[:-1])
    same_place = np.append(False, _equal(positions[1:], positions[:-1]))
    rounded = (same_time & ~same_place).sum() > (same_time & same_place).sum()
    return same_time & (repeated(positions) if rounded else same_place)


def interleaved(positions: Floats, times: Floats) -> bool:
    """Whether rows of the same time belong to different beads: then a row is far closer to one of the next time."""
    positions, times = positions[:_SAMPLE], times[:_SAMPLE]
    beads = round(len(times) / (1 + np.count_nonzero(np.diff(times))))
    if not 2 <= beads < len(times) / 2:
        return False
    near, far = (np.nansum((positions[lag:] - positions[:-lag]) ** 2) for lag in (beads, 1))
    return bool(far > 2 * near)
