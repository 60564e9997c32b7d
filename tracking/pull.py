"""The pull of a still pattern beside a stiff trap, by which it shifts all positions.

The pattern shifts the mean image, but not the image's change with position. So the two have different centres. That
shows in proportion to the bead's displacement, whereas the gain shows only in proportion to its square.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .drum import Modes
from .images import graininess

PART = 16
"""Frames that count as independent of the next so many."""
TERMS = 5
SIGNIFICANT = 10.5
"""The square of the pull over its error that chance passes once in 200 times."""
FINEST = 0.002
"""The precision in pixels, however long the record."""
BY_MOTION, BY_NOISE = 0.25, 1.0
"""A clean bead's change differs from its slope if it moves far, and if its noise is not small."""
OFF_CENTRE = 0.1
"""Pixels by which the modes miss the centre of a bead that is not quite round."""


class Pull:
    """A running regression on a quadratic in the bead's place, of what the mean's slope leaves of the curvatures."""

    def __init__(self, modes: Modes, wavenumber: float, farthest: float) -> None:
        self._modes, self._wavenumber, self._farthest = modes, wavenumber, farthest
        self._probes = modes.curvatures.reshape(-1, modes.curvatures.shape[2])
        self._moments = np.zeros((TERMS + len(self._probes),) * 2)
        self._parts: list[NDArray[np.float64]] = []
        self._total, self._frames = np.zeros(self._probes.shape[1]), 0
        self._aside = 0.0
        """The sum over the frames of the square of their stretch's distance from the modes' centre."""
        x, y = modes.offsets.reshape(2, -1)
        rim = x * x + y * y > np.median(x * x + y * y)
        self._plane = np.linalg.pinv(np.column_stack([rim, rim * x, rim * y]))
        bowl = modes.curvatures[:, 0] @ x**2
        self._curved = np.kron(np.outer(bowl, bowl), np.eye(3)) / (bowl @ bowl)

    def add(self, windows: NDArray[np.float32], places: NDArray[np.float64], used: NDArray[np.bool_]) -> None:
        """One stretch, whose mean is taken out: the windows by frame and pixel, and the places by axis and frame."""
        if (count := int(used.sum())) < len(used) / 2:
            return
        weights = used / count
        centre = places @ weights
        x, y = places = (places - centre[:, None]) * used
        if (x * x + y * y).max() > self._farthest**2:
            return
        mean = weights.astype(np.float32) @ windows
        left = self._probes @ windows.T - self._slopes(mean).T @ places
        values = np.concatenate([places, [x * x, x * y, y * y], left])
        values = (values - (values @ weights)[:, None]) * used
        parts = values.reshape(len(values), -1, PART).transpose(1, 0, 2)
        self._moments += values @ values.T
        self._parts.append(parts[:, :TERMS] @ parts.transpose(0, 2, 1))
        self._total += count * mean
        self._aside += count * centre @ centre
        self._frames += count

    def length(self, noise: float) -> float:
        """In pixels, or 0 if chance explains it. `noise` is that of a position."""
        moments, probes = self._moments, len(self._probes)
        if (free := self._frames - len(self._parts) - TERMS) < 2 * probes or not np.linalg.det(moments[:2, :2]) > 0:
            return 0.0
        inverse = np.linalg.pinv(moments[:TERMS, :TERMS], 1e-13, hermitian=True)
        misses = np.concatenate([-inverse @ moments[:TERMS, TERMS:], np.eye(probes)])
        scatter = misses.T @ moments @ misses / free
        scatter += (1e-4 * np.median(np.diag(scatter)) + 1e-9) * np.eye(probes)
        # Weights that are fitted to the scatter seem better than they are.
        chance = np.kron(inverse[:2, :2], scatter) * (free / (free - probes)) ** 2

        mean = (self._total / self._frames).reshape(self._modes.offsets.shape[1:])
        # What a unit of pull along each axis would do to the findings.
        signs = np.array([self._slopes(slope.ravel()).ravel() for slope in np.gradient(mean)[::-1]])
        light = np.kron(np.eye(2), self._uneven_light(mean, np.trace(chance)))
        weighted = np.linalg.solve(chance + light, signs.T).T
        levers = np.linalg.pinv(weighted @ signs.T) @ weighted
        pull, covariance = levers @ misses[:2].ravel(), levers @ chance @ levers.T
        if not _stands_out(pull, covariance):
            return 0.0

        # Noise may last from frame to frame. A few parts may also agree by luck, so they only ever raise the error.
        by_term = np.einsum("jt,ijp->itp", inverse[:2], levers.reshape(2, 2, -1)) @ misses.T
        by_part = np.concatenate(self._parts).reshape(-1, by_term[0].size) @ by_term.reshape(2, -1).T
        covariance *= max(1, np.sum(by_part**2) / (np.trace(covariance) + 1e-30))
        covariance += levers @ light @ levers.T + self._by_pixels(levers, mean)
        # Off the bead's centre, any other difference between the change and the slope looks like a pull.
        spread = np.trace(moments[:2, :2]) / self._frames
        unlike = BY_MOTION * self._wavenumber**2 * spread + BY_NOISE * noise**2 / spread
        floor = FINEST**2 + unlike**2 * (self._aside / self._frames + OFF_CENTRE**2)
        return math.hypot(*pull) if _stands_out(pull, covariance + floor * np.eye(2)) else 0.0

    def _slopes(self, image: NDArray) -> NDArray:
        """How each probe's sum changes as the image moves, by axis and probe."""
        thirds = self._modes.thirds @ image.astype(np.float32)
        return np.array([thirds[:, :3].ravel(), thirds[:, 1:].ravel()])

    def _uneven_light(self, mean: NDArray[np.float64], chance: float) -> NDArray[np.float64]:
        """As a covariance of the findings along one axis. A tilt makes the bead brighter on one side, and a curved
        profile is a pattern, but far too smooth for a copy of the bead."""
        level, *tilt = self._plane @ mean.ravel()
        brighter = 2 * math.hypot(*tilt) / max(level, 1) * (self._probes @ mean.ravel())
        return np.outer(brighter, brighter) + chance * self._curved

    def _by_pixels(self, levers: NDArray[np.float64], mean: NDArray[np.float64]) -> NDArray[np.float64]:
        """The covariance from uneven pixels, which pull too but hardly change the gain."""
        thirds, by_axis = self._modes.thirds, levers.reshape(2, 2, -1, 3)
        weights = np.zeros((2, len(thirds), 4), np.float32)
        weights[..., :3] += by_axis[:, 0]
        weights[..., 1:] += by_axis[:, 1]
        images = np.tensordot(weights, thirds).reshape(2, *mean.shape)[:, 1:-1, 1:-1] * graininess(mean)
        return np.tensordot(images, images, ((1, 2), (1, 2)))


def _stands_out(pull: NDArray[np.float64], covariance: NDArray[np.float64]) -> bool:
    return bool(pull @ np.linalg.solve(covariance + 1e-12 * np.eye(2), pull) > SIGNIFICANT)
