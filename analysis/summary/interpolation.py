"""Rows that another program interpolated across a gap.

Such a row follows from its neighbours to within the rounding of the numbers, so a filter that gives each row's
departure from them has a sharp peak at zero. Rounding alone puts such peaks on a whole lattice of values, and so the
one at zero is judged against those that lie beside it.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..trajectory import Floats

_LINE = np.array([1.0, -2.0, 1.0])
_SPLINE = np.convolve([1.0, -4.0, 6.0, -4.0, 1.0], (math.sqrt(3) - 2) ** np.abs(np.arange(-8, 9)))
"""The jump in the third derivative of the cubic spline through all rows. It is zero at a row that was no knot."""
_TOLERANCES = 0.36 * 0.5 ** np.arange(13, -1, -1, dtype=np.float64)
"""In standard deviations of the departure."""
_NEAR = 1.2
_CONTROLS = 8


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _departures(x: Floats, taps: Floats) -> Floats:
    """By axis, in standard deviations, for the frames that have all their neighbours."""
    out = np.zeros((len(x), x.shape[1] - len(taps) + 1))
    for axis in range(len(x)):
        row = out[axis]
        for lag in range(len(taps)):
            tap, shifted = taps[lag], x[axis, lag:]
            for t in range(len(row)):
                row[t] += tap * shifted[t]
        # An upper quantile holds although most rows may be interpolated, and a few are glitches.
        sample = np.abs(row[:: 9 + 2 * (len(row) // 500)] if len(row) > 400 else row)
        sample = sample[sample > 0]
        row *= (
            1.645 / np.partition(sample, 9 * len(sample) // 10)[9 * len(sample) // 10] if len(sample) > 10 else np.nan
        )
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _distances(departures: Floats, centre: Floats) -> Floats:
    distances = np.abs(departures[0] - centre[0])
    for axis in range(1, len(departures)):
        row = departures[axis]
        for t in range(len(row)):
            distances[t] = max(distances[t], abs(row[t] - centre[axis]))
    return distances


@njit(cache=True, nogil=True, error_model="numpy")
def _within(distances: Floats) -> Floats:
    """How many lie within each tolerance."""
    counts = np.zeros(len(_TOLERANCES))
    for level in range(len(counts)):
        tolerance, count = _TOLERANCES[level], 0
        for t in range(len(distances)):
            count += distances[t] <= tolerance
        counts[level] = count
    return counts


@njit(cache=True, nogil=True, error_model="numpy")
def _has_peak(counts: Floats, axes: int) -> bool:
    even = counts[-1] * (_TOLERANCES / _TOLERANCES[-1]) ** axes
    return bool((counts > even + 4 * np.sqrt(even) + 4).any())


@njit(cache=True, nogil=True, error_model="numpy")
def may_be_interpolated(x: Floats) -> bool:
    """A quick look."""
    centre = np.zeros(len(x))
    line = _within(_distances(_departures(x, _LINE), centre))
    return _has_peak(line, len(x)) or _has_peak(_within(_distances(_departures(x, _SPLINE), centre)), len(x))


def _interpolated(x: Floats, taps: Floats) -> NDArray[np.intp]:
    departures, none = _departures(x, taps), np.empty(0, np.intp)
    distances = _distances(departures, np.zeros(len(x)))
    counts = _within(distances)
    if not _has_peak(counts, len(x)):
        return none
    beside = np.flatnonzero((distances > 0.45) & (distances < 0.75))[:_CONTROLS]
    if not len(beside):
        return none
    chance = _NEAR * np.mean([_within(_distances(departures, departures[:, t])) - 1 for t in beside], axis=0)
    excess = counts - chance
    # The peak is sharp if twice the tolerance adds little to it. A calm stretch makes a broad one.
    sharp = (excess[:-1] > chance[:-1] / 2 + 6 * np.sqrt(chance[:-1]) + 5) & (excess[1:] < 1.3 * excess[:-1])
    if not sharp.any():
        return none
    # The best tolerance takes in the whole peak, and ends where little lies just beyond it.
    level = int(np.argmax(np.where(sharp, (excess - 2 * chance)[:-1] - np.diff(excess).clip(0), -np.inf)))
    rows = np.flatnonzero(distances <= _TOLERANCES[level]) + len(taps) // 2
    strides = np.abs(x[:, 2:] - x[:, :-2]).max(axis=0)
    if not np.median(strides[rows - 1]) > _TOLERANCES[level] * np.nanquantile(np.abs(np.diff(x, 2)), 0.95):
        # These rows follow from their neighbours only because the bead stands still.
        return none
    # As many as lie there by chance stay, or the rest would be rougher than the motion. No value tells which are which.
    kept = np.diff(np.floor(np.arange(len(rows) + 1) * chance[level] / counts[level])) > 0
    return rows[~kept]


def drop_interpolated(x: Floats) -> int:
    """Blank the frames of `x` (axes, frames) that lie on a straight line or a cubic spline through their neighbours."""
    rows = max((_interpolated(x, taps) for taps in (_LINE, _SPLINE)), key=len)
    x[:, rows] = np.nan
    return len(rows)
