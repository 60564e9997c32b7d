"""A still pattern that is round about a stiff trap, and so was learned as a part of the bead.

The image's change with position and the mean's slope differ by the part of the pattern that is unlike the bead. The
part that is like the bead sets the gain and cannot be seen in this way, so it is taken to be about as large. But the
lamp's profile is smooth, so how much of that is like the bead is known.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .drum import Modes

STRETCH, FEWEST_STRETCHES = 32, 12
SIGNIFICANT = 5.0
"""Standard errors of the squared difference."""
FLOOR, BY_MOTION, BY_NOISE = 0.01, 0.25, 0.6
"""A clean bead differs by a little: always, if it moves far and not as a Gaussian, and if its noise is not small."""
CORRECTED_FLOOR = 0.04
"""Taking out a background with a shading that is a little wrong leaves so much, but hardly changes the gain."""
HIDDEN = 1.5
"""The SD of the gain for each share of difference."""


class RoundPattern:
    """Sums up the frames in stretches, whose scatter gives the error."""

    def __init__(self, modes: Modes, wavenumber: float, farthest: float, corrected: bool) -> None:
        self._modes, self._wavenumber, self._farthest = modes, wavenumber, farthest
        self._floor = CORRECTED_FLOOR if corrected else FLOOR
        self._changes: list[NDArray] = []
        self._slopes: list[NDArray] = []
        self._powers, self._level = np.zeros(2), 0.0

    def add(self, windows: NDArray[np.float32], places: NDArray[np.float64], used: NDArray[np.bool_]) -> None:
        """Whole stretches: the windows by frame and pixel, and the places by axis and frame."""
        places = places.reshape(2, -1, STRETCH)
        x, y = places - places.mean(axis=2, keepdims=True)
        squares = x * x + y * y
        good = used.reshape(-1, STRETCH).all(axis=1) & (squares.max(axis=1) < self._farthest**2)
        if not good.any():
            return
        weights = np.stack([x, y, np.full_like(x, 1 / STRETCH)], axis=1, dtype=np.float32)
        images = (weights @ windows.reshape(len(x), STRETCH, -1))[good]
        self._level = self._level or max(float(np.median(images[0, 2])), 1.0)
        gradients, curvatures = self._modes.gradients, self._modes.curvatures
        moments = np.array([x * x, 2 * x * y, y * y]).sum(axis=2).T[good]
        bends = (images[:, 2] @ curvatures.reshape(-1, curvatures.shape[2]).T).reshape(len(images), -1, 3)
        self._changes.extend(images[:, :2].reshape(len(images), -1) @ gradients.reshape(len(gradients), -1).T)
        self._slopes.extend((bends * moments[:, None]).sum(axis=2))
        self._powers += squares[good].sum() / STRETCH, (squares[good] ** 2).sum() / STRETCH

    def gain_error(self, noise: float) -> float:
        """The SD of the gain, or 0 if no pattern shows. `noise` is that of a position in pixels."""
        count = len(self._changes)
        if count < FEWEST_STRETCHES or not self._powers[0]:
            return 0.0
        squares, fourths = self._powers / count
        clean = self._floor + BY_MOTION * self._wavenumber**2 * fourths / squares + BY_NOISE * noise**2 / squares
        changes, slopes = np.array(self._changes, float), np.array(self._slopes)
        change, slope = changes.sum(axis=0), slopes.sum(axis=0)
        misses = changes - slopes * (change @ slope) / (slope @ slope)
        if not (error := _hidden(misses, slope[:, None], change, clean)):
            return 0.0
        if len(slope) < 4:  # so few modes cannot tell a lamp from dirt
            return error
        lamp = self._modes.curvatures[:, 0] @ self._modes.offsets[0].ravel() ** 2
        known = np.column_stack([slope, lamp])
        scale, bowl = np.linalg.lstsq(known, change, rcond=0)[0]
        # A lamp's curvature pulls as any pattern does, and also by shading the bead. Over a dark background it would
        # shade so much that the pattern counts as dirt.
        pulling = bowl * (change @ lamp) / (change @ change)
        shading = bowl / (scale * count * STRETCH * squares / 2) / self._level / self._wavenumber**2
        return min(error, math.hypot(pulling, shading, _hidden(misses, known, change, clean)))


def _hidden(misses: NDArray, known: NDArray, change: NDArray, clean: float) -> float:
    """The SD of the gain, from what the columns of `known` leave of each stretch's miss."""
    known = known / np.linalg.norm(known, axis=0)
    misses = misses - misses @ known @ np.linalg.pinv(known)
    scatter = len(misses) * np.atleast_2d(np.cov(misses.T))
    excess = np.sum(misses.sum(axis=0) ** 2) - np.trace(scatter)
    if not excess > SIGNIFICANT * math.sqrt(2) * np.linalg.norm(scatter):
        return 0.0
    share = math.sqrt(excess / (change @ change))
    return HIDDEN * share if share > clean else 0.0
