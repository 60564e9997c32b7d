"""Positions and frames written to files that give the same answer as their source."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....analysis import Notice
from ...errors import InputError
from ...files.amendments import amend, find_amendments
from ...files.empty_field import save_background
from ...files.output import check_new, new_file
from ...files.recording import RATE_CHANGED, write_stack, write_track_table
from ...progress import OnProgress, quiet
from ...results.codes import InputCaveat, Label
from ...results.recipe import Origin, Recipe
from ..opening import Input, open_input
from ..video_tracking import Tracked

_OF_THE_FRAMES = "rate", "rate_of_images", "bead_at", "reference_at", "tracker", "background", "free_beads"


def export_recording(
    path: Path, output: Path, overwrite: bool = False, progress: OnProgress = quiet
) -> tuple[int, tuple[Notice, ...]]:
    """Its positions if `output` is a CSV file, or else its frames. Returns their number, and the warnings."""
    check_new(output, overwrite, [path])
    with open_input(path) as opened:
        if opened.stored is None:
            raise InputError(f"{path} is not a rheotrap recording, or it is damaged.")
        rows, warnings = opened.stored.track.rows, opened.recipe.remarks
        warnings += tuple(Notice("camera", e.message) for e in opened.stored.events if e.code == RATE_CHANGED)
        if output.suffix.lower() == ".csv":
            rows = opened.stored.steady.rows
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
    """The rows keep the camera's own times, unless it had none or the user has corrected the rate."""
    lossy = any(warning.code == InputCaveat.LOSSY for warning in tracked.warnings)
    by_arrival = opened.stored and opened.stored.track.clock == "host"
    corrected = None if opened.recipe.origin("rate") is Origin.FILE and not by_arrival else tracked.rate
    stated = opened.stated_rate if tracked.padding > 1 else None
    padding = {"padded_rate_hz": stated, "unpadded_rate_hz": stated / tracked.padding} if stated else {}
    rows = tracked.rows
    if opened.stored and (end := opened.stored.frames_analysed):
        rows = rows[rows["frame"] < end]
    with new_file(output, overwrite) as temporary:
        write_track_table(temporary, rows, corrected, opened.recipe.settings.pixel_size, lossy, **padding)
    _hand_on(opened, output, **dict.fromkeys(_OF_THE_FRAMES))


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
    background = opened.stored.background if opened.stored else None
    saved = {} if background is None else {"background": str(save_background(background, output.absolute().parent))}
    _hand_on(opened, output, **saved)


def _hand_on(opened: Input, output: Path, **changes: Any) -> None:
    """What the new file cannot hold is kept beside it. Each setting keeps its origin, and so yields as it did."""
    recipe, unsaid = opened.recipe, {name: None for name, value in changes.items() if value is None} | {"sheet": None}
    said, profile = (replace(recipe.part(*of), **unsaid) for of in ((Origin.GIVEN, Origin.KEPT), (Origin.PROFILE,)))
    before, _ = find_amendments(output)
    handed = {
        "overrides": Recipe.of([(Origin.GIVEN, said), (Origin.KEPT, before.overrides)]).settings,
        "profile": profile if profile.said() else before.profile,
        "source": replace(recipe.part(Origin.FILE), **changes),
        "notes": opened.kept.notes or before.notes,
        "rejected": opened.kept.rejected or before.rejected,
        "simulated": opened.kept.simulated or Label.SIMULATED in opened.provenance,
    }
    if replace(before, **handed) != before:
        amend(output, **handed)
