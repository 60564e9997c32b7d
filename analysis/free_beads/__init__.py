"""The fluid from the thermal motion of beads without a trap."""

from .estimator import FreeBeads, fit_free_beads
from .motion import Displacements, displacements

__all__ = ["Displacements", "FreeBeads", "displacements", "fit_free_beads"]
