"""The plot that shows whether heat alone moves the bead."""

from typing import TYPE_CHECKING

import numpy as np

from .description import BLUE, GREY, OMEGA, Axis, Layer, Plot

if TYPE_CHECKING:
    from ....analysis.drive.findings import Equilibrium


def energy_plot(found: "Equilibrium") -> Plot | None:
    """`None` without a drive."""
    if not found.omegas:
        return None
    omegas, energy, low, high = map(np.array, (found.omegas, found.energy, found.low, found.high))
    high = np.minimum(high, 100 * energy.clip(1))  # a limit that is open would flatten the rest
    layers = (
        Layer("", omegas, energy, "line", BLUE, low, high),
        Layer("measured, 95% band", omegas, energy, "points", BLUE, *((low, high) if len(omegas) == 1 else ())),
        Layer("heat alone", np.array([omegas.min() / 1.5, omegas.max() * 1.5]), np.ones(2), "dashed", GREY),
    )
    axes = OMEGA, Axis("Effective energy", "kBT", log=True)
    return Plot(f"Equilibrium: {found.verdict}", *axes, layers)
