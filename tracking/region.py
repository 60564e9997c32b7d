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


def region_with_reference(side: int, bead: Bead, reference: Bead, swing: float) -> tuple[int, int, int, int]:
    """Left, top, width and height that hold a square about the trapped bead, and the reference as it swings by so many
    pixels each way. The region may reach beyond the sensor."""
    centres = np.array([[bead.x, bead.y], [reference.x, reference.y]])
    halves = np.array([[side / 2], [max(least_space(reference), reference.radius + 4) + swing]])
    first = np.floor((centres - halves).min(axis=0))
    width, height = STEP * np.ceil(((centres + halves).max(axis=0) - first) / STEP)
    return int(first[0]), int(first[1]), int(width), int(height)
