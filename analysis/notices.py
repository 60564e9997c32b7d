"""What an estimator tells its user beside the numbers. Programs read the codes, so never rename one."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Caveat(StrEnum):
    """The codes of the estimators' warnings. Readers, trackers and cameras add their own."""

    AXES_DISAGREE = auto()
    BARELY_MOVES = auto()
    DRIFT_OR_VISCOELASTIC = auto()
    DRIVE_LOST = auto()
    DRIVE_MISSING = auto()
    DRIVE_SCALE = auto()
    FAST_MOTION = auto()
    FURTHER_MODE = auto()
    GAPS = auto()
    IMPLAUSIBLE = auto()
    JOLTED = auto()
    MAYBE_VISCOELASTIC = auto()
    MODULI_DISTURBED = auto()
    MODULI_NOISE = auto()
    MODULI_UNSETTLED = auto()
    NO_ELASTICITY = auto()
    NO_MOTION = auto()
    NO_RESPONSE = auto()
    NOISE_MISMATCH = auto()
    NONLINEAR = auto()
    POOR_FIT = auto()
    PLATEAU_FOUND = auto()
    REFERENCE_LOOSE = auto()
    SAMPLE_CHANGED = auto()
    SELECTIVE_LOSS = auto()
    SLOWER_RATE = auto()
    SLUGGISH_OR_ELASTIC = auto()
    STEADY_DRIFT_ONLY = auto()
    STIFFNESS_MISMATCH = auto()
    STIFFNESS_UNUSED = auto()
    STUCK = auto()
    TEMPERATURE_ASSUMED = auto()
    UNDETERMINED = auto()
    UNSTEADY = auto()
    WAS_STUCK = auto()


class Effect(StrEnum):
    """The codes of corrections."""

    BLUR_AND_NOISE = auto()
    CAMERA_MOTION = auto()
    DESPIKING = auto()
    DETRENDING = auto()
    DRIFT = auto()
    DRIVE = auto()
    EXPOSURE = auto()
    FALSE_LINKS = auto()
    FAXEN = auto()
    FILLERS = auto()
    FILTER = auto()
    GAPS = auto()
    GLITCHES = auto()
    INERTIA = auto()
    INTERPOLATED = auto()
    KNOCKS = auto()
    LINE = auto()
    NOISE = auto()
    RESONANCE = auto()
    ROTATION = auto()
    SCATTER = auto()
    SLUGGISHNESS = auto()
    SPARSE = auto()
    STUCK = auto()
    STUCK_BEADS = auto()
    WANDER = auto()


@dataclass(frozen=True)
class Notice:
    """Something that the user should know. `code` is stable; `message` is a sentence or two."""

    code: str
    message: str


@dataclass(frozen=True)
class Correction:
    """An effect that was taken out of the data or into the model, and how large it was."""

    code: str
    size: float
    unit: str
    message: str
