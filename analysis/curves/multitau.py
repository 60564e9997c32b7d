"""The multi-tau cascade: level l sees the record as blocks of 2^l frames, each with a count, a mean and a variance.

Those three give the exact sum of (xᵢ − xⱼ)² over all pairs of frames between two blocks, whichever frames are missing.
So a long lag is the frames' own MSD averaged over a triangle of lags, without the bias of correlating block means.
"""

from itertools import pairwise

import numpy as np

from ..trajectory import Floats
from .kernels import LEVELS, REACH, absorb

_LEVEL, _STEP = np.array(
    [(level, step) for level in range(LEVELS) for step in range(REACH // 2 + 1 if level else 1, REACH + 1)]
).T
WIDTHS = 2.0**_LEVEL
LAGS = _STEP * WIDTHS
"""In frames. Every curve against lag uses a subset of these, named by their indices."""
_LEVEL_WIDTHS = 2.0 ** np.arange(LEVELS)
_SHARES = np.tril(_LEVEL_WIDTHS / _LEVEL_WIDTHS[:, None], -1)


class Cascade:
    """The running sums of one axis."""

    def __init__(self, axis: int) -> None:
        self._axis = axis
        self._recent = np.zeros((LEVELS, 3, REACH))
        self._sums = np.zeros((LEVELS, 2, REACH + 1))
        self.blocks = np.zeros(LEVELS, dtype=np.intp)

    def absorb(self, block: Floats) -> list[Floats]:
        """Add frames. Returns the new weighted steps between block means, above their weights, for levels 0, 2, 4..."""
        steps, ends = np.empty((2, 2 * len(block) + LEVELS)), np.empty(LEVELS, dtype=np.intp)
        absorb(block, self._axis, self._recent, self.blocks, self._sums, steps, ends)
        bounds = [0, *ends[::2].tolist()]
        return [steps[:, start:end] for start, end in pairwise(bounds[: bounds.index(bounds[-1]) + 1])]

    def moments(self) -> tuple[int, float]:
        """The number of positions and their variance. The blocks that still wait for a partner tile the record."""
        count, mean, spread = self._recent[self.blocks % 2 == 1, :, -1].T
        if not count.any():
            return 0, 0.0
        mean = mean - mean[np.argmax(count)]
        total = count.sum()
        mean -= mean @ count / total
        return int(total), float((spread + mean**2) @ count / total)

    def msd(self) -> tuple[Floats, Floats]:
        """At each of `LAGS`: the mean squared displacement, and the number of pairs of frames behind it."""
        pairs, squares = self._sums[_LEVEL, :, _STEP].T
        return squares / np.maximum(pairs, 1), pairs

    def neighbours(self) -> tuple[Floats, Floats, Floats]:
        """For each level: half the mean squared step between block means, the part of it that is due to missing
        frames, and the effective number of steps."""
        (weights, steps), (pairs, squares) = self._sums[:, :, 0].T, self._sums[:, :, 1].T
        widths, shares = _LEVEL_WIDTHS, _SHARES
        half_msd = squares / np.maximum(2 * pairs, 1)
        # A block's variance is half the MSD averaged over its pairs of frames, of which `shares` part at each level.
        # Gaps thin out these pairs unevenly; what they take from the variance goes into the block's mean.
        density = pairs / widths**2 / np.maximum(self.blocks - 1, 1)
        present = self.moments()[0] / max(self.blocks[0], 1)
        as_seen = shares @ (density * half_msd) / np.maximum(shares @ density + present / widths, 1e-300)
        return steps / np.maximum(2 * weights, 1), shares @ half_msd - as_seen, pairs**2 / np.maximum(weights, 1)
