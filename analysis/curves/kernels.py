"""The cascade's inner loops, written so that they compile to vector instructions.

A level's `blocks` are three rows: each block's number of positions, their mean and their variance. The first `REACH`
columns repeat the last blocks of the call before.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, summing_helper
from ..trajectory import Floats

Indices = NDArray[np.intp]

LEVELS = 36
REACH = 16
"""The longest lag of a level, in blocks. Above level 0 the first half would repeat the level below."""


@summing_helper
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@summing_helper
def _add_pairs(blocks: Floats, size: int, level: int, sums: Floats) -> None:
    """Row 0 of `sums` counts pairs of frames and row 1 adds up their squared distances, with a column for each lag.

    Column 0 has the same for the means of neighbouring blocks.
    """
    n1, m1, v1 = blocks[0, REACH:], blocks[1, REACH:], blocks[2, REACH:]
    for lag in range(1, REACH + 1):
        if level == 0 or lag == 1 or lag > REACH // 2:
            n0, m0, v0 = blocks[0, REACH - lag :], blocks[1, REACH - lag :], blocks[2, REACH - lag :]
            pairs = squares = 0.0
            for i in range(size):
                pairs += n0[i] * n1[i]
                squares += n0[i] * n1[i] * ((m1[i] - m0[i]) ** 2 + v0[i] + v1[i])
            sums[0, lag] += pairs
            sums[1, lag] += squares
    n0, m0 = blocks[0, REACH - 1 :], blocks[1, REACH - 1 :]
    pairs = squares = 0.0
    for i in range(size):
        pairs += (n0[i] * n1[i]) ** 2
        squares += (n0[i] * n1[i] * (m1[i] - m0[i])) ** 2
    sums[0, 0] += pairs
    sums[1, 0] += squares


@summing_helper
def _add_full_pairs(blocks: Floats, size: int, level: int, sums: Floats) -> None:
    """The same where no frame is missing, four lags at a time."""
    weight, now = 4.0**level, blocks[1, REACH:]
    for lag in range(4, REACH + 1, 4):
        if level == 0 or lag > REACH // 2:
            before = blocks[1, REACH - lag :]
            a = b = c = d = 0.0
            for i in range(size):
                a += (now[i] - before[i + 3]) ** 2
                b += (now[i] - before[i + 2]) ** 2
                c += (now[i] - before[i + 1]) ** 2
                d += (now[i] - before[i]) ** 2
            for i, squares in enumerate((a, b, c, d)):
                sums[1, lag - 3 + i] += weight * squares
    before, squares = blocks[1, REACH - 1 :], 0.0
    for i in range(size):
        squares += (now[i] - before[i]) ** 2
    sums[0, 0] += weight**2 * size
    sums[1, 0] += weight**2 * squares
    if level:
        sums[1, 1] += weight * squares
    within = 2 * _total(blocks[2, REACH : REACH + size]) if level else 0.0
    for lag in range(1, REACH + 1):
        within += blocks[2, REACH - lag] - blocks[2, REACH + size - lag]
        sums[0, lag] += weight * size
        sums[1, lag] += weight * within


@summing_helper
def _merge(blocks: Floats, start: int, merged: Floats, size: int) -> None:
    n, m, v = blocks[0, start:], blocks[1, start:], blocks[2, start:]
    count, mean, spread = merged[0, REACH:], merged[1, REACH:], merged[2, REACH:]
    for i in range(size):
        total, step = n[2 * i] + n[2 * i + 1], m[2 * i + 1] - m[2 * i]
        share = n[2 * i + 1] / max(total, 1.0)
        count[i], mean[i] = total, m[2 * i] + share * step
        spread[i] = (1 - share) * (v[2 * i] + share * step * step) + share * v[2 * i + 1]


@summing_helper
def _write_steps(blocks: Floats, start: int, level: int, values: Floats, weights: Floats) -> None:
    count, mean, per_pair = blocks[0, start - 1 :], blocks[1, start - 1 :], 0.25**level
    for i in range(len(values)):
        weights[i] = count[i] * count[i + 1] * per_pair
        values[i] = weights[i] * (mean[i + 1] - mean[i])


@kernel
def absorb(
    frames: Floats, axis: int, recent: Floats, seen: Indices, sums: Floats, steps: Floats, ends: Indices
) -> None:
    """Take `frames` up through the levels. The even levels' weighted steps, and their weights, go to `steps`."""
    size = len(frames)
    blocks, merged = np.empty((3, REACH + size)), np.empty((3, REACH + size // 2 + 1))
    count, mean, spread = blocks[0, REACH:], blocks[1, REACH:], blocks[2, REACH:]
    position, other = frames[:, axis], frames[:, -1 - axis]
    for i in range(size):
        present = math.isfinite(position[i]) & math.isfinite(other[i])
        count[i], mean[i], spread[i] = 1.0 if present else 0.0, position[i] if present else 0.0, 0.0
    written = 0
    for level in range(LEVELS):
        if size:
            for row in range(3):
                for i in range(REACH):
                    blocks[row, i] = recent[level, row, i]
                for i in range(REACH):
                    recent[level, row, i] = blocks[row, size + i]
            if _total(blocks[0, : REACH + size]) == 2.0**level * (REACH + size):
                _add_full_pairs(blocks, size, level, sums[level])
            else:
                _add_pairs(blocks, size, level, sums[level])
            if level % 2 == 0:
                end = written + (size if seen[level] else size - 1)
                _write_steps(
                    blocks, REACH + size - (end - written), level, steps[0, written:end], steps[1, written:end]
                )
                written = end
            # A block left over from the last call opens the first pair.
            waiting = seen[level] % 2
            seen[level] += size
            size = (size + waiting) // 2
            _merge(blocks, REACH - waiting, merged, size)
            blocks, merged = merged, blocks
        ends[level] = written
