"""Round modes about the bead, as on a drum, through which the derivatives of an image are read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .images import taper
from .roundness import Visible

EDGE_FADE = 6
"""Pixels over which the modes fade out towards an edge of the frame that cuts them."""


class Modes(NamedTuple):
    """The first three are by mode, direction and pixel."""

    gradients: NDArray[np.float32]
    """Along x and y. They are orthonormal."""
    curvatures: NDArray[np.float32]
    """Along xx, xy and yy."""
    thirds: NDArray[np.float32]
    """Along xxx, xxy, xyy and yyy."""
    offsets: NDArray[np.float64]
    """Images of each pixel's x and y from the centre."""


def drum_modes(radius: int, visible: Visible, x: float, y: float, finest: float) -> Modes:
    """About (x, y) from the middle pixel, and up to the wavenumber `finest`."""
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
    shapes = (special.j0(zeros[:, None, None] * distance / radius) * fade).astype(np.float32)
    by_x = np.fft.irfft(2j * np.pi * np.fft.rfftfreq(size) * np.fft.rfft(np.eye(size)), size).astype(np.float32)
    orders: list[NDArray] = [shapes[:, None]]
    for _ in range(3):
        orders.append(np.concatenate([orders[-1] @ by_x, by_x.T @ orders[-1][:, -1:]], axis=1))
    seen = np.s_[..., top : bottom + 1, left : right + 1]
    images = np.concatenate(orders[1:], axis=1)[seen].reshape(len(zeros), 9, -1)
    images -= images.mean(axis=2, keepdims=True)
    gradients = images[:, :2].reshape(len(zeros), -1)
    strengths, mixes = np.linalg.eigh(gradients @ gradients.T)
    strong = strengths > 0.02 * strengths.max()
    images = np.tensordot((mixes[:, strong] / np.sqrt(strengths[strong])).T, images, 1)
    first, second, third = (np.ascontiguousarray(part, np.float32) for part in np.split(images, [2, 5], axis=1))
    return Modes(first, second, third, np.array([across - x, down - y])[seen])
