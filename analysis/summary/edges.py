"""A wall at which the positions end, as they do when the rows beyond it were deleted and left no gap.

A bead's widest excursions thin out over a distance that its thermal jitter sets, whatever else moves it. At a wall the
outermost positions crowd together far more closely than that.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_helper, summing_kernel
from ..trajectory import Floats

_THINNING = 3.7
"""The outermost of some thousand Gaussian values thin out by a factor of e within one over this many deviations."""
_REACHES = (0.15, 0.3, 0.6, 1.2, 2.0)
"""In such distances."""
_USUAL = 3.0
"""Minus the logarithm of a crowd's chance. Less than this speaks against a wall."""
_CERTAIN = 10.0
_FEWEST_FRAMES = 500
_SIDES = 5


@summing_kernel
def _roughness(x: Floats, lag: int) -> float:
    """The deviation of the white noise that has the same fourth differences. Smooth motion and jumps add nothing."""
    sizes, cap, mean = np.empty(min(len(x) - 4 * lag, 2048)), np.inf, 0.0
    a, b, c, d, e = x, x[lag:], x[2 * lag :], x[3 * lag :], x[4 * lag :]
    for t in range(len(sizes)):
        sizes[t] = abs(a[t] + e[t] - 4 * (b[t] + d[t]) + 6 * c[t])
    for _ in range(5):
        total, count = 0.0, 0
        for t in range(len(sizes)):
            total += sizes[t] if sizes[t] < cap else 0.0
            count += sizes[t] < cap
        mean = total / count
        cap = 3.5 * mean
    return mean * math.sqrt(math.pi / 2 / 70)


def _thinning_distance(x: Floats) -> float:
    if not (near := _roughness(x, 1)) > 0:
        return 0.0
    growth = _roughness(x, 2) / near
    # A random walk is rougher by √2 over two frames, and seldom comes back to its furthest point. More is no walk.
    walk = min(max((growth - 1) / 0.41, 0.0), 1.0) if growth < 2 else 0.0
    return near * (1 + 2.4 * walk**4) / _THINNING


@summing_helper
def _crowding(z: NDArray[np.float32], distance: float, floor: float) -> tuple[float, float]:
    """Minus the logarithm of the chance that the largest values lie so close together, and the largest of all."""
    tops, count = np.empty(len(z) + 1, np.float32), 0
    for begin in range(0, len(z), 64):
        block, beyond = z[begin : begin + 64], 0
        for t in range(len(block)):
            beyond += block[t] > floor
        for t in range(len(block) * (beyond > 0)):
            tops[count] = block[t]
            count += block[t] > floor
    top = second = floor
    for t in range(count):
        if tops[t] != top:
            top, second = max(top, tops[t]), max(second, min(top, tops[t]))
    evidence = 0.0
    for reach in _REACHES:
        crowd = -1
        for t in range(count):
            crowd += tops[t] >= top - reach * distance
        # Rounded numbers may be a whole digit further apart than they look.
        evidence = max(evidence, -crowd * math.log(-math.expm1(-reach - (top - second) / distance)))
    return evidence, top


@summing_kernel
def _walls(x: Floats, sums: Floats, thinning: Floats, out: Floats) -> None:
    """For the two ends of each axis and for the radius: the evidence, and the frames that would lie beyond."""
    frames = sums[0, 0]
    z, squares, nearest = np.empty(x.shape[1], np.float32), np.empty(x.shape[1], np.float32), np.inf
    for axis in range(len(x)):
        row, mean = x[axis], sums[0, 2 + axis] / frames
        deviation = math.sqrt(sums[2 + axis, 2 + axis] / frames - mean**2)
        distance = thinning[axis] / deviation
        if not distance > 0:
            return
        for side in range(2):
            scale = (2 * side - 1) / deviation
            for t in range(len(z)):
                z[t] = (row[t] - mean) * scale
            evidence, top = _crowding(z, distance, 1.0)
            out[0, 2 * axis + side], out[1, 2 * axis + side] = evidence, frames * math.erfc(top / math.sqrt(2)) / 2
        for t in range(len(z) * (len(x) > 1)):
            squares[t] = z[t] * z[t] + (squares[t] if axis else np.float32(0))
        nearest = min(nearest, distance)
    if len(x) > 1:
        # Near the outermost radii, their square changes five times as fast.
        evidence, top = _crowding(squares, 5 * nearest, 3.0)
        out[0, -1], out[1, -1] = evidence, frames * math.exp(-top / 2)


@dataclass(frozen=True, eq=False)
class Edges:
    """By side, running sums over the segments, which start afresh wherever the evidence has run out."""

    evidence: tuple[float, ...] = (0.0,) * _SIDES
    suspected: tuple[float, ...] = (0.0,) * _SIDES
    hidden: float = 0.0
    """The frames that lie beyond the walls that are certain."""

    def extended(self, x: Floats, sums: Floats) -> "Edges":
        """With a segment (axes, frames), as the camera saw it, and its `moments`."""
        if sums[0, 0] < _FEWEST_FRAMES:
            return self
        _walls(x, sums, np.array([_thinning_distance(row) for row in x]), found := np.zeros((2, _SIDES)))
        evidence, suspected, hidden = [], [], self.hidden
        for old, earlier, new, beyond in zip(self.evidence, self.suspected, *found.tolist(), strict=True):
            total = min(max(old + new - _USUAL, 0.0), _CERTAIN)
            # The cut also narrows the Gaussian by which it is measured, which then puts half as many beyond it.
            frames = earlier + 2 * beyond if total else 0.0
            hidden += frames * (total == _CERTAIN)
            evidence.append(total)
            suspected.append(frames * (total < _CERTAIN))
        return Edges(tuple(evidence), tuple(suspected), hidden)
