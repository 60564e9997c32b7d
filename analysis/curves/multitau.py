"""The multi-tau cascade: level l sees the record as blocks of 2^l frames, each with a count, a mean and a variance.

Those three give the exact sum of (xᵢ − xⱼ)² over all pairs of frames between two blocks, whichever frames are missing.
So a long lag is the frames' own MSD averaged over a triangle of lags, without the bias of correlating block means.
"""

import math
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..trajectory import Floats

Indices = NDArray[np.intp]

LEVELS = 36
REACH = 16
"""The longest lag of a level, in blocks. Above level 0 the first half would repeat the level below."""

_LEVEL, _STEP = np.array(
    [(level, step) for level in range(LEVELS) for step in range(REACH // 2 + 1 if level else 1, REACH + 1)]
).T
WIDTHS = 2.0**_LEVEL
LAGS = _STEP * WIDTHS
"""In frames. Every curve against lag uses a subset of these, named by their indices."""


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _add_pairs(count: Floats, mean: Floats, spread: Floats, level: int, sums: Floats) -> None:
    """Pair the blocks after the first `REACH` with those before them.

    Row 0 of `sums` counts pairs of frames and row 1 adds up their squared distances, with a column for each lag.
    Column 0 has the same for the means of neighbouring blocks.
    """
    size = len(count) - REACH
    n1, m1, v1 = count[REACH:], mean[REACH:], spread[REACH:]
    width = 2.0**level
    gaps = 0.0
    for i in range(len(count)):
        gaps += width - count[i]
    for lag in range(1, REACH + 1):
        if level and 1 < lag <= REACH // 2:
            continue
        n0, m0, v0 = count[REACH - lag :], mean[REACH - lag :], spread[REACH - lag :]
        pairs = squares = 0.0
        if gaps == 0 and level == 0:
            pairs = float(size)
            for i in range(size):
                squares += (m1[i] - m0[i]) ** 2
        else:
            for i in range(size):
                pairs += n0[i] * n1[i]
                squares += n0[i] * n1[i] * ((m1[i] - m0[i]) ** 2 + v0[i] + v1[i])
        sums[0, lag] += pairs
        sums[1, lag] += squares
    n0, m0 = count[REACH - 1 :], mean[REACH - 1 :]
    pairs = squares = 0.0
    for i in range(size):
        pairs += (n0[i] * n1[i]) ** 2
        squares += (n0[i] * n1[i] * (m1[i] - m0[i])) ** 2
    sums[0, 0] += pairs
    sums[1, 0] += squares


@njit(cache=True, nogil=True, error_model="numpy")
def _absorb(
    block: Floats, axis: int, recent: Floats, seen: Indices, sums: Floats, steps: Floats, ends: Indices
) -> None:
    size = len(block)
    count, mean, spread = np.empty(REACH + size), np.empty(REACH + size), np.zeros(REACH + size)
    for i in range(size):
        present = math.isfinite(block[i, 0]) and math.isfinite(block[i, -1])
        count[REACH + i] = 1.0 if present else 0.0
        mean[REACH + i] = block[i, axis] if present else 0.0
    written = 0
    for level in range(LEVELS):
        if size:
            for i in range(REACH):
                count[i], mean[i], spread[i] = recent[level, 0, i], recent[level, 1, i], recent[level, 2, i]
            _add_pairs(count[: REACH + size], mean, spread, level, sums[level])
            if level % 2 == 0:
                per_pair = 0.25**level
                for i in range(REACH if seen[level] else REACH + 1, REACH + size):
                    steps[0, written] = mean[i] - mean[i - 1]
                    steps[1, written] = count[i] * count[i - 1] * per_pair
                    written += 1
            for i in range(REACH):
                last = size + i
                recent[level, 0, i], recent[level, 1, i], recent[level, 2, i] = count[last], mean[last], spread[last]
            # A block left over from the last call opens the first pair.
            waiting = seen[level] % 2
            seen[level] += size
            size = (size + waiting) // 2
            for i in range(size):
                a = REACH - waiting + 2 * i
                total = count[a] + count[a + 1]
                share = count[a + 1] / max(total, 1.0)
                step = mean[a + 1] - mean[a]
                spread[REACH + i] = (1 - share) * (spread[a] + share * step * step) + share * spread[a + 1]
                mean[REACH + i] = mean[a] + share * step
                count[REACH + i] = total
        ends[level] = written


class Cascade:
    """The running sums of one axis."""

    def __init__(self, axis: int) -> None:
        self._axis = axis
        self._recent = np.zeros((LEVELS, 3, REACH))
        self._sums = np.zeros((LEVELS, 2, REACH + 1))
        self.blocks = np.zeros(LEVELS, dtype=np.intp)

    def absorb(self, block: Floats) -> list[Floats]:
        """Add frames. Returns the new steps between block means, over their weights, for levels 0, 2, 4..."""
        steps, ends = np.empty((2, 2 * len(block) + LEVELS)), np.empty(LEVELS, dtype=np.intp)
        _absorb(block, self._axis, self._recent, self.blocks, self._sums, steps, ends)
        bounds = [0, *ends[::2].tolist()]
        return [steps[:, start:end] for start, end in pairwise(bounds)]

    def moments(self) -> tuple[int, float]:
        """The number of positions and their variance. The blocks that still wait for a partner tile the record."""
        count, mean, spread = self._recent[self.blocks % 2 == 1, :, -1].T
        if not count.any():
            return 0, 0.0
        mean = mean - mean[np.argmax(count)]
        mean -= np.average(mean, weights=count)
        return int(count.sum()), float(np.average(spread + mean**2, weights=count))

    def msd(self) -> tuple[Floats, Floats]:
        """At each of `LAGS`: the mean squared displacement, and the number of pairs of frames behind it."""
        pairs, squares = self._sums[_LEVEL, :, _STEP].T
        return squares / np.maximum(pairs, 1), pairs

    def neighbours(self) -> tuple[Floats, Floats, Floats]:
        """For each level: half the mean squared step between block means, the part of it that is due to missing
        frames, and the effective number of steps."""
        (weights, steps), (pairs, squares) = self._sums[:, :, 0].T, self._sums[:, :, 1].T
        widths = 2.0 ** np.arange(LEVELS)
        half_msd = squares / np.maximum(2 * pairs, 1)
        # A block's variance is half the MSD averaged over its pairs of frames, of which `shares` part at each level.
        # Gaps thin out these pairs unevenly; what they take from the variance goes into the block's mean.
        density = pairs / widths**2 / np.maximum(self.blocks - 1, 1)
        present = self.moments()[0] / max(self.blocks[0], 1)
        shares = np.tril(widths / widths[:, None], -1)
        as_seen = shares @ (density * half_msd) / np.maximum(shares @ density + present / widths, 1e-300)
        return steps / np.maximum(2 * weights, 1), shares @ half_msd - as_seen, pairs**2 / np.maximum(weights, 1)
