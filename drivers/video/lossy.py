"""When lossy compression spoils a measurement."""

import numpy as np
from numpy.typing import ArrayLike

from .stack import Note

MIN_STEP = 0.3
"""Pixels, RMS, from one frame to the next."""


def spoiled_by_compression(positions: ArrayLike) -> Note | None:
    """A codec saves bits by repeating the last frame where little has changed, so it holds a slow bead back."""
    track = np.asarray(positions, dtype=np.float64)
    steps = np.diff(track.reshape(len(track), -1) if track.size else np.empty((0, 1)), axis=0)
    steps = steps[np.isfinite(steps).all(axis=1)]
    if not len(steps):
        return None
    # The few jumps of a lost bead must not pass for motion.
    squares = np.minimum(steps**2, np.quantile(steps**2, 0.99, axis=0))
    step = float(np.sqrt(squares.mean(axis=0).min()))
    if step >= MIN_STEP:
        return None
    return Note(
        "lossy_spoiled",
        f"Stiffness and viscosity cannot be determined from this video: the bead moves {step:.2g} px a frame, and lossy "
        f"compression distorts steps below {MIN_STEP} px. Use the uncompressed original.",
    )
