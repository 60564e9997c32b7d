"""Jumps from which the bead does not come straight back, as when the table is knocked or the stage takes a step.

The frame of a sudden jump is dropped as a glitch, but the bead's way back to the trap stays in the record. A gentler
one, or one during which the bead was lost, shows only in the means of many frames.
"""

import math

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


def sudden_jolts(raw: Floats, screened: Floats) -> float:
    """The summed squares of the jumps in `raw` (axes, frames) that outlast the glitches that `screened` lacks."""
    seen = np.flatnonzero(np.isfinite(screened[0]))
    if len(seen) < 8:
        return 0.0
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
    return total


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


def gentle_jolts(means: Floats) -> float:
    """The same of block `means`, at the lag that shows the most. A straight line runs through their gaps."""
    known, most, lag = np.isfinite(means[0]), 0.0, 2
    if not known.all():
        means = np.array([np.interp(np.arange(len(row)), np.flatnonzero(known), row[known]) for row in means])
    while (measured := known[lag:] & known[:-lag]).sum() >= FEWEST_STEPS * lag:
        odd = _beyond_chance((means[:, lag:] - means[:, :-lag]) ** 2, measured, lag)
        # Overlapping steps show the same jolt.
        if len(starts := np.flatnonzero(np.diff(odd > 0, prepend=False))[::2]):
            most = max(most, float(np.maximum.reduceat(odd, starts).sum()))
        lag *= 3
    return most
