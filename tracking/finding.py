"""Find beads of unknown size and polarity.

Whatever its rings, a bead's centre is a round spot, brighter or darker than what surrounds it. The image is blurred
by a ladder of widths. At each, the lesser of the two principal curvatures measures spots and ignores the ridges of
rings and scratches. A peak of those maps is a bead if the image is round about it.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import count, product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from .images import ROUNDING_NOISE, Image, circle_points, extent, grey_image, polar, robust_sd, room, white_noise
from .settings import Bead

SMALLEST_IMAGE = 12
MARGIN = 2
STRIP_PIXELS = 2**19
MOST_SPOTS = 5000
FAINTEST = 0.15
"""Of the strongest bead. Below it lie dust and the crossings of rings."""
FAINTEST_NEIGHBOUR = 0.5
"""Of a bead, for another within its rings."""
CORNERED = 0.04
"""A square, as in a camera's test image, has more even where the frame's edge cuts it."""


@dataclass(frozen=True)
class Scale:
    """The image blurred by `width` pixels, and sampled every `stride`."""

    width: float
    stride: int
    blurred: Image
    clutter: float
    """The SD of the Laplacian."""
    places: NDArray[np.intp]
    strengths: NDArray[np.float32]
    """About the contrast of a spot of this width, in grey levels, at the flat indices where it stands clear of the
    noise. Whole maps of a large image would take gigabytes."""

    def laplacian(self, row: int, column: int, reach: int = 0) -> NDArray:
        """In the square about a sample."""
        rows, columns = (np.arange(at - reach - 1, at + reach + 2) for at in (row, column))
        near = self.blurred[rows.clip(0, len(self.blurred) - 1)[:, None], columns.clip(0, self.blurred.shape[1] - 1)]
        return _curvatures(near, self.width / self.stride)[0]

    def laplacian_at(self, x: float, y: float) -> float:
        (row, down), (column, across) = divmod(y / self.stride, 1), divmod(x / self.stride, 1)
        return float([0, 1 - down, down] @ self.laplacian(int(row), int(column), 1) @ [0, 1 - across, across])


@dataclass(frozen=True, order=True)
class Spot:
    strength: float
    level: int
    row: int
    column: int


def find_beads(image: ArrayLike) -> list[Bead]:
    """The beads in an image, best first: strong, clear of the edge and of each other, and near the middle."""
    pixels = grey_image(image, np.float32)
    if min(pixels.shape) < SMALLEST_IMAGE:
        return []
    least = ROUNDING_NOISE if np.asarray(image).dtype.kind in "iu" else 1e-6 * float(np.abs(pixels).max()) + 1e-30
    noise = max(white_noise(pixels), least)
    scales = list(_scales(_without_hot_pixels(pixels, noise), noise))
    levels = [level for level in range(1, len(scales) - 1) if len(scales[level].places)]
    if not levels:
        return []
    beads = _lone_bead(pixels, scales, levels) or _crowd(pixels, scales, levels)
    return [beads[index] for index in np.argsort(-_merits(beads, pixels.shape), kind="stable")] if beads else []


def _without_hot_pixels(image: Image, noise: float) -> Image:
    around = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)
    high = ndimage.maximum_filter(image, footprint=around, mode="mirror")
    low = ndimage.minimum_filter(image, footprint=around, mode="mirror")
    return np.where(image - high > 3 * (high - low) + 5 * noise, (high + low) / 2, image)


def _scales(image: Image, noise: float) -> Iterator[Scale]:
    stride, blur, largest = 1, 0.0, min(64, min(image.shape) / 2.8)
    for level in count():
        width = 0.8 * 2 ** (level / 2)
        if width > 1.42 * largest:
            return
        image = ndimage.gaussian_filter(image, np.sqrt(width**2 - blur**2) / stride, mode="nearest")
        blur = width
        if width / stride > 4:
            image, stride = image[::2, ::2].copy(), 2 * stride
        faintest = 6 * 0.8 * noise / width  # 0.8 / width is the filter's norm
        yield Scale(width, stride, image, *_spots(image, width / stride, faintest))


def _spots(blurred: Image, width: float, faintest: float) -> tuple[float, NDArray[np.intp], NDArray[np.float32]]:
    """The last three fields of a `Scale`, from one strip of the image at a time."""
    (height, across), samples, places, strengths = blurred.shape, [], [], []
    padded, strip = np.pad(blurred, 1, mode="edge"), 1 + STRIP_PIXELS // across
    for top in range(0, height, strip):
        laplacian, strength = _curvatures(padded[top : top + strip + 2], width)
        rows, columns = np.nonzero(strength > faintest)
        inner = (
            (np.minimum(top + rows, columns) >= MARGIN) & (top + rows < height - MARGIN) & (columns < across - MARGIN)
        )
        places.append(((top + rows) * across + columns)[inner])
        strengths.append(strength[rows, columns][inner])
        samples.append(laplacian.ravel()[:: 1 + blurred.size // STRIP_PIXELS].copy())
    return float(robust_sd(np.concatenate(samples))), np.concatenate(places), np.concatenate(strengths)


def _curvatures(padded: Image, width: float) -> tuple[Image, Image]:
    """The sum of the two principal curvatures, and twice the lesser where they have one sign, inside a rim of 1."""
    xx, yy = np.diff(padded[1:-1], 2, axis=1), np.diff(padded[:, 1:-1], 2, axis=0)
    twice_xy = (padded[2:, 2:] + padded[:-2, :-2] - padded[2:, :-2] - padded[:-2, 2:]) / 2
    unit = 2 * width**2
    return unit * (xx + yy), unit * (np.abs(xx + yy) - np.sqrt((xx - yy) ** 2 + twice_xy**2))


def _lone_bead(image: Image, scales: list[Scale], levels: list[int]) -> list[Bead]:
    """The strongest spot, if it is a bead and nothing lies outside it."""
    level = max(levels, key=lambda level: scales[level].strengths.max())
    best, across = scales[level].strengths.argmax(), scales[level].blurred.shape[1]
    spot = Spot(float(scales[level].strengths[best]), level, *divmod(int(scales[level].places[best]), across))
    bead = _bead_at(image, scales, spot)
    if bead is None:
        return []
    for scale in (scales[level] for level in levels):
        rows, columns = np.divmod(scale.places, scale.blurred.shape[1])
        distance = np.hypot(columns * scale.stride - bead.x, rows * scale.stride - bead.y)
        if (scale.strengths > np.maximum(FAINTEST * spot.strength, _shadow(bead, distance - scale.width))).any():
            return []
    return [bead]


def _crowd(image: Image, scales: list[Scale], levels: list[int]) -> list[Bead]:
    spots = [spot for level in levels for spot in _peaks(scales[level], level)]
    beads: list[Bead] = []
    shadows = np.zeros(image.shape, np.float32)
    for spot in sorted(spots, reverse=True)[:MOST_SPOTS]:
        if beads and spot.strength < FAINTEST * abs(beads[0].contrast):
            break
        scale = scales[spot.level]
        shadow = shadows[spot.row * scale.stride, spot.column * scale.stride]
        # Where the rings of two beads cross, they make a strong spot of the other sign.
        if spot.strength <= shadow or (shadow and scale.laplacian(spot.row, spot.column) * beads[0].contrast > 0):
            continue
        if bead := _bead_at(image, scales, spot):
            beads.append(bead)
            _cast(shadows, bead)
    return beads


def _peaks(scale: Scale, level: int) -> list[Spot]:
    """The places that are as strong as all eight about them."""
    places, strengths, across = scale.places, scale.strengths, scale.blurred.shape[1]
    for offset in (1, across - 1, across, across + 1, -1, 1 - across, -across, -across - 1):
        at = np.searchsorted(scale.places, places + offset).clip(max=len(scale.places) - 1)
        kept = (scale.places[at] != places + offset) | (scale.strengths[at] <= strengths)
        places, strengths = places[kept], strengths[kept]
    strongest = np.argsort(-strengths, kind="stable")[:MOST_SPOTS]
    return [Spot(float(strengths[index]), level, *divmod(int(places[index]), across)) for index in strongest]


def _shadow(bead: Bead, distance: Image) -> Image:
    """The strength up to which a spot so far from a bead is a part of it."""
    return np.select([distance < 2.5 * bead.core, distance < 1.3 * bead.radius], [np.inf, FAINTEST_NEIGHBOUR], 0) * abs(
        bead.contrast
    )


def _cast(shadows: NDArray[np.float32], bead: Bead) -> None:
    reach = int(1.3 * bead.radius) + 2
    top, left = max(0, int(bead.y) - reach), max(0, int(bead.x) - reach)
    part = shadows[top : int(bead.y) + reach, left : int(bead.x) + reach]
    rows, columns = np.indices(part.shape)
    np.maximum(part, _shadow(bead, np.hypot(left + columns - bead.x, top + rows - bead.y)), out=part)


def _bead_at(image: Image, scales: list[Scale], spot: Spot) -> Bead | None:
    finer, scale, coarser = scales[spot.level - 1 : spot.level + 2]
    near = scale.laplacian(spot.row, spot.column, 1)
    x, y = (spot.column + _vertex(near[1])) * scale.stride, (spot.row + _vertex(near[:, 1])) * scale.stride
    across_scales = np.array([s.laplacian_at(x, y) for s in (finer, scale, coarser)])
    below, _, above = across_scales / across_scales[1]
    core = scale.width * 2 ** (_vertex(across_scales) / 2)
    widths = min(image.shape) / core
    # A bead may fill a ROI, where the illumination varies little.
    illumination = widths < 5 and (min(image.shape) > 128 or spot.strength < 0.2 * np.median(image))
    if below > 1.25 or above > 1.05 or illumination:
        return None
    detail = scales[max(0, spot.level - 2)]
    # The frame's edge draws a spot's peak aside, so there the roundest place nearby is taken.
    height, width = image.shape
    shifts = [
        np.linspace(-0.5, 0.5, 7) * core if min(at, size - 1 - at) < 2 * core else [0]
        for at, size in ((x, width), (y, height))
    ]
    places = [(x + across, y + down) for across, down in product(*shifts)]
    roundness, (x, y) = max((_roundness(detail, *place, core), place) for place in places)
    # Compression and dirt make blotches well above the pixel noise. A bead stands out from them, unless it fills the
    # image and so is the clutter itself.
    fills_image = widths < 30 and roundness > (0.9 if widths < 15 and len(places) == 1 else 0.98)
    if roundness < 0.5 or (spot.strength < 5 * scale.clutter and not fills_image):
        return None
    if core > 2 and _cornered(image, x, y, core) > CORNERED:
        return None
    radius = max(2 * core, extent(image, x, y, core, 0.95))
    return Bead(float(x), float(y), float(radius), float(np.copysign(spot.strength, -near[1, 1])), float(core))


def _roundness(scale: Scale, x: float, y: float, core: float) -> float:
    """The share of the variance about a point that depends only on the distance, in what the image shows of it."""
    x, y, radii = x / scale.stride, y / scale.stride, np.linspace(0.25, 2.5, 10) * core / scale.stride
    if room(scale.blurred.shape, x, y) < 0:
        return 0.0
    circles, means, seen = _circles(scale.blurred, x, y, radii)
    return float(means[seen].var() / max(circles[seen].var(), 1e-30))


def _cornered(image: Image, x: float, y: float, core: float) -> float:
    """The share of the variance about a point that has four corners, in the image itself: blur hides them."""
    circles, means, seen = _circles(image, x, y, np.linspace(0.5, 1.8, 10) * core)
    powers = (np.abs(np.fft.rfft((circles - means) * seen)) ** 2 / seen.sum(axis=1, keepdims=True).clip(1)).sum(axis=0)
    from_noise = 2 * np.median(powers[5:12])
    return float(2 * (powers[4] - from_noise) / seen.sum() / max(circles[seen].var(), 1e-30))


def _circles(image: Image, x: float, y: float, radii: Image) -> tuple[Image, Image, NDArray[np.bool_]]:
    """The image on circles about a point, each circle's mean at each of its points, and which lie in the image."""
    rows, columns = circle_points(x, y, radii)
    circles, seen = polar(image, x, y, radii), room(image.shape, columns, rows) > -0.5
    means = (circles * seen).sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    return circles, np.broadcast_to(means, seen.shape), seen


def _vertex(values: Image) -> float:
    """Where the parabola through three values turns, counted from the middle one."""
    before, middle, after = values
    bend = before - 2 * middle + after
    return max(-1.0, min(1.0, (before - after) / (2 * bend))) if bend * middle < 0 else 0.0


def _merits(beads: list[Bead], shape: tuple[int, ...]) -> Image:
    x, y, radius, contrast, core = np.array([astuple(bead) for bead in beads]).T
    strength = np.abs(contrast) * np.sqrt(core)
    whole = np.minimum(1, room(shape, x, y) / radius) ** 2
    central = 1 - 0.5 * np.hypot(x / shape[1] - 0.5, y / shape[0] - 0.5)
    rivals = [
        np.sum((np.hypot(x - bead.x, y - bead.y) < 1.5 * (radius + bead.radius)) & (strength > own / 2)) - 1
        for bead, own in zip(beads, strength, strict=True)
    ]
    return strength * whole * central * np.where(rivals, 0.75, 1)
