"""Viscosity from the diffusion of many beads without a trap."""

from .estimator import fit_free_beads

__all__ = ["fit_free_beads"]
