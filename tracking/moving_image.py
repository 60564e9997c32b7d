"""The gain of the positions where the frame's edge cuts the bead, from whatever pixels are visible.

A frame is a still image plus one that moves. Its change with the bead's place is the moving image's slope, and holds
nothing of the still one. That slope moves too. So the change of the change, over the slope of the change, is the true
displacement for each measured one, whatever either image looks like.

The changes come from a polynomial in the positions, which is fitted to a set of smooth modes of the pixels.
Noise in the positions does not bias the result, because the noise that misplaces a bead moves with it as well.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .images import taper
from .template import Template

Floats = NDArray[np.float64]

STRETCH = 32
"""Frames whose mean is taken out, and with it slow changes of focus and light."""
FEWEST_FRAMES, BATCH = 3 * STRETCH, 64 * STRETCH
"""Each batch is measured by itself, about the place where the bead then is."""
LEAST_DEGREE, MOST_DEGREE = 3, 10
"""Of the polynomial. The second would do for Gaussian motion of any size, but not for a drive or a drift."""
FINEST, MOST_MODES = 3.5, 16
"""The highest wavenumber of the modes, over the bead's, and their number along one axis."""
FADE = 3.0
"""Pixels over which the modes fade out, so that the slope of the pixels can be had from the slope of the modes."""
PRECISION = 0.003
"""Of a finding, however long the record."""


class MovingImage:
    def __init__(self) -> None:
        self._modes: list[NDArray] = []
        self._places: list[Floats] = []
        self._held = 0
        self._sums = np.zeros((2, 2))
        """Over the finished batches, by axis: the weights, and the weighted findings."""

    def add(self, frames: NDArray, readings: NDArray[np.void], template: Template) -> None:
        used = np.flatnonzero(np.isfinite(readings["window"]))
        while len(used):
            part, used = np.split(used, [min(BATCH - self._held, STRETCH)])
            places = np.column_stack([readings["x"][part], readings["y"][part]])
            if not self._held:
                self._aim(template, *places[0])
            windows = frames[:, self._rows, self._columns][part].astype(np.float32)
            self._modes.append(self._down @ windows @ self._across.T)
            self._places.append(places)
            self._held += len(part)
            if self._held == BATCH:
                self._sums, self._modes, self._places, self._held = self._with_batch(), [], [], 0

    def findings(self) -> tuple[Floats, Floats] | None:
        """1 / gain - 1 along x and along y, and the variance of each. `None` if the frames do not tell."""
        weights, found = self._with_batch()
        return (found / weights, 1 / weights + PRECISION**2) if weights.all() else None

    def _aim(self, template: Template, x: float, y: float) -> None:
        radius, finest = min(template.radius, int(4 * template.core + 4)), min(FINEST * template.wavenumber, 2)
        self._wavenumber = template.wavenumber
        self._rows, self._columns = (
            slice(max(0, round(place) - radius), min(size, round(place) + radius + 1))
            for place, size in ((y, template.height), (x, template.width))
        )
        self._down, self._across = (_modes(part.stop - part.start, finest) for part in (self._rows, self._columns))

    def _with_batch(self) -> Floats:
        count = self._held // STRETCH * STRETCH
        if count < FEWEST_FRAMES:
            return self._sums
        modes, places = np.concatenate(self._modes)[:count], np.concatenate(self._places)[:count]
        if not _centred(places).std(axis=0).min() > 1e-6:
            return self._sums
        needed = LEAST_DEGREE + self._wavenumber * np.ptp(places, axis=0).max()
        degree = int(min(needed, MOST_DEGREE, math.sqrt(count / 5)))
        found, variance = _measure(_centred(modes.astype(float)), places, degree)
        return self._sums + np.array([np.ones(2), found]) / variance


