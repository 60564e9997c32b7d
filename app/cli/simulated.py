"""The options that describe a simulated sample, shared by `record` and `simulate`."""

import dataclasses
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from . import options
from .fluids import describe_fluid, describe_trap, described_fluid
from .simulated_drive import simulated_effects
from .terminal import note

if TYPE_CHECKING:
    from ...fake_hardware import Fault, Simulation
    from ..measurement.settings import CameraChoice

PANEL = "Simulated sample"
FAULTS = (
    "drop, stall, disconnect, drift, vibrate, lose_bead, second_bead, stick, defocus, flicker, smooth, noise, repeat, "
    "clock, lose_reference or loosen_reference"
)


def _option(text: str, metavar: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=PANEL, show_default=False, **settings)


def read_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(\d+)\s*", text)) or min(map(int, match.groups())) < 16:
        raise InputError(f"'{text}' is not a size of at least 16 pixels a side, such as 64x64.")
    return int(match[1]), int(match[2])


Stiffness = Annotated[
    Any,
    options.checked(
        units.parse_stiffness, "K", "The trap's: 4uN/m, or 4uN/m,3uN/m for x and y, or 0uN/m.", rich_help_panel=PANEL
    ),
]
BitDepth = Annotated[
    int | None, typer.Option(help="Bits a pixel.", min=8, max=16, metavar="BITS", rich_help_panel=options.SETUP)
]


def _read_fault(text: str) -> "Fault":
    from ...fake_hardware import Fault

    if not (match := re.fullmatch(r"([\w-]+)(?:@([^+=]+))?(?:\+([^=]+))?(?:=(.+))?", text.strip())):
        raise InputError(f"'{text}' is not a fault of the form KIND@START+LENGTH=SIZE, such as drop@2s+1s=10%.")
    kind: Any = match[1].lower().replace("-", "_")
    start, length = (units.parse(part, units.DURATION) if part else None for part in match.group(2, 3))
    size = match[4] and units.parse(match[4], {"drift": units.SPEED, "vibrate": units.LENGTH}.get(kind, units.FRACTION))
    return Fault(kind, start or 0.0, length or None, size or None)


@options.including(fluid=described_fluid, drive=simulated_effects)
def simulated_sample(
    fluid: Any,
    drive: Any,
    look: Annotated[str | None, _option("The bead's image: ringed, dark or fluorescent.", "LOOK", "--look")] = None,
    scene: Annotated[str | None, _option("trapped, stuck, graticule or empty.", "SCENE", "--scene")] = None,
    free_beads: Annotated[int | None, _option("Further beads that diffuse in the field.", "N", min=0)] = None,
    fault: Annotated[
        list[str] | None, _option(f"{FAULTS}, as in drop@2s+1s=10%. Repeatable.", "KIND@START[+LENGTH][=SIZE]")
    ] = None,
    seed: Annotated[int | None, _option("The same seed gives the same frames. Default: 0.", "N", min=0)] = None,
) -> Callable[..., "Simulation"]:
    """Returns a function of the simulation's other fields. Those that are `None` keep their defaults."""

    def on_rig(**rig: Any) -> "Simulation":
        from ...fake_hardware import Simulation

        effects, row_time = drive()
        given = rig | {"look": look, "scene": scene, "free_beads": free_beads, "seed": seed}
        given |= {"effects": effects, "row_time": row_time}
        simulation = Simulation(**{name: value for name, value in given.items() if value is not None})
        faults = tuple(map(_read_fault, fault or []))
        return dataclasses.replace(simulation, fluid=fluid()(simulation.temperature), faults=faults)

    return on_rig


def filming(camera: "CameraChoice", sample: Any, more_options: bool = False, **rig: Any) -> "CameraChoice":
    """The camera on its full field, where the bead is looked for, and with the `sample` if it is the simulated one."""
    from ..measurement.settings import CameraChoice, is_simulator

    asked, simulation = dataclasses.replace(camera.settings, roi=None), None
    if is_simulator(camera.name):
        simulation = sample()(rate=asked.rate, exposure=asked.exposure, **rig)
    elif more_options or any(value is not None for value in sample.keywords.values()):
        raise InputError("The options of the simulated sample apply only to --camera sim.")
    return CameraChoice(camera.name, asked, simulation)


def warn_of_unseen_drive(simulation: "Simulation") -> None:
    if (drive := simulation.effects.drive) and not (drive.mover == "stage" and simulation.effects.reference):
        advice = "Add --reference-bead." if drive.mover == "stage" else "Only a table can hold the trap's motion."
        note(f"Warning: The frames do not show the drive, so their analysis cannot allow for it. {advice}", "yellow")


def describe_truth(simulation: "Simulation") -> str:
    effects = simulation.effects
    more = [f"a moving {effects.drive.mover}"] if effects.drive else []
    more += ["an active force"] * bool(effects.active)
    truth = f"{describe_trap(simulation.stiffness)} in {describe_fluid(simulation.medium)}"
    return truth + (f", under {' and '.join(more)}" if more else "")
