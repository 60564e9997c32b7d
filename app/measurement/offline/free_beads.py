"""The viscosity from many untrapped beads, in a video or in a table of linked tracks."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....analysis import Conditions, Notice
from ....analysis.free_beads import fit_free_beads
from ....analysis.trajectory import Floats
from ....drivers.video import is_video
from ...errors import InputError, require_file
from ...files.amendments import read_amendments
from ...files.recording import is_recording
from ...results.analysed import Analysis, Request
from .loading import OnProgress, Overrides, refuse_spoiled, table_beads, video_scales


class _Tracks(NamedTuple):
    beads: list[tuple[np.ndarray, Floats]]
    """Each bead's frame numbers, and its positions in metres."""
    rate: float
    pixel_size: float | None
    conditions: Conditions
    warnings: tuple[Notice, ...]


def analyse_free_beads(path: Path, overrides: Overrides, request: Request, progress: OnProgress) -> Analysis:
    require_file(path)
    amendments = read_amendments(path)
    overrides = overrides.over(amendments.overrides)
    has_frames = is_recording(path) or is_video(path)
    tracks = _from_video(path, overrides, progress) if has_frames else _from_table(path, overrides)
    refuse_spoiled(tracks.warnings)
    frames, positions = (np.concatenate(column) for column in zip(*tracks.beads, strict=True))
    beads = np.repeat(np.arange(len(tracks.beads)), [len(bead_frames) for bead_frames, _ in tracks.beads])
    times = (frames - frames.min()) / tracks.rate
    used = np.isfinite(positions).all(axis=1) & (times >= (request.start or 0)) & (times < (request.end or math.inf))
    if not used.any():
        raise InputError("No bead has a position in this stretch.")
    progress(f"Fitting {len(tracks.beads)} tracks", None)
    result = fit_free_beads(frames[used], beads[used], positions[used], tracks.rate, tracks.conditions)
    result = dataclasses.replace(result, warnings=tracks.warnings + result.warnings)
    origin = {"Tracks": str(len(np.unique(beads[used])))}
    return Analysis(path, request, result, tracks.pixel_size, origin, amendments.notes, amendments.rejected)


def _from_table(path: Path, overrides: Overrides) -> _Tracks:
    beads = table_beads(path, overrides)
    tracks = [(bead.first_frame + np.arange(len(bead.trajectory)), bead.trajectory.positions) for bead in beads]
    warnings = tuple({warning.code: warning for bead in beads for warning in bead.warnings}.values())
    return _Tracks(tracks, beads[0].trajectory.rate, beads[0].pixel_size, overrides.applied_to(Conditions()), warnings)


def _from_video(path: Path, overrides: Overrides, progress: OnProgress) -> _Tracks:
    from ....tracking import track_free_beads
    from ..streaming import VideoTracking

    ids: list[int] = []
    with VideoTracking(path, dataset=overrides.sheet) as opened:
        video = opened.video
        rate, pixel_size, conditions = video_scales(path, opened.info, overrides)

        def images() -> Iterator[np.ndarray]:
            while (block := video.read(8, 1.0)) is not None:
                progress(f"Tracking the beads in {path.name}", len(ids) / len(video))
                ids.extend(block.ids.tolist())
                yield from block.pixels

        found = track_free_beads(images())
        longest = max(found, key=lambda bead: len(bead.frames))
        spoiled = video.spoiled(np.column_stack([longest.x, longest.y]))
        warnings = tuple(Notice(note.code, note.message) for note in (*video.notes, spoiled) if note)
    frame_ids = np.array(ids)
    tracks = [(frame_ids[bead.frames], np.column_stack([bead.x, bead.y]) * pixel_size) for bead in found]
    return _Tracks(tracks, rate, pixel_size, conditions, warnings)
