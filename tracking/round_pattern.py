"""Find a still pattern that is round about a stiff trap, and so was learned as a part of the bead.

When a bead moves a little, its image changes by its own slope. The mean image holds the pattern too, but the change
does not. So the change with position is compared with the mean's slope, in a set of round modes. They differ by the
part of the pattern that is unlike the bead. The part that is like the bead sets the gain and cannot be seen in this
way, so it is taken to be about as large.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from .images import room, taper
from .roundness import Visible, visible_part
from .template import Template

STRETCH, FEWEST_STRETCHES, MOST_STRETCHES = 32, 12, 256
FINEST = 3.0
"""The highest wavenumber of the modes, over the bead's."""
FARTHEST = 0.6
"""The largest displacement that is used, times the bead's wavenumber."""
SIGNIFICANT = 5.0
"""Standard errors of the squared difference."""
FLOOR, BY_MOTION, BY_NOISE = 0.01, 0.25, 0.6
"""A clean bead differs by a little: always, if it moves far and not as a Gaussian, and if its noise is not small."""
CORRECTED_FLOOR = 0.04
"""Taking out a background with a shading that is a little wrong leaves so much, but hardly changes the gain."""
EDGE_FADE = 6
"""Pixels over which the modes fade out towards an edge of the frame that cuts them."""
HIDDEN = 1.5
"""The SD of the gain for each share of difference."""


class RoundPattern:
    """Reads the first frames in stretches, whose scatter gives the error."""

    def __init__(self, template: Template, x: float, y: float, frame: NDArray, corrected: bool) -> None:
        self._floor = CORRECTED_FLOOR if corrected else FLOOR
        column, row = round(x), round(y)
        radius = int(min(template.radius, max(room(frame.shape, column, row), 5, 3 * template.core)))
        left, right, top, bottom = visible = visible_part(frame, column, row, radius)
        self._box = np.s_[
            :, row - radius + top : row - radius + bottom + 1, column - radius + left : column - radius + right + 1
        ]
        self._wavenumber = template.wavenumber
        self._changes: list[NDArray] = []
        self._slopes: list[NDArray] = []
        self._powers, self._held, self._stretches = np.zeros(2), 0, 0
        self.is_reading = True
        finest = min(FINEST * self._wavenumber, 2)
        self._gradients, self._curvatures = _modes(radius, visible, x - column, y - row, finest)
        self._windows = np.empty((STRETCH, bottom - top + 1, right - left + 1), np.float32)
        self._places = np.empty((3, STRETCH))

    def add(self, frames: NDArray, readings: NDArray[np.void]) -> None:
        while len(frames) and self.is_reading:
            count = min(len(frames), STRETCH - self._held)
            part = slice(self._held, self._held + count)
            self._windows[part] = frames[:count][self._box]
            self._places[:, part] = [readings[name][:count] for name in ("x", "y", "window")]
            frames, readings, self._held = frames[count:], readings[count:], part.stop % STRETCH
            if not self._held:
                self._sum_up()

    def _sum_up(self) -> None:
        x, y = self._places[:2] - self._places[:2].mean(axis=1, keepdims=True)
        squares = x * x + y * y
        # Where the bead moves further, its image no longer changes by its slope alone.
        if np.isfinite(self._places[2]).all() and self._wavenumber**2 * squares.max() < FARTHEST**2:
            weights = np.array([x, y, np.full(STRETCH, 1 / STRETCH)], np.float32)
            images = weights @ self._windows.reshape(STRETCH, -1)
            self._changes.append(self._gradients @ images[:2].ravel())
            self._slopes.append(self._curvatures @ images[2] @ [x @ x, 2 * x @ y, y @ y])
            self._powers += squares.mean(), squares @ squares / STRETCH
        self._stretches += 1
        self.is_reading = self._stretches < MOST_STRETCHES

    def gain_error(self, noise: float) -> float:
        """The SD of the gain, or 0 if no pattern shows. `noise` is that of a position in pixels."""
        count = len(self._changes)
        if count < FEWEST_STRETCHES or not self._powers[0]:
            return 0.0
        changes, slopes = np.array(self._changes), np.array(self._slopes)
        change, slope = changes.sum(axis=0), slopes.sum(axis=0)
        misses = changes - slopes * (change @ slope) / (slope @ slope)
        misses -= np.outer(misses @ slope, slope) / (slope @ slope)
        scatter = count * np.atleast_2d(np.cov(misses.T))
        excess = np.sum(misses.sum(axis=0) ** 2) - np.trace(scatter)
        if not excess > SIGNIFICANT * math.sqrt(2) * np.linalg.norm(scatter):
            return 0.0
        (squares, fourths), share = self._powers / count, math.sqrt(excess / (change @ change))
        clean = self._floor + BY_MOTION * self._wavenumber**2 * fourths / squares
        clean += BY_NOISE * noise**2 / squares
        return HIDDEN * share if share > clean else 0.0


def _modes(
    radius: int, visible: Visible, x: float, y: float, finest: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Of the modes of a drum about (x, y) from the middle pixel: their gradients, which are orthonormal, by mode and
    pixel; and their curvatures by mode, direction (xx, xy, yy) and pixel."""
    size = 2 * radius + 1
    down, across = np.indices((size, size), float) - radius
    distance = np.hypot(across - x, down - y)
    zeros = special.jn_zeros(0, 2 + int(finest * radius / np.pi))
    left, right, top, bottom = visible
    fade = taper(distance, 0.5 * radius, radius)
    for place, first, last in ((across + radius, left, right), (down + radius, top, bottom)):
        if first:
            fade *= taper(first - place, -EDGE_FADE, 0)
        if last < 2 * radius:
            fade *= taper(place - last, -EDGE_FADE, 0)
    spectra = fft.rfft2(special.j0(zeros[:, None, None] * distance / radius) * fade)
    kx, ky = 2 * np.pi * np.array(np.meshgrid(fft.rfftfreq(size), fft.fftfreq(size)))
    factors = np.array([1j * kx, 1j * ky, -kx * kx, -kx * ky, -ky * ky])
    images = np.asarray(fft.irfft2(np.asarray(spectra)[:, None] * factors, (size, size)))
    images = images[..., top : bottom + 1, left : right + 1].reshape(len(zeros), 5, -1)
    images -= images.mean(axis=2, keepdims=True)
    gradients = images[:, :2].reshape(len(zeros), -1)
    strengths, mixes = np.linalg.eigh(gradients @ gradients.T)
    strong = strengths > 0.02 * strengths.max()
    mixes = (mixes[:, strong] / np.sqrt(strengths[strong])).T
    return (mixes @ gradients).astype(np.float32), np.tensordot(mixes, images[:, 2:], 1).astype(np.float32)
