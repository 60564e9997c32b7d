"""The check of a rig against water, whose viscosity is tabulated."""

import math
from dataclasses import dataclass

from ...analysis import Estimate, Result, Role, water_viscosity
from ...analysis.conditions import ROOM_TEMPERATURE
from ..errors import InputError
from ..units import format_estimate, format_percent, format_value
from .stored import StoredEstimate

Z95 = 1.96
LOOSEST_PRECISION = 0.1
"""With a wider interval on the viscosity, agreement with the table would mean little."""
LASER_STABILITY = 0.01
"""How far the stiffness is taken to move between the calibration and a later run, as a relative SD."""


@dataclass(frozen=True)
class WaterCheck:
    passed: bool
    message: str
    viscosity: StoredEstimate
    expected: float
    stiffness: float | tuple[float, float] | None
    stiffness_uncertainty: float


def relative_error(estimate: Estimate) -> float | None:
    """The statistical standard deviation of an estimate's logarithm."""
    if estimate.value is None or not estimate.low or not estimate.high or estimate.low < 0:
        return None
    return math.log(estimate.high / estimate.low) / (2 * Z95)


def check_water(result: Result) -> WaterCheck:
    """Pass if the fluid is Newtonian and meets the table within its statistical and systematic errors together."""
    if "viscosity" not in result.parameters:
        raise InputError("A water calibration needs the bead's radius.")
    if result.conditions.stiffness is not None:
        raise InputError("A water calibration measures the stiffness: run it without a given one.")
    viscosity = result.parameters["viscosity"]
    temperature = result.conditions.temperature or ROOM_TEMPERATURE
    expected = water_viscosity(temperature)
    estimates = list(result.with_role(Role.STIFFNESS).values())
    values = [estimate.value or 0.0 for estimate in estimates]
    errors = [relative_error(estimate) or math.inf for estimate in estimates]
    stiffness_error = max(errors, default=math.inf)
    stiffness = None if stiffness_error == math.inf else values[0] if len(values) == 1 else (values[0], values[1])
    error = relative_error(viscosity)

    measured = f"the viscosity is {format_estimate(viscosity)}"
    tabulated = f"water's {format_value(expected, 'Pa s')} at {format_value(temperature, 'K')}"
    passed = False
    if result.viscoelastic:
        message = "the fluid is viscoelastic, which water is not. Check for contamination and drift."
    elif viscosity.value is None or error is None or Z95 * error > LOOSEST_PRECISION or stiffness is None:
        message = f"{measured}, and the run is too short to check it and fix the stiffness. Measure for longer."
    else:
        tolerance = Z95 * math.hypot(error, viscosity.systematic or 0.0)
        passed = abs(math.log(viscosity.value / expected)) <= tolerance
        offset = viscosity.value / expected - 1
        message = (
            f"{measured}, {format_percent(abs(offset))} {'above' if offset > 0 else 'below'} {tabulated}; "
            f"the errors allow {format_percent(tolerance)}."
        )
        if not passed:
            cause = "the bead's height above the coverslip" if offset > 0 else "heating by the laser"
            message += f" Check the pixel size, the radius, the temperature and {cause}."
    uncertainty = math.hypot(stiffness_error if stiffness else 0.0, LASER_STABILITY)
    return WaterCheck(passed, f"{'Pass' if passed else 'Fail'}: {message}", viscosity, expected, stiffness, uncertainty)
