"""Bright-field images of a transparent sphere by scalar diffraction, and the faults of a real microscope.

The field behind a round object is a Hankel transform, so one table of intensity against radius and focus serves every
frame. Nothing is shared with the simulated camera, or with the closed-form profiles of `renderer`.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage, signal, special

WAVELENGTHS = np.array([0.48, 0.54, 0.60]) / 1.33
"""In water. Lengths are in micrometres here, and in pixels elsewhere."""
FOCI = np.linspace(-2, 6, 321)
RADII = np.arange(2048) * 0.005


@cache
def contrast_table(radius, aperture, index_step):
    """Relative intensity less 1, by focus and distance from the axis."""
    across = (np.arange(200) + 0.5) / 200 * radius
    total = 0
    for wavelength in WAVELENGTHS:
        wavenumber = 2 * np.pi / wavelength
        k = (np.arange(400) + 0.5) / 400 * 1.3 * aperture * wavenumber
        delay = np.exp(2j * wavenumber * index_step * np.sqrt(radius**2 - across**2)) - 1
        scattered = special.j0(np.outer(k, across)) @ (delay * across) * (across[1] - across[0])
        passed = scattered * k * (k[1] - k[0]) / (1 + (k / (aperture * wavenumber)) ** 12)
        spread = np.exp(1j * np.outer(FOCI, np.sqrt(wavenumber**2 - k**2) - wavenumber))
        total += np.abs(1 + (spread * passed) @ special.j0(np.outer(k, RADII))) ** 2
    return (total / len(WAVELENGTHS) - 1).astype(np.float32)


@dataclass(frozen=True)
class Microscope:
    size: int = 48
    pixel: float = 0.1
    radius: float = 0.9
    aperture: float = 0.5
    index_step: float = 0.04
    focus: float = 1.5
    coma: float = 0.0
    """Each ring is off centre by this share of its radius."""
    level: float = 70.0
    electrons: float = 20.0
    """To a grey level."""

    def contrast(self, positions, defocus=0.0):
        positions = np.asarray(positions, np.float32).reshape(-1, 2)
        table, grid = contrast_table(self.radius, self.aperture, self.index_step), np.arange(self.size, dtype="f")
        x, y = (grid - positions[:, :1])[:, None, :], (grid - positions[:, 1:])[:, :, None]
        distance = np.sqrt(x * x + y * y)
        if self.coma:
            distance = np.hypot(x - np.float32(self.coma) * np.sqrt(distance**2 + 4), y)
        samples = np.minimum(distance * np.float32(self.pixel / RADII[1]) + 0.5, len(RADII) - 1).astype(np.int32)
        focus = np.clip(self.focus + np.broadcast_to(defocus, len(positions)), FOCI[0], FOCI[-1])
        planes = np.rint((focus - FOCI[0]) / (FOCI[1] - FOCI[0])).astype(np.int32)
        return table.take(samples + (planes * len(RADII))[:, None, None])

    def expose(self, rng, light, extra=0.0):
        """8-bit frames of a relative intensity, with shot noise and `extra` grey levels."""
        mean = np.maximum(light, 0) * np.float32(self.level)
        noise = rng.standard_normal(mean.shape, np.float32) * np.sqrt(mean / np.float32(self.electrons) + 0.25)
        return np.clip(np.rint(mean + noise + extra), 0, 255).astype(np.uint8)

    def frames(self, rng, positions, defocus=0.0):
        return self.expose(rng, 1 + self.contrast(positions, defocus))


def trapped(rng, count, sd, memory, axes=2):
    """An Ornstein-Uhlenbeck path about zero, whose neighbouring frames have the correlation `memory`."""
    kicks = rng.standard_normal((count, axes)) * np.sqrt(1 - memory**2)
    kicks[0] /= np.sqrt(1 - memory**2)
    return sd * signal.lfilter([1], [1, -memory], kicks, axis=0)


def texture(rng, shape, widths):
    """Smooth noise with an SD of 1."""
    smooth = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), widths, mode="wrap")
    return smooth / smooth.std()
