"""The codes of the notices that the app itself acts on. Programs read them, so never rename one."""

from enum import StrEnum, auto


class InputCaveat(StrEnum):
    FLAGGED_FRAMES = auto()
    LOSSY = auto()
    LOSSY_SPOILED = auto()
    """No number from the positions can be trusted."""
    NO_MODULI = auto()
    SEVERAL_BEADS = auto()


class Label(StrEnum):
    """The entries of a run's provenance that a report acts on. A recording stores them in small letters."""

    SIMULATED = "Simulated"
    STIFFNESS = "Stiffness calibration"
    NOISE = "Noise calibration"
