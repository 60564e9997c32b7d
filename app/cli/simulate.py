"""`rheotrap simulate`."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from ..files.output import new_file
from ..progress import OnProgress
from . import options, simulated
from .terminal import progress_bar, say

if TYPE_CHECKING:
    from ...fake_hardware import Simulation

BLOCK = 2**16
MOST_FRAMES = 10**9


@options.including(sample=simulated.simulated_sample)
def simulate(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A trajectory (.csv) or a video (.tif, .npy, .h5, .avi, .mkv).")
    ],
    sample: Any,
    duration: Annotated[float, options.quantity(units.DURATION, "How long.", show_default="10s")] = 10.0,
    stiffness: simulated.Stiffness = None,
    radius: options.Radius = None,
    temperature: options.Temperature = None,
    rate: options.Rate = None,
    exposure: options.Exposure = None,
    noise: Annotated[
        float | None, options.quantity(units.LENGTH, "A trajectory's tracking noise, such as 2nm.", zero=True)
    ] = None,
    drift: Annotated[float | None, options.quantity(units.SPEED, "Along x, such as 1nm/s.", zero=True)] = None,
    dropped: Annotated[
        float | None, options.quantity(units.FRACTION, "The share of a trajectory's frames that is lost.", zero=True)
    ] = None,
    pixel_size: options.PixelSize = None,
    roi: Annotated[Any, options.checked(simulated.read_size, "WxH", "A video's size.", show_default="64x64")] = None,
    bit_depth: simulated.BitDepth = None,
    overwrite: options.Overwrite = False,
) -> "Simulation":
    """Write a simulated trajectory or video.

    What is not given is a bead of radius 1 um in water at 22 C, in a trap of 4 uN/m, filmed at 1000 Hz. A video has an exposure of 0.5 ms and pixels of 100 nm; a trajectory has no blur and no noise.
    """  # noqa: E501
    from ..files.amendments import amend
    from ..files.recording import STACK_SUFFIXES

    as_table = output.suffix.lower() == ".csv"
    if not as_table and output.suffix.lower() not in STACK_SUFFIXES:
        raise InputError(f"The output's name must end in .csv or in one of {', '.join(STACK_SUFFIXES)}.")
    simulation = sample()(
        stiffness=stiffness,
        radius=radius,
        temperature=temperature,
        rate=rate,
        exposure=1e-9 if exposure == 0 else exposure,
        pixel_size=pixel_size,
        bit_depth=bit_depth,
        sensor=roi or (64, 64),
        real_time=False,
    )
    effects = dataclasses.replace(simulation.effects, drift=(drift or 0.0, 0.0), dropped=dropped or 0.0)
    simulation = dataclasses.replace(simulation, effects=effects)
    if effects.reference and not roi:
        simulation = dataclasses.replace(simulation, sensor=simulation.field_with_reference)
    frames = round(duration * simulation.rate)
    if not 1 <= frames <= MOST_FRAMES:
        raise InputError(f"That is {frames:,} frames, where a simulation has from 1 to {MOST_FRAMES:,}.")
    if (exposure or 0) * simulation.rate > 1 + 1e-9:
        raise InputError(f"The exposure is longer than a frame at {simulation.rate:g} Hz.")
    if as_table and (simulation.faults or simulation.row_time or simulation.scene != "trapped"):
        raise InputError("Faults, scenes and row times belong to a video. A trajectory takes --drift and --dropped.")
    if not as_table and (noise or dropped or any(f.kind in ("drop", "stall", "disconnect") for f in simulation.faults)):
        raise InputError("A video has its own noise and holds every frame. For lost frames, use rheotrap record.")
    with new_file(output, overwrite) as temporary, progress_bar() as show:
        if as_table:
            _write_trajectory(temporary, simulation, frames, exposure, noise, show)
        else:
            _write_video(temporary, simulation, frames, show)
    amend(output, simulated=True)  # so that no report passes it off as a measurement
    say(f"Wrote {frames:,} frames to {output}: {simulated.describe_truth(simulation)}.")
    known = f"--radius {simulation.radius * 1e6:g}um --temperature {simulation.temperature:g}K"
    if not as_table:
        known += f" --rate {simulation.rate:g}Hz --pixel-size {simulation.pixel_size * 1e9:g}nm"
        if effects.reference:
            known += " --reference-at {:.0f},{:.0f}".format(*simulation.reference_place)
        simulated.warn_of_unseen_drive(simulation)
    if (simulation.medium.plateau_modulus and not effects.drive) or simulation.stiffness == 0:
        # The positions alone cannot tell a gel from the trap.
        each = simulation.stiffness if isinstance(simulation.stiffness, tuple) else (simulation.stiffness,)
        known += " --stiffness " + ",".join(f"{k * 1e6:g}uN/m" for k in each)
    blur = (exposure if as_table else simulation.conditions.exposure) or 0
    say(f"Analyse it with {known} --exposure {blur * 1e3:g}ms")
    return simulation


def _write_trajectory(
    path: Path, simulation: "Simulation", frames: int, exposure: float | None, noise: float | None, show: OnProgress
) -> None:
    import numpy as np

    from ...fake_hardware import BeadMotion
    from ..files.recording import csv_lines

    conditions = dataclasses.replace(simulation.conditions, exposure=exposure, noise=noise)
    motion = BeadMotion(
        simulation.medium, simulation.stiffness, conditions, simulation.rate, simulation.seed, simulation.effects
    )
    with path.open("wb") as file:
        drives = "".join(f",{mover}_x_nm,{mover}_y_nm" for mover in motion.stretch(0).drives)
        file.write(f"t_s,x_nm,y_nm{drives}\n".encode())
        for start in range(0, frames, BLOCK):
            numbers = np.arange(start, min(start + BLOCK, frames))
            stretch = motion.stretch(len(numbers))
            positions = np.hstack([stretch.bead, *stretch.drives.values()])
            file.write(csv_lines([numbers / simulation.rate, *(positions.T * 1e9).round(6)]))
            show("Simulating", start / frames)


def _write_video(path: Path, simulation: "Simulation", frames: int, show: OnProgress) -> None:
    import numpy as np

    from ...fake_hardware import SimulatedCamera
    from ..files.recording import write_stack

    def blocks() -> Iterator[np.ndarray]:
        camera, done = SimulatedCamera(simulation), 0
        camera.start()
        while done < frames:
            pixels = camera.read(min(1024, frames - done), 1.0).pixels
            done += len(pixels)
            show("Filming", done / frames)
            yield pixels

    dtype = np.dtype(np.uint8 if simulation.bit_depth == 8 else np.uint16)
    write_stack(path, blocks(), (frames, simulation.sensor[1], simulation.sensor[0]), dtype, simulation.rate)
