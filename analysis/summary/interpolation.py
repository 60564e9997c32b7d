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
from .local_cubics import CUBIC, RULES, filled_rows, lone_departures

_LINE = np.array([1.0, -2.0, 1.0])
_SPLINE = np.convolve([1.0, -4.0, 6.0, -4.0, 1.0], (math.sqrt(3) - 2) ** np.abs(np.arange(-8, 9)))
"""The jump in the third derivative of the cubic spline through all rows. It is zero at a row that was no knot."""
_TOLERANCES = 0.36 * 0.5 ** np.arange(13, -1, -1, dtype=np.float64)
"""In standard deviations of the departure."""
_NEAR = 1.2
_CONTROLS = 8
_LONG_RUN = 48
_COARSEST = 0.02
"""The share of measured rows that may lie on a local cubic, to within their rounding, by chance."""
_CERTAIN = 3e-4
"""Below this share, enough guesses can be afforded to find nearly every filled row."""


@njit(cache=True, nogil=True, error_model="numpy")
def _spread(row: Floats) -> float:
    """The standard deviation by an upper quantile, as most rows may be interpolated, and a few are glitches."""
    sample = np.abs(row[:: 9 + 2 * (len(row) // 500)] if len(row) > 400 else row)
    sample = sample[sample > 0]
    return np.partition(sample, 9 * len(sample) // 10)[9 * len(sample) // 10] / 1.645 if len(sample) > 10 else np.nan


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
        row *= 1 / _spread(row)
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


def _local_departures(x: Floats, rule: int) -> tuple[Floats, Floats]:
    """In standard deviations, and those."""
    departures = lone_departures(x, rule)
    spreads = np.array([_spread(row) for row in departures])
    departures *= 1 / spreads[:, None]
    return departures, spreads


def may_be_interpolated(x: Floats) -> bool:
    """A quick look."""
    every = [_departures(x, taps) for taps in (_LINE, _SPLINE, CUBIC)] + [_local_departures(x, r)[0] for r in RULES]
    return any(_has_peak(_within(_distances(departures, np.zeros(len(x)))), len(x)) for departures in every)


def _in_peak(x: Floats, departures: Floats) -> NDArray[np.intp]:
    none = np.empty(0, np.intp)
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
    rows = np.flatnonzero(distances <= _TOLERANCES[level]) + (x.shape[1] - len(distances)) // 2
    strides = np.abs(x[:, 2:] - x[:, :-2]).max(axis=0)
    least = _TOLERANCES[level] * np.nanquantile(np.abs(np.diff(x, 2)), 0.95)
    if not np.median(strides[rows - 1]) > least or 2 * _swaying(x, rows, least / 2) > len(rows):
        # These rows follow from their neighbours only because the bead stands still, or sways with the table.
        return none
    # As many as lie there by chance stay, or the rest would be rougher than the motion. No value tells which are which.
    kept = np.diff(np.floor(np.arange(len(rows) + 1) * chance[level] / counts[level])) > 0
    return rows[~kept]


def _swaying(x: Floats, rows: NDArray[np.intp], least: float) -> int:
    """How many of the rows are in long runs that are smooth, but not the one cubic that would bridge a gap."""
    bounds = np.r_[0, np.flatnonzero(np.diff(rows) > 1) + 1, len(rows)]
    count = 0
    for run in np.flatnonzero(np.diff(bounds) >= _LONG_RUN):
        values = x[:, rows[bounds[run] : bounds[run + 1]]].T
        powers = np.vander(np.linspace(-1, 1, len(values)), 4)
        rest = values - powers @ np.linalg.lstsq(powers, values)[0]
        count += len(values) * bool(rest.std(axis=0).max() > least)
    return count


def _last_digit(row: Floats, spread: float) -> float:
    """The rounding of the numbers or, if that is finer, the usual distance between two of their steps."""
    distances = np.diff(np.sort(np.diff(row)))
    distances = distances[distances > 1e-7 * spread]
    return float(np.median(distances)) if len(distances) else math.inf


def _on_local_cubics(x: Floats) -> tuple[NDArray[np.intp], float]:
    """The rows, and the chance that a measured one matches a guess."""
    trials = [_local_departures(x, rule) for rule in RULES]
    if not any(len(_in_peak(x, departures)) for departures in (_departures(x, CUBIC), *(own for own, _ in trials))):
        return np.empty(0, np.intp), 0.0
    spreads = trials[0][1]
    tolerances = 1.1 * np.array([_last_digit(row, spread) for row, spread in zip(x, spreads, strict=True)])
    if not (chance := float(np.prod(tolerances / spreads))) < _COARSEST:
        return np.empty(0, np.intp), 0.0
    matches = [(np.abs(departures) <= (tolerances / own)[:, None]).all(axis=0).sum() for departures, own in trials]
    return filled_rows(x, RULES[int(np.argmax(matches))], tolerances, chance), chance


def drop_interpolated(x: Floats) -> tuple[int, int]:
    """Blank the frames of `x` (axes, frames) that lie on a straight line or a cubic through their neighbours.

    Counts them, and those among them that coarse numbers leave in doubt.
    """
    rows = max((_in_peak(x, _departures(x, taps)) for taps in (_LINE, _SPLINE)), key=len)
    (local, chance), doubtful = _on_local_cubics(x), 0
    # The local cubics have more ways to match by chance, so they have to explain clearly more.
    if len(local) > 1.1 * len(rows):
        rows, doubtful = local, len(local) if chance > _CERTAIN else 0
    x[:, rows] = np.nan
    return len(rows), doubtful
