"""`rheotrap record`."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import units
from ..errors import InputError
from . import options, simulated
from .inputs import load_profile, read_point
from .record_display import print_outcome, watching
from .terminal import INTERRUPTED, note

if TYPE_CHECKING:
    from ..files.profiles import RigProfile
    from ..measurement.opening import Overrides
    from ..measurement.settings import CameraChoice
    from ..measurement.status import Outcome

FULL_FIELD = "full"


def _read_roi(text: str) -> Any:
    return FULL_FIELD if text.strip().lower() == FULL_FIELD else simulated.read_size(text)


def _setup(text: str, metavar: str, **settings: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=options.SETUP, show_default=False, **settings)


Region = Annotated[
    Any,
    options.checked(
        _read_roi, "WxH", "The region around the bead, or full.", show_default="64x64, or more if the bead needs it"
    ),
]
BeadAt = Annotated[Any, options.checked(read_point, "X,Y", "Which bead, by its place on the sensor.")]


def region_size(roi: Any, camera: "CameraChoice") -> tuple[int, int] | None:
    usual = camera.settings.roi
    return None if roi == FULL_FIELD else roi or ((usual.width, usual.height) if usual else (64, 64))


def camera_settings(
    camera: Annotated[
        str | None, typer.Option(help="sim (the default), basler, basler:SERIAL or gentl:PRODUCER.", metavar="NAME")
    ] = None,
    profile: options.Profile = None,
    rate: options.Rate = None,
    exposure: options.Exposure = None,
    gain: Annotated[float | None, _setup("The camera's gain in dB.", "DB")] = None,
    bit_depth: simulated.BitDepth = None,
) -> "tuple[CameraChoice, RigProfile | None]":
    from ...drivers import CameraSettings
    from ..measurement.settings import SIMULATED, CameraChoice

    rig = load_profile(profile)
    asked = {"rate": rate, "exposure": exposure, "gain": gain, "bit_depth": bit_depth}
    asked = {name: value for name, value in asked.items() if value is not None}
    choice = CameraChoice(
        camera or (rig.camera if rig else SIMULATED),
        dataclasses.replace(rig.camera_settings if rig else CameraSettings(), **asked),
    )
    return choice, rig and dataclasses.replace(rig, camera=choice.name, camera_settings=choice.settings)


def known_of_the_rig(
    radius: options.Radius = None,
    temperature: options.Temperature = None,
    pixel_size: options.PixelSize = None,
    height: options.Height = None,
    stiffness: Annotated[
        Any,
        options.checked(
            units.parse_stiffness,
            "K",
            "If known from a calibration: 1.4uN/m. 0uN/m: no trap.",
            rich_help_panel=options.SETUP,
        ),
    ] = None,
    noise: options.Noise = None,
    fluid_density: options.FluidDensity = None,
    frequency: options.Frequency = None,
) -> "Overrides":
    known = dict(locals())
    from ..measurement.opening import Overrides

    return Overrides(**known)


@options.including(rig=camera_settings, known=known_of_the_rig, simulator=simulated.simulated_sample)
def record(
    rig: Any,
    known: Any,
    simulator: Any,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The recording. Default: run-DATE-TIME.h5 in this folder.")
    ] = None,
    series: Annotated[Path | None, typer.Option(help="File the run in this series.", metavar="FOLDER")] = None,
    sample: Annotated[str | None, typer.Option(help="With --series: as a new bead of it.", metavar="NAME")] = None,
    duration: Annotated[
        float | None, options.quantity(units.DURATION, "Record for exactly this long, such as 10s.")
    ] = None,
    precision: options.Precision = 0.05,
    stop_band: options.StopBand = None,
    stop_de: options.StopDe = None,
    model: options.Model = "auto",
    save_video: Annotated[bool, typer.Option("--save-video", help="Keep the raw frames too.")] = False,
    roi: Region = None,
    bead_at: BeadAt = None,
    reference_at: Annotated[
        Any, options.checked(read_point, "X,Y", "A bead that is stuck to the coverslip, by its place on the sensor.")
    ] = None,
    tracker: Annotated[str, typer.Option(help="template, centroid or radial.", metavar="NAME")] = "template",
    background: options.Background = None,
    stuck: Annotated[bool, typer.Option("--stuck", help="A stuck bead, for the noise floor: no fit.")] = False,
    notes: Annotated[str | None, typer.Option(help="Any text, to be stored in the recording.")] = None,
    as_json: options.Json = False,
    sim_stiffness: simulated.Stiffness = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Do not wait for real time to pass.", rich_help_panel=simulated.PANEL)
    ] = False,
) -> "Outcome":
    """Measure with a camera, without the window.

    The run ends when the fluid is known well enough, after --duration, or at Ctrl-C. The simulated camera needs no other option: it films a bead in water at 1000 Hz.
    """  # noqa: E501
    from ...analysis import StoppingRule
    from ..files.series import Series
    from ..measurement.lab_rules import Purpose, measure_in_series, settings_for
    from ..measurement.live import measure
    from ..measurement.settings import RunSettings, new_run_path
    from ..measurement.status import Finish

    camera, profile = rig()
    given = dataclasses.replace(known(), profile=profile)
    if (series or sample is not None) and (output or stuck or not (series and sample and sample.strip())):
        raise InputError(
            "A run in a series needs both a series and a sample, names its own file, and is no stuck bead."
        )
    stored, sample = series and Series(series), (sample or "").strip()
    if stored:
        given = dataclasses.replace(given, **stored.sample(sample).settings | given.said())
    chosen = RunSettings(
        path=output or new_run_path(Path()),
        model=model,
        rule=StoppingRule(precision, stop_de, stop_band or StoppingRule.band),
        save_video=save_video,
        tracker=tracker,
        bead=bead_at,
        reference=reference_at,
        roi_size=region_size(roi, camera),
        grow_roi=roi is None,
        background=background and background.absolute(),
        labels={"notes": notes or ""},
    )
    settings, remarks = settings_for(Purpose.NOISE_FLOOR if stuck else Purpose.SAMPLE, given, chosen)
    for remark in remarks:
        note(f"Warning: {remark.message}", "yellow")
    conditions = settings.conditions
    for_simulator = {"radius": conditions.radius, "temperature": conditions.temperature, "real_time": not fast}
    trap = conditions.stiffness if sim_stiffness is None else sim_stiffness
    for_simulator |= {"pixel_size": settings.pixel_size, "stiffness": trap}
    camera = simulated.filming(camera, simulator, sim_stiffness is not None or fast, **for_simulator)
    if simulation := camera.simulation:
        # What the user of a real rig would know. The fluid and the trap stay with the simulator.
        conditions = dataclasses.replace(conditions, radius=simulation.radius, temperature=simulation.temperature)
        if simulation.effects.reference and not reference_at:
            places = {"bead": bead_at or simulation.trap_centre, "reference": simulation.reference_place}
            settings = dataclasses.replace(settings, **places)
        simulated.warn_of_unseen_drive(simulation)
    settings = dataclasses.replace(settings, conditions=conditions, duration=duration or settings.duration)
    with watching() as watcher:
        run = partial(measure, camera, on_status=watcher)
        outcome = measure_in_series(stored, sample, settings, profile, run) if stored else run(settings)
    if stored:
        settings = dataclasses.replace(settings, path=outcome.path)
    print_outcome(outcome, watcher.progress, settings, simulation, as_json)
    if outcome.reason is Finish.USER:
        raise typer.Exit(INTERRUPTED)
    if not outcome.success:
        raise InputError(outcome.message)
    return outcome
