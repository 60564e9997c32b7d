"""The pixel size, from an image of lines of known spacing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage, special

from .errors import TrackingError
from .images import Image, grey_image

FEWEST_LINES = 4
SHORTEST_PERIOD = 4.0
BIN = 0.25
"""Of the profile across the lines, in pixels."""
NO_GRATING = (
    f"No graticule is seen. It takes at least {FEWEST_LINES} evenly spaced lines in focus and clear of its edge, "
    f"{SHORTEST_PERIOD:g} pixels or more apart."
)


@dataclass(frozen=True)
class PixelCalibration:
    pixel_size: float
    """Metres in the sample per pixel."""
    uncertainty: float
    """Its standard deviation."""
    period: float
    """Pixels from one line to the next, at right angles to them."""
    angle: float
    """Of that direction from the x axis towards y, in radians."""
    lines: int


def calibrate_pixel_size(image: ArrayLike, spacing: float, spacing_uncertainty: float = 0.0) -> PixelCalibration:
    """`spacing` is that of the finest lines, in metres. They may be tilted, dark or bright, and of unequal length."""
    if not 0 < spacing < np.inf or not 0 <= spacing_uncertainty < np.inf:
        raise TrackingError("The graticule's spacing must be a positive length, and its uncertainty not negative.")
    pixels = grey_image(image)
    if min(pixels.shape) < 16 or np.ptp(pixels) == 0:
        raise TrackingError(NO_GRATING)
    contrast = _flattened(pixels)
    angle = _direction(contrast)
    profile = _profile(contrast, angle)
    numbers, centres = _line_centres(profile, _rough_period(profile))
    (period, _), covariance = np.polyfit(numbers, centres, 1, cov=True)
    scatter = np.std(centres - np.polyval(np.polyfit(numbers, centres, 1), numbers))
    if scatter > 0.04 * period:
        raise TrackingError(NO_GRATING)
    # Distortion shows as a bend, which does not average out over the lines as their scatter does.
    bend = np.polyfit(numbers, centres, 2)[0] * np.ptp(numbers) / np.sqrt(3)
    # Few lines give only a rough idea of their scatter.
    variance = covariance[0, 0] * (special.stdtrit(len(numbers) - 2, 0.975) / 1.96) ** 2
    relative = np.sqrt((variance + bend**2) / period**2 + (spacing_uncertainty / spacing) ** 2)
    size = float(spacing / period)
    return PixelCalibration(size, float(size * relative), float(period), angle, len(numbers))


def _flattened(image: Image) -> Image:
    """The image over its illumination, taken as a polynomial surface, which cannot follow the lines."""
    y, x = (np.polynomial.legendre.legvander(np.linspace(-1, 1, size), 3) for size in image.shape)
    light = y @ (np.linalg.pinv(y) @ image @ np.linalg.pinv(x).T) @ x.T
    return (image - light) / np.maximum(light, 0.2 * np.abs(light).max())


def _direction(contrast: Image) -> float:
    """Of the strongest wave. Any harmonic of the lines will do."""
    height, width = contrast.shape
    windowed = contrast * np.outer(np.hanning(height), np.hanning(width))
    fy, fx = fft.fftfreq(height), fft.rfftfreq(width)
    frequency = np.hypot(fy[:, None], fx)
    cycles = np.hypot(fy[:, None] * height, fx * width)
    # The weight favours the lines over the outline of the patch that they fill.
    power = np.abs(np.asarray(fft.rfft2(windowed))) ** 2 * frequency * (cycles >= FEWEST_LINES - 1)
    row, column = np.unravel_index(np.argmax(power * (frequency <= 1 / SHORTEST_PERIOD)), power.shape)
    other_directions = np.abs(frequency - frequency[row, column]) < 1.5 / min(height, width)
    if power[row, column] <= 40 * np.median(power[other_directions & (cycles >= FEWEST_LINES - 1)]):
        raise TrackingError(NO_GRATING)
    best_y, best_x = fy[row], fx[column]
    for span in (1, 1 / 8, 1 / 64):
        near_y, near_x = (f + np.linspace(-span, span, 17) / n for f, n in ((best_y, height), (best_x, width)))
        waves_y, waves_x = (
            np.exp(2j * np.pi * np.outer(f, np.arange(n))) for f, n in ((near_y, height), (near_x, width))
        )
        row, column = divmod(int(np.abs(waves_y @ windowed @ waves_x.T).argmax()), 17)
        best_y, best_x = near_y[row], near_x[column]
    return float((np.arctan2(best_y, best_x) + np.pi / 2) % np.pi - np.pi / 2)


def _profile(contrast: Image, angle: float) -> NDArray[np.float64]:
    """The mean along the lines, signed so that they are peaks. The image's corners hold too few pixels to count."""
    y, x = np.indices(contrast.shape)
    place = (x * np.cos(angle) + y * np.sin(angle)).ravel() / BIN
    lower, upper_share = np.divmod(place - place.min(), 1)
    bins = np.concatenate([lower, lower + 1]).astype(int)
    shares = np.concatenate([1 - upper_share, upper_share])
    sums, counts = (
        ndimage.gaussian_filter1d(np.bincount(bins, shares * values), 0.7 / BIN)
        for values in (np.tile(contrast.ravel(), 2), 1)
    )
    first, last = np.flatnonzero(counts > 0.3 * counts.max())[[0, -1]]
    profile = sums[first:last] / counts[first:last]
    return profile if np.mean((profile - profile.mean()) ** 3) > 0 else -profile


