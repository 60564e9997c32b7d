"""The median and 95% limits of a quantity that several models estimate, each with its own normal error."""

import math

import numpy as np

from .compiled import helper, kernel
from .result import Z95
from .trajectory import Floats

FAR = 500.0
"""A mean this large, of either sign, stands for an infinite one."""
_LEAST_DEVIATION = 1e-9


@helper
def _quantile(weights: Floats, means: Floats, deviations: Floats, z: float) -> float:
    """Newton's method, kept between the components' own quantiles."""
    low, high, x, total, heaviest = math.inf, -math.inf, math.nan, 0.0, -math.inf
    for i in range(len(weights)):
        own = means[i] + z * (deviations[i] + _LEAST_DEVIATION)
        low, high, total = min(low, own), max(high, own), total + weights[i]
        if weights[i] > heaviest:
            x, heaviest = own, weights[i]
    wanted = math.erfc(-z / math.sqrt(2)) / 2 * total
    for _ in range(60):
        miss, density = -wanted, 0.0
        for i in range(len(weights)):
            deviation = deviations[i] + _LEAST_DEVIATION
            u = (x - means[i]) / deviation
            miss += weights[i] * math.erfc(-u / math.sqrt(2)) / 2
            density += weights[i] * math.exp(-u * u / 2) / (math.sqrt(2 * math.pi) * deviation)
        if abs(miss) < 1e-6 * wanted or high - low < 1e-9:
            break
        low, high = (x, high) if miss < 0 else (low, x)
        x = x - miss / density if low < x - miss / density < high else (low + high) / 2
    return x


@kernel
def limits(weights: Floats, means: Floats, deviations: Floats) -> Floats:
    """Rows: low, median, high. `means` and `deviations` have a row for each quantity and a column for each model."""
    found = np.empty((3, len(means)))
    for point in range(len(means)):
        for row in range(3):
            found[row, point] = _quantile(weights, means[point], deviations[point], (row - 1) * Z95)
    return found
