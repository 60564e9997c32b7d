"""Learn what the bead looks like, apart from what stays still on the sensor.

A plain mean of aligned frames also holds dirt, uneven pixel gain and compression blocks. A template with those in it
is drawn to where it was learned, and reads every displacement short. So only the round part of the mean is kept, with
coma and astigmatism where they stand out. What is left out costs a little noise, but no gain.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from .images import ROUNDING_NOISE, Image, extent, graininess, levelled, robust_sd, room
from .pixels import cut_window
from .roundness import whole_window
from .settings import Bead

LARGEST_RADIUS = 160
BAND = 0.9 * np.pi
"""The highest wavenumber kept, in radians a pixel."""
BEAD_HARMONICS, CLUTTER_HARMONICS = (1, 2), (3, 5)
PIXEL_BUDGET = 1_500_000
"""Keeps the learning of a very large bead short; such a bead needs few frames."""


@dataclass(frozen=True)
class Appearance:
    """Square images centred on the bead."""

    mean: Image
    """The aligned frames' mean, as it is."""
    bead: Image
    """The bead alone, on zero."""
    weighted: Image
    """The same with each grey level weighted by its noise: its slope is the likelihood's score."""
    variance: Image
    """Of one frame's pixels."""
    pattern: float
    """SD of the pixel pattern that does not move with the bead."""
    radius: int
    """Of the window that holds the bead's information."""
    core: float
    frames: int


def least_space(bead: Bead) -> float:
    return 3 * bead.core + 4


