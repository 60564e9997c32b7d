"""Steps that are longer on one side of the trap, as they are when more rows were deleted there and left no gap.

Thermal steps are alike everywhere. Such a loss makes no wall if it sets in gradually, but each deleted row joins two
steps into one. A tracker whose gain changes across the trap does the same, and spoils the values as much.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from ..compiled import summing_kernel
from ..trajectory import Floats

_GROUP, _GROUPS = 16, 32
"""Steps are compared within a block of groups, so slow changes do not count. The groups give the chance error."""
_LONGEST = 8.0
"""A squared step counts for at most so many usual ones."""
_MOST_STILL = 0.4
_CERTAIN = 13.0, 8.0
"""χ² along one or two axes, by groups and by whole blocks. Chance passes the first in under one record of 500, and
bursts of activity seldom pass the second."""
_BIAS_PER_SLOPE = 3.5
"""In the logarithm of a stiffness: the most that was seen with up to 15% of the rows deleted."""
_MOST_BIAS = 0.7


@summing_kernel
def _add_blocks(x: Floats, rest: Floats, scales: Floats, sums: Floats) -> None:
    size = _GROUP * _GROUPS
    squares = np.empty(size)
    for first in range(0, x.shape[1] - size, size):
        total, count, still, across, along = 0.0, 0, 0, x[0, first:], x[-1, first:]
        for t in range(size):
            squares[t] = (across[t + 1] - across[t]) ** 2 + (along[t + 1] - along[t]) ** 2
            total += squares[t] if squares[t] >= 0 else 0.0
            count += squares[t] >= 0
            still += (across[t + 1] == across[t]) | (along[t + 1] == along[t])
        # Where the numbers are coarse, steps are taken only on the borders between two values.
        for axis in range(len(x) * (still < _MOST_STILL * count)):
            row, centre, whole, per_usual = rest[axis, first:], 0.0, 0.0, count / total
            for t in range(size):
                centre += (row[t] + row[t + 1]) / count if squares[t] >= 0 else 0.0
            for group in range(_GROUPS):
                product = leverage = 0.0
                for t in range(group * _GROUP, (group + 1) * _GROUP):
                    place = (row[t] + row[t + 1] - centre) * scales[axis]
                    product += place * (min(squares[t] * per_usual, _LONGEST) - 1) if squares[t] >= 0 else 0.0
                    leverage += place * place if squares[t] >= 0 else 0.0
                whole += product
                sums[1, axis] += product * product
                sums[3, axis] += leverage
            sums[0, axis] += whole
            sums[2, axis] += whole * whole


@dataclass(frozen=True, eq=False)
class Lopsidedness:
    sums: Floats = field(default_factory=lambda: np.zeros((4, 2)))
    """By axis: squared steps times their places, its variance by groups and by blocks, and the squared places."""

    def extended(self, x: Floats, rest: Floats) -> "Lopsidedness":
        """With a segment (axes, frames), and the `rest` of its trend."""
        deviations = np.sqrt(np.fmax(rest[:, ::16] ** 2, 0).mean(axis=1))
        _add_blocks(x, rest, 0.5 / (deviations + 1e-300), sums := self.sums.copy())
        return Lopsidedness(sums)

    @property
    def bias(self) -> float:
        products, variances, leverages = self.sums[0], self.sums[1:3], self.sums[3]
        if not ((products**2 / (variances + 1e-300)).sum(axis=1) > _CERTAIN).all():
            return 0.0
        return min(_BIAS_PER_SLOPE * math.hypot(*products / (leverages + 1e-300)), _MOST_BIAS)
