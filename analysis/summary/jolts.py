"""Jumps from which the bead does not come straight back, as when the table is knocked or the stage takes a step.

The frame of a sudden jump is dropped as a glitch, but the bead's way back to the trap stays in the record. A gentler
one shows only in the means of many frames.
"""

import numpy as np

from ..trajectory import Floats

AT_GLITCH, ANYWHERE = 4.5, 8.0
"""In standard deviations of a step."""
WINDOW = 64
_MEDIAN_SQUARE = 0.455


def sudden_jolts(raw: Floats, screened: Floats) -> float:
    """The summed squares of the jumps in `raw` (axes, frames) that outlast the glitches that `screened` lacks."""
    seen = np.flatnonzero(np.isfinite(screened[0]))
    if len(seen) < 4:
        return 0.0
    usual = np.median(np.diff(screened[:, seen]) ** 2 / np.diff(seen), axis=1, keepdims=True) / _MEDIAN_SQUARE
    # A jump within an exposure is shared by two steps, of which only one may have been blanked.
    at = np.flatnonzero(np.diff(np.cumsum(np.isfinite(raw[0]))[seen])[1:-1] > 1)
    at = at[np.diff(at, prepend=-3) > 1]
    before, after = seen[at], seen[at + 3]
    lasting = ((raw[:, after] - raw[:, before]) ** 2 > AT_GLITCH**2 * usual * (after - before)).any(axis=0)
    # The bead may be well on its way back by the first frame that was kept.
    jumps = (
        raw[:, first : last + 1] - raw[:, [first]] for first, last in zip(before[lasting], after[lasting], strict=True)
    )
    return float(sum(np.nanmax((jump**2).sum(axis=0)) for jump in jumps))


def gentle_jolts(means: Floats) -> float:
    """The same of block `means`, against the steps nearby, since a sample may change. A jump can span two blocks."""
    squares = (means[:, 2:] - means[:, :-2]) ** 2
    squares = squares[:, np.isfinite(squares[0])]
    steps = squares.shape[1]
    if steps < WINDOW or (squares.max(axis=1) < 25 * squares.mean(axis=1)).all():
        return 0.0
    usual, total = np.median(squares, axis=1), 0.0
    for window in np.array_split(squares, steps // WINDOW, axis=1):
        limits = ANYWHERE**2 * np.maximum(usual, np.median(window, axis=1)) / _MEDIAN_SQUARE
        total += float(window[:, (window > limits[:, None]).any(axis=0)].sum())
    return total / 2
