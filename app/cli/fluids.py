"""The options that describe a fluid, for the simulator and for a plan."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from ..units import format_value
from . import options

if TYPE_CHECKING:
    from ...analysis import Fluid

PANEL = "The fluid"


def _quantity(kind: units.Kind, text: str) -> Any:
    return options.quantity(kind, text, rich_help_panel=PANEL)


def _read_power_law(text: str) -> tuple[float, float]:
    modulus, comma, exponent = text.partition("Pa,")
    if not comma:
        raise InputError(f"'{text}' is not a power law's modulus at 1 rad/s and its exponent, such as 50mPa,0.5.")
    return units.parse(f"{modulus}Pa", units.MODULUS), units.parse(exponent, units.NUMBER)


def _read_mode(text: str) -> tuple[float, float]:
    viscosity, comma, relaxation = text.partition(",")
    if not comma:
        raise InputError(f"'{text}' is not a mode's viscosity and relaxation time, such as 20mPa.s,0.2s.")
    return units.parse(viscosity, units.VISCOSITY), units.parse(relaxation, units.TIME)


def described_fluid(
    viscosity: Annotated[
        float | None, _quantity(units.VISCOSITY, "Of the fluid or its solvent. Default: water.")
    ] = None,
    polymer_viscosity: Annotated[float | None, _quantity(units.VISCOSITY, "Of a Jeffreys fluid: 20mPa.s.")] = None,
    relaxation_time: Annotated[float | None, _quantity(units.TIME, "Of a Jeffreys fluid: 0.2s.")] = None,
    polydispersity: Annotated[
        float | None, _quantity(units.NUMBER, "Spread the polymer's times by this SD of their logarithm: 1.5.")
    ] = None,
    mode: Annotated[
        list[str] | None,
        typer.Option(
            help="A further Maxwell mode: 20mPa.s,0.2s. Repeatable.", metavar="ETA,TAU", rich_help_panel=PANEL
        ),
    ] = None,
    plateau_modulus: Annotated[float | None, _quantity(units.MODULUS, "Of a gel: 2Pa.")] = None,
    power_law: Annotated[
        Any,
        options.checked(
            _read_power_law, "G,ALPHA", "The modulus at 1 rad/s and the exponent: 50mPa,0.5.", rich_help_panel=PANEL
        ),
    ] = None,
) -> "Callable[[float], Fluid]":
    """Returns a function of the temperature, which sets the viscosity of water."""
    from ...analysis import Fluid, MaxwellMode, PowerLaw, water_viscosity

    if (polymer_viscosity is None) != (relaxation_time is None) or (polydispersity and not relaxation_time):
        raise InputError("A polymer needs both --polymer-viscosity and --relaxation-time.")
    modes = (MaxwellMode(polymer_viscosity, relaxation_time),) if polymer_viscosity and relaxation_time else ()
    if polydispersity and modes:
        modes = modes[0].spread(polydispersity)
    modes += tuple(MaxwellMode(*_read_mode(text)) for text in mode or [])
    laws = (PowerLaw(*power_law),) if power_law else ()
    return lambda temperature: Fluid(viscosity or water_viscosity(temperature), modes, plateau_modulus or 0.0, laws)


def describe_fluid(fluid: "Fluid") -> str:
    """`a solvent of 1 mPa·s with a plateau of 2 Pa`."""
    parts = [f"a plateau of {format_value(fluid.plateau_modulus, 'Pa')}"] * bool(fluid.plateau_modulus)
    parts += [f"a power law of {format_value(p.modulus, 'Pa')} and exponent {p.exponent:g}" for p in fluid.power_laws]
    groups = [fluid.modes] if len(fluid.modes) > 3 else [(mode,) for mode in fluid.modes]
    for modes in groups:
        times = [mode.relaxation_time for mode in modes]
        span = " to ".join(dict.fromkeys(format_value(time, "s") for time in (min(times), max(times))))
        parts.append(f"{format_value(sum(mode.viscosity for mode in modes), 'Pa s')} that relax in {span}")
    solvent = format_value(fluid.solvent_viscosity, "Pa s")
    return f"a solvent of {solvent} with {' and '.join(parts)}" if parts else f"a Newtonian fluid of {solvent}"


def describe_trap(stiffness: float | tuple[float, float]) -> str:
    each = stiffness if isinstance(stiffness, tuple) else (stiffness,)
    return "a trap of " + " and ".join(format_value(k, "N/m") for k in each) if any(each) else "no trap"
