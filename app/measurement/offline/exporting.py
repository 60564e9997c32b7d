"""Positions and frames written to files that give the same answer as their source."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....analysis import Notice
from ...errors import InputError
from ...files.amendments import amend
from ...files.empty_field import save_background
from ...files.output import check_new, new_file
from ...files.recording import write_stack, write_track_table
from ...results.codes import InputCaveat
from ...results.recipe import Origin, Settings
from ..opening import Input, OnProgress, open_input, quiet
from ..video_tracking import Tracked


def export_recording(
    path: Path, output: Path, overwrite: bool = False, progress: OnProgress = quiet
) -> tuple[int, tuple[Notice, ...]]:
    """Its positions if `output` is a CSV file, or else its frames. Returns their number, and the warnings."""
    check_new(output, overwrite, [path])
    with open_input(path) as opened:
        if opened.stored is None:
            raise InputError(f"{path} is not a rheotrap recording, or it is damaged.")
        rows, warnings = opened.stored.track.rows, opened.recipe.remarks
        if output.suffix.lower() == ".csv":
            export_positions(
                opened, Tracked(rows, opened.recipe.settings.rate, opened.stored.warnings), output, overwrite
            )
            return len(rows), warnings
        _export_frames(opened, output, overwrite, progress)
    if lost := int(rows["frame"][-1] - rows["frame"][0]) + 1 - len(rows):
        message = f"{lost:,} frames were lost, and a stack shows no gaps. Analyse the recording."
        warnings += (Notice("dropped_frames", message),)
    return len(rows), warnings


def export_positions(opened: Input, tracked: Tracked, output: Path, overwrite: bool) -> None:
    """The rows keep the camera's own times, unless the user has corrected the rate."""
    settings, (rows, rate, warnings) = opened.recipe.settings, tracked
    lossy = any(warning.code == InputCaveat.LOSSY for warning in warnings)
    corrected = None if opened.recipe.origin("rate") is Origin.FILE else rate
    with new_file(output, overwrite) as temporary:
        write_track_table(temporary, rows, corrected, settings.pixel_size, lossy)
    _hand_on(
        replace(settings, rate=None, pixel_size=None, bead_at=None, tracker=None, background=None, free_beads=None),
        output,
    )


def _export_frames(opened: Input, output: Path, overwrite: bool, progress: OnProgress) -> None:
    video, settings = opened.frames(), opened.recipe.settings

    def blocks() -> Iterator[np.ndarray]:
        done = 0
        while (block := video.read(2**16)) is not None:
            done += len(block.ids)
            progress("Exporting", done / len(video))
            yield block.pixels
        if done < len(video):
            raise InputError(f"{opened.path} is damaged from frame {done:,} on.")

    first = video.frame(0)
    with new_file(output, overwrite) as temporary:
        write_stack(temporary, blocks(), (len(video), first.shape[0], first.shape[1]), first.dtype, settings.rate)
    if opened.stored and opened.stored.background is not None:
        background = save_background(opened.stored.background, output.absolute().parent)
        settings = replace(settings, background=str(background))
    _hand_on(settings, output)


def _hand_on(settings: Settings, output: Path) -> None:
    """What the new file cannot hold itself is kept beside it."""
    if (settings := replace(settings, sheet=None)) != Settings():
        amend(output, overrides=settings, profile=Settings())
