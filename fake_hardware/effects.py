"""What a real rig adds to a bead's thermal motion."""

import math
from dataclasses import dataclass

import numpy as np

from ..analysis.errors import AnalysisError
from ..analysis.trajectory import Floats, Mover
from .course import Course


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
class Movement:
    """Of the stage or the trap, along `direction` in radians from the x axis."""

    course: Course
    mover: Mover = Mover.STAGE
    direction: float = 0.0

    def __post_init__(self) -> None:
        if self.mover not in (Mover.STAGE, Mover.TRAP):
            raise AnalysisError("Only the stage or the trap can be moved.")
        object.__setattr__(self, "mover", Mover(self.mover))


@dataclass(frozen=True)
class ActiveForce:
    """An Ornstein-Uhlenbeck force along each axis: its RMS size in newtons, and the time for which it persists."""

    size: float
    duration: float

    def __post_init__(self) -> None:
        if not (0 < self.size < math.inf and 0 < self.duration < math.inf):
            raise AnalysisError("An active force needs a positive size and a positive duration.")


@dataclass(frozen=True)
class Effects:
    """SI units. The defaults are an ideal rig. Drift, wander and lines are the camera's: they shift all beads alike."""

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
    drive: Movement | None = None
    vibrations: tuple[Movement, ...] = ()
    """Movements that nobody asked for. They reach the bead as a drive does, and only a reference bead shows them."""
    reference: bool = False
    """Whether a bead that is stuck to the coverslip is seen as well."""
    loose_at: float | None = None
    """When the reference bead comes loose, and starts to diffuse."""
    delay: float = 0.0
    """By which the record of the drive, or the reference bead, lags the bead's frames."""
    active: ActiveForce | None = None
    trap_width: float | None = None
    """The trap's force levels off at the stiffness times this."""

    def __post_init__(self) -> None:
        if not (0 <= self.glitches <= 1 and 0 <= self.dropped <= 1):
            raise AnalysisError("The fractions of glitches and of dropped frames must lie between 0 and 1.")
        lines = (value for line in self.lines for value in (line.frequency, line.amplitude, line.direction))
        if not all(map(math.isfinite, (self.rotation, *self.drift, self.wander, self.glitch_size, self.delay, *lines))):
            raise AnalysisError("The sizes of simulated effects must be finite.")
        if self.trap_width is not None and not 0 < self.trap_width < math.inf:
            raise AnalysisError("The trap's width must be positive.")
