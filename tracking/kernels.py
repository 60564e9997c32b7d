"""Design the pair of kernels whose sums against a frame vanish when they are centred on the bead.

They start as the slopes of the learned bead, which is the likelihood's score and so has the least noise. A little of
that is then traded for immunity to two things that a real rig has: a fixed pixel pattern, and a focus that wanders.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from .appearance import Appearance
from .images import Image, levelled, taper

SMOOTHINGS = (0, 0.25, 0.5, 1, 2, 4, 8)
ROUND_PART = 2.1
"""What is round about the bead is not in the residual, but does the most. Measured on random textures."""
PATTERN_GAIN_ERROR = 0.002
"""The SD of gain that a fixed pixel pattern may cause before noise is traded against it."""


class Canvas:
    """A periodic square that holds an appearance, on which shifts and derivatives are exact, and a window in it."""

    def __init__(self, half: int, radius: int) -> None:
        size = fft.next_fast_len(2 * half + 5, real=True) or 0
        self.shape, self.radius = (size, size), radius
        self.crop = (..., slice(half - radius, half + radius + 1), slice(half - radius, half + radius + 1))
        self.offsets = np.indices(self.shape)[::-1] - half
        self.waves = 2 * np.pi * np.array(np.meshgrid(fft.rfftfreq(size), fft.fftfreq(size)))
        self.distance = np.hypot(*self.offsets)
        self.disc = self.distance[self.crop] <= radius + 0.5
        self.fade = taper(self.distance, 0.9 * radius - 3.5, radius)

    def spectra(self, images: Image) -> NDArray:
        return np.asarray(fft.rfft2(images, self.shape))

    def images(self, spectra: NDArray) -> Image:
        return np.asarray(fft.irfft2(spectra, self.shape))

    def windows(self, spectra: NDArray) -> Image:
        """The disc of each image, less its mean, so that the background's level counts for nothing."""
        images = self.images(spectra)[self.crop]
        return (images - images[..., self.disc].mean(axis=-1)[..., None, None]) * self.disc

    def moved(self, spectra: NDArray) -> NDArray:
        """How each changes as it moves along x and along y, on a new axis before the image's."""
        return -1j * self.waves * spectra[..., None, :, :]

    def faded(self, spectra: NDArray) -> NDArray:
        """Brought smoothly to zero at the rim. Less its value there, or the taper would add an edge of its own."""
        image, fade = self.images(spectra), self.fade
        return self.spectra((image - np.average(image, weights=fade * (1 - fade))) * fade)

    def stretched(self, spectrum: NDArray) -> NDArray:
        """How an image changes as it grows about its centre."""
        return self.spectra((self.offsets * self.images(self.moved(spectrum))).sum(axis=0))


@dataclass(frozen=True)
class Kernels:
    bead: NDArray
    pair: NDArray
    """Spectra, for x and for y."""
    height: NDArray
    """Has the pair as its slopes, so its sum is the height of the correlation's peak."""
    decoy: NDArray
    """Takes up as much noise as one of the pair, at the same wavenumbers, but is blind to the bead and its motion."""
    wavenumber: float
    noise: float
    pattern_error: float


def design_kernels(appearance: Appearance, canvas: Canvas) -> Kernels:
    bead, weighted = canvas.spectra(appearance.bead), canvas.spectra(appearance.weighted)
    slopes = canvas.windows(canvas.moved(bead))
    wavenumber = float(np.sqrt((slopes**2).sum() / 2 / (canvas.windows(bead) ** 2).sum()))
    # A bead that is not round seems to move when its rings swell, unless the kernels are blind to swelling.
    changes = canvas.windows(np.array([bead, canvas.stretched(bead)]))
    blinkers = np.array([canvas.faded(weighted), canvas.faded(canvas.stretched(weighted))])
    unmix = np.linalg.pinv(_overlaps(canvas.windows(blinkers), changes))

    candidates = []
    for smoothing in SMOOTHINGS:
        passband = 1 / (1 + smoothing * (canvas.waves**2).sum(axis=0) / (2 * wavenumber**2))
        pair = canvas.moved(canvas.faded(weighted * passband))
        pair -= np.tensordot(_overlaps(canvas.windows(pair), changes) @ unmix, blinkers, 1)
        weights = np.tensordot(np.linalg.pinv(_overlaps(canvas.windows(pair), slopes)), pair, 1)
        noise = np.sqrt((canvas.windows(weights) ** 2 * appearance.variance[canvas.crop]).sum() / 2)
        pattern_error = appearance.pattern * np.linalg.norm(canvas.windows(canvas.waves * weights * 1j)) / np.sqrt(2)
        height = canvas.faded(weighted * passband)
        height -= canvas.spectra(canvas.fade) * height[0, 0] / canvas.fade.sum()
        decoy = _decoy(
            appearance, canvas, weighted * passband, np.array([*pair, *blinkers]), np.array([*slopes, *changes])
        )
        candidates.append(Kernels(bead, pair, height, decoy, wavenumber, float(noise), float(pattern_error)))
        if pattern_error < PATTERN_GAIN_ERROR:
            break
    enough = max(PATTERN_GAIN_ERROR, 1.05 * min(candidate.pattern_error for candidate in candidates))
    return next(candidate for candidate in candidates if not candidate.pattern_error > enough)


def _decoy(appearance: Appearance, canvas: Canvas, profile: NDArray, kernels: NDArray, changes: Image) -> NDArray:
    """A slope has one lobe of each sign, and this has three. `kernels` start with the pair, and see the `changes`."""
    turned = 3 * np.arctan2(canvas.waves[1], canvas.waves[0])
    decoy = canvas.faded(profile * 1j * np.hypot(*canvas.waves) * (np.cos(turned) + np.sin(turned)))
    unmix = np.linalg.pinv(_overlaps(canvas.windows(kernels), changes))
    decoy -= np.tensordot(np.tensordot(changes, canvas.windows(decoy)) @ unmix, kernels, 1)
    own, *pair = np.tensordot(canvas.windows(np.array([decoy, *kernels[:2]])) ** 2, appearance.variance[canvas.crop])
    return decoy * np.sqrt(np.mean(pair) / own)


def background_gain_error(appearance: Appearance, canvas: Canvas, design: Kernels) -> float:
    """The SD of gain that the still background causes for small motion.

    Its part under the bead cannot be told from the bead, so this takes what it would do to a bead a little aside.
    """
    curvatures = -1j * canvas.waves * design.pair
    own = np.tensordot(canvas.windows(curvatures), canvas.windows(design.bead))
    inside = canvas.distance[: len(appearance.mean), : len(appearance.mean)] < canvas.radius
    still = canvas.faded(canvas.spectra(levelled(appearance.mean - appearance.bead, inside)))
    aside = np.fft.fftshift(canvas.images(still * curvatures.conj()), axes=(1, 2)) / own[:, None, None]
    near = np.hypot(*(np.indices(canvas.shape) - canvas.shape[0] // 2)) < 2 / design.wavenumber
    from_noise = np.tensordot(canvas.windows(curvatures) ** 2, appearance.variance[canvas.crop]) / own**2
    return ROUND_PART * float(np.sqrt(max(0, np.mean(aside[:, near] ** 2) - 2 * from_noise.mean() / appearance.frames)))


def _overlaps(first: Image, second: Image) -> NDArray[np.float64]:
    return np.tensordot(first, second, ((1, 2), (1, 2)))
