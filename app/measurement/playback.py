"""What a replay plays: frames that it tracks, or positions that are known already."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...analysis import Trajectory
from ...drivers import Roi, SourceInfo
from ..files import recording
from .following import preview_of
from .opening import Input
from .status import Preview
from .video_tracking import VideoTracking


class FramePlayback:
    def __init__(self, opened: Input) -> None:
        self.tracking = VideoTracking(opened)
        self._video, self.info = self.tracking.video, self.tracking.info
        self.length, self.index = len(self._video), 0

    def seek(self, index: int) -> None:
        self.tracking.seek(index)
        self.index = index

    def frame(self, index: int) -> Preview | None:
        return Preview(self._video.frame(index), self.info.roi, index=index)

    def advance(self, count: int) -> tuple[NDArray[np.void], Preview | None]:
        block = self._video.read(count)
        rows = self.tracking.follow(block)
        if block is None:
            self.index = self.length
            return rows, None
        shown = self._video.index_of(int(block.ids[-1]))
        self.index = min(shown + 1, self.length - 1)  # it reaches the length only with the tracker's last rows
        return rows, preview_of(block.pixels[-1], rows, self.info, shown)


class TrackPlayback:
    tracking = None

    def __init__(self, rows: NDArray[np.void], info: SourceInfo) -> None:
        self._rows = rows
        self.length, self.index = len(rows), 0
        self.info = replace(info, live=False, frame_count=self.length)

    @classmethod
    def of(cls, trajectory: Trajectory) -> "TrackPlayback":
        """Positions that are in metres already count as pixels of a metre."""
        placed = np.flatnonzero(np.isfinite(trajectory.positions).all(axis=1))
        channels = {}
        if drive := trajectory.drive:
            channels = {f"{drive.mover}_{axis}": drive.positions[placed, i] for axis, i in (("x", 0), ("y", -1))}
        rows = recording.rows_of({"frame": placed} | channels)
        rows["t"], rows["flags"] = placed / trajectory.rate, 0
        rows["x"], rows["y"] = trajectory.positions[placed, 0], trajectory.positions[placed, -1]
        info = SourceInfo("Positions", 0, 0, Roi(0, 0, 0, 0), 0, live=False, clock="camera", rate=trajectory.rate)
        return cls(rows, info)

    def seek(self, index: int) -> None:
        self.index = index

    def frame(self, index: int) -> Preview | None:
        return None

    def advance(self, count: int) -> tuple[NDArray[np.void], Preview | None]:
        rows = self._rows[self.index : self.index + count]
        self.index += len(rows)
        return rows, None