def _rough_period(profile: NDArray[np.float64]) -> float:
    """The first strong repeat. The spectrum's peak may be a harmonic, and the best repeat every fifth, longer line."""
    detail = profile - ndimage.gaussian_filter1d(profile, len(profile) / 16)
    repeats = np.asarray(fft.irfft(np.abs(np.asarray(fft.rfft(detail, 2 * len(detail)))) ** 2))
    repeats = repeats[: len(detail) // (FEWEST_LINES - 1)] / max(repeats[0], 1e-300)
    peaks = 1 + np.flatnonzero((repeats[1:-1] > repeats[:-2]) & (repeats[1:-1] >= repeats[2:]))
    if not len(peaks) or repeats[peaks].max() < 0.5:
        raise TrackingError(NO_GRATING)
    period = float(peaks[repeats[peaks] > 0.6 * repeats[peaks].max()][0])
    if period * BIN < SHORTEST_PERIOD - BIN:
        raise TrackingError(NO_GRATING)
    return period


def _line_centres(profile: NDArray[np.float64], period: float) -> tuple[NDArray, NDArray]:
    """Each whole line's number, and its centre in pixels."""
    lines = ndimage.gaussian_filter1d(profile, period / 8) - ndimage.gaussian_filter1d(profile, period / 3)
    peaks = np.flatnonzero(lines == ndimage.maximum_filter1d(lines, int(1.2 * period)))
    peaks = peaks[(peaks > 0.6 * period) & (peaks < len(lines) - 1 - 0.6 * period)]
    if len(peaks) >= FEWEST_LINES:
        peaks = peaks[lines[peaks] > 0.25 * np.sort(lines[peaks])[-FEWEST_LINES]]
    if len(peaks) < FEWEST_LINES:
        raise TrackingError(NO_GRATING)
    before, top, after = lines[peaks - 1], lines[peaks], lines[peaks + 1]
    centres = (peaks + (before - after) / (2 * (before - 2 * top + after))) * BIN
    gaps = np.diff(centres) / np.median(np.diff(centres))
    numbers = np.concatenate([[0], np.cumsum(np.rint(gaps))])
    if len(numbers) < 0.8 * (numbers[-1] + 1) or abs(np.median(np.diff(peaks)) / period - 1) > 0.1:
        raise TrackingError(NO_GRATING)
    # The outermost lines have a neighbour on one side only, which pulls at them.
    inner = slice(1, -1) if len(numbers) >= FEWEST_LINES + 2 else slice(None)
    return numbers[inner], centres[inner]
