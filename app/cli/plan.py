"""`rheotrap plan`."""

import dataclasses
import enum
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from ..files.result_json import json_line
from ..results.answer import parameter_label
from . import options
from .fluids import describe_fluid, describe_trap, described_fluid
from .terminal import print_table, say

if TYPE_CHECKING:
    from ...analysis import Plan

PANEL = "A drive"
_LIMITS = {
    "deborah": "De_OT, the slowest mode's time over the duration",
    "watch": "the time that a slow mode needs to show",
}


class Driven(enum.StrEnum):
    stage = "stage"
    trap = "trap"


def _length(text: str, default: str) -> Any:
    return options.quantity(units.LENGTH, text, show_default=default, rich_help_panel=PANEL)


@options.including(fluid=described_fluid)
def plan(
    fluid: Any,
    stiffness: Annotated[
        float,
        options.quantity(units.STIFFNESS, "The trap's stiffness. 0uN/m: no trap.", zero=True, show_default="2uN/m"),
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
    fluid_density: options.FluidDensity = None,
    precision: options.Precision = 0.05,
    stop_band: options.StopBand = None,
    stop_de: options.StopDe = None,
    duration: options.Duration = None,
    drive: Annotated[
        Driven | None, typer.Option(help="Design a motion of the stage or the trap.", rich_help_panel=PANEL)
    ] = None,
    reach: Annotated[float | None, _length("The farthest that it may move to either side.", "5um")] = None,
    bead_motion: Annotated[float | None, _length("RMS, within the linear range of trap and fluid.", "200nm")] = None,
    waveform: Annotated[
        list[Path] | None,
        typer.Option(
            help="Write one period to a .csv or .wav file. Repeatable.", metavar="FILE", rich_help_panel=PANEL
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> Any:
    """Predict how long a measurement takes and how precise it will be.

    What is not given is a bead of radius 1 um in water at 22 C, filmed at 1000 Hz without blur or noise.
    """
    from ... import analysis
    from ...analysis.conditions import ROOM_TEMPERATURE
    from ...analysis.drive.design import REACH, RESPONSE
    from ..files.waveforms import check_waveform, full_scale, save_waveform
    from ..measurement.drive_plan import Experiment, design

    if not drive and (reach or bead_motion or waveform):
        raise InputError("The reach, the bead's motion and the waveform belong to a drive.", "drive")
    for path in waveform or []:
        check_waveform(path, overwrite)
    radius, temperature, rate = radius or 1e-6, temperature or ROOM_TEMPERATURE, rate or 1000.0
    conditions = analysis.Conditions(radius, temperature, exposure, noise, height=height)
    if fluid_density is not None:
        conditions = dataclasses.replace(conditions, fluid_density=fluid_density)
    sample = fluid()(temperature)
    if sample.plateau_modulus and stiffness and not (calibrated or drive):
        raise InputError(
            "Only a calibrated stiffness or a drive tells a gel from the trap. Add --calibrated 3% or --drive stage."
        )
    if calibrated:
        conditions = dataclasses.replace(conditions, stiffness=stiffness, stiffness_uncertainty=calibrated)
    rule = analysis.StoppingRule(precision, stop_de, stop_band or analysis.StoppingRule.band)
    experiment = Experiment(sample, stiffness, conditions, rate, rule, duration)
    designed = design(experiment, analysis.Mover(drive), reach or REACH, bead_motion or RESPONSE) if drive else None
    forecast, more = designed.driven if designed else experiment.plan(), {}
    if designed:
        for path in waveform or []:
            save_waveform(designed.waveform, path, overwrite)
        more = {"waveform": designed.waveform, "full_scale": full_scale(designed.waveform), "passive": designed.passive}
    if as_json:
        print(json_line(vars(forecast) | more))
        return forecast, more
    say(
        f"A bead of radius {units.format_value(radius, 'm', 4)} with {describe_trap(stiffness)}, "
        f"in {describe_fluid(sample)}, at {units.format_value(rate, 'Hz', 5)}",
        "bold",
    )
    _print_plan(forecast, rule.band, designed.facts() if designed else [])
    if designed:
        say(f"Wrote {' and '.join(map(str, waveform))}." if waveform else "Write the drive with --waveform drive.csv.")
    return forecast, more


def _print_plan(forecast: "Plan", band: tuple[float, float], of_drive: list[tuple[str, str]]) -> None:
    from ...analysis.planning import MODULI

    time = units.format_duration
    labels = {name: parameter_label(name) for name in forecast.precision}
    labels[MODULI] = f"|G*| from {units.format_band(band)}"
    limits = _LIMITS | {MODULI: labels[MODULI]}
    limit = limits.get(forecast.limited_by, f"the {parameter_label(forecast.limited_by).lower()}")
    takes = units.format_planned_duration(forecast.duration)
    facts = [("Duration", takes if forecast.limited_by == "duration" else f"{takes}, set by {limit}")]
    if of_drive:
        facts += of_drive
    elif forecast.slowest_time == math.inf:
        facts.append(("Slowest mode", "none: the bead's motion does not level off, so there is no De_OT"))
    else:
        facts += [
            ("Slowest mode", time(forecast.slowest_time)),
            ("De_OT", f"{units.format_number(forecast.deborah, 2)} (T_a = {forecast.window_position:.2f})"),
            ("The paper's rule", f"{time(forecast.paper_duration)} to reach De_OT = 0.001"),
        ]
    if forecast.paper_cubic_duration < math.inf and not of_drive:
        facts.append(("The paper's estimate", f"{time(forecast.paper_cubic_duration)} by its cubic law"))
    print_table(facts)
    say()
    rows = [
        (labels[name], f"±{units.format_percent(reached)}" if reached is not None else units.NOT_DETERMINED)
        for name, reached in forecast.precision.items()
    ]
    print_table(rows, ("Parameter", "95% interval" + ("" if forecast.duration else " after a day")))
