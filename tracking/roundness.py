"""Fit a round pattern of any profile to a window that the frame's edge cuts.

A template is drawn aside when one side of the bead is missing, and more so when the focus has changed. The centre
about which the visible part is round is not, since the profile is fitted anew to each frame.
"""

import numpy as np
from numpy.typing import NDArray

from .pixels import Pixels, cut_window, kernel, summing_kernel

SMOOTHING = 0.01
"""Holds the profile where few pixels lie, as at its centre."""
SETTLED = 0.01
"""In knots. The error that is left after so short a step is far smaller still."""
TILT_X, TILT_Y, SHIFT_X, SHIFT_Y, PROFILE = range(5)

Visible = tuple[int, int, int, int]
"""The first and the last column of a window that lie in the frame, and the same for its rows."""


@kernel
def visible_part(pixels: Pixels, column: int, row: int, radius: int) -> Visible:
    left, top = column - radius, row - radius
    return (
        max(0, -left),
        min(2 * radius, pixels.width - 1 - left),
        max(0, -top),
        min(2 * radius, pixels.height - 1 - top),
    )


@kernel
def whole_window(
    pixels: Pixels, frame: int, column: int, row: int, x: float, y: float, core: float, window: NDArray[np.float32]
) -> None:
    """The square about a pixel near the bead at (x, y), with what lies beyond the frame filled in from the rest."""
    radius = len(window) // 2
    cut_window(pixels, frame, column, row, window)
    visible = visible_part(pixels, column, row, radius)
    if visible != (0, 2 * radius, 0, 2 * radius):
        fit_round(window, visible, x - column + radius, y - row + radius, core, np.int64(0))


@summing_kernel
def fit_round(
    window: NDArray[np.float32], visible: Visible, x: float, y: float, core: float, steps: np.int64
) -> tuple[float, float]:
    """The centre, by up to so many Gauss-Newton steps from (x, y), or NaN. Fills in the rest of the window."""
    left, right, top, bottom = visible
    radius, knot = len(window) / 2 - 1, max(0.75, core / 3)
    size = PROFILE + int(radius / knot) + 4
    normal, terms = np.empty((size, size + 1)), np.zeros(size)
    slots, values = np.arange(8), np.empty(8)
    for step in range(steps + 1):
        normal[:] = 0
        for j in range(top, bottom + 1):
            for i in range(left, right + 1):
                distance = np.sqrt((i - x) ** 2 + (j - y) ** 2) + 1e-9
                if distance < radius:
                    slope = _spline(distance / knot, terms, slots, values) / (knot * distance)
                    values[TILT_X], values[TILT_Y] = (i - x) / radius, (j - y) / radius
                    values[SHIFT_X], values[SHIFT_Y] = slope * (x - i), slope * (y - j)
                    weight = min(1.0, 4 * (1 - distance / radius))
                    for a in range(8):
                        weighted = weight * values[a]
                        normal[slots[a], size] += weighted * window[j, i]
                        for b in range(a, 8):
                            normal[slots[a], slots[b]] += weighted * values[b]
        _solve(normal, terms)
        length = np.hypot(terms[SHIFT_X], terms[SHIFT_Y])
        shorten = min(1.0, 0.5 * core / (length + 1e-30))
        x, y = x + shorten * terms[SHIFT_X], y + shorten * terms[SHIFT_Y]
        if not max(abs(x - len(window) // 2), abs(y - len(window) // 2)) < radius:
            return np.nan, np.nan
        if step and length < SETTLED * knot:
            break
    for j in range(len(window)):
        for i in range(len(window)):
            if not (left <= i <= right and top <= j <= bottom):
                _spline(min(np.sqrt((i - x) ** 2 + (j - y) ** 2), radius - 0.5) / knot, terms, slots, values)
                window[j, i] = (terms[TILT_X] * (i - x) + terms[TILT_Y] * (j - y)) / radius
                for a in range(PROFILE, 8):
                    window[j, i] += terms[slots[a]] * values[a]
    return x, y


@summing_kernel
def _spline(at: float, terms: NDArray[np.float64], slots: NDArray[np.intp], values: NDArray[np.float64]) -> float:
    """Put the four cubic B-splines that reach a place into `slots` and `values`. Returns the profile's slope there."""
    first = PROFILE + int(at)
    t = at - int(at)
    s = 1 - t
    for a in range(4):
        slots[PROFILE + a] = first + a
    values[4], values[5] = s**3 / 6, 2 / 3 - t * t + t**3 / 2
    values[6], values[7] = 2 / 3 - s * s + s**3 / 2, t**3 / 6
    a, b, c, d = terms[first], terms[first + 1], terms[first + 2], terms[first + 3]
    return (b - a) * s * s / 2 + (c - b) * (0.5 + s * t) + (d - c) * t * t / 2


@summing_kernel
def _solve(normal: NDArray[np.float64], terms: NDArray[np.float64]) -> None:
    """The upper triangle of the normal equations, with their right side in the last column."""
    size = len(terms)
    for k in range(PROFILE, size - 1):
        normal[k, k] += SMOOTHING
        normal[k + 1, k + 1] += SMOOTHING
        normal[k, k + 1] -= SMOOTHING
    for k in range(size):
        normal[k, k] += 1e-9
        for row in range(k + 1, size):
            factor = normal[k, row] / normal[k, k]
            for column in range(row, size + 1):
                normal[row, column] -= factor * normal[k, column]
    for k in range(size - 1, -1, -1):
        rest = normal[k, size]
        for column in range(k + 1, size):
            rest -= normal[k, column] * terms[column]
        terms[k] = rest / normal[k, k]
