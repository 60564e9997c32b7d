"""What a real rig adds to a bead's thermal motion."""

import math
from dataclasses import dataclass

import numpy as np

from ..analysis.errors import AnalysisError
from ..analysis.trajectory import Floats


@dataclass(frozen=True)
class Line:
    """A vibration: its peak amplitude in metres, along `direction` in radians from the x axis."""

    frequency: float
    amplitude: float
    direction: float = math.pi / 4

    def displacement(self, times: Floats, exposure: float, phase: float = 0.0) -> Floats:
        """Averaged over exposures that begin at `times`."""
        wave = np.sin(2 * math.pi * self.frequency * (times + exposure / 2) + phase)
        blurred = self.amplitude * np.sinc(self.frequency * exposure)
        return np.outer(blurred * wave, (math.cos(self.direction), math.sin(self.direction)))


@dataclass(frozen=True)
class Effects:
    """SI units. The defaults are an ideal rig."""

    rotation: float = 0.0
    """From the camera's x axis to the trap's, in radians."""
    drift: tuple[float, float] = (0.0, 0.0)
    """In m/s."""
    wander: float = 0.0
    """A random walk along each axis, in m/√s."""
    lines: tuple[Line, ...] = ()
    glitches: float = 0.0
    """The fraction of frames that are thrown by `glitch_size` in a random direction."""
    glitch_size: float = 0.5e-6
    dropped: float = 0.0
    """The fraction of frames that are lost."""

    def __post_init__(self) -> None:
        if not (0 <= self.glitches <= 1 and 0 <= self.dropped <= 1):
            raise AnalysisError("The fractions of glitches and of dropped frames must lie between 0 and 1.")
        lines = (value for line in self.lines for value in (line.frequency, line.amplitude, line.direction))
        if not all(map(math.isfinite, (self.rotation, *self.drift, self.wander, self.glitch_size, *lines))):
            raise AnalysisError("The sizes of simulated effects must be finite.")
