"""How large a camera's region must be for the bead to stay well inside it."""

import math

import numpy as np
from numpy.typing import NDArray

from .appearance import least_space
from .rows import usable
from .settings import Bead, TrackerSettings
from .tracker import Tracker

FARTHEST = 5.0
"""SDs from the trap's centre. The bead is further out in less than one frame in a million."""
UNSEEN = 2.0
"""A short look may show only half of the SD."""
STEP = 16


def region_size(frames: NDArray, bead: Bead, expected_sd: float = 0.0) -> int:
    """The side of a square, in pixels, from a short film of the bead and the SD that a known stiffness gives."""
    tracker = Tracker(TrackerSettings(start=(bead.x, bead.y)))
    rows = np.concatenate([tracker.track(frames), tracker.flush()])
    rows = rows[usable(rows["flags"])]
    seen = max(rows["x"].std(), rows["y"].std()) if len(rows) else 0.0
    return STEP * math.ceil(2 * (least_space(bead) + FARTHEST * max(UNSEEN * seen, expected_sd)) / STEP)
