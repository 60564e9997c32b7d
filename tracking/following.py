"""Follow the bead from frame to frame, judge each frame, and search for the bead when it is gone.

All that carries over between frames is in one STATE record, and all effort is counted in frames, never in time. So
the rows do not depend on how the frames were cut into blocks.
"""

from typing import Any

import numpy as np

from .matching import climb, search
from .pixels import Pixels, kernel
from .rows import Flag, Rows
from .template import Template
from .verdicts import VERDICT_FRAMES, cause_of_loss, verdict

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

NEAR_SEARCH, FAR_SEARCH = 625, 48
"""Places tried in the frame in which the bead goes missing, and in each one after it."""
KEEP, TRUST = 0.12, 0.6
"""Of a good frame's match: the least to stay on the bead, and to take something found by searching for it."""


@kernel
def follow(
    pixels: Pixels, template: Template, states: Any, rows: Rows, first: int, end: int, ceiling: float, can_shrink: bool
) -> int:
    """Fill `rows[first:end]`. Stops early, at the frame returned, if that needs a smaller window."""
    state = states[0]
    for frame in range(first, end):
        fix = climb(pixels, template, frame, state.x, state.y)
        needed = (TRUST if state.lost_for else KEEP) * template.match
        if fix.match < TRUST * template.match and not (fix.cramped and can_shrink):
            # A neighbouring ring also makes a peak, so a poor match is checked against the surroundings.
            fresh = state.lost_for == 0 and state.verdict_for % VERDICT_FRAMES == 0
            start, count = (0, NEAR_SEARCH) if fresh else (state.cursor, FAR_SEARCH)
            found = search(pixels, template, frame, state, start, count)
            if found.match > max(TRUST * template.match, 1.2 * fix.match) or (found.cramped and fix.match < needed):
                fix = found
        if fix.cramped and can_shrink:
            return frame
        row = rows[frame]
        if fix.match < max(needed, min(25 / template.pixels, 0.5)) or fix.amplitude < 0.15 * state.amplitude:
            row["x"], row["y"], row["quality"] = np.nan, np.nan, 0.0
            row["flags"] = LOST | cause_of_loss(pixels, template, frame, state)
            state.lost_for += 1
            continue

        flags = verdict(pixels, template, frame, state, fix)
        if not flags:
            state.amplitude += (fix.amplitude - state.amplitude) / 1024
        flags |= SATURATED * (fix.brightest >= ceiling) | REPEATED * (fix.checksum == state.checksum)
        shorten = 1 - template.overshoot * (fix.step_x**2 + fix.step_y**2)
        row["x"] = fix.x + shorten * fix.step_x - template.origin_x
        row["y"] = fix.y + shorten * fix.step_y - template.origin_y
        row["quality"], row["flags"] = np.sqrt(min(fix.match, 1.0)), flags
        state.x, state.y, state.checksum, state.lost_for, state.cursor = fix.x, fix.y, fix.checksum, 0, 0
    return end
