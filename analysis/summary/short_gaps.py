"""A few short gaps, bridged at a cost that grows with the gaps and not with the record.

The steps are taken to follow from the last few, by an autoregression that is fitted to them. The precision matrix of
the positions is then a narrow band, and the gaps are a banded linear system. The outcome is that of `gaps.fill`.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, summing_helper
from ..trajectory import Floats
from .spectrum_cells import CELLS

ORDER = 16
MOST = 0.03
"""The share of missing frames up to which straight lines across the gaps hardly disturb the autoregression."""
LONGEST = 4
FEWEST_FRAMES = 1000
_BAND = ORDER + 2


@dataclass(frozen=True, eq=False)
class Bridges:
    rows: NDArray[np.intp]
    means: Floats
    """(axes, frames), with the conditional mean in the gaps."""
    draws: Floats
    """(axes, rows): one plausible position for each."""
    terms: Floats
    """(axes, 2, lags): the precision of the positions, and the covariance of the means' errors."""

    def kept(self, omegas: Floats | None = None) -> Floats:
        """By axis, the share of the power that the gaps left at these frequencies, or else in each cell."""
        precision, errors = np.moveaxis(self.terms @ (_cell_waves() if omegas is None else _waves(omegas)), 1, 0)
        return np.maximum(1 - precision * errors, 0.02)


def _waves(omegas: Floats) -> Floats:
    lags = np.arange(_BAND, dtype=np.float64)[:, None]
    return np.multiply(np.cos(lags * omegas), np.where(lags > 0, 2.0, 1.0))


@cache
def _cell_waves() -> Floats:
    return _waves((np.arange(CELLS, dtype=np.float64) + 0.5) * (np.pi / CELLS))


@cache
def _normals() -> Floats:
    """Drawn once, since seeding a generator takes longer than bridging a segment."""
    return np.random.default_rng(0).standard_normal(10_007)


@summing_helper
def _precision(x: Floats, out: Floats) -> None:
    """The band of the precision matrix, by Levinson's recursion on the steps."""
    steps, covariances = np.empty(len(x) - 1, np.float32), np.empty(ORDER + 1)
    for t in range(len(steps)):
        steps[t] = (x[t + 1] - x[t]) * 1e9
    for lag in range(ORDER + 1):
        late, total = steps[lag:], np.float32(0)
        for t in range(len(late)):
            total += steps[t] * late[t]
        covariances[lag] = total * 1e-18 / len(steps)
    taps, earlier, variance = np.zeros(_BAND), np.zeros(_BAND), covariances[0] * (1 + 1e-5) + 1e-60
    taps[0] = 1.0
    for order in range(1, ORDER + 1):
        reflection = 0.0
        for lag in range(order):
            reflection -= taps[lag] * covariances[order - lag] / variance
            earlier[lag] = taps[lag]
        for lag in range(1, order + 1):
            taps[lag] += reflection * earlier[order - lag]
        variance *= 1 - reflection**2
    for lag in range(_BAND - 1, 0, -1):
        taps[lag] -= taps[lag - 1]
    for lag in range(_BAND):
        out[lag] = 0.0
        for first in range(_BAND - lag):
            out[lag] += taps[first] * taps[first + lag] / variance


@kernel
def _bridge(x: Floats, rows: NDArray[np.intp], normals: Floats, start: int, draws: Floats, terms: Floats) -> None:
    """Fill one axis in place."""
    for i in range(len(rows)):
        after = i
        while after + 1 < len(rows) and rows[after + 1] == rows[after] + 1:
            after += 1
        t = rows[i]
        x[t] = x[t - 1] + (x[rows[after] + 1] - x[t - 1]) / (rows[after] + 2 - t)
    band, errors = terms[0], terms[1]
    _precision(x, band)
    # The factor U of the gaps' precision UᵀU, and their covariance, are kept as bands: [i, k] is for rows i and i + k.
    factor, covariance = np.zeros((len(rows), _BAND)), np.zeros((len(rows), _BAND))
    pulls, ends = np.zeros(len(rows)), np.empty(len(rows), np.intp)
    for i in range(len(rows)):
        t, ends[i] = rows[i], i + 1
        while ends[i] < len(rows) and rows[ends[i]] - t < _BAND:
            ends[i] += 1
        for lag in range(1, _BAND):
            pulls[i] -= band[lag] * (x[max(t - lag, 0)] + x[min(t + lag, len(x) - 1)] - 2 * x[t])
        for j in range(i, ends[i]):
            factor[i, j - i] += band[rows[j] - t]
        root = np.sqrt(factor[i, 0])
        for j in range(i, ends[i]):
            factor[i, j - i] /= root
        pulls[i] /= root
        for j in range(i + 1, ends[i]):
            pulls[j] -= factor[i, j - i] * pulls[i]
            for k in range(j, ends[i]):
                factor[j, k - j] -= factor[i, j - i] * factor[i, k - i]
    for i in range(len(rows) - 1, -1, -1):
        draws[i] = normals[(start + i) % len(normals)]
        for j in range(i + 1, ends[i]):
            pulls[i] -= factor[i, j - i] * pulls[j]
            draws[i] -= factor[i, j - i] * draws[j]
        pulls[i] /= factor[i, 0]
        draws[i] /= factor[i, 0]
        for j in range(ends[i] - 1, i - 1, -1):
            total = 1 / factor[i, 0] if j == i else 0.0
            for k in range(i + 1, ends[i]):
                total -= factor[i, k - i] * covariance[min(j, k), abs(j - k)]
            covariance[i, j - i] = total / factor[i, 0]
            errors[rows[j] - rows[i]] += covariance[i, j - i] / len(x)
    for i in range(len(rows)):
        x[rows[i]] += pulls[i]
        draws[i] += x[rows[i]]


def bridges(x: Floats, missing: NDArray[np.bool_]) -> Bridges | None:
    """For `x` (axes, frames) that starts and ends with a position. `None` unless its gaps are few and short."""
    rows = np.flatnonzero(missing)
    if len(missing) < FEWEST_FRAMES or len(rows) > MOST * len(missing):
        return None
    if LONGEST in rows[LONGEST:] - rows[:-LONGEST]:
        return None
    means, draws, terms = x.copy(), np.empty((len(x), len(rows))), np.zeros((len(x), 2, _BAND))
    for axis in range(len(x)):
        # Where the gaps lie decides which of the numbers they draw.
        _bridge(means[axis], rows, _normals(), int(rows.sum()) + axis * len(rows), draws[axis], terms[axis])
    return Bridges(rows, means, draws, terms)