def _modes(size: int, finest: float) -> NDArray[np.float32]:
    """Orthonormal waves that fade out at both ends of so many pixels, and below them their slopes."""
    wavenumbers = np.pi / size * np.arange(min(2 + int(finest * size / np.pi), MOST_MODES))
    pixels = np.arange(size) + 0.5 + np.array([0, 1e-3, -1e-3])[:, None, None]
    fade = taper(np.abs(pixels - size / 2), size / 2 - FADE, size / 2 + 0.5)
    waves, after, before = np.cos(wavenumbers[:, None] * pixels) * fade
    strengths, mixes = np.linalg.eigh(waves @ waves.T)
    strong = strengths > 0.05 * strengths.max()
    mixes = (mixes[:, strong] / np.sqrt(strengths[strong])).T
    return np.concatenate([mixes @ waves, mixes @ (after - before) / 2e-3]).astype(np.float32)


def _measure(modes: Floats, places: Floats, degree: int) -> tuple[Floats, Floats]:
    """By axis: 1 / gain - 1, and its variance.

    In the subscripts, n counts frames, m modes and t terms. i is the axis of the first change, k that of the second,
    and j that of the slope.
    """
    count, rows, columns = len(modes), modes.shape[1] // 2, modes.shape[2] // 2
    values, by_x, by_y = (
        part.reshape(count, -1)
        for part in (modes[:, :rows, :columns], modes[:, :rows, columns:], modes[:, rows:, :columns])
    )
    terms, derivatives = _polynomial(places, degree)
    fit, first = np.linalg.pinv(terms), np.linalg.pinv(_centred(places))
    second = np.einsum("ktn,in->kit", derivatives, first) @ fit
    misses, free = values - terms @ (fit @ values), count - count // STRETCH - len(fit)
    change, slopes = first @ values, np.array([first @ by_x, first @ by_y])

    probes = _probes(slopes, change, misses.T @ misses / free, count)
    probes = np.tensordot(np.linalg.pinv(np.einsum("aim,jim->aj", probes, slopes)), probes, 1)
    found, errors = np.einsum("kim,kim->k", probes, second @ values) - 1, probes @ misses.T
    by_stretch = np.einsum("kin,kin->kn", second, errors).reshape(2, -1, STRETCH).sum(axis=2)
    # A few stretches may agree by luck, but no error is below that from the scatter of single frames.
    least = np.einsum("kab,kab->k", second @ second.transpose(0, 2, 1), errors @ errors.transpose(0, 2, 1)) / free
    return found, np.maximum((by_stretch**2).sum(axis=1), least) * (1 + 6 * STRETCH / count) + 1e-12


def _polynomial(places: Floats, degree: int) -> tuple[Floats, Floats]:
    """Its terms by frame, and their derivatives by axis, term and frame."""
    scale = np.ptp(places, axis=0)[:, None, None] / 2
    powers = np.array([(across, total - across) for total in range(1, degree + 1) for across in range(total + 1)])
    scaled, powers = (places - places.mean(axis=0)).T[:, None] / scale, powers.T[..., None]
    (x, y), (by_x, by_y) = scaled**powers, powers * scaled ** np.maximum(powers - 1, 0)
    return _centred((x * y).T), np.array([by_x * y, x * by_y]) / scale


def _probes(slopes: Floats, change: Floats, covariance: Floats, count: int) -> Floats:
    """The weights that read `slopes` best. They avoid what else varies, such as the focus, and are blind to `change`,
    which a gain that differs from place to place adds."""
    blind = np.eye(len(covariance)) - np.linalg.pinv(change) @ change
    strengths, patterns = np.linalg.eigh(blind @ covariance @ blind)
    by_chance = 1.5 * np.median(np.diag(covariance)) * (1 + math.sqrt(len(covariance) / count)) ** 2
    return slopes @ blind @ (patterns / np.maximum(strengths, by_chance + 1e-12)) @ patterns.T


def _centred(values: Floats) -> Floats:
    stretches = values.reshape(-1, STRETCH, *values.shape[1:])
    return (stretches - stretches.mean(axis=1, keepdims=True)).reshape(values.shape)
