"""Summarising a record as it grows, in constant memory and with the same outcome however it is cut into blocks.

The record is cut into segments, whose high frequencies add up in cells. What a segment is too short to resolve is left
to the next level, which treats the means of 16 frames in the same way, and so on until one segment spans the record.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..compiled import kernel, summing_kernel
from ..errors import AnalysisError
from ..trajectory import Floats, Trajectory
from .losses import Losses
from .moments import delayed
from .record_summary import LevelSpectrum, RecordSummary
from .segment import BLOCK, Findings, Segment, digest
from .spectrum_cells import CELLS, empty_cells, reach_for

SEGMENT = 8192
LONGEST_OPEN = SEGMENT * 3 // 2
HANDOVER = CELLS // 4
"""A level of block means serves up to this cell, a quarter of its band; the finer level serves from there on."""
STALE = 0.001
"""A routine summary reuses a coarse level that has grown by less than this, which moves it by 0.03 standard errors."""

Levels = tuple[list[LevelSpectrum], Segment | None, Floats]
"""Finest first; the segment that spans the record at the coarsest; the moments at the finest."""


@kernel
def take_columns(positions: Floats, origin: Floats, out: Floats, at: int) -> int:
    """Copy rows of positions into the columns of `out`, blanking all channels if one is absent. Counts the present."""
    frames = len(positions)
    sizes = np.zeros(frames)
    for channel in range(len(out)):
        row, offset = out[channel, at : at + frames], origin[channel]
        for t in range(frames):
            row[t] = positions[t, channel] - offset
            sizes[t] += abs(row[t])
    present = frames
    for t in range(frames):
        if not sizes[t] < np.inf:
            present -= 1
            for channel in range(len(out)):
                out[channel, at + t] = np.nan
    return present


@summing_kernel
def _block_means(path: Floats, measured: Floats) -> Floats:
    """Rows of means of `path` (axes, frames). A block without one `measured` frame stays a gap."""
    means = np.empty((path.shape[1] // BLOCK, len(path)))
    for b in range(len(means)):
        seen = 0
        for t in range(BLOCK):
            seen += measured[b * BLOCK + t] == measured[b * BLOCK + t]
        for axis in range(len(path)):
            total = 0.0
            for t in range(BLOCK):
                total += path[axis, b * BLOCK + t]
            means[b, axis] = total / BLOCK if seen else np.nan
    return means


class _Level:
    def __init__(self, axes: int, block: int, numbered: bool = False) -> None:
        self.block = block
        self.open = np.empty((axes, LONGEST_OPEN))
        self.filled = 0
        self.closed = 0
        self.cells = empty_cells(axes)
        self.sums = np.zeros((2 + axes, 2 + axes))
        self.findings = Findings(losses=Losses(numbered=numbered))
        self.coarser: _Level | None = None
        self._last: tuple[int, Levels] | None = None

    def extend(self, positions: Floats, origin: Floats) -> int:
        present = 0
        while len(positions):
            room = LONGEST_OPEN - self.filled
            present += take_columns(positions[:room], origin, self.open, self.filled)
            self.filled += len(positions[:room])
            positions = positions[room:]
            if self.filled == LONGEST_OPEN:
                self._close_segment()
        return present

    def _digest(self, x: Floats, whole_record: bool) -> tuple[Segment | None, Findings]:
        served = 1.0 if self.block == 1 else HANDOVER / CELLS
        return digest(x, self.findings, self.closed, served if whole_record else 0.0, self.block)

    def _close_segment(self) -> None:
        x = self.open[:, :SEGMENT].copy()
        segment, self.findings = self._digest(x, False)
        if segment is not None:
            self.cells += segment.cells
            self.sums += delayed(segment.moments, self.closed)
        self.coarser = self.coarser or _Level(len(x), self.block * BLOCK)
        self.coarser.extend(_block_means(x if segment is None else segment.path, x[0]), np.zeros(len(x)))
        self.closed += SEGMENT
        self.filled -= SEGMENT
        self.open[:, : self.filled] = self.open[:, SEGMENT:]

    def spectra(self, pending: Floats, exact: bool) -> Levels:
        """This level's spectrum and the coarser ones, as if the record ended after `pending`."""
        frames = self.closed + self.filled + len(pending)
        if not exact and self._last is not None and frames < self._last[0] * (1 + STALE):
            return self._last[1]
        self._last = frames, self.fresh_spectra(pending, exact)
        return self._last[1]

    def fresh_spectra(self, pending: Floats, exact: bool) -> Levels:
        x = np.hstack([self.open[:, : self.filled], pending.T])
        segment, findings = self._digest(x, self.coarser is None)
        cells, sums = self.cells, self.sums
        if segment is not None:
            cells, sums = cells + segment.cells, sums + delayed(segment.moments, self.closed)
        coarser, top = [], segment
        if self.coarser is not None:
            coarser, top, _ = self.coarser.spectra(_block_means(x if segment is None else segment.path, x[0]), exact)
            if top is None:
                # So little was measured that the block means are too few: this level has to stand alone.
                coarser, top = [], _headless(len(x))
        served = slice(HANDOVER // BLOCK if coarser else 0, CELLS if self.block == 1 else HANDOVER)
        reach = reach_for(SEGMENT if self.closed or segment is None else segment.length)
        return [LevelSpectrum.of(self.block, cells, served, len(x), reach, findings), *coarser], top, sums


def _headless(axes: int) -> Segment:
    empty = np.empty((axes, 0))
    return Segment(empty, empty, empty, 1, empty, empty)


class TooSparse(AnalysisError):
    pass


class RecordStream:
    """Takes positions in blocks of any size and gives their `RecordSummary` at any time."""

    def __init__(self, positions: ArrayLike | None = None, numbered: bool = False) -> None:
        self.numbered = numbered
        self.frames = 0
        self.samples = 0
        self._level: _Level | None = None
        self._origin: Floats | None = None
        if positions is not None:
            self.extend(positions)

    def extend(self, positions: ArrayLike) -> None:
        rows = np.require(Trajectory(positions, 1.0).positions, requirements=("C", "W"))
        self._level = self._level or _Level(rows.shape[1], 1, self.numbered)
        if rows.shape[1] != len(self._level.open):
            raise AnalysisError("The number of axes changed within a record.")
        if self._origin is None:
            # Sums of squares keep their digits when they are taken about a point on the trajectory.
            self._origin = next((row.copy() for row in rows if np.isfinite(row).all()), None)
        self.samples += self._level.extend(rows, np.zeros(rows.shape[1]) if self._origin is None else self._origin)
        self.frames += len(rows)

    def summary(self, exact: bool = True) -> RecordSummary | None:
        """`None` while there are too few positions."""
        if self._level is None:
            return None
        spectra, top, sums = self._level.fresh_spectra(np.empty((0, len(self._level.open))), exact)
        findings = spectra[0].findings
        if 2 * findings.sparse > self.samples - findings.fillers - findings.interpolated:
            if 4 * findings.interpolated > self.samples:
                raise AnalysisError("Most rows are interpolated. Export the positions at the rate of the camera.")
            raise TooSparse(
                "So many frames are missing that hardly any position is next to another. "
                "Lower the frame rate to one that the camera can deliver."
            )
        findings.losses.check(self.samples)
        if top is None or not sums[0, 0]:
            return None
        return RecordSummary.of(self.frames, self.samples, spectra, top, sums)
