"""Jumps from which the bead does not come straight back, as when the table is knocked or the stage takes a step.

The frame of a sudden jump is dropped as a glitch, but the bead's way back to the trap stays in the record. A gentler
one, or one during which the bead was lost, shows only in the means of many frames.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..trajectory import Floats

AT_GLITCH, ANYWHERE = 4.5, 5.5
"""In standard deviations of a step."""
NEARBY = 100
"""The steps on either side that a step is judged by, since a sample may change."""
FEWEST_STEPS = 25
USUAL, _USUAL_SQUARE = 0.8, 1.642
"""The quantile that stands for the usual squared step, and its value in variances. Rounding can zero the median."""


@dataclass(frozen=True)
class Jolts:
    """Sums of squares."""

    jumps: float = 0.0
    pushes: float = 0.0
    """Of the excursions from which the bead came back, each times the frames that it lasted."""

    def plus(self, other: "Jolts") -> "Jolts":
        return Jolts(self.jumps + other.jumps, self.pushes + other.pushes)

    def or_else(self, other: "Jolts") -> "Jolts":
        """The same jolts, seen on another scale of time."""
        return Jolts(max(self.jumps, other.jumps), max(self.pushes, other.pushes))


def sudden_jolts(raw: Floats, screened: Floats) -> Jolts:
    """The jumps in `raw` (axes, frames) that outlast the glitches that `screened` lacks."""
    seen = np.flatnonzero(np.isfinite(screened[0]))
    if len(seen) < 8:
        return Jolts()
    # A jump within an exposure is shared by two steps, of which only one may have been blanked.
    at = np.flatnonzero(np.diff(np.cumsum(np.isfinite(raw[0]))[seen])[1:-1] > 1)
    at = at[np.diff(at, prepend=-3) > 1]
    sums = np.pad(np.cumsum(np.diff(screened[:, seen]) ** 2 / np.diff(seen), axis=1), ((0, 0), (1, 0)))
    first, last = np.maximum(at - NEARBY, 0), np.minimum(at + 3 + NEARBY, len(seen) - 1)
    usual = (sums[:, last] - sums[:, at + 3] + sums[:, at] - sums[:, first]) / (last - first - 3)
    before, after = seen[at], seen[at + 3]
    across = (raw[:, after] - raw[:, before]) ** 2
    total = 0.0
    for i in np.flatnonzero((across > AT_GLITCH**2 * usual * (after - before)).any(axis=0)):
        # The bead may be halfway back by the first frame that was kept.
        jump = raw[:, before[i] : after[i] + 1] - raw[:, [before[i]]]
        total += min(float(np.nanmax((jump**2).sum(axis=0))), 4 * float(across[:, i].sum()))
    return Jolts(total)


def _beyond_chance(squares: Floats, measured: NDArray[np.bool_], lag: int) -> Floats:
    """Those of the squared steps (axes, steps) that no thermal motion makes, summed over the axes, and else zero."""
    steps = squares.shape[1]
    # The usual step is itself uncertain, which gives Student's tail.
    freedom = measured.sum() / lag / 2
    factor = freedom * math.expm1(ANYWHERE**2 / freedom) / _USUAL_SQUARE
    rank = int(USUAL * measured.sum())
    limits = factor * np.partition(squares[:, measured], rank, axis=1)[:, [rank]]
    if not (odd := squares > limits).any():
        return np.zeros(steps)
    for window in np.array_split(np.arange(steps), max(1, steps // (FEWEST_STEPS * lag))):
        if odd[:, window].any():
            odd[:, window] &= squares[:, window] > factor * np.quantile(squares[:, window], USUAL, axis=1)[:, None]
    return squares.sum(axis=0) * odd.any(axis=0)


def _once_each(squares: Floats) -> float:
    """Overlapping steps show the same jolt."""
    starts = np.flatnonzero(np.diff(squares > 0, prepend=False))[::2]
    return float(np.maximum.reduceat(squares, starts).sum()) if len(starts) else 0.0


def gentle_jolts(means: Floats, block: int) -> Jolts:
    """In the `means` of so many frames, at the lag that shows the most. A straight line runs through their gaps."""
    known, most = np.isfinite(means[0]), Jolts()
    if known.any() and not known.all():
        means = np.array([np.interp(np.arange(len(row)), np.flatnonzero(known), row[known]) for row in means])
    sums = np.hstack([0 * means[:, :1], np.cumsum(means, axis=1)])
    for width in (2**power for power in range(int(known.sum() // (2 * FEWEST_STEPS + 4)).bit_length())):
        lag = 2 * width
        smooth = sums[:, width:] - sums[:, :-width]
        steps = smooth[:, lag:] - smooth[:, :-lag]
        if (squares := steps**2).max() < min(20, len(known) / lag / 5) * squares.sum(axis=1).min() / steps.shape[1]:
            continue
        measured = (known[lag:] & known[:-lag])[: steps.shape[1]]
        if measured.sum() >= FEWEST_STEPS * lag and (odd := _beyond_chance(squares, measured, lag)).any():
            turns_back = (steps[:, lag:] * steps[:, :-lag]).sum(axis=0) < -odd[:-lag] / 3
            pushes = _once_each(odd[:-lag] * turns_back) * (lag * block) ** 2
            most = most.or_else(Jolts(_once_each(odd) / width**2, pushes / width**2))
    return most
