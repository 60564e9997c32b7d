"""Match the template to one frame: climb to the nearest peak, or search for a farther one."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from .pixels import Pixels, inner_kernel, pixels_to_edge
from .projection import (
    BEAD,
    BRIGHTEST,
    CURVE_XX,
    CURVE_XY,
    CURVE_YX,
    CURVE_YY,
    DECOY,
    HEIGHT,
    SLOPE_X,
    SLOPE_Y,
    SPLIT_X,
    SPLIT_Y,
    SQUARES,
    TOTAL,
    project,
)
from .template import Template

NEAR_SEARCH, FAR_SEARCH = 2500, 48
"""Places tried when the bead has just gone missing, and in each frame after that."""

Checks = tuple[float, float, float, float, float, float, float]
"""The fields of a reading from `split_x` to `curvature`."""
UNCHECKED: Checks = (np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, np.nan)


class Fix(NamedTuple):
    """The bead as seen from one node."""

    x: float
    y: float
    step_x: float
    step_y: float
    match: float
    """The share of the window's variance that the bead explains; 0 if there is no peak here."""
    amplitude: float
    """1 for the bead as it was learned."""
    brightest: float
    checksum: float
    cramped: bool
    """The bead is nearer to the frame's edge than this window can go."""
    checks: Checks


@njit(inline="always")
def miss(x: float, y: float, cramped: bool) -> Fix:
    return Fix(x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, cramped, UNCHECKED)


