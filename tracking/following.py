"""Follow the bead from frame to frame, judge each frame, and search for the bead when it is gone.

All that carries over between frames is in one STATE record, and all effort is counted in frames, never in time. So
the rows do not depend on how the frames were cut into blocks.
"""

from typing import Any

import numpy as np
from numba import njit

from .matching import Fix, climb, miss, search
from .pixels import Pixels, kernel, pixels_to_edge
from .rows import Flag, Rows
from .template import Template
from .verdicts import SECOND_BEAD, VERDICT_FRAMES, cause_of_loss, verdict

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
LOST, SATURATED, REPEATED = int(Flag.LOST), int(Flag.SATURATED), int(Flag.REPEATED)

KEEP, TRUST = 0.12, 0.6
"""Of a good frame's match: the least to stay on the bead, and to take something found by searching for it."""


@kernel
def follow(
    pixels: Pixels,
    template: Template,
    smallest: Template,
    states: Any,
    rows: Rows,
    first: int,
    end: int,
    ceiling: float,
) -> int:
    """Fill `rows[first:end]`. Stops early, at the frame returned, if that needs a smaller window."""
    state, can_shrink = states[0], template.radius > smallest.radius
    for frame in range(first, end):
        fix, flags = climb(pixels, template, frame, state.x, state.y), 0
        if fix.match < TRUST * template.match and not (fix.cramped and can_shrink):
            fix, flags = _recover(pixels, template, smallest, frame, state, fix)
        if fix.cramped and can_shrink:
            return frame
        row = rows[frame]
        if not fix.match or fix.amplitude < 0.15 * state.amplitude:
            row["x"], row["y"], row["quality"] = np.nan, np.nan, 0.0
            row["flags"] = LOST | cause_of_loss(pixels, template, frame, state)
            state.lost_for += 1
            continue

        flags = flags or verdict(pixels, template, frame, state, fix)
        if not flags:
            state.amplitude += (fix.amplitude - state.amplitude) / 1024
        flags |= SATURATED * (fix.brightest >= ceiling) | REPEATED * (fix.checksum == state.checksum)
        shorten = 1 - template.overshoot * (fix.step_x**2 + fix.step_y**2)
        row["x"] = fix.x + shorten * fix.step_x - template.origin_x
        row["y"] = fix.y + shorten * fix.step_y - template.origin_y
        row["quality"], row["flags"] = np.sqrt(min(fix.match, 1.0)), flags
        state.x, state.y, state.checksum, state.lost_for, state.cursor = fix.x, fix.y, fix.checksum, 0, 0
    return end


@kernel
def _recover(
    pixels: Pixels, template: Template, smallest: Template, frame: int, state: Any, fix: Fix
) -> tuple[Fix, int]:
    """Look for something better than a poor match, which may be a ring of the bead or lie between two beads."""
    core = climb(pixels, smallest, frame, state.x, state.y)
    if _alike(core, smallest, state):
        state.x, state.y = core.x, core.y
        fix = climb(pixels, template, frame, core.x, core.y)
        if fix.match >= TRUST * template.match or pixels_to_edge(pixels, core.x, core.y) < template.radius - 0.5:
            return fix, 0
        x, y, step_x, step_y, _, amplitude, brightest, checksum, _ = core
        core = Fix(x, y, step_x, step_y, max(fix.match, 1e-6), amplitude, brightest, checksum, False)
        if verdict(pixels, template, frame, state, core) == SECOND_BEAD:
            return core, SECOND_BEAD

    fresh = state.lost_for == 0 and state.verdict_for % VERDICT_FRAMES == 0
    found, state.cursor = search(pixels, template, frame, state, fresh)
    needed = max((TRUST if state.lost_for else KEEP) * template.match, min(25 / template.pixels, 0.5))
    if found.match > max(needed, TRUST * template.match, 1.2 * fix.match) or (found.cramped and fix.match < needed):
        return found, 0

    due = fresh or state.lost_for % VERDICT_FRAMES == 1
    if due and fix.match < 0.3 * template.match:
        # It may have jumped to where only a smaller window can look.
        core, _ = search(pixels, smallest, frame, state, due)
        if _alike(core, smallest, state) and pixels_to_edge(pixels, core.x, core.y) < template.radius - 0.5:
            state.x, state.y = core.x, core.y
            return miss(core.x, core.y, True), 0
    return (fix if fix.match >= needed else miss(fix.x, fix.y, False)), 0


@njit(inline="always")
def _alike(fix: Fix, template: Template, state: Any) -> bool:
    return fix.match > 0.75 * template.match and fix.amplitude > 0.5 * state.amplitude
