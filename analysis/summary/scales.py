"""The sizes against which a row's departure from its neighbours is judged."""

import math

import numpy as np

from ..trajectory import Floats

_SHORTEST_PERIOD = 16
"""Rows. A faster drive recurs after several of its periods."""


def spread(row: Floats) -> float:
    """The standard deviation by an upper quantile, as most rows may be interpolated, and a few are glitches."""
    sample = np.abs(row[:: 9 + 2 * (len(row) // 500)] if len(row) > 400 else row)
    sample = sample[sample > 0]
    return np.partition(sample, 9 * len(sample) // 10)[9 * len(sample) // 10] / 1.645 if len(sample) > 10 else np.nan


def irregular_spread(row: Floats) -> float:
    """Without what recurs. Beside a fast drive's departures, thermal ones would pass for a peak at zero."""
    known, whole = np.nan_to_num(row), spread(row)
    if len(row) < 4 * _SHORTEST_PERIOD:
        return whole
    size, lags = 1 << (3 * len(row) // 2).bit_length(), np.arange(_SHORTEST_PERIOD, len(row) // 2)
    products, squares = np.fft.irfft(np.abs(np.fft.rfft(known, size)) ** 2), np.cumsum(known**2)
    changes = squares[-lags - 1] + squares[-1] - squares[lags - 1] - 2 * products[lags]
    period = lags[np.argmin(changes / (len(row) - lags))]
    irregular = spread(row[period:] - row[:-period]) / math.sqrt(2)
    return irregular if irregular < whole / 2 else whole


def _last_digit(row: Floats) -> float:
    """The rounding of the numbers or, if that is finer, the usual distance between two of their steps."""
    steps = np.diff(row)
    distances = np.diff(np.sort(steps))
    distances = distances[distances > 1e-7 * spread(steps)]
    return float(np.median(distances)) if len(distances) else math.inf


def last_digits(x: Floats) -> Floats:
    """By axis of `x` (axes, frames)."""
    return np.array([_last_digit(row) for row in x])
