"""Follow the bead from frame to frame, judge each frame, and search for the bead when it is gone.

All that carries over between frames is in one STATE record, and all effort is counted in frames, never in time. So
the rows do not depend on how the frames were cut into blocks.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from .inspection import inspect_window
from .pixels import Pixels, cut_window
from .projection import (
    BEAD,
    BRIGHTEST,
    CURVE_XX,
    CURVE_XY,
    CURVE_YX,
    CURVE_YY,
    DISC,
    SLOPE_X,
    SLOPE_Y,
    SQUARES,
    project,
)
from .rows import Flag, Rows
from .template import Template

STATE = np.dtype(
    [
        ("x", "f8"),  # the node at which the bead was last seen
        ("y", "f8"),
        ("reach", "f8"),  # how far from there it is sought
        ("amplitude", "f8"),  # a slow mean, which follows bleaching
        ("cleared", "f8"),  # the match of the last frame that was inspected
        ("checksum", "f8"),
        ("lost_for", "i8"),
        ("cursor", "i8"),  # of the search, along its spiral
        ("verdict", "i8"),  # of the last inspection
        ("verdict_for", "i8"),
    ]
)
LOST, SECOND_BEAD, SATURATED = int(Flag.LOST), int(Flag.SECOND_BEAD), int(Flag.SATURATED)
DEFOCUSED, REPEATED = int(Flag.DEFOCUSED), int(Flag.REPEATED)

VERDICT_FRAMES = 32
"""A verdict holds for a stretch, so that a marginal one cannot pick frames by where the bead is in them."""
NEAR_SEARCH, FAR_SEARCH = 625, 48
"""Places tried in the frame in which the bead goes missing, and in each one after it."""
KEEP, TRUST = 0.12, 0.6
"""Of a good frame's match: the least to stay on the bead, and to take something found by searching for it."""
MOST_CLUTTER = 0.25


class Fix(NamedTuple):
    """The bead as seen from one node."""

    x: float
    y: float
    step_x: float
    step_y: float
    match: float
    """The share of the window's variance that the bead explains; 0 if there is no peak here."""
    amplitude: float
    sharpness: float
    brightest: float
    checksum: float
    cramped: bool
    """The bead is nearer to the frame's edge than this window can go."""


kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def follow(
    pixels: Pixels, template: Template, states: Any, rows: Rows, first: int, end: int, ceiling: float, can_shrink: bool
) -> int:
    """Fill `rows[first:end]`. Stops early, at the frame returned, if that needs a smaller window."""
    state = states[0]
    for frame in range(first, end):
        fix = _climb(pixels, template, frame, state.x, state.y)
        needed = (TRUST if state.lost_for else KEEP) * template.match
        if fix.match < TRUST * template.match and not (fix.cramped and can_shrink):
            # A neighbouring ring also makes a peak, so a poor match is checked against the surroundings.
            found = _search(pixels, template, frame, state)
            if found.match > max(TRUST * template.match, 1.2 * fix.match) or (found.cramped and fix.match < needed):
                fix = found
        if fix.cramped and can_shrink:
            return frame
        row = rows[frame]
        if fix.match < max(needed, min(25 / template.pixels, 0.5)) or fix.amplitude < 0.15 * state.amplitude:
            row["x"], row["y"], row["quality"], row["flags"] = np.nan, np.nan, 0.0, LOST
            state.lost_for += 1
            continue

        flags = _verdict(pixels, template, frame, state, fix)
        if not flags:
            state.amplitude += (fix.amplitude - state.amplitude) / 1024
        flags |= SATURATED * (fix.brightest >= ceiling) | REPEATED * (fix.checksum == state.checksum)
        shorten = 1 - template.overshoot * (fix.step_x**2 + fix.step_y**2)
        row["x"] = fix.x + shorten * fix.step_x - template.origin_x
        row["y"] = fix.y + shorten * fix.step_y - template.origin_y
        row["quality"], row["flags"] = np.sqrt(min(fix.match, 1.0)), flags
        state.x, state.y, state.checksum, state.lost_for, state.cursor = fix.x, fix.y, fix.checksum, 0, 0
    return end


