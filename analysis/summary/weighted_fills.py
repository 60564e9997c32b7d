"""Fillings that weigh the measured rows near a gap: running means, and the quadratic spline.

The weights depend on which of the neighbours were lost too, so each likely choice of those is tried in turn.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..trajectory import Floats
from .local_cubics import MISTAKES

REACH = 10
"""The rows on each side that a filling may draw on."""
_FIRST_GUESSES = 40
"""Enough to tell the fillings apart."""
_SPLINE_SLACK = 1e-3
"""Of the usual departure: the pull of gaps that lie too far off to be guessed."""
_SHARES = np.geomspace(1e-3, 0.6, 40)


@dataclass(frozen=True)
class Fill:
    """The mean of the measured rows from `before` to `after` a lost one, or the spline, in which those matter most."""

    before: int
    after: int
    is_spline: bool = False

    @property
    def neighbours(self) -> NDArray[np.intp]:
        return np.r_[-self.before : 0, 1 : self.after + 1]

    def taps(self, lost: NDArray[np.bool_]) -> Floats:
        """The filter that is zero at a filled row, if these of its neighbours were lost as well."""
        taps = np.zeros(2 * REACH + 1)
        if self.is_spline:
            rows = np.setdiff1d(np.arange(-REACH, REACH + 1), np.append(self.neighbours[lost], 0))
            taps[REACH + rows] = _spline_weights(rows)
        else:
            taps[REACH + self.neighbours[~lost]] = 1 / np.count_nonzero(~lost)
        taps[REACH] = -1
        return taps

    @property
    def lone_taps(self) -> Floats:
        return self.taps(np.zeros(len(self.neighbours), bool))


FILLS = (
    Fill(5, 5, is_spline=True),
    *(Fill(width // 2, (width - 1) // 2) for width in range(4, 12)),
    *(Fill(before, 0) for before in range(2, 11)),
)


def _spline_weights(rows: NDArray[np.intp]) -> Floats:
    """At 0, of the quadratic spline through these rows, whose knots lie halfway between them."""
    knots, places = (rows[1:-2] + rows[2:-1]) / 2, np.append(rows, 0)[:, None]
    basis = np.hstack([places ** np.arange(3), np.maximum(places - knots, 0) ** 2])
    return np.linalg.solve(basis[:-1].T, basis[-1])


@cache
def _guesses(fill: Fill) -> tuple[Floats, NDArray[np.intp]]:
    """The taps for each choice of lost neighbours, and their number. Few losses, or one long gap, come first."""
    size = len(fill.neighbours)
    lost = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool)
    lost = lost if fill.is_spline else lost[:-1]
    ends = np.diff(np.insert(lost, fill.before, True, axis=1), axis=1).sum(axis=1)
    lost = lost[np.lexsort((lost.sum(axis=1), np.where(ends <= 2, lost.any(axis=1), lost.sum(axis=1))))]
    return np.array([fill.taps(one) for one in lost]), lost.sum(axis=1)


def _first_matches(windows: Floats, taps: Floats, tolerances: Floats) -> NDArray[np.intp]:
    """For each row the first guess that gives it back, or −1."""
    first = np.full(windows.shape[1], -1)
    for begin in range(0, len(taps), _FIRST_GUESSES):
        some = taps[begin : begin + _FIRST_GUESSES]
        rows, guesses = np.nonzero(np.abs(windows[0] @ some.T) <= tolerances[0])
        fit = np.all(np.abs((windows[:, rows] * some[guesses]).sum(axis=2)) <= tolerances[:, None], axis=0)
        fit &= first[rows] < 0
        first[rows[fit][::-1]] = begin + guesses[fit][::-1]
    return first


def _missed(fill: Fill, tried: NDArray[np.intp], matched: NDArray[np.intp], rows: int) -> int:
    """The filled rows that no guess covers, from how many neighbours were lost in the guesses that `matched`."""
    size, shares = len(fill.neighbours), _SHARES[:, None]
    chances = shares ** np.arange(size + 1) * (1 - shares) ** np.arange(size, -1, -1)
    covered = chances @ np.bincount(tried, minlength=size + 1)
    fits = np.log(shares * chances) @ np.bincount(matched, minlength=size + 1) - rows * _SHARES * covered
    best = np.argmax(fits - 10 * _SHARES)
    return round(rows * _SHARES[best] * (1 - covered[best])) if len(tried) < len(_guesses(fill)[0]) else 0


def weighted_rows(x: Floats, digits: Floats, spreads: Floats) -> tuple[NDArray[np.intp], int]:
    """The rows of the filling that explains the most, and how many more of them the rounding probably hides."""
    # Only a guess that gives a gap no weight can then match beside it.
    far = np.where(np.isnan(x), np.nanmax(np.abs(x)) * 1e3 * np.cos(np.arange(x.shape[1]) ** 2), x)
    windows = np.ascontiguousarray(sliding_window_view(far, 2 * REACH + 1, axis=1))

    def search(fill: Fill, most: int) -> tuple[NDArray[np.intp], int]:
        tolerances = np.maximum(1.1 * digits, _SPLINE_SLACK * spreads * fill.is_spline)
        most = min(most, max(1, int(MISTAKES / np.prod(tolerances / spreads))))
        taps, lost = _guesses(fill)
        first = _first_matches(windows, taps[:most], tolerances)
        rows = np.flatnonzero((first >= 0) & ~np.isnan(x[0, REACH:-REACH]))
        return rows + REACH, _missed(fill, lost[:most], lost[first[rows]], len(first))

    likeliest = sorted(FILLS, key=lambda fill: -len(search(fill, _FIRST_GUESSES)[0]))[:3]
    return max((search(fill, 2**REACH) for fill in likeliest), key=lambda found: len(found[0]))
