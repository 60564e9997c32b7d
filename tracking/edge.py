"""Place a bead that is too near to the frame's edge for any whole window."""

import math
from functools import lru_cache
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from .matching import Fix, locate
from .pixels import cut_window, pixels_to_edge
from .roundness import fit_round, visible_part
from .template import Template

STEPS = 10


def fit_at_edge(frame: NDArray, template: Template, x: float, y: float) -> Fix:
    """The centre of the visible part's roundness, less what the learned bead reads when it is cut in the same way.

    That takes out the pull of a bead that is not quite round, so the positions join those of the whole windows.
    """
    radius, nodes = template.radius, template.nodes
    for _ in range(3):
        column, row, _ = locate(nodes, x, y)
        window, visible = cut_window(frame, column, row, 2 * radius + 1), visible_part(frame, column, row, radius)
        left, top = column - radius, row - radius
        across, down = fit_round(window, visible, x - left, y - top, template.core, STEPS)
        if math.isnan(across) or pixels_to_edge(frame, left + across, top + down) <= -1:
            break
        x, y = left + across, top + down
        # A bead on the border between two pixels may be read from either.
        node_x, node_y = (
            pixel + min(max(math.floor((place - pixel) * nodes + 0.5), -(nodes // 2)), (nodes - 1) // 2) / nodes
            for place, pixel in ((x, column), (y, row))
        )
        if max(abs(x - node_x), abs(y - node_y)) * nodes > 1.5:
            continue
        bead, disc = template.beads[locate(nodes, node_x, node_y)[2]], _disc(radius)
        across, down = fit_round(bead.copy(), visible, node_x - left, node_y - top, template.core, STEPS)
        if math.isnan(across) or pixels_to_edge(frame, x, y) <= -0.5:
            break
        values, expected = window[disc].astype(float), bead[disc].astype(float)
        sums = len(values), values.sum(), values @ values, expected.sum(), expected @ expected, values @ expected
        match, amplitude = _likeness(*sums)
        seen = window[visible[2] : visible[3] + 1, visible[0] : visible[1] + 1]
        step_x, step_y = x - left - across + template.edge[0], y - top - down + template.edge[1]
        return Fix(
            node_x, node_y, step_x, step_y, match, amplitude / template.amplitude, seen.max(), crc32(seen.tobytes())
        )
    return Fix(x, y)


def search_at_edge(frame: NDArray, template: Template, x: float, y: float, reach: float) -> Fix:
    """Try the places about (x, y) with whatever part of the window is visible, and fit from the best."""
    radius, reach = template.radius, int(min(reach, 1.5 * template.radius))
    size, left, top = 2 * (reach + radius) + 1, int(x) - reach, int(y) - reach
    first_x, last_x, first_y, last_y = visible_part(frame, int(x), int(y), reach + radius)
    seen = np.zeros((size, size))
    seen[first_y : last_y + 1, first_x : last_x + 1] = 1
    values, bead = seen * cut_window(frame, int(x), int(y), size), template.beads[locate(template.nodes, 0, 0)[2]]
    shape = (fft.next_fast_len(size, real=True) or size,) * 2
    images = np.asarray(fft.rfft2([seen, values, values**2], shape))
    weights = np.conj(np.asarray(fft.rfft2(_disc(radius) * bead.astype(float) ** np.arange(3)[:, None, None], shape)))
    sums = np.asarray(fft.irfft2(images[[0, 1, 2, 0, 0, 1]] * weights[[0, 0, 0, 1, 2, 1]], shape))
    rows, columns = np.nonzero(seen[radius:-radius, radius:-radius])
    matches = _likeness(*sums[:, rows, columns])[0]
    if not len(matches) or matches.max() < 0.25 * template.match:
        return Fix(x, y)
    return fit_at_edge(frame, template, float(left + columns[matches.argmax()]), float(top + rows[matches.argmax()]))


def _likeness(count: Any, total: Any, squares: Any, bead_total: Any, energy: Any, product: Any) -> tuple[Any, Any]:
    """The share of the variance that the bead explains, and its amplitude, from sums over the pixels."""
    product, energy = product - total * bead_total / count, energy - bead_total**2 / count + 1e-30
    return np.maximum(product, 0) ** 2 / (energy * np.maximum(squares - total**2 / count, 1)), product / energy


@lru_cache(16)
def _disc(radius: int) -> NDArray[np.bool_]:
    return np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) <= radius + 0.5


def centre_of_cut_bead(frame: NDArray, x: float, y: float, core: float, radius: int) -> tuple[float, float]:
    """From a rough place, before the bead has been learned. NaN if nothing is round there."""
    column, row = round(x), round(y)
    window, left, top = cut_window(frame, column, row, 2 * radius + 1), column - radius, row - radius
    across, down = fit_round(window, visible_part(frame, column, row, radius), x - left, y - top, core, 3 * STEPS)
    return left + across, top + down
