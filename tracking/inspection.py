"""Say why a window no longer matches the learned bead: a change of focus is round, and a second bead is not."""

import numpy as np
from numpy.typing import NDArray

from .pixels import summing_kernel


@summing_kernel
def inspect_window(
    window: NDArray[np.float32], bead: NDArray[np.float32], x: float, y: float, step_x: float, step_y: float
) -> tuple[float, float, float, float]:
    """Split a window into the bead, a tilt of the light, a round change and the rest. `window` becomes that rest.

    The bead lies at (x, y) from the middle pixel, which is (step_x, step_y) beyond where `bead` shows it. Returns its
    amplitude; the round change and the rest, as shares of the round energy; and the SD of that last share.
    """
    size, radius = len(window), len(window) // 2
    limit = (radius - 1) ** 2
    count = total = bead_total = product = energy = tilt_x = tilt_y = moment = 0.0
    for j in range(size):
        for i in range(size):
            if (i - radius) ** 2 + (j - radius) ** 2 <= limit:
                count += 1
                total += window[j, i]
                bead_total += bead[j, i]
                product += np.float64(window[j, i]) * bead[j, i]
                energy += bead[j, i] ** 2
    energy -= bead_total**2 / count
    amplitude = (product - total * bead_total / count) / energy
    level = (total - amplitude * bead_total) / count

    circles, members = np.zeros(2 * radius + 4), np.zeros(2 * radius + 4)
    circle = np.full((size, size), -1, np.int32)
    for j in range(size):
        for i in range(size):
            if (i - radius) ** 2 + (j - radius) ** 2 <= limit:
                shift = step_x * (bead[j, i + 1] - bead[j, i - 1]) + step_y * (bead[j + 1, i] - bead[j - 1, i])
                window[j, i] -= level + amplitude * (bead[j, i] - shift / 2)
                circle[j, i] = int(np.sqrt((i - radius - x) ** 2 + (j - radius - y) ** 2))
                circles[circle[j, i]] += window[j, i]
                members[circle[j, i]] += 1
                tilt_x += window[j, i] * (i - radius)
                tilt_y += window[j, i] * (j - radius)
                moment += (i - radius) ** 2
    change = 0.0
    for k in range(len(circles)):
        circles[k] /= max(members[k], 1.0)
        change += circles[k] ** 2 * members[k]

    # Products of neighbouring pixels hold the energy of anything that the optics drew, and none of the noise.
    rest = squares = 0.0
    for j in range(size):
        for i in range(size):
            if circle[j, i] >= 0:
                window[j, i] -= circles[circle[j, i]] + (tilt_x * (i - radius) + tilt_y * (j - radius)) / moment
                squares += window[j, i] ** 2
                if circle[j, i - 1] >= 0:
                    rest += window[j, i] * window[j, i - 1] / 2
                if circle[j - 1, i] >= 0:
                    rest += window[j, i] * window[j - 1, i] / 2
            else:
                window[j, i] = 0
    round_energy = amplitude**2 * energy + change
    noise = max(squares - rest, 0.0) / np.sqrt(count)
    scale = np.float32(1 / np.sqrt(round_energy))
    for j in range(size):
        for i in range(size):
            window[j, i] *= scale
    return amplitude, change / round_energy, rest / round_energy, noise / round_energy
