"""`rheotrap track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError, require_file
from ..files.output import check_table
from . import options
from .inputs import RateOfImages, read_point
from .terminal import note, progress_bar, say

if TYPE_CHECKING:
    from ..measurement.video_tracking import VideoTracking

MOST_LISTED = 8


def track(
    video: Annotated[Path, typer.Argument(help="A video, a folder of images, or a recording with frames.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The CSV file. Default: beside the video.")
    ] = None,
    rate: options.Rate = None,
    bead: Annotated[
        int | None, typer.Option(help="Which of several beads, by its number in the list.", min=1, metavar="N")
    ] = None,
    bead_at: Annotated[Any, options.checked(read_point, "X,Y", "Which bead, by its place in the first frame.")] = None,
    reference_at: Annotated[Any, options.checked(read_point, "X,Y", "A stuck bead to follow as well.")] = None,
    tracker: Annotated[str | None, typer.Option(help="template, centroid or radial.", metavar="NAME")] = None,
    background: options.Background = None,
    sheet: Annotated[str | None, typer.Option(help="Which stack of an HDF5 or TIFF file.", metavar="NAME")] = None,
    rate_of_images: RateOfImages = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Follow a bead through a video and write its positions.

    The columns are frame, t_s, x_px, y_px, quality and flags, then those of reference_x_px, reference_y_px, pixel_size_nm, lossy, noise_px, noise_uncertainty, gain_uncertainty, padded_rate_hz and unpadded_rate_hz that apply. The first pixel's centre is (0, 0). t_s stays empty unless the file has the camera's times or --rate is given. A frame with a lost, doubled or defocused bead has no position.
    """  # noqa: E501
    from ...tracking import usable
    from ..measurement.offline.exporting import export_positions
    from ..measurement.opening import Overrides, open_input
    from ..measurement.video_tracking import VideoTracking

    require_file(video)
    # The dot in a folder named "0.5 mM" starts no suffix.
    output = output or (Path(f"{video.resolve()}.csv") if video.is_dir() else video.with_suffix(".csv"))
    check_table(output, overwrite, [video])
    given = Overrides(
        rate=rate,
        rate_of_images=rate_of_images or None,
        bead_at=bead_at,
        reference_at=reference_at,
        tracker=tracker,
        sheet=sheet,
        background=options.absolute(background),
    )
    with open_input(video, given) as opened:
        tracking = VideoTracking(opened)
        choices = _choose_bead(tracking, bead) if bead or not tracking.bead else None
        with progress_bar() as show:
            tracked = tracking.track(show)
        export_positions(opened, tracked, output, overwrite)
    if choices:
        note(choices)
    for warning in (*opened.recipe.remarks, *tracked.warnings):
        note(f"Warning: {warning.message}", "yellow")
    if not tracked.rate:
        note("t_s is empty, since the file does not state the rate at which it was filmed. --rate gives it.")
    placed = usable(tracked.rows["flags"]).sum()
    say(f"Wrote {len(tracked.rows):,} frames to {output}, {placed:,} of them with a position.")


def _choose_bead(tracking: "VideoTracking", number: int | None) -> str | None:
    """Returns the list of beads, if there are several and none was chosen."""
    from ...tracking import choose_beads, find_beads

    beads = find_beads(tracking.video.frame(0))
    if tracking.reference:
        reference = choose_beads(beads, None, tracking.reference)[1]
        beads = [bead for bead in beads if bead is not reference]
    if number and number > len(beads):
        raise InputError(f"There is no bead {number}: the first frame shows {len(beads)}.")
    if number:
        tracking.bead = beads[number - 1].x, beads[number - 1].y
        tracking.seek(0)
    elif len(beads) > 1:
        listed = "; ".join(f"{n} at {b.x:.0f},{b.y:.0f}" for n, b in enumerate(beads[:MOST_LISTED], 1))
        more = "; …" * (len(beads) > MOST_LISTED)
        return f"This is the first of {len(beads)} beads: {listed}{more}. Choose with --bead N or --bead-at X,Y."
    return None
