"""Tracking the frames of a video or a recording, as fast as they can be read."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import tracking
from ...analysis import Notice
from ...analysis.regular_clock import RegularClock
from ...analysis.trajectory import Floats
from ...drivers import FrameBlock
from ...drivers.video.pixels import copies
from ...tracking import Flag, TrackingError, usable
from ..errors import InputError
from ..files import recording
from ..files.empty_field import read_background
from ..progress import OnProgress, quiet
from ..results.codes import InputCaveat
from ..results.recipe import Origin
from .following import Follower
from .opening import NO_OVERRIDES, Input, Kind, Overrides, open_input
from .settings import RunSettings

BLOCK_FRAMES = 2048
FEWEST_POSITIONS = 10


class Tracked(NamedTuple):
    """On the regular clock."""

    rows: NDArray[np.void]
    rate: float | None
    warnings: tuple[Notice, ...]
    padding: float = 1.0


class VideoTracking:
    """Gives a row for each frame. One that copies the frame before is flagged, and no tracker sees it."""

    def __init__(self, opened: Input) -> None:
        video = opened.frames()
        assert opened.info
        self.opened, self.video, self.info = opened, video, opened.info
        self.bead, self.reference = opened.recipe.settings.bead_at, opened.recipe.settings.reference_at
        roi = self.info.roi
        for name, at in (("bead", self.bead), ("reference bead", self.reference)):
            if at and not (0 <= at[0] < roi.width and 0 <= at[1] < roi.height):
                place, size = f"({at[0]:g}, {at[1]:g})", f"{roi.width}×{roi.height}"
                raise InputError(f"The {name} at {place} is outside the {size} pixels of {opened.path.name}.")
        self.background = stored.background if (stored := opened.stored) else None
        if path := opened.recipe.settings.background:
            if opened.recipe.origin("background") is Origin.KEPT and not Path(path).exists():
                # A series keeps a copy beside the video. The path may be from another system.
                beside = opened.path.with_name(PureWindowsPath(path).name)
                path = beside if beside.exists() else path
            self.background = read_background(
                Path(path), replace(stored.header.source, live=False) if stored else self.info
            )
        self.seek(0)

    def seek(self, index: int) -> None:
        """Start afresh, with a new tracker."""
        self.video.seek(index)
        method = self.opened.recipe.settings.tracker or RunSettings.tracker
        self.follower = Follower(self.info, method, self.bead, self.background, self.reference)
        self._copies = np.empty(0, self.follower.row_type)
        self._before: np.ndarray | None = None

    def follow(self, block: FrameBlock | None) -> NDArray[np.void]:
        """`None` is the end of the file."""
        rows = self.follower.flush() if block is None else self.follower.follow(self._without_copies(block))
        if len(self._copies) and (block is None or len(rows)):
            # The tracker lags while it learns the bead, and the copies wait for it.
            due = len(self._copies) if block is None else np.searchsorted(self._copies["frame"], rows["frame"][-1])
            rows, self._copies = np.concatenate([rows, self._copies[:due]]), self._copies[due:]
            rows = rows[np.argsort(rows["frame"], kind="stable")]
        return rows

    def track(self, progress: OnProgress = quiet) -> Tracked:
        """The whole file."""
        rows, dropped = self._to_the_end(0, progress), 0
        while alone_from := self.follower.alone_from:
            # Two beads were learned as one. Unlike a camera, a file can go back to where one of them had left.
            if not (later := np.flatnonzero(rows["flags"][dropped:] & Flag.REPEATED == 0)[alone_from:]).size:
                break
            dropped += int(later[0])
            rows["flags"][:dropped] |= np.uint8(Flag.SECOND_BEAD)
            self.seek(dropped)
            rows = np.concatenate([rows[:dropped], self._to_the_end(dropped, progress)])
        # Any texture has spots, so a frame or two that look like a bead do not count as one.
        if usable(rows["flags"]).sum() < min(FEWEST_POSITIONS, len(rows) / 2):
            hint = " If dirt overlaps it, give an image of the empty field."
            if self.info.lossy:
                hint = " Lossy compression can hide a faint bead: use the uncompressed original."
            elif not (rows["flags"] & Flag.SECOND_BEAD).any():
                hint = ""
            raise TrackingError(
                f"No bead was found in {self.opened.path.name} that is alone and can be followed.{hint}"
            )
        if self.reference and np.isnan(rows["reference_x"]).all():
            x, y = self.reference
            raise TrackingError(f"No reference bead could be followed at ({x:g}, {y:g}) in {self.opened.path.name}.")
        tracked = self.on_clock(rows)
        notices = (Notice(*warning) for warning in tracking.departure_warnings(dropped) if dropped)
        return tracked._replace(warnings=(*tracked.warnings, *notices))

    def _to_the_end(self, done: int, progress: OnProgress) -> NDArray[np.void]:
        """The next frames are read while these are tracked."""
        blocks = []
        with ThreadPoolExecutor(1, "read") as reader:
            coming = reader.submit(self.video.read, BLOCK_FRAMES)
            while (block := coming.result()) is not None:
                coming = reader.submit(self.video.read, BLOCK_FRAMES)
                blocks.append(self.follow(block))
                done += len(block.ids)
                progress(f"Tracking {self.opened.path.name}", done / len(self.video))
        return np.concatenate([*blocks, self.follow(None)])

    def on_clock(self, rows: NDArray[np.void]) -> Tracked:
        """The warnings are complete once the frames have been read."""
        clock = self._clock(rows["frame"], rows["flags"] & Flag.REPEATED > 0)
        if clock.is_padded:
            staying, numbers = clock.renumber(rows["frame"])
            rows = rows[staying]
            rows["frame"], rows["t"] = numbers, numbers / (clock.rate or np.nan)
        warnings, copied = self.follower.warnings, rows["flags"] & Flag.REPEATED > 0
        if copied.any() and any(notice.code == InputCaveat.LOSSY for notice in warnings):
            # The tracker has not seen these frames, but they are the plainest sign of a codec that holds the bead.
            damage = tracking.damage_with_copies(recording.Track(rows).errors.gain_uncertainty, float(copied.mean()))
            rows, codes = rows.copy(), (InputCaveat.LOSSY, InputCaveat.LOSSY_SPOILED)
            rows["gain_uncertainty"] = damage
            warnings = tuple(notice for notice in warnings if notice.code not in codes)
            warnings += tuple(Notice(*warning) for warning in tracking.compression_warnings(damage))
        return Tracked(rows, clock.rate, self._notes + clock.notices + warnings, clock.padding)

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
        return beads, clock.rate, self._notes + clock.notices

    @property
    def spoiled(self) -> Notice | None:
        """Why the positions so far give no result, if compression has distorted them."""
        return next((notice for notice in self.follower.warnings if notice.code == InputCaveat.LOSSY_SPOILED), None)

    @property
    def _notes(self) -> tuple[Notice, ...]:
        return tuple(Notice(note.code, note.message) for note in self.video.notes)

    def _clock(self, frames: NDArray[np.int64], copied: NDArray[np.bool_]) -> RegularClock:
        rate = self.opened.recipe.settings.rate
        if self.opened.kind is Kind.RECORDING:  # its frames were numbered by the camera, and nothing has padded them
            return RegularClock(rate)
        return RegularClock.of(frames, copied, rate, self.opened.stated_rate, "duplicated_frames")

    def _without_copies(self, block: FrameBlock) -> FrameBlock:
        """A recording's frames all go to the tracker, as they did live."""
        if self.opened.kind is Kind.RECORDING or not len(block.ids):
            return block
        copied, self._before = copies(block.pixels, self._before), block.pixels[-1].copy()
        if not copied.any():
            return block
        rows = recording.blank_rows(int(copied.sum()), self.follower.row_type)
        rows["frame"], rows["t"], rows["flags"] = block.ids[copied], block.times[copied], Flag.REPEATED
        self._copies = np.concatenate([self._copies, rows])
        return FrameBlock(block.pixels[~copied], block.ids[~copied], block.times[~copied])


def track_video(path: Path, given: Overrides = NO_OVERRIDES, progress: OnProgress = quiet) -> Tracked:
    """It needs neither a frame rate nor a pixel size."""
    with open_input(path, given) as opened:
        return VideoTracking(opened).track(progress)
