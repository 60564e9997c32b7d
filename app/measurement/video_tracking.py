"""Tracking the frames of a video or a recording, as fast as they can be read."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...analysis import Notice
from ...analysis.regular_clock import RegularClock
from ...analysis.trajectory import Floats
from ...drivers import FrameBlock
from ...drivers.video.lossy import MOTION_SAMPLE
from ...drivers.video.pixels import copies
from ...tracking import Flag, TrackingError, usable
from ..errors import InputError
from ..files import recording
from .following import Follower
from .opening import NO_OVERRIDES, Input, Kind, OnProgress, Overrides, open_input, quiet
from .settings import RunSettings

BLOCK_FRAMES = 2048
FEWEST_POSITIONS = 10


class Tracked(NamedTuple):
    """On the regular clock."""

    rows: NDArray[np.void]
    rate: float | None
    warnings: tuple[Notice, ...]


class VideoTracking:
    """Gives a row for each frame. One that copies the frame before is flagged, and no tracker sees it."""

    def __init__(self, opened: Input) -> None:
        video = opened.frames()
        assert opened.info
        self.opened, self.video, self.info = opened, video, opened.info
        self.bead, roi = opened.recipe.settings.bead_at, self.info.roi
        if self.bead and not (0 <= self.bead[0] < roi.width and 0 <= self.bead[1] < roi.height):
            place, size = f"({self.bead[0]:g}, {self.bead[1]:g})", f"{roi.width}×{roi.height}"
            raise InputError(f"The bead at {place} is outside the {size} pixels of {opened.path.name}.")
        self.seek(0)

    def seek(self, index: int) -> None:
        """Start afresh, with a new tracker."""
        self.video.seek(index)
        self.follower = Follower(self.info, self.opened.recipe.settings.tracker or RunSettings.tracker, self.bead)
        self._latest = self._copies = np.empty(0, recording.ROW)
        self._before: np.ndarray | None = None

    def follow(self, block: FrameBlock | None) -> NDArray[np.void]:
        """`None` is the end of the file."""
        rows = self.follower.flush() if block is None else self.follower.follow(self._without_copies(block))
        if self.info.lossy:
            self._latest = np.concatenate([self._latest, rows[usable(rows["flags"])]])[-MOTION_SAMPLE:]
        if len(self._copies) and (block is None or len(rows)):
            # The tracker lags while it learns the bead, and the copies wait for it.
            due = len(self._copies) if block is None else np.searchsorted(self._copies["frame"], rows["frame"][-1])
            rows, self._copies = np.concatenate([rows, self._copies[:due]]), self._copies[due:]
            rows = rows[np.argsort(rows["frame"], kind="stable")]
        return rows

    def track(self, progress: OnProgress = quiet) -> Tracked:
        """The whole file. The next frames are read while these are tracked."""
        blocks, done = [], 0
        with ThreadPoolExecutor(1, "read") as reader:
            coming = reader.submit(self.video.read, BLOCK_FRAMES)
            while (block := coming.result()) is not None:
                coming = reader.submit(self.video.read, BLOCK_FRAMES)
                blocks.append(self.follow(block))
                done += len(block.ids)
                progress(f"Tracking {self.opened.path.name}", done / len(self.video))
        rows = np.concatenate([*blocks, self.follow(None)])
        # Any texture has spots, so a frame or two that look like a bead do not count as one.
        if usable(rows["flags"]).sum() < min(FEWEST_POSITIONS, done / 2):
            raise TrackingError(f"No bead was found in {self.opened.path.name} that is alone and can be followed.")
        return self.on_clock(rows)

    def on_clock(self, rows: NDArray[np.void]) -> Tracked:
        """The warnings are complete once the frames have been read."""
        clock = self._clock(rows["frame"], rows["flags"] & Flag.REPEATED > 0)
        if clock.is_padded:
            staying, numbers = clock.renumber(rows["frame"])
            rows = rows[staying]
            rows["frame"], rows["t"] = numbers, numbers / (clock.rate or np.nan)
        spoiled = (spoiled,) if (spoiled := self.spoiled) else ()
        return Tracked(rows, clock.rate, self._notes + clock.notices + self.follower.warnings + spoiled)

    def free_beads(self, progress: OnProgress) -> tuple[list[tuple[int, Floats]], float | None, tuple[Notice, ...]]:
        """Each bead's first frame and its positions in pixels from there on, then the rate and the warnings."""
        from ...tracking import track_free_beads

        stored: list[int] = []
        seen: list[int] = []

        def images() -> Iterator[np.ndarray]:
            while (block := self.video.read(8, 1.0)) is not None:
                progress(f"Tracking the beads in {self.opened.path.name}", len(stored) / len(self.video))
                stored.extend(block.ids.tolist())
                block = self._without_copies(block)
                seen.extend(block.ids.tolist())
                yield from block.pixels

        found = track_free_beads(images())
        frames, clock = np.array(seen), self._clock(np.array(stored), ~np.isin(stored, seen))
        beads = [clock.spread(frames[bead.frames], np.column_stack([bead.x, bead.y])) for bead in found]
        spoiled = self._spoiled(max((positions for _, positions in beads), key=len))
        return beads, clock.rate, self._notes + clock.notices + ((spoiled,) if spoiled else ())

    @property
    def spoiled(self) -> Notice | None:
        """Why the positions so far give no result, if compression has distorted them."""
        return self._spoiled(recording.spread(self._latest, None, 1.0))

    @property
    def _notes(self) -> tuple[Notice, ...]:
        return tuple(Notice(note.code, note.message) for note in self.video.notes)

    def _spoiled(self, positions: Floats) -> Notice | None:
        note = self.video.spoiled(positions)
        return note and Notice(note.code, note.message)

    def _clock(self, frames: NDArray[np.int64], copied: NDArray[np.bool_]) -> RegularClock:
        rate = self.opened.recipe.settings.rate
        if self.opened.kind is Kind.RECORDING:  # its frames were numbered by the camera, and nothing has padded them
            return RegularClock(rate)
        return RegularClock.of(frames, copied, rate, self.info.rate or self.info.playback_rate, "duplicated_frames")

    def _without_copies(self, block: FrameBlock) -> FrameBlock:
        """A recording's frames all go to the tracker, as they did live."""
        if self.opened.kind is Kind.RECORDING or not len(block.ids):
            return block
        copied, self._before = copies(block.pixels, self._before), block.pixels[-1].copy()
        if not copied.any():
            return block
        rows = recording.blank_rows(int(copied.sum()))
        rows["frame"], rows["t"], rows["flags"] = block.ids[copied], block.times[copied], Flag.REPEATED
        self._copies = np.concatenate([self._copies, rows])
        return FrameBlock(block.pixels[~copied], block.ids[~copied], block.times[~copied])


def track_video(path: Path, given: Overrides = NO_OVERRIDES, progress: OnProgress = quiet) -> Tracked:
    """It needs neither a frame rate nor a pixel size."""
    with open_input(path, given) as opened:
        return VideoTracking(opened).track(progress)
