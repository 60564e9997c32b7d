"""Sums of products of 1, t, x and y over the frames with a position, and the straight line that they imply."""

import numpy as np
from numba import njit

from ..trajectory import Floats


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def moments(positions: Floats) -> Floats:
    """The 4×4 matrix for `positions` (axes, frames), with t counted from the first. One axis stands for both."""
    xs, ys = positions[0], positions[-1]
    n = st = sx = sy = stt = stx = sty = sxx = sxy = syy = 0.0
    for i in range(len(xs)):
        seen = xs[i] == xs[i]
        t, x, y = (float(i) if seen else 0.0), (xs[i] if seen else 0.0), (ys[i] if seen else 0.0)
        n += 1.0 if seen else 0.0
        st, sx, sy = st + t, sx + x, sy + y
        stt, stx, sty = stt + t * t, stx + t * x, sty + t * y
        sxx, sxy, syy = sxx + x * x, sxy + x * y, syy + y * y
    return np.array(((n, st, sx, sy), (st, stt, stx, sty), (sx, stx, sxx, sxy), (sy, sty, sxy, syy)))


@njit(cache=True, nogil=True)
def delayed(sums: Floats, frames: int) -> Floats:
    """The same sums with t counted from `frames` earlier."""
    shifted = sums.copy()
    for i in range(4):
        shifted[1, i] += frames * shifted[0, i]
    for i in range(4):
        shifted[i, 1] += frames * shifted[i, 0]
    return shifted


@njit(cache=True, nogil=True, error_model="numpy")
def straight_line(sums: Floats) -> Floats:
    """Rows: the offset at t = 0 and the slope per frame. Columns: x and y."""
    line = np.empty((2, 2))
    mean_time = sums[0, 1] / sums[0, 0]
    for axis in range(2):
        line[1, axis] = (sums[1, 2 + axis] - mean_time * sums[0, 2 + axis]) / (sums[1, 1] - mean_time * sums[0, 1])
        line[0, axis] = sums[0, 2 + axis] / sums[0, 0] - line[1, axis] * mean_time
    return line


def scatter(sums: Floats) -> Floats:
    """The 2×2 covariance of x and y about their straight lines."""
    return (sums[2:, 2:] - sums[2:, :2] @ straight_line(sums)) / sums[0, 0]


@njit(cache=True, nogil=True, error_model="numpy")
def add_line(positions: Floats, line: Floats) -> None:
    for axis in range(len(positions)):
        row, offset, slope = positions[axis], line[0, axis], line[1, axis]
        for t in range(len(row)):
            row[t] += offset + slope * t
