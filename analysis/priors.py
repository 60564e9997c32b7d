"""Normal priors, each on one parameter given the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .trajectory import Floats

FLOOR_WIDTH = 0.2
FLOOR_FIRMNESS = 5.0
"""Far below a floor the density falls only as this power of the squared distance, so that strong data can win."""


@dataclass(frozen=True, eq=False)
class Normal:
    centre: float
    spread: float
    """Zero fixes the parameter."""
    follows: Mapping[int, float] = field(default_factory=dict)
    """The centre moves by these multiples of other parameters, numbered within the same block."""
    weak: bool = True
    """Whether it is only there to be proper, and carries no knowledge."""
    floor: float = -math.inf
    """Below this the density falls off within `FLOOR_WIDTH`."""


def log_normal(median: float, spread: float, relative_to: int | None = None, floor: float = 0.0) -> Normal:
    follows = {} if relative_to is None else {relative_to: 1.0}
    return Normal(math.log(median), spread, follows, floor=math.log(floor) if floor else -math.inf)


def known(value: float, spread: float = 0.0) -> Normal:
    return Normal(value, spread, weak=False)


class Prior:
    """Of several blocks of parameters in a row. Costs are negative logarithms; slopes are in the `free` ones."""

    def __init__(self, blocks: Sequence[Sequence[Normal]]) -> None:
        normals = [normal for block in blocks for normal in block]
        self.centres, spreads, weak, floors = np.array([(n.centre, n.spread, n.weak, n.floor) for n in normals]).T
        mixing, first = np.eye(len(normals)), 0
        for block in blocks:
            for row, normal in enumerate(block, first):
                for other, multiple in normal.follows.items():
                    mixing[row, first + other] -= multiple
            first += len(block)
        self.fixed, self.free = spreads == 0, np.flatnonzero(spreads)
        self.normalisation = float(np.log(spreads[self.free]).sum())
        self._whiten = mixing[self.free] / spreads[self.free, None]
        self._centres, self._weak = self.centres[self.free] / spreads[self.free], weak[self.free]
        self._pull = self._whiten[:, self.free].T
        self._precision = self._pull @ self._pull.T
        self._floors = [(i, floor) for i, floor in enumerate(floors[self.free].tolist()) if floor > -math.inf]

    def slopes(self, theta: Floats) -> tuple[float, Floats, Floats]:
        z = self._whiten @ theta - self._centres
        cost, gradient, precision = float(z @ z) / 2, self._pull @ z, self._precision
        for i, floor in self._floors:
            if (depth := (theta[self.free[i]] - floor) / FLOOR_WIDTH) < 0:
                relief = 1 + depth**2 / (2 * FLOOR_FIRMNESS)
                cost, precision = cost + FLOOR_FIRMNESS * math.log(relief), precision.copy()
                gradient[i] += depth / FLOOR_WIDTH / relief
                precision[i, i] += 1 / FLOOR_WIDTH**2 / relief
        return cost, gradient, precision

    def weak_cost(self, theta: Floats) -> float:
        z = self._whiten @ theta - self._centres
        return float(z * z @ self._weak) / 2
