"""Recognise lossy compression in the frames, and say how much it may have changed the bead's displacements.

A codec rounds each block's detail coarsely, which bends small motion as a still pattern does. Most codecs also repeat
what has hardly changed, so the bead sticks and then jumps. Both grow with the distortion: the displacement that changes
the image as much as the codec has. The factors are set so that twice the result holds the error, on five beads through
H.264, MPEG-4 and Motion JPEG. benchmarks/study_robustness_frames.py checks them on other beads, settings and seeds.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .audit import Motion
from .images import graininess
from .settings import Bead

ROUNDING, FALSE_MOTION, STICKING, MOST_STICKING = 0.3, 0.25, 0.075, 0.11
COPIED_NOISE = 1.3
"""Noise that lasts is read as the bead's own motion, so where it is a large share its effect grows as that share."""
UNSEEN_DISTORTION, UNSEEN_WAVENUMBER = 1.0, 0.3
"""Those of a faint bead that was compressed hard."""
BLOCK, TILE, REACH = 8, 4, 48
FROZEN, COPIED, SEAMS = 0.02, 1.04, 0.01
"""What each of the three marks stays below in frames that come straight from a camera."""


def compression_damage(distortion: float, wavenumber: float, motion: Motion) -> float:
    """As a relative standard uncertainty of the gain."""
    if not (motion.step and motion.spread > 0):
        return math.inf
    rounding = ROUNDING * wavenumber * distortion**2 / math.sqrt(motion.spread)
    # Thermal steps are Gaussian in any linear fluid, so their kurtosis measures the sticking.
    sticking = min(STICKING * motion.most_kurtosis, MOST_STICKING * distortion / motion.step)
    false = math.hypot(FALSE_MOTION * math.sqrt(motion.false_share), COPIED_NOISE * motion.false_share)
    return math.hypot(rounding, false, sticking)


def damage_with_copies(damage: float, share: float) -> float:
    """For a share of frames that the codec did not change at all. They raise the steps' kurtosis by so much."""
    return min(1.0, damage + STICKING * 3 * share / max(1 - share, 1e-3))


def damage_by_positions(positions: NDArray[np.float64]) -> float:
    """Where the frames cannot be asked. The positions are in pixels, one row a frame, with NaN for gaps."""
    steps = np.diff(positions, axis=0)
    steps = steps[np.isfinite(steps).all(axis=1)]
    if len(steps) < 2:
        return math.inf
    steps -= np.median(steps, axis=0)
    motion = Motion.of(
        float(np.nanvar(positions, axis=0).mean()), (steps**2).mean(axis=0), (steps**4).mean(axis=0), len(steps)
    )
    return compression_damage(UNSEEN_DISTORTION, UNSEEN_WAVENUMBER, motion)


def is_compressed(frames: NDArray, bead: Bead) -> bool:
    """From the changes between frames, in which nothing that the optics or the sensor hold still takes part."""
    left, top = (max(0, round(place) - REACH) for place in (bead.x, bead.y))
    near = frames[:, top : top + 2 * REACH, left : left + 2 * REACH].astype(np.float32)
    near = near[np.append(True, np.diff(near, axis=0).any(axis=(1, 2)))]  # a whole copy is another matter
    if len(near) < 10 or min(near.shape[1:]) < 2 * BLOCK + 3:
        return False
    changes = np.diff(near, axis=0)
    seams = _seams(changes), _seams(changes.transpose(0, 2, 1))
    return _frozen(near, changes) > FROZEN or _copied(near) > COPIED or sum(seams) / 2 > SEAMS


def _tiles(images: NDArray) -> NDArray:
    """The sum of each square of TILE pixels."""
    for axis in (-1, -2):
        images = np.add.reduceat(images, np.arange(0, images.shape[axis], TILE), axis)
    return images[..., :-1, :-1]


def _frozen(frames: NDArray, changes: NDArray) -> float:
    """The share of the tiles that stay exactly as they were. Clipped ones do not count."""
    clipped = (frames[1:] == 0) | (frames[1:] == frames.max())
    return float(np.mean(_tiles(np.abs(changes) + clipped) == 0))


def _copied(frames: NDArray) -> float:
    """How much more the finest grain changes in four frames than in one. Fresh noise changes wholly in one."""
    grain = graininess(frames)
    soon, late = (_tiles(np.abs(grain[lag:] - grain[:-lag]).mean(axis=0)) for lag in (1, 4))
    return float(np.median((late + 1e-9) / (soon + 1e-9))) - 2 / math.sqrt(grain.size)


def _seams(changes: NDArray) -> float:
    """How much rougher the changes are at every eighth column than between, less what chance or a bead can do."""
    rough = np.abs(np.diff(changes, 3, axis=2)).mean(axis=(0, 1))
    rough = np.log(rough + 0.01 * rough.mean() + 1e-9)
    excess = rough[2:-2] - (rough[:-4] + rough[4:]) / 2
    phases = [excess[phase::BLOCK] for phase in range(BLOCK)]
    chance = 4 / math.sqrt(changes[:, :, ::BLOCK].size)
    return max(seams.mean() - seams.std() / math.sqrt(len(seams)) for seams in phases) - chance
