"""The named physical parameters of a peak, with their intervals and systematic uncertainties."""

import math
from dataclasses import replace

from ..conditions import ROOM_TEMPERATURE, Conditions
from ..fluid import drag_per_viscosity
from ..result import Estimate
from ..roles import STIFFNESSES, unit_of
from .intervals import Quantity, Reach
from .posterior import Part, Peak

UNKNOWN_TEMPERATURE = 7.0
"""In kelvins: two of these reach from a room to a living body."""
OF_FLUID = ("Pa s", "Pa")
"""The units of what depends on the radius."""
OF_TIME = ("s", "rad/s", "")
"""The units of what does not depend on the scale of the positions."""


def quantities(peak: Peak) -> dict[str, Quantity]:
    conditions, traps = peak.problem.conditions, peak.posterior.places[Part.STIFFNESS]
    places = {name: (place,) for name, place in zip(STIFFNESSES, range(traps.start, traps.stop), strict=False)}
    places = (places if conditions.has_trap else {}) | peak.model.quantities(conditions)
    return {name: Quantity(indices) for name, indices in places.items()}


def systematic(unit: str, conditions: Conditions) -> float | None:
    """Stiffness and drag go as T / scale². Viscosity also depends on the radius and, near a wall, on the height."""
    if unit in OF_TIME:
        return None
    kelvins = conditions.temperature_uncertainty if conditions.temperature else UNKNOWN_TEMPERATURE
    terms = [kelvins / (conditions.temperature or ROOM_TEMPERATURE), 2 * conditions.pixel_size_uncertainty]
    radius, height = conditions.radius, conditions.height
    if unit in OF_FLUID and radius is not None:
        step = 1e-6
        by_radius = (
            math.log(drag_per_viscosity(radius * (1 - step), height) / drag_per_viscosity(radius, height)) / -step
        )
        # Faxén's factor depends on radius / height alone.
        terms += [by_radius * conditions.radius_uncertainty, (by_radius - 1) * conditions.height_uncertainty]
    return math.hypot(*terms)


def stated(name: str, low: float | None, value: float | None, high: float | None, conditions: Conditions) -> Estimate:
    """From numbers for the force on the bead. A value needs both its limits."""
    unit = unit_of(name)
    scale = conditions.drag_per_friction if unit in OF_FLUID else 1.0
    low, value, high = (float(number / scale) if number is not None else None for number in (low, value, high))
    return Estimate(None if None in (low, high) else value, low, high, unit, systematic(unit, conditions))


def estimate(name: str, quantity: Quantity, peak: Peak, reach: Reach) -> Estimate:
    conditions = peak.problem.conditions
    centre, deviation = quantity.log_and_deviation(peak)
    low = None if reach[0] is None else math.exp(centre - reach[0] * deviation)
    high = None if reach[1] is None else math.exp(centre + reach[1] * deviation)
    found = stated(name, low, math.exp(centre), high, conditions)
    return found if found.unit in OF_TIME else found.widened(2 * conditions.gain_uncertainty)


def hull(own: Estimate | None, other: Estimate) -> Estimate:
    """With limits that span another reading."""
    if own is None:
        return other
    low = min(own.low, other.low) if own.low and other.low else None
    high = max(own.high, other.high) if own.high and other.high else None
    return replace(own, value=own.value if low and high else None, low=low, high=high)
