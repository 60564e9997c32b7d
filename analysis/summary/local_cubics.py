"""The interpolations that take the slope at each knot from its nearest knots: pchip, Akima's and the modified Akima.

They are not linear, so no filter shows them. A row is theirs if working it out again from its neighbours gives it back.
"""

import itertools
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import kernel
from ..trajectory import Floats

PCHIP, AKIMA, MAKIMA = RULES = range(3)
CUBIC = np.array([1.0, -4.0, 6.0, -4.0, 1.0])
"""Zero within a gap of three rows or more, whatever the slopes at its ends."""
_STRIDES = np.array(sorted(itertools.product((1, 2, 3), repeat=4), key=sum))
"""The distances between the two knots before a gap and the two after, the likeliest first."""
MISTAKES = 0.01
"""The share of the measured rows that may match one of the guesses by chance."""


@njit(error_model="numpy", inline="always")
def _slope(rule: int, far_left: float, left: float, right: float, far_right: float, before: int, after: int) -> float:
    """From the slopes of the four chords around a knot, and the lengths of the inner two."""
    if rule == PCHIP:
        first, second = before + 2 * after, 2 * before + after
        return (first + second) * left * right / (first * right + second * left) if left * right > 0 else 0.0
    first, second = abs(far_right - right), abs(left - far_left)
    if rule == MAKIMA:
        first, second = first + abs(far_right + right) / 2, second + abs(left + far_left) / 2
    return (first * left + second * right) / (first + second) if first + second != 0 else (left + right) / 2


@njit(error_model="numpy", inline="always")
def _departure(rule: int, x: Floats, t: int, knots: tuple[Any, ...]) -> float:
    a, b, c, d, e, f = knots
    ab, bc, cd = (x[b] - x[a]) / (b - a), (x[c] - x[b]) / (c - b), (x[d] - x[c]) / (d - c)
    de, ef = (x[e] - x[d]) / (e - d), (x[f] - x[e]) / (f - e)
    start, end = _slope(rule, ab, bc, cd, de, c - b, d - c), _slope(rule, bc, cd, de, ef, d - c, e - d)
    along = (t - c) / (d - c)
    return x[t] - x[c] - (t - c) * (cd + (1 - along) * ((1 - along) * (start - cd) - along * (end - cd)))


@kernel
def lone_departures(x: Floats, rule: int) -> Floats:
    """By axis, how far each row lies from where it would be filled in if it alone were lost."""
    out = np.empty((len(x), x.shape[1] - 6))
    for axis in range(len(x)):
        row = x[axis]
        for t in range(out.shape[1]):
            out[axis, t] = _departure(rule, row[t:], 3, (0, 1, 2, 4, 5, 6))
    return out


@kernel
def lone_departures_of(rows: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """By rule, the same for the middle of seven `rows`, whose columns are places in the record."""
    for rule in range(len(out)):
        a, b, c, lost, d, e, f, own = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], out[rule]
        for t in range(len(own)):
            ab, bc, cd, de, ef = b[t] - a[t], c[t] - b[t], (d[t] - c[t]) / 2, e[t] - d[t], f[t] - e[t]
            bend = _slope(rule, ab, bc, cd, de, 1, 2) - _slope(rule, bc, cd, de, ef, 2, 1)
            own[t] = lost[t] - c[t] - cd - bend / 4


@kernel
def _short_gaps(
    x: Floats, rule: int, tolerances: Floats, rows: NDArray[np.intp], length: int, strides: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """The gaps of this length that some choice of knots among `rows` gives back."""
    filled = np.zeros(x.shape[1], np.bool_)
    for i in range(len(rows) - length - 1):
        j = i + length + 1
        for k in range(len(strides) * (rows[j] - rows[i] == length + 1)):
            b, e = i - strides[k, 1], j + strides[k, 2]
            a, f = b - strides[k, 0], e + strides[k, 3]
            if a < 0 or f >= len(rows):
                continue
            knots, fits = (rows[a], rows[b], rows[i], rows[j], rows[e], rows[f]), True
            for t in range(rows[i] + 1, rows[j]):
                for axis in range(len(x)):
                    fits = fits and abs(_departure(rule, x[axis], t, knots)) <= tolerances[axis]
            if fits:
                filled[rows[i] + 1 : rows[j]] = True
                break
    return filled


def filled_rows(x: Floats, rule: int, tolerances: Floats, chance: float) -> NDArray[np.intp]:
    """All that the rule filled. A measured row comes within the `tolerances` of one guess with this `chance`."""
    on_cubic = np.all(
        [np.abs(np.convolve(row, CUBIC, "same")) <= 4 * own for row, own in zip(x, tolerances, strict=True)], axis=0
    )
    filled = np.convolve(on_cubic, np.ones(3), "same") > 0
    strides = _STRIDES[(_STRIDES[:, 0] == 1) & (_STRIDES[:, 3] == 1)] if rule == PCHIP else _STRIDES
    # Each gap that is found spares the guesses about its neighbours.
    for length in (2, 1, 1):
        guesses = max(1, int(MISTAKES / max(chance**length, 1e-9)))
        filled |= _short_gaps(x, rule, tolerances, np.flatnonzero(~filled & ~np.isnan(x[0])), length, strides[:guesses])
    return np.flatnonzero(filled)
