"""A fixed set of filters whose sums match any bead's response to a drive, a delay of a few frames included.

A response is a sum of relaxations, and first-order lags at 2.5 rates a decade can stand for any one of them. The drive
runs through these filters in time, so it need not be periodic, and a record need not hold whole cycles.
"""

import math

import numpy as np
from numba import njit

from ..trajectory import Complexes, Floats

REACH = 5
"""Frames on either side."""
DECAYS: Floats = 10 ** -np.arange(0, 5.3, 0.4)
"""Per frame."""
SIZE = 2 * REACH + 1 + len(DECAYS)
HIGHEST = 2.0
"""Radians a frame. Above this, a delay by a part of a frame is not matched well."""


@njit(cache=True, nogil=True, error_model="numpy")
def lagged(drive: Floats, decays: Floats, state: Floats) -> Floats:
    """A row for each lag, which starts from its `state`."""
    rows = np.empty((len(decays), len(drive)))
    for j in range(len(decays)):
        leak, value = -math.expm1(-decays[j]), state[j]
        for t in range(len(drive)):
            value += leak * (drive[t] - value)
            rows[j, t] = value
    return rows


def filtered(drive: Floats, state: Floats) -> Floats:
    """(SIZE, frames). Row REACH is the drive itself, and the lags come last."""
    padded = np.pad(drive, REACH, "reflect", reflect_type="odd")
    return np.vstack([np.lib.stride_tricks.sliding_window_view(padded, len(drive)), lagged(drive, DECAYS, state)])


def gains(omegas: Floats) -> Complexes:
    """(frequencies, SIZE), at radians a frame."""
    turn, leaks = np.exp(1j * omegas)[:, None], -np.expm1(-DECAYS)
    return np.hstack([turn ** np.arange(-REACH, REACH + 1), leaks / (1 - (1 - leaks) / turn)], dtype=complex)
