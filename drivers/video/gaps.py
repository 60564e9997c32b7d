"""Lost frames among time stamps that are too coarse or too uneven to be judged one step at a time."""

import numpy as np
from numpy.typing import NDArray

from ...jit import kernels


@kernels()
def frames_lost(offsets: NDArray[np.float64], rounding: NDArray[np.float64]) -> NDArray[np.int64]:
    """The frames lost before each stamp, from how far it lies behind a clock that loses none. Both are in frames.

    A late stamp is followed by ones that catch up, and a rounded one is off by at most half its last digit. So the
    lasting offset is at most the least of all later ones, and a frame is lost where that bound rises to stay.
    """
    count = len(offsets)
    drift, bound = np.empty(count), np.empty(count)
    for i in range(count):
        # The bounds are let drift a little, since the interval is not known exactly.
        drift[i] = 0.01 if rounding[i] < 0.3 else 0.002 / max(rounding[i], 1.0)
        bound[i] = offsets[i] + rounding[i] / 2
    for i in range(1, count - 1):
        if rounding[i] < 0.9 and offsets[i] < offsets[i - 1] - 1 + 1e-6:
            # A repeat that rounding does not explain is a stamp that was not renewed, and bounds nothing.
            bound[i] = np.inf
    for i in range(count - 2, -1, -1):
        bound[i] = min(bound[i], bound[i + 1] + drift[i])
    lost = np.zeros(count, np.int64)
    level = bound[0]
    for i in range(1, count):
        gap = 0
        if bound[i] > level + 0.55 and offsets[i] - rounding[i] / 2 > level + 0.05:
            gap = round(bound[i] - level)
        lost[i] = lost[i - 1] + gap
        level = min(level + gap + drift[i], bound[i])
    return lost
