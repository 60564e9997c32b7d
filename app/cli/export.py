"""`rheotrap export`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .terminal import note, progress_bar, say


def export(
    recording: Annotated[Path, typer.Argument(help="A recording, such as run.h5.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Its frames (.tif, .npy, .avi, .mkv) or its positions (.csv).")
    ],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a recording's frames as a TIFF stack, or its positions as CSV."""
    from ..measurement.offline.exporting import export_recording

    with progress_bar() as show:
        frames, warnings = export_recording(recording, output, overwrite, show)
    for warning in warnings:
        note(f"Warning: {warning.message}", "yellow")
    say(f"Wrote {frames:,} frames to {output}.")
