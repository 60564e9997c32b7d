"""The options that `analyze` and `report` share: which files, what is known about them, and how to analyse them."""

import enum
import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...analysis.method import Method
from .. import units
from ..errors import InputError
from . import options
from .terminal import note, progress_bar

if TYPE_CHECKING:
    from ..files.profiles import RigProfile
    from ..measurement.offline import Overrides

FILES, CALIBRATION, ANALYSIS = "Tables and videos", "Calibrations and their uncertainties (1 SD)", "Analysis"


class MethodChoice(enum.StrEnum):
    bayes = Method.BAYES
    acf = Method.ACF
    cnn = Method.NETWORK


def _option(panel: str, text: str, metavar: str | None = None, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **settings)


def _uncertainty(default: str, kind: units.Kind = units.FRACTION) -> Any:
    return options.quantity(kind, "", zero=True, show_default=default, rich_help_panel=CALIBRATION)


def _time(text: str) -> Any:
    return options.quantity(units.DURATION, text, zero=True, rich_help_panel=ANALYSIS)


def read_point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise InputError(f"'{text}' is not a place in pixels, such as 120,85.") from None
    return x, y


Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="Recordings, videos, tables or series folders. Wildcards are expanded."),
]
Rheometer = Annotated[Path | None, _option(ANALYSIS, "Compare with this frequency sweep.", "TABLE")]
Jobs = Annotated[
    int | None, _option(ANALYSIS, "How many files at a time. By default, as many as pays.", "N", min=1, max=61)
]


def _matching(pattern: Path) -> list[str]:
    from natsort import natsorted

    return natsorted(glob.glob(str(pattern), recursive=True))  # noqa: PTH207


def expanded(paths: list[Path]) -> list[Path]:
    """With wildcards expanded, which the shells of Windows leave to the program."""
    from ..files.amendments import SUFFIX
    from ..files.series_folder import INDEX_NAME, OWN_FOLDERS, is_series

    files = []
    for path in paths:
        matches = [] if path.exists() else _matching(path)
        files += map(Path, matches or [path])
    # `*` also catches the files that rheotrap keeps beside the data.
    data = [file for file in files if not (file.name in OWN_FOLDERS and is_series(file.parent))]
    return [file for file in data if not file.name.endswith((SUFFIX, INDEX_NAME, ".journal"))] or files


RateOfImages = Annotated[
    bool, _option(FILES, "--rate is that of the images or rows numbered 0, 10, 20…", None, "--rate-of-images")
]


def known_settings(
    radius: options.Radius = None,
    temperature: options.Temperature = None,
    rate: options.Rate = None,
    exposure: options.Exposure = None,
    pixel_size: options.PixelSize = None,
    height: options.Height = None,
    fluid_density: options.FluidDensity = None,
    frequency: options.Frequency = None,
    profile: options.Profile = None,
    columns: Annotated[str | None, _option(FILES, "A table's columns, such as x,t or frame,_,x,y.", "ROLES")] = None,
    unit: Annotated[str | None, _option(FILES, "Of a table's positions: m, um, nm or px.", "UNIT", "--unit")] = None,
    sheet: Annotated[str | None, _option(FILES, "The worksheet, variable, group or stack to read.", "NAME")] = None,
    rate_of_images: RateOfImages = False,
    bead: Annotated[str | None, _option(FILES, "Which bead of a table with several.", "NAME")] = None,
    bead_at: Annotated[
        Any, options.checked(read_point, "X,Y", "Which bead of a video, in pixels.", rich_help_panel=FILES)
    ] = None,
    reference_at: Annotated[
        Any, options.checked(read_point, "X,Y", "A video's stuck bead, which shows the stage.", rich_help_panel=FILES)
    ] = None,
    tracker: Annotated[str | None, _option(FILES, "For a video: template, centroid or radial.", "NAME")] = None,
    background: Annotated[Path | None, _option(FILES, "For a video: the field without the bead.", "FILE")] = None,
    stiffness: Annotated[
        Any,
        options.checked(
            units.parse_stiffness,
            "K",
            "Such as 1.4uN/m, or 1.4uN/m,1.2uN/m for x and y. 0uN/m: no trap.",
            rich_help_panel=CALIBRATION,
        ),
    ] = None,
    noise: Annotated[
        float | None,
        options.quantity(units.LENGTH, "Tracking noise, such as 2nm.", zero=True, rich_help_panel=CALIBRATION),
    ] = None,
    water: Annotated[Path | None, _option(CALIBRATION, "Take the stiffness from this run in water.", "FILE")] = None,
    stuck: Annotated[Path | None, _option(CALIBRATION, "Take the noise from this run of a stuck bead.", "FILE")] = None,
    stiffness_uncertainty: Annotated[float | None, _uncertainty("3%")] = None,
    noise_uncertainty: Annotated[float | None, _uncertainty("5%")] = None,
    radius_uncertainty: Annotated[float | None, _uncertainty("2%")] = None,
    pixel_size_uncertainty: Annotated[float | None, _uncertainty("1%")] = None,
    temperature_uncertainty: Annotated[float | None, _uncertainty("1K", units.TEMPERATURE_STEP)] = None,
    height_uncertainty: Annotated[float | None, _uncertainty("10%")] = None,
    model: Annotated[
        str | None,
        options.checked(options.read_model, "MODEL", options.MODELS, "--model", rich_help_panel=ANALYSIS),
    ] = None,
    method: Annotated[
        MethodChoice | None, _option(ANALYSIS, "Bayesian fit (the default), conventional fit or network.")
    ] = None,
    two_step: Annotated[
        bool, _option(ANALYSIS, "Stiffness by equipartition first, then the fluid.", None, "--two-step")
    ] = False,
    free_beads: Annotated[
        bool, _option(ANALYSIS, "The beads are not trapped: use them all.", None, "--free-beads")
    ] = False,
    start: Annotated[float | None, _time("Leave out what comes before, such as 10s.")] = None,
    end: Annotated[float | None, _time("Leave out what comes after.")] = None,
    changes: Annotated[
        bool, _option(ANALYSIS, "Test whether the viscosity changed during the run.", None, "--changes")
    ] = False,
    window: Annotated[
        float | None,
        options.quantity(
            units.DURATION, "For the viscosity against time.", show_default="1s", rich_help_panel=ANALYSIS
        ),
    ] = None,
) -> "Overrides":
    """A new setting needs only a parameter here, under the name of its field in `Settings`."""
    given = {name: value for name, value in locals().items() if value is not False}
    from ..measurement import offline

    given |= {"method": method and method.value, "changes": changes or window is not None or None}
    given["background"] = options.absolute(background)
    del given["water"], given["stuck"]
    given["profile"] = load_profile(profile)
    overrides = offline.Overrides(**given)
    if not (stuck or water):
        return overrides
    with progress_bar() as show:
        return offline.with_calibrations(overrides, stuck, water, note, show)


def load_profile(name: str | None) -> "RigProfile | None":
    if not name:
        return None
    from ..files.profiles import ProfileStore

    return ProfileStore().load(name)
