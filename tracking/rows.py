"""What the tracker says about each frame."""

import enum

import numpy as np
from numpy.typing import ArrayLike, NDArray

ERROR_FIELDS = ("noise", "noise_uncertainty", "gain_x", "gain_y", "gain_uncertainty")
"""What the frames up to this one say about all positions so far: the noise of one axis in pixels (NaN if unknown),
measured over true displacement, and the relative standard uncertainty of each."""
ROW = np.dtype(
    [("x", "<f8"), ("y", "<f8"), ("quality", "<f4"), ("flags", "u1"), *((name, "<f4") for name in ERROR_FIELDS)]
)
"""Position in pixels (NaN when lost), correlation with the learned bead from 0 to 1, `Flag` bits, and the errors."""
PAIR_ROW = np.dtype([*ROW.descr, ("reference_x", "<f8"), ("reference_y", "<f8"), ("reference_noise", "<f4")])
"""With a reference bead: its position, which is NaN in a frame that gives no good one, and its noise."""

Rows = NDArray[np.void]


class Flag(enum.IntFlag):
    """Recordings store these values: never renumber them. LOST comes with its cause, if one is seen."""

    LOST = 1
    SECOND_BEAD = 2
    SATURATED = 4
    DEFOCUSED = 8
    REPEATED = 16


def usable(flags: ArrayLike) -> NDArray[np.bool_]:
    """Which rows belong in a fit.

    Saturated frames do. Clipping moves with the bead and so leaves its position unbiased, whereas whether the
    brightest pixel clips depends on where the bead is within it: dropping those frames would select on position.
    """
    return np.asarray(flags, np.uint8) & int(~Flag.SATURATED) == 0


def lost_rows(count: int) -> Rows:
    return np.full(count, np.array((np.nan, np.nan, 0, Flag.LOST, np.nan, np.nan, 1, 1, 0), ROW))
