"""`rheotrap plan`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

from .. import units
from ..errors import InputError
from ..files.result_json import json_line
from ..results.wording import parameter_label
from . import options
from .terminal import print_table, say

if TYPE_CHECKING:
    from ...analysis import Plan

_LIMITS = {
    "deborah": "De_OT, the slowest mode's time over the duration",
    "watch": "the time that a slow mode needs to show",
}


def plan(
    viscosity: options.Viscosity = None,
    polymer_viscosity: options.PolymerViscosity = None,
    relaxation_time: options.RelaxationTime = None,
    stiffness: Annotated[
        float, options.quantity(units.STIFFNESS, "The trap's stiffness.", show_default="2uN/m")
    ] = 2e-6,
    calibrated: Annotated[
        float | None, options.quantity(units.FRACTION, "The stiffness will be known beforehand to this, such as 2%.")
    ] = None,
    radius: options.Radius = None,
    temperature: options.Temperature = None,
    rate: options.Rate = None,
    exposure: options.Exposure = None,
    noise: options.Noise = None,
    height: options.Height = None,
    precision: options.Precision = 0.05,
    stop_de: options.StopDe = None,
    duration: options.Duration = None,
    as_json: options.Json = False,
) -> Any:
    """Predict how long a measurement takes and how precise it will be.

    What is not given is a bead of radius 1 um in water at 22 C, filmed at 1000 Hz without blur or noise.
    """
    from ... import analysis
    from ...analysis.conditions import ROOM_TEMPERATURE

    if (polymer_viscosity is None) != (relaxation_time is None):
        raise InputError("A Jeffreys fluid needs both --polymer-viscosity and --relaxation-time.")
    radius, temperature, rate = radius or 1e-6, temperature or ROOM_TEMPERATURE, rate or 1000.0
    conditions = analysis.Conditions(radius, temperature, exposure, noise, height=height)
    if calibrated:
        conditions = dataclasses.replace(conditions, stiffness=stiffness, stiffness_uncertainty=calibrated)
    modes = (analysis.MaxwellMode(polymer_viscosity, relaxation_time),) if polymer_viscosity and relaxation_time else ()
    fluid = analysis.Fluid(viscosity or analysis.water_viscosity(temperature), modes)
    rule = analysis.StoppingRule(precision, stop_de)
    forecast = analysis.plan(fluid, stiffness, conditions, rate, rule, duration)
    if as_json:
        print(json_line(vars(forecast)))
        return forecast
    say(
        f"A bead of radius {units.format_value(radius, 'm', 4)} in a trap of {units.format_value(stiffness, 'N/m')}, "
        f"in a {'Jeffreys' if modes else 'Newtonian'} fluid of {units.format_value(fluid.viscosity, 'Pa s')}, "
        f"at {units.format_value(rate, 'Hz', 5)}",
        "bold",
    )
    _print_plan(forecast)
    return forecast


def _print_plan(forecast: "Plan") -> None:
    time = units.format_duration
    limit = _LIMITS.get(forecast.limited_by, f"the {parameter_label(forecast.limited_by).lower()}")
    takes = time(forecast.duration) if forecast.duration else "more than a day"
    print_table(
        [
            ("Duration", takes if forecast.limited_by == "duration" else f"{takes}, set by {limit}"),
            ("Slowest mode", time(forecast.slowest_time)),
            ("De_OT", f"{units.format_number(forecast.deborah, 2)} (T_a = {forecast.window_position:.2f})"),
            ("The paper's rule", f"{time(forecast.paper_duration)} to reach De_OT = 0.001"),
            ("The paper's estimate", f"{time(forecast.paper_cubic_duration)} by its cubic law"),
        ]
    )
    say()
    rows = [
        (parameter_label(name), f"±{units.format_percent(reached)}" if reached is not None else units.NOT_DETERMINED)
        for name, reached in forecast.precision.items()
    ]
    print_table(rows, ("Parameter", "95% interval" + ("" if forecast.duration else " after a day")))
