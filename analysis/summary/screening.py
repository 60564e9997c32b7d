"""Frames that do not show thermal motion: tracking glitches, and stretches where the bead has stuck."""

import math

import numpy as np
from numba import njit

from ..trajectory import Floats

WINDOW = 256
GLITCH_DEVIATIONS = 6.5
LONGEST_GLITCH = 100
STUCK_LAG = 16
_SUMS = {"reassoc", "contract"}


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_SUMS)
def _capped_mean(squares: Floats, cap: float) -> tuple[float, int]:
    """The mean of the values up to `cap`, and how many exceed it. NaN counts as neither."""
    total, kept, over = 0.0, 0, 0
    for i in range(len(squares)):
        inside = squares[i] <= cap
        total += squares[i] if inside else 0.0
        kept += inside
        over += squares[i] > cap
    return total / kept, over


@njit(cache=True, nogil=True, error_model="numpy")
def _surprises(x: Floats, out: Floats, gaps: bool) -> None:
    """Each frame's squared distance from the line through its neighbours, scaled as if both were adjacent."""
    n = len(x)
    for t in range(n - 2):
        out[t + 1] = (x[t + 1] - 0.5 * (x[t] + x[t + 2])) ** 2
    out[0], out[n - 1] = (x[0] - x[1]) ** 2 / 2, (x[n - 1] - x[n - 2]) ** 2 / 2
    for t in range(n * gaps):
        if math.isnan(out[t]) and not math.isnan(x[t]):
            last, following = t - 1, t + 1
            while last >= 0 and math.isnan(x[last]):
                last -= 1
            while following < n and math.isnan(x[following]):
                following += 1
            before, after = (last >= 0) / (t - last), (following < n) / (following - t)
            line = (before * x[last] if before else 0.0) + (after * x[following] if after else 0.0)
            out[t] = (x[t] - line / (before + after)) ** 2 * (before + after) / 2


@njit(cache=True, nogil=True, error_model="numpy")
def _excursion(x: Floats, t: int) -> tuple[int, int]:
    """The frames to blank for an odd frame `t`: itself or, if it borders on a jump, all until the jump back."""
    into, out = x[t] - x[max(t - 1, 0)], x[min(t + 1, len(x) - 1)] - x[t]
    if not abs(into + out) > 0.5 * max(abs(into), abs(out)):
        return t, t + 1
    first, jump = (t, into) if abs(into) > abs(out) else (t + 1, out)
    for back in range(first + 1, min(first + LONGEST_GLITCH + 1, len(x) - 3)):
        if first >= 4 and (x[back] - x[back - 1]) / jump < -0.6:
            # Unless the bead is in one place on both sides, these are the good frames between two glitches.
            around = np.concatenate((x[first - 4 : first], x[back : back + 4]))
            return (first, back) if around.max() - around.min() < 0.6 * abs(jump) else (t, t + 1)
    return t, t + 1


@njit(cache=True, nogil=True, error_model="numpy")
def drop_glitches(x: Floats, gaps: bool) -> tuple[int, float]:
    """Blank the frames of `x` (axes, frames) that jump out and back. Returns their number and the largest jump."""
    frames = x.shape[1]
    windows = max(1, frames // WINDOW)
    squares = np.empty(frames)
    count, largest = 0, 0.0
    for axis in range(len(x)):
        # A glitch makes its neighbours look odd too, so each round takes only the worst of adjacent frames.
        for _ in range(4):
            _surprises(x[axis], squares, gaps or count > 0)
            found = count
            for w in range(windows):
                begin, end = w * frames // windows, (w + 1) * frames // windows
                scale, _ = _capped_mean(squares[begin:end], np.inf)
                trimmed, over = _capped_mean(squares[begin:end], 16 * scale)
                if over == 0:
                    continue
                for _ in range(4):
                    scale = trimmed
                    trimmed, over = _capped_mean(squares[begin:end], 16 * scale)
                if not trimmed > 0 or over > (end - begin) // 8:
                    continue
                # The scale is itself uncertain: Student's tail, with about half the frames independent.
                freedom = (end - begin) / 2
                limit = trimmed * freedom * math.expm1(GLITCH_DEVIATIONS**2 / freedom)
                for t in range(begin, end):
                    if squares[t] > limit and squares[t] >= np.nanmax(squares[max(t - 2, 0) : t + 3]):
                        first, last = _excursion(x[axis], t)
                        largest = max(largest, squares[t] * (1 if last == first + 1 else 4))
                        for blanked in range(first, last):
                            count += not math.isnan(x[axis, blanked])
                            x[:, blanked] = np.nan
                        squares[first : last + 1] = 0.0
            if count == found:
                break
    return count, math.sqrt(largest)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_SUMS)
def window_msd(x: Floats, window: int, lag: int) -> float:
    total, pairs = 0.0, 0
    for axis in range(len(x)):
        early = x[axis, window * WINDOW : (window + 1) * WINDOW - lag]
        late = x[axis, window * WINDOW + lag : (window + 1) * WINDOW]
        for t in range(len(late)):
            square = (late[t] - early[t]) ** 2
            total += square if square >= 0 else 0.0
            pairs += square >= 0
    return total / pairs if pairs > WINDOW // 4 else np.nan


@njit(cache=True, nogil=True, error_model="numpy")
def drop_stuck(x: Floats, liveliest: float) -> tuple[int, float]:
    """Blank the stretches where the motion has collapsed from `liveliest`, the highest level that it has sustained.

    A rise in viscosity lowers the mean squared displacement too, but leaves it growing with the lag.
    Returns the number of frames blanked, and the updated level.
    """
    windows = x.shape[1] // WINDOW
    far = np.empty(windows)
    for w in range(windows):
        far[w] = window_msd(x, w, STUCK_LAG)
    for w in range(windows - 2):
        if not math.isnan(far[w] + far[w + 1] + far[w + 2]):
            liveliest = max(liveliest, min(far[w], far[w + 1], far[w + 2]))
    stuck = np.zeros(windows, dtype=np.bool_)
    for w in range(windows):
        stuck[w] = far[w] < 0.005 * liveliest or (far[w] < 0.2 * liveliest and far[w] < 1.6 * window_msd(x, w, 1))
    count = 0
    for w in range(windows):
        # The windows on either side hold the moment of sticking, or of release.
        if stuck[w] or stuck[max(w - 1, 0)] or stuck[min(w + 1, windows - 1)]:
            for t in range(w * WINDOW, (w + 1) * WINDOW if w + 1 < windows else x.shape[1]):
                count += not math.isnan(x[0, t])
                x[:, t] = np.nan
    return count, liveliest
