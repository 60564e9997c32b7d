"""The cleaned positions themselves, for the analyses that use no model."""

from contextlib import suppress

import numpy as np
from scipy.fft import dct, idct

from ..drive.stream import DrivenStream
from ..errors import AnalysisError
from ..trajectory import Floats, Trajectory
from .gaps import interpolated
from .knocks import calmed
from .lines import without_peaks
from .moments import add_line, moments, straight_line
from .segment import FEWEST_FRAMES, Findings, screen
from .spectrum_cells import CELLS, COUNT, empty_cells, own_powers_of, reach_for
from .stream import SEGMENT, RecordStream, take_columns


def _damping(cells: Floats, axes: int, reach: int) -> Floats | None:
    """By axis and cell, the factor that brings the unsteady lines down to the spectrum around them."""
    quiet, lines = without_peaks(cells, axes, reach)
    if not lines:
        return None
    clear = np.flatnonzero(quiet[:, COUNT])
    notched = np.flatnonzero((quiet[:, COUNT] == 0) & (cells[:, COUNT] > 0))
    factors = np.ones((axes, CELLS))
    for axis in range(axes):
        levels = own_powers_of(cells, axes)[:, axis] / np.maximum(cells[:, COUNT], 1)
        around = np.convolve(np.pad(levels[clear], 4, "edge"), np.ones(9) / 9, "valid")
        factors[axis, notched] = np.sqrt(np.interp(notched, clear, around) / levels[notched])
    return factors


def _damp(x: Floats, factors: Floats) -> None:
    for row, by_cell in zip(x, factors, strict=True):
        if np.isfinite(row).sum() >= FEWEST_FRAMES:
            change = by_cell[np.arange(len(row)) * CELLS // len(row)] - 1
            row += np.asarray(idct(np.asarray(dct(interpolated(row))) * change))


def cleaned(trajectory: Trajectory) -> Trajectory:
    """As the fit sees it: without a drive's part, lines or linear drift, and with gaps where it glitched or stuck."""
    # A record that the fit refuses may still be drawn.
    with suppress(AnalysisError):
        if calm := calmed(trajectory, RecordStream(trajectory.positions, trajectory.numbered).summary()):
            trajectory = calm[0]
    trajectory = DrivenStream.thermal_part(trajectory)
    x = np.empty((trajectory.axes, len(trajectory)))
    if take_columns(np.require(trajectory.positions, requirements=("C", "W")), np.zeros(len(x)), x, 0) < 2:
        raise AnalysisError("The trajectory holds fewer than two positions.")
    findings, cells = Findings(), empty_cells(len(x))
    starts = range(0, max(len(trajectory) - SEGMENT // 2 + 1, 1), SEGMENT)
    parts = [slice(begin, None if begin == starts[-1] else begin + SEGMENT) for begin in starts]
    for part in parts:
        segment = x[:, part].copy()
        residual, findings = screen(segment, findings)
        x[:, part] = segment
        if residual is not None:
            cells += residual.cells
    add_line(x, -straight_line(moments(x)))
    if (factors := _damping(cells, len(x), reach_for(min(len(trajectory), SEGMENT)))) is not None:
        for part in parts:
            _damp(x[:, part], factors)
    return Trajectory(np.ascontiguousarray(x.T), trajectory.rate)
