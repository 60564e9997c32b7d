"""Frames that do not show thermal motion: tracking glitches, and stretches where the bead has stuck."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import helper, kernel, summing_kernel
from ..trajectory import Floats

WINDOW = 256
GLITCH_DEVIATIONS = 6.5
LONGEST_GLITCH = 100
STUCK_LAG = 16


@kernel
def _surprises(x: Floats, out: Floats) -> None:
    """Each frame's squared distance from the line through its neighbours."""
    n = len(x)
    for t in range(n - 2):
        out[t + 1] = (x[t + 1] - 0.5 * (x[t] + x[t + 2])) ** 2
    out[0], out[n - 1] = (x[0] - x[1]) ** 2 / 2, (x[n - 1] - x[n - 2]) ** 2 / 2


@kernel
def _surprises_at_gaps(x: Floats, out: Floats) -> None:
    """The same beside a gap, scaled as if both neighbours were adjacent."""
    n = len(x)
    for t in range(n):
        if math.isnan(out[t]) and not math.isnan(x[t]):
            last, following = t - 1, t + 1
            while last >= 0 and math.isnan(x[last]):
                last -= 1
            while following < n and math.isnan(x[following]):
                following += 1
            before, after = (last >= 0) / (t - last), (following < n) / (following - t)
            line = (before * x[last] if before else 0.0) + (after * x[following] if after else 0.0)
            out[t] = (x[t] - line / (before + after)) ** 2 * (before + after) / 2


