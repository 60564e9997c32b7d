"""The named physical parameters of a peak, with their intervals and systematic uncertainties."""

import math

import numpy as np

from ..conditions import ROOM_TEMPERATURE, Conditions
from ..fluid import Fluid, MaxwellMode, drag_per_viscosity
from ..result import Estimate
from ..roles import STIFFNESSES, unit_of
from .intervals import Quantity, Reach
from .likelihood import STIFFNESS, own_start
from .posterior import Peak


def quantities(modes: int, axes: int, conditions: Conditions) -> dict[str, Quantity]:
    friction = conditions.friction_name
    named = {STIFFNESSES[axis]: Quantity((own_start(modes, axis) + STIFFNESS,)) for axis in range(axes)}
    named[friction] = Quantity((0, *range(1, 2 * modes, 2)))
    if modes:
        named[f"solvent_{friction}"] = Quantity((0,))
    for i in range(modes):
        number = f"_{i + 1}" if modes > 1 else ""
        named[f"polymer_{friction}{number}"] = Quantity((1 + 2 * i,))
        named[f"relaxation_time{number}"] = Quantity((2 + 2 * i,))
    return named


def systematic(unit: str, conditions: Conditions) -> float | None:
    """Stiffness and drag go as T / scale². Viscosity also depends on the radius and, near a wall, on the height."""
    if unit == "s":
        return None
    temperature = conditions.temperature or ROOM_TEMPERATURE
    terms = [conditions.temperature_uncertainty / temperature, 2 * conditions.pixel_size_uncertainty]
    radius, height = conditions.radius, conditions.height
    if unit == "Pa s" and radius is not None:
        step = 1e-6
        by_radius = (
            math.log(drag_per_viscosity(radius * (1 - step), height) / drag_per_viscosity(radius, height)) / -step
        )
        # Faxén's factor depends on radius / height alone.
        terms += [by_radius * conditions.radius_uncertainty, (by_radius - 1) * conditions.height_uncertainty]
    return math.hypot(*terms)


def estimate(name: str, quantity: Quantity, peak: Peak, reach: Reach) -> Estimate:
    conditions, unit = peak.posterior.conditions, unit_of(name)
    centre, deviation = quantity.log_and_deviation(peak)
    value = math.exp(centre) / ((conditions.drag_per_viscosity or 1.0) if unit == "Pa s" else 1.0)
    low = None if reach[0] is None else value * math.exp(-reach[0] * deviation)
    high = None if reach[1] is None else value * math.exp(reach[1] * deviation)
    found = Estimate(None if None in (low, high) else value, low, high, unit, systematic(unit, conditions))
    return found if unit == "s" else found.widened(2 * conditions.gain_uncertainty)


def fluid_of(peak: Peak) -> Fluid | None:
    factor = peak.posterior.conditions.drag_per_viscosity
    if factor is None:
        return None
    solvent, *rest = np.exp(peak.theta[: 1 + 2 * peak.candidate.modes]).tolist()
    modes = (MaxwellMode(drag / factor, time) for drag, time in zip(rest[::2], rest[1::2], strict=True))
    return Fluid(solvent / factor, tuple(modes))
