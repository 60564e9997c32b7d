"""What the network sees of a window: numbers without units, so that one network serves every bead, fluid and rate."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...jit import kernels
from ..trajectory import Floats

Singles = NDArray[np.float32]

SIDE_INPUTS = 10


@kernels(fastmath=True)
def step_correlations(x: Floats, starts: NDArray[np.int64], window: int, lags: int) -> tuple[Floats, Singles]:
    """For the `window` frames from each start: the steps' mean square, and their autocorrelation relative to it.

    The mean step is taken out, so a steady drift changes nothing.
    """
    n = window - 1
    mean_squares = np.empty(len(starts))
    correlations = np.empty((len(starts), lags), np.float32)
    padded = np.zeros(n + lags, np.float32)
    for row, start in enumerate(starts):
        frames = x[start : start + window]
        drift = (frames[n] - frames[0]) / n
        total = 0.0
        for i in range(n):
            total += (frames[i + 1] - frames[i] - drift) ** 2
        mean_squares[row] = total / n
        scale = 1 / math.sqrt(total) if total > 0 else 0.0
        for i in range(n):
            padded[i] = (frames[i + 1] - frames[i] - drift) * scale
        for lag in range(lags):
            later = padded[lag:]
            product = np.float32(0.0)
            for i in range(n):
                product += padded[i] * later[i]
            correlations[row, lag] = product
    return mean_squares, correlations


def side_inputs(mean_squares: Floats, trap_variance: ArrayLike, duty: ArrayLike, noise: ArrayLike) -> Singles:
    """The trap (kB T / k), the exposure (as a share of a frame) and the noise beside the steps. NaN means not given."""
    trap, duty, noise = np.broadcast_arrays(
        mean_squares / (2 * np.asarray(trap_variance)), duty, 2 * np.square(noise) / mean_squares
    )
    given = [np.isfinite(value) for value in (trap, duty, noise)]
    signal = np.log(np.maximum(1 - noise, 0.02))
    values = [2 * trap, 2 * np.sqrt(trap), 2 * duty, 2 * noise, 2 * np.sqrt(noise), signal]
    return np.nan_to_num(np.stack([*given, given[1] & given[2], *values], axis=-1, dtype=np.float32), copy=False)
