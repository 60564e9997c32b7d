"""Estimates whose logarithm is taken to be Gaussian, as least-squares fits give them."""

import math
from dataclasses import dataclass

from .result import Z95, Estimate

WIDEST_FACTOR = 2.0
"""A 95% interval that reaches further from its value than this is not Gaussian enough to be stated."""


@dataclass(frozen=True)
class LogNormal:
    value: float
    deviation: float
    """Of the logarithm."""

    def widened(self, deviation: float) -> "LogNormal":
        return LogNormal(self.value, math.hypot(self.deviation, deviation))

    def estimate(self, unit: str, systematic: float | None = None, reach: float = Z95) -> Estimate:
        if not reach * self.deviation < math.log(WIDEST_FACTOR):
            return Estimate(None, None, None, unit, systematic)
        factor = math.exp(reach * self.deviation)
        return Estimate(self.value, self.value / factor, self.value * factor, unit, systematic)
