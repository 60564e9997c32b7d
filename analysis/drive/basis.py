"""A fixed set of filters whose sums match any bead's response to a drive, a delay of a few frames included.

A response is a sum of relaxations, and first-order lags at 2.5 rates a decade can stand for any one of them. The drive
runs through these filters in time, so it need not be periodic, and a record need not hold whole cycles.
"""

import math
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..compiled import kernel
from ..trajectory import Complexes, Floats

REACH = 5
"""Frames on either side."""
DECAYS: Floats = 10 ** -np.arange(0, 5.3, 0.4)
"""Per frame."""
SIZE = 2 * REACH + 1 + len(DECAYS)
HIGHEST = 2.0
"""Radians a frame. Above this, a delay by a part of a frame is not matched well."""


@kernel
def lagged(drive: Floats, decay: float, value: float) -> Floats:
    """A first-order lag that starts from `value`."""
    row, leak = np.empty(len(drive)), -math.expm1(-decay)
    for t in range(len(drive)):
        row[t] = value = (1 - leak) * value + leak * drive[t]
    return row


def filtered(drive: Floats, state: Floats) -> list[Floats]:
    """SIZE rows. Row REACH is the drive itself, and the lags come last."""
    padded = np.pad(drive, REACH, "reflect", reflect_type="odd")
    return [*sliding_window_view(padded, len(drive)), *map(partial(lagged, drive), DECAYS, state)]


def gains(omegas: Floats) -> Complexes:
    """(frequencies, SIZE), at radians a frame."""
    turn, leaks = np.exp(1j * omegas)[:, None], -np.expm1(-DECAYS)
    return np.hstack([turn ** np.arange(-REACH, REACH + 1), leaks / (1 - (1 - leaks) / turn)], dtype=complex)