@njit(inline="always")
def _locate(template: Template, x: float, y: float) -> tuple[int, int, int]:
    """The column and row of the window's middle, and the node, nearest to a point."""
    nodes = template.nodes
    column, across = divmod(int(np.floor(x * nodes + 0.5)) + nodes // 2, nodes)
    row, down = divmod(int(np.floor(y * nodes + 0.5)) + nodes // 2, nodes)
    return column, row, down * nodes + across


@njit(inline="always")
def _fits(pixels: Pixels, template: Template, column: int, row: int) -> bool:
    return min(column, row, pixels.width - 1 - column, pixels.height - 1 - row) >= template.radius


@njit(inline="always")
def _sums(pixels: Pixels, template: Template, frame: int, column: int, row: int, node: int) -> tuple[Any, float]:
    middle = (frame * pixels.height + row) * pixels.width + column
    sums = project(pixels.data, middle, template.runs, template.kernels, node, template.level, pixels.wide)
    spread = sums[SQUARES] - sums[DISC] ** 2 / template.pixels
    return sums, max(sums[BEAD], 0.0) ** 2 / (template.energy * max(spread, 1.0))


@kernel
def _climb(pixels: Pixels, template: Template, frame: int, x: float, y: float) -> Fix:
    """Newton steps from node to node, until the peak is within reach of one."""
    nodes, stride, match = template.nodes, max(0.8 / template.wavenumber, 1 / template.nodes), 0.0
    for attempt in range(12):
        x, y = np.floor(x * nodes + 0.5) / nodes, np.floor(y * nodes + 0.5) / nodes
        column, row, node = _locate(template, x, y)
        if not _fits(pixels, template, column, row):
            cramped = match > 0.3 * template.match or attempt == 0
            return Fix(x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, cramped)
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
            amplitude = sums[BEAD] / template.energy
            brightest, checksum = sums[BRIGHTEST] + template.level, sums[SLOPE_X] + sums[SLOPE_Y] + sums[SQUARES]
            return Fix(x, y, step_x, step_y, match / missed, amplitude, -(xx + yy), brightest, checksum, False)
        if length == 0:
            break
        scale = min(1.0, stride / length) if peaked else stride / length
        x, y = x + scale * step_x, y + scale * step_y
    return Fix(x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, False)


@kernel
def _search(pixels: Pixels, template: Template, frame: int, state: Any) -> Fix:
    """Try the next places on a square spiral about the last position, and climb from the best."""
    spacing = max(1.0, 1 / template.wavenumber)
    places = (2 * int(state.reach / spacing) + 1) ** 2
    fresh = state.lost_for == 0 and state.verdict_for % VERDICT_FRAMES == 0
    start, count = (0, NEAR_SEARCH) if fresh else (state.cursor, FAR_SEARCH)
    best, best_x, best_y, tried, place = 0.0, state.x, state.y, 0, start
    for place in range(start, start + min(places, 16 * count)):
        across, down = _spiral(place % places)
        x, y = state.x + spacing * across, state.y + spacing * down
        column, row, node = _locate(template, x, y)
        if _fits(pixels, template, column, row):
            match = _sums(pixels, template, frame, column, row, node)[1]
            if match > best:
                best, best_x, best_y = match, x, y
            tried += 1
            if tried == count:
                break
    state.cursor = (place + 1) % places
    if best < 0.25 * template.match:
        return Fix(best_x, best_y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, False)
    return _climb(pixels, template, frame, best_x, best_y)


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


@njit(inline="always")
def _verdict(pixels: Pixels, template: Template, frame: int, state: Any, fix: Fix) -> int:
    """Inspect the window only if it matches worse than any that is known to be good."""
    if state.verdict_for > 0 and state.lost_for == 0:
        state.verdict_for -= 1
    else:
        state.verdict, state.verdict_for = 0, 0
        state.cleared = template.match if template.clutter < MOST_CLUTTER else np.inf
    margin = 0.025 + 5 * (1 - template.match) / np.sqrt(template.pixels * template.match)
    if not state.verdict and fix.match < (1 - margin) * state.cleared:
        state.verdict = _inspect(pixels, template, frame, fix)
        state.cleared, state.verdict_for = fix.match, VERDICT_FRAMES - 1
    return state.verdict


@kernel
def _inspect(pixels: Pixels, template: Template, frame: int, fix: Fix) -> int:
    column, row, node = _locate(template, fix.x, fix.y)
    window = np.empty(template.beads.shape[1:], np.float32)
    cut_window(pixels, frame, column, row, window)
    x, y = fix.x + fix.step_x - column, fix.y + fix.step_y - row
    _, change, rest, noise = inspect_window(window, template.beads[node], x, y, fix.step_x, fix.step_y)
    if rest > min(2 * template.clutter, MOST_CLUTTER) + 0.03 + 0.2 * change + 6 * noise:
        return SECOND_BEAD
    return DEFOCUSED * (change > 0.4 or fix.sharpness < 0.4 * template.sharpness * fix.amplitude)