def learn_appearance(frames: NDArray, x: NDArray, y: NDArray, bead: Bead, round_only: bool = False) -> Appearance:
    """From frames with the bead at known positions. A single frame gives a rough, round bead."""
    # Nearer to the edge than this, the hidden part of the bead is filled in from the part that is seen.
    space = max(room(frames.shape, float(np.median(x)), float(np.median(y))), least_space(bead))
    half = int(max(6, min(space, 2 * bead.radius + 12, LARGEST_RADIUS)))
    used = min(len(frames), PIXEL_BUDGET // (2 * half + 1) ** 2)
    mean, grain, seen = _aligned_mean(frames[:used], x[:used], y[:used], half, bead.core)
    variance = _noise_law(mean, grain, seen)
    fine = robust_sd(graininess(mean)[seen[1:-1, 1:-1]])
    pattern = np.sqrt(max(0, fine**2 - 1.3 * np.median(variance) / used)) if used > 1 else 0

    levels = np.linspace(mean.min(), mean.max() + 1e-9, 256)
    order = np.argsort(mean, axis=None)
    weights = np.median(variance) / np.interp(levels, mean.ravel()[order], variance.ravel()[order])
    step = levels[1] - levels[0]
    weighted, whitened = (np.interp(mean, levels, np.cumsum(w) * step) for w in (weights, np.sqrt(weights)))

    reach = max(2.5 * bead.core, extent(whitened, half, half, bead.core, 0.98))
    radius = int(max(5, min(reach + 3 + 0.1 * reach, space - 2, half)))
    half, middle = min(half, radius + 3), half
    crop = (slice(middle - half, middle + half + 1),) * 2
    bead_alone, weighted = (_bead_part(image[crop], round_only or used == 1) for image in (mean, weighted))
    return Appearance(mean[crop], bead_alone, weighted, variance[crop], float(pattern), radius, bead.core, used)


def _aligned_mean(frames: NDArray, x: NDArray, y: NDArray, half: int, core: float) -> tuple[NDArray, ...]:
    """The mean about the bead, the variance of the pixel noise, and which pixels all show."""
    size = fft.next_fast_len(2 * half + 9, real=True) or 0
    columns, rows = np.rint(x).astype(int), np.rint(y).astype(int)
    cut, patches = room(frames.shape, columns, rows) < half, np.empty((len(frames), size, size))
    for index, frame in enumerate(frames):
        place = frame, int(columns[index]), int(rows[index]), 2 * size - 2 * half - 9
        patch = whole_window(*place, x[index], y[index], core) if cut[index] else cut_window(*place)
        patches[index] = patch[-size:, -size:]
    down, across = np.indices((2 * half + 1,) * 2) - half
    seen = room(frames.shape, across + np.median(columns), down + np.median(rows)) >= 1 + 2 * (x.std() + y.std())
    seen[half - 1 : half + 2, half - 1 : half + 2] = True
    along_y = np.exp(2j * np.pi * np.outer(y - rows, fft.fftfreq(size)))
    along_x = np.exp(2j * np.pi * np.outer(x - columns, fft.rfftfreq(size)))
    shifts = along_y[:, :, None] * along_x[:, None, :]
    spectrum = (np.asarray(fft.rfft2(patches)) * shifts).mean(axis=0)
    mean = np.asarray(fft.irfft2(spectrum, (size, size)))[4 : 2 * half + 5, 4 : 2 * half + 5]
    if len(frames) == 1:
        return mean, np.full(mean.shape, robust_sd(graininess(mean)[seen[1:-1, 1:-1]]) ** 2), seen
    grain = graininess(patches - np.asarray(fft.irfft2(spectrum * shifts.conj(), (size, size))))
    return mean, (grain**2).sum(axis=0)[3 : 2 * half + 4, 3 : 2 * half + 4] / (len(frames) - 1), seen


def _noise_law(mean: Image, grain: Image, seen: NDArray[np.bool_]) -> Image:
    """Read noise plus shot noise: a straight line through variance against grey level."""
    design = np.stack([np.ones(mean.size), mean.ravel() - mean.min()], axis=1)
    variance = np.ones(mean.size)
    for _ in range(3):
        weights = seen.ravel() / variance
        floor, slope = np.linalg.lstsq(design * weights[:, None], grain.ravel() * weights)[0]
        variance = design @ [floor, slope] if slope > 0 else np.full(mean.size, grain[seen].mean())
        variance = np.maximum(variance, max(ROUNDING_NOISE**2, variance.max() / 300))
    return variance.reshape(mean.shape)


def _bead_part(image: Image, round_only: bool) -> Image:
    """Project on the modes of a drum, J_m(k r) exp(i m θ), and keep those that stand out from the noise."""
    half = len(image) // 2
    y, x = np.indices(image.shape) - half
    distance = np.hypot(x, y)
    disc, rim = distance <= half, np.abs(distance - half + 0.5) <= 1
    values = levelled(image, rim)[disc]
    radii, circle = np.unique(distance[disc], return_inverse=True)
    angle, pixels = np.arctan2(y, x)[disc], np.bincount(circle)

    def project(order: int) -> tuple[NDArray, NDArray]:
        zeros, grid, bessel = _bessel(order)
        modes = np.interp(np.outer(zeros[zeros < BAND * half] / half, radii), grid, bessel)
        modes /= np.sqrt(modes**2 @ pixels)[:, None]
        turned = values * np.exp(-1j * order * angle)
        return modes, modes @ (np.bincount(circle, turned.real) + 1j * np.bincount(circle, turned.imag))

    clutter = [np.abs(project(order)[1]) ** 2 for order in CLUTTER_HARMONICS]
    noise = np.median(np.concatenate(clutter)) / np.log(2)
    bead = np.zeros(image.shape)
    for order in (0,) if round_only else (0, *BEAD_HARMONICS):
        modes, amplitudes = project(order)
        power = np.abs(amplitudes) ** 2
        # A neighbour or a speck spreads over all harmonics, where the optics fill only the lowest.
        if order == 0 or power.sum() > 10 * max(part.sum() for part in clutter):
            amplitudes *= np.maximum(0, 1 - 3 * noise / np.maximum(power, 1e-30))
            bead[disc] += (2 if order else 1) * ((amplitudes @ modes)[circle] * np.exp(1j * order * angle)).real
    return bead


@cache
def _bessel(order: int) -> tuple[NDArray, NDArray, NDArray]:
    """The zeros of J_m and a table of it, which is far quicker than evaluating it at every radius."""
    grid = np.arange(0, BAND * LARGEST_RADIUS + 1, 0.05)
    values = special.j0(grid) if order == 0 else special.jv(order, grid)
    return special.jn_zeros(order, LARGEST_RADIUS), grid, values
