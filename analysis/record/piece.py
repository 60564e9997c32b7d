"""Cleaning and transforming one piece of a record, some thousands of frames long."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import dct

from ..kalman import DiagonalForm
from ..trajectory import Floats
from . import gaps
from .cells import CELLS, COUNT, KEPT_X, REACHABLE, gather, reach_for, squared_sines, strongest_peak
from .lines import Line, merged, subtract_line
from .moments import add_line, delayed, moments, straight_line
from .screening import drop_glitches, drop_stuck

FEWEST_FRAMES = 24
MOST_LINES = 8
HEAD = 48
"""The lowest coefficients of a record, which are correlated and are kept one by one."""


@dataclass(frozen=True, eq=False)
class Findings:
    """What the pieces so far have shown, and what the next one starts from."""

    glitches: int = 0
    largest_glitch: float = 0.0
    stuck: int = 0
    stuck_now: bool = False
    lines: tuple[Line, ...] = ()
    liveliest: float = 0.0
    mixtures: tuple[DiagonalForm | None, ...] = (None, None)


@dataclass(frozen=True, eq=False)
class Piece:
    cells: Floats
    head: Floats
    head_kept: Floats
    length: int
    """Frames from the first position to the last: the length of the transform."""
    moments: Floats
    path: Floats
    """The cleaned positions, with a plausible path through inner gaps."""


def screen(x: Floats, findings: Findings) -> Findings:
    """Blank glitches and stuck stretches of `x` (axes, frames), in place."""
    if x.shape[1] < FEWEST_FRAMES:
        return findings
    glitches, largest = drop_glitches(x, bool(np.isnan(x[0].sum())))
    stuck, liveliest = drop_stuck(x, findings.liveliest)
    return replace(
        findings,
        glitches=findings.glitches + glitches,
        largest_glitch=max(findings.largest_glitch, largest),
        stuck=findings.stuck + stuck,
        stuck_now=stuck > 0 and bool(np.isnan(x[0, -FEWEST_FRAMES:]).all()),
        liveliest=liveliest,
    )


def _without_lines(x: Floats, has_gaps: bool, first: int) -> tuple[Floats, Floats, tuple[Line, ...]]:
    """Take the lines out of the detrended `x`, in place. Returns the coefficients and cells that remain."""
    lines: list[Line] = []
    while True:
        whole = np.array([gaps.interpolated(row) for row in x]) if has_gaps else x
        coefficients = np.asarray(dct(whole, norm="ortho"))
        cells = gather(coefficients, squared_sines(x.shape[1]), first)
        peak = strongest_peak(cells, len(x), reach_for(x.shape[1]))
        if peak < 0 or len(lines) == MOST_LINES:
            return coefficients, cells, tuple(lines)
        lines.append(subtract_line(x, coefficients, peak))


def digest(x: Floats, findings: Findings, seed: int, head_band: float) -> tuple[Piece | None, Findings]:
    """Transform `x` (axes, frames), which is left without its lines. `None` if it holds too few positions.

    Only a piece that spans the record has a head, which reaches no further than the share `head_band` of the band.
    """
    missing = np.isnan(x[0])
    begin, end = int(missing.argmin()), len(missing) - int(missing[::-1].argmin())
    missing = missing[begin:end]
    absent = np.count_nonzero(missing)
    if end - begin - absent < FEWEST_FRAMES:
        return None, findings
    inner = np.ascontiguousarray(x[:, begin:end])
    length = end - begin
    first = max(1, min(HEAD + 1, int(length * head_band)))
    sums = moments(inner)
    trend = straight_line(sums)
    add_line(inner, -trend)
    coefficients, cells, lines = _without_lines(inner, absent > 0, first)
    head_kept = np.ones((len(x), first - 1))
    fillings = []
    if absent:
        random = np.random.default_rng(seed)
        fillings = [gaps.fill(row, mixture, random) for row, mixture in zip(inner, findings.mixtures, strict=False)]
        coefficients = np.array([filling.coefficients for filling in fillings])
        cells = gather(coefficients, squared_sines(length), first)
        cell_of = np.arange(first, length) * CELLS // length
        for axis in range(2):
            cells[:, KEPT_X + axis] = np.bincount(cell_of, fillings[axis % len(x)].kept[first:], CELLS)
        cells[:, REACHABLE] = cells[:, COUNT] * (1 - gaps.share_in_long_gaps(missing))
        head_kept = np.array([filling.kept[1:first] for filling in fillings])
        findings = replace(findings, mixtures=tuple(filling.mixture for filling in fillings))
    add_line(inner, trend)
    x[:, begin:end] = inner
    if lines:
        sums = moments(inner)
        findings = replace(findings, lines=merged(findings.lines, lines))
    path = x
    if fillings:
        draws = np.array([filling.draw for filling in fillings])
        add_line(draws, trend)
        path = x.copy()
        path[:, begin:end] = draws
    return Piece(cells, coefficients[:, 1:first], head_kept, length, delayed(sums, begin), path), findings
