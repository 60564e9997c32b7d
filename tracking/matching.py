"""Match the template to one frame: climb to the nearest peak, or search for a farther one."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .pixels import Bytes, as_bytes, greater, inlined, kernel, lesser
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


class Fix(NamedTuple):
    """The bead as seen from one node."""

    x: float
    y: float
    step_x: float = 0.0
    step_y: float = 0.0
    match: float = 0.0
    """The share of the window's variance that the bead explains; 0 if there is no peak here."""
    amplitude: float = 0.0
    """1 for the bead as it was learned."""
    brightest: float = 0.0
    checksum: float = 0.0
    cramped: float = False
    """True if the bead is nearer to the frame's edge than this window can go."""
    split_x: float = math.nan
    split_y: float = math.nan
    decoy: float = math.nan
    height: float = math.nan
    oblong: float = math.nan
    skew: float = math.nan
    curvature: float = math.nan
    """These seven are the checks, as a reading has them."""


FIX = np.dtype([(name, "f8") for name in Fix._fields])


def climb(frame: NDArray, template: Template, x: float, y: float) -> Fix:
    found = np.empty(1, FIX)
    climb_into(found, as_bytes(frame), frame.itemsize == 2, 0, *template.tables, float(x), float(y))
    return Fix._make(found.item())


def search(frame: NDArray, template: Template, state: np.void, afresh: bool) -> tuple[Fix, int]:
    """Try places on a square spiral about the last position. Returns the nearest good peak or else the best, and where
    to go on. `state` is the one element of an array."""
    start, count = (0, NEAR_SEARCH) if afresh else (int(state["cursor"]), FAR_SEARCH)
    match, x, y, cursor = _search(as_bytes(frame), frame.itemsize == 2, *template.tables[:-1], state.base, start, count)
    return climb(frame, template, x, y) if match >= 0.25 * template.match else Fix(x, y), cursor


def locate(nodes: int, x: float, y: float) -> tuple[int, int, int]:
    """The column and row of the window's middle, and the node, nearest to a point. `nodes` is 1, 2 or 4."""
    shift = nodes >> 1
    across, down = math.floor(x * nodes + 0.5) + shift, math.floor(y * nodes + 0.5) + shift
    return across >> shift, down >> shift, (down & nodes - 1) * nodes + (across & nodes - 1)


locate_inline = inlined(locate)


@inlined
def fits(template: Any, column: int, row: int) -> bool:
    radius = template.radius
    return (column >= radius) & (row >= radius) & (column + radius < template.width) & (row + radius < template.height)


@inlined
def _match(template: Any, sums: Any) -> float:
    bead, spread = greater(sums[BEAD], 0.0), sums[SQUARES] - sums[TOTAL] * sums[TOTAL] / template.pixels
    return bead * bead / (template.energy * greater(spread, 1.0))


