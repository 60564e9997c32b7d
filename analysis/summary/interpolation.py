"""Rows that another program interpolated across a gap.

Such a row follows from its neighbours to within the rounding of the numbers, so a filter that gives each row's
departure from them has a sharp peak at zero. Rounding alone puts such peaks on a whole lattice of values, and so the
one at zero is judged against those that lie beside it.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, summing_kernel
from ..trajectory import Floats, Mask
from .local_cubics import CUBIC, MISTAKES, RULES, filled_rows, lone_departures, lone_departures_of
from .running_means import keeps_to_levels
from .scales import irregular_spread, last_digits
from .weighted_fills import FILLS, REACH, weighted_rows

_LINE = np.array([1.0, -2.0, 1.0])
_SPLINE = np.convolve([1.0, -4.0, 6.0, -4.0, 1.0], (math.sqrt(3) - 2) ** np.abs(np.arange(-8, 9)))
"""The jump in the third derivative of the cubic spline through all rows. It is zero at a row that was no knot."""
_FILTERS = (_LINE, _SPLINE, CUBIC, *(fill.lone_taps for fill in FILLS))
_WIDTH = 24
"""Rows that hold the longest filter, and fill the processor's vectors."""
_BANK = np.array(
    [np.pad(taps, (REACH - len(taps) // 2, _WIDTH - 1 - REACH - len(taps) // 2)) for taps in (*_FILTERS, *np.eye(7))],
    np.float32,
)
"""The filters, and then the seven rows themselves from which the local cubics follow."""
_WHICH = np.r_[: len(_FILTERS), len(_BANK) : len(_BANK) + len(RULES)]
_WEIGHTED = slice(3, len(_FILTERS))
_GLANCE = (0.4, 0.1, 0.025, 0.005, 0.0005)
"""The tolerances of the quick look, in mean departures."""
_TOLERANCES = 0.36 * 0.5 ** np.arange(13, -1, -1, dtype=np.float64)
"""In standard deviations of the departure."""
_NEAR = 1.2
_CONTROLS = 8
_LONG_RUN = 48
_SMOOTH, _SMOOTH_RUN = 0.1, 8
"""A departure from the local cubic, in its deviations, and how many in a row chance hardly ever keeps below it."""
_STUCK = 400
"""Rows. A calm stretch of this length is left to the search for a stuck bead."""
_COARSEST = 0.02
"""The share of measured rows that may lie on a local cubic, to within their rounding, by chance."""
_CERTAIN = 3e-4
"""Below this share, enough guesses can be afforded to find nearly every filled row."""


@summing_kernel
def _departures(x: Floats, taps: Floats) -> Floats:
    """By axis, for the frames that have all their neighbours."""
    out = np.zeros((len(x), x.shape[1] - len(taps) + 1))
    for axis in range(len(x)):
        row = out[axis]
        for lag in range(len(taps)):
            tap, shifted = taps[lag], x[axis, lag:]
            for t in range(len(row)):
                row[t] += tap * shifted[t]
    return out


@kernel
def _distances(departures: Floats, centre: Floats) -> Floats:
    distances = np.empty(departures.shape[1])
    for axis in range(len(departures)):
        row = departures[axis]
        for t in range(len(row)):
            distance = abs(row[t] - centre[axis])
            distances[t] = max(distances[t], distance) if axis else distance
    return distances


@kernel
def _within(distances: Floats) -> Floats:
    """How many lie within each tolerance."""
    counts = np.zeros(len(_TOLERANCES))
    for level in range(len(counts)):
        tolerance, count = _TOLERANCES[level], 0
        for t in range(len(distances)):
            count += distances[t] <= tolerance
        counts[level] = count
    return counts


def _has_peak(counts: Floats, axes: int) -> bool:
    even = counts[-1] * (_TOLERANCES / _TOLERANCES[-1]) ** axes
    return bool((counts > even + 4 * np.sqrt(even) + 4).any())


def _in_deviations(departures: Floats) -> tuple[Floats, Floats]:
    """And those, by axis."""
    spreads = np.array([irregular_spread(row) for row in departures])
    return departures * (1 / spreads[:, None]), spreads


@summing_kernel
def _neighbourhoods(x: Floats, stride: int) -> NDArray[np.float32]:
    """(axes, places, lags): the rows about every `stride`-th, in nanometres from it."""
    out = np.empty((len(x), (x.shape[1] - _WIDTH + stride - 1) // stride, _WIDTH), np.float32)
    for axis in range(len(x)):
        for place in range(out.shape[1]):
            first = place * stride
            middle = x[axis, np.uint64(first + REACH)]
            for lag in range(_WIDTH):
                out[axis, place, lag] = (x[axis, np.uint64(first + lag)] - middle) * 1e9
    return out


@summing_kernel
def _peaked(departures: NDArray[np.float32], chosen: NDArray[np.intp], digit: float) -> Mask:
    """For `departures` (axes, filters, places): which of the `chosen` filters may have a peak at zero.

    Rounding to a last `digit` puts all that lie within half of it on zero.
    """
    axes, filters, places = len(departures), len(chosen), departures.shape[2]
    peaked, distances = np.empty(filters, np.bool_), np.empty(places, np.float32)
    for which in range(filters):
        peaked[which], scale = False, np.float32(0)
        for t in range(places):
            distances[t] = 0
        for axis in range(axes):
            row, total = departures[axis, chosen[which]], np.float32(0)
            for t in range(places):
                total += abs(row[t]) if abs(row[t]) < np.inf else np.float32(0)
            scale = np.float32(places / total)
            for t in range(places):
                distances[t] = distances[t] if distances[t] >= abs(row[t]) * scale else abs(row[t]) * scale
        widest = 0
        for tolerance in _GLANCE:
            count, limit = 0, np.float32(tolerance)
            for t in range(places):
                count += distances[t] <= limit
            widest = max(widest, count)
            even = widest * ((tolerance + digit * scale / 2) / _GLANCE[0]) ** axes
            peaked[which] |= count > even + 4 * math.sqrt(even) + 2
        # A Gaussian has a quarter of its values this near. Far more means that most rows are made up.
        peaked[which] |= widest > 0.5**axes * places
    return peaked


def suspected_fillings(x: Floats, stride: int = 1, digit: float = 0.0) -> Mask:
    """A quick look at every `stride`-th row: for each filter and each local cubic, whether a search is worthwhile."""
    if math.isnan(x[0].sum()):
        # With the gaps closed up, a filled row whose near neighbours are there still follows from them.
        x = x.compress(~np.isnan(x[0]), axis=1)
    if x.shape[1] <= _WIDTH:
        return np.zeros(len(_WHICH), bool)
    rows = _neighbourhoods(x, stride)
    departures = np.empty((len(x), len(_BANK) + len(RULES), rows.shape[1]), np.float32)
    for own, out in zip(rows, departures, strict=True):
        np.matmul(_BANK, own.T, out=out[: len(_BANK)])
        lone_departures_of(out[len(_FILTERS) : len(_BANK)], out[len(_BANK) :])
    return _peaked(departures, _WHICH, digit * 1e9)


def _in_peak(x: Floats, departures: Floats, gain: float, digits: Floats) -> NDArray[np.intp]:
    """The `departures` hold each row's noise times the `gain`. Rounding to the last of the `digits` adds 0.29 of it."""
    departures, spreads = _in_deviations(departures)
    none = np.empty(0, np.intp)
    distances = _distances(departures, np.zeros(len(x)))
    counts = _within(distances)
    if not _has_peak(counts, len(x)):
        return none
    beside = np.flatnonzero((distances > 0.45) & (distances < 0.75))[:_CONTROLS]
    if not len(beside):
        return none
    chance = _NEAR * np.mean([_within(_distances(departures, departures[:, t].copy())) - 1 for t in beside], axis=0)
    excess = counts - chance
    # The peak is sharp if twice the tolerance adds little to it. A calm stretch makes a broad one.
    sharp = (excess[:-1] > chance[:-1] / 2 + 6 * np.sqrt(chance[:-1]) + 5) & (excess[1:] < 1.3 * excess[:-1])
    # Within less than a digit there is a peak wherever the numbers are coarse.
    sharp &= _TOLERANCES[:-1] >= (0.45 * gain * digits / spreads).min()
    if not sharp.any():
        return none
    # The best tolerance takes in the whole peak, and ends where little lies just beyond it.
    level = int(np.argmax(np.where(sharp, (excess - 2 * chance)[:-1] - np.diff(excess).clip(0), -np.inf)))
    rows = np.flatnonzero(distances <= _TOLERANCES[level])
    noises = np.abs(departures[:, rows]).mean(axis=1) * spreads * math.sqrt(math.pi / 2) / gain
    rows += (x.shape[1] - len(distances)) // 2
    if (noises > 0.42 * digits + _TOLERANCES[0] * spreads).any():
        rows = _without_measured(x, rows, noises)
        if not len(rows):
            return none
    strides = np.abs(x[:, 2:] - x[:, :-2]).max(axis=0)
    least = _TOLERANCES[level] * np.nanquantile(np.abs(np.diff(x, 2)), 0.95)
    moves = np.nan_to_num(strides.take(rows - 1, mode="clip"), nan=np.inf)
    if not np.median(moves) > least or 2 * _swaying(x, rows, least / 2) > len(rows):
        # These rows follow from their neighbours only because the bead stands still, or sways with the table.
        return none
    # As many as lie there by chance stay, or the rest would be rougher than the motion. No value tells which are which.
    kept = np.diff(np.floor(np.arange(len(rows) + 1) * chance[level] / counts[level])) > 0
    return rows[~kept]


def _without_measured(x: Floats, rows: NDArray[np.intp], noises: Floats) -> NDArray[np.intp]:
    """Of rows with more noise than their rounding, those that were made up before the table was turned or filtered.

    The others are a stuck bead's, or thermal steps that a strong drive dwarfs.
    """
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    roughness = np.abs(_departures(x, CUBIC)) / math.sqrt(CUBIC @ CUBIC)
    # A quarter of a Gaussian lies within 0.32 deviations, and neither smooth motion nor jumps change that.
    if not (noises < 0.25 * np.nanquantile(roughness, 0.25, axis=1) / 0.32).all():
        return rows[:0]
    calm = (roughness < 0.15 * np.nanquantile(roughness, 0.9, axis=1, keepdims=True) / 1.645).all(axis=0)
    stuck = uniform_filter1d(calm.astype(np.float64), _STUCK)
    kept = rows[maximum_filter1d(stuck, _STUCK + _LONG_RUN).take(rows - 2, mode="clip") < 0.8]
    return kept if 2 * len(kept) > len(rows) else rows[:0]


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


def _filter_peak(x: Floats, taps: Floats, digits: Floats) -> NDArray[np.intp]:
    return _in_peak(x, _departures(x, taps), math.sqrt(taps @ taps), digits)


def follows_neighbours(row: Floats, stride: int = 1) -> bool:
    """Whether a quick look at one axis (1, frames) suspects more filling than the rounding of its numbers explains."""
    if not suspected_fillings(row, stride).any():
        return False
    digits = last_digits(row[:, :2048])
    if not (digits[0] < _COARSEST * np.nanstd(np.diff(row)) and suspected_fillings(row, stride, digits[0]).any()):
        return False
    return not keeps_to_levels(row, digits)


def _on_local_cubics(x: Floats, digits: Floats) -> tuple[NDArray[np.intp], float]:
    """The rows, and the chance that a measured one matches a guess."""
    trials, tolerances = [lone_departures(x, rule) for rule in RULES], 1.1 * digits
    peaks = (len(_in_peak(x, departures, 1.7, digits)) for departures in trials)
    chance = float(np.prod(tolerances / _in_deviations(trials[0])[1]))
    if not (chance < _COARSEST and (any(peaks) or len(_filter_peak(x, CUBIC, digits)))):
        return np.empty(0, np.intp), 0.0
    matches = [(np.abs(departures) <= tolerances[:, None]).all(axis=0).sum() for departures in trials]
    return filled_rows(x, RULES[int(np.argmax(matches))], tolerances, chance), chance


def _weighted(x: Floats, digits: Floats, suspected: Mask) -> tuple[NDArray[np.intp], int]:
    if not any(len(_filter_peak(x, taps, digits)) for taps in itertools.compress(_FILTERS[_WEIGHTED], suspected)):
        return np.empty(0, np.intp), 0
    spreads = _in_deviations(_departures(x, _LINE / 2))[1]
    chance, recurring = np.prod(digits / spreads), (x[:, _LONG_RUN:] == x[:, :-_LONG_RUN]).all(axis=0).mean()
    # A tracker that favours some values, as the centroid of a mask does, is coarser than its digits.
    if not chance < _COARSEST or recurring > chance + 0.002:
        return np.empty(0, np.intp), 0
    return weighted_rows(x, digits, spreads)


def _on_long_curves(x: Floats, digits: Floats) -> NDArray[np.intp]:
    """The rows of long gaps that a curve bridges. A spline swings far out there, so none of them may stay.

    A recipe misses some: at the ends of a segment, at a knot, and those that it leaves for chance.
    """
    departures, spreads = _in_deviations(_departures(x, CUBIC))
    smooth, noises = (np.abs(departures) < _SMOOTH).all(axis=0), spreads / math.sqrt(CUBIC @ CUBIC)
    starts = np.convolve(smooth, np.ones(_SMOOTH_RUN), "valid") == _SMOOTH_RUN
    if not (starts.any() and (digits < _SMOOTH * noises).all()):
        return np.empty(0, np.intp)
    middles = np.flatnonzero(starts) + 2 + _SMOOTH_RUN // 2
    bends = x[:, middles - _SMOOTH_RUN // 2] - 2 * x[:, middles] + x[:, middles + _SMOOTH_RUN // 2]
    if (np.median(np.abs(bends), axis=1) < _SMOOTH / 4 * noises).all():
        # A straight line does not swing.
        return np.empty(0, np.intp)
    # Where a run ends depends on the measured rows beside it, so those go too, whatever they hold.
    return np.flatnonzero(np.convolve(starts, np.ones(_SMOOTH_RUN + len(CUBIC) + 3))[2:-2])


def interpolated_rows(x: Floats, digits: Floats, suspected: Mask) -> tuple[NDArray[np.intp], int, bool]:
    """The frames of `x` (axes, frames) that follow from their neighbours, above all by the `suspected` fillings.

    Then come the number that coarse `digits` leave in doubt, and whether a narrow mean probably filled more.
    """
    rows, doubtful = max((_filter_peak(x, taps, digits) for taps in (_LINE, _SPLINE)), key=len), 0
    # The other fillings have more ways to match by chance, so they have to explain clearly more.
    local, chance = _on_local_cubics(x, digits)
    if len(local) > 1.1 * len(rows):
        rows, doubtful = local, len(local) if chance > _CERTAIN else 0
    weighted, missed = _weighted(x, digits, suspected[_WEIGHTED])
    if len(np.setdiff1d(weighted, rows)) > 0.1 * len(rows) + MISTAKES * x.shape[1] * (len(rows) > len(weighted) / 2):
        rows = weighted if len(weighted) > len(rows) else np.union1d(rows, weighted)
        # A row that stays does several times the harm of one that is mistaken.
        doubtful = 3 * min(missed, 2 * len(weighted))
    if len(rows):
        rows = np.union1d(rows, _on_long_curves(x, digits))
    return rows, doubtful, missed > 0
