"""`rheotrap export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require_file
from ..files.output import check_new, new_file
from . import options
from .terminal import note, progress_bar, say

BLOCK = 2**16


def export(
    recording: Annotated[Path, typer.Argument(help="A recording, such as run.h5.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Its frames (.tif, .npy, .avi, .mkv) or its positions (.csv).")
    ],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a recording's frames as a TIFF stack, or its positions as CSV."""
    from ..files.recording import read_recording, write_track_table

    require_file(recording)
    check_new(output, overwrite, [recording])
    stored = read_recording(recording)
    rows = stored.track.rows
    with new_file(output, overwrite) as temporary:
        if output.suffix.lower() == ".csv":
            write_track_table(temporary, (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)))
        else:
            _write_frames(recording, temporary)
            if lost := int(rows["frame"][-1] - rows["frame"][0]) + 1 - len(rows):
                note(f"Warning: {lost:,} frames were lost, and a stack shows no gaps. Analyse the recording.", "yellow")
    say(f"Wrote {len(rows):,} frames to {output}.")


def _write_frames(recording: Path, path: Path) -> None:
    from ..files.recording import write_stack
    from ..measurement.streaming import open_frames

    with open_frames(recording) as video, progress_bar() as show:

        def blocks() -> Iterator:
            done = 0
            while (block := video.read(BLOCK)) is not None:
                done += len(block.ids)
                show("Exporting", done / len(video))
                yield block.pixels
            if done < len(video):
                raise InputError(f"{recording} is damaged from frame {done:,} on.")

        first = video.frame(0)
        write_stack(path, blocks(), (len(video), first.shape[0], first.shape[1]), first.dtype, video.info.rate)