@kernel
def climb_into(
    fixes: Any,
    data: Bytes,
    wide: bool,
    frame: int,
    numbers: Any,
    runs: Any,
    disc: Any,
    kernels: Any,
    leaks: Any,
    x: float,
    y: float,
) -> None:
    """Newton steps from node to node, until the peak is within reach of one."""
    fix, template = fixes[0], numbers[0]
    nodes, match = template.nodes, 0.0
    fix.match = fix.cramped = 0.0
    for attempt in range(12):
        fix.x, fix.y = math.floor(x * nodes + 0.5) / nodes, math.floor(y * nodes + 0.5) / nodes
        column, row, node = locate_inline(nodes, x, y)
        if not fits(template, column, row):
            fix.cramped = (match > 0.3 * template.match) | (attempt == 0)
            return
        middle = (frame * template.height + row) * template.width + column
        sums = project(data, middle, runs, disc, kernels, node, template.level, wide)
        match, step_x, step_y = _match(template, sums), sums[SLOPE_X], sums[SLOPE_Y]
        xx, xy, yx, yy = sums[CURVE_XX], sums[CURVE_XY], sums[CURVE_YX], sums[CURVE_YY]
        determinant = xx * yy - xy * yx
        peaked = (xx < 0) & (determinant > 0)
        if peaked:
            step_x, step_y = (xy * step_y - yy * step_x) / determinant, (yx * step_x - xx * step_y) / determinant
        square = step_x * step_x + step_y * step_y
        # In heavy noise two nodes can point at each other, so the later attempts settle for less.
        if peaked & (greater(abs(step_x), abs(step_y)) * nodes <= (0.65 if attempt < 6 else 1.5)):
            fix.step_x, fix.step_y = step_x, step_y
            fix.match = match / (1 - lesser(0.5, template.wavenumber * template.wavenumber * square))
            fix.amplitude = sums[BEAD] / (template.energy * template.amplitude)
            # These are whole numbers, whose plain sum recurs by chance once in some 100,000 frames.
            fix.checksum = sums[SLOPE_X] + math.pi * sums[SLOPE_Y] + math.e * sums[SQUARES]
            fix.brightest = sums[BRIGHTEST]

            # Of the sensor's rows, so that a pattern on them does not flip as the bead moves.
            parity = 1 - 2 * (row & 1)
            curvature, leak = -(xx + yy) / 2, leaks[node]
            bend = 2 * curvature * template.overshoot
            to_peak = (sums[SLOPE_X] * step_x + sums[SLOPE_Y] * step_y) / (2 * template.curvature)
            fix.split_x = parity * (sums[SPLIT_X] - _leak(leak, 0, fix)) / xx
            fix.split_y = parity * (sums[SPLIT_Y] - _leak(leak, 1, fix)) / yy
            fix.decoy = (sums[DECOY] - _leak(leak, 2, fix)) / curvature
            fix.height = (sums[HEIGHT] - _leak(leak, 3, fix)) * template.height_unit + to_peak
            fix.oblong = (xx - yy - _leak(leak, 4, fix)) / bend - (step_x * step_x - step_y * step_y) / 2
            fix.skew = (xy + yx - _leak(leak, 5, fix)) / bend - step_x * step_y
            fix.curvature = curvature / template.curvature
            return
        if not square > 0:
            return
        scale = greater(0.8 / template.wavenumber, 1 / nodes) / math.sqrt(square)
        if peaked:
            scale = lesser(scale, 1.0)
        x, y = fix.x + scale * step_x, fix.y + scale * step_y


@inlined
def _leak(leaks: Any, check: int, fix: Any) -> float:
    return fix.amplitude * (leaks[check, 0] + leaks[check, 1] * fix.step_x + leaks[check, 2] * fix.step_y)


@kernel
def _search(
    data: Bytes, wide: bool, numbers: Any, runs: Any, disc: Any, kernels: Any, states: Any, start: int, count: int
) -> tuple[float, float, float, int]:
    template, state = numbers[0], states[0]
    spacing = greater(1.0, 1 / template.wavenumber)
    side = 2 * math.floor(state.reach / spacing) + 1
    best, best_x, best_y, place = 0.0, state.x, state.y, start
    for place in range(start, start + lesser(side * side, 16 * count)):
        # Turn t of the spiral ends before place (2 t + 1)². Its second half mirrors its first.
        number = place % (side * side)
        turn = math.floor((math.sqrt(number) + 1) / 2)
        along = (2 * turn + 1) * (2 * turn + 1) - 1 - number
        stride, along = (spacing, along) if along < 4 * turn else (-spacing, along - 4 * turn)
        x, y = state.x + stride * lesser(along - turn, turn), state.y + stride * greater(along - 3 * turn, -turn)
        column, row, node = locate_inline(template.nodes, x, y)
        across, down = x - state.avoided_x, y - state.avoided_y
        if fits(template, column, row) & (math.sqrt(across * across + down * down) >= state.avoided_radius):
            middle = row * template.width + column
            match = _match(template, project(data, middle, runs, disc, kernels, node, template.level, wide))
            if match > best:
                best, best_x, best_y = match, x, y
            count -= 1
            if (count == 0) | (best > 0.7 * template.match):
                break
    return best, best_x, best_y, (place + 1) % (side * side)
