"""Small measurements on one image, shared by the finder, the learner and the meters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from .errors import TrackingError

Image = NDArray[np.float64]

SPOKES = 48
ROUNDING_NOISE = 12**-0.5


def grey_image(image: ArrayLike, dtype: type[np.floating] = np.float64) -> NDArray:
    pixels = np.asarray(image, dtype)
    if pixels.ndim != 2 or not pixels.size:
        raise TrackingError(f"Expected one grey image, not an array of shape {pixels.shape}.")
    if not np.isfinite(pixels).all():
        raise TrackingError("The image holds pixels that are not finite numbers.")
    return pixels


def robust_sd(values: NDArray, axis: int | None = None) -> NDArray[np.float64]:
    return 1.4826 * np.median(np.abs(values - np.median(values, axis, keepdims=True)), axis)


def graininess(images: NDArray) -> Image:
    """The finest detail at each inner pixel: white noise keeps its variance, and what the optics drew vanishes."""
    return np.diff(np.diff(images, 2, axis=-1), 2, axis=-2) / 6


def white_noise(image: Image) -> float:
    """The SD of pixel noise. The mean stands in for a median, which is zero in a nearly black image."""
    return 1.25 * float(np.abs(graininess(image)).mean())


def circle_points(x: float, y: float, radii: NDArray[np.float64]) -> tuple[Image, Image]:
    """Rows and columns on circles about a point, one row a radius."""
    angles = np.arange(SPOKES) * 2 * np.pi / SPOKES
    return y + np.outer(radii, np.sin(angles)), x + np.outer(radii, np.cos(angles))


def polar(image: Image, x: float, y: float, radii: NDArray[np.float64]) -> Image:
    """The image at `circle_points`."""
    return ndimage.map_coordinates(image, circle_points(x, y, radii), output=np.float64, order=1, mode="nearest")


def extent(image: Image, x: float, y: float, core: float, share: float) -> float:
    """The radius that holds a share of the bead's information on position, which lies in its radial slopes.

    Medians around each circle ignore neighbours and dirt, and the bead ends at the first wide gap between its rings.
    """
    step = max(1.0, core / 4)
    radii = np.arange(0, 14 * core + 8, step)
    slopes = np.diff(polar(image, x, y, radii), axis=0)
    radii = radii[1:]
    slope = np.median(slopes, axis=1)
    error = robust_sd(slopes, axis=1) / np.sqrt(np.minimum(SPOKES, 2 * np.pi * radii))
    real = (np.abs(slope) > 3.5 * error) | (radii <= 2 * core)
    last_real = np.maximum.accumulate(np.where(real, radii, 0))
    inside = np.logical_and.accumulate(radii - last_real <= core + 2)
    information = np.cumsum(radii * slope**2 * (real & inside))
    return float(radii[np.searchsorted(information, share * information[-1])])


def levelled(image: Image, where: NDArray[np.bool_]) -> Image:
    """Less the plane that fits the given pixels."""
    plane = np.stack([np.ones(image.shape), *np.indices(image.shape)], axis=-1)
    return image - plane @ np.linalg.lstsq(plane[where], image[where])[0]


def room(shape: tuple[int, ...], x: Any, y: Any) -> Any:
    """The distance from each point to the nearest outermost pixel."""
    return np.min([x, y, shape[-1] - 1 - x, shape[-2] - 1 - y], axis=0)


def taper(distance: NDArray[np.float64], start: float, end: float) -> Image:
    """1 up to `start` and 0 from `end`, with two continuous derivatives."""
    t = np.clip((end - distance) / (end - start), 0, 1)
    return t**3 * (10 - 15 * t + 6 * t**2)
