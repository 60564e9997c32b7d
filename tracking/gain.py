"""Check one method's displacements against other methods', on a sample of the frames.

A gain of 0.9 is 23% in stiffness and viscosity, and nothing in the trajectory itself shows it.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .settings import METHODS, Method

TOLERANCE = 0.02
SAMPLES = 512
"""The check keeps the newest so many."""


@dataclass(frozen=True)
class Gain:
    against: Method
    value: float
    error: float

    @property
    def off(self) -> bool:
        return abs(self.value - 1) > TOLERANCE + 3 * self.error


def next_sample(last: int) -> int:
    """Which frames to sample: the first ones densely, for an early answer and for short videos, then few."""
    return last + (1 if last < 128 else 16 if last < 4096 else 512)


class GainCheck:
    def __init__(self, method: Method) -> None:
        self._method: Method = method
        self._samples: deque[ArrayLike] = deque(maxlen=SAMPLES)
        self._gains: list[Gain] | None = []

    def add(self, positions: ArrayLike) -> None:
        """One frame's positions, by method (in the order of METHODS) and axis."""
        self._samples.append(np.array(positions))
        self._gains = None

    @property
    def disagreement(self) -> float:
        """The lesser difference from the other methods, if both differ in the same direction. Else 0."""
        gains = self.gains
        agreed = gains and all(gain.off for gain in gains) and len({gain.value > 1 for gain in gains}) == 1
        return min(abs(gain.value - 1) for gain in gains) if agreed else 0.0

    @property
    def gains(self) -> list[Gain]:
        """Against each other method that can tell, the most precise first."""
        if self._gains is None:
            # Steps, not positions, so that drift does not hide the gain for small motion.
            steps = np.diff(np.array(self._samples), axis=0)
            gains = (self._against(other, steps) for other in METHODS if other != self._method)
            self._gains = sorted((gain for gain in gains if gain), key=lambda gain: gain.error)
        return self._gains

    def _against(self, other: Method, steps: NDArray[np.float64]) -> Gain | None:
        ours, theirs, template = (steps[:, METHODS.index(name)].ravel() for name in (self._method, other, "template"))
        seen = np.isfinite(ours + theirs)
        ours, theirs, template = ours[seen], theirs[seen], template[seen]
        # An efficient estimate is uncorrelated with its difference from any other, so with the template as the
        # instrument noise does not dilute the slope.
        if len(ours) < 20 or (scale := theirs @ template) <= 0:
            return None
        value = ours @ template / scale
        error = np.sqrt(1.5 * np.sum(((ours - value * theirs) * template) ** 2)) / scale  # 1.5: steps share frames
        return Gain(other, float(value), float(error)) if error < 0.03 else None
