"""Say why a window no longer matches the learned bead: a change of focus is round, and a second bead is not."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Inspection = tuple[float, float, float, float]
"""The bead's amplitude; the round change and the rest, as shares of the round energy; and the SD of that last share."""


def inspect_window(
    window: NDArray[np.float32], bead: NDArray[np.float32], x: float, y: float, step_x: float, step_y: float
) -> Inspection:
    """Split a window into the bead, a tilt of the light, a round change and the rest. `window` becomes that rest.

    The bead lies at (x, y) from the middle pixel, which is (step_x, step_y) beyond where `bead` shows it.
    """
    size, whole, image = len(window), window.reshape(-1), bead.reshape(-1)
    inside, across, down = _disc(size)
    values, expected = whole[inside].astype(float), image[inside].astype(float)
    values -= values.sum() / len(inside)
    expected -= expected.sum() / len(inside)
    energy = expected @ expected + 1e-30
    amplitude = values @ expected / energy
    shift = (
        step_x * (image[2:] - image[:-2])[inside - 1] + step_y * (image[2 * size :] - image[: -2 * size])[inside - size]
    )
    values -= amplitude * (expected - shift / 2)

    circle = np.sqrt((across - x) ** 2 + (down - y) ** 2).astype(np.intp)
    totals = np.bincount(circle, values)
    means = totals / np.maximum(np.bincount(circle), 1)
    change = means @ totals
    values -= means[circle] + (values @ across * across + values @ down * down) / (across @ across)
    round_energy = amplitude**2 * energy + change + 1e-30
    whole[:] = 0
    whole[inside] = values / np.sqrt(round_energy)
    # Products of neighbouring pixels hold the energy of anything that the optics drew, and none of the noise.
    rest = float(whole[1:] @ whole[:-1] + whole[size:] @ whole[:-size]) / 2
    noise = max(float(whole @ whole) - rest, 0.0) / len(inside) ** 0.5
    return float(amplitude), float(change / round_energy), rest, noise


@lru_cache(16)
def _disc(size: int) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
    """The flat indices of the pixels that are inspected, and their x and y from the middle."""
    down, across = np.indices((size, size), float).reshape(2, -1) - size // 2
    inside = np.flatnonzero(across**2 + down**2 <= (size // 2 - 1) ** 2)
    return inside, across[inside], down[inside]
