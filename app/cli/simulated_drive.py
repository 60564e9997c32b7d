"""The options that drive a simulated sample, and those that a reference bead is there to undo."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from . import options

if TYPE_CHECKING:
    from ...fake_hardware import Course, Effects

PANEL = "Simulated drive"


def _option(text: str, metavar: str | None, *flags: str) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=PANEL, show_default=False)


def _length(text: str) -> Any:
    return options.quantity(units.LENGTH, text, rich_help_panel=PANEL)


def _read_course(text: Any) -> "Course":
    from ...analysis import Waveform
    from ...fake_hardware import Course
    from ..files.waveforms import read_waveform

    if isinstance(text, Waveform):
        return Course.of(text)
    if match := re.fullmatch(r"(sine|square|jumps|chirp|rumble),([^,]+),([^,]+)", str(text).strip()):
        shape: Any = match[1]
        return Course(shape, units.parse(match[2], units.RATE), units.parse(match[3], units.LENGTH))
    if not Path(text).is_file():
        raise InputError(f"'{text}' is neither a file nor a shape with a frequency and a size, such as sine,2Hz,1um.")
    return Course.through(*read_waveform(Path(text)))


def _read_force(text: str) -> tuple[float, float]:
    size, comma, duration = text.partition(",")
    if not comma:
        raise InputError(f"'{text}' is not a force's size and duration, such as 0.1pN,0.5s.")
    return units.parse(size, units.FORCE), units.parse(duration, units.TIME)


def _waveform(text: str) -> Any:
    return options.checked(_read_course, "WAVEFORM", text, read_numbers=True, rich_help_panel=PANEL)


def simulated_effects(
    move_stage: Annotated[
        Any, _waveform("Along x: a CSV file from plan, or sine, square, jumps or chirp, as in sine,2Hz,1um.")
    ] = None,
    move_trap: Annotated[Any, _waveform("As --move-stage.")] = None,
    reference_bead: Annotated[
        bool | None, _option("A stuck bead beside the trapped one.", None, "--reference-bead")
    ] = None,
    shake_stage: Annotated[Any, _waveform("A vibration along x, such as sine,47Hz,20nm or rumble,30Hz,20nm.")] = None,
    camera_wander: Annotated[float | None, _length("How far the image wanders in a second: 10nm.")] = None,
    drive_delay: Annotated[
        float | None, options.quantity(units.TIME, "By which the recorded drive lags: 1ms.", rich_help_panel=PANEL)
    ] = None,
    row_time: Annotated[
        float | None, options.quantity(units.TIME, "Of a rolling shutter: 10us.", rich_help_panel=PANEL)
    ] = None,
    active_force: Annotated[
        Any,
        options.checked(_read_force, "F,TAU", "Its RMS size and how long it lasts: 0.1pN,0.5s.", rich_help_panel=PANEL),
    ] = None,
    trap_width: Annotated[float | None, _length("The trap's force levels off beyond this: 500nm.")] = None,
) -> "tuple[Effects, float | None]":
    """Returns the effects, and the row time."""
    from ...analysis import Mover
    from ...fake_hardware import ActiveForce, Effects, Movement

    if move_stage and move_trap:
        raise InputError("Move either the stage or the trap, not both.")
    course = move_stage or move_trap
    effects = Effects(
        drive=course and Movement(course, Mover.STAGE if move_stage else Mover.TRAP),
        vibrations=(Movement(shake_stage),) if shake_stage else (),
        reference=bool(reference_bead),
        wander=camera_wander or 0.0,
        delay=drive_delay or 0.0,
        active=active_force and ActiveForce(*active_force),
        trap_width=trap_width,
    )
    return effects, row_time
