"""A bead that is still on its way to the trap's centre when the record begins, as just after the stage was moved.

No jump shows, since that came before the first frame. The first position lies far outside the range of the later ones.
"""

from dataclasses import dataclass

import numpy as np

from ..trajectory import Floats
from .moments import add_line, moments, scatter, straight_line

HINT, FAR = 3.5, 5.0
"""In standard deviations: of all positions, and of those after the arrival."""
LATEST = 0.25
"""Of the record. What takes longer to arrive is drift."""
NEARBY = 100
"""The fewest points after the arrival that also judge it, since a sample may change."""


@dataclass(frozen=True)
class Arrival:
    points: int = 0
    """Until the bead first reaches the centre."""
    square: float = 0.0
    """Of the distance that it came from."""


def arrival(values: Floats, variances: Floats) -> Arrival:
    """From `values` (axes, points) about their straight line, which may have gaps but not at the start."""
    # A tracker's first position can be off for other reasons.
    first = np.sort(values[:, :3])[:, 1]
    if not (first**2 > HINT**2 * variances).any():
        return Arrival()
    points = int((first @ values < 0).argmax())
    if not 0 < points < LATEST * values.shape[1]:
        return Arrival()
    line = straight_line(moments(later := values[:, points:].copy()))
    add_line(later, -line)
    spreads = np.maximum(np.nanmean(later**2, axis=1), np.nanmean(later[:, : max(points, NEARBY)] ** 2, axis=1))
    squares = (first - line[0] + points * line[1]) ** 2
    # The slower the bead, the less the rest of the record says about its range.
    far = FAR * (1 + 1.5 * (points / (LATEST * values.shape[1])) ** 2)
    return Arrival(points, float(squares.sum())) if (squares > far**2 * spreads).any() else Arrival()


def frames_on_the_way(positions: Floats) -> int:
    """At the start of these `positions` (frames, axes), after any gap."""
    start = int(np.isfinite(positions).all(axis=1).argmax())
    values = np.ascontiguousarray((positions[start:] - positions[start]).T)
    values[:, ~np.isfinite(values).all(axis=0)] = np.nan
    sums = moments(values)
    add_line(values, -straight_line(sums))
    return arrival(values, scatter(sums).diagonal()).points
