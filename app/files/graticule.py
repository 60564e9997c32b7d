"""The pixel size from the image of a ruled graticule, at any angle."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...analysis import Estimate
from ..errors import InputError

FEWEST_LINES = 4
STRIPS = 6
_NO_RULING = f"The image shows no regular ruling. Focus on the graticule, with at least {FEWEST_LINES} lines in view."

Floats = NDArray[np.float64]


def graticule_pixel_size(image: ArrayLike, pitch: float) -> Estimate:
    """`pitch` is the distance between neighbouring lines. The interval comes from the scatter over the field."""
    from scipy.special import stdtrit

    pixels = np.asarray(image, dtype=np.float64)
    if not pitch > 0:
        raise InputError("The distance between the graticule's lines must be positive.")
    if pixels.ndim != 2 or min(pixels.shape) < 4 * STRIPS:
        raise InputError(f"The graticule needs a grey image of at least {4 * STRIPS} pixels each way: the full field.")
    wave = _ruling(pixels)
    if abs(wave[0]) > abs(wave[1]):
        pixels, wave = pixels.T, wave[::-1]
    wave = _sharpened(pixels, wave)
    # The lines now run roughly down the columns, so each strip of rows crosses all of them and measures them anew.
    strips = [_tapered(strip) for strip in np.array_split(pixels, STRIPS)]
    strengths = np.array([abs(_amplitude(strip, wave)) for strip in strips])
    ruled = [
        strip for strip, s in zip(np.array_split(pixels, STRIPS), strengths, strict=True) if s > strengths.max() / 4
    ]
    if len(ruled) < 2:
        raise InputError("The lines cover too little of the image. Choose a field that they cross from side to side.")
    across = np.array([_sharpened(strip, wave)[1] for strip in ruled])
    scatter = across.std(ddof=1) / abs(wave[1]) / math.sqrt(len(ruled))
    # All strips share the pull of uneven light and of harmonics on the peak, which fades with the number of lines.
    pull = 0.05 / (abs(wave[1]) * pixels.shape[1]) ** 2
    margin = math.hypot(stdtrit(len(ruled) - 1, 0.975) * scatter, 2 * pull)
    if margin > 0.05:
        raise InputError(_NO_RULING)
    size = pitch * math.hypot(*wave)
    return Estimate(size, size * (1 - margin), size * (1 + margin), "m")


def _tapered(pixels: Floats) -> Floats:
    window = np.outer(np.hanning(pixels.shape[0] + 2)[1:-1], np.hanning(pixels.shape[1] + 2)[1:-1])
    return (pixels - np.average(pixels, weights=window)) * window


def _amplitude(tapered: Floats, wave: Floats) -> complex:
    rows, columns = (np.exp(-2j * np.pi * f * np.arange(n)) for f, n in zip(wave, tapered.shape, strict=True))
    return rows @ (tapered @ columns.real + 1j * (tapered @ columns.imag))


def _ruling(pixels: Floats) -> Floats:
    """The fundamental's cycles per pixel, down and across, to the nearest bin of the spectrum."""
    tapered = _tapered(pixels)
    spectrum = np.abs(np.fft.rfft2(tapered))
    down, across = np.meshgrid(np.fft.fftfreq(pixels.shape[0]), np.fft.rfftfreq(pixels.shape[1]), indexing="ij")
    cycles = np.hypot(down * pixels.shape[0], across * pixels.shape[1])
    peak = np.unravel_index(np.argmax(np.where(cycles >= FEWEST_LINES - 1, spectrum, 0)), spectrum.shape)
    # A ruling stands out from other directions at its frequency; a bead's rings and noise do not.
    ring = spectrum[np.abs(cycles - cycles[peak]) <= 1.5]
    if not spectrum[peak] > 10 * np.median(ring) + 1e-9 * np.abs(pixels).sum():
        raise InputError(_NO_RULING)
    wave = _sharpened(pixels, np.array([down[peak], across[peak]]))
    # Thin lines have harmonics about as strong as their fundamental.
    for order in range(8, 1, -1):
        if cycles[peak] / order >= 2.5 and abs(_amplitude(tapered, wave / order)) > 0.5 * spectrum[peak]:
            wave = wave / order
            break
    if math.hypot(*(wave * pixels.shape)) < FEWEST_LINES - 0.1:
        raise InputError(_NO_RULING)
    return wave


def _sharpened(pixels: Floats, wave: Floats) -> Floats:
    """The top of the spectral peak near `wave`, between the bins."""
    from scipy.optimize import minimize

    tapered = _tapered(pixels)
    bins = 1 / np.array(pixels.shape)
    top = minimize(
        lambda shift: -abs(_amplitude(tapered, wave + shift * bins)),
        np.zeros(2),
        method="Nelder-Mead",
        options={"initial_simplex": [[0, 0], [0.3, 0], [0, 0.3]], "xatol": 1e-4, "fatol": np.inf},
    )
    return wave + top.x * bins
