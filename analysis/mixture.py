"""The median and 95% limits of a quantity that several models estimate, each with its own normal error."""

import math

import numpy as np
from numba import njit

from .result import Z95
from .trajectory import Floats

FAR = 500.0
"""A mean this large, of either sign, stands for an infinite one."""


@njit(cache=True, nogil=True, error_model="numpy")
def _quantile(weights: Floats, means: Floats, deviations: Floats, z: float) -> float:
    """Newton's method, kept between the components' own quantiles."""
    own, wanted = means + z * deviations, math.erfc(-z / math.sqrt(2)) / 2 * weights.sum()
    low, high, x = own.min(), own.max(), own[weights.argmax()]
    for _ in range(60):
        miss, density = -wanted, 0.0
        for i in range(len(weights)):
            u = (x - means[i]) / deviations[i]
            miss += weights[i] * math.erfc(-u / math.sqrt(2)) / 2
            density += weights[i] * math.exp(-u * u / 2) / (math.sqrt(2 * math.pi) * deviations[i])
        if abs(miss) < 1e-6 * wanted or high - low < 1e-9:
            break
        low, high = (x, high) if miss < 0 else (low, x)
        x = x - miss / density if low < x - miss / density < high else (low + high) / 2
    return x


@njit(cache=True, nogil=True, error_model="numpy")
def limits(weights: Floats, means: Floats, deviations: Floats) -> Floats:
    """Rows: low, median, high. `means` and `deviations` have a row for each quantity and a column for each model."""
    found = np.empty((3, len(means)))
    for point in range(len(means)):
        for row in range(3):
            found[row, point] = _quantile(weights, means[point], deviations[point] + 1e-9, (row - 1) * Z95)
    return found
