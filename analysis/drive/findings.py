"""What a result says about the drive and about equilibrium."""

from dataclasses import dataclass
from enum import StrEnum, auto

from ..trajectory import Mover


class State(StrEnum):
    PASSIVE = auto()
    ACTIVE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Equilibrium:
    """Whether heat alone moves the bead."""

    verdict: State = State.UNKNOWN
    reason: str = ""
    """A sentence or two. For `unknown`, it names the measurement that would settle it."""
    omegas: tuple[float, ...] = ()
    """In rad/s. Empty without a drive."""
    energy: tuple[float, ...] = ()
    """The effective energy at each, in units of kB T. `low` and `high` are its 95% limits."""
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


@dataclass(frozen=True)
class DriveFindings:
    mover: Mover
    size: float
    """The RMS motion of the stage, trap or reference bead, in metres."""
    response: float
    """The RMS motion of the bead that goes with it, in metres."""
    delay: float | None = None
    """By which the recorded drive lags the bead's frames, in seconds. `None` if it could not be measured."""
    is_linear: bool = True
    tells_plateau: bool = False
    """Whether the response tells the trap from an elasticity of the sample."""

    @property
    def was_fitted(self) -> bool:
        return self.delay is not None