@njit(inline="always")
def locate(template: Template, x: float, y: float) -> tuple[int, int, int]:
    """The column and row of the window's middle, and the node, nearest to a point."""
    nodes = template.nodes
    column, across = divmod(int(np.floor(x * nodes + 0.5)) + nodes // 2, nodes)
    row, down = divmod(int(np.floor(y * nodes + 0.5)) + nodes // 2, nodes)
    return column, row, down * nodes + across


@njit(inline="always")
def _sums(pixels: Pixels, template: Template, frame: int, column: int, row: int, node: int) -> tuple[Any, float]:
    middle = (frame * pixels.height + row) * pixels.width + column
    sums = project(
        pixels.data, middle, template.runs, template.disc, template.kernels, node, template.level, pixels.wide
    )
    spread = sums[SQUARES] - sums[TOTAL] ** 2 / template.pixels
    return sums, max(sums[BEAD], 0.0) ** 2 / (template.energy * max(spread, 1.0))


@inner_kernel
def climb(pixels: Pixels, template: Template, frame: int, x: float, y: float) -> Fix:
    """Newton steps from node to node, until the peak is within reach of one."""
    nodes, stride, match = template.nodes, max(0.8 / template.wavenumber, 1 / template.nodes), 0.0
    for attempt in range(12):
        x, y = np.floor(x * nodes + 0.5) / nodes, np.floor(y * nodes + 0.5) / nodes
        column, row, node = locate(template, x, y)
        if pixels_to_edge(pixels, column, row) < template.radius:
            cramped = match > 0.3 * template.match or attempt == 0
            return miss(x, y, cramped)
        sums, match = _sums(pixels, template, frame, column, row, node)
        xx, xy, yx, yy = sums[CURVE_XX], sums[CURVE_XY], sums[CURVE_YX], sums[CURVE_YY]
        determinant = xx * yy - xy * yx
        peaked = xx < 0 and determinant > 0
        if peaked:
            step_x = (xy * sums[SLOPE_Y] - yy * sums[SLOPE_X]) / determinant
            step_y = (yx * sums[SLOPE_X] - xx * sums[SLOPE_Y]) / determinant
        else:
            step_x, step_y = sums[SLOPE_X], sums[SLOPE_Y]
        length = np.sqrt(step_x**2 + step_y**2)
        # In heavy noise two nodes can point at each other, so the later attempts settle for less.
        if peaked and max(abs(step_x), abs(step_y)) * nodes <= (0.65 if attempt < 6 else 1.5):
            missed = 1 - min(0.5, (template.wavenumber * length) ** 2)
            amplitude = sums[BEAD] / (template.energy * template.amplitude)
            brightest, checksum = sums[BRIGHTEST], sums[SLOPE_X] + sums[SLOPE_Y] + sums[SQUARES]
            checks = _checks(template, sums, row, node, step_x, step_y, amplitude)
            return Fix(x, y, step_x, step_y, match / missed, amplitude, brightest, checksum, False, checks)
        if length == 0:
            break
        scale = min(1.0, stride / length) if peaked else stride / length
        x, y = x + scale * step_x, y + scale * step_y
    return miss(x, y, False)


@njit(inline="always")
def _checks(
    template: Template, sums: Any, row: int, node: int, step_x: float, step_y: float, amplitude: float
) -> Checks:
    leaks, curvature = template.leaks, -(sums[CURVE_XX] + sums[CURVE_YY]) / 2

    def less_leak(total: float, which: int) -> float:
        return total - amplitude * (
            leaks[node, which, 0] + leaks[node, which, 1] * step_x + leaks[node, which, 2] * step_y
        )

    parity = 1 - 2 * (row & 1)  # of the sensor's rows, so that a pattern on them does not flip as the bead moves
    bend = curvature * template.overshoot
    to_peak = (sums[SLOPE_X] * step_x + sums[SLOPE_Y] * step_y) / (2 * template.curvature)
    return (
        parity * less_leak(sums[SPLIT_X], 0) / sums[CURVE_XX],
        parity * less_leak(sums[SPLIT_Y], 1) / sums[CURVE_YY],
        less_leak(sums[DECOY], 2) / curvature,
        less_leak(sums[HEIGHT], 3) * template.height_unit + to_peak,
        less_leak(sums[CURVE_XX] - sums[CURVE_YY], 4) / (2 * bend) - (step_x**2 - step_y**2) / 2,
        less_leak(sums[CURVE_XY] + sums[CURVE_YX], 5) / (2 * bend) - step_x * step_y,
        curvature / template.curvature,
    )


@inner_kernel
def search(pixels: Pixels, template: Template, frame: int, state: Any, afresh: bool) -> tuple[Fix, int]:
    """Try places on a square spiral about the last position. Returns the nearest good peak or else the best,
    and where to go on."""
    start, count = (0, NEAR_SEARCH) if afresh else (state.cursor, FAR_SEARCH)
    spacing = max(1.0, 1 / template.wavenumber)
    places = (2 * int(state.reach / spacing) + 1) ** 2
    best, best_x, best_y, tried, place = 0.0, state.x, state.y, 0, start
    for place in range(start, start + min(places, 16 * count)):
        across, down = _spiral(place % places)
        x, y = state.x + spacing * across, state.y + spacing * down
        column, row, node = locate(template, x, y)
        avoided = (x - state.avoided_x) ** 2 + (y - state.avoided_y) ** 2 < state.avoided_radius**2
        if pixels_to_edge(pixels, column, row) >= template.radius and not avoided:
            match = _sums(pixels, template, frame, column, row, node)[1]
            if match > best:
                best, best_x, best_y = match, x, y
            tried += 1
            if tried == count or best > 0.7 * template.match:
                break
    cursor = (place + 1) % places
    if best < 0.25 * template.match:
        return miss(best_x, best_y, False), cursor
    return climb(pixels, template, frame, best_x, best_y), cursor


@njit(inline="always")
def _spiral(place: int) -> tuple[int, int]:
    turn = int((np.sqrt(place) + 1) / 2)
    side, along = divmod(place - (2 * turn - 1) ** 2, max(2 * turn, 1))
    along -= turn
    if turn == 0:
        return 0, 0
    return (
        (along, -turn)
        if side == 0
        else (turn, along)
        if side == 1
        else (-along, turn)
        if side == 2
        else (-turn, -along)
    )
