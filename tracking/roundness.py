"""Fit a round pattern of any profile to a window that the frame's edge cuts.

A template is drawn aside when one side of the bead is missing, and more so when the focus has changed. The centre
about which the visible part is round is not, since the profile is fitted anew to each frame.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs

from .pixels import cut_window, lesser, summing_kernel

SMOOTHING = 0.01
"""Holds the profile where few pixels lie, as at its centre."""
SETTLED = 0.01
"""In knots. The error that is left after so short a step is far smaller still."""
TILT_X, TILT_Y, SHIFT_X, SHIFT_Y, PROFILE = range(5)

_solve: Any = get_lapack_funcs("posv")
"""By Cholesky's method, from the upper triangle."""

Window = NDArray[np.float32]
Visible = tuple[int, int, int, int]
"""The first and the last column of a window that lie in the frame, and the same for its rows."""


def visible_part(frame: NDArray, column: int, row: int, radius: int) -> Visible:
    left, top, (height, width) = column - radius, row - radius, frame.shape
    return max(0, -left), min(2 * radius, width - 1 - left), max(0, -top), min(2 * radius, height - 1 - top)


def whole_window(frame: NDArray, column: int, row: int, size: int, x: float, y: float, core: float) -> Window:
    """The square about a pixel near the bead at (x, y), with what lies beyond the frame filled in from the rest."""
    window, radius = cut_window(frame, column, row, size), size // 2
    visible = visible_part(frame, column, row, radius)
    if visible != (0, 2 * radius, 0, 2 * radius):
        fit_round(window, visible, x - column + radius, y - row + radius, core, 0)
    return window


def fit_round(window: Window, visible: Visible, x: float, y: float, core: float, steps: int) -> tuple[float, float]:
    """The centre, by up to so many Gauss-Newton steps from (x, y), or NaN. Fills in the rest of the window."""
    radius, knot = len(window) / 2 - 1, max(0.75, core / 3)
    size, middle = PROFILE + int(radius / knot) + 4, len(window) // 2
    terms, scratch, x, y = np.zeros(size), np.empty(8), float(x), float(y)
    for step in range(steps + 1):
        normal = _smoothing(size).copy()
        _sweep(window, *visible, x, y, knot, terms, scratch, normal, False)
        *_, terms, failed = _solve(normal[:, :size], normal[:, size])
        shift_x, shift_y = terms[SHIFT_X : SHIFT_Y + 1].tolist()
        length = math.hypot(shift_x, shift_y)
        shorten = min(1.0, 0.5 * core / (length + 1e-30))
        x, y = x + shorten * shift_x, y + shorten * shift_y
        if failed or not (abs(x - middle) < radius and abs(y - middle) < radius):
            return math.nan, math.nan
        if step and length < SETTLED * knot:
            break
    _sweep(window, *visible, x, y, knot, terms, scratch, np.empty((0, 0)), True)
    return x, y


@lru_cache(16)
def _smoothing(size: int) -> NDArray[np.float64]:
    """The normal equations before any pixel, with their right side in the last column."""
    differences = np.diff(np.eye(size)[PROFILE:], axis=0)
    return np.column_stack([SMOOTHING * differences.T @ differences + 1e-9 * np.eye(size), np.zeros(size)])


@summing_kernel
def _sweep(
    window: Window,
    left: int,
    right: int,
    top: int,
    bottom: int,
    x: float,
    y: float,
    knot: float,
    terms: NDArray,
    values: NDArray,
    normal: NDArray,
    fill: bool,
) -> None:
    """Add the visible pixels to the upper triangle of the normal equations, or `fill` the hidden ones from `terms`.

    The profile is a sum of cubic B-splines, of which four reach each pixel.
    """
    radius = len(window) / 2 - 1
    for j in range(len(window)):
        for i in range(len(window)):
            across, down = i - x, j - y
            distance = math.sqrt(across * across + down * down) + 1e-9
            hidden = (i < left) | (i > right) | (j < top) | (j > bottom)
            if (hidden != fill) | ((distance >= radius) & (not fill)):
                continue
            at = (lesser(distance, radius - 0.5) if fill else distance) / knot
            first = math.floor(at)
            t = at - first
            s = 1 - t
            values[TILT_X], values[TILT_Y] = across / radius, down / radius
            values[4], values[5] = s * s * s / 6, 2 / 3 - t * t + t * t * t / 2
            values[6], values[7] = 2 / 3 - s * s + s * s * s / 2, t * t * t / 6
            a, b, c, d = terms[first + 4], terms[first + 5], terms[first + 6], terms[first + 7]
            if fill:
                tilt = terms[TILT_X] * values[TILT_X] + terms[TILT_Y] * values[TILT_Y]
                window[j, i] = tilt + a * values[4] + b * values[5] + c * values[6] + d * values[7]
                continue
            slope = ((b - a) * s * s / 2 + (c - b) * (0.5 + s * t) + (d - c) * t * t / 2) / (knot * distance)
            values[SHIFT_X], values[SHIFT_Y] = -slope * across, -slope * down
            weight = lesser(1.0, 4 * (1 - distance / radius))
            for m in range(8):
                weighted, line = weight * values[m], m + first * (m >= PROFILE)
                normal[line, len(terms)] += weighted * window[j, i]
                for n in range(m, 8):
                    normal[line, n + first * (n >= PROFILE)] += weighted * values[n]
