"""The light that reaches the simulated sensor, relative to the bright field."""

import math

import numpy as np
from numpy.typing import NDArray

from ..drivers.source import Roi
from .simulation import Look, Simulation

# Gaussian rings as (contrast, radius, width), with lengths in bead radii. They look like beads, and solve no optics.
RINGS: dict[Look, tuple[tuple[float, float, float], ...]] = {
    "ringed": ((0.8, 0, 0.5), (-0.55, 1, 0.3), (0.22, 1.55, 0.25), (-0.1, 2, 0.22), (0.04, 2.4, 0.18)),
    "dark": ((-0.7, 0, 0.85), (0.3, 1.25, 0.3), (-0.1, 1.8, 0.25), (0.04, 2.3, 0.2)),
    "fluorescent": ((1.6, 0, 0.8),),
}
REACH = 3.0  # bead radii
DIFFRACTION_RADIUS = 0.25e-6
FLUORESCENT_BACKGROUND = 0.04
ILLUMINATION_GRADIENT = (0.08, 0.04)  # across the sensor
GRATICULE_TILT = 0.02
PROFILE_SAMPLES = 16384


def bead_profile(simulation: Simulation, exposure: float) -> tuple[NDArray[np.float32], float]:
    """A bead's contrast at evenly spaced *squared* distances, and the distance in pixels at which it ends.

    Frames show the bead at its exact mean position during the exposure. Its motion around that mean smears the
    image, as does a pixel's area: both enter here, by their expected variance.
    """
    radius = math.hypot(simulation.radius, DIFFRACTION_RADIUS) / simulation.pixel_size
    smear = math.sqrt(1 / 12 + _spread_in_exposure(simulation, exposure) / simulation.pixel_size**2)
    reach = REACH * radius + 3 * smear

    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    distances = np.linspace(0, reach, 1024)
    shifted = np.hypot(distances[:, None, None] + smear * nodes[:, None], smear * nodes) / radius
    sharp = sum(c * np.exp(-(((shifted - at) / width) ** 2)) for c, at, width in RINGS[simulation.look])
    smeared = sharp @ weights @ weights / weights.sum() ** 2

    squares = (np.arange(PROFILE_SAMPLES) + 0.5) * reach**2 / PROFILE_SAMPLES
    return np.append(np.interp(squares, distances**2, smeared), 0).astype(np.float32), reach


def _spread_in_exposure(simulation: Simulation, exposure: float) -> float:
    """Diffusion through the solvent, levelling off at the trap's variance."""
    if simulation.scene != "trapped":
        return 0.0
    drag = 6 * math.pi * simulation.radius * simulation.medium.solvent_viscosity
    return simulation.conditions.thermal_energy / (3 * drag / exposure + float(np.mean(simulation.stiffness)))


def illumination(simulation: Simulation, roi: Roi) -> NDArray[np.float32]:
    """A slightly uneven lamp, behind the graticule if there is one."""
    y, x = np.ogrid[roi.y : roi.y + roi.height, roi.x : roi.x + roi.width]
    (width, height), (slope_x, slope_y) = simulation.sensor, ILLUMINATION_GRADIENT
    light = 1 + slope_x * (x / width - 0.5) + slope_y * (y / height - 0.5)
    if simulation.scene == "graticule":
        across = (x * math.cos(GRATICULE_TILT) + y * math.sin(GRATICULE_TILT)) * simulation.pixel_size
        light *= 1 - 0.75 * np.exp(-(((across / simulation.graticule_spacing % 1 - 0.5) / 0.12) ** 2))
    return light.astype(np.float32)


def background(simulation: Simulation) -> float:
    """The share of the lamp that reaches the sensor where there is no bead."""
    return FLUORESCENT_BACKGROUND if simulation.look == "fluorescent" and simulation.scene != "graticule" else 1.0
