"""Blocks of frames in, rows of a track out. Cameras and files both go through here."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...analysis import Notice
from ...drivers import FrameBlock, SourceInfo
from ...tracking import METHODS, Bead, Tracker, TrackerSettings, find_beads
from ..errors import InputError
from ..files.recording import PAIR_ROW, ROW
from .settings import Point
from .status import Preview


class Follower:
    """Joins the tracker's positions, which lag while it learns the bead, to their frames' numbers and times."""

    def __init__(
        self,
        source: SourceInfo,
        method: str,
        bead: Point | None,
        background: NDArray | None = None,
        reference: Point | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"There is no tracker named '{method}'. Choose from {', '.join(METHODS)}.")
        self._tracker = Tracker(
            TrackerSettings(method, bead, source.bit_depth, background, source.lossy, reference=reference)
        )
        self.row_type = PAIR_ROW if reference else ROW
        self._ids, self._times = np.empty(0, np.int64), np.empty(0)

    def follow(self, block: FrameBlock) -> NDArray[np.void]:
        self._ids = np.concatenate([self._ids, block.ids])
        self._times = np.concatenate([self._times, block.times])
        return self._rows(self._tracker.track(block.pixels)) if len(block.ids) else np.empty(0, self.row_type)

    def flush(self) -> NDArray[np.void]:
        return self._rows(self._tracker.flush())

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(Notice(*warning) for warning in self._tracker.report.warnings)

    @property
    def alone_from(self) -> int:
        return self._tracker.report.alone_from

    @property
    def noise(self) -> float | None:
        """Of a position, in pixels, from the frames that the bead was learned on."""
        return self._tracker.report.noise

    def _rows(self, tracked: NDArray[np.void]) -> NDArray[np.void]:
        rows = np.empty(len(tracked), self.row_type)
        rows["frame"], self._ids = np.split(self._ids, [len(rows)])
        rows["t"], self._times = np.split(self._times, [len(rows)])
        for field in tracked.dtype.names or ():
            rows[field] = tracked[field]
        return rows


def preview_of(pixels: NDArray, rows: NDArray[np.void], source: SourceInfo, index: int = 0) -> Preview:
    """A frame, with the newest positions of the rows."""

    def newest(x: str, y: str) -> Point | None:
        if x not in (rows.dtype.names or ()) or not len(rows) or np.isnan(rows[x][-1]):
            return None
        return float(rows[x][-1] + source.roi.x), float(rows[y][-1] + source.roi.y)

    return Preview(pixels, source.roi, newest("x", "y"), index=index, reference=newest("reference_x", "reference_y"))


def beads_in(preview: Preview) -> list[Bead]:
    """Best first, in the sensor's pixels."""
    return [replace(bead, x=bead.x + preview.roi.x, y=bead.y + preview.roi.y) for bead in find_beads(preview.pixels)]
