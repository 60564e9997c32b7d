"""A recording, a video or a table as a trajectory, with all that is known about it."""

import contextlib
import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ....analysis import Conditions, Notice, Trajectory
from ....drivers import SourceInfo
from ....drivers.video import is_video
from ...errors import InputError, MissingInput, require_file
from ...files import recording
from ...files.amendments import Overrides, read_amendments

if TYPE_CHECKING:
    from ...files.tables import TableBead

OnProgress = Callable[[str, float | None], None]
NO_OVERRIDES = Overrides()
RESAMPLED = Notice(
    "duplicated_frames",
    "Copies of frames pad the video in a steady rhythm. They are left out, and the rate counts none.",
)
SPOILING = "lossy_spoiled"
"""The code of a notice after which no number from the positions can be trusted."""


def quiet(text: str, fraction: float | None) -> None:
    """The progress callback of those who give none."""


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    trajectory: Trajectory
    conditions: Conditions
    pixel_size: float | None = None
    warnings: tuple[Notice, ...] = ()
    model: str = "auto"
    origin: dict[str, str] = field(default_factory=dict)
    notes: str = ""
    rejected: str | None = None


def load(path: Path, overrides: Overrides = NO_OVERRIDES, progress: OnProgress | None = None) -> Dataset:
    """`overrides` win over the corrections kept beside the file, and those over the file's own settings."""
    progress = progress or quiet
    progress(f"Reading {path.name}", None)
    require_file(path)
    amendments = read_amendments(path)
    overrides = overrides.over(amendments.overrides)
    if recording.is_recording(path):
        dataset = _from_recording(path, overrides)
    elif is_video(path):
        dataset = _from_video(path, overrides, progress)
    else:
        dataset = _from_table(path, overrides)
    warnings = dataset.warnings
    if kept := [name for name, value in amendments.overrides.given().items() if getattr(overrides, name) == value]:
        names = ", ".join(kept).replace("_", " ")
        warnings += (Notice("kept_settings", f"Settings that were kept beside the file apply: {names}."),)
    if amendments.rejected:
        warnings += (Notice("rejected", f"This run was rejected: {amendments.rejected}"),)
    return dataclasses.replace(dataset, warnings=warnings, notes=amendments.notes, rejected=amendments.rejected)


def refuse_spoiled(warnings: tuple[Notice, ...]) -> None:
    for warning in warnings:
        if warning.code == SPOILING:
            raise InputError(warning.message)


def _from_recording(path: Path, overrides: Overrides) -> Dataset:
    if overrides.tracker or overrides.bead_at:
        raise InputError("A recording holds tracked positions. To track its frames anew, use rheotrap track.")
    run = recording.read_recording(path)
    header, warnings = run.header, run.warnings
    conditions, pixel_size = header.conditions, overrides.pixel_size or header.pixel_size
    rescaled = not math.isclose(pixel_size or 0.0, header.pixel_size or pixel_size or 0.0, rel_tol=1e-3)
    if rescaled and (conditions.stiffness or conditions.noise):
        conditions = dataclasses.replace(conditions, stiffness=None, noise=None)
        message = "The recording's calibrated stiffness and noise rest on its old pixel size, and are not used."
        warnings += (Notice("stale_calibration", message),)
    origin = {"Recorded": header.started, "Camera": header.source.name, "Tracker": header.tracker}
    origin |= {label.replace("_", " ").capitalize(): text for label, text in header.labels.items()}
    trajectory = run.trajectory(pixel_size, overrides.rate)
    return Dataset(path, trajectory, overrides.applied_to(conditions), pixel_size, warnings, header.model, origin)


def video_scales(path: Path, info: SourceInfo, overrides: Overrides) -> tuple[float, float, Conditions]:
    """A video's rate, pixel size and conditions. They are asked for before the long work of tracking."""
    rate, pixel_size = overrides.rate or info.rate, overrides.pixel_size or info.pixel_size
    if rate is None:
        offered = f"{info.playback_rate:g}Hz" if info.playback_rate else None
        header = f" Its header says {offered}, which may be only a playback rate." if offered else ""
        raise MissingInput(f"{path.name} does not state the rate at which it was filmed.{header}", "rate", offered)
    if pixel_size is None:
        raise MissingInput(f"{path.name} does not state the size of a pixel in the sample.", "pixel_size")
    return rate, pixel_size, overrides.applied_to(Conditions(exposure=info.exposure))


def _from_video(path: Path, overrides: Overrides, progress: OnProgress) -> Dataset:
    from ..streaming import VideoTracking

    if overrides.bead:
        raise InputError("A video's beads have no names. Choose one by its place in pixels, such as --bead-at 120,85.")
    with VideoTracking(path, overrides.tracker, overrides.bead_at, overrides.sheet) as video:
        rate, pixel_size, conditions = video_scales(path, video.info, overrides)
        rows = video.blocks(lambda done, total: progress(f"Tracking {path.name}", done / total))
        with contextlib.closing(rows):
            track = np.concatenate(list(rows))
        warnings = video.warnings
        if _was_resampled(track["frame"], video.info, rate, warnings):
            track["frame"] = np.arange(len(track))
            warnings = tuple(RESAMPLED if notice.code == RESAMPLED.code else notice for notice in warnings)
        origin = {"Tracker": overrides.tracker or "template"}
        trajectory = recording.Track(track).trajectory(pixel_size, rate)
        return Dataset(path, trajectory, conditions, pixel_size, warnings, origin=origin)


def _was_resampled(frames: NDArray[np.int64], info: SourceInfo, rate: float, warnings: tuple[Notice, ...]) -> bool:
    """Whether copies pad the video to its playback rate, in a steady rhythm, and `rate` is the camera's own."""
    copied = any(notice.code == RESAMPLED.code for notice in warnings)
    if not copied or info.rate or math.isclose(rate, info.playback_rate or 0.0, rel_tol=0.005):
        return False
    steady = np.linspace(frames[0], frames[-1], len(frames))
    return bool(frames[-1] - frames[0] >= len(frames) + 4 and np.ptp(frames - steady) < 2)


def table_beads(path: Path, overrides: Overrides) -> "tuple[TableBead, ...]":
    from ...files.tables import TableOptions, read_beads

    names = (option.name for option in dataclasses.fields(TableOptions))
    return read_beads(path, TableOptions(**{name: getattr(overrides, name) for name in names}))


def _from_table(path: Path, overrides: Overrides) -> Dataset:
    bead, *others = table_beads(path, overrides)
    warnings = bead.warnings
    if others:
        names = ", ".join(other.name for other in others[:8]) + (" and more" if len(others) > 8 else "")
        message = f"Of the file's {len(others) + 1} beads, this is '{bead.name}'. Choose another with --bead: {names}."
        warnings += (Notice("several_beads", message),)
    if overrides.pixel_size and bead.pixel_size is None:
        warnings += (Notice("pixel_size_unused", "The positions are lengths already, so the pixel size is not used."),)
    origin = {"Bead": bead.name} if bead.name else {}
    return Dataset(path, bead.trajectory, overrides.applied_to(Conditions()), bead.pixel_size, warnings, origin=origin)
