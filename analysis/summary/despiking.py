"""Records in which a Hampel filter has put a running median in the place of each row that strayed from it.

In thermal motion those were the widest excursions, so the rest read too stiff and too viscous. A median is one of the
values in its window, so rows that are near in time are equal more often than chance has it. Of the rows that are nearly
equal, chance makes the same share exactly so at any distance in time, which rows that lie far apart measure.
"""

from dataclasses import dataclass, field

import numpy as np

from ..compiled import summing_kernel
from ..trajectory import Floats
from .scales import irregular_spread

_REACHES = np.array([3, 6, 12, 25, 50])
"""The rows on either side in a window."""
_NEAR, _FAR = np.arange(2, _REACHES[-1] + 1), np.arange(101, 165)
_NEARLY = 0.3
"""In standard deviations of a step."""
_CURVED = 1.015
"""Over so short a range, the distances between near rows are not quite evenly spread."""
_CERTAIN, _FEWEST = 4.0, 8
_FEWEST_ROWS = 4 * _FAR[-1]
_DOUBT = 5.0
"""The standard uncertainty of the gain, for each share of repeats. A viscosity shifts by up to 16 such shares."""


@summing_kernel
def _count(early: Floats, late: Floats, nearly: float) -> tuple[int, int]:
    equal = close = 0
    for t in range(len(early)):
        distance = abs(late[t] - early[t])
        equal += distance == 0
        close += distance <= nearly
    return equal, close


def _counts(row: Floats) -> Floats:
    nearly = _NEARLY * float(np.nan_to_num(irregular_spread(np.diff(row))))
    return np.array([_count(row[:-lag], row[lag:], nearly) for lag in (*_NEAR.tolist(), *_FAR.tolist())], float)


@dataclass(frozen=True, eq=False)
class Ties:
    """In the values that were looked at."""

    values: int = 0
    surplus: Floats = field(default_factory=lambda: np.zeros(len(_REACHES)))
    variance: Floats = field(default_factory=lambda: np.zeros(len(_REACHES)))

    @classmethod
    def of(cls, x: Floats) -> "Ties":
        """Of the frames `x` (axes, frames)."""
        if x.shape[1] < _FEWEST_ROWS:
            return cls()
        ties = cls(int(np.count_nonzero(x == x)))
        if not any((x[:, lag:] == x[:, :-lag]).any() for lag in (2, 3, 5, 9)):
            return ties
        for counts in map(_counts, x):
            (equal, close), (far_equal, far_close) = counts.cumsum(axis=0)[_REACHES - 2].T, counts[len(_NEAR) :].sum(0)
            chance = _CURVED * close * (far_equal + 0.5) / (far_close + 0.5)
            ties = ties.plus(cls(0, equal - chance, chance + chance**2 / (far_equal + 0.5)))
        return ties

    def plus(self, other: "Ties") -> "Ties":
        return Ties(self.values + other.values, self.surplus + other.surplus, self.variance + other.variance)

    @property
    def share(self) -> float:
        """Of the values, those that surely were replaced."""
        is_sure = self.surplus > _FEWEST + _CERTAIN * np.sqrt(self.variance)
        return float(self.surplus[is_sure].max(initial=0.0)) / max(self.values, 1)

    @property
    def gain_uncertainty(self) -> float:
        return min(_DOUBT * self.share, 1.0)