@summing_kernel
def _glitch_limits(squares: Floats, limits: Floats) -> int:
    """Fill in the largest surprise that each window's thermal motion can give. Counts the frames beyond."""
    beyond = 0
    for w in range(len(limits)):
        window = squares[w * len(squares) // len(limits) : (w + 1) * len(squares) // len(limits)]
        limits[w], scale, over = np.inf, np.inf, 0
        for trimming in range(6):
            total, kept, over, cap = 0.0, 0, 0, 16 * scale
            for t in range(len(window)):
                total += window[t] if window[t] <= cap else 0.0
                kept += window[t] <= cap
                over += window[t] > cap
            scale = total / kept
            if trimming == 1 and not over:
                break
        if over and scale > 0 and over <= len(window) // 8:
            # The scale is itself uncertain: Student's tail, with about half the frames independent.
            freedom = len(window) / 2
            limits[w] = scale * freedom * math.expm1(GLITCH_DEVIATIONS**2 / freedom)
            for t in range(len(window)):
                beyond += window[t] > limits[w]
    return beyond


@helper
def _excursion(x: Floats, t: int) -> tuple[int, int]:
    """The frames to blank for an odd frame `t`: itself or, if it borders on a jump, all until the jump back."""
    into, out = x[t] - x[max(t - 1, 0)], x[min(t + 1, len(x) - 1)] - x[t]
    if not abs(into + out) > 0.5 * max(abs(into), abs(out)):
        return t, t + 1
    first, jump = (t, into) if abs(into) > abs(out) else (t + 1, out)
    for back in range(first + 1, min(first + LONGEST_GLITCH + 1, len(x) - 3)):
        if first >= 4 and (x[back] - x[back - 1]) / jump < -0.6:
            # Unless the bead is in one place on both sides, these are the good frames between two glitches.
            for i in range(8):
                for j in range(i):
                    one, other = (first - 4 if i < 4 else back - 4) + i, (first - 4 if j < 4 else back - 4) + j
                    if not abs(x[one] - x[other]) < 0.6 * abs(jump):
                        return t, t + 1
            return first, back
    return t, t + 1


@kernel
def _blank_glitches(
    x: Floats, row: Floats, seen: NDArray[np.intp], squares: Floats, limits: Floats
) -> tuple[int, float]:
    """A glitch makes its neighbours look odd too, so only the worst of adjacent frames is taken.

    `row` holds one axis at the frames `seen`, so that a gap does not hide the jump back.
    """
    frames, count, largest, at = len(squares), 0, 0.0, 0
    for w in range(len(limits)):
        for t in range(w * frames // len(limits), (w + 1) * frames // len(limits)):
            if not squares[t] > limits[w]:
                continue
            worse = 0
            for other in range(max(t - 2, 0), min(t + 3, frames)):
                worse += squares[other] > squares[t]
            if not worse:
                while seen[at] < t:
                    at += 1
                first, last = _excursion(row, at)
                first, last = seen[first], seen[last - 1] + 1
                largest = max(largest, squares[t] * (1 if last == first + 1 else 4))
                for blanked in range(first, last):
                    count += not math.isnan(x[0, blanked])
                    for each in range(len(x)):
                        x[each, blanked] = np.nan
                for spent in range(first, min(last + 1, frames)):
                    squares[spent] = 0.0
    return count, largest


def drop_glitches(x: Floats, gaps: bool) -> tuple[int, float]:
    """Blank the frames of `x` (axes, frames) that jump out and back. Returns their number and the largest jump."""
    squares, limits = np.empty(x.shape[1]), np.empty(max(1, x.shape[1] // WINDOW))
    count, largest = 0, 0.0
    for axis in range(len(x)):
        for _ in range(4):
            _surprises(x[axis], squares)
            if gaps or count:
                _surprises_at_gaps(x[axis], squares)
            if not _glitch_limits(squares, limits):
                break
            seen = np.flatnonzero(np.isfinite(x[axis]))
            found, size = _blank_glitches(x, x[axis, seen], seen, squares, limits)
            count, largest = count + found, max(largest, size)
            if not found:
                break
    return count, math.sqrt(largest)


@summing_kernel
def window_msds(x: Floats, lag: int) -> Floats:
    msds = np.empty(x.shape[1] // WINDOW)
    for window in range(len(msds)):
        total, pairs = 0.0, 0
        for axis in range(len(x)):
            early, late = x[axis, window * WINDOW :], x[axis, window * WINDOW + lag :]
            for t in range(WINDOW - lag):
                square = (late[t] - early[t]) ** 2
                total += square if square >= 0 else 0.0
                pairs += square >= 0
        msds[window] = total / pairs if pairs > WINDOW // 4 else np.nan
    return msds


@kernel
def _extremes(msds: Floats, liveliest: float) -> tuple[float, float]:
    """The lowest, and the highest that lasts three windows if that is above `liveliest`."""
    lowest = np.inf
    for w in range(len(msds)):
        lowest = msds[w] if msds[w] < lowest else lowest
        if w >= 2 and not math.isnan(msds[w] + msds[w - 1] + msds[w - 2]):
            liveliest = max(liveliest, min(msds[w], min(msds[w - 1], msds[w - 2])))
    return lowest, liveliest


def drop_stuck(x: Floats, liveliest: float) -> tuple[int, float]:
    """Blank the stretches where the motion has collapsed from `liveliest`, the highest level that it has sustained.

    A rise in viscosity lowers the mean squared displacement too, but leaves it growing with the lag.
    Returns the number of frames blanked, and the updated level.
    """
    far = window_msds(x, STUCK_LAG)
    lowest, liveliest = _extremes(far, liveliest)
    if not lowest < 0.2 * liveliest:
        return 0, liveliest
    stuck = (far < 0.005 * liveliest) | ((far < 0.2 * liveliest) & (far < 1.6 * window_msds(x, 1)))
    # The windows on either side hold the moment of sticking, or of release.
    widened = np.convolve(stuck, [1, 1, 1])[1:-1] > 0
    blanked = widened[np.minimum(np.arange(x.shape[1]) // WINDOW, len(far) - 1)]
    count = int(np.count_nonzero(blanked & ~np.isnan(x[0])))
    x[:, blanked] = np.nan
    return count, liveliest
