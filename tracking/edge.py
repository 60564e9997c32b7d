"""Place a bead that is too near to the frame's edge for any whole window."""

import numpy as np

from .matching import UNCHECKED, Fix, locate, miss
from .pixels import Pixels, as_pixels, cut_window, pixels_to_edge, summing_kernel
from .roundness import fit_round, visible_part
from .template import Template

STEPS = np.int64(10)


@summing_kernel
def fit_at_edge(pixels: Pixels, template: Template, frame: int, x: float, y: float) -> Fix:
    """The centre of the visible part's roundness, less what the learned bead reads when it is cut in the same way.

    That takes out the pull of a bead that is not quite round, so the positions join those of the whole windows.
    """
    radius, window = template.radius, np.empty(template.beads.shape[1:], np.float32)
    for _ in range(3):
        column, row, _ = locate(template, x, y)
        cut_window(pixels, frame, column, row, window)
        visible = visible_part(pixels, column, row, radius)
        left, top = column - radius, row - radius
        across, down = fit_round(window, visible, x - left, y - top, template.core, STEPS)
        if not pixels_to_edge(pixels, left + across, top + down) > -1:
            break
        x, y = left + across, top + down
        # A bead on the border between two pixels may be read from either.
        node_x = min(
            max(np.floor((x - column) * template.nodes + 0.5), -(template.nodes // 2)), (template.nodes - 1) // 2
        )
        node_y = min(max(np.floor((y - row) * template.nodes + 0.5), -(template.nodes // 2)), (template.nodes - 1) // 2)
        node_x, node_y = column + node_x / template.nodes, row + node_y / template.nodes
        if max(abs(x - node_x), abs(y - node_y)) * template.nodes > 1.5:
            continue
        bead = template.beads[locate(template, node_x, node_y)[2]]
        match, amplitude = _likeness(window, bead, (0, 2 * radius, 0, 2 * radius))
        across, down = fit_round(bead.copy(), visible, node_x - left, node_y - top, template.core, STEPS)
        step_x, step_y = x - left - across + template.edge_x, y - top - down + template.edge_y
        if not (np.isfinite(step_x) and pixels_to_edge(pixels, x, y) > -0.5):
            break
        checksum = 0.0
        for j in range(visible[2], visible[3] + 1):
            for i in range(visible[0], visible[1] + 1):
                checksum += np.float64(window[j, i]) * (1 + i + 0.37 * j)
        return Fix(
            node_x, node_y, step_x, step_y, match, amplitude / template.amplitude, np.nan, checksum, False, UNCHECKED
        )
    return miss(x, y, False)


@summing_kernel
def search_at_edge(pixels: Pixels, template: Template, frame: int, x: float, y: float, reach: float) -> Fix:
    """Try the places about (x, y) with whatever part of the window is visible, and fit from the best."""
    radius, window = template.radius, np.empty(template.beads.shape[1:], np.float32)
    spacing, bead = max(1, int(0.8 / template.wavenumber)), template.beads[locate(template, 0.0, 0.0)[2]]
    reach = int(min(reach, 1.5 * radius))
    best, best_x, best_y = 0.0, x, y
    for row in range(max(0, int(y) - reach), min(pixels.height, int(y) + reach + 1), spacing):
        for column in range(max(0, int(x) - reach), min(pixels.width, int(x) + reach + 1), spacing):
            cut_window(pixels, frame, column, row, window)
            match = _likeness(window, bead, visible_part(pixels, column, row, radius))[0]
            if match > best:
                best, best_x, best_y = match, float(column), float(row)
    if best < 0.25 * template.match:
        return miss(x, y, False)
    return fit_at_edge(pixels, template, frame, best_x, best_y)


@summing_kernel
def _likeness(window: np.ndarray, bead: np.ndarray, visible: tuple[int, int, int, int]) -> tuple[float, float]:
    """The share of the variance that the bead explains in this part of the disc, and its amplitude."""
    radius = len(window) // 2
    count = total = squares = bead_total = energy = product = 0.0
    for j in range(visible[2], visible[3] + 1):
        for i in range(visible[0], visible[1] + 1):
            inside = np.float64((i - radius) ** 2 + (j - radius) ** 2 <= (radius + 0.5) ** 2)
            pixel, expected = inside * window[j, i], inside * bead[j, i]
            count, total, squares = count + inside, total + pixel, squares + pixel * pixel
            bead_total, energy, product = bead_total + expected, energy + expected**2, product + pixel * expected
    product, energy = product - total * bead_total / count, energy - bead_total**2 / count
    return max(product, 0.0) ** 2 / (energy * max(squares - total**2 / count, 1.0)), product / energy


def centre_of_cut_bead(frame: np.ndarray, x: float, y: float, core: float, radius: int) -> tuple[float, float]:
    """From a rough place, before the bead has been learned. NaN if nothing is round there."""
    pixels, column, row = as_pixels(frame[None]), round(x), round(y)
    window, left, top = np.empty((2 * radius + 1,) * 2, np.float32), column - radius, row - radius
    cut_window(pixels, 0, column, row, window)
    across, down = fit_round(window, visible_part(pixels, column, row, radius), x - left, y - top, core, 3 * STEPS)
    return left + across, top + down
