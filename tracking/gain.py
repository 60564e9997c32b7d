"""Check one method's displacements against other methods', on a sample of the frames.

A gain of 0.9 is 23% in stiffness and viscosity, and nothing in the trajectory itself shows it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .settings import METHODS, Method

TOLERANCE = 0.02
CONSEQUENCE = "Stiffness and viscosity may be off by twice as much."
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


def due(numbers: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which frames to sample: the first ones densely, for an early answer and for short videos, then few."""
    return numbers % np.where(numbers < 128, 1, np.where(numbers < 4096, 16, 512)) == 0


class GainCheck:
    def __init__(self, method: Method) -> None:
        self._method: Method = method
        self._samples = np.empty((0, len(METHODS), 2))
        self._gains: list[Gain] | None = []

    def add(self, positions: NDArray[np.float64]) -> None:
        """Positions by frame, method (in the order of METHODS) and axis."""
        self._samples = np.concatenate([self._samples, positions])[-SAMPLES:]
        self._gains = None

    def warnings(self, background_error: float, wavenumber: float) -> Iterator[tuple[str, str]]:
        """A still background bends all methods alike, so that is judged from the image. Wide motion averages it out."""
        gains = self.gains
        if gains and all(gain.off for gain in gains) and len({gain.value > 1 for gain in gains}) == 1:
            ratios = " and ".join(f"{gain.value:.3f} times those of the {gain.against} method" for gain in gains)
            yield "tracker_gain", f"The tracked displacements are {ratios}. {CONSEQUENCE} Clean the optics and refocus."
        if len(self._samples) > 1:
            spread = self._samples[:, METHODS.index("template")].var(axis=0).mean()
            if (error := background_error / (1 + wavenumber**2 * spread)) > TOLERANCE:
                cause = f"A pattern behind the bead may change its displacements by about {error:.0%}."
                yield "uneven_background", f"{cause} {CONSEQUENCE} Move the trap to a cleaner place."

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
