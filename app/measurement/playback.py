"""What a replay plays: frames that it tracks, or positions that are known already."""

import contextlib
import dataclasses
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...analysis import Conditions, Notice, Trajectory
from ...drivers import Roi, SourceInfo
from ..errors import MissingInput
from ..files import recording
from ..files.amendments import Overrides, read_amendments
from .following import newest_position
from .settings import RunSettings
from .status import Preview
from .streaming import VideoTracking


class FramePlayback:
    def __init__(self, path: Path, tracker: str | None, settings: RunSettings) -> None:
        self._tracking = VideoTracking(path, tracker, settings.bead)
        self._video, self.info = self._tracking.video, self._tracking.info
        self.length, self.index = len(self._video), 0
        self.close = self._tracking.close

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._tracking.warnings

    @property
    def spoiled(self) -> Notice | None:
        return self._tracking.spoiled

    def seek(self, index: int) -> None:
        self._tracking.seek(index)
        self.index = index

    def frame(self, index: int) -> Preview | None:
        return Preview(self._video.frame(index), self.info.roi, index=index)

    def advance(self, count: int) -> tuple[NDArray[np.void], Preview | None]:
        block = self._video.read(count)
        rows = self._tracking.follow(block)
        if block is None:
            self.index = self.length
            return rows, None
        if not len(block.ids):
            return rows, None
        shown = self._video.index_of(int(block.ids[-1]))
        self.index = min(shown + 1, self.length - 1)  # it reaches the length only with the tracker's last rows
        return rows, Preview(block.pixels[-1], self.info.roi, newest_position(rows, self.info), index=shown)


class TrackPlayback:
    spoiled = None

    def __init__(self, rows: NDArray[np.void], info: SourceInfo, warnings: tuple[Notice, ...] = ()) -> None:
        self._rows, self.warnings = rows, warnings
        self.length, self.index = len(rows), 0
        self.info = replace(info, live=False, frame_count=self.length)

    def seek(self, index: int) -> None:
        self.index = index

    def frame(self, index: int) -> Preview | None:
        return None

    def advance(self, count: int) -> tuple[NDArray[np.void], Preview | None]:
        rows = self._rows[self.index : self.index + count]
        self.index += len(rows)
        return rows, None

    def close(self) -> None:
        pass


def playback_of(trajectory: Trajectory, settings: RunSettings) -> tuple[TrackPlayback, RunSettings]:
    """Positions that are in metres already count as pixels of a metre."""
    placed = np.flatnonzero(np.isfinite(trajectory.positions).all(axis=1))
    rows = np.zeros(len(placed), recording.ROW)
    rows["frame"], rows["t"] = placed, placed / trajectory.rate
    rows["x"], rows["y"] = trajectory.positions[placed, 0], trajectory.positions[placed, -1]
    info = SourceInfo("Positions", 0, 0, Roi(0, 0, 0, 0), 0, live=False, clock="camera", rate=trajectory.rate)
    return TrackPlayback(rows, info), replace(settings, pixel_size=1.0, rate=trajectory.rate, duration=None)


def open_playback(path: Path, settings: RunSettings) -> tuple[FramePlayback | TrackPlayback, RunSettings]:
    """What the settings leave at its default comes from the corrections kept beside the file, or from the file."""
    defaults = RunSettings()
    given = {k: v for k, v in dataclasses.asdict(settings.conditions).items() if v != getattr(Conditions(), k)}
    kept = read_amendments(path).overrides
    overrides = Overrides(**given, rate=settings.rate, pixel_size=settings.pixel_size).over(kept)
    completed = replace(
        settings,
        conditions=overrides.applied_to(Conditions()),
        rate=overrides.rate,
        pixel_size=overrides.pixel_size,
        bead=settings.bead or kept.bead_at,
        duration=None,
    )
    if recording.is_recording(path):
        from .offline import load

        header = recording.read_header(path)
        model = header.model if settings.model == defaults.model else settings.model
        completed = replace(completed, model=model, conditions=overrides.applied_to(header.conditions))
        with contextlib.suppress(MissingInput):  # it plays all the same, and an alarm says what is missing
            dataset = load(path, overrides)
            completed = replace(completed, conditions=dataset.conditions, pixel_size=dataset.pixel_size)
        if not header.save_video:
            stored = recording.read_recording(path)
            return TrackPlayback(stored.track.rows, header.source, stored.warnings), completed
    return FramePlayback(
        path, kept.tracker if settings.tracker == defaults.tracker else settings.tracker, completed
    ), completed
