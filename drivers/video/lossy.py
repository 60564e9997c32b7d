"""When lossy compression spoils a measurement.

A codec saves bits by repeating what has hardly changed, so the bead sticks and then jumps. That raises the viscosity
by an amount that depends on the codec, its quality and the bead's contrast, and it shows in the positions themselves:
thermal steps are Gaussian in any linear fluid, and these are not. The limits come from simulated beads of three looks
through H.264, MPEG-4 and MJPEG; benchmarks/study_compression.py checks them on other seeds.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from .stack import Note

MAX_EXCESS_KURTOSIS = 0.2
# These are RMS steps from one frame to the next, in pixels.
FROZEN_STEP = 0.06
"""Below this, the bead may be held so fast that only Gaussian noise is left."""
LIKELY_SAFE_STEP = 0.3
"""Decides in a video that is too short to show the sticking."""
SAFE_STEP = 1.5
MOTION_SAMPLE = 2**14
"""The number of steps, the latest, that are judged."""
LOSSY = Note(
    "lossy",
    "The video was compressed with loss, which shrinks small motion. "
    "That may raise the viscosity by several percent, which its interval does not include.",
)

_ENOUGH_STEPS = 2000
_GLITCH = 5.0


def spoiled_by_compression(positions: ArrayLike) -> Note | None:
    """`positions` are in pixels, one row a frame, with NaN for gaps."""
    track = np.asarray(positions, dtype=np.float64)
    if len(track) < 2:
        return None
    steps = np.diff(track.reshape(len(track), -1), axis=0)
    steps = steps[np.isfinite(steps).all(axis=1)][-MOTION_SAMPLE:]
    if len(steps) < 2:
        return None
    steps -= np.median(steps, axis=0)
    # The few leaps of a lost bead are neither motion nor sticking.
    scale = np.sqrt(np.minimum(steps**2, np.quantile(steps**2, 0.99, axis=0)).mean(axis=0))
    steps = steps[(np.abs(steps) <= _GLITCH * scale).all(axis=1)]
    sizes = np.sqrt((steps**2).mean(axis=0))
    step = float(sizes.min())
    if step >= SAFE_STEP:
        return None
    if step < (FROZEN_STEP if steps.size >= _ENOUGH_STEPS else LIKELY_SAFE_STEP):
        effect = "holds it back"
    elif np.mean((steps / sizes) ** 4) - 3 > max(MAX_EXCESS_KURTOSIS, 3 * math.sqrt(24 / steps.size)):
        effect = "makes it stick and jump"
    else:
        return None
    return Note(
        "lossy_spoiled",
        f"Stiffness and viscosity cannot be determined from this video: the bead moves only {step:.2g} px a frame, "
        f"and lossy compression {effect}. Use the uncompressed original.",
    )
