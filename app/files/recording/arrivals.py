"""The frame rate of a camera without timestamps."""

import numpy as np
from numpy.typing import NDArray

OTHER_PACE = 0.15
"""A stretch so far off the usual pace is a backlog or a delay. Such a change of rate would have ended the run."""


class ArrivalRateMeter:
    """A busy computer reads frames late, but never early. So only the lower hull of time against number counts."""

    def __init__(self) -> None:
        self._hull = np.empty((2, 0))

    def add(self, rows: NDArray[np.void]) -> None:
        from scipy.optimize import isotonic_regression

        rows = rows[np.isfinite(rows["t"])]
        self._hull = np.hstack([self._hull, [rows["frame"], rows["t"]]])
        frames, seconds = np.diff(self._hull)
        if len(frames):
            self._hull = self._hull[:, isotonic_regression(seconds / frames, weights=frames).blocks]

    @property
    def rate(self) -> float | None:
        frames, seconds = np.diff(self._hull)
        if not seconds.any():
            return None
        usual = np.argmax(frames * seconds)
        steady = np.abs(seconds / frames * frames[usual] / seconds[usual] - 1) < OTHER_PACE
        # Rounded, so that it does not depend on how the rows were cut into blocks.
        return float(f"{frames[steady].sum() / seconds[steady].sum():.9g}")
