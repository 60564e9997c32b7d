"""Two positions that need no template: the centroid, and the centre of radial symmetry.

Each is repeated with its window centred on its last answer. A window that stays put pulls the answer towards itself,
and that is why the textbook forms of both read displacements short.
"""

import numpy as np
from numpy.typing import NDArray

from .pixels import Pixels, cut_window, pixels_to_edge, summing_kernel


@summing_kernel
def refine(pixels: Pixels, frames: NDArray[np.intp], positions: NDArray[np.float64], radius: int, radial: bool) -> None:
    """Move each (x, y) of `positions`, which is near the bead in that frame, to its centre. NaN if there is none."""
    for index, frame in enumerate(frames):
        x, y = centre(pixels, frame, positions[index, 0], positions[index, 1], radius, radial)
        positions[index, 0], positions[index, 1] = x, y


@summing_kernel
def centre(pixels: Pixels, frame: int, x: float, y: float, radius: int, radial: bool) -> tuple[float, float]:
    column, row = round(x), round(y)
    radius = max(3, min(radius, pixels_to_edge(pixels, column, row)))
    half = radius + 2
    planes = np.zeros((3, 2 * half + 1, 2 * half + 1), np.float32)
    window, first, second = planes[0], planes[1], planes[2]
    cut_window(pixels, frame, column, row, window)
    if radial:
        _gradients(window, first, second)
    else:
        _contrast(window, radius, first)
    x, y = x - column + half, y - row + half
    for _ in range(12):
        step_x, step_y = _radial_step(first, second, x, y, radius) if radial else _centroid_step(first, x, y, radius)
        x, y = x + step_x, y + step_y
        if not abs(step_x) + abs(step_y) > 1e-3:
            break
    if abs(x - half) < 0.5 * radius and abs(y - half) < 0.5 * radius:
        return x + column - half, y + row - half
    return np.nan, np.nan


@summing_kernel
def _contrast(window: NDArray[np.float32], radius: int, mass: NDArray[np.float32]) -> None:
    """The squared difference from the background: it suits either polarity, and needs no threshold."""
    half, total, count = len(window) // 2, 0.0, 0
    for j in range(len(window)):
        for i in range(len(window)):
            on_rim = (0.75 * radius) ** 2 <= (i - half) ** 2 + (j - half) ** 2 <= radius**2
            total += window[j, i] * on_rim
            count += on_rim
    for j in range(len(window)):
        for i in range(len(window)):
            mass[j, i] = (window[j, i] - total / count) ** 2


@summing_kernel
def _centroid_step(mass: NDArray[np.float32], x: float, y: float, radius: int) -> tuple[float, float]:
    """A Newton step towards Σ mass · w · d = 0, with the window w = (1 - (d / radius)⁴)²."""
    one, scale = np.float32(1), np.float32(1 / radius**2)
    moment_x = moment_y = stiffness = np.float32(0)
    for j in range(len(mass)):
        dy = np.float32(j - y)
        for i in range(len(mass)):
            dx = np.float32(i) - np.float32(x)
            fourth = ((dx * dx + dy * dy) * scale) ** 2
            edge = max(one - fourth, np.float32(0))
            moment_x += mass[j, i] * edge * edge * dx
            moment_y += mass[j, i] * edge * edge * dy
            stiffness += mass[j, i] * edge * (edge - np.float32(4) * fourth)
    return float(moment_x / stiffness), float(moment_y / stiffness)


@summing_kernel
def _gradients(window: NDArray[np.float32], along_x: NDArray[np.float32], along_y: NDArray[np.float32]) -> None:
    """Scharr's operator, which errs least in direction."""
    side, middle = np.float32(3), np.float32(10)
    for j in range(len(window) - 2):
        above, level, below = window[j], window[j + 1], window[j + 2]
        for i in range(len(window) - 2):
            rising, falling = below[i + 2] - above[i], above[i + 2] - below[i]
            along_x[j + 1, i + 1] = side * (rising + falling) + middle * (level[i + 2] - level[i])
            along_y[j + 1, i + 1] = side * (rising - falling) + middle * (below[i + 1] - above[i + 1])


@summing_kernel
def _radial_step(
    along_x: NDArray[np.float32], along_y: NDArray[np.float32], x: float, y: float, radius: int
) -> tuple[float, float]:
    """To the point nearest to the lines along all gradients (Parthasarathy, Nature Methods 9, 724, 2012)."""
    one, scale = np.float32(1), np.float32(1 / radius**2)
    xx = xy = yy = pull_x = pull_y = np.float32(0)
    for j in range(len(along_x)):
        dy = np.float32(j - y)
        for i in range(len(along_x)):
            dx, gx, gy = np.float32(i) - np.float32(x), along_x[j, i], along_y[j, i]
            weight = max(one - (dx * dx + dy * dy) * scale, np.float32(0)) ** 2
            miss = weight * (gy * dx - gx * dy)
            xx, xy, yy = xx + weight * gy * gy, xy - weight * gx * gy, yy + weight * gx * gx
            pull_x, pull_y = pull_x + gy * miss, pull_y - gx * miss
    a, b, c = np.float64(xx), np.float64(xy), np.float64(yy)
    return (c * pull_x - b * pull_y) / (a * c - b * b), (a * pull_y - b * pull_x) / (a * c - b * b)
