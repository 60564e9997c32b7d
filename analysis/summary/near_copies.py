"""Rows from a frame that was written twice and then compressed, so that its two positions differ by a little."""

import numpy as np
from numpy.typing import NDArray

from ..trajectory import Floats
from .scales import irregular_spread, last_digits, spread

_TOLERANCES = (0.1, 0.03, 0.01, 0.003)
"""In standard deviations of a step."""
_RING = 4
_LONGEST_RUN = 6


def _peak(sizes: Floats, axes: int, finest: float = 0.0) -> float:
    """The tolerance that holds the most steps beyond chance, which the ring around it measures. Zero without a peak."""
    gains = {0.0: 0.0}
    for tolerance in _TOLERANCES:
        inner = np.count_nonzero(sizes < tolerance)
        ring = np.count_nonzero(sizes < _RING * tolerance) - inner
        if tolerance > finest and inner > 1.5 * ring + 20:
            gains[tolerance] = inner - 2 * ring / (_RING**axes - 1)
    return max(gains, key=gains.__getitem__)


def _sizes(steps: Floats, spreads: Floats) -> Floats:
    """Exact repeats are judged elsewhere."""
    sizes = (np.abs(steps) / spreads[:, None]).max(axis=0)
    return np.where(sizes > 1e-9, sizes, np.nan)


def near_copies(x: Floats) -> NDArray[np.intp]:
    """Of the frames `x` (axes, frames)."""
    steps = np.diff(x)
    if not _peak(_sizes(steps, np.array([spread(row) for row in steps])), len(x)):
        return np.empty(0, np.intp)
    spreads = np.array([irregular_spread(row) for row in steps])
    sizes = _sizes(steps, spreads)
    # A bead that is stuck, or calm for a while, does not move just before and just after.
    moves = np.convolve(sizes > 0.5, np.ones(_LONGEST_RUN)) > 0
    sizes[~(moves[: len(sizes)] & moves[_LONGEST_RUN - 1 :])] = np.nan
    finest = 2 * float((last_digits(x) / spreads).max())
    return np.flatnonzero(sizes < _peak(sizes, len(x), finest)) + 1
