"""Take out the bands that a flickering lamp draws under a rolling shutter.

Bands that are as wide as the bead's rings shift it as far as a trap lets it move. Each row of pixels has had one
brightness, which shows in the columns beside the bead. They are weighted so that the bead's rings cancel. What is left
of those is the same above and below its centre, and so does not shift it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .images import ROUNDING_NOISE, polar, room
from .settings import Bead

FRAMES, BESIDE = 17, 48
"""So many frames are examined, up to so many pixels beyond the bead."""
EMPTY = 1.5
"""A column is empty if it varies no more than so many times as much as the flattest third of them does."""
SHARED, SHARED_IF_STILL = 0.4, 0.65
"""The share of what is smooth along the columns that distant ones must have in common. Dirt has some by chance."""
SHIFTS, RINGS = (-2, -1, 0, 1, 2), 5
"""The bead's rings must cancel at these displacements. They count for more than noise, since they mimic dirt."""
REAL = 0.35
"""The least share of what the removal takes from around the bead that must have been there. Noise lowers it."""
FAINTEST, LEAST_OVER_NOISE = 0.002, 0.4
"""Fainter bands do less harm than their removal: as an RMS share of the light, and in power over a row's noise."""


@dataclass(frozen=True)
class Bands:
    upright: bool
    """The video was turned, so that rows and columns have changed places."""
    columns: slice
    weights: NDArray[np.float64]
    """Whole numbers, so that the sums are exact however the frames come in blocks."""
    scale: int
    """Eight bits become sixteen. To round a whole row the same way would leave bands of half a grey level."""

    def removed(self, frames: NDArray) -> NDArray[np.uint16]:
        result = np.empty(frames.shape, np.uint16)
        for start in range(0, len(frames), step := 1 + 2**18 // frames[0].size):
            banded, even = (_turned(part[start : start + step], self.upright) for part in (frames, result))
            light = np.maximum(banded[:, :, self.columns] @ self.weights, 1)
            gains = (self.scale * light.mean(axis=1, keepdims=True) / light).astype(np.float32)
            even[:] = np.minimum(banded * gains[:, :, None] + np.float32(0.5), 2**16 - 1)
        return result


def find_bands(frames: NDArray, bead: Bead) -> Bands | None:
    frames = frames[:: 1 + (len(frames) - 1) // FRAMES]
    for upright, (x, y) in ((False, (bead.x, bead.y)), (True, (bead.y, bead.x))):
        reach = int(bead.radius) + 8
        left, top = max(0, round(x) - reach - BESIDE), max(0, round(y) - reach)
        columns = slice(left, round(x) + reach + BESIDE)
        levels = _turned(frames, upright)[:, top : round(y) + reach, columns] + np.float32(1e-3)
        if min(levels.shape[1:]) < 12:
            return None
        near = levels / levels.mean(axis=1, keepdims=True) - 1
        roughness = np.mean((near - near.mean(axis=2, keepdims=True)) ** 2, axis=(0, 1))
        flattest = near[:, :, roughness <= np.median(roughness)].mean(axis=2, keepdims=True)
        roughness = np.mean((near - flattest) ** 2, axis=(0, 1))
        empty = np.flatnonzero(roughness <= EMPTY * np.sort(roughness)[len(roughness) // 3])
        if _is_banded(np.array([near[:, :, part].mean(axis=2) for part in np.array_split(empty, 4)])):
            bands = Bands(upright, columns, _weights(levels, x - left, y - top), 64 if frames.itemsize == 1 else 1)
            if _leaves_round(bands, frames[::2], bead):
                return bands
    return None


def _weights(frames: NDArray, x: float, y: float) -> NDArray[np.float64]:
    """Those of the columns whose sum has the least of the bead at (x, y), of noise, and of anything else in view."""
    mean, (down, across) = frames.mean(axis=0), np.indices(frames.shape[1:])
    distance = np.hypot(across - x, down - y).ravel()
    circle = np.unique(distance.astype(int), return_inverse=True)[1]
    radii, profile = (np.bincount(circle, values) / np.bincount(circle) for values in (distance, mean.ravel()))
    beads = np.array([np.interp(np.hypot(across - x - shift, down - y), radii, profile) for shift in SHIFTS])
    bead = beads[len(SHIFTS) // 2]
    rest = frames - bead * np.median(frames / bead, axis=2, keepdims=True)
    rings = (beads - beads.mean(axis=1, keepdims=True)).reshape(-1, len(mean.T))
    scatter = np.diag(rest.var(axis=1).mean(axis=0) + ROUNDING_NOISE**2)
    weights = np.linalg.solve(RINGS * rings.T @ rings / len(rings) + scatter, mean.mean(axis=0))
    return np.rint(2**16 * weights / np.abs(weights).max())


def _is_banded(light: NDArray) -> bool:
    """From its relative changes in four strips of columns, by strip, frame and row."""
    mean = light.mean(axis=1, keepdims=True)
    noise = np.mean(np.diff(light.mean(axis=0), 3) ** 2) / 20
    # Bands stand nearly still if the frame rate divides that of the flicker. The lamp's own profile is none.
    lamp = np.vander(np.linspace(-1, 1, light.shape[2]), 3)
    for part, share in ((light - mean, SHARED), (mean - mean @ lamp @ np.linalg.pinv(lamp), SHARED_IF_STILL)):
        # Products of neighbouring rows hold no noise, not even a sensor's noise by rows.
        own, shared = (np.mean(part[..., 1:] * np.roll(part, apart, axis=0)[..., :-1]) for apart in (0, 2))
        if shared > max(share * own, LEAST_OVER_NOISE * noise, FAINTEST**2):
            return True
    return False


def _leaves_round(bands: Bands, frames: NDArray, bead: Bead) -> bool:
    """If the bead fills the frame, its own rings pass for bands. To take those out would put bands in."""
    radii = np.arange(1.0, max(min(bead.radius, room(frames.shape, bead.x, bead.y)), 2))
    before, after = (
        np.sqrt(radii)[:, None] * np.fft.rfft([polar(image, bead.x, bead.y, radii) for image in images])[..., 2:]
        for images in (frames, bands.removed(frames) / np.float32(bands.scale))
    )
    taken = before - after
    return bool(np.vdot(taken, before).real > REAL * np.vdot(taken, taken).real)


def _turned(frames: NDArray, upright: bool) -> NDArray:
    return frames.transpose(0, 2, 1) if upright else frames
