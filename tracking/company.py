"""Tell two beads that overlap from one that the optics have drawn out."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .following import GROWN
from .images import circle_points, levelled
from .pixels import cut_window
from .roundness import whole_window
from .rows import Rows
from .template import Template
from .verdicts import inspect

OVAL, UNMENDED = 0.04, 0.02
"""The share of a look that has two ends, from which it is no sphere's: as it is, and after the best stretch."""
STRETCHES = np.linspace(-0.14, 0.14, 15)
"""Astigmatism makes an image longer by such a share, and narrower by as much."""
LOPSIDED = 0.0003
"""The share that is not round, from which a look has a direction."""
TURNING, SWING, LASTING = 0.15, 0.01, 0.3
"""The least part of a pair's turning that lasts a frame: over all clutter that does, over the energy of the pair's
motion, and over all of the turning."""
FEWEST_FRAMES = 12
SLIGHTLY_OVAL, OVER_NOISE, LOOKS = 0.0005, 10, 4
"""A look is watched if so large a share of it has two ends, so far above the noise, in so many frames at a time."""
WEAKER, ROUNDER = 0.92, 0.15
"""What a departure leaves, at most, of the look's contrast and of that share."""


def before_arrival(template: Template, frames: NDArray, rows: Rows) -> NDArray[np.bool_]:
    """The frames before the look grew stronger for good, in the same light, as when a second bead joins this one."""
    which, before = np.flatnonzero(np.isfinite(rows["x"])).tolist(), np.ones(len(frames), bool)

    def strength(index: int) -> float:
        x, y = float(rows["x"][index]), float(rows["y"][index])
        light = np.median(cut_window(frames[index], round(x), round(y), 2 * template.radius + 1)[[0, -1]])
        return inspect(frames[index], template, x, y)[1][0] / max(float(light), 1.0)

    if len(which) >= FEWEST_FRAMES:
        first = strength(which[0])
        if all(strength(index) > GROWN * first > 0 for index in which[-LOOKS:]):
            before[next(index for index in which if strength(index) > math.sqrt(GROWN) * first) :] = False
    return before


def is_pair(template: Template, frames: NDArray, rows: Rows, earlier: NDArray | None) -> bool:
    """Whether the look that was learned from these frames is that of two beads, as the `earlier` one was, if any."""
    if template.mean is None:
        return False
    # A close pair does not give itself away every time that it is learned, but neither bead leaves without a trace.
    if earlier is not None and _is_unchanged(template.mean, earlier):
        return True
    shares = _shares(_lobes(_centred(template)))
    if shares[2] > OVAL and _least_ovalness(template.mean) > UNMENDED:
        return True
    return 1 - shares[0] > LOPSIDED and _turns(template, frames, rows)


class Departure:
    """Two beads that overlap closely look like one with a little astigmatism, until one of them leaves."""

    def __init__(self, template: Template) -> None:
        self._radius, self._core = template.radius, template.core
        self._learned = _lobes(_centred(template) if template.mean is None else template.mean)
        shares = _shares(self._learned)
        self._is_oval = template.mean is not None and shares[2] > max(SLIGHTLY_OVAL, OVER_NOISE * shares[5:8].mean())
        self._looks: deque[NDArray[np.complex128]] = deque(maxlen=LOOKS)

    def add(self, frame: NDArray, x: float, y: float) -> None:
        if self._is_oval and math.isfinite(x):
            column, row = round(x), round(y)
            window = whole_window(frame, column, row, 2 * self._radius + 1, x, y, self._core)
            self._looks.append(_lobes(window, centre=complex(x - column, y - row)))

    @property
    def is_seen(self) -> bool:
        """Whether the look has become both weaker and round."""
        if len(self._looks) < LOOKS:
            return False
        # Products of different frames hold no noise.
        looks, learned = np.array(self._looks), _powers(self._learned)
        now = (_powers(looks.sum(axis=0)) - sum(map(_powers, looks))) / (LOOKS * (LOOKS - 1))
        return bool(now[0] < WEAKER**2 * learned[0] and now[2] * learned[0] < ROUNDER * learned[2] * now[0])


def _lobes(image: NDArray, stretch: complex = 0, centre: complex = 0) -> NDArray[np.complex128]:
    """By radius: the part that is round, that with one lobe, with two, and so on. Each is weighted by its area.

    With a `stretch` they are taken on ellipses, whose long axis lies at half of its angle.
    """
    middle = len(image) // 2
    radii = np.arange(0.5, (middle - 1) / (1 + abs(stretch)))
    down, across = circle_points(0, 0, radii)
    points = centre + across + 1j * down + stretch * (across - 1j * down)
    rim = np.linalg.norm(np.indices(image.shape) - middle, axis=0) > middle - 2
    values = ndimage.map_coordinates(levelled(image, rim), [middle + points.imag, middle + points.real], order=1)
    return np.sqrt(radii)[:, None] * np.fft.rfft(values)


def _powers(lobes: NDArray[np.complex128]) -> NDArray[np.float64]:
    powers = np.sum(np.abs(lobes) ** 2, axis=0)
    powers[1:] *= 2
    return powers


def _shares(lobes: NDArray[np.complex128]) -> NDArray[np.float64]:
    powers = _powers(lobes)
    return powers / max(powers.sum(), 1e-30)


def _is_unchanged(image: NDArray, earlier: NDArray) -> bool:
    lobes = _lobes(image), _lobes(earlier)
    now, before = (_powers(one[: min(map(len, lobes))]) for one in lobes)
    return bool(WEAKER**2 * before[0] < now[0] < before[0] / WEAKER**2 and now[2] > ROUNDER**2 * before[2])


def _least_ovalness(image: NDArray) -> float:
    direction = np.exp(-0.5j * np.angle(np.sum(_lobes(image)[:, 2] ** 2)))
    return min(float(_shares(_lobes(image, stretch * direction))[2]) for stretch in STRETCHES)


def _turns(template: Template, frames: NDArray, rows: Rows) -> bool:
    """What the optics do to a bead keeps its direction. The line between two beads swings as far as they move."""
    which = np.flatnonzero(np.isfinite(rows["x"]))
    if len(which) < FEWEST_FRAMES:
        return False
    bead, places = _centred(template), np.column_stack([rows["x"][which], rows["y"][which]])
    (down, across), (y, x) = np.array(np.gradient(bead)), np.indices(bead.shape) - template.radius
    inside = np.hypot(x, y) < template.radius - 2
    turn = _beyond(np.column_stack([across[inside], down[inside]]), (x * down - y * across)[inside])
    clutter = np.array(
        [inspect(frames[i], template, *place)[0][inside] for i, place in zip(which, places, strict=True)]
    )
    # Still dirt makes clutter that goes with the bead's place.
    places -= places.mean(axis=0)
    changing = _beyond(np.column_stack([np.ones(len(places)), places]), clutter)
    turning = changing @ turn / np.linalg.norm(turn)
    motion = template.wavenumber**2 * np.sum(places**2) / 2
    least = max(TURNING * np.vdot(changing[1:], changing[:-1]), SWING * motion, LASTING * turning @ turning)
    return bool(turning[1:] @ turning[:-1] > least)


def _centred(template: Template) -> NDArray[np.float64]:
    return template.beads[template.nodes // 2 * (template.nodes + 1)].astype(float)


def _beyond(basis: NDArray, values: NDArray) -> NDArray[np.float64]:
    """The values less their fit by the columns of the basis."""
    return values - basis @ np.linalg.lstsq(basis, values)[0]
