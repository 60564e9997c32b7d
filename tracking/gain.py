"""Check one method's displacements against other methods', on a sample of the frames.

A gain of 0.9 is 23% in stiffness and viscosity, and nothing in the trajectory itself shows it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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


def due(first: int, end: int) -> list[int]:
    """Which frames to sample: the first ones densely, for an early answer and for short videos, then few."""
    stages = (0, 128, 1), (128, 4096, 16), (4096, end, 512)
    return [
        n for start, stop, step in stages for n in range(-(-max(first, start) // step) * step, min(end, stop), step)
    ]


class GainCheck:
    def __init__(self, method: Method) -> None:
        self._method: Method = method
        self._samples = np.empty((0, len(METHODS), 2))
        self._gains: list[Gain] | None = []

    def add(self, positions: NDArray[np.float64]) -> None:
        """Positions by frame, method (in the order of METHODS) and axis."""
        self._samples = np.concatenate([self._samples, positions])[-SAMPLES:]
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
            gains = (self._against(other) for other in METHODS if other != self._method)
            self._gains = sorted((gain for gain in gains if gain), key=lambda gain: gain.error)
        return self._gains

    def _against(self, other: Method) -> Gain | None:
        # Steps, not positions, so that drift does not hide the gain for small motion.
        steps = np.diff(self._samples, axis=0)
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
