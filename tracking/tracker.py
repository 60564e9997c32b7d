"""Frames in, one row each out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .errors import TrackingError
from .one_bead import OneBead
from .reference import Pairing
from .rows import PAIR_ROW, ROW, Flag, Rows
from .settings import TrackerReport, TrackerSettings


class Tracker:
    """Follows the trapped bead, and a reference bead if the settings name one.

    The rows depend on the settings and the frames, and never on how those come in blocks.
    """

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings = settings or TrackerSettings()
        self.row_type = PAIR_ROW if settings.reference else ROW
        self._format: tuple[tuple[int, ...], np.dtype] | None = None
        self._trapped, self._pairing = OneBead(settings), Pairing()
        self._reference = settings.reference and OneBead(replace(settings, method="template"), is_reference=True)
        self._flag_counts, self._uncounted = np.zeros(2 * max(Flag), np.int64), bytearray()

    def track(self, frames: NDArray) -> Rows:
        """Rows for frames of shape (n, height, width), in order. The first 50 that show a bead are held
        back until it is learned, so a call may return fewer or more rows than it was given frames."""
        frames = self._checked(frames)
        return self._joined(self._trapped.track(frames), self._reference and self._reference.track(frames))

    def flush(self) -> Rows:
        """The rows still held back. Call it once, after the last frame."""
        return self._joined(self._trapped.flush(), self._reference and self._reference.flush())

    @property
    def report(self) -> TrackerReport:
        report = self._trapped.report(self._counts())
        return self._pairing.added_to(report, self._reference.bead) if self._reference else report

    def _joined(self, rows: Rows, reference: Rows | None) -> Rows:
        if self._reference and reference is not None:
            rows = self._pairing.join(rows, reference, (self._trapped.bead, self._reference.bead))
        self._uncounted += rows["flags"].tobytes()  # counting a block of ten would take as long as tracking two
        if len(self._uncounted) > 4096:
            self._flag_counts, self._uncounted = self._counts(), bytearray()
        return rows

    def _counts(self) -> NDArray[np.int64]:
        return self._flag_counts + np.bincount(np.array(self._uncounted, np.uint8), minlength=len(self._flag_counts))

    def _checked(self, frames: NDArray) -> NDArray:
        frames = np.asarray(frames)
        if self._format == (frames.shape[1:], frames.dtype):
            return np.ascontiguousarray(frames)
        if frames.ndim != 3 or frames.dtype.kind != "u" or frames.itemsize > 2:
            raise TrackingError(
                f"Expected 8- or 16-bit grey frames of shape (n, height, width), not {frames.dtype} of {frames.shape}."
            )
        frames = np.ascontiguousarray(frames, frames.dtype.newbyteorder("="))
        if len(frames):
            if self._format is None:
                self._check_places(*frames.shape[1:])
                self._format = frames.shape[1:], frames.dtype
            if self._format != (frames.shape[1:], frames.dtype):
                raise TrackingError(f"The frames changed from {self._format} to {frames.shape[1:], frames.dtype}.")
        return frames

    def _check_places(self, height: int, width: int) -> None:
        for name, place in (("start", self.settings.start), ("reference", self.settings.reference)):
            if place and not (-0.5 <= place[0] <= width and -0.5 <= place[1] <= height):
                raise TrackingError(f"The {name} {place} lies outside the {width}×{height} frame.")


def warm_up(background: bool = True) -> None:
    """Load or compile the kernels, so that no frame of a live run waits for one.

    It is quicker with `background=False`, which leaves out those that only an image of the empty field needs.
    """
    y, x = np.indices((24, 24)) - 12
    bead = 20 + 200 * np.exp(-(x**2 + y**2) / 8)
    tracker = Tracker(TrackerSettings(background=np.full(bead.shape, 20) if background else None))
    tracker.track(np.array([bead, np.roll(bead, 1)], np.uint8))
    tracker.flush()
    tracker.track(np.array([np.roll(bead, 9, axis=0), 0 * bead], np.uint8))  # at the edge, and then lost
