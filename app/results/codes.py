"""The codes of the notices that the app itself acts on. Programs read them, so never rename one."""

from enum import StrEnum, auto


class InputCaveat(StrEnum):
    FLAGGED_FRAMES = auto()
    LOSSY = auto()
    LOSSY_SPOILED = auto()
    """No number from the positions can be trusted."""
    NO_MODULI = auto()
    SEVERAL_BEADS = auto()
