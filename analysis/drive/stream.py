"""Summarising a driven record as it grows, in bounded memory. Only its thermal part is searched for lines."""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import AnalysisError
from ..summary.record_summary import RecordSummary
from ..summary.stream import RecordStream
from ..trajectory import Floats, Mover, Trajectory
from .parting import Parted, part
from .regression import EDGES

STRETCH = 2**17
LONGEST_OPEN = STRETCH * 3 // 2


def _start(mover: Mover, drive: Floats) -> Parted:
    seen = drive[:, np.isfinite(drive).all(axis=0)]
    return Parted.nothing(mover, seen.mean(axis=1) if seen.size else np.zeros(len(drive)))


class DrivenStream:
    def __init__(self, record: Trajectory, is_empty: bool = False, delay: int | None = None) -> None:
        assert record.drive
        self.mover, self.frames, self.samples = record.drive.mover, 0, 0
        self.parted = Parted.nothing(self.mover, np.zeros(record.axes))
        """As of the last summary."""
        self._delay = delay
        self._closed: Parted | None = None
        self._thermal = RecordStream(numbered=record.numbered)
        self._open, self._filled = np.empty((2, record.axes, LONGEST_OPEN)), 0
        if not is_empty:
            self.extend(record)

    def _parted(self, frames: int) -> tuple[Parted, Floats]:
        bead, drive = self._open[:, :, :frames]
        return part(self._closed or replace(_start(self.mover, drive), delay=self._delay), bead, drive)

    def _taken(self, record: Trajectory) -> Iterator[Floats]:
        """Yields the thermal motion of each stretch that these frames complete."""
        if record.drive is None or record.drive.mover != self.mover or record.axes != self.parted.axes:
            raise AnalysisError("The axes or the drive changed within a record.")
        self.frames, self.samples = self.frames + len(record), self.samples + record.samples
        bead, drive = record.positions, record.drive.positions
        while size := min(len(bead), LONGEST_OPEN - self._filled):
            self._open[:, :, self._filled : self._filled + size] = bead[:size].T, drive[:size].T
            bead, drive, self._filled = bead[size:], drive[size:], self._filled + size
            if self._filled == LONGEST_OPEN:
                self._closed, thermal = self._parted(STRETCH)
                self._filled -= STRETCH
                self._open[:, :, : self._filled] = self._open[:, :, STRETCH:]
                yield thermal.T

    def extend(self, record: Trajectory) -> None:
        for thermal in self._taken(record):
            self._thermal.extend(thermal)

    def summary(self, exact: bool = True) -> RecordSummary | None:
        """Of the thermal motion. What the regression took from it counts for that much less."""
        self.parted, thermal = self._parted(self._filled)
        stream = copy.deepcopy(self._thermal)
        stream.extend(thermal.T)
        if 2 * stream.samples < self.samples > 1000 and self.parted.seen < 1000:
            cause = "is not stuck" if self.parted.loose > self.parted.lost else "has no position in nearly all frames"
            name = "reference bead" if self.mover is Mover.REFERENCE else self.mover
            raise AnalysisError(f"The {name} {cause}. Leave it out, or choose another.")
        if (summary := stream.summary()) is None or (regression := self.parted.regression) is None:
            return None
        omegas = summary.omegas
        edges = np.r_[0, (omegas[1:] + omegas[:-1]) / 2, np.pi]
        spent = np.diff([np.interp(edges, EDGES, np.cumsum(np.r_[0, row])) for row in regression.spent])
        # A stretch's lowest coefficient went to its linear drift, which was left in.
        spent[:, : max(1, omegas.searchsorted(3 * np.pi / STRETCH) * bool(self._closed))] = 0
        return replace(summary, counts=np.maximum(summary.counts - spent, 0.05 * summary.counts))

    @classmethod
    def thermal_part(cls, record: Trajectory) -> Trajectory:
        """The record without the motion that follows its drive, if it has one."""
        if record.drive is None:
            return record
        stream = cls(record, is_empty=True)
        return Trajectory(np.vstack([*stream._taken(record), stream._parted(stream._filled)[1].T]), record.rate)
