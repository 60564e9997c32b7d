"""The ways to get from positions to a result. Programs read these names and files store them, so never rename one."""

from enum import StrEnum


class Method(StrEnum):
    BAYES = "bayes"
    TWO_STEP = "two-step"
    """The Bayesian fit, after equipartition has fixed the stiffness."""
    FREE_BEADS = "free"
    ACF = "acf"
    NETWORK = "cnn"
    NONE = "none"
    """The positions were not fit to be analysed."""
