"""The options that several commands share. Each arrives in SI units; the parameter's name gives the flag."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...analysis.errors import AnalysisError
from .. import units
from ..errors import InputError

SETUP = "Bead, trap and camera"
MODELS = "auto, newtonian, jeffreys, kelvin-voigt, power-law, spectrum or maxwell:N."
"""Written out, since importing the catalogue would slow every start. A test keeps the two alike."""

Command = Callable[..., Any]


def including(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of other functions. In each named parameter it gets that function, ready to call."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def combined(**given: Any) -> Any:
            for name, group in groups.items():
                given[name] = functools.partial(group, **{member: given.pop(member) for member in members[name]})
            return command(**given)

        parameters = [
            member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in (members[name].values() if name in groups else [own])
        ]
        combined.__dict__["__signature__"] = inspect.Signature(parameters)
        combined.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return combined

    return decorate


def _pair(given: Any) -> Any:
    """A size, a place, or a value for each axis."""
    try:
        x, y = given
        return tuple(value if isinstance(value, int) else float(value) for value in (x, y))
    except (TypeError, ValueError):
        raise InputError(f"{given!r} cannot be used. Give it as text, as on the command line.") from None


def checked(
    read: Callable[[str], Any], metavar: str, text: str, *flags: str, read_numbers: bool = False, **settings: Any
) -> Any:
    """An option whose text goes through `read`, which raises InputError. Python may give numbers in its place."""

    def parser(given: Any) -> Any:
        try:
            if isinstance(given, str) or read_numbers:
                return read(given)
            return float(given) if read is units.parse_stiffness and isinstance(given, numbers.Real) else _pair(given)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    settings.setdefault("show_default", False)
    return typer.Option(*flags, parser=parser, metavar=metavar, help=text, **settings)


def quantity(kind: units.Kind, text: str, *flags: str, zero: bool = False, **settings: Any) -> Any:
    """An option that takes a positive quantity with its unit; with `zero`, also zero."""

    def read(given: Any) -> float:
        # Defaults come through here too, and are in SI units already.
        if not (isinstance(given, str) or (isinstance(given, numbers.Real) and math.isfinite(given))):
            raise InputError(f"{given!r} is not a {kind.name}, such as {kind.example}.")
        value = units.parse(given, kind) if isinstance(given, str) else float(given)
        if value < 0 or (value == 0 and not zero):
            raise InputError(f"'{given}' must be {'zero or more' if zero else 'more than zero'}.")
        return value

    return checked(read, kind.name.split()[0].upper(), text, *flags, read_numbers=True, **settings)


def read_model(text: str) -> str:
    from ...analysis.models.catalogue import ModelChoice

    try:
        return ModelChoice.parse(text).name
    except AnalysisError as error:
        raise InputError(str(error)) from None


def _setup(kind: units.Kind, text: str, zero: bool = False) -> Any:
    return quantity(kind, text, zero=zero, rich_help_panel=SETUP)


Radius = Annotated[float | None, _setup(units.LENGTH, "The bead's radius, such as 1.365um.")]
Temperature = Annotated[float | None, _setup(units.TEMPERATURE, "The sample's temperature: 22C or 295.15K.")]
Rate = Annotated[float | None, _setup(units.RATE, "The camera's frame rate, such as 1000Hz.")]
Exposure = Annotated[float | None, _setup(units.TIME, "The exposure of one frame, such as 0.5ms.", zero=True)]
PixelSize = Annotated[float | None, _setup(units.LENGTH, "One pixel in the sample, such as 100nm.")]
Noise = Annotated[float | None, _setup(units.LENGTH, "The tracking noise of one axis, such as 2nm.", zero=True)]
Height = Annotated[float | None, _setup(units.LENGTH, "From the coverslip to the bead's centre, such as 20um.")]
FluidDensity = Annotated[
    float | None, _setup(units.DENSITY, "1000kg/m3 unless given. 0 leaves inertia out.", zero=True)
]
Frequency = Annotated[float | None, quantity(units.FREQUENCY, "Where the moduli are stated: 10rad/s unless given.")]
Duration = Annotated[float | None, quantity(units.DURATION, "How long, such as 10s or 5min.")]
Precision = Annotated[float, quantity(units.FRACTION, "Stop when the fluid is known this well.", show_default="5%")]
StopBand = Annotated[
    Any,
    checked(
        units.parse_band,
        "LOW,HIGH",
        "For a gel or a complex fluid, wait for |G*| between these frequencies.",
        show_default="10,100rad/s",
    ),
]
StopDe = Annotated[
    float | None,
    typer.Option(min=1e-9, max=1, help="Stop when De_OT falls to this instead; the paper has 0.001.", metavar="DE"),
]
Model = Annotated[str, checked(read_model, "MODEL", MODELS, "--model", show_default=True)]
Profile = Annotated[
    str | None,
    typer.Option(help="Use this saved rig profile and its calibrations.", metavar="NAME", rich_help_panel=SETUP),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per input, one a line, in SI units.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output files that already exist.")]


Background = Annotated[
    Path | None, typer.Option(help="An image or video of the field without the bead.", metavar="FILE")
]


def absolute(path: Path | None) -> str | None:
    """As it is kept beside a file, which may later be opened from another folder."""
    return str(path.absolute()) if path else None
