"""Tracking a video from start to end, as fast as it can be read."""

import contextlib
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...analysis import Notice
from ...drivers import FrameBlock, SourceInfo
from ...drivers.video import Video, open_video
from ...drivers.video.lossy import MOTION_SAMPLE
from ...tracking import TrackingError, usable
from ..errors import InputError
from ..files import recording
from .following import Follower
from .settings import Point, RunSettings

BLOCK_FRAMES = 2048
FEWEST_POSITIONS = 10


def open_frames(path: Path, dataset: str | None = None) -> Video:
    """A video, or the frames of a recording, which is recovered first if it must be."""
    if recording.is_recording(path) and not recording.read_header(path).save_video:
        raise InputError(f"{path} holds positions but no frames: it was recorded without saving the video.")
    return open_video(path, dataset)


class VideoTracking:
    """A video, or a recording with frames, and the tracker for it. A recording's own settings are the defaults."""

    def __init__(
        self, path: Path, tracker: str | None = None, bead: Point | None = None, dataset: str | None = None
    ) -> None:
        self.path = path = Path(path)
        self.video = open_frames(path, dataset)
        self.info = self.video.info
        header = recording.read_header(path) if recording.is_recording(path) else None
        if header:
            self.info = replace(self.info, bit_depth=header.source.bit_depth, exposure=header.conditions.exposure)
        self._method = tracker or (header or RunSettings).tracker
        self.bead = bead or (header.bead if header else None)
        try:
            if bead and not (0 <= bead[0] < self.info.roi.width and 0 <= bead[1] < self.info.roi.height):
                size = f"{self.info.roi.width}×{self.info.roi.height}"
                raise InputError(f"The bead at ({bead[0]:g}, {bead[1]:g}) is outside the {size} pixels of {path.name}.")
            self.seek(0)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.video.close()

    def seek(self, index: int) -> None:
        """Start afresh, with a new tracker."""
        self.video.seek(index)
        self.follower = Follower(self.info, self._method, self.bead)
        self._latest = np.empty(0, recording.ROW)

    def follow(self, block: FrameBlock | None) -> NDArray[np.void]:
        """`None` is the end of the file."""
        rows = self.follower.flush() if block is None else self.follower.follow(block)
        if self.info.lossy:
            self._latest = np.concatenate([self._latest, rows[usable(rows["flags"])]])[-MOTION_SAMPLE:]
        return rows

    def blocks(self, on_progress: Callable[[int, int], None] | None = None) -> Generator[NDArray[np.void], None, None]:
        """All the rows. The next frames are read while these are tracked."""
        done = placed = 0
        with ThreadPoolExecutor(1, "read") as reader:
            coming = reader.submit(self.video.read, BLOCK_FRAMES)
            while (block := coming.result()) is not None:
                coming = reader.submit(self.video.read, BLOCK_FRAMES)
                yield (rows := self.follow(block))
                done, placed = done + len(block.ids), placed + int(usable(rows["flags"]).sum())
                if on_progress:
                    on_progress(done, len(self.video))
        yield (rows := self.follow(None))
        # Any texture has spots, so a frame or two that look like a bead do not count as one.
        if placed + usable(rows["flags"]).sum() < min(FEWEST_POSITIONS, done / 2):
            raise TrackingError(f"No bead was found in {self.path.name} that is alone and can be followed.")

    @property
    def spoiled(self) -> Notice | None:
        """Why the positions so far give no result, if compression has distorted them."""
        note = self.video.spoiled(recording.spread(self._latest, None, 1.0))
        return note and Notice(note.code, note.message)

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """Complete once the frames have been read."""
        notes = tuple(Notice(note.code, note.message) for note in self.video.notes)
        return notes + self.follower.warnings + ((spoiled,) if (spoiled := self.spoiled) else ())


@dataclass(frozen=True)
class TrackedVideo:
    track: recording.Track
    info: SourceInfo
    warnings: tuple[Notice, ...]
    """With the code `lossy_spoiled` among them, no result may be computed from the track."""


def track_video(
    path: Path,
    *,
    tracker: str | None = None,
    bead: Point | None = None,
    dataset: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> TrackedVideo:
    """`on_progress(done, total)` may raise to cancel."""
    with VideoTracking(path, tracker, bead, dataset) as video, contextlib.closing(video.blocks(on_progress)) as blocks:
        track = recording.Track(np.concatenate(list(blocks)))
        return TrackedVideo(track, video.info, video.warnings)
