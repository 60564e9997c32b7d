"""Sums of products of 1, t and the channels over the frames with a position, and the straight line that they imply."""

import numpy as np

from ..compiled import kernel, summing_kernel
from ..trajectory import Floats


@summing_kernel
def moments(positions: Floats) -> Floats:
    """The symmetric matrix for `positions` (channels, frames), with t counted from the first."""
    size = 2 + len(positions)
    sums = np.empty((size, size))
    for a in range(2, size):
        for b in range(a, size):
            one, other = positions[a - 2], positions[b - 2]
            n = st = stt = sx = stx = sxy = 0.0
            for i in range(len(one)):
                seen = one[i] == one[i]
                t, x, y = (float(i) if seen else 0.0), (one[i] if seen else 0.0), (other[i] if seen else 0.0)
                n += 1.0 if seen else 0.0
                st, stt, sx, stx, sxy = st + t, stt + t * t, sx + x, stx + t * x, sxy + x * y
            for row, column, value in ((0, 0, n), (0, 1, st), (1, 1, stt), (0, a, sx), (1, a, stx), (a, b, sxy)):
                sums[row, column] = sums[column, row] = value
    return sums


@kernel
def delayed(sums: Floats, frames: int) -> Floats:
    """The same sums with t counted from `frames` earlier."""
    shifted = sums.copy()
    for i in range(len(sums)):
        shifted[1, i] += frames * shifted[0, i]
    for i in range(len(sums)):
        shifted[i, 1] += frames * shifted[i, 0]
    return shifted


@kernel
def straight_line(sums: Floats) -> Floats:
    """Rows: the offset at t = 0 and the slope per frame. Columns: the channels."""
    line = np.empty((2, len(sums) - 2))
    mean_time = sums[0, 1] / sums[0, 0]
    for axis in range(len(sums) - 2):
        line[1, axis] = (sums[1, 2 + axis] - mean_time * sums[0, 2 + axis]) / (sums[1, 1] - mean_time * sums[0, 1])
        line[0, axis] = sums[0, 2 + axis] / sums[0, 0] - line[1, axis] * mean_time
    return line


def scatter(sums: Floats) -> Floats:
    """The covariance of the channels about their straight lines."""
    return (sums[2:, 2:] - sums[2:, :2] @ straight_line(sums)) / sums[0, 0]


@kernel
def add_line(positions: Floats, line: Floats) -> None:
    for axis in range(len(positions)):
        row, offset, slope = positions[axis], line[0, axis], line[1, axis]
        for t in range(len(row)):
            row[t] += offset + slope * t
